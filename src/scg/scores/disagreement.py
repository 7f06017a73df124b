"""The smallest input on which a task's samples differ: the question that its prompt leaves open.

It explains an abstention and has no part in a score, so it is free to change.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import msgspec

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.execution.runner import Runner
from scg.fuzzing.shrinking import simpler, size_of
from scg.inputs.constraints import with_constraints
from scg.inputs.inference import likely_rules
from scg.inputs.signature import read_signature
from scg.records import Task
from scg.scores.behaviour import VERSION
from scg.scores.sessions import Played, Steps, read_step, refusal
from scg.scores.table import Table, works_in_place
from scg.targets import target_of
from scg.values.display import show
from scg.values.encoding import decode, encode

_ROUNDS, _BATCH = 12, 100
_PATIENCE = 0.25  # of the time limit: a sample that hangs has no result to compete with
_MOST_CHOICES, _LONGEST = 4, 200
_RAISES = "raise"

Rows = Mapping[str, Sequence[bytes]]  # by program


class Disagreement(msgspec.Struct, frozen=True, kw_only=True):
    input: str  # the call, as source; a script's input; or the statements that lead up to a call
    results: tuple[str, ...]  # the commonest first
    samples: tuple[int, ...]  # how many gave each result
    question: str


class _Side(NamedTuple):
    outcome: bytes
    codes: list[str]  # a repeat is there each time


def find(
    task: Task, codes: Sequence[str | None], proposed: Sequence[str], runner: Runner
) -> Disagreement | None:
    """Samples that pass the examples are heard first: the others are wrong, whatever is meant."""
    programs = [code for code in codes if code is not None]
    if len(set(programs)) < 2:
        return None
    if task.kind == "function":
        return _of_calls(task, programs, proposed, runner)
    return _of_sessions(Played(task, programs, runner))


def _sides(
    codes: Sequence[str], rows: Rows, at: int, same: Callable[[bytes, bytes], bool]
) -> list[_Side]:
    """The programs that return or raise on one input, by their result. To raise is one result."""
    sides: list[_Side] = []
    for code in codes:
        outcome = rows[code][at]
        if _raises(outcome) or outcomes.returned(outcome):
            alike = (
                side
                for side in sides
                if outcome == side.outcome
                or (_raises(outcome) and _raises(side.outcome))
                or same(outcome, side.outcome)
            )
            if (found := next(alike, None)) is None:
                sides.append(found := _Side(outcome, []))
            found.codes.append(code)
    return sorted(sides, key=lambda side: -len(side.codes))


def _raises(outcome: bytes) -> bool:
    return outcome.startswith(outcomes.RAISED) or refusal(outcome) is not None


def _asked(subject: str, text: str, sides: list[_Side], said: Sequence[str]) -> Disagreement:
    cut = (one if len(one) <= _LONGEST else f"{one[:_LONGEST]}..." for one in said)
    *choices, last = islice(cut, _MOST_CHOICES)
    return Disagreement(
        input=text,
        results=tuple(said),
        samples=tuple(len(side.codes) for side in sides),
        question=f"For {subject}, should it {', '.join(choices)}, or {last}?",
    )


def _of_calls(
    task: Task, codes: list[str], proposed: Sequence[str], runner: Runner
) -> Disagreement | None:
    entries = {code: target_of(task).entry_in(code) for code in codes}
    codes = [code for code in codes if entries[code] is not None]
    if not codes:
        return None
    table, watch = Table(task, runner, entries[codes[0]]), False
    shown = [test.input for test in table.examples]
    inputs = list(dict.fromkeys([*shown, *table.probes(VERSION, codes[0], proposed)]))

    def run(some: Sequence[str], inputs: Sequence[bytes]) -> Rows:
        rows, seconds = {}, _PATIENCE * runner.time_limit
        for code in dict.fromkeys(some):
            program = table.program(code, watch=watch)
            got = runner.run(program, pack(inputs), seconds=seconds, overruns=1)
            rows[code] = got.outcomes if got.loaded else [outcomes.NOT_RUN] * len(inputs)
        return rows

    def sides(some: Sequence[str], rows: Rows, at: int) -> list[_Side]:
        return _sides(some, rows, at, lambda a, b: table.agreed((a,), (b,), watch=watch)[0])

    def smallest(some: Sequence[str], inputs: Sequence[bytes], rows: Rows) -> int | None:
        # What an example shows is no open question.
        ranked = sorted(range(len(inputs)), key=lambda i: (inputs[i] in shown, _size(inputs[i])))
        return next((at for at in ranked if len(sides(some, rows, at)) > 1), None)

    if not inputs:
        return None
    rows = run(codes, inputs)
    fit = [code for code in codes if all(table.passes(rows[code][: len(shown)], table.examples))]
    if watch := works_in_place(map(tuple, rows.values())):
        rows = run(codes, inputs)
    for jury in (fit, codes):
        if (at := smallest(jury, inputs, rows)) is not None:
            break
    else:
        return None
    best, found = inputs[at], sides(jury, rows, at)
    smaller = _shrinker(table, codes[0], shown)
    for _ in range(_ROUNDS):
        tries = [data for data in smaller(best) if data not in shown]
        if not tries or (at := smallest(jury, tries, rows := run(jury, tries))) is None:
            break
        best, found = tries[at], sides(jury, rows, at)
    target = target_of(msgspec.structs.replace(task, entry_point=table.entry(codes[0])))
    text, before = target.show(best), best if watch else None
    said = [
        _RAISES if _raises(o) else f"{target.result_verb} {outcomes.describe(o, before)}"
        for o, _ in found
    ]
    return _asked(target.input_phrase.format(text), text, found, said)


def _size(data: bytes) -> tuple[int, float, bytes]:
    return size_of(decode(data))


def _shrinker(table: Table, code: str, examples: list[bytes]) -> Callable[[bytes], list[bytes]]:
    """What gives the inputs that are a step smaller, and keep the rules that the prompt implies."""
    target, entry, shown = table.target, table.entry(code), [*map(decode, examples)]
    stated = shown or table.task.parameters is not None
    try:
        source = target.stub(entry) if stated else target.typed_source(code, entry)
        signature = read_signature(source, entry, shown)
    except Unusable:
        return lambda _: []
    inferred = likely_rules(signature, shown, table.task.prompt)
    rules = [r for part in with_constraints(table.task, signature, shown, inferred) for r in part]

    def steps(data: bytes) -> Iterator[bytes]:
        arguments = decode(data)
        kept = [rule for rule in rules if rule.holds(arguments)]
        for at, (value, slot) in enumerate(zip(arguments, signature.slots, strict=False)):
            for part in islice(simpler(value, slot), _BATCH):
                new = (*arguments[:at], part, *arguments[at + 1 :])
                if size_of(new) < size_of(arguments) and all(rule.holds(new) for rule in kept):
                    yield encode(new)

    def smaller(data: bytes) -> list[bytes]:
        fitting = dict(target.fitting((one, outcomes.NOT_RUN) for one in steps(data)))
        return sorted(fitting, key=_size)[:_BATCH]

    return smaller


def _of_sessions(played: Played) -> Disagreement | None:
    calls, rows = played.results
    codes = [code for code in played.codes if played.loads(code)]
    fit = [code for code in codes if all(played.examples(code)) and not played.is_unchanged(code)]

    def shortest(jury: list[str], calls: Sequence[Steps], rows: Rows) -> int | None:
        ranked = sorted(range(len(calls)), key=lambda at: len("".join(calls[at])))
        return next((at for at in ranked if len(_sides(jury, rows, at, played.same)) > 1), None)

    for jury in (fit, codes):
        if (at := shortest(jury, calls, rows)) is not None:
            break
    else:
        return None
    best, found = calls[at], _sides(jury, rows, at, played.same)
    while tries := [best[:i] + best[i + 1 :] for i in range(len(best) - 1)]:
        rows = {code: tuple(row[-1] for row in played.run(code, tries)) for code in set(jury)}
        if (at := shortest(jury, tries, rows)) is None:
            break
        best, found = tries[at], _sides(jury, rows, at, played.same)
    text = "; ".join(best)
    return _asked(f"`{text}`", text, found, [_step_in_words(side.outcome) for side in found])


def _step_in_words(outcome: bytes) -> str:
    if _raises(outcome) or (step := read_step(outcome)) is None:
        return _RAISES
    value, printed = step
    return f"give {show(value)}" + (f" and print {show(printed)}" if printed else "")
