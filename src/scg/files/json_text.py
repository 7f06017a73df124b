"""Decoding one JSON value from a user: within the limits, and with nothing lost in silence."""

import json
import re
from itertools import accumulate
from typing import Any

from scg.errors import InputError
from scg.files import limits
from scg.values.encoding import decode

_BRACKET = re.compile(r"[\[\]{}]")
_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}
_PIECE = 2**20
# What is left of a number, a word or an escape when the text stops inside it.
_STUMP = re.compile(r"|-?(N|Na|I[a-z]{0,6})|-|t|tr|tru|f|fa|fal|fals|n|nu|nul|\.|[eE][-+]?")
_ESCAPE_STUMP = re.compile(r"\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?")


class _LongInteger(int):
    """One that Python refuses to write in decimal. It prints as it was read, and is source too."""

    digits: str

    def __str__(self) -> str:
        return self.digits

    def __repr__(self) -> str:
        return hex(self)


class Gauge:
    """Measures an array or object as its text arrives, before any memory is spent on decoding."""

    def __init__(self, where: str) -> None:
        self._where = where
        self._size = self._values = self._depth = self._in_string = 0
        self._escape = ""

    def ends_in(self, piece: str) -> bool:
        text = (self._escape + piece).replace("\\\\", "")
        self._escape = "\\" if text.endswith("\\") else ""
        parts = text.replace('\\"', "").split('"')
        bare = "".join(parts[self._in_string :: 2])
        self._in_string = (self._in_string + len(parts) - 1) % 2
        steps = map(_STEP.__getitem__, _BRACKET.findall(bare))
        depths = list(accumulate(steps, initial=self._depth))
        end = depths.index(0, 1) if depths.count(0) > (self._depth == 0) else None
        limits.NESTING.check(max(depths[:end]), self._where)
        if end is None:
            self._depth = depths[-1]
            self._size += len(piece)
            self._values += bare.count(",") + bare.count(":") + len(depths) // 2
            limits.RECORD.check(self._size, self._where)
            limits.VALUES.check(self._values, self._where)
        return end is not None

    def measure(self, text: str, start: int, end: int) -> None:
        for at in range(start, end, _PIECE):
            if self.ends_in(text[at : min(at + _PIECE, end)]):
                break


class _Repeated(Exception):
    pass


class _TooLong(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if value is not fields[key] and value != fields[key]:
                raise _Repeated(key)
    return fields


def _integer(digits: str) -> int:
    try:
        return int(digits)
    except ValueError:
        if len(digits.lstrip("-")) > limits.DIGITS.most:
            raise _TooLong from None
    number = _LongInteger(decode(digits.encode()))
    number.digits = digits
    return number


def value_at(text: str, start: int, where: str, *, unique_keys: bool = True) -> tuple[Any, int]:
    """The value that starts there, and where it ends. Raises `JSONDecodeError` if none does."""
    hook = _object if unique_keys else None
    try:
        try:
            value, end = json.JSONDecoder(object_pairs_hook=hook).raw_decode(text, start)
        except json.JSONDecodeError:
            raise
        except ValueError:  # an integer is long; reading every one through Python would be slow
            decoder = json.JSONDecoder(object_pairs_hook=hook, parse_int=_integer)
            value, end = decoder.raw_decode(text, start)
    except RecursionError:
        raise limits.NESTING.error(where) from None
    except _TooLong:
        raise limits.DIGITS.error(where) from None
    except _Repeated as key:
        raise InputError(
            f"{where}: the key {str(key)!r:.40} is there twice, with different values. Keep one."
        ) from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.NESTING.most:
        Gauge(where).measure(text, start, end)
    return value, end


def loads(text: str, where: str) -> Any:
    """Read JSON that a field holds as text. Raises `ValueError`.

    These are tests as Python dumped them, where the keys 1 and "1" of one input have become alike.
    """
    text = text.strip()
    Gauge(where).measure(text, 0, len(text))
    value, end = value_at(text, 0, where, unique_keys=False)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def is_cut_off(error: json.JSONDecodeError) -> bool:
    """Whether the text was right as far as it went."""
    if error.msg.startswith("Unterminated string"):
        return True
    stump = _ESCAPE_STUMP if "\\uXXXX" in error.msg else _STUMP
    return stump.fullmatch(error.doc, error.pos) is not None
