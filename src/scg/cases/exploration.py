"""The search for cases that reach new code, and the frozen distribution that it ends in."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

from scg.cases import calls, guessing, seeds
from scg.cases.arguments import Arguments
from scg.cases.calls import Case
from scg.cases.catalogue import Catalogue
from scg.cases.inside.running import OUT_OF_STEPS, TOO_LARGE
from scg.cases.live import MISUSED, NOT_CALLED, RETURNED, Caller, LiveCode, Run
from scg.cases.members import ANY, Member
from scg.cases.parts import parts, replaced, scalars
from scg.cases.sequences import Sequences
from scg.cases.steering import steered
from scg.execution.outcomes import OVERRAN
from scg.values.encoding import encode
from scg.values.objects import Object
from scg.values.rng import Rng

T = TypeVar("T")

_MOST_EXAMPLES, _FIRST_CASES, _MOST_ORDINARY = 400, 120, 150
_LARGE, _MOST_WHOLE_CALLS = 100, 9
_LARGEST = 6000  # bytes


@dataclass
class _Entry:
    case: Case
    operands: Sequence[Sequence[object]]
    worth: float
    uses: int = 0


class Explorer:
    """Makes cases for a target. The first of the `versions` says which of them are valid."""

    def __init__(
        self,
        target: Member,
        catalogue: Catalogue,
        versions: Sequence[LiveCode],
        seed: int,
        changed: Sequence[str] = (),
        recorded: seeds.Examples | None = None,
    ) -> None:
        self._examples: seeds.Examples = {}
        for found in (*(seeds.examples(code, target) for code in versions), recorded or {}):
            for name, cases in found.items():
                self._examples.setdefault(name, []).extend(cases)
        every = [case for cases in self._examples.values() for case in _spread(cases, 30)]
        vocabulary = seeds.vocabulary(versions, target, changed, every)
        self.rng = Rng(seed, target.name)
        self.arguments = Arguments(catalogue, vocabulary, self.rng)
        self.sequences = Sequences(target, self.arguments)
        self._pool: list[_Entry] = []
        self._ordinary: list[_Entry] = []  # valid, and with no new feature: they keep it varied
        self._whole: list[Case] = []  # sequences in which every call returned: state to build on
        self._stuck: list[Case] = []
        self._tried: set[bytes] = set()
        self._weights: list[float] = []

    def start(self, caller: Caller, *, guess: bool = True) -> list[Case]:
        """Learn the types from the examples and by trying. Returns the first cases to run."""
        sequences, target = self.sequences, self.sequences.target
        own = [self._retargeted(case) for case in self._examples.get(target.definition, ())]
        if target.kind == "class":
            for name in ("__init__", "__new__"):
                own += map(self._retargeted, self._examples.get(f"{target.definition}.{name}", ()))
        others = [case for cases in self._examples.values() for case in _spread(cases, 40)]
        known = self._unique([*_spread(own, _MOST_EXAMPLES), *_spread(others, _MOST_EXAMPLES)])
        self._tried.clear()
        known = [case for case in known if self._is_related(case) or len(known) < 100]
        runs = caller.run(known)
        for run in runs:
            sequences.learn(run)
            for path, domain, value in sequences.given(run.case) if run.finished else ():
                is_valid = run.notes[path[0]][0] == RETURNED
                domain.observe(calls.inlined(value, run.case), is_valid=is_valid)
        cases = [run.case for run in runs if sequences.uses_target(run.case)]
        made = [run.case for run in runs if sequences.makes_receiver(run.case[0])]
        cases += map(sequences.continued, _spread(made, _FIRST_CASES))
        cases += (sequences.new() for _ in range(_FIRST_CASES))
        if not guess:
            return self._unique(cases)
        found = guessing.narrow(sequences, caller, _spread(cases, 2 * _FIRST_CASES))
        return self._unique(filter(self.is_well_typed, [*cases, *found]))

    def _retargeted(self, case: Case) -> Case:
        """An example may have reached the target under another of its names."""
        if self.sequences.has_receiver:
            return case
        return (*case[:-1], calls.call(self.sequences.callees[0], case[-1].state))

    def _is_related(self, case: Case) -> bool:
        """Whether it uses the target, or makes an object such as the target may be given."""
        name = calls.callee_of(case[0]).partition(":")[2]
        return any(map(self.sequences.is_target, case)) or name[:1].isupper() or len(case) > 1

    @property
    def pool_size(self) -> int:
        return len(self._pool) + len(self._ordinary)

    def widen(self, caller: Caller) -> list[Case]:
        """Try other types where the code got far and then could not use an argument."""
        cases = [*self._stuck[-40:], *(entry.case for entry in self._pool[-40:])]
        return self._unique(guessing.narrow(self.sequences, caller, cases, widen=True))

    def batch(self, count: int) -> list[Case]:
        """At most `count` cases, none of which has been tried."""
        self._weights = list(accumulate(e.worth / (1 + e.uses / 40) ** 0.5 for e in self._pool))
        return self._unique([self._next(is_frozen=False) for _ in range(count)])

    def draw(self, count: int) -> list[Case]:
        """Independent draws, as long as nothing is learnt between them."""
        self._weights = list(accumulate(entry.worth for entry in self._pool))
        return [self._next(is_frozen=True) for _ in range(count)]

    def _next(self, *, is_frozen: bool) -> Case:
        rng, sequences = self.rng, self.sequences
        if not self._pool or rng.chance(0.15):
            return sequences.new()
        if self._whole and rng.chance(0.25):
            case = rng.pick(self._whole)
            return sequences.read_back(sequences.changed(case) if rng.chance(0.6) else case)
        entry = rng.pick(self._ordinary) if self._ordinary and rng.chance(0.2) else None
        entry = entry or self._pool[rng.position(self._weights)]
        entry.uses += not is_frozen
        case = entry.case
        if entry.operands and rng.chance(0.35):
            at = max(rng.below(len(entry.operands)), rng.below(len(entry.operands)))
            had, wanted = entry.operands[at]
            case = steered(case, had, wanted, rng)
            case = case if self.is_well_typed(case) else entry.case
            if case is not entry.case and rng.chance(0.8):
                return case
        return self._spliced(case) if rng.chance(0.06) else sequences.changed(case)

    def _spliced(self, case: Case) -> Case:
        """With an argument that another case gives to the same parameter."""
        rng, given = self.rng, list(self.sequences.given(case))
        if not given:
            return self.sequences.changed(case)
        path, domain, _ = rng.pick(given)
        donors = [v for _, d, v in self.sequences.given(rng.pick(self._pool).case) if d is domain]
        donors = [value for value in donors if not calls.holds_result(value)]
        spliced: Case = replaced(case, path, rng.pick(donors)) if donors else case
        return spliced

    def _unique(self, cases: Iterable[Case]) -> list[Case]:
        found = []
        for case in cases:
            data = encode(case)
            if data not in self._tried and len(data) <= _LARGEST:
                self._tried.add(data)
                found.append(case)
        return found

    def learn(self, runs: Sequence[Run], wanted: Sequence[Collection[int]]) -> bool:
        """`runs` are of one case on each version. Returns whether they showed something new.

        Cases that pass the `wanted` marks of each version are built on most.
        """
        first, rng = runs[0], self.rng
        self.sequences.learn(first)
        is_new = any(run.features for run in runs)
        has_state = first.finished and 2 < len(first.case) <= _MOST_WHOLE_CALLS
        if has_state and all(how == RETURNED for how, _ in first.notes):
            self._keep(self._whole, first.case)
        if first.outcome in (OUT_OF_STEPS, TOO_LARGE) or first.outcome.startswith(OVERRAN):
            self._blame(first.case, 0.5 if first.outcome.startswith(OVERRAN) else 0.9)
        if not (is_new or (first.operands and first.finished)):
            return False
        returned = self.has_returned(first)
        aims = any(
            not set(marks).isdisjoint(r.marks) for r, marks in zip(runs, wanted, strict=False)
        )
        worth = (3.0 if aims else 1.0) * (2.0 if returned else 1.0) / (1 + first.steps / 2000)
        entry = _Entry(first.case, [pair for run in runs for pair in run.operands], worth)
        steps = zip(first.case, first.notes, strict=False)
        if not any(
            self.sequences.is_target(step) and how != NOT_CALLED for step, (how, _) in steps
        ):
            entry.worth /= 10  # its receiver could not be made
        if is_new and guessing.is_misused(first):
            self._stuck.append(first.case)
            entry.worth /= 4
        if is_new:
            self._pool.append(entry)
        elif returned and (aims or rng.chance(0.2)):
            self._keep(self._ordinary, entry)
        return is_new

    def _keep(self, kept: list[T], item: T) -> None:
        at = len(kept) if len(kept) < _MOST_ORDINARY else self.rng.below(_MOST_ORDINARY)
        kept[at : at + 1] = [item]

    def _blame(self, case: Case, factor: float) -> None:
        """A large number for some parameter makes the code slow, so that one gets fewer."""
        large = [
            domain
            for _, domain, value in self.sequences.given(case)
            if any(type(leaf) in (int, float) and abs(leaf) > _LARGE for _, leaf in scalars(value))
        ]
        for domain in large:
            domain.wide *= factor ** (1 / len(large) ** 3)

    def has_returned(self, run: Run) -> bool:
        """Whether a call of the target returned."""
        pairs = zip(run.case, run.notes, strict=False)
        return any(how == RETURNED and self.sequences.is_target(step) for step, (how, _) in pairs)

    def is_well_typed(self, case: Case) -> bool:
        return all(domain.option_for(value) for _, domain, value in self.sequences.given(case))

    def is_blind(self) -> bool:
        """Whether nothing tells the type of an argument that the target must be given."""
        domains = self.arguments.domains(self.sequences.target).values()
        needed = (domain for domain in domains if not domain.parameter.optional)
        return any(all(option.family == ANY for option in domain.options) for domain in needed)

    def has_spare_type(self, case: Case) -> bool:
        given = self.sequences.given(case)
        return any(d.spare and d.option_for(value) is d.spare for _, d, value in given)

    def valid_calls(self, run: Run, *, is_lenient: bool = False) -> int:
        """How many of the first calls show what the code is meant to do, by its first version.

        With `is_lenient`, a guess for which there is some evidence counts as a stated type.
        """
        for position, (how, _) in enumerate(run.notes):
            if how == NOT_CALLED or (
                how == MISUSED and self._is_doubtful(run.case, position, is_lenient)
            ):
                return position
        return len(run.notes)

    def _is_doubtful(self, case: Case, position: int, is_lenient: bool) -> bool:
        """Whether a type that scg only guessed may be what the call at `position` failed on."""
        so_far = case[: position + 1]
        if any(type(part) is Object and part.kind == calls.LAMBDA for _, part in parts(so_far)):
            return True
        if not self.sequences.is_target(case[position]) and position:
            return True
        options = (domain.option_for(value) for _, domain, value in self.sequences.given(so_far))
        return any(
            option is None or (option.is_blind if is_lenient else option.family is not None)
            for option in options
        )


def _spread(cases: list[Case], count: int) -> list[Case]:
    return cases[:: 1 + (len(cases) - 1) // count] if cases else []
