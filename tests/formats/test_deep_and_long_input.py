"""Valid code may be deeper than Python's own tools recurse, and a file longer than a limit."""

import json

import pytest

pytestmark = pytest.mark.slow

ONES = " + ".join(["1"] * 600)
CALLS = "abs(" * 190 + "600" + ")" * 190
CHAIN = "'x'" + ".lower()" * 300 + ".count('x') * 600"
DEEP = pytest.mark.parametrize("value", [ONES, CALLS, CHAIN], ids=["sum", "calls", "methods"])
STARTER = "Count a ListNode's items.\n\nclass Solution:\n    def f(self, x: int) -> int:\n"
PROBLEM = {"task_id": "t", "prompt": "def f(x):\n", "canonical_solution": "    return x\n"}


@pytest.fixture
def pass_rate(cli, jsonl):
    """Of the right program and a wrong one, against the problem's own tests."""

    def judge(problems, task, *programs):
        samples = jsonl(*({"task_id": task, "solution": code} for code in programs), name="s")
        flags = "--suite", "given", "--workers", 1, "--json"
        ended = cli("eval", problems, "--samples", samples, *flags)
        assert ended.status == 0, ended.stderr
        return json.loads(ended.stdout)["pass_at_k"]["1"]

    return judge


def elifs(count):
    branches = "".join(f"elif n == {n}:\n    m = {n}\n" for n in range(count))
    return f"n = {count - 1}\nif n < 0:\n    pass\n{branches}"


@pytest.mark.parametrize(
    "test",
    [elifs(250) + "assert Solution().f(m) == 249", f"assert Solution().f({ONES}) == 600"],
    ids=["elifs", "sum"],
)
def test_a_methods_test_may_be_deep(pass_rate, jsonl, test):
    right, wrong = (f"{STARTER.partition('.')[2]}        return {x}\n" for x in ("x", "0"))
    row = {"task_id": "t", "prompt": STARTER, "canonical_solution": right, "test": test}
    assert pass_rate(jsonl(row), "t", right, wrong) == 0.5


@DEEP
def test_a_script_of_apps_that_returns_may_be_deep(pass_rate, jsonl, value):
    row = {"id": 1, "question": "Add 600.", "input_output": {"inputs": ["1"], "outputs": ["601"]}}
    row["solutions"] = [f"print(int(input()) + {value})\nreturn\n"]
    assert pass_rate(jsonl(row), 1, "print(int(input()) + 600)", "print(input())") == 0.5


def test_a_deep_doctest_is_a_test(pass_rate, tmp_path):
    doctests = f">>> f(1)\n    1\n    >>> f({ONES}) + 1\n    601"
    (tmp_path / "a.py").write_text(f'def f(x):\n    """\n    {doctests}\n    """\n    return x\n')
    programs = "def f(x):\n    return x", "def f(x):\n    return 1"
    assert pass_rate(tmp_path / "a.py", "a.py::f", *programs) == 0.5


def test_too_many_samples_are_refused_before_any_is_worked_on(cli, jsonl):
    sample = {"task_id": "t", "completion": ""}
    samples = jsonl(sample | {"logprobs": [1]}, *[sample] * 100_000, name="s")
    ended = cli("eval", jsonl(PROBLEM), "--samples", samples)
    assert ended.status == 2 and "100,000 samples of one task" in " ".join(ended.stderr.split())


def test_a_long_problem_file_is_checked_before_the_rest_is_parsed(cli, jsonl):
    rows = [{"task_id": n, "question": "", "input_output": ""} for n in range(6000)]
    ended = cli("fuzz", jsonl(*rows, PROBLEM | {"compare": "unknown"}, rows[0]))
    assert ended.status == 2 and "already at line 1" in " ".join(ended.stderr.split())
