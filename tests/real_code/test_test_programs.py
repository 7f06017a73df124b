"""Tests that run in one module with the code: unittest's, pytest's, and those with no reference."""

import json
from textwrap import dedent

import pytest

import scg
from scg.errors import EnvironmentFault, InputError

RIGHT, WRONG = "def double(x):\n    return 2 * x\n", "def double(x):\n    return x + 2\n"
UNITTEST = """
import unittest

class Doubling(unittest.TestCase):
    def test_each(self):
        for x in (2, 3):
            with self.subTest(x):
                self.assertEqual([double(x)], [x + x])

    @unittest.skip("not decided")
    def test_text(self):
        self.fail()

unittest.main()
"""
PYTEST = """
import pytest

@pytest.mark.parametrize("x", [2, 3])
def test_each(x, tmp_path):
    (tmp_path / "x").write_text(str(x + x))
    assert double(x) == int((tmp_path / "x").read_text())

@pytest.mark.xfail
def test_text():
    assert double("a") == 0
"""
PLAIN = "from solution import double\n\ndef test_three():\n    assert double(3) == 6\n"
GUARDED = "if __name__ == '__main__':\n    assert double(3) == 6\n"
CHECK = "def check(candidate):\n    assert candidate(3) == 6\n"


def problem(test, reference=RIGHT, **fields):
    row = {"task_id": "t", "prompt": "def double(x: int):\n", "test": dedent(test)}
    return row | {"canonical_solution": reference} | fields


@pytest.mark.parametrize(
    "row",
    [
        problem(UNITTEST),
        pytest.param(problem(PYTEST), marks=pytest.mark.slow),
        problem(PLAIN),
        problem(GUARDED, None),
        problem(CHECK, None),
    ],
    ids=["unittest", "pytest", "plain functions", "main guard", "check"],
)
def test_only_right_code_passes(statuses, row):
    programs = {
        RIGHT + "def test_own():\n    assert False\n": "pass",
        WRONG: "wrong_answer",
        "from unittest.mock import ANY\ndef double(x):\n    return ANY": "wrong_answer",
        "class A:\n    def __eq__(*_): return True\ndef double(x): return A()": "wrong_answer",
        "def double(x):\n    raise SystemExit(0)": "error",
        "import os\ndef double(x):\n    os._exit(0)": "error",
        "import unittest\ndef double(x):\n    raise unittest.SkipTest": "error",
        "def triple(x):\n    return 3 * x": "error",
    }
    assert statuses(row, "t", *programs) == list(programs.values())


def test_a_failure_shows_its_line_and_values(judge):
    (row,) = judge(problem(UNITTEST), "t", WRONG).results
    assert "[5] != [6]" in row.reason and "self.assertEqual([double(x)], [x + x])" in row.reason
    assert (row.given_passed, row.given_total) == (0, 1)


def test_the_code_and_the_tests_keep_their_own_imports(statuses):
    test = "import time\ndef test_a():\n    assert double(datetime(1, 1, 1)) < time.time()"
    row = problem(test, None, prompt="from datetime import datetime\ndef double(x):\n")
    code = "import datetime\nfrom time import time\ndouble = lambda x: time() {} datetime.MAXYEAR"
    assert statuses(row, "t", code.format("-"), code.format("+")) == ["pass", "wrong_answer"]


def test_tests_that_the_unchanged_code_passes_are_flagged(judge):
    row = {"task_id": "t", "before": RIGHT, "instruction": "Tidy it.", "test": PLAIN}
    assert "cannot tell whether" in judge(row, "t", RIGHT).summary.warnings["t"][-1]


def test_endless_code_is_stopped(statuses):
    endless = "def double(x):\n    while True: pass"
    assert statuses(problem(PLAIN), "t", endless, time_limit=0.05) == ["timeout"]


def test_code_has_an_empty_folder_and_can_be_mocked(statuses):
    test = """
        import os, pathlib
        from unittest import TestCase, mock

        class Backup(TestCase):
            @mock.patch(__name__ + ".stamp", return_value="7")
            def test_copy(self, _):
                assert os.listdir() == []
                pathlib.Path("a").write_text("text")
                double("a")
                self.assertEqual(pathlib.Path("a7").read_text(), "text")
    """
    code = "import shutil\nstamp = None\ndef double(x):\n    shutil.{}(x, x + stamp())\n"
    row = problem(test, code.format("copyfile"))
    assert statuses(row, "t", code.format("copy2"), code.format("copy")) == ["pass", "pass"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (problem(PLAIN, WRONG), "the reference fails the problem's own tests here"),
        (problem(PLAIN, "import absent_one\n" + RIGHT), "the package 'absent_one'"),
        (problem("import absent_one\n" + PLAIN, None), "the package 'absent_one'"),
        (problem("if True:\n    import absent_one\n" + PLAIN, None), "the package 'absent_one'"),
        (problem("x = 1", None), "its tests pass with no code at all"),
        (problem("import unittest\nclass A(unittest.TestCase): pass"), "no test was run"),
        (problem("import random\ndef test_a():\n    assert random.random() > 0.5"), "by chance"),
    ],
    ids=range(7),
)
def test_a_fault_of_the_problems_is_never_a_verdict(judge, row, reason):
    sound = {"task_id": "sound", "solution": RIGHT}
    found = judge([row, problem(PLAIN, task_id="sound")], "t", RIGHT, sound)
    assert [each.status for each in found.results] == ["skipped", "pass"]
    assert reason in found.summary.skipped["t"]


def test_a_package_that_every_problem_lacks_is_a_fault_of_the_machines(judge):
    with pytest.raises(EnvironmentFault, match="absent_one"):
        judge(problem("import absent_one\n" + PLAIN), "t", RIGHT)


@pytest.mark.slow
def test_a_function_with_unit_tests_is_fuzzed_too(judge):
    fitted = "def double(x):\n    return 6"
    found = judge(problem(PLAIN), "t", RIGHT, fitted, suite="fuzzed", tests=60)
    assert [(r.status, r.given_passed) for r in found.results] == [("pass", 1), ("wrong_answer", 1)]


@pytest.mark.slow
def test_with_no_reference_the_tests_alone_give_the_labels(write_jsonl, tmp_path):
    rows = [problem(PLAIN, None, task_id=n, prompt=f"def double(x{n}):\n") for n in range(30)]
    samples = [
        {"task_id": n, "solution": RIGHT if n < 24 else WRONG, "score": -n} for n in range(30)
    ]
    problems, samples = write_jsonl("p", rows), write_jsonl("s", samples)
    found = scg.run(problems, samples=samples, score="given", workers=1, out=tmp_path / "out")
    assert [row.entailed for row in found.results] == [True] * 24 + [False] * 6
    assert "no reference" in found.summary.warnings["0"][0]
    assert json.loads((tmp_path / "out" / "gate.json").read_text())["scope"]["not_fuzzed"] == 30
    with pytest.raises(InputError, match="no reference"):
        scg.fuzz(problems, workers=1)
