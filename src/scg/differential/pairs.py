"""Runs cases on two versions, and says how much of each case is a fair comparison."""

import re
from collections.abc import Sequence
from os.path import normpath
from typing import NamedTuple

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.differences import Difference, Rules
from scg.cases.exploration import Explorer
from scg.cases.inside.running import RESULT, SKIPPED
from scg.cases.live import MISUSED, RETURNED, STEPS, Caller, Run
from scg.cases.parts import scalars
from scg.execution import outcomes

_SLOWER = 5  # times the steps of the old version, which the new one may take
_MOST_HANGS = 6  # in one batch
_MISSING = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
# What the sandbox answers to code that wants the network, a process, or the user's files.
_CONFINED = re.compile(
    r"PermissionError|gaierror|URLError|.*(Operation not permitted|Read-only file)"
)


class Pair(NamedTuple):
    old: Run
    new: Run | None = None
    valid: int = 0  # how many of the first calls are compared
    differences: Sequence[Difference] = ()

    @property
    def is_compared(self) -> bool:
        return self.valid > 0

    @property
    def is_hang(self) -> bool:
        return self.new is not None and not self.new.finished

    @property
    def differs(self) -> bool:
        return self.is_compared and (self.is_hang or bool(self.differences))


class Pairs:
    def __init__(self, explorer: Explorer, old: Caller, new: Caller) -> None:
        self._explorer, self.old, self.new = explorer, old, new
        self.rules = Rules()
        self.missing = ""
        self.obstacle: str | None = None
        self._runs = self._misused = 0

    def run(self, cases: Sequence[Case], *, learn: bool = False, patience: int = 1) -> list[Pair]:
        olds = self.old.run(cases, learn=learn)
        finished = [run.case for run in olds if run.finished]
        steps, seconds = STEPS * _SLOWER * patience, 0.5 * patience**0.5
        news = iter(
            self.new.run(finished, learn=learn, hangs=_MOST_HANGS, steps=steps, seconds=seconds)
        )
        if learn:
            self._runs += len(olds)
            self._misused += sum(any(how == MISUSED for how, _ in run.notes) for run in olds)
        return [self.pair(run, next(news)) if run.finished else Pair(run) for run in olds]

    def again(self, pair: Pair) -> Pair:
        """By the rules as they now are."""
        return self.pair(pair.old, pair.new) if pair.new and pair.differs else pair

    def pair(self, old: Run, new: Run) -> Pair:
        if new.outcome in (SKIPPED, outcomes.NOT_RUN) or not old.finished:
            return Pair(old)
        case, sequences = old.case, self._explorer.sequences
        valid = self._valid_calls(old, new)
        found = self.rules.differences(case, old.outcome, new.outcome) if new.finished else []
        # From a call that is another target's on, the two objects are not in the same state.
        for difference in found:
            step = case[difference.position]
            if sequences.is_avoided(step) and difference.part == RESULT:
                valid = min(valid, difference.position)
        if not any(map(sequences.is_target, case[:valid])):
            return Pair(old, new)
        if valid < len(case) and (found or not new.finished):
            # The later calls may have left marks on the objects, so those are not looked at.
            needed = calls.needed(case)
            found = [
                d
                for d in found
                if d.position < valid and d.position not in needed and d.part == RESULT
            ]
            return Pair(old, new, valid, found) if new.finished else Pair(old)
        return Pair(old, new, valid, found)

    def _valid_calls(self, old: Run, new: Run) -> int:
        # A crash on a type that the code mostly takes is a fault, and mending it is a change.
        is_lenient = self._misused < self._runs / 4 and all(how == RETURNED for how, _ in new.notes)
        valid = self._explorer.valid_calls(old, is_lenient=is_lenient and new.finished)
        for run in old, new:
            for position, (how, text) in enumerate(run.notes[:valid]):
                if how != RETURNED and self._is_ours(text, old.case, is_old=run is old):
                    valid = min(valid, position)
        # Two ways of failing on an argument of a guessed type are both beside the point.
        for position, (how, _) in enumerate(new.notes[:valid]):
            if how == MISUSED and old.notes[position][0] != RETURNED:
                valid = min(valid, self._explorer.valid_calls(new))
            elif how != old.notes[position][0] and self._explorer.has_spare_type(old.case):
                valid = min(valid, position)
        return valid

    def _is_ours(self, failure: str, case: Case, *, is_old: bool) -> bool:
        """Whether the cause of a failure lies in this environment, and not in the code."""
        if (found := _MISSING.match(failure)) and not self.old.code.has_package(found[1]):
            self.missing = self.missing or failure
            self.obstacle = f"a package is missing ({failure})"
            return True
        if _CONFINED.match(failure):
            if not _names_a_made_up_path(failure, case):
                self.obstacle = f"it needs more than the sandbox allows ({failure})"
            return True
        return is_old and failure.startswith("RecursionError")


def _names_a_made_up_path(failure: str, case: Case) -> bool:
    """An argument that leads out of the scratch folder is the fuzzer's doing, not the code's."""
    texts = (leaf for _, leaf in scalars(case) if type(leaf) is str)
    paths = (text for text in texts if text.startswith(("/", "..")))
    return any(f": {form!r}"[:-1] in failure for path in paths for form in (path, normpath(path)))
