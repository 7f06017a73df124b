"""How values reach a harness, and how its lines become outcomes.

A test is a line of words, each a letter and its content, with a collection's count before its
items: `l2 i7 s6869` is the arguments `(7, "hi")`.

    n, T, F  null, true, false          s  text, as the hexadecimal of its UTF-8
    i, f     an integer, a float        l, e, d  a sequence, a set, a map (key, value, key...)
    x        a kind of value that no harness can hold

A result is JSON, with `NaN` and `Infinity`, in which an object is a tag: `t` a tuple, `s` a set,
`d` a map (key, value, key...), `g` a single-precision float, `o` the name of any other type.
"""

import json
import marshal
import re
import struct
from decimal import Decimal
from typing import Any

from scg.execution.sandbox.lines import CRASHED, NOT_COMPILED, OVER_LIMIT, RAISED
from scg.values.encoding import as_keys, encode, long_integer
from scg.values.objects import OPAQUE, Object

_INTEGER = rb"(?:0|-?[1-9]\d{0,30})"
_AS_IT_IS = re.compile(
    rb'%b|true|false|null|"[ !#-\[\]-~]*"|\[(?:%b(?:,%b)*+)?\]' % ((_INTEGER,) * 3)
).fullmatch
_NOT_FINITE = {"nan": "fNaN", "inf": "fInfinity", "-inf": "f-Infinity"}
_UNREADABLE = CRASHED + encode("wrote something that is not a result")
# A line is read outside the sandbox, so the time and memory that it can take are bounded.
_MOST_DIGITS = 200_000
_MOST_ITEMS = 1_000_000
_TOO_MANY = encode(Object(OPAQUE, (f"a value of over {_MOST_ITEMS:,} items", True)))


def request(packed: bytes) -> bytes:
    arguments = marshal.loads(packed)
    # Arguments that hold objects are packed as their encoding.
    return (_words(arguments) if type(arguments) is tuple else "l1 x").encode() + b"\n"


def _words(value: Any) -> str:
    cls = type(value)
    if cls is int:
        return f"i{value if value.bit_length() < 2000 else Decimal(value)}"
    if cls is list or cls is tuple:
        return " ".join([f"l{len(value)}", *map(_words, value)])
    if cls is str:
        try:
            return f"s{value.encode().hex()}"
        except UnicodeEncodeError:
            return "x"
    if cls is float:
        return _NOT_FINITE.get(repr(value), f"f{value!r}")
    if cls is bool or value is None:
        return "n" if value is None else "T" if value else "F"
    if cls is dict:
        return " ".join([f"d{len(value)}", *(_words(x) for pair in value.items() for x in pair)])
    if cls is set or cls is frozenset:
        return " ".join([f"e{len(value)}", *sorted(map(_words, value), key=lambda w: (len(w), w))])
    return "x"


def outcome(line: bytes) -> bytes:
    """The line that Python would have written for this result. The bytes may be hostile."""
    if _AS_IT_IS(line):
        return line
    try:
        if line.startswith((RAISED, OVER_LIMIT, NOT_COMPILED)):
            if line[2:3] != b'"':
                return _UNREADABLE
            return line[:2] + encode(json.loads(line[2:].decode(errors="replace"))[:600])
        if line[:1] != b'"' and sum(map(line.count, b",[{")) > _MOST_ITEMS:
            return _TOO_MANY
        # Bytes that are not UTF-8 become lone surrogates, and so equal no proper text.
        return encode(_decoder.decode(line.decode(errors="surrogateescape")))
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError):
        return _UNREADABLE


def _untag(tagged: dict[str, Any]) -> Any:
    ((tag, body),) = tagged.items()
    if tag in "tsd" and type(body) is not list:
        raise TypeError(tag)
    if tag == "t":
        return tuple(body)
    if tag == "g":
        return _single(float(body))
    if tag == "o":
        return Object(OPAQUE, (body[:100] + "", True))
    # Keys that differ in the program may be equal in Python. Merging them could hide an error.
    if tag == "s":
        members = set(_keys(body))
        return members if len(members) == len(body) else body
    if tag == "d":
        pairs = dict(zip(_keys(body[::2]), body[1::2], strict=True))
        return pairs if 2 * len(pairs) == len(body) else Object(OPAQUE, ("repeated keys", True))
    raise KeyError(tag)


def _keys(items: list[Any]) -> list[Any]:
    return as_keys(list(map(_frozen, items)))


def _frozen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    if isinstance(value, dict):
        return Object(OPAQUE, ("a map as a key", True))
    return frozenset(value) if isinstance(value, set) else value


def _single(value: float) -> float:
    """The shortest decimal that is the same number in single precision."""
    bits = struct.pack("f", value)
    shorter = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return next((number for number in shorter if struct.pack("f", number) == bits), value)


def _integer(digits: str) -> Any:
    if len(digits) > _MOST_DIGITS:
        return Object(OPAQUE, (f"an integer of {len(digits)} digits", True))
    return long_integer(digits)


_decoder = json.JSONDecoder(object_hook=_untag, parse_int=_integer)
