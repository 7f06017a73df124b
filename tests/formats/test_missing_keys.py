import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.errors import InputError
from scg.pipeline.loading import load_problems

PROBLEM = {"task_id": "t", "prompt": "def f(x):\n", "canonical_solution": "    return x\n"}
SCRIPT = {"task_id": "t", "response": "```js\nfunction f(x) { return x }\n```"}
PYTHON = {"task_id": "t", "response": "```python\ndef f(x):\n    return x\n```"}


def test_a_question_without_tests_is_told_the_key(write_jsonl):
    row = {"problem_id": 1, "question": "Print a + b.", "solutions": ["print(3)"]}
    with pytest.raises(InputError, match="`input_output` is missing"):
        read_problems(write_jsonl("p.jsonl", [row]))


def test_replies_mostly_in_another_language_need_it_named(write_jsonl):
    path = write_jsonl("p.jsonl", [PROBLEM])
    most = write_jsonl("most.jsonl", [SCRIPT, SCRIPT, PYTHON])
    with pytest.raises(InputError, match="--language javascript"):
        read_samples(most, load_problems(path, {}, most))
    assert len(read_samples(most, load_problems(path, {"language": "python"})).candidates) == 3
    half = write_jsonl("half.jsonl", [SCRIPT, PYTHON])
    assert len(read_samples(half, read_problems(path)).candidates) == 2
