"""Strings that match the regular expressions and date formats in a reference.

Mutation almost never hits on such a string, and a function that only ever fails to match looks the
same as any other that does.
"""

import datetime
import re
import string
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from scg.inputs.rng import Rng
from scg.values.parsing import without_warnings

_EACH = 4
_LONGEST = 80
_CHARACTERS = string.ascii_letters + string.digits + " .,-_@/:"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


def matching(literal: str) -> list[str]:
    """A few matches, if the literal reads as a date format or a regular expression."""
    rng = Rng(literal)
    try:
        if len(re.findall(r"%[YymdHMSbB]", literal)) > 1:
            start = datetime.datetime(1999, 1, 1)
            moments = (start + datetime.timedelta(seconds=rng.below(10**9)) for _ in range(_EACH))
            return [moment.strftime(literal) for moment in moments]
        if not re.search(r"\\[dws.]|\[.+\]|[\w.)][*+?{]", literal):
            return []
        with without_warnings():
            tree = _parser.parse(literal)
    except (re.error, ValueError, OverflowError, RecursionError):
        return []
    return [_spell(tree, rng, {}) for _ in range(_EACH)]


def _spell(tree: Any, rng: Rng, groups: dict[int, str]) -> str:
    text = ""
    for operation, argument in tree:
        name = str(operation)
        if name == "LITERAL":
            text += chr(argument)
        elif name in ("IN", "ANY", "NOT_LITERAL"):
            text += rng.pick(_members(argument) if name == "IN" else string.ascii_lowercase)
        elif name == "BRANCH":
            text += _spell(rng.pick(argument[1]), rng, groups)
        elif name == "SUBPATTERN":
            groups[argument[0]] = _spell(argument[3], rng, groups)
            text += groups[argument[0]]
        elif name == "GROUPREF":
            text += groups.get(argument, "")
        elif name.endswith("_REPEAT"):
            least, most, part = argument
            piece = ""
            for _ in range(min(rng.between(least, min(most, least + 4)), _LONGEST)):
                piece += _spell(part, rng, groups)
                if not piece or len(piece) >= _LONGEST:
                    break
            text += piece
    return text[:_LONGEST]


def _members(parts: list[tuple[Any, Any]]) -> str:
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
                re.findall(pattern.upper() if "NOT" in str(argument) else pattern, _CHARACTERS)
            )
    return ("".join(c for c in _CHARACTERS if c not in found) if negated else found) or " "
