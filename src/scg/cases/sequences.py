"""New cases for one target: a call of it, and for a class the calls before and after it."""

from collections import Counter
from collections.abc import Iterator

from scg.cases import calls, library
from scg.cases.arguments import Arguments, Domain
from scg.cases.calls import RECEIVER, Case
from scg.cases.catalogue import callee_for
from scg.cases.differences import is_plain
from scg.cases.hints import like
from scg.cases.inside.running import DECORATOR, FUNCTION, RESULT
from scg.cases.live import RETURNED, Run
from scg.cases.members import Member, Parameter
from scg.cases.parts import Path, parts
from scg.values.encoding import decode
from scg.values.objects import Object

_LONGEST = 14
_ENOUGH = 30  # calls that gave None, after which a method is taken to be no query
_ANY_CALL = Member(
    "():().__call__",
    "method",
    "():().__call__",
    (
        Parameter("args", "VAR_POSITIONAL", calls.MORE_ARGUMENTS, True, ("int",)),
        Parameter("kwargs", "VAR_KEYWORD", calls.MORE_KEYWORDS, True, ("int",)),
    ),
)
_DECORATING = _ANY_CALL._replace(
    definition="():(f).__call__",
    parameters=(
        Parameter("function", "POSITIONAL_ONLY", 0, False, ("callable", library.COUNTING)),
    ),
)
_NEVER_BY_CHANCE = ("__setattr__", "__delattr__", "__getattr__")


class Sequences:
    def __init__(self, target: Member, arguments: Arguments) -> None:
        self.target, self.arguments = target, arguments
        self.rng, self._catalogue = arguments.rng, arguments.catalogue
        self.callees = [callee_for(target)]  # the calls that use the target
        self.callees += ["=" + target.last_name] if target.settable else []
        self.has_receiver = target.kind in ("method", "property", "field")
        self.avoided: set[str] = set()  # callees that would only get in the way
        self._classes: dict[str, str] = {}  # of what each callee returns
        self._answers: Counter[tuple[str, bool]] = Counter()  # by method: whether it gave a value
        if self.has_receiver or target.kind == "class":
            owner = target.owner if self.has_receiver else target.name
            self._classes = {m.name: owner for m in self._catalogue.class_named(owner).makers}
            self._classes[owner] = owner

    def learn(self, run: Run) -> None:
        """What the calls returned tells what can be done next."""
        self._learn_queries(run)
        for step, (how, name) in zip(run.case, run.notes, strict=False):
            if (
                how == RETURNED
                and name
                and (origin := _origin(run.case, step)) not in self._classes
            ):
                self._classes[origin] = self.target.owner if self._is_owner(name) else name

    def _learn_queries(self, run: Run) -> None:
        for at, (step, (how, _)) in enumerate(zip(run.case, run.notes, strict=False)):
            callee = calls.callee_of(step)
            is_open = not self._answers[callee, True] and self._answers[callee, False] < _ENOUGH
            if how == RETURNED and callee[0] == "." and is_open:
                self._answers[callee, decode(run.outcome)[at, RESULT] is not None] += 1

    def read_back(self, case: Case) -> Case:
        """With some call made twice, and then queries on the arguments that the case has used.

        Private state shows only in such queries, and no new branch would lead the search to them.
        """
        rng, owner = self.rng, self._classes.get(_origin(case, case[0]), "")
        members = [m for m in self._members(owner) if callee_for(m) not in self.avoided]
        queries = [m for m in members if self._answers[callee_for(m), True]]
        if not queries or len(case) < 2:
            return case
        if len(case) < _LONGEST and rng.chance(0.5):
            at = rng.between(1, len(case) - 1)
            case = calls.inserted(case, rng.between(at + 1, len(case)), case[at])
        used = [value for *_, value in self.given(case) if is_plain(value)]
        for _ in range(min(rng.between(1, 3), _LONGEST - len(case))):
            case = self._with_call(case, len(case), 0, query := rng.pick(queries))
            state = dict(case[-1].state)
            for key, domain in self.arguments.domains(query).items():
                fitting = [value for value in used if domain.option_for(value)]
                if key in state and fitting:  # the later ones more often
                    state[key] = fitting[max(rng.below(len(fitting)) for _ in range(2))]
            case = (*case[:-1], Object(case[-1].kind, state))
        return case

    def _is_owner(self, name: str) -> bool:
        """Whether it is the target's class by another name, or a subclass."""
        if not self.has_receiver or name.startswith((FUNCTION, DECORATOR)):
            return False
        found, makers = (
            self._catalogue.member(name),
            self._catalogue.class_named(self.target.owner).makers,
        )
        return found is not None and found.definition in (maker.definition for maker in makers)

    def uses_target(self, case: Case) -> bool:
        """Not so an example that calls another class's method of the same name."""
        receivers = [step.state.get(RECEIVER) for step in case if self.is_target(step)]
        made = (case[each.state] for each in receivers if calls.is_result(each))
        return bool(receivers) and all(map(self.makes_receiver, made))

    def is_target(self, step: Object) -> bool:
        return calls.callee_of(step) in self.callees

    def is_avoided(self, step: Object) -> bool:
        return calls.callee_of(step) in self.avoided and not self.is_target(step)

    def member_for(self, case: Case, step: Object) -> Member | None:
        callee = calls.callee_of(step)
        if callee[0] == "@":
            return None
        if callee[0] not in ".=":
            return self._catalogue.member(callee)
        if not calls.is_result(receiver := step.state.get(RECEIVER)):
            return None
        owner = self._classes.get(_origin(case, case[receiver.state]), "")
        if callee in self.callees and owner == self.target.owner:
            return self.target
        return next((m for m in self._members(owner) if m.last_name == callee[1:]), None)

    def given(self, case: Case) -> Iterator[tuple[Path, Domain, object]]:
        """Each argument of each call of the code's own, at any depth, with its path."""
        for path, part in parts(case):
            is_own = calls.is_call(part) and (len(path) == 1 or like(part)[0] == "class")
            if is_own and (member := self.member_for(case, part)):
                for key, domain in self.arguments.domains(member).items():
                    if key in part.state:
                        yield (*path, key), domain, part.state[key]

    def _members(self, owner: str) -> tuple[Member, ...]:
        if owner.startswith(FUNCTION):  # such as a cached function, with its `cache_info`
            attached = (f"{FUNCTION}:{FUNCTION}.{name}" for name in owner.split()[1:])
            return _ANY_CALL, *(Member(name, "method", name, ()) for name in attached)
        if owner in ("", DECORATOR):
            return (_DECORATING,) if owner else ()
        return self._catalogue.class_named(owner).members

    def new(self) -> Case:
        rng, target = self.rng, self.target
        self.arguments.among(())
        if not self.has_receiver:
            case: Case = (calls.call(self.callees[0], self.arguments.new(target)),)
        else:
            makers = self._catalogue.class_named(target.owner).makers
            maker = rng.pick(makers[:1] if rng.chance(0.5) else makers) if makers else None
            state = self.arguments.new(maker) if maker else {}
            return self.continued((calls.call(maker.name if maker else target.owner, state),))
        for _ in range(rng.pick((0, 0, 1, 2, 4))):
            # A decorator is used by calling it, and then what it gives.
            is_function = self._classes.get(_origin(case, case[-1]), "").startswith(
                (FUNCTION, DECORATOR)
            )
            receivers = [0, *(at for step in case[-1:] for at in calls.needs(step))]
            case = self._with_call(
                case, len(case), len(case) - 1 if is_function else max(receivers)
            )
        return case

    def continued(self, case: Case) -> Case:
        """With some calls on the first one's result, among them one of the target."""
        for _ in range(self.rng.pick((0, 0, 1, 2, 4))):
            case = self._with_call(case, len(case), 0)
        case = self._with_call(case, len(case), 0, self.target)
        return self._with_call(case, len(case), 0) if self.rng.chance(0.3) else case

    def makes_receiver(self, step: Object) -> bool:
        return self.has_receiver and self._classes.get(calls.callee_of(step)) == self.target.owner

    def changed(self, case: Case) -> Case:
        rng = self.rng
        for _ in range(rng.pick((1, 1, 1, 2, 2, 3))):
            usable = [i for i, step in enumerate(case) if _origin(case, step) in self._classes]
            if (usable or len(case) > 1) and rng.chance(0.35 if self.has_receiver else 0.15):
                new = self._rearranged(case, usable)
            else:
                uses = [i for i, step in enumerate(case) if self.is_target(step)]
                at = rng.pick(uses) if uses and rng.chance(0.3) else rng.below(len(case))
                new = (*case[:at], self._changed_step(case, case[at]), *case[at + 1 :])
            case = new if len(new) <= _LONGEST and any(map(self.is_target, new)) else case
        return case

    def _changed_step(self, case: Case, step: Object) -> Object:
        if (member := self.member_for(case, step)) is None:
            return step
        self.arguments.among(case)
        return Object(step.kind, self.arguments.changed(member, step.state))

    def _rearranged(self, case: Case, usable: list[int]) -> Case:
        rng = self.rng
        at = rng.below(len(case))
        match rng.below(8):
            case 0 | 1 | 2 if usable:
                receiver = usable[0] if rng.chance(0.6) else rng.pick(usable)
                return self._with_call(case, rng.between(receiver + 1, len(case)), receiver)
            case 3 if self.has_receiver and usable:
                receiver = rng.pick([i for i in usable if self.makes_receiver(case[i])] or [0])
                at = rng.between(receiver + 1, len(case))
                return self._with_call(case, at, receiver, self.target)
            case 4 | 5 if at:  # enough of a kind to fill a buffer, or to meet itself
                for _ in range(rng.pick((1, 1, 2, 4))):
                    twin = self._changed_step(case, case[at]) if rng.chance(0.7) else case[at]
                    case = calls.inserted(case, rng.between(at + 1, len(case)), twin)
                return case
        return calls.without(case, [at])

    def _with_call(self, case: Case, at: int, receiver: int, member: Member | None = None) -> Case:
        rng = self.rng
        if member is None:
            members = self._members(self._classes.get(_origin(case, case[receiver]), ""))
            usable = [m for m in members if callee_for(m) not in self.avoided]
            if not any(map(_weight, usable)):
                return case
            member = rng.weighted(usable, list(map(_weight, usable)))
        callee = callee_for(member)
        if member.settable and rng.chance(0.6):
            callee = "=" + member.last_name
        self.arguments.among(case)
        state = {} if callee[0] == "@" else self.arguments.new(member)
        for key, value in state.items():
            # One call's result as the next one's argument.
            if calls.is_call(value) and rng.chance(0.25):
                owner = self._classes.get(calls.callee_of(value), "?")
                same = [
                    i for i in range(at) if self._classes.get(calls.callee_of(case[i])) == owner
                ]
                state[key] = calls.result(rng.pick(same)) if same else value
        return calls.inserted(
            case, at, calls.call(callee, {RECEIVER: calls.result(receiver), **state})
        )


def _origin(case: Case, step: Object) -> str:
    """The callee; for a call of a result, with the callees that led to that."""
    callee, receiver = calls.callee_of(step), step.state.get(RECEIVER)
    is_chained = callee == ".__call__" and calls.is_result(receiver)
    return _origin(case, case[receiver.state]) + callee if is_chained else callee


def _weight(member: Member) -> float:
    """A call with arguments is the likeliest to change the receiver. Views show the rest anyway."""
    name = member.last_name
    if member.kind == "field" or name in _NEVER_BY_CHANCE:
        return 0.0
    if name in ("__setitem__", "__next__", "__call__"):
        return 4.0
    if name in calls.OPERATORS or (member.kind == "property" and not member.settable):
        return 0.3
    return 2.0 if member.parameters else 1.0
