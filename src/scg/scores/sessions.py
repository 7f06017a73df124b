"""The outcomes of the programs for a class or an edit, on sessions that come from the prompt."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.probes.v2 import shown
from scg.probes.v2.interface import names_in, read_interface, syntax_of
from scg.probes.v2.sessions import Sessions
from scg.prompts.edits import instruction_of
from scg.records import Task
from scg.scores.sessions_harness import REFUSED
from scg.source.syntax import NOT_LITERAL, expression, literal, parse
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.encoding import Undecodable, decode
from scg.values.objects import Object

Steps = tuple[str, ...]
Row = tuple[bytes, ...]  # a program's outcome at each of `Played.calls`

_ROUNDS, _TRIES, _SESSIONS = 2, 60, 100
_MOST_LINES = 10_000  # that a drawn step may run
_AS_WRITTEN = Comparison(rel_tol=1e-4, tuples_as_lists=True)  # people round what a doctest shows
_UNIMPORTABLE = ("ModuleNotFoundError", "ImportError")


class Results(NamedTuple):
    calls: list[Steps]  # each is a session up to the step whose outcome is meant
    rows: dict[str, Row]  # by program, the one before an edit among them


class Played:
    def __init__(self, task: Task, codes: Sequence[str | None], runner: Runner) -> None:
        self.task, self._runner = task, runner
        self._own = task.preamble if task.before is None else task.before
        self.codes = [code for code in codes if code is not None]
        self.syntax = {code: syntax_of(code) for code in (*self.codes, self._own)}
        self._known = set(re.findall(r"\w+", task.prompt))
        self._same: dict[tuple[bytes, bytes], bool] = {}
        self._failures: dict[str, bytes | None] = {}  # to load, by syntax
        if task.before is None:
            names = {task.entry_point or "", *_bound(task.preamble)}
            self._seeds = self._examples = shown.doctests(
                task.prompt, task.entry_point or "", names
            )
        else:
            # The doctests in the code tell what it did before, and not what it should do now.
            asked, sources = instruction_of(task), dict.fromkeys((task.before, *self.codes))
            defined = {name for code in sources for name in names_in(code)} & self._known
            names = {*defined, *_bound(task.before)}
            self._examples = shown.doctests(asked, "", names) + shown.tests(asked, defined)
            self._seeds = shown.doctests(task.before, "", names) + self._examples

    def run(
        self, code: str, sessions: Sequence[Steps], seed: int = 0, lines: int = _MOST_LINES
    ) -> list[Row]:
        """For each session and step: a failure, or its value and what it printed."""
        if not (failure := self._failures.get(self.syntax[code])):
            options = {"known": sorted(self._known), "seed": seed}
            program = Program(code, "").under("scg.scores.sessions_harness", **options)
            asked = requests((steps, lines) for steps in sessions or [()])
            results = self._runner.run(program, asked, seed=seed)
            failure = None if results.loaded else results.outcomes[0]
            self._failures[self.syntax[code]] = failure
            if failure is None:
                return list(map(_by_step, sessions, results.outcomes))
        return [(failure,) * len(steps) for steps in sessions]

    def loads(self, code: str) -> bool | None:
        """None if it lacks a module that the prompt's own code lacks too."""
        if (failure := self._failure(code)) is None:
            return True
        is_missing = outcomes.exception_name(failure) in _UNIMPORTABLE
        return None if is_missing and self._failure(self._own) == failure else False

    def _failure(self, code: str) -> bytes | None:
        if self.syntax[code] not in self._failures:
            self.run(code, [])
        return self._failures[self.syntax[code]]

    def is_unchanged(self, code: str) -> bool:
        return self.task.before is not None and self.syntax[code] == self.syntax[self.task.before]

    def examples(self, code: str) -> list[bool]:
        """Whether it passes each doctest and test that the prompt shows."""
        sessions = self._examples
        rows = self.run(code, [_sources(one) for one in sessions], lines=0) if sessions else []
        pairs = (
            pair for both in zip(sessions, rows, strict=True) for pair in zip(*both, strict=True)
        )
        passes = (_passes(step.expected, outcome) for step, outcome in pairs)
        return [passed for passed in passes if passed is not None]

    @cached_property
    def results(self) -> Results:
        """On the steps that most programs get through, and that do not rest on chance."""
        sessions, before, guide = self._draw(), self.task.before, self._guide
        # The guide runs first and last, so a clock that sets two programs apart shows in it too.
        by_syntax = {self.syntax[code]: code for code in (guide, *self.codes)}
        if before is not None:
            by_syntax.setdefault(self.syntax[before], before)

        def flat(code: str, seed: int = 0) -> Row:
            return sum(self.run(code, sessions, seed), ())

        got = {syntax: flat(code) for syntax, code in by_syntax.items()}
        rows = {code: got[syntax] for code, syntax in self.syntax.items() if syntax in got}
        voters = [rows[code] for code in self.codes if self.loads(code)]
        calls = [steps[:end] for steps in sessions for end in range(1, len(steps) + 1)]
        again = flat(guide, seed=1)

        def counts(at: int) -> bool:
            first, returned = rows[guide][at], sum(outcomes.returned(row[at]) for row in voters)
            is_steady = not outcomes.returned(first) or self.same(again[at], first)
            was_fine = (
                before is not None and len(voters) == 1 and outcomes.returned(rows[before][at])
            )
            return is_steady and (was_fine or 2 * returned >= max(1, len(voters)))

        # A statement that only binds a name shows nothing but its failure, which later ones repeat.
        kept = {steps: at for at, steps in enumerate(calls) if expression(steps[-1]) and counts(at)}
        return Results(
            list(kept), {code: tuple(row[at] for at in kept.values()) for code, row in rows.items()}
        )

    def same(self, one: bytes, other: bytes) -> bool:
        if (one, other) not in self._same:
            self._same[one, other] = outcomes.returned(other) and same(one, other, Comparison())
        return self._same[one, other]

    @cached_property
    def _guide(self) -> str:
        """The commonest program that loads, for finding out which arguments fit."""
        copies = Counter(self.syntax[code] for code in self.codes)
        copies[self.syntax[self._own]] = 0
        ranked = sorted(dict.fromkeys(self.codes), key=lambda c: (-copies[self.syntax[c]], c))
        return next((code for code in ranked if self.loads(code) is not False), ranked[0])

    def _draw(self) -> list[Steps]:
        if not self.loads(self._guide):
            return []
        read = {code: read_interface(code, self._known) for code in self.syntax}
        before = read[self._own]
        maker = Sessions(
            self.task.prompt, [read[c] for c in sorted(self.codes)], before, self._seeds
        )
        for _ in range(_ROUNDS):
            tries = maker.draw(_TRIES)
            rows = self.run(self._guide, [one.steps for one in tries])
            for one, row in zip(tries, rows, strict=True):
                maker.learn(one, [outcomes.returned(o) and not refusal(o) for o in row])
        return [*map(_sources, self._seeds), *(one.steps for one in maker.draw(_SESSIONS))]


def read_step(outcome: bytes) -> tuple[object, str] | None:
    """The value and the printed text, unless the step failed."""
    try:
        match outcomes.returned(outcome) and decode(outcome):
            case (value, str(printed)):
                return value, printed
    except Undecodable:
        pass
    return None


def refusal(outcome: bytes) -> Object | None:
    """What stands for an exception that the program raised on purpose."""
    value = (read_step(outcome) or (None,))[0]
    return value if isinstance(value, Object) and value.kind == REFUSED else None


def _passes(expected: str | None, outcome: bytes) -> bool | None:
    """None if the step claims nothing that can be checked."""
    if expected is None:
        return None
    step, claimed = read_step(outcome), literal(expression(expected))
    raised = step is None or refusal(outcome) is not None
    if not expected or expected.startswith("Traceback"):
        return raised == bool(expected)
    if step and step[1].split() == expected.split():
        return True
    if claimed is NOT_LITERAL:
        return None
    return step is not None and _AS_WRITTEN.same(step[0], claimed)


def _by_step(steps: Steps, outcome: bytes) -> Row:
    try:
        lines = decode(outcome) if outcomes.returned(outcome) else [outcome] * len(steps)
    except Undecodable:
        lines = None
    if type(lines) is list and len(lines) == len(steps) and all(type(o) is bytes for o in lines):
        return tuple(lines)
    return (outcomes.NOT_RUN,) * len(steps)


def _sources(session: shown.Session) -> Steps:
    return tuple(step.source for step in session)


def _bound(source: str) -> set[str]:
    tree = parse(source)
    imports = (
        (node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom))
        if tree
        else ()
    )
    return {*names_in(source), *shown.bound_by([a for node in imports for a in node.names])}
