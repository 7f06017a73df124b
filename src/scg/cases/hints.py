"""From a parameter's hint to the types that are worth trying, and from a value to its hint."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from scg.cases import calls, library
from scg.cases.members import ANY, Hint, union
from scg.values.objects import Object
from scg.values.parts import listed

INT, STR, NONE = ("int",), ("str",), ("None",)
COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
# Collections that are made by calling something on a plain one.
WRAPPERS = {
    "iterator": "builtins:iter",
    **{name: f"collections:{name}" for name in ("deque", "Counter", "OrderedDict")},
}
_SCALARS = {int: INT, str: STR, type(None): NONE}
_SCALARS |= {cls: (cls.__name__,) for cls in (float, bool, bytes, complex)}
# What an unknown item and an unknown argument may be, the likeliest first.
_ITEMS: list[Hint] = [
    INT,
    STR,
    ("list", INT),
    ("row", INT, INT),
    ("row", STR, INT),
    ("dict", STR, INT),
]
_ITEMS += [("float",)]
_ARGUMENTS: list[Hint] = [
    INT,
    STR,
    *(("list", item) for item in _ITEMS),
    ("float",),
    ("dict", STR, INT),
]
_ARGUMENTS += [("dict", STR, STR), ("set", INT), ("bytes",), ("datetime",), ("timedelta",)]
_ARGUMENTS += [("callable", None)]


class Option(NamedTuple):
    """A type for a parameter, with nothing unknown in it."""

    hint: Hint
    family: Hint | None = None  # the guess, or `ANY`, that it fills in; None if it is stated

    @property
    def is_blind(self) -> bool:
        return self.family is not None and _has_unknown(self.family)


def options(hint: Hint) -> list[Option]:
    """The stated types, then the guesses, then what anything may be."""
    found: list[Option] = []
    parts = sorted(_parts(hint), key=lambda part: (part[0] == ANY, part[1]))
    for part, is_guess in parts:
        family = part if is_guess or _has_unknown(part) else None
        fillings = _ARGUMENTS if part == ANY else [_filled(part, item) for item in _ITEMS]
        for each in fillings:
            if all(each != option.hint for option in found):
                found.append(Option(each, family))
    return found


def liked(hint: Hint) -> list[Any]:
    """The values that a hint gives as examples."""
    if hint[0] == "like":
        return [hint[1]]
    return [value for part in _inner(hint) for value in liked(part)]


def _parts(hint: Hint, is_guess: bool = False) -> Iterator[tuple[Hint, bool]]:
    if hint[0] in ("union", "guess"):
        for part in hint[1:]:
            yield from _parts(part, is_guess or hint[0] == "guess")
    else:
        yield like(hint[1]) if hint[0] == "like" else hint, is_guess


def _inner(hint: Hint) -> list[Hint]:
    if hint[0] == "record":
        return list(hint[1].values())
    return [] if hint[0] in ("one of", "like", "callable", "class") else list(hint[1:])


def _has_unknown(hint: Hint) -> bool:
    return hint == ANY or any(map(_has_unknown, _inner(hint)))


def _filled(hint: Hint, item: Hint) -> Hint:
    word = hint[0]
    if word in ("any", "like"):
        return item if word == "any" else _filled(like(hint[1]), item)
    if word == "record":
        return word, {key: _filled(field, item) for key, field in hint[1].items()}
    if word == "dict":
        return word, _filled(hint[1], INT if item[0] == "list" else STR), _filled(hint[2], item)
    if word in ("set", "frozenset") and item[0] in ("list", "dict"):
        item = INT
    return (word, *(_filled(part, item) for part in hint[1:])) if _inner(hint) else hint


def like(value: Any) -> Hint:
    """The type of an example."""
    cls = type(value)
    if cls in _SCALARS:
        return _SCALARS[cls]
    if cls is dict:
        kinds = [like(item) for item in value.values()]
        if all(type(key) is str for key in value) and len({kind[0] for kind in kinds}) > 1:
            return "record", dict(zip(value, kinds, strict=True))
        return "dict", _common(list(value)), _common(list(value.values()))
    if cls is tuple and 1 < len(value) <= 6 and len(set(map(type, value))) > 1:
        return ("row", *map(like, value))
    if cls is not Object:
        items = listed(value)
        if items and all(type(item) is tuple and 1 < len(item) == len(items[0]) for item in items):
            return cls.__name__, ("row", *(_common(list(c)) for c in zip(*items, strict=True)))
        return cls.__name__, _common(items)
    if word := library.word_for(value):
        return ("ndarray", ("float",)) if word == "ndarray" else (word,)
    if value.kind == calls.LAMBDA:
        return "callable", library.arity(value)
    if not calls.is_call(value):
        return "one of", value
    callee = calls.callee_of(value)
    for word, maker in WRAPPERS.items():
        if callee == maker and 0 in value.state:
            inner = like(value.state[0])
            return word, inner[1] if word == "iterator" and inner[0] == "list" else inner
    return "class", callee


def _common(items: list[Any]) -> Hint:
    hints = [like(item) for item in items[:30]]
    return union([hint for hint in hints if not _has_unknown(hint)] or hints)


def fits(value: Any, hint: Hint) -> bool:
    """Whether the value has the type. Any call may give an instance of any class."""
    word, cls = hint[0], type(value)
    if word == "union":
        return any(fits(value, part) for part in hint[1:])
    if word == "one of":
        return any(type(each) is cls and each == value for each in hint[1:])
    if word in COLLECTIONS:
        return cls is COLLECTIONS[word] and all(fits(item, hint[1]) for item in value)
    if word == "row":
        return cls is tuple and len(value) == len(hint) - 1 and all(map(fits, value, hint[1:]))
    if word == "dict":
        pairs = value.items() if cls is dict else ()
        return cls is dict and all(fits(k, hint[1]) and fits(v, hint[2]) for k, v in pairs)
    if word == "record":
        is_whole = cls is dict and value.keys() == hint[1].keys()
        return is_whole and all(fits(value[key], field) for key, field in hint[1].items())
    if cls is not Object:
        return word == "any" or _SCALARS.get(cls) == hint
    if word in WRAPPERS:
        inner = ("list", hint[1]) if word == "iterator" else hint[1]
        return value.kind == calls.CALL + WRAPPERS[word] and fits(value.state.get(0), inner)
    if word == "callable":
        return value.kind in (calls.LAMBDA, calls.NAME)
    if word == "class":
        return calls.is_result(value) or like(value)[0] == "class"
    return word in ("any", library.word_for(value))
