"""Tells a real difference from chance, from the order of a set, and from another target's."""

from collections.abc import Sequence
from functools import reduce

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.differences import Difference, View
from scg.cases.exploration import Explorer
from scg.cases.live import Caller, Run
from scg.differential.pairs import Pair, Pairs
from scg.differential.shrinking import shrunk, size

# A toss of a coin gives one face on every run of the old version, and the other on every run of
# the new one, twice in a million tries.
_RUNS = 10
_PATIENCE = 20  # times the usual steps, before a case is said not to finish
_MOST_PURSUED, _MOST_SLOW = 24, 3
_MOST_JOINED, _MOST_ALONE = 4, 12
_FEW = 0.01  # of the cases, that may rest on chance: those near a tick of the clock, say


class Confirmer:
    def __init__(self, explorer: Explorer, pairs: Pairs, backwards: Caller) -> None:
        self._explorer, self._pairs, self._backwards = explorer, pairs, backwards
        self._rehashed = backwards.on(backwards.code, forwards=True)
        self._pursued = 0.0
        self._by_chance = self._by_order = self._slow = self._unexplained = 0
        self._unstable: set[View] = set()

    def first_real(self, pairs: Sequence[Pair]) -> Pair | None:
        """The smallest form of a difference among them. `pairs` ran in this order, in one job."""
        suspects = [at for at, pair in enumerate(pairs) if pair.differs]
        suspects.sort(key=lambda at: (pairs[at].is_hang, size(pairs[at].old.case)))
        if suspects and (self._by_chance or self._by_order):
            steady = self._steady([pairs[at].old for at in suspects])
            suspects = [at for at, is_steady in zip(suspects, steady, strict=True) if is_steady]
        for at in suspects:
            pair = self._pairs.again(pairs[at])
            if not pair.differs:
                continue
            if pair.is_hang and self._slow >= _MOST_SLOW:
                self._slow += 1
            elif self._pursued >= _MOST_PURSUED:
                self._unexplained += 1
            elif found := self._pursue(pair, [each.old.case for each in pairs[:at] if each.new]):
                return found
        return None

    def doubts(self, compared: int) -> tuple[str | None, tuple[str, ...]]:
        """Why the search is no evidence, if it is none; and what a reader should know."""
        obstacle, notes = None, []
        for count, cause in (
            (self._by_order, "its result depends on the order of a set"),
            (self._by_chance, "it is not deterministic: the old version differs from itself"),
        ):
            if count > _FEW * compared:
                obstacle = cause
            elif count:
                notes.append(f"on {count:,} of the inputs {cause}")
        if self._unexplained and not obstacle:
            obstacle = f"{self._unexplained:,} of its cases differed, and did not do so again alone"
        if self._slow:
            notes.append(f"the new version is far slower on {self._slow:,} of the inputs")
        if self._pairs.rules.unordered:
            notes.append("the order of its result comes from a set, and was not compared")
        if self._unstable:
            shown = ", ".join(sorted(text.replace("{0}", name) for name, text in self._unstable))
            notes.append(f"not deterministic, so not compared: {shown}")
        return obstacle, tuple(notes)

    def _steady(self, runs: list[Run]) -> list[bool]:
        """A quick sieve, once the target is known to differ from itself."""
        caller = self._pairs.old if self._by_chance else self._backwards
        again = caller.run([run.case for run in runs])
        found = [self._between(*both) for both in zip(runs, again, strict=True)]
        count = sum(
            bool(each) and not self._avoids(run.case, each[0])
            for run, each in zip(runs, found, strict=True)
        )
        if self._by_chance:
            self._by_chance += count
        else:
            self._by_order += count
        return [not each for each in found]

    def _avoids(self, case: Case, unstable: Difference) -> bool:
        """What rests on chance may be another method's call, which is then no longer made."""
        sequences, step = self._explorer.sequences, case[unstable.position]
        if is_another := calls.RECEIVER in step.state and not sequences.is_target(step):
            sequences.avoided.add(calls.callee_of(step))
        return is_another

    def _between(self, one: Run, other: Run) -> list[Difference]:
        if not (one.finished and other.finished):
            return [Difference(0, None, None, None)]
        return self._pairs.rules.differences(one.case, one.outcome, other.outcome)

    def _alone(self, case: Case, patience: int = 1) -> Pair:
        return self._pairs.run([case], patience=patience)[0]

    def _pursue(self, suspect: Pair, earlier: list[Case]) -> Pair | None:
        self._pursued += 1
        pair = self._alone(suspect.old.case)
        has_history = not pair.differs
        if has_history:
            pair = self._with_history(suspect.old.case, earlier) or pair
        if not pair.differs:
            if not self._is_unsettled(suspect.old):
                self._by_chance += 1
            return None
        if not self._is_the_target_s(pair) and not self._alone(pair.old.case).differs:
            return None
        if self._is_unsettled(pair.old):
            return None
        small = shrunk(
            pair.old.case, self._explorer, lambda cases: self._first_like(pair, cases, has_history)
        )
        # Code that is only slow finishes the least case on which it seemed to hang.
        for case in [small] if pair.is_hang or small is pair.old.case else [small, pair.old.case]:
            found = self._confirmed(case)
            if found is not None:
                return found if self._is_the_target_s(found) else None
        if pair.is_hang:
            self._slow += 1
        else:
            self._by_chance += 1
        return None

    def _first_like(self, model: Pair, cases: list[Case], alone: bool) -> Case | None:
        cases = [case for case in cases if any(map(self._explorer.sequences.is_target, case))]
        pairs = map(self._alone, cases[:_MOST_ALONE]) if alone else self._pairs.run(cases)
        return next((p.old.case for p in pairs if p.differs and p.is_hang == model.is_hang), None)

    def _with_history(self, case: Case, earlier: list[Case]) -> Pair | None:
        """A cache or a global may carry something over from an earlier case."""
        if (twice := self._alone(calls.joined(case, case))).differs:
            return twice

        def differs_after(history: list[Case]) -> bool:
            return self._pairs.run([*history, case])[-1].differs

        if not differs_after(earlier):
            return None
        while len(earlier) > 1:
            halves = earlier[len(earlier) // 2 :], earlier[: len(earlier) // 2]
            if not (half := next(filter(differs_after, halves), None)):
                break
            earlier = half
        joined = self._alone(reduce(calls.joined, [*earlier[-_MOST_JOINED:], case]))
        return joined if joined.differs else None

    def _is_unsettled(self, run: Run) -> bool:
        """Whether the old version differs from itself on the case. If so, learns in which way."""
        pairs = self._pairs
        first, *others = (pairs.old.run([run.case])[0] for _ in range(_RUNS // 2))
        found = [difference for other in others for difference in self._between(first, other)]
        if found and all(difference.view for difference in found):
            views = {difference.view for difference in found if difference.view}
            self._unstable |= views
            pairs.rules = pairs.rules._replace(ignored={*pairs.rules.ignored, *views})
            return not self._alone(run.case).differs
        if found:
            self._by_chance += not self._avoids(run.case, found[0])
            return True
        others = [caller.run([run.case])[0] for caller in (self._backwards, self._rehashed)]
        if not any(self._between(first, other) for other in others):
            return False
        rules, pairs.rules = pairs.rules, pairs.rules._replace(unordered=True)
        if any(self._between(first, other) for other in others):
            pairs.rules = rules
            self._by_order += 1
            return True
        return not self._alone(run.case).differs

    def _confirmed(self, case: Case) -> Pair | None:
        """The versions take turns, so that the clock cannot tell them apart either."""
        first = self._alone(case, _PATIENCE)
        if first.is_hang:
            return first if first.differs else None
        for _ in range(_RUNS - 1):
            pair = self._alone(case, _PATIENCE)
            if not (first.differs and pair.differs) or self._between(first.old, pair.old):
                return None
        return None if self._is_unsettled(first.old) else first

    def _is_the_target_s(self, pair: Pair) -> bool:
        """If the case differs without the target's calls too, what shows that is avoided."""
        sequences, case = self._explorer.sequences, pair.old.case
        rest = calls.without(
            case, [at for at, step in enumerate(case) if sequences.is_target(step)]
        )
        if not rest:
            return True
        (old,), (new,) = self._pairs.old.run([rest]), self._pairs.new.run([rest])
        found = self._between(old, new)
        if not found:
            return True
        rules = self._pairs.rules
        self._pairs.rules = rules._replace(
            ignored={*rules.ignored, *(d.view for d in found if d.view)}
        )
        sequences.avoided |= {calls.callee_of(rest[d.position]) for d in found if not d.view}
        self._pursued -= 0.75  # it has cost little, and the next such case will cost nothing
        return False
