"""A script's input rules: read from anywhere in the statement, listed, and open to correction."""

import json

import pytest

import scg
from scg.errors import InputError

SECTIONS = "\n\nInput\n{}\n\nOutput\nThe answer.\n\nExamples\nInput\n3\n4 9 7\n\nOutput\n7"
SECOND = {
    "problem_id": 1,
    "question": "Print the second largest of n numbers (2 <= n <= 100000, 1 <= a_i <= 100)."
    + SECTIONS.format("n, and then a_1 to a_n on one line."),
    "solutions": ["input()\nprint(sorted(map(int, input().split()))[-2:][0])"],
    "input_output": {"inputs": ["3\n4 9 7\n", "4\n5 1 8 5\n"], "outputs": ["7\n", "5\n"]},
}


@pytest.fixture
def fuzz(write_jsonl, tmp_path):
    """The inputs as rows of numbers, and the suite's health."""

    def make(row, rules=None):
        options = {"out": tmp_path / "out", "tests": 200, "workers": 1}
        if rules is not None:
            (tmp_path / "mine.json").write_text(json.dumps({"APPS/1": rules}))
            options["rules"] = tmp_path / "mine.json"
        health = scg.fuzz(write_jsonl("p.jsonl", [row]), **options).health["APPS/1"]
        suite = json.loads((tmp_path / "out" / "suites.jsonl").read_text())
        return [[*map(int, each["t"][0].split())] for each in suite["inputs"]], health

    return make


def test_bounds_in_the_story_are_kept_and_listed(fuzz, tmp_path):
    inputs, health = fuzz(SECOND)
    assert min(n for n, *_ in inputs) == 2
    assert health.rule_sources["n: >= 2"] == "the prompt"
    assert "a[*]: <= 100" in json.loads((tmp_path / "out" / "rules.json").read_text())["APPS/1"]


def test_the_listed_rules_can_be_given_back_and_an_empty_list_changes_nothing(fuzz):
    learned, health = fuzz(SECOND)
    inputs, again = fuzz(SECOND, health.rules)
    assert again.rules == health.rules
    assert all(n >= 2 and 1 <= min(a) <= max(a) <= 100 for n, *a in inputs)
    assert fuzz(SECOND, [])[0] == learned


def test_rules_can_be_taken_away_and_added(fuzz):
    inputs, _ = fuzz(SECOND, ["n: >= 1", "a[*]: >= -5", "a: unique", "n: divisible by 2"])
    assert len(inputs) > 50
    assert all(n % 2 == 0 and len(set(a)) == n for n, *a in inputs)
    assert -5 <= min(min(a) for _, *a in inputs) < 0
    with pytest.raises(InputError, match="must start with one of n, a"):
        fuzz(SECOND, ["m: >= 1"])


def test_a_promise_in_words_is_kept(fuzz):
    row = {
        "problem_id": 1,
        "question": "Print n / k.\n\nInput\nn and k (1 ≤ k ≤ n ≤ 100), where n is divisible by k.",
        "solutions": ["n, k = map(int, input().split())\nprint(n // k)"],
        "input_output": {"inputs": ["6 2\n", "9 9\n"], "outputs": ["3\n", "1\n"]},
    }
    inputs, _ = fuzz(row)
    assert len(inputs) > 30
    assert all(n % k == 0 for n, k in inputs)


def test_a_given_test_out_of_range_is_warned_of(fuzz):
    tests = {"inputs": ["3\n4 9 7\n", "2\n1 3\n", "4\n500 1 8 5\n"], "outputs": ["7", "1", "8"]}
    _, health = fuzz(SECOND | {"input_output": tests})
    assert any("outside the stated range" in text and "<= 100`" in text for text in health.warnings)


@pytest.mark.slow
def test_large_inputs_reach_the_limits(write_jsonl):
    read = "input()\na = [*map(int, input().split())]\n"
    codes = "print(min(x for x in a if sum(y > x for y in a) < 2 and sum(y >= x for y in a) > 1))"
    samples = [{"task_id": 1, "solution": code} for code in (read + codes, *SECOND["solutions"])]
    files = {
        "problems": write_jsonl("p.jsonl", [SECOND]),
        "samples": write_jsonl("s.jsonl", samples),
    }
    results = scg.evaluate(**files, slow="fail", tests=30, workers=1).results
    assert [row.status for row in results] == ["timeout", "pass"]
