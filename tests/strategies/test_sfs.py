"""SFS: which node is expanded, and that each part of the search is needed."""

import pytest

from scg.prompts.tasks import parse_task
from scg.strategies import sfs
from scg.strategies.sfs import Node, select

TASK = parse_task('def f(n: int) -> int:\n    """Clamp n to 0..9.\n    >>> f(4)\n    4\n    """\n')
TESTS = "assert f(-3) == 0\nassert f(20) == 9\nassert f(4) == 5"  # the last contradicts the prompt
PLAIN, ROOT, WORSE, HALF, RIGHT = (
    f"def f(n): return {body}" for body in ("-1", "n", "-n", "max(n, 0)", "min(max(n, 0), 9)")
)


def node(best, visits=1, untried=None, children=()):
    return Node(None, best, best, visits, untried, list(children))


def test_the_policy_takes_the_best_node_until_another_has_been_neglected():
    good, poor = node(0.8), node(0.5)
    assert select([poor, good]) == [good]
    # The bounds are .8 + .5 sqrt(ln 3 / 2) = 1.17 against 1.02, and then 1.10 against 1.17.
    good.visits = 2
    assert select([poor, good]) == [good]
    good.visits = 5
    assert select([poor, good]) == [poor]


def test_the_policy_goes_down_only_when_a_nodes_directions_are_used_up():
    weak, strong = node(0.2), node(0.7)
    root = node(0.7, 3, ["one more"], [weak, strong])
    assert select([root]) == [root]
    root.untried = []
    assert select([root]) == [root, strong]


def climber(turns, _):
    """The way up starts at a styled root, takes its second direction, and then needs a finding."""
    last = turns[-1]
    if len(turns) == 1:
        return TESTS if "tests" in last else ROOT if "edge cases" in last else PLAIN
    if last.endswith(sfs.SCATTER):
        if HALF in turns[1] and '"Bound it below." helped' in last:
            return "1. Bound it above."
        return "Ideas:\n1. Negate it.\n2. Bound it below.\n```\n- not this\n```"
    if ROOT in turns[1] and "Try this: Bound it below." in last:
        return HALF
    return RIGHT if HALF in turns[1] and "Try this: Bound it above." in last else WORSE


def test_it_reaches_right_code_that_sampling_misses(follow):
    sampled, asked = follow("sfs", TASK, climber)
    # The root that it descends from is not among the others.
    assert [reply.text for reply in sampled.replies] == [RIGHT, PLAIN, PLAIN]
    assert (sampled.calls, sampled.replies[0].logprobs) == (9, (-0.09,))
    assert [turns[1].strip("`\n") for turns in asked[4:]] == [ROOT, ROOT, ROOT, HALF, HALF]
    assert '"Negate it." did not help' in asked[7][-1]
    assert {reply.text for reply in follow(None, TASK, climber, n=18)[0].replies} == {PLAIN}


@pytest.mark.parametrize(
    ("name", "without"),
    [
        ("STYLES", ("Be good.",)),
        ("DIRECTIONS", 1),
        ("_finding", lambda *_: ""),
        ("select", lambda roots: [sfs.Node(roots[0].attempt, 0, 0)]),
        ("write_tests", lambda *_: ()),
    ],
)
def test_it_fails_with_a_part_taken_away(follow, monkeypatch, name, without):
    monkeypatch.setattr(sfs, name, without)
    sampled, _ = follow("sfs", TASK, climber, budget=10)
    assert sampled.replies[0].text != RIGHT


@pytest.mark.parametrize("budget", [6, 7, 8])
def test_it_keeps_to_its_budget_and_serves_the_best_so_far(follow, budget):
    sampled, asked = follow("sfs", TASK, climber, budget=budget)
    assert sampled.calls == len(asked) == budget
    assert sampled.replies[0].text == (ROOT if budget == 6 else HALF)


def test_an_example_outweighs_the_models_own_tests(follow):
    def model(turns, _):
        if "tests" in turns[0]:
            return "assert f(1) == -1\nassert f(2) == -1\nassert f(3) == -1"
        return RIGHT if sfs.STYLES[1] in turns[0] else PLAIN

    assert follow("sfs", TASK, model, budget=6)[0].replies[0].text == RIGHT


def test_a_model_that_says_nothing_gives_replies_without_code(follow):
    sampled, asked = follow("sfs", TASK, lambda *_: "", budget=9)
    assert [reply.text for reply in sampled.replies] == [""] * 3
    assert all(turn.strip() for turns in asked for turn in turns)


def test_it_searches_for_a_script(follow):
    task = parse_task("Twice n.\n-----Examples-----\nInput\n2\nOutput\n4\n", scripts=True)
    wrong, right = (f"n = int(input())\nprint(n {sign} n)" for sign in "*+")

    def model(turns, _):
        if "tests" in turns[0]:
            return 'assert run("3\\n") == "6\\n"'
        return right if "should print '6\\n', but it gives '9\\n'" in turns[-1] else wrong

    assert follow("sfs", task, model)[0].replies[0].text == right
