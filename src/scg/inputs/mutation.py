"""New inputs from old ones, keeping to the arguments' shapes. No input is changed in place."""

from typing import Any

from scg.inputs.constants import Constants
from scg.inputs.library import library_value
from scg.inputs.numbers import Numbers
from scg.inputs.shapes import Shape, Slot
from scg.inputs.signature import Signature
from scg.inputs.text import Texts
from scg.values.nodes import LINKED_LIST, TREE
from scg.values.objects import Object
from scg.values.parts import (
    LINKED,
    SEQUENCES,
    VALUES,
    Arguments,
    is_linked,
    leaves,
    listed,
    tree_of,
    values_of,
    with_values,
)
from scg.values.rng import Rng

_UNKNOWN: Slot = [Shape(int)]
_UNKNOWN_KEYS: Slot = [Shape(str)]
_FRESH: Any = object()


class Mutator:
    def __init__(self, signature: Signature, constants: Constants, rng: Rng) -> None:
        self.signature, self.constants, self.rng = signature, constants, rng
        self.stretch = 1  # how many times the examples' size an input may be
        self._makers: dict[int, Any] = {}
        self._arguments: Arguments = ()
        self._peers: list[Any] = []

    def fresh(self) -> Arguments:
        self._arguments, self._peers = (), []
        for slot in self.signature.slots[: self.rng.pick(self.signature.counts)]:
            self._arguments += (self._new(slot, 0),)
            self._peers += leaves(self._arguments[-1])
        return self._arguments

    def mutate(self, arguments: Arguments) -> Arguments:
        if not arguments:
            return self.fresh()
        rng, values = self.rng, list(arguments)
        self._arguments = arguments
        self._peers = leaves(arguments) + [len(a) for a in arguments if type(a) in SEQUENCES]
        for _ in range(rng.pick((1, 1, 1, 2, 2, 3, 5))):
            at = rng.below(len(values))
            values[at] = self._changed(values[at], self.signature.slots[at], 0)
        return tuple(values)

    def _new(self, slot: Slot, depth: int) -> Any:
        return self._make(_FRESH, self._any_shape(slot or _UNKNOWN), depth)

    def _any_shape(self, slot: Slot) -> Shape:
        """Types come about as often as in the examples, and the rare ones a little more."""
        if len(slot) == 1:
            return slot[0]
        return max(slot, key=lambda shape: self.rng.random() ** ((len(shape.seen) + 1) ** -0.5))

    def _changed(self, value: Any, slot: Slot, depth: int) -> Any:
        slot = slot or _UNKNOWN
        for shape in slot:
            if shape.kind is type(value) and shape.name == getattr(value, "kind", ""):
                if len(slot) == 1 or self.rng.chance(0.8):
                    return self._make(value, shape, depth)
                break
        return self._new(slot, depth)

    def _make(self, value: Any, shape: Shape, depth: int) -> Any:
        kind, rng = shape.kind, self.rng
        old = None if value is _FRESH else value
        if shape.closed:
            return rng.pick(shape.seen)
        if kind is int and self.stretch > 1 and rng.chance(0.7 if depth == 0 else 0.2):
            return self._numbers(shape, depth).huge(old or 0)
        if kind is int:
            return self._numbers(shape, depth).integer(old, self._peers)
        if kind is str:
            return self._texts(shape).text(old, self._peers, self.stretch if depth == 0 else 1)
        if kind is float:
            return self._numbers(shape, depth).real(old, self._peers)
        if shape.name in LINKED:
            return self._linked(old, shape, depth)
        if shape.fields is not None:
            return self._record(value, shape, depth + 1)
        if kind in SEQUENCES or kind is dict:
            return self._collection(value, shape, depth + 1)
        return self._rare(old, shape)

    def _numbers(self, shape: Shape, depth: int) -> Numbers:
        if id(shape) not in self._makers:
            self._makers[id(shape)] = Numbers(shape.seen, depth > 0, self.constants, self.rng)
        maker: Numbers = self._makers[id(shape)]
        return maker

    def _texts(self, shape: Shape) -> Texts:
        if id(shape) not in self._makers:
            seen = [v if type(v) is str else v.decode("latin-1") for v in shape.seen]
            self._makers[id(shape)] = Texts(seen, self.constants, self.rng)
        maker: Texts = self._makers[id(shape)]
        return maker

    def _rare(self, old: Any, shape: Shape) -> Any:
        rng = self.rng
        if shape.kind is bool:
            return rng.chance(0.5)
        if shape.kind is bytes:
            text = self._texts(shape).text(old.decode("latin-1") if old else None, [])
            return text.encode("latin-1", "replace")
        if shape.kind is complex:
            return complex(rng.between(-20, 20) / 2, rng.between(-20, 20) / 2)
        if shape.kind is Object:
            return library_value(rng.pick(shape.seen) if old is None else old, shape, rng)
        return None

    def _linked(self, old: Object | None, shape: Shape, depth: int) -> Object:
        rng, slot = self.rng, (shape.fields or {})[VALUES]
        if old is None:
            like = rng.pick(shape.seen or [Object(shape.name, [])])
            return reformed(like, self._new(slot, depth), rng)
        if rng.chance(0.1) and (twins := [a for a in self._arguments if is_linked(a)]):
            twin: Object = rng.pick(twins)
            return twin if twin.kind == old.kind else old
        values = values_of(old) if rng.chance(0.2) else self._changed(values_of(old), slot, depth)
        return reformed(old, values, rng) if rng.chance(0.3) else with_values(old, values)

    def _record(self, value: Any, shape: Shape, depth: int) -> Any:
        fields = shape.fields or {}
        state = getattr(value, "state", value)
        old = dict(enumerate(state)) if type(state) in (list, tuple) else state
        if value is _FRESH or not old or not old.keys() <= fields.keys():
            new = {name: self._new(slot, depth) for name, slot in fields.items()}
        else:
            name = self.rng.pick(list(old))
            new = {**old, name: self._changed(old[name], fields[name], depth)}
        if shape.kind is Object:
            return Object(shape.name, tuple(new.values()) if 0 in new else new)
        return new if shape.kind is dict else shape.kind(new.values())

    def _collection(self, value: Any, shape: Shape, depth: int) -> Any:
        rng, mapping = self.rng, shape.kind is dict
        longest = max(map(len, shape.seen), default=5 if depth == 1 else 3)
        reach = (longest + max(4, longest // 2)) * (self.stretch if depth == 1 else 1)
        keys = shape.keys or _UNKNOWN_KEYS

        def new() -> Any:
            item = self._new(shape.items, depth)
            if mapping and not shape.keys and self.constants.strings and rng.chance(0.7):
                return rng.pick(self.constants.strings), item  # the keys that the code looks up
            return (self._new(keys, depth), item) if mapping else item

        def changed(item: Any) -> Any:
            if not mapping:
                return self._changed(item, shape.items, depth)
            if rng.chance(0.4):
                return self._changed(item[0], keys, depth), item[1]
            return item[0], self._changed(item[1], shape.items, depth)

        if value is _FRESH or rng.chance(0.08):
            usual = (4, longest + 2, longest + 2) if self.stretch == 1 or depth > 1 else ()
            size = rng.below(rng.pick((*usual, reach + 1)))
            few = [new() for _ in range(rng.between(1, 4) if rng.chance(0.3) else size)]
            items = few if len(few) == size else [rng.pick(few) for _ in range(size)]
        else:
            items = list(value.items()) if mapping else listed(value)
            most = max(reach, len(items))
            items = edited(items, rng, new, changed, lambda some: self._borrowed(some, shape))[
                :most
            ]
        try:
            return shape.kind(items)
        except TypeError:  # an annotation asked for a set of lists, say
            return shape.kind()

    def _borrowed(self, items: list[Any], shape: Shape) -> list[Any]:
        """Items from an example, or from another argument that holds the same types."""
        rng, donors = self.rng, shape.seen
        if shape.kind is not dict and rng.chance(0.7):
            kinds = _layout([shape])
            pairs = zip(self._arguments, self.signature.slots, strict=False)
            donors = [value for value, slot in pairs if _layout(slot) == kinds] or donors
        if not donors:
            return items
        donor = rng.pick(donors)
        other = list(donor.items()) if type(donor) is dict else listed(donor)
        start, stop = sorted((rng.below(len(other) + 1), rng.below(len(other) + 1)))
        return rng.pick((other, other, other[start : stop + 1], items[:stop] + other[start:]))


def edited(items: list[Any], rng: Rng, new: Any, changed: Any, borrowed: Any = None) -> list[Any]:
    """One edit. `new` makes an item, `changed` changes one, and `borrowed` mixes others in."""
    if not items:
        return [new() for _ in range(rng.between(1, 3))]
    at = rng.pick((0, len(items) - 1, rng.below(len(items)), rng.below(len(items))))
    match rng.below(16):
        case 0 | 1 | 2 | 3 | 4:
            items[at] = changed(items[at])
        case 5 | 6:
            items.insert(at + rng.below(2), new())
        case 7:
            del items[at]
        case 8:
            items.insert(rng.pick((at, rng.below(len(items) + 1))), items[at])
        case 9:
            items[at] = rng.pick(items)
        case 10:
            other = rng.below(len(items))
            items[at], items[other] = items[other], items[at]
        case 11:
            return items[at : at + rng.below(4)] if rng.chance(0.6) else items[:at]
        case 12:
            return [changed(item) for item in items]
        case 13 if borrowed:
            return borrowed(items)  # type: ignore[no-any-return]
        case _:
            return _rearranged(items, at, rng)
    return items


def _rearranged(items: list[Any], at: int, rng: Rng) -> list[Any]:
    way = rng.below(9)
    if way < 4:
        try:
            items = sorted(items, reverse=way == 0)
        except TypeError:
            return items[::-1]
        return items[at:] + items[:at] if way == 1 else items
    half = items[: (len(items) + 1) // 2]
    if way == 4:
        return half + half[::-1][rng.below(2) :]
    if way == 5:
        return [items[at]] * rng.between(1, len(items))
    if way == 6 and all(type(item) is int for item in items):
        start, step = rng.pick((0, 1, 1, items[at])), rng.pick((1, 1, 2, -1))
        return [start + step * i for i in range(len(items))]
    return half * 2 if way == 7 else rng.shuffled(items)


def _layout(slot: Slot) -> list[Any]:
    return [
        (s.kind, _layout(s.items), [_layout(f) for f in (s.fields or {}).values()]) for s in slot
    ]


def reformed(linked: Object, values: list[Any], rng: Rng) -> Object:
    """These values in a new form. A list has a cycle only if `linked` has one."""
    count = len(values)
    if linked.kind == LINKED_LIST:
        cyclic = type(linked.state) is tuple and values
        return Object(LINKED_LIST, (values, rng.below(count)) if cyclic else values)
    match rng.below(8):
        case 0:  # a chain
            lean = rng.pick((1, -1))
            return tree_of(values, [lean * i for i in range(count)])
        case 1:  # complete
            return with_values(Object(TREE, [0] * count), values)
        case 2 if count:  # its own mirror image
            half = [1 + rng.random() for _ in range(count // 2)]
            left = values[: count // 2]
            right = left[::-1] if rng.chance(0.7) else values[count - len(left) :]
            return tree_of([*left, values[count // 2], *right], [*half, 0, *half[::-1]])
    return tree_of(values, [rng.random() for _ in range(count)])
