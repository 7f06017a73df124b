"""The numbers and strings that the reference and the prompt mention, or describe by a pattern."""

import ast
import datetime
import re
import string
from re import _parser  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from scg.source.functions import parse
from scg.values.parsing import without_warnings
from scg.values.rng import Rng

_QUOTED = re.compile(r"""(?<![\w'"])(['"`])([^'"`\n]{1,24})\1(?![\w'"])""")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,18}(?![\w]|\.\d)")
_LONGEST = 30

_EACH, _LONGEST_MATCH = 4, 80
_CHARACTERS = string.ascii_letters + string.digits + " .,-_@/:"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}


class Constants(NamedTuple):
    ints: list[int]
    floats: list[float]
    strings: list[str]
    coded: tuple[int, ...] = ()  # the integers that stand in the code
    matches: tuple[str, ...] = ()  # of the code's regular expressions and date formats


def harvest(sources: list[str], prompt: str) -> Constants:
    found: list[object] = []
    for source in sources:
        nodes = list(ast.walk(parse(source)))
        prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        prose |= {id(node.msg) for node in nodes if isinstance(node, ast.Assert)}
        prose |= {id(n) for node in nodes if isinstance(node, ast.Raise) for n in ast.walk(node)}
        found += [n.value for n in nodes if isinstance(n, ast.Constant) and id(n) not in prose]
    coded = tuple(dict.fromkeys(value for value in found if type(value) is int))
    literals = dict.fromkeys(value for value in found if type(value) is str and len(value) < 300)
    matches = tuple(dict.fromkeys(text for literal in literals for text in matching(literal)))
    found += [match[2] for match in _QUOTED.finditer(prompt)]
    found += map(int, _NUMBER.findall(prompt))
    strings = [value for value in found if type(value) is str and value]
    # The literal parts of a regular expression or a table are what an input must contain.
    strings += [part for text in strings for part in re.findall(r"\w+|\S", text[:200])]
    return Constants(
        list(dict.fromkeys(v for v in found if type(v) is int)),
        list(dict.fromkeys(v for v in found if type(v) is float and 1e-3 < abs(v) < 1e15)),
        list(dict.fromkeys(text for text in strings if len(text) <= _LONGEST)),
        coded,
        matches,
    )


def matching(literal: str) -> list[str]:
    """A few matches, if the literal reads as a date format or a regular expression.

    Mutation almost never hits on one, and all functions that only ever fail to match look alike.
    """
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
            for _ in range(min(rng.between(least, min(most, least + 4)), _LONGEST_MATCH)):
                piece += _spell(part, rng, groups)
                if not piece or len(piece) >= _LONGEST_MATCH:
                    break
            text += piece
    return text[:_LONGEST_MATCH]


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
