"""The one lossless encoding of values: a line of UTF-8 JSON, with tags for what JSON lacks.

A JSON object is always a tag: `{"t": [...]}` a tuple, `s` a set, `f` a frozenset, `d` a dict (keys
and values alternating), `b` bytes, `c` a complex number, `n` NaN or an infinity, `i` a very long
integer in hexadecimal, `o` an `Object` (kind, state, and `false` if it is). The text has no raw
tab, newline or NUL.
"""

import json
import json.encoder
from collections import Counter
from collections.abc import Callable
from typing import Any

from scg.values.objects import OPAQUE, Object, describe, is_false

MAX_DEPTH = 100
_LONG_BITS = 10_000  # under the size at which Python refuses to write an integer in decimal
_SAFE_DIGITS = 640  # Python reads this many, however low its limit is set
_MOST_ALIKE = 5000  # keys with one hash: the time to gather them in a set grows with the square
_SCALARS = frozenset({int, float, str, bool, type(None)})
_all_scalars = _SCALARS.issuperset

# `json.dumps` builds this encoder anew on each call, which costs more than most values do.
_chunks = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, None, json.encoder.encode_basestring, None, ":", ",", False, False, False
)


class Undecodable(ValueError):
    """The bytes are not an encoded value."""


class _TooDeep(Exception):
    pass


def encode(value: Any) -> bytes:
    """Write any value. What cannot be described becomes an opaque object, equal to nothing."""
    cls = type(value)
    if cls is bool:
        return b"true" if value else b"false"
    if cls is int and -(2**64) < value < 2**64:
        return b"%d" % value
    try:
        flat = cls is str or (cls is list and _all_scalars(map(type, value)))
        tree = value if flat else _tag(value, 0)
    except _TooDeep:
        tree = _tag(Object(OPAQUE, (f"{cls.__name__} nested over {MAX_DEPTH} deep", True)), 0)
    try:
        text = "".join(_chunks(tree, 0))
    except ValueError:
        text = "".join(_chunks(_tag_numbers(tree), 0))
    return text.encode("utf-8", "surrogatepass")


def _tag(value: Any, depth: int) -> Any:
    cls = type(value)
    if cls in _SCALARS:
        return value
    if depth >= MAX_DEPTH:
        raise _TooDeep
    if cls is list or cls is tuple:
        if not _all_scalars(map(type, value)):
            value = [_tag(item, depth + 1) for item in value]
        return value if cls is list else {"t": value}
    if cls is dict:
        return {"d": [_tag(part, depth + 1) for pair in value.items() for part in pair]}
    if cls is set or cls is frozenset:
        items = _tag_numbers([_tag(item, depth + 1) for item in value])
        return {"s" if cls is set else "f": sorted(items, key=repr)}
    if cls is bytes:
        return {"b": value.hex()}
    if cls is complex:
        return {"c": [value.real, value.imag]}
    if cls is Object:
        parts = [value.kind, _tag(value.state, depth + 1)]
        return {"o": [*parts, False] if value.false else parts}
    described = describe(value)
    if depth == 0 and type(described) is Object:  # `truthy` asks nothing of a result's parts
        described.false = is_false(value, described.kind)
    return _tag(described, depth + 1)


def _tag_numbers(tree: Any) -> Any:
    """Tag the rare numbers that JSON cannot hold. A second pass, so that others pay nothing."""
    cls = type(tree)
    if cls is float and tree - tree != 0:
        return {"n": repr(tree)}
    if cls is int and tree.bit_length() > _LONG_BITS:
        return {"i": hex(tree)}
    if cls is list or cls is tuple:
        return [_tag_numbers(item) for item in tree]
    if cls is dict:
        return {tag: _tag_numbers(body) for tag, body in tree.items()}
    return tree


def as_keys(items: list[Any]) -> list[Any]:
    """The same items. Raises ValueError if a set or a dict of them would take too long to make."""
    if len(items) > _MOST_ALIKE and max(Counter(map(hash, items)).values()) > _MOST_ALIKE:
        raise ValueError("too many keys have the same hash")
    return items


_UNTAG: dict[str, Callable[[Any], Any]] = {
    "t": tuple,
    "s": lambda items: set(as_keys(items)),
    "f": lambda items: frozenset(as_keys(items)),
    "d": lambda flat: dict(zip(as_keys(flat[::2]), flat[1::2], strict=True)),
    "b": bytes.fromhex,
    "c": lambda parts: complex(*parts),
    "n": float,
    "i": lambda digits: int(digits, 16),
}


def _decoder(build: Callable[[str, Any], Any], **options: Any) -> json.JSONDecoder:
    def untag(tagged: dict[str, Any]) -> Any:
        ((tag, body),) = tagged.items()
        if isinstance(body, list) == (tag in "bni"):  # those three hold text
            raise TypeError(tag)
        if tag != "o":
            return _UNTAG[tag](body)
        kind, state, *false = body
        made = build(kind + "", state)  # the sum refuses a kind that is not text
        if false and type(made) is Object:
            made.false = True
        return made

    return json.JSONDecoder(object_hook=untag, **options)


_plain = _decoder(Object)


def long_integer(digits: str) -> int:
    """By halves, because reading digit by digit takes quadratic time."""
    if digits[0] == "-":
        return -long_integer(digits[1:])
    if len(digits) <= _SAFE_DIGITS:
        return int(digits)
    half = len(digits) // 2
    scale: int = 10**half
    return long_integer(digits[:-half]) * scale + long_integer(digits[-half:])


def decode(data: bytes) -> Any:
    """Read a value back. The bytes may be hostile: nothing in them is run."""
    try:
        text = data.decode("utf-8", "surrogatepass")
        try:
            return _plain.decode(text)
        except ValueError:
            # A program that lifts Python's limit on digits writes long integers untagged.
            return _decoder(Object, parse_int=long_integer).decode(text)
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError) as error:
        raise Undecodable(f"not an encoded value: {data[:60]!r}") from error


def decode_with(data: bytes, build: Callable[[str, Any], Any]) -> Any:
    """Read a value, calling `build(kind, state)` for each object in it."""
    decoder = _decoder(build, parse_int=long_integer)
    return decoder.decode(data.decode("utf-8", "surrogatepass"))
