"""An abstention asks the question that the prompt left open."""

import json

import pytest

import scg
from scg.prompts.edits import edit_prompt
from scg.prompts.tasks import parse_task
from scg.scores.disagreement import find
from tests.gate import test_sessions as sessions
from tests.gate.test_monitor import STORED

MEDIAN = '''def median(xs: list[int]) -> float:
    """The middle value.
    >>> median([9, 1, 4])
    4
    >>> median([20, 70, 30, 50, 10])
    30
    """
'''


def median(even="s[len(s) // 2]", empty="s[0]"):
    return (
        f"def median(xs):\n    s = sorted(xs)\n    if not s: return {empty}\n"
        f"    return s[len(s) // 2] if len(s) % 2 else {even}\n"
    )


@pytest.fixture
def asked(runner):
    return lambda prompt, *codes, **how: find(parse_task(prompt, **how), codes, (), runner)


def test_an_empty_argument(asked):
    found = asked(MEDIAN, median(empty=0), median(), median(empty="1 / 0"), None, "def median(")
    assert found.question == "For `median([])`, should it raise, or return 0?"
    assert (found.input, found.results, found.samples) == (
        "median([])",
        ("raise", "return 0"),
        (2, 1),
    )


def test_the_input_is_shrunk_and_samples_that_fail_an_example_are_not_heard(asked):
    found = asked(MEDIAN, median(), median("s[len(s) // 2 - 1]"), "def median(xs): return -1")
    assert found.question == "For `median([1, 2])`, should it return 2, or return 1?"
    assert asked(MEDIAN, median(), "def median(xs): return -1").input == "median([])"


def test_samples_that_agree_or_hang_leave_no_question(asked):
    hangs = "def median(xs):\n    while True: pass"
    assert asked(MEDIAN, median(), median("s[-(len(s) // 2)]", "1 / 0"), hangs) is None


def test_a_function_that_works_in_place_and_has_no_name_in_the_prompt(asked):
    codes = [f"def tidy(xs: list[int]): xs.sort(reverse={way})" for way in (False, True)]
    assert asked("Sort a list in place.", *codes).results == (
        "return None, leaving the arguments as ([0, 1],)",
        "return None",
    )


def test_a_script(asked):
    prompt = (
        "Halve n.\n\n-----Input-----\nAn integer n.\n\n-----Examples-----\nInput\n8\n\nOutput\n4\n"
    )
    codes = [f"print(({up} + int(input())) // 2)" for up in (0, 1)]
    found = asked(prompt, *codes, scripts=True)
    assert found.question == r"For the input '1\n', should it print '0\n', or print '1\n'?"


@pytest.mark.slow
def test_a_class_and_an_edit(asked):
    found = asked(sessions.SKELETON, sessions.shelf(), sessions.shelf(add="count"))
    assert found.input.count(".add(") + found.input.count(".stock = ") == 2
    prompt = edit_prompt(sessions.BEFORE, sessions.ASKED)
    found = asked(prompt, sessions.edited(), sessions.edited("self.balance -= amount"))
    assert found.question.endswith(")`, should it raise, or give None?")


def test_ask_gives_it_only_with_an_abstention(cli, write_jsonl):
    def ask(codes, *flags):
        replies = write_jsonl("r.jsonl", [{"response": c, "logprobs": [-0.1]} for c in codes])
        return cli("ask", MEDIAN, "--gate", STORED / "gate-1.json", "--replies", replies, *flags)

    count = scg.Gate.load(STORED / "gate-1.json").file.replies
    codes = ["def median(xs): return 0", *[median()] * (count - 1)]
    ended = ask(codes)
    assert ended.status == 1 and "For `median([])`, should it" in ended.stderr
    assert "reworded after an abstention is outside the bound" in ended.stderr
    assert json.loads(ask(codes, "--json").stdout)["disagreement"]["input"] == "median([])"
    assert json.loads(ask(codes[::-1], "--json").stdout)["disagreement"] is None
