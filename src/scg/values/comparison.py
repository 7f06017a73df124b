"""When two values count as the same: Python's `==` on plain data, with a tolerance for floats."""

import cmath
import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal

import msgspec

from scg.values.objects import ARRAY, ITERATOR, NAMED_TUPLE, OPAQUE, Object

Mode = Literal["exact", "unordered", "elements", "truthy", "arguments", "tokens"]

_NUMBERS = (int, float, complex, Fraction, Decimal)
_INEXACT = (float, complex)
_SETS = (set, frozenset)
_COLLECTIONS = (list, tuple, set, frozenset)
_MOST_PAIRINGS = 1000  # matching items one by one, with a tolerance, takes quadratic time
_NUMBER = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FLOAT = re.compile(r"[+-]?((\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d[eE][+-]\d+)", re.ASCII)
_PERL_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?(e[-+]?[0-9]+)?")


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    """A rule for comparing a result with the expected one.

    `unordered` ignores the order of the outermost list or tuple, and `elements` also its type;
    both count duplicates. `truthy` compares truth alone. With `arguments` the values compared are
    pairs of the result and the arguments after the call. `tokens` compares printed text.
    """

    mode: Mode = "exact"
    any_order: bool = False  # the result's order comes from a set: as `unordered`, in any mode
    abs_tol: float = 1e-9
    rel_tol: float = 1e-7
    any_case: bool = False  # for `tokens`
    tuples_as_lists: bool = False  # where the tests came through JSON, or from another language
    language: str = "python"  # of the code that gave the result

    def same(self, got: Any, expected: Any) -> bool:
        try:
            if self.mode == "tokens":
                return self._same_text(got, expected)
            if self.tuples_as_lists:
                got, expected = _untupled(got), _untupled(expected)
            if self.mode == "truthy" and self.language == "perl":
                return _perl_truth(got) == _perl_truth(expected)
            if self.mode == "truthy":
                return bool(_plain(got)) == bool(_plain(expected))
            if self.language == "javascript":
                got, expected = _as_javascript(got), _as_javascript(expected)
            if self.mode == "elements":
                got, expected = _items(got), _items(expected)
            elif self.mode == "arguments":
                (got, after), (expected, expected_after) = got, expected
                if not self._equal(after, expected_after):
                    return False
            orderless = self.any_order or self.mode in ("unordered", "elements")
            if orderless and type(got) is type(expected) and isinstance(got, list | tuple):
                return self._same_items(list(got), list(expected))
            return self._equal(got, expected)
        except (RecursionError, ArithmeticError, TypeError, ValueError, LookupError):
            return False  # only a forged object gets here, and it is not the expected value

    def _same_text(self, got: Any, expected: Any) -> bool:
        if not (isinstance(got, str) and isinstance(expected, str)):
            return False
        ours, theirs = ((t.casefold() if self.any_case else t).split() for t in (got, expected))
        if len(ours) != len(theirs):
            return False
        return ours == theirs or all(map(self._same_token, ours, theirs))

    def _same_token(self, got: str, expected: str) -> bool:
        if got == expected or not (_NUMBER.fullmatch(got) and _NUMBER.fullmatch(expected)):
            return got == expected
        a, b = float(got), float(expected)
        if _FLOAT.fullmatch(expected):
            close = math.isclose(a, b, rel_tol=self.rel_tol, abs_tol=self.abs_tol)
            return close and math.isfinite(b)
        # A reference may print a real answer as "2". A relative tolerance there would forgive the
        # digits that `/` loses, and so would a float too large to hold them.
        return bool(_FLOAT.fullmatch(got)) and abs(b) < 2**53 and abs(a - b) <= self.abs_tol

    def _equal(self, got: Any, expected: Any) -> bool:
        if got == expected:
            return True
        if self.language == "perl" and not isinstance(got, list | dict | Object):
            got, expected = _as_scalars(got, expected)
        got, expected = _plain(got), _plain(expected)
        if isinstance(got, _NUMBERS) and isinstance(expected, _NUMBERS):
            return got == expected or self._close(got, expected)
        if isinstance(got, _SETS) and isinstance(expected, _SETS):
            return self._same_items(list(got), list(expected))
        if type(got) is not type(expected):
            return False
        if isinstance(got, list | tuple):
            return len(got) == len(expected) and all(map(self._equal, got, expected))
        if isinstance(got, dict):
            if got.keys() == expected.keys():
                return all(self._equal(got[key], value) for key, value in expected.items())
            return self._same_items(list(got.items()), list(expected.items()))
        if isinstance(got, Object):
            comparable = got.kind == expected.kind != OPAQUE
            return comparable and self._equal(got.state, expected.state)
        return bool(got == expected)

    def _close(self, got: Any, expected: Any) -> bool:
        if not isinstance(got, _INEXACT) and not isinstance(expected, _INEXACT):
            return False
        if got != got or expected != expected:
            return bool(got != got and expected != expected)
        if isinstance(expected, int) and abs(expected) > 2**53:
            return False
        # A relative tolerance on an integer would forgive the digits that `/` loses.
        relative = 0.0 if isinstance(expected, int) else self.rel_tol
        try:
            return cmath.isclose(got, expected, rel_tol=relative, abs_tol=self.abs_tol)
        except OverflowError:  # no float is near it
            return False

    def _same_items(self, got: list[Any], expected: list[Any]) -> bool:
        if len(got) != len(expected):
            return False
        for key in (None, repr):
            try:
                if self._equal(sorted(got, key=key), sorted(expected, key=key)):
                    return True
            except (TypeError, ValueError):
                continue
        return len(got) <= _MOST_PAIRINGS and self._pair_off(got, expected)

    def _pair_off(self, got: list[Any], expected: list[Any]) -> bool:
        for item in got:
            twin = next((i for i, other in enumerate(expected) if self._equal(item, other)), None)
            if twin is None:
                return False
            del expected[twin]
        return True


def _plain(value: Any) -> Any:
    """Turn the objects that Python finds equal to plain data into something that is."""
    if isinstance(value, Object):
        if value.kind == "decimal.Decimal":
            return Decimal(value.state + "")  # only text: a vast integer would take minutes
        if value.kind == "fractions.Fraction":
            return Fraction(*map(int, str(value.state).split("/")))
        if value.kind == "builtins.bytearray":
            return value.state
        if value.kind == NAMED_TUPLE:
            return tuple(value.state[1])
        if value.kind == ARRAY:
            return list(value.state[0])
    return value


def _untupled(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_untupled(item) for item in value]
    return {k: _untupled(v) for k, v in value.items()} if isinstance(value, dict) else value


def _as_javascript(value: Any) -> Any:
    """There `true` is not 1, and the keys of an object are strings."""
    if isinstance(value, bool):
        return Object("boolean", value)
    if isinstance(value, list | tuple):
        return [_as_javascript(item) for item in value]
    if isinstance(value, dict):
        keyed = {str(k) if type(k) is int else k: _as_javascript(v) for k, v in value.items()}
        return keyed if len(keyed) == len(value) else value
    return value


def _perl_truth(value: Any) -> bool:
    return value not in (None, 0, "", "0")


def _as_scalars(got: Any, expected: Any) -> tuple[Any, Any]:
    """Perl has no booleans, and a number is the same scalar as the text that it prints as."""
    if isinstance(expected, bool):
        return _perl_truth(got), expected
    if isinstance(expected, str) and isinstance(got, int | float):
        return f"{got:.15g}" if isinstance(got, float) else str(int(got)), expected
    if got == "" and type(expected) is int:  # what a comparison gives for false
        return 0, expected
    is_text = isinstance(got, str) and isinstance(expected, int | float)
    if is_text and (number := _PERL_NUMBER.fullmatch(got)):
        return float(got) if number[2] or number[3] else int(got), expected
    return got, expected


def _items(value: Any) -> Any:
    if isinstance(value, Object) and value.kind in (ITERATOR, "collections.deque"):
        return value.state
    value = _plain(value)
    return list(value) if isinstance(value, _COLLECTIONS) else value
