"""Rows in the layouts of five benchmarks, and native classes and edits."""

import base64
import json
import pickle
import zlib

import pytest

from scg.datasets.problems import read_problems
from scg.errors import InputError

SKELETON = '''import math

class Disc:
    def __init__(self, r):
        self.r = r

    def area(self):
        """Its area."""
'''
DISC = SKELETON + "        return math.pi * self.r ** 2\n"
DISC_TEST = "import unittest\nclass A(unittest.TestCase):\n    def test_area(self):\n"
DISC_TEST += "        self.assertAlmostEqual(Disc(3).area(), 9 * math.pi)\n"
STARTER = "class Solution:\n    def total(self, xs: List[int], k: int) -> int:\n        "
EDIT = {"before": "RATE = 1\n", "after": "RATE = 2\n", "tests": "assert RATE == 2"}
TWOFOLD = EDIT | {"id": 1, "full_name": "1_rate", "instruction_lazy": "Double it."}
TWOFOLD |= {"instruction_descriptive": "Set RATE to 2."}


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["given", "fuzzed"])
@pytest.mark.parametrize(
    "row",
    [
        {"skeleton": SKELETON, "solution_code": DISC},
        {"skeleton": f"'''\n{SKELETON}'''", "solution_code": DISC},
        {"prompt": SKELETON, "canonical_solution": DISC},
        {"prompt": SKELETON},
    ],
    ids=["ClassEval", "in quotes", "native", "no reference"],
)
def test_a_class(statuses, row, suite):
    reply = {"response": f"Here:\n```python\n{DISC.partition(chr(10))[2]}```\nDone."}
    programs = DISC, reply, DISC.replace("** 2", "* 2")
    found = statuses(row | {"task_id": "c", "test": DISC_TEST}, "c", *programs, suite=suite)
    assert found == ["pass", "pass", "wrong_answer"]


def test_bigcodebench(judge):
    row = {
        "task_id": "BigCodeBench/0",
        "complete_prompt": 'import os\ndef task_func(name):\n    """Make a folder."""\n',
        "canonical_solution": "    os.mkdir(name)",
        "entry_point": "task_func",
        "test": "import unittest\nclass TestCases(unittest.TestCase):\n    def test_a(self):\n"
        "        task_func('a')\n        self.assertTrue(os.path.isdir('a'))",
    }
    stub = "import os\ndef task_func(name):\n    pass\n"
    right = stub + "def task_func(name):\n    os.makedirs(name)"
    found = judge(row, "BigCodeBench/0", right, right + "\n", stub, suite="fuzzed")
    assert [each.status for each in found.results] == ["pass", "pass", "wrong_answer"]
    assert found.summary.not_fuzzed == ("BigCodeBench/0",)


@pytest.mark.parametrize(
    "fields",
    [
        {"problem_description": "Add k to the sum.", "starter_code": STARTER},
        {"meta": {"question_title": "Add k to the sum.", "lang_code": STARTER}},
    ],
)
def test_leetcodedataset(statuses, fields):
    row = fields | {
        "task_id": "total",
        "prompt": "from typing import *\nTEN = 10\n",
        "completion": STARTER + "return sum(xs) + k\n",
        "entry_point": "Solution().total",
        "test": "def check(candidate):\n    assert candidate(k = 7, xs = [1, 2]) == TEN\n",
    }
    renamed = STARTER.replace("k:", "K:") + "return sum(xs, K)"
    assert statuses(row, "total", renamed, STARTER + "return k") == ["pass", "wrong_answer"]


def contest(starter, public, hidden, protocol=4):
    def tests(*pairs):
        return json.dumps([{"input": given, "output": result} for given, result in pairs])

    content = tests(hidden) if isinstance(hidden, tuple) else hidden
    return {
        "question_id": "q",
        "question_content": "Add them up.",
        "starter_code": starter,
        "public_test_cases": tests(public),
        "private_test_cases": base64.b64encode(
            zlib.compress(pickle.dumps(content, protocol))
        ).decode(),
    }


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "protocol"), [("given", 2), ("fuzzed", 5)])
def test_livecodebenchs_hidden_tests_count(judge, statuses, suite, protocol):
    method = contest(STARTER, ("[1]\n0", "1"), ("[1, 2]\n4", "7"), protocol)
    found = judge(method, "q", STARTER + "return sum(xs, k)", STARTER + "return 1", suite=suite)
    assert [(r.status, r.given_passed) for r in found.results] == [("pass", 2), ("wrong_answer", 1)]
    assert "no reference" in found.summary.warnings["q"][0]
    script = contest("", ("1", "1"), ("1 2\r\n", "3"), protocol)
    programs = "print(sum(map(int, input().split())))", "print(input())"
    assert statuses(script, "q", *programs, suite=suite, tests=30) == ["pass", "wrong_answer"]


def test_a_pickle_is_never_loaded(write_jsonl, tmp_path):
    class Marks:
        def __reduce__(self):
            return open, (str(tmp_path / "mark"), "w")

    with pytest.raises(InputError, match="a pickle of something other than one string"):
        read_problems(write_jsonl("p", [contest("", ("1", "1"), Marks())]))
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize("starter", ["", STARTER])
def test_a_statement_alone_gives_no_verdict(judge, starter):
    row = {"question_id": "q", "question_content": "Add them up.", "starter_code": starter}
    with pytest.raises(InputError, match="no tests"):
        judge(row, "q", "print(1)")


def test_a_native_edit(statuses):
    row = EDIT | {"task_id": "e", "instruction": "Double it."}
    row["tests"] += "\nassert open(__file__).readline() == 'RATE = 2\\n'"
    found = statuses(row, "e", "RATE = 2", "RATE = 1", "RATE = 1 + 1", suite="fuzzed")
    assert found == ["pass", "wrong_answer", "wrong_answer"]


def test_the_instruction_picks_what_the_model_is_asked(cli, write_jsonl, tmp_path):
    flags = ("--model", "openai:m", "--batch", "--instruction", "lazy")
    assert cli("generate", write_jsonl("p", [TWOFOLD]), *flags).status == 0
    assert "Double it" in (tmp_path / "scg-out" / "requests.jsonl").read_text()


def test_the_instruction_picks_the_prompt_and_the_samples(cli, write_jsonl, tmp_path):
    problems = write_jsonl("p", [TWOFOLD])
    lazy = {"task_id": "1_rate", "instruction": "lazy", "solution": "RATE = 3"}
    samples = write_jsonl(
        "s", [lazy, lazy | {"instruction": "Descriptive", "solution": "RATE = 2"}]
    )
    for flags, words, rate in [((), "Set RATE", 1), (("--instruction", "lazy"), "Double it", 0)]:
        ended = cli("eval", problems, "--samples", samples, "--workers", 1, "--json", *flags)
        summary = json.loads(ended.stdout)
        assert (summary["samples"], summary["pass_at_k"]["1"]) == (1, rate)
        assert words in (tmp_path / "scg-out" / "details.json").read_text()
    ended = cli("eval", problems, "--samples", write_jsonl("s", [lazy]))
    assert ended.status == 2 and "--instruction lazy" in " ".join(ended.stderr.split())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "count"), [("edits/CanItEdit", 105), ("classes/ClassEval", 100)])
def test_every_published_row_is_read(shared_data, name, count):
    assert len(read_problems(shared_data / f"{name}.jsonl.gz").problems) == count
