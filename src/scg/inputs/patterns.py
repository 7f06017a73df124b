"""Texts that match a regular expression or a date format."""

import datetime
import re
import string
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from scg.values.parsing import without_warnings
from scg.values.rng import Rng

DATE_FORMAT = -1  # in place of a regular expression's flags
_LONGEST = 80
_USUAL = string.ascii_letters + string.digits + " .,-_@/:"
_UNUSUAL = string.punctuation + "\t\n\xa0éÉßя中٣²"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def flags_of(literal: str) -> int | None:
    """None unless the literal reads as a date format or a regular expression."""
    if len(re.findall(r"%[YymdHMSbB]", literal)) > 1:
        return DATE_FORMAT
    is_pattern = re.search(r"\\[dws.]|\[.+\]|[\w.)][*+?{]", literal) and _parsed(literal, 0)
    return 0 if is_pattern else None


def spelled(pattern: str | bytes, flags: int, rng: Rng, *, wide: bool = False) -> str:
    """A likely match: lookarounds are not heeded. `wide` allows rare characters and long runs."""
    text = pattern if isinstance(pattern, str) else pattern.decode("latin-1")
    if flags != DATE_FORMAT:
        return _Speller(rng, wide, bool(flags & re.IGNORECASE)).text(
            _parsed(text, flags & re.VERBOSE)
        )
    try:
        moment = datetime.datetime(1999, 1, 1, tzinfo=datetime.UTC)
        return (moment + datetime.timedelta(seconds=rng.below(10**9))).strftime(text)
    except ValueError:
        return text


@lru_cache(1024)
def _parsed(pattern: str, flags: int) -> Any:
    try:
        with without_warnings():
            return _parser.parse(pattern, flags)
    except (re.error, ValueError, OverflowError, RecursionError):
        return ()


class _Speller:
    def __init__(self, rng: Rng, wide: bool, any_case: bool) -> None:
        self._rng, self._wide, self._any_case = rng, wide, any_case
        self._groups: dict[int, str] = {}

    def text(self, tree: Any) -> str:
        return "".join(self._part(str(name), argument) for name, argument in tree)[:_LONGEST]

    def _part(self, name: str, argument: Any) -> str:
        rng = self._rng
        if name == "LITERAL":
            return chr(argument).swapcase() if self._any_case and rng.chance(0.1) else chr(argument)
        if name in ("IN", "ANY", "NOT_LITERAL"):
            alphabet = _UNUSUAL if self._wide and rng.chance(0.04) else _USUAL
            if name != "IN":
                return rng.pick(string.ascii_lowercase if alphabet is _USUAL else alphabet)
            members = (
                _members(tuple(argument), alphabet) or _members(tuple(argument), _USUAL) or " "
            )
            # Small, round and largest numbers are valid most often, and tell most.
            is_number = self._wide and members == string.digits and rng.chance(0.6)
            return rng.pick("0001129" if is_number else members)
        if name == "BRANCH":
            return self.text(rng.pick(argument[1]))
        if name == "SUBPATTERN":
            self._groups[argument[0]] = self.text(argument[3])
            return self._groups[argument[0]]
        if name == "GROUPREF":
            return self._groups.get(argument, "")
        if name == "GROUPREF_EXISTS":
            return self.text((argument[1] if argument[0] in self._groups else argument[2]) or ())
        if name == "ATOMIC_GROUP":
            return self.text(argument)
        return self._repeated(*argument) if name.endswith("_REPEAT") else ""

    def _repeated(self, least: int, most: int, part: Any) -> str:
        more = self._rng.pick((1, 1, 1, 2, 4, 9)) if self._wide else 4
        text = ""
        for _ in range(min(self._rng.between(least, min(most, least + more)), _LONGEST)):
            text += self.text(part)
            if not text or len(text) >= _LONGEST:
                break
        return text


@lru_cache(1024)
def _members(parts: tuple[tuple[Any, Any], ...], alphabet: str) -> str:
    found, negated = "", False
    for operation, argument in parts:
        name = str(operation)
        negated |= name == "NEGATE"
        if name == "LITERAL":
            found += chr(argument)
        elif name == "RANGE":
            found += "".join(map(chr, range(argument[0], min(argument[1], argument[0] + 99) + 1)))
        elif name == "CATEGORY":
            pattern = _CATEGORIES[str(argument).rpartition("_")[2]]
            found += "".join(
                re.findall(pattern.upper() if "NOT" in str(argument) else pattern, alphabet)
            )
    return "".join(c for c in alphabet if c not in found) if negated else found
