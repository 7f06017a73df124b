"""The numbers and strings that the reference and the prompt mention, or describe by a pattern."""

import ast
import re
from typing import NamedTuple

from scg.inputs.patterns import flags_of, spelled
from scg.source.functions import parse
from scg.values.rng import Rng

_QUOTED = re.compile(r"""(?<![\w'"])(['"`])([^'"`\n]{1,24})\1(?![\w'"])""")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,18}(?![\w]|\.\d)")
_LONGEST = 30
_EACH = 4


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
    rng, flags = Rng(literal), flags_of(literal)
    return [] if flags is None else [spelled(literal, flags, rng) for _ in range(_EACH)]
