"""The types of a function's arguments, at every depth, with the values seen at each place."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from scg.values.objects import ARRAY, KEYWORDS, Object
from scg.values.parts import (
    ITEMS,
    KEYS,
    LINKED,
    SEQUENCES,
    VALUES,
    Path,
    listed,
    values_of,
)


@dataclass
class Shape:
    """One type. A container has `items` (and `keys`) if its size varies, and `fields` if not."""

    kind: type
    seen: list[Any] = field(default_factory=list)
    items: "Slot" = field(default_factory=list)
    keys: "Slot" = field(default_factory=list)
    fields: "dict[Any, Slot] | None" = None
    name: str = ""  # an object's kind
    closed: bool = False  # the values seen are the only ones


Slot = list[Shape]  # the types that may stand in one place


def observe(values: list[Any], *, nested: bool = False) -> Slot:
    groups: dict[tuple[type, str], list[Any]] = {}
    for value in values:
        groups.setdefault((type(value), getattr(value, "kind", "")), []).append(value)
    slot = [_shape(kind, name, group, nested) for (kind, name), group in groups.items()]
    for shape in slot:
        # A lone [] among strings stands for "nothing", and says nothing of what a list may hold.
        shape.closed = len(slot) > 1 and shape.kind in (dict, *SEQUENCES) and not any(shape.seen)
    return slot


def _shape(kind: type, name: str, values: list[Any], nested: bool) -> Shape:
    shape = Shape(kind, values, name=name)
    if kind is Object:
        if name == KEYWORDS or "." not in name:
            shape.fields = _fields([value.state for value in values])
        elif name in LINKED:
            rows = [values_of(value) for value in values]
            items = observe([item for row in rows for item in row], nested=True) or [Shape(int)]
            shape.fields = {VALUES: [Shape(list, rows, items)]}
        elif name == ARRAY:
            shape.fields = {0: observe([value.state[0] for value in values])}
    elif kind is dict:
        if _is_record([{key: type(v) for key, v in value.items()} for value in values]):
            shape.fields = _fields(values)
        else:
            shape.keys = observe([key for value in values for key in value], nested=True)
            shape.items = observe([v for value in values for v in value.values()], nested=True)
    elif kind in (list, tuple) and _is_row(kind, values, nested):
        shape.fields = _fields([dict(enumerate(value)) for value in values])
    elif kind in SEQUENCES:
        shape.items = observe([item for value in values for item in listed(value)], nested=True)
    return shape


def _fields(records: list[dict[Any, Any]]) -> dict[Any, Slot]:
    names = dict.fromkeys(name for record in records for name in record)
    return {n: observe([r[n] for r in records if n in r], nested=True) for n in names}


def _is_record(layouts: list[dict[Any, type]]) -> bool:
    """Whether the keys are names, rather than data."""
    first = layouts[0]
    if not first or any(layout.keys() != first.keys() for layout in layouts):
        return False
    named = all(isinstance(key, str) for key in first)
    return named and (len(layouts) >= 4 or len(set(first.values())) > 1)


def _is_row(kind: type, values: list[Any], nested: bool) -> bool:
    """Whether each position has a meaning of its own, as in (name, age) or (x, y)."""
    layouts = {tuple(float if type(v) is int else type(v) for v in value) for value in values}
    if len(layouts) != 1 or not 1 < len(values[0]) <= 6:
        return False
    if len(set(*layouts)) > 1:
        return len(values) > 1 or kind is tuple
    return kind is tuple and nested and len(values[0]) <= 3 and len(values) >= 4


def places(slot: Slot, path: Path, label: str) -> Iterator[tuple[Path, str, Shape]]:
    """Every shape in the slot at any depth, with its path and its name as rules write it."""
    for shape in slot:
        yield path, label, shape
        yield from places(shape.items, (*path, ITEMS), f"{label}[*]")
        yield from places(shape.keys, (*path, KEYS), f"{label}.keys")
        for name, inner in (shape.fields or {}).items():
            suffix = f".{name}" if shape.kind is Object else f"[{name!r}]"
            yield from places(inner, (*path, name), label + suffix)
