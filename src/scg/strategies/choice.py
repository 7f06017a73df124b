"""Choosing which of a task's replies to serve. Calibration and the live gate both come here.

The choice does not depend on the replies' order, except that a tie goes to the earliest. So
choosing again among replies that were already chosen among changes nothing.

Consensus keeps the programs that pass the most examples. Among them it takes the one whose results
most often equal those of the others kept, on the inputs that `agreement` uses; a crash agrees with
nothing. A tie is broken by the remaining programs, then by fewest crashes, and then goes to the
earliest. A program gets one time-out, after which its tests count as failed. Scripts that all fail
an example are not compared further.

CodeT asks for five tests a call, without showing any program. Programs that pass the same tests
form a group, which scores sqrt(programs) * tests. It does not run the prompt's examples.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.runner import Runner
from scg.records import Candidate, Task
from scg.scores.behaviour import dual_agreement
from scg.scores.table import Row, Table, works_in_place

T = TypeVar("T")
# Samples record the strategy that ordered them, and cost money. So its inputs are the frozen ones.
_PROBES = 1


class Ballot(NamedTuple):
    """All that a choice gets to see."""

    name: str
    task: Task
    codes: tuple[str | None, ...]
    proposed: tuple[str, ...]
    asserts: tuple[str, ...]


def ballot(name: str, task: Task, candidates: Sequence[Candidate]) -> Ballot:
    codes, first = tuple(c.code for c in candidates), candidates[0]
    if name == "codet":
        return Ballot(name, task, codes, (), first.asserts)
    return Ballot(name, task, codes, first.proposed, ())


def served_index(seen: Ballot, runner: Runner) -> int:
    leaders = list(dict.fromkeys(code for code in seen.codes if code is not None))
    if len(leaders) > 1 and seen.name == "codet":
        merits = dual_agreement(seen.task, seen.codes, seen.asserts, runner)
        leaders = _best(leaders, lambda code: merits[seen.codes.index(code)])
    elif len(leaders) > 1:
        leaders = _consensus(Table(seen.task, runner), seen.codes, seen.proposed)
    return seen.codes.index(leaders[0]) if leaders else 0


def to_front(items: Sequence[T], index: int) -> list[T]:
    return [items[index], *items[:index], *items[index + 1 :]]


def served_first(candidates: Sequence[Candidate], index: int) -> list[Candidate]:
    """The proposed calls and the tests belong to the task, so they stay with the first place.

    A live gate asks only the first reply for its probability, so no other's may count.
    """
    served, *others = to_front(candidates, index)
    first = candidates[0]
    verbal = served.verbal if index == 0 else None
    return [replace(served, proposed=first.proposed, asserts=first.asserts, verbal=verbal), *others]


def _best(codes: list[str], merit: Callable[[str], float]) -> list[str]:
    if len(codes) < 2:
        return codes
    merits = [merit(code) for code in codes]
    return [code for code, own in zip(codes, merits, strict=True) if own == max(merits)]


def _consensus(table: Table, codes: Sequence[str | None], proposed: Sequence[str]) -> list[str]:
    """Most examples passed; then most agreement with those that did as well; then with the rest."""
    copies = Counter(code for code in codes if code is not None)
    examples = table.examples
    shown = {code: table.row(code, [test.input for test in examples]) for code in copies}
    passed = {code: sum(table.passes(shown[code], examples)) for code in copies}
    leaders = _best(list(copies), passed.__getitem__)
    # Each probe of a script is a process, which is too much for ranking programs known to fail.
    hopeless = table.target.process_per_test and passed[leaders[0]] < len(examples)
    if len(leaders) == 1 or hopeless or not (inputs := _probes(table, leaders, proposed)):
        return _best(leaders, copies.__getitem__)

    @cache
    def run(code: str, watch: bool) -> Row:
        # A time-out costs as much as hundreds of tests, so a program gets one in all.
        if any(outcome.startswith(outcomes.OVERRAN) for outcome in shown[code]):
            return (outcomes.NOT_RUN,) * len(inputs)
        return table.row(code, inputs, watch=watch)

    in_place = works_in_place(run(code, False) for code in leaders)

    @cache
    def agreed(ours: Row, theirs: Row) -> int:
        return sum(table.agreed(ours, theirs, watch=in_place))

    def support(code: str, jury: Counter[str]) -> int:
        ours = run(code, in_place)
        return sum(count * agreed(ours, run(other, in_place)) for other, count in jury.items())

    peers = Counter({code: copies[code] for code in leaders})
    leaders = _best(leaders, lambda code: support(code, peers - Counter([code])))
    if len({run(code, in_place) for code in leaders}) > 1:
        leaders = _best(leaders, lambda code: support(code, copies - peers))
    return _best(leaders, lambda code: support(code, Counter([code])))


def _probes(table: Table, codes: Sequence[str], proposed: Sequence[str]) -> list[bytes]:
    """They do not depend on the order of `codes`."""
    for code in sorted(codes):
        calls = [call for call in proposed if call.startswith(f"{table.entry(code)}(")]
        if found := table.probes(_PROBES, code, calls):
            return found
    return []
