"""Changed lines that only a new parameter or a new method leads to. No existing call runs them."""

from collections.abc import Collection
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.catalogue import Catalogue
from scg.cases.exploration import Explorer
from scg.cases.live import Caller
from scg.cases.members import Member
from scg.cases.sequences import Sequences
from scg.values.objects import Object

_ROUNDS, _BATCH = 4, 300


def has_additions(old: Catalogue, new: Catalogue, target: Member) -> bool:
    def offers(catalogue: Catalogue) -> set[tuple[str, Any]]:
        members = [catalogue.member(target.name)]
        if target.kind in ("method", "property", "class"):
            makers, more = catalogue.class_named(
                target.name if target.kind == "class" else target.owner
            )
            members += (*makers, *more)
        return {
            (m.last_name, key)
            for m in members
            if m
            for key in (None, *(p.key for p in m.parameters or ()))
        }

    return bool(offers(new) - offers(old))


def explore_additions(
    explorer: Explorer, caller: Caller, old: Sequences, wanted: Collection[int]
) -> tuple[set[int], list[Case]]:
    """The `wanted` marks that cases for the new version passed, and those cases as old code could
    have written them. A mark needs an addition unless one of the latter passes it too.
    """
    marks: set[int] = set()
    plain: list[Case] = []
    cases = explorer.start(caller)
    for _ in range(_ROUNDS):
        for run in caller.run(cases, learn=True):
            explorer.learn([run], [wanted])
            if passed := set(run.marks).intersection(wanted):
                marks |= passed
                plain.append(_as_before(run.case, old))
        if marks.issuperset(wanted):
            break
        cases = explorer.batch(_BATCH)
    return marks, [case for case in plain if any(map(old.is_target, case))]


def _as_before(case: Case, old: Sequences) -> Case:
    steps, unknown = list(case), []
    for at, step in enumerate(case):
        if member := old.member_for(case, step):
            keys = {calls.RECEIVER, *(parameter.key for parameter in member.parameters or ())}
            steps[at] = Object(step.kind, {k: v for k, v in step.state.items() if k in keys})
        elif not old.is_target(step):
            unknown.append(at)
    return calls.without(tuple(steps), unknown)
