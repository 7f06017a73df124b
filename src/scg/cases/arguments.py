"""New arguments for a call, from nothing or from old ones. No value is changed in place."""

from copy import copy
from typing import Any

from scg.cases import calls, hints, library
from scg.cases.catalogue import Catalogue
from scg.cases.hints import COLLECTIONS, NONE, WRAPPERS, Option, fits
from scg.cases.members import ANY, Hint, Member, Parameter
from scg.cases.parts import replaced, scalars
from scg.cases.scalars import Scalars, Vocabulary, as_bytes, as_text
from scg.inputs.library import library_value
from scg.inputs.mutation import edited
from scg.inputs.shapes import Shape
from scg.values.objects import Object
from scg.values.parts import listed
from scg.values.rng import Rng

State = dict[Any, Any]

_DEEPEST = 3  # instances within instances
_BY_KEY = {"__getitem__", "__setitem__", "__delitem__", "__contains__"}
_MOST_SEEN = 200
_NEW: Any = object()


class Domain:
    """The types that one parameter is given, how often, and the values that it was seen to take."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter
        hint = parameter.hint
        self.seen = hints.liked(hint)
        if parameter.key == calls.MORE_ARGUMENTS:
            self.seen, self.options = [], _each(hint, lambda item: ("list", item))
        elif parameter.key == calls.MORE_KEYWORDS:
            self.seen, self.options = [], _each(hint, lambda item: ("dict", hints.STR, item))
        else:
            self.options = hints.options(hint)
        # Until `guessing` knows better: what is stated, and the likeliest filling of each guess.
        has_evidence = any(each.hint != NONE and each.family != ANY for each in self.options)
        families = [each.family for each in self.options]
        self.weights = [
            _weight(each.hint) * (1.0 if each.family is None else 0.5)
            if each.family is None
            or (families.index(each.family) == at and not (each.family == ANY and has_evidence))
            else 0.0
            for at, each in enumerate(self.options)
        ]
        self.spare: Option | None = None  # a type that the code takes, if perhaps only by luck
        self.scalars: Scalars | None = None
        self.wide = 0.25  # the chance of a number of any size

    def observe(self, value: Any, *, is_valid: bool) -> None:
        """Learn from an example. If the code accepted it, its type is no longer a guess."""
        known = self.option_for(value)
        if len(self.seen) < _MOST_SEEN and (is_valid or known):
            self.seen.append(value)
        if is_valid and (known is None or known.family is not None):
            for option in hints.options(hints.like(value))[:1]:
                self.options.insert(0, option)
                self.weights.insert(0, _weight(option.hint))

    def option_for(self, value: Any) -> Option | None:
        """None if the value has none of the types in use."""
        pairs = zip(self.options, self.weights, strict=True)
        return next((each for each, weight in pairs if weight and fits(value, each.hint)), None)


def _each(hint: Hint, wrap: Any) -> list[Option]:
    return [option._replace(hint=wrap(option.hint)) for option in hints.options(hint)]


def _weight(hint: Hint) -> float:
    return 0.25 if hint == NONE or hint == ("one of", None, 1, "a") else 1.0


class Arguments:
    def __init__(self, catalogue: Catalogue, vocabulary: Vocabulary, rng: Rng) -> None:
        self.catalogue, self.vocabulary, self.rng = catalogue, vocabulary, rng
        self._domains: dict[str, dict[Any, Domain]] = {}
        self._alike: dict[object, Domain] = {}
        self._peers: list[Any] = []
        self._leaves: list[Any] = []

    def domains(self, member: Member) -> dict[Any, Domain]:
        """By the key that each parameter has in a call's state."""
        if member.definition not in self._domains:
            found = {p.key: self._domain(member, p) for p in member.parameters or ()}
            self._domains[member.definition] = found
        return self._domains[member.definition]

    def _domain(self, member: Member, parameter: Parameter) -> Domain:
        """The `key` that one method stores and the `key` that another looks up have one type."""
        if member.kind != "method" or member.last_name in calls.OPERATORS.keys() - _BY_KEY:
            return Domain(parameter)
        name = parameter.name, parameter.kind.startswith("VAR"), repr(parameter.hint)
        domain = copy(self._alike.setdefault(name, Domain(parameter)))
        domain.parameter = parameter
        return domain

    def among(self, steps: tuple[Object, ...]) -> None:
        """The next arguments may repeat, or be like, those of these calls."""
        self._peers, self._leaves = [], []
        for step in steps:
            if calls.callee_of(step)[0] not in ".@=" and not [*calls.needs(step)]:
                self._peers += [step, step]  # two related objects
            for value in step.state.values():
                self._meet(value)

    def _meet(self, value: Any) -> None:
        if calls.holds_result(value):
            return
        if type(value) in (list, tuple, dict, set):
            self._leaves += [len(value), *listed(value)[:12]]
        self._peers.append(value)
        self._leaves.append(value)

    def new(self, member: Member, depth: int = 0, optional: float | None = None) -> State:
        """`optional` is the chance that an optional parameter is given."""
        rng, state = self.rng, {}
        optional = rng.pick((0.0, 0.25, 0.25, 0.7)) if optional is None else optional
        for key, domain in self.domains(member).items():
            chance = {calls.MORE_ARGUMENTS: 0.9, calls.MORE_KEYWORDS: optional / 2}.get(
                key, optional
            )
            if not domain.parameter.optional or rng.chance(chance):
                state[key] = self.value(domain, depth)
                self._meet(state[key])
        return self._completed(member, state, depth)

    def changed(self, member: Member, state: State, depth: int = 0) -> State:
        rng, domains = self.rng, self.domains(member)
        if not domains:
            return state
        given = [key for key in domains if key in state]
        key = rng.pick(given if given and rng.chance(0.6) else list(domains))
        domain, state = domains[key], dict(state)
        if key not in state or rng.chance(0.15) or calls.is_result(state[key]):
            state[key] = self.value(domain, depth)
        elif domain.parameter.optional and rng.chance(0.12):
            del state[key]
        else:
            old = state[key]
            option = domain.option_for(old) or hints.options(hints.like(old))[0]
            state[key] = self._make(old, option.hint, domain, depth, 0)
        return self._completed(member, state, depth)

    def _completed(self, member: Member, state: State, depth: int) -> State:
        """Fill the gaps before a positional argument, and let only names be keywords."""
        positions = [key for key in self.domains(member) if type(key) is int]
        last = len(positions) if calls.MORE_ARGUMENTS in state else 0
        for key in positions[: max([last, *(key for key in state if type(key) is int)])]:
            if key not in state:
                domain = self.domains(member)[key]
                state[key] = (*domain.parameter.default, self.value(domain, depth))[0]
        if calls.MORE_KEYWORDS in state:
            taken = {parameter.name for parameter in member.parameters or ()} | {"self", "cls"}
            pairs = state[calls.MORE_KEYWORDS].items()
            state[calls.MORE_KEYWORDS] = {
                k: v for k, v in pairs if k.isascii() and k.isidentifier() and k not in taken
            }
        return state

    def value(self, domain: Domain, depth: int = 0, option: Option | None = None) -> Any:
        rng = self.rng
        if option is None:
            if domain.seen and rng.chance(0.25):
                return rng.pick(domain.seen)
            # The key that was stored is the one to look up, and a bound is like the value.
            if self._peers and rng.chance(0.35):
                peer = rng.pick(self._peers)
                if (option := domain.option_for(peer)) and self._is_of(peer, option.hint):
                    is_same = rng.chance(0.5)
                    return peer if is_same else self._make(peer, option.hint, domain, depth, 0)
            option = rng.weighted(domain.options, domain.weights)
        return self._make(_NEW, option.hint, domain, depth, 0)

    def _is_of(self, value: Any, hint: Hint) -> bool:
        if hint[0] != "class":
            return True
        makers = self.catalogue.class_named(hint[1]).makers
        return calls.callee_of(value) in (hint[1], *(maker.name for maker in makers))

    def _make(self, old: Any, hint: Hint, domain: Domain, depth: int, nesting: int) -> Any:
        """`depth` counts the calls around the value, and `nesting` the collections."""
        rng, word = self.rng, hint[0]
        if word == "union":
            fitting = [] if old is _NEW else [part for part in hint[1:] if fits(old, part)]
            if not fitting or rng.chance(0.15):
                old, fitting = _NEW, list(hint[1:])
            return self._make(old, rng.pick(fitting), domain, depth, nesting)
        if word in ("int", "float", "str", "bytes"):
            return self._scalar(None if old is _NEW else old, word, domain, nesting)
        if word in ("None", "bool", "one of"):
            return rng.pick({"None": (None,), "bool": (True, False)}.get(word) or hint[1:])
        if word == "complex":
            return complex(rng.between(-8, 8) / 2, rng.between(-8, 8) / 2)
        if word == "callable":
            return library.function(hint[1], rng)
        if word == "class":
            return self._instance(old, hint[1], depth)
        if word in COLLECTIONS or word == "dict":
            return self._collection(old, hint, domain, depth, nesting + 1)
        if word in WRAPPERS:
            inner = ("list", hint[1]) if word == "iterator" else hint[1]
            items = _NEW if old is _NEW else old.state[0]
            return calls.call(WRAPPERS[word], {0: self._make(items, inner, domain, depth, nesting)})
        if word in ("row", "record"):
            return self._record(old, hint, domain, depth, nesting + 1)
        return self._from_library(old, hint, domain, depth)

    def _scalar(self, old: Any, word: str, domain: Domain, nesting: int) -> Any:
        if domain.scalars is None:
            seen = [leaf for value in domain.seen for _, leaf in scalars(value)]
            domain.scalars = Scalars(seen, self.vocabulary, self.rng)
        # Among floats of very different sizes, two right sums differ by more than the tolerance.
        maker, wide = domain.scalars, domain.wide / (1 + 6 * nesting)
        if word == "int":
            return maker.integer(old, self._leaves, wide)
        if word == "float":
            return maker.real(old, self._leaves, 0.0 if nesting else wide)
        if word == "bytes":
            return as_bytes(maker.text(as_text(old) if old else None, self._leaves))
        return maker.text(old, self._leaves)

    def _instance(self, old: Any, name: str, depth: int) -> Any:
        rng, catalogue = self.rng, self.catalogue
        if calls.is_call(old) and (maker := catalogue.member(calls.callee_of(old))):
            return Object(old.kind, self.changed(maker, old.state, depth + 1))
        makers = catalogue.class_named(name).makers or tuple(filter(None, [catalogue.member(name)]))
        if not makers or depth >= 2 * _DEEPEST:
            return calls.call(name)
        maker = makers[0] if rng.chance(0.3) else rng.pick(makers)
        optional = 0.0 if depth >= _DEEPEST - 1 else None
        return calls.call(maker.name, self.new(maker, depth + 1, optional))

    def _record(self, old: Any, hint: Hint, domain: Domain, depth: int, nesting: int) -> Any:
        fields = hint[1] if hint[0] == "record" else dict(enumerate(hint[1:]))
        if old is _NEW or not fields:
            new = {k: self._make(_NEW, f, domain, depth, nesting) for k, f in fields.items()}
        else:
            new, key = {key: old[key] for key in fields}, self.rng.pick(list(fields))
            new[key] = self._make(old[key], fields[key], domain, depth, nesting)
        return new if hint[0] == "record" else tuple(new.values())

    def _collection(self, old: Any, hint: Hint, domain: Domain, depth: int, nesting: int) -> Any:
        rng, is_dict = self.rng, hint[0] == "dict"
        words = [w for w in self.vocabulary.constants.strings[:40] if w.isidentifier()]

        def make(value: Any, item: Hint) -> Any:
            return self._make(value, item, domain, depth, nesting)

        def new() -> Any:
            if not is_dict:
                peer = rng.pick(self._leaves or [_NEW])
                is_usable = type(peer) in (int, str) and fits(peer, hint[1])
                return peer if is_usable and rng.chance(0.2) else make(_NEW, hint[1])
            is_looked_up = words and hint[1] == hints.STR and rng.chance(0.6)
            return rng.pick(words) if is_looked_up else make(_NEW, hint[1]), make(_NEW, hint[2])

        def changed(item: Any) -> Any:
            if not is_dict:
                return make(item, hint[1])
            key, value = item
            return (make(key, hint[1]), value) if rng.chance(0.3) else (key, make(value, hint[2]))

        if old is not _NEW:
            items = list(old.items()) if is_dict else listed(old)
            items = edited(items, rng, new, changed)[: max(len(items), 24 // nesting)]
        elif is_dict and hint[1] == hints.STR and words and rng.chance(0.4):
            items = [(word, make(_NEW, hint[2])) for word in words[: rng.pick((3, 6, 12))]]
        else:
            is_outer = nesting == 1 and not depth and domain.parameter.key != calls.MORE_ARGUMENTS
            size = rng.below(rng.pick((4, 7, 13)) if is_outer else 4) if depth < _DEEPEST else 0
            few = [new() for _ in range(min(size, 3) if rng.chance(0.3) else size)]
            items = few if len(few) == size else [rng.pick(few) for _ in range(size)]
        cls = dict if is_dict else COLLECTIONS[hint[0]]
        try:
            return cls(items)
        except TypeError:  # an annotation asked for a set of lists, say
            return cls()

    def _from_library(self, old: Any, hint: Hint, domain: Domain, depth: int) -> Any:
        rng = self.rng
        if old is not _NEW and rng.chance(0.7) and (found := scalars(old)):
            path, leaf = rng.pick(found)
            return replaced(old, path, self._scalar(leaf, type(leaf).__name__, domain, 1))
        if old is not _NEW and rng.chance(0.3):
            return library_value(old, Shape(Object, [old]), rng)

        def make(item: Hint) -> Any:
            return self._make(_NEW, item, domain, depth, 1)

        return library.value_of(hint, rng, make, self.vocabulary.constants.strings)
