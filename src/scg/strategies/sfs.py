"""Scattered Forest Search (arXiv 2411.05010): a tree search over programs, rewarded by tests.

It stops when a program passes every test, or the budget is spent.

- forest: n roots: the plain message, and others that each add a line on style.
- reward: the prompt's examples and one call's model-written tests; an example outweighs all of
  those.
- scatter: one call gives three directions for a node; each then costs one call.
- tree policy: UCT on the best reward below a node, with constant 0.5, down to a node with a
  direction left.
- scout: whether each direction helped is listed in every later call for directions; unlike in the
  paper, no call is spent on summing up.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from statistics import fmean
from typing import NamedTuple

from scg.models import BadPrompt, Reply
from scg.source.fences import without_fences
from scg.strategies.attempts import WRITE_AGAIN, Attempt, Search, write_tests

DIRECTIONS = 3
EXPLORATION = 0.5  # rewards lie between 0 and 1
STYLES = (
    "Take care over edge cases, such as empty input and values on a boundary.",
    "Use the plainest method that works, with explicit loops.",
    "Use the standard library wherever it does the job.",
    "Follow the description literally, one condition at a time.",
    "Split the work into small steps with named variables.",
    "Look for a direct formula or a known algorithm.",
)
SCATTER = (
    f"Give {DIRECTIONS} different ways to improve the code, as a numbered list with one short "
    "sentence each. Write no code."
)
_ANY_DIRECTION = "Find what makes the test fail, and change it."
_MOST_FINDINGS = 8
_LONGEST_DIRECTION = 300


@dataclass(eq=False)
class Node:
    attempt: Attempt
    reward: float
    best: float  # the highest reward here or below
    visits: int = 1
    untried: list[str] | None = None  # None: no directions have been asked for yet
    children: list["Node"] = field(default_factory=list)


class Found(NamedTuple):
    replies: list[Reply]  # the best, and then the roots of the other trees
    asserts: tuple[str, ...]


def select(roots: Sequence[Node]) -> list[Node]:
    """The path to the node to expand, by UCT, down to one that has a direction left to try."""
    path: list[Node] = []
    while not path or path[-1].untried == []:
        nodes = path[-1].children if path else roots
        spread = math.log(sum(node.visits for node in nodes))
        bounds = [node.best + EXPLORATION * math.sqrt(spread / node.visits) for node in nodes]
        path.append(nodes[bounds.index(max(bounds))])
    return path


def explore(search: Search, trees: int) -> Found:
    prompt, table = search.dialogue.prompt, search.table
    styled = (f"{prompt}\n{style}" for style in islice(cycle(STYLES), trees - 1))
    seeds = [search.write(message) for message in (prompt, *styled)]
    asserts = write_tests(search.dialogue, table.task, 1)
    written, _ = table.written(asserts, map(search.code, seeds))
    shown = len(table.examples)
    tests = [*table.examples, *(test for test in written if _is_new(test.input, search))]

    def grow(reply: Reply) -> Node:
        attempt = search.attempt(reply, tests)
        reward = _reward(attempt, shown)
        return Node(attempt, reward, reward)

    roots = [grow(reply) for reply in seeds]
    best = root = max(roots, key=lambda node: node.reward)
    findings: list[str] = []
    with suppress(BadPrompt):  # a message that does not fit the model's context ends the search
        while best.reward < 1 and search.calls_left > 0:
            path = select(roots)
            node = path[-1]
            turns, complaint = (prompt, node.attempt.turn), search.complaint(node.attempt)
            if node.untried is None:
                node.untried = _scatter(search, turns, complaint, findings)
            direction = node.untried.pop(0)
            child = grow(search.write(*turns, f"{complaint}\nTry this: {direction}\n{WRITE_AGAIN}"))
            node.children.append(child)
            for above in path:
                above.visits, above.best = above.visits + 1, max(above.best, child.reward)
            findings.append(_finding(direction, node, child))
            if child.reward > best.reward:
                best, root = child, path[0]
    # Its own ancestors would agree with the best for no better reason than descent.
    others = [other.attempt.reply for other in roots if other is not root]
    return Found([best.attempt.reply, *others], asserts)


def _is_new(data: bytes, search: Search) -> bool:
    """A written test on an example's input either repeats the prompt or contradicts it."""
    return all(data != example.input for example in search.table.examples)


def _reward(attempt: Attempt, shown: int) -> float:
    """An example is known to be true, so one of them outweighs all the model's own tests."""
    if attempt.code is None:
        return -1.0
    examples, written = attempt.passed[:shown], attempt.passed[shown:]
    doubted = 1 - fmean(written) if written else 0.0
    return 1 - (examples.count(False) + 0.9 * doubted) / (shown + 0.9)


def _scatter(
    search: Search, turns: Sequence[str], complaint: str, findings: Sequence[str]
) -> list[str]:
    if search.calls_left < 2:  # none would be left to follow a direction with
        return [_ANY_DIRECTION]
    scouted = ["Tried so far, on this and other programs:"] if findings else []
    question = "\n".join([complaint, *scouted, *findings[-_MOST_FINDINGS:], SCATTER])
    answer = without_fences(search.consult(*turns, question))
    listed = re.findall(r"(?m)^[ \t]?(?:\d+[.):]|[-*•])[ \t]+(\S.*)", answer) or answer.splitlines()
    directions = dict.fromkeys(line.strip()[:_LONGEST_DIRECTION] for line in listed if line.strip())
    return list(directions)[:DIRECTIONS] or [_ANY_DIRECTION]


def _finding(direction: str, parent: Node, child: Node) -> str:
    before, after = sum(parent.attempt.passed), sum(child.attempt.passed)
    verdict = "helped" if child.reward > parent.reward else "did not help"
    return f'- "{direction}" {verdict}: {before} tests passed before, and {after} after.'
