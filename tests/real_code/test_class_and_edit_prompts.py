import pytest

from scg.prompts.edits import edit_prompt
from scg.prompts.tasks import parse_task, task_of_version

SKELETON = 'import math\n\nclass Disc:\n    def area(self):\n        """Its area."""\n'


@pytest.mark.parametrize(
    "before", ["", "x = 1", "x = 1\r\n\n", 'x = """\n```\n\n## Instruction\n\n```"""\n']
)
def test_an_edits_code_comes_back_from_its_prompt(before):
    task = parse_task(edit_prompt(before, "Use\n```python\ny\n```\n\n## Instruction\n\nfor x."))
    assert (task.before, task.entry_point) == (before, None)


@pytest.mark.parametrize("prompt", [SKELETON, SKELETON.replace('."""', ".\u201d\u201d\u201d")])
def test_a_skeleton_asks_for_its_class(prompt):
    task = parse_task(prompt)
    assert (task.is_class, task.entry_point, task.preamble) == (True, "Disc", "import math\n\n")


@pytest.mark.parametrize(
    "prompt",
    [
        SKELETON + "\ndef larger(a: Disc, b: Disc):\n",
        SKELETON + "\nWrite a function `larger(a, b)`.",
        SKELETON + "        return 0\n",
        SKELETON.replace("Disc", "Solution"),
    ],
)
def test_a_class_may_be_only_the_context(prompt):
    assert not parse_task(prompt).is_class


@pytest.mark.parametrize("prompt", [SKELETON, edit_prompt("def f(x): pass", "Return x.")])
def test_a_stored_gate_knows_neither_kind(prompt):
    task = task_of_version(2, prompt, "python", scripts=False)
    assert (task.is_class, task.before) == (False, None)
