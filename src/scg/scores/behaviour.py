"""The scores that run the code: `examples`, `agreement` and `codet`.

Stored gates score with these, so a change to any needs a new `VERSION`.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from statistics import fmean

import msgspec

from scg.execution import outcomes
from scg.execution.runner import Runner
from scg.probes.v2.interface import names_in
from scg.prompts.edits import instruction_of
from scg.records import Task
from scg.scores.sessions import Played
from scg.scores.table import Table, works_in_place
from scg.targets import target_of

VERSION = 2  # of the scores. Each has its own probes
_FEW = 0.1  # of the inputs
_ENOUGH = 10  # inputs, to tell that a program is constant
_UNSEEN = 0.5  # what counts for an edit whose effect no session shows


class Behaviour(msgspec.Struct, frozen=True, kw_only=True):
    """None where it was not measured, or the prompt offers nothing to measure with."""

    examples: float | None = None
    agreement: float | None = None
    codet: float | None = None


def observe(
    task: Task,
    codes: Sequence[str | None],
    proposed: Sequence[str],
    runner: Runner,
    version: int = VERSION,
) -> Behaviour:
    """Run the first program on the prompt's examples, and beside the others on inputs like them."""
    served, *others = codes
    if served is not None and task.kind != "function":
        return observe_sessions(Played(task, codes, runner), served, others)
    if served is None or (entry := target_of(task).entry_in(served)) is None:
        # Python with nothing to call, such as a script for a gate of functions, is surely wrong.
        is_useless = served is not None and version > 1 and task.language == "python"
        return Behaviour(examples=0.0, agreement=0.0) if is_useless else Behaviour()
    table = Table(task, runner, entry)
    whole = table.target.takes_text  # printed text is compared at any length
    shown = table.row(served, (test.input for test in table.examples), whole=whole)
    examples = fmean(table.passes(shown, table.examples)) if shown else None
    if not others or not (inputs := table.probes(version, served, proposed)):
        return Behaviour(examples=examples)
    ours = table.row(served, inputs, whole=whole)
    if watch := works_in_place([ours]):
        ours = table.row(served, inputs, watch=True)
    agreed, failed = 0, {at for at, outcome in enumerate(ours) if not outcomes.returned(outcome)}
    for code, copies in Counter(code for code in others if code is not None).items():
        theirs = ours if code == served else table.row(code, inputs, watch=watch, whole=whole)
        agreed += copies * sum(table.agreed(ours, theirs, watch=watch))
        failed = {at for at in failed if not outcomes.returned(theirs[at])}
    if version == 1:
        return Behaviour(examples=examples, agreement=agreed / (len(others) * len(inputs)))
    # If every sample fails on a few inputs, they share a bug. If on many, a rule went unseen.
    failing, doubtful = {inputs[at] for at in failed}, set(table.emptied(served))
    if len(failing - doubtful) > _FEW * (len(inputs) - len(doubtful)):
        doubtful = failing - {test.input for test in table.examples} | doubtful
    valid = len(inputs) - len(failing & doubtful)
    share = agreed / (len(others) * valid) if valid else 0.0
    # Wrong programs often give one result whatever the input, so agreeing on it says little.
    is_constant = len(inputs) >= _ENOUGH and len(set(filter(outcomes.returned, ours))) == 1
    return Behaviour(examples=examples, agreement=share / 2 if is_constant else share)


def observe_sessions(played: Played, served: str, others: Sequence[str | None]) -> Behaviour:
    """For a class or an edit. Where nothing can be run, only equal syntax is agreement."""
    loads, before = played.loads(served), played.task.before
    if loads is False or played.is_unchanged(served):
        return Behaviour(examples=0.0, agreement=0.0 if others else None)
    passed = played.examples(served) if loads else []
    examples = fmean(passed) if passed else None
    if before is None and not others:
        return Behaviour(examples=examples)
    rows = played.results.rows
    ours = rows[served]
    is_seen = any(
        outcomes.returned(outcome)
        and (before is None or not played.same(rows[before][at], outcome))
        for at, outcome in enumerate(ours)
    )

    def agreement(other: str | None) -> float:
        if other is None or played.loads(other) is False or played.is_unchanged(other):
            return 0.0
        share = _all_or_half([*map(played.same, rows[other], ours)])
        return (
            share if is_seen or played.syntax[other] == played.syntax[served] else share * _UNSEEN
        )

    if before is not None and loads:
        made = 1.0 if is_seen or passed else _UNSEEN
        examples = (1.0 if examples is None else examples) * made * _kept(played, served, others)
    return Behaviour(examples=examples, agreement=fmean(map(agreement, others)) if others else None)


def _kept(played: Played, served: str, others: Sequence[str | None]) -> float:
    """Whether an edit keeps what most other edits keep. Alone, it must break no call."""
    before, rows = played.task.before or "", played.results.rows
    edits = [c for c in others if c is not None and played.loads(c) and not played.is_unchanged(c)]
    kept = []
    for at, (old, new) in enumerate(zip(rows[before], rows[served], strict=True)):
        if not edits and outcomes.returned(old):
            kept.append(outcomes.returned(new))
        elif 2 * sum(played.same(rows[code][at], old) for code in edits) > len(edits):
            kept.append(played.same(new, old))
    if not edits:
        mentioned = set(re.findall(r"\w+", instruction_of(played.task)))
        kept += (name[0] == "_" for name in names_in(before) - names_in(served) - mentioned)
    return _all_or_half(kept)


def _all_or_half(passed: Sequence[bool]) -> float:
    """Most steps never reach the code in question, so one failure among them says much."""
    return 1.0 if all(passed) else fmean(passed) / 2


def dual_agreement(
    task: Task, codes: Sequence[str | None], asserts: Sequence[str], runner: Runner
) -> list[float]:
    """CodeT's score (arXiv 2207.10397) for each program, from 0 to 1, on the model's own tests.

    It is sqrt(share of the programs that pass just the tests that it passes) times the share of the
    tests that it passes. A repeat of either counts each time.
    """
    table = Table(task, runner)
    tests, got = table.written(asserts, codes)
    passed = [() if code is None else table.passes(got[code], tests) for code in codes]
    sizes = Counter(passed)
    # One root of a whole number, so that groups of equal merit get the very same float.
    whole = len(codes) * len(tests) ** 2 or 1
    return [math.sqrt(sizes[own] * sum(own) ** 2 / whole) for own in passed]
