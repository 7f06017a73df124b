"""Prompts that end with starter code, and the replies to them."""

import pytest

from scg.prompts.functions import function_task
from scg.prompts.tasks import parse_task, task_of_version
from scg.replies.extraction import candidate_from_reply
from scg.scores.behaviour import observe
from tests.methods.mercury_rows import COLOURS, DEPTH, solution, starter

STARTER = "class Solution:\n    def has(self, xs: List[int], k: int) -> bool:\n        "
PROMPT = f"Is k among xs?\n\n{STARTER}"
RIGHT = solution("has(self, xs, k)", "return k in xs")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Input: xs = [1,2], k = 2\nOutput: true\nExplanation: it is.", "True"),
        ("Input: k = 2, xs = [1,2]\nOutput: true", "True"),
        ("Input:\nxs = [1,\n\xa0     2]\nk = 2\n\nOutput:\ntrue\n", "True"),
        ("**Input:** `[1, 2], 2`\n**Output:** `true`", "True"),
        ("Input: items = [1,2], k = 2\nOutput: True", "True"),
        ("Example 1:\nxs = [1,2], k = 2\n\nReturn true.", "True"),
        ("Input: xs = [1,2], k = 2\nOutput: it depends", None),
    ],
)
def test_examples_in_their_many_spellings(text, expected):
    task = parse_task(f"Is k among xs?\n\n{text}\n\n{STARTER}", scripts=True)
    assert [(e.call, e.expected) for e in task.examples] == [("has([1, 2], 2)", expected)]


@pytest.mark.parametrize(
    "text", ["Input: xs = [1]\nOutput: true", 'Input: xs = "12", k = 2\nOutput: true']
)
def test_an_example_that_does_not_fit_is_left_out(text):
    assert parse_task(f"{text}\n\n{STARTER}").examples == ()


def test_types_come_from_the_docstring_and_a_fence_may_hold_the_code():
    code = starter("join", "Optional[ListNode]", "import math\n", lists="List[ListNode]")
    task = parse_task(f"Input: lists = [[1],[]]\nOutput: [1]\n```python\n{code}\n```\nThanks.")
    assert (task.owner, task.returns) == ("Solution", "Optional[ListNode]")
    assert task.preamble == "import math\n"
    assert task.examples[0].call == "join([linked_list([1]), linked_list([])])"


def test_prose_may_end_with_a_function():
    task = parse_task("Like `other(1)`: addUp([1, 2]) => 3\n\ndef add_up(xs):\n\t", scripts=True)
    assert (task.entry_point, task.owner, task.script) == ("add_up", "", False)
    assert [(e.call, e.expected) for e in task.examples] == [("add_up([1, 2])", "3")]


def test_other_prompts_and_older_gates_are_read_as_before():
    helper = f'{RIGHT}\ndef f(x):\n    """Use Solution."""\n'
    assert parse_task(helper) == function_task(helper)
    assert task_of_version(1, PROMPT, "python", scripts=False).owner == ""


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        f"A draft:\n```python\n{RIGHT.replace(' in ', ' not in ')}```\nBetter:\n```\n{RIGHT}```",
        f"```python\n{RIGHT}```\nUse it:\n```python\nprint(Solution().has([1], 1))\n```",
        f"Here it is.\n\n{RIGHT}\nIt looks at each item.",
        f"{RIGHT}```\nOr:\n```python\nclass Solution:\n    def has(self, xs, k):\n        ret",
        "```python\ndef find(xs, k):\n    return k in xs\n```\n"
        f"```python\n{RIGHT.replace('k in xs', 'find(xs, k)')}```",
        "        return k in xs\n\nThat is all.",
        "for x in xs:\n            if x == k:\n                return True\n        return False",
        "```python\nfound = k in xs\nreturn found\n```",
        "    def has(self, xs, k):\n        return k in xs\n",
        "```python\ndef has(xs, k):\n    return k in xs\n```",
    ],
)
def test_a_reply_becomes_a_class_that_works(reply, runner):
    task = parse_task(f"Input: [1], 1\nOutput: true\nInput: [1], 2\nOutput: false\n{PROMPT}")
    assert observe(task, [candidate_from_reply(task, reply).code], (), runner).examples == 1


@pytest.mark.parametrize("reply", ["", "Sorry", "I cannot solve this, sadly."])
def test_prose_is_no_code(reply):
    assert candidate_from_reply(parse_task(PROMPT), reply).code is None


def test_scores_of_a_method_that_works_in_place(runner):
    code = starter("sortColors", "None Nothing.", nums="List[int]")
    task = parse_task(f"Input: nums = [1,0]\nOutput: [0,1]\n\n{code}")
    reversing = solution("sortColors(self, nums)", "nums.reverse()")
    assert observe(task, [COLOURS, COLOURS + "\n"], (), runner).agreement == 1
    scores = observe(task, [reversing, COLOURS], (), runner)
    assert scores.examples == 1
    assert 0 < scores.agreement < 0.9
    assert observe(task, [reversing.replace("nums.reverse()", "pass")], (), runner).examples == 0


def test_agreement_on_trees_needs_only_the_types(runner):
    task = parse_task(f"Count the levels.\n\n{starter('maxDepth', 'int', root='TreeNode')}")
    left = solution("maxDepth(self, root)", "return 1 + self.maxDepth(root.left) if root else 0")
    assert observe(task, [DEPTH, DEPTH + "\n"], (), runner).agreement == 1
    assert 0 < observe(task, [DEPTH, left], (), runner).agreement < 0.9
