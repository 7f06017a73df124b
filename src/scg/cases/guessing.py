"""Which of a parameter's guessed types the code is meant for, found by trying each.

Two right programs may treat an argument of the wrong type in different ways. So a type is kept only
if the code gets on with it, and a blind guess only if no better type reaches the same branches.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from scg.cases.arguments import Domain
from scg.cases.calls import Case
from scg.cases.hints import NONE, STR, Option
from scg.cases.live import MISUSED, NOT_CALLED, RETURNED, Caller, Run
from scg.cases.members import ANY
from scg.cases.parts import Path, replaced
from scg.cases.sequences import Sequences

_TRIES, _BASES, _MOST_PARAMETERS, _MOST_LOOKED_AT = 8, 4, 12, 120
_GOOD_ENOUGH = 0.7  # of the best type's share of calls that were not misused
_STEPS = 3000


class _Score(NamedTuple):
    usable: float  # share of the runs that were not misused
    returned: float
    branches: frozenset[int]  # of those runs


def is_misused(run: Run) -> bool:
    return any(how in (MISUSED, NOT_CALLED) for how, _ in run.notes)


def has_returned(run: Run) -> bool:
    return run.finished and all(how == RETURNED for how, _ in run.notes)


def _guessed(sequences: Sequences, cases: Sequence[Case]) -> dict[Domain, bool]:
    """The parameters in these cases whose types are in doubt, and whether each is the target's."""
    found: dict[int, tuple[Domain, bool]] = {}  # parameters of one name may share their weights
    for case in cases:
        for path, domain, _ in sequences.given(case):
            is_main = path[0] == 0 or sequences.is_target(case[path[0]])
            if any(option.family for option in domain.options) and (
                is_main or id(domain.weights) not in found
            ):
                found[id(domain.weights)] = domain, is_main
    return dict(sorted(found.values(), key=lambda pair: not pair[1])[:_MOST_PARAMETERS])


def narrow(
    sequences: Sequences, caller: Caller, cases: Sequence[Case], *, widen: bool = False
) -> list[Case]:
    """Set the weights of the guessed types. Returns a few cases that went far with them.

    With `widen`, a type is only ever added, for branches that the caller has not seen.
    """
    domains, found = _guessed(sequences, cases), list[Case]()
    runs = caller.run(cases, steps=_STEPS, branches=True) if domains else []
    # While another argument is of the wrong type, nothing is learnt about this one.
    for _ in range(3):
        was_stuck = all(map(is_misused, runs))
        for domain, is_main in domains.items():
            bases = _bases(sequences, domain, runs)
            if not (bases and (is_main or _is_often_misused(sequences, domain, runs))):
                continue
            tried = [
                replaced(case, path, sequences.arguments.value(domain, option=option))
                for option in domain.options
                for case, path in islice(cycle(bases), _TRIES)
            ]
            new = caller.run(tried, steps=_STEPS, branches=True)
            groups = [new[at : at + _TRIES] for at in range(0, len(new), _TRIES)]
            if widen:
                _widen(domain, list(map(_score, groups)), caller.known)
            else:
                _choose(domain, list(map(_score, groups)))
            pairs = zip(groups, domain.weights, strict=True)
            kept = [run for group, weight in pairs if weight for run in group]
            runs = [*kept, *runs]
            found += [run.case for run in sorted(kept, key=_progress, reverse=True)[:_BASES]]
        if widen or not was_stuck or any(map(has_returned, runs)):
            break
    return found


def _is_often_misused(sequences: Sequences, domain: Domain, runs: list[Run]) -> bool:
    ends = [
        run.notes[path[0]][0]
        for run in runs[-_MOST_LOOKED_AT:]
        if run.finished
        for path, each, _ in sequences.given(run.case)
        if each.weights is domain.weights
    ]
    return ends.count(MISUSED) > (1 - _GOOD_ENOUGH) * len(ends)


def _progress(run: Run) -> tuple[bool, bool, int]:
    return has_returned(run), run.finished and not is_misused(run), len(run.features)


def _bases(sequences: Sequences, domain: Domain, runs: list[Run]) -> list[tuple[Case, Path]]:
    """The cases that went furthest among those that give the parameter."""
    found: list[tuple[Case, Path]] = []
    ranked = sorted(runs, key=_progress, reverse=True)
    for run in ranked:
        if found and (len(found) == _BASES or _progress(run)[0] < _progress(ranked[0])[0]):
            break
        paths = [
            path for path, each, _ in sequences.given(run.case) if each.weights is domain.weights
        ]
        found += [(run.case, path) for path in paths[:1]]
    return found


def _score(runs: list[Run]) -> _Score:
    usable = [run for run in runs if run.finished and not is_misused(run)]
    branches = frozenset(branch for run in usable for branch in run.features)
    # A large number makes a loop long, which says nothing against its type.
    count = max(1, sum(run.finished for run in runs))
    return _Score(len(usable) / count, sum(map(has_returned, runs)) / count, branches)


def _choose(domain: Domain, scores: list[_Score]) -> None:
    pairs = list(zip(domain.options, scores, strict=True))
    typed = [score for option, score in pairs if option.hint != NONE]
    best = max((score.usable for score in typed if score.returned), default=0.0)
    best = best or max((score.usable for score in typed), default=0.0)
    if not best:
        return
    most = max(len(score.branches) for score in typed) + 1
    covered: set[int] = set()
    filled: set[object] = set()

    def is_first(option: Option, score: _Score) -> bool:
        """Whether its guess has no type yet, and no better one to come."""
        if repr(option.family) in filled or (option.family == ANY and filled):
            return False
        return bool(score.returned) or not any(
            s.returned and s.usable >= _GOOD_ENOUGH * best
            for o, s in pairs
            if o.family == option.family
        )

    for at, (option, score) in enumerate(pairs):
        if option.family is not None:
            is_usable = score.usable >= _GOOD_ENOUGH * best
            is_kept = is_usable and (is_first(option, score) or not score.branches <= covered)
            weight = (0.1 + score.returned**0.5) * ((len(score.branches) + 1) / most) ** 2
            domain.weights[at] = weight if is_kept else 0.0
            # Where nothing has returned yet, as for a lookup, a text is as likely as a number.
            is_open = score.returned == 1 or (is_usable and not any(s.returned for s in typed))
            if not is_kept and option.family == ANY and option.hint == STR and is_open:
                domain.weights[at], domain.spare = weight / 4, option
                continue
        if domain.weights[at]:
            covered |= score.branches
            filled |= set() if option.hint == NONE else {repr(option.family)}


def _widen(domain: Domain, scores: list[_Score], known: set[int]) -> None:
    pairs = list(zip(domain.weights, scores, strict=True))
    covered = {feature // 2 for feature in known}
    covered.update(*(score.branches for weight, score in pairs if weight))
    for at, (weight, score) in enumerate(pairs):
        if not weight and score.returned >= _GOOD_ENOUGH and not score.branches <= covered:
            domain.weights[at] = 0.5
            covered |= score.branches
