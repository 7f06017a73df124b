"""Values that are not plain data, as inert descriptions.

Outside the sandbox an instance exists only as an `Object`, so none of its methods can run there.
"""

import sys
from collections import deque
from collections.abc import Iterator, KeysView, MappingView
from enum import Enum
from itertools import islice
from types import MemberDescriptorType
from typing import Any

from scg.values.nodes import LINKED_LIST, TREE, build, flatten

OPAQUE = "scg.opaque"  # state: (type name, truth)
KEYWORDS = "scg.keywords"  # state: a dict; last in an argument tuple, it holds keyword arguments
ITERATOR = "scg.iterator"  # state: a list of the items
MEMBER = "scg.member"  # state: (enum name, member name)
NAMED_TUPLE = "scg.namedtuple"  # state: (class name, tuple of the items)
ARRAY = "numpy.ndarray"  # state: (nested lists of the items,)

_MOST_ITEMS = 1_000_000
_TEXT_KINDS = {"decimal.Decimal", "fractions.Fraction", "uuid.UUID", "pathlib.PosixPath"}
_ISO_KINDS = {"datetime.date", "datetime.datetime", "datetime.time"}
_CALLED_KINDS = {"datetime.timedelta", "builtins.range", "builtins.bytearray", "collections.deque"}
_TYPES = {t.__name__: t for t in (int, float, str, bool, list, tuple, dict, set, bytes, complex)}


class Object:
    """An instance, by kind and state. A kind without a dot is a class of the program's own."""

    __slots__ = ("false", "kind", "state")

    def __init__(self, kind: str, state: Any) -> None:
        self.kind = kind
        self.state = state
        self.false = False  # by a `__bool__` or `__len__` of its own; equality ignores it

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Object) or self.kind == OPAQUE:
            return False
        return bool(self.kind == other.kind and self.state == other.state)

    def __hash__(self) -> int:
        return id(self) if self.kind == OPAQUE else hash((self.kind, _frozen(self.state)))

    def __bool__(self) -> bool:
        if self.false:
            return False
        if self.kind == OPAQUE:
            return bool(self.state[1])
        if self.kind == "builtins.range":
            return bool(range(*self.state))
        if self.kind in ("datetime.timedelta", ARRAY):
            return any(self.state)
        return bool(self.state) if self.kind == "collections.deque" else True

    def __repr__(self) -> str:
        return f"Object({self.kind!r}, {self.state!r})"


def _frozen(state: Any) -> Any:
    """A hashable stand-in, alike for equal states. By kind alone, a set would be quadratic."""
    if isinstance(state, dict):
        return frozenset((key, _frozen(value)) for key, value in state.items())
    if isinstance(state, list | tuple):
        return tuple(map(_frozen, state))
    return frozenset(state) if isinstance(state, set) else state


def describe(value: Any) -> Any:
    """Return `value` as a container or scalar of an exact built-in type, or as an `Object`.

    A subclass of a built-in type is read through the base type, which drops any `__eq__` it has.
    """
    cls = type(value)
    module = str(cls.__module__).partition(".")[0]
    kind = f"{module}.{cls.__name__}"
    if module == "numpy" and hasattr(value, "tolist"):
        return Object(ARRAY, (value.tolist(),)) if getattr(value, "ndim", 0) else value.tolist()
    own = getattr(sys.modules.get(cls.__module__), "__untrusted__", False)
    if own and issubclass(cls, tuple) and hasattr(cls, "_fields"):
        return Object(NAMED_TUPLE, (cls.__name__, tuple(tuple.__iter__(value))))
    for base, plain in _BASES:
        if issubclass(cls, base):
            return plain(value)
    if getattr(sys.modules.get(cls.__module__), "__linked__", False):
        try:
            if flat := flatten(value):
                return Object(*flat)
        except (ValueError, AttributeError) as error:
            fault = error if type(error) is ValueError else "a link to what is no node"
            return Object(OPAQUE, (f"{cls.__name__} with {fault}", True))
    if kind in _TEXT_KINDS:
        return Object(kind, str(value))
    if kind in _ISO_KINDS:
        return Object(kind, value.isoformat())
    if kind == "datetime.timedelta":
        return Object(kind, (value.days, value.seconds, value.microseconds))
    if kind == "re.Match":
        return Object(kind, (value.span(), value.group()))
    if cls is range:
        return Object(kind, (value.start, value.stop, value.step))
    if cls is bytearray:
        return Object(kind, bytes(value))
    if cls is deque:
        return Object(kind, list(value))
    if cls is type and value in _TYPES.values():
        return Object(kind, value.__name__)
    if isinstance(value, KeysView):
        return set(value)
    if isinstance(value, Iterator | MappingView):
        items = list(islice(value, _MOST_ITEMS))  # type: ignore[arg-type]
        if len(items) < _MOST_ITEMS:
            return Object(ITERATOR, items)
    elif isinstance(value, Enum):
        return Object(MEMBER, (cls.__name__, value.name))
    elif own:
        return Object(cls.__name__, _fields(value))
    return Object(OPAQUE, (cls.__name__, _truth(value)))


_BASES: tuple[tuple[type, Any], ...] = (
    (int, int.__index__),
    (float, float.__float__),
    (str, str.__str__),
    (list, list.copy),
    (tuple, lambda value: tuple(tuple.__iter__(value))),
    (dict, lambda value: dict(dict.items(value))),
    (set, lambda value: set(set.__iter__(value))),
    (frozenset, lambda value: frozenset(frozenset.__iter__(value))),
    (bytes, lambda value: b"".join([value])),
    (complex, lambda value: complex(*complex.__getnewargs__(value))),  # type: ignore[attr-defined]
)


def _fields(value: Any) -> dict[str, Any]:
    """Its attributes and slots. `object.__getstate__` gives these only from Python 3.11 on."""
    fields = dict(getattr(value, "__dict__", {}))
    for cls in type(value).__mro__:
        for name, slot in vars(cls).items() if "__slots__" in vars(cls) else ():
            if type(slot) is MemberDescriptorType and hasattr(value, name):
                fields[name] = getattr(value, name)
    return fields


def is_false(value: Any, kind: str) -> bool:
    """Whether the value is false, though its description of that kind does not show it."""
    return ("." not in kind or kind in (MEMBER, ITERATOR)) and not _truth(value)


def _truth(value: Any) -> bool:
    try:
        return bool(value)
    except Exception:
        return True


def is_revivable(kind: str) -> bool:
    """Whether it is a value of a library's, which `revive` builds whatever the program."""
    return kind in _TEXT_KINDS or kind in _ISO_KINDS or kind in _CALLED_KINDS or kind == ARRAY


def revive(kind: str, state: Any, namespace: dict[str, Any]) -> Any:
    """Build the instance that `Object(kind, state)` describes. For use in the sandbox only.

    A checker revives what a candidate returned, so a kind must never name arbitrary code to call.
    """
    module, _, name = kind.rpartition(".")
    if not module:
        return _instance(name, state, namespace)
    if kind == MEMBER and issubclass(namespace[state[0]], Enum):
        return namespace[state[0]][state[1]]
    if kind == NAMED_TUPLE:
        cls = namespace.get(state[0])
        known = isinstance(cls, type) and issubclass(cls, tuple)
        return tuple.__new__(cls if known else tuple, state[1])  # type: ignore[arg-type]
    if kind in (LINKED_LIST, TREE):
        return build(kind, state, namespace)
    if kind == ITERATOR:
        return iter(state)
    if kind == ARRAY:
        return __import__("numpy").array(state[0])
    if kind == "builtins.type":
        return _TYPES[state]
    if kind in _ISO_KINDS:
        return getattr(__import__(module), name).fromisoformat(state)
    if kind in _TEXT_KINDS or kind in _CALLED_KINDS:
        factory = getattr(__import__(module), name)
        return factory(*state) if isinstance(state, tuple) else factory(state)
    return Object(kind, state)


def _instance(name: str, fields: dict[str, Any], namespace: dict[str, Any]) -> Any:
    cls = namespace.get(name)
    if not isinstance(cls, type):
        cls = namespace[name] = type(name, (), {"__module__": namespace["__name__"]})
    if hasattr(cls, "__post_init__") and set(getattr(cls, "__match_args__", ())) == set(fields):
        return cls(**fields)  # a dataclass may refuse fields that break its invariant
    instance: Any = object.__new__(cls)
    for field, value in fields.items():
        object.__setattr__(instance, field, value)
    return instance
