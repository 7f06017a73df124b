"""Python values written in the middle of a sentence."""

import ast
import re
from collections.abc import Collection, Iterator
from itertools import islice

from scg.source.asserts import BUILTINS
from scg.source.names import used
from scg.source.syntax import expression

_STRING = r"""[rb]?(?:"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')"""
_PIECE = re.compile(rf"{_STRING}|[()\[\]{{}}]")
_ATOM = re.compile(rf"{_STRING}|[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?|[A-Za-z_]\w*")
# The value is over when the sentence ends or an explanation starts, but not at a condition.
_VALUE_ENDS = re.compile(
    r"[`*]*(?:[.,;]?[ \t]*(?:$|#)|[.;]\s|,? +\(?(?!(?:if|when|unless|or|times|plus|x)\b)[A-Za-z])",
    re.MULTILINE,
)
_LABEL = re.compile(r"(?:[\s,;`*]|\band\b)*(?:([A-Za-z_]\w*) *[=:]\s*)?")
_CONSTANTS = {"true": True, "false": False, "null": None}
# A served prompt may be anything, so the work that it can cause is bounded.
LONGEST = 10_000  # characters of one example
_MOST_MATCHES = 300
_MOST_ARGUMENTS = 20_000  # of all examples together

_Arguments = list[tuple[str | None, ast.expr]]  # each with its name, if it has one


def link_to_result(*, comment: str, other: str) -> re.Pattern[str]:
    """What stands between a call and its result: a sign, some words, or the `other` pattern."""
    return re.compile(
        rf"(?i)`?[ \t]*(?:(?:\r?\n[ \t]*)?(?:{comment})[ \t]*)?"
        r"(?:={1,2}>|-{1,2}>|[➞→⇒]|={1,3}|(?:should|must|will|would) (?:return|be|give|equal)\b"
        rf"|(?:returns?|gives|yields|equals|is)\b:?|{other})[ \t]*`?"
    )


def matches(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return islice(pattern.finditer(text), _MOST_MATCHES)


def bracket_end(text: str, start: int) -> int | None:
    """Return the offset after the bracket that closes the one at `start`."""
    depth = 0
    for piece in _PIECE.finditer(text, start, start + LONGEST):
        depth += (piece[0] in "([{") - (piece[0] in ")]}")
        if depth == 0:
            return piece.end()
    return None


def plain(source: str, known: Collection[str]) -> ast.expr | None:
    """Parse an expression that needs no names but `known` ones, and built-ins that it calls.

    A bare `list` or `max` in a sentence is a word, not a value.
    """
    node = expression(re.sub(rf"({_STRING})|\b(true|false|null)\b", _spell_constant, source))
    if node is None:
        return None
    parts = list(ast.walk(node))
    if any(isinstance(part, ast.Constant) and part.value is ... for part in parts):
        return None
    called = used(part.func for part in parts if isinstance(part, ast.Call))
    return (
        node if all(name in known or name in called & BUILTINS for name in used([node])) else None
    )


def _spell_constant(match: re.Match[str]) -> str:
    return match[1] or repr(_CONSTANTS[match[2]])


def atom_end(text: str, start: int) -> int | None:
    """Return the offset after the number, string, name, call or bracket at `start`."""
    atom = _ATOM.match(text, start)
    end = atom.end() if atom else start
    if text.startswith(("(", "[", "{"), end):
        return bracket_end(text, end)
    return end if atom else None


def value_at(text: str, start: int, known: Collection[str]) -> ast.expr | None:
    """Read the result that a sentence states at `start`."""
    line = text[start : start + LONGEST].partition("\n")[0].rstrip(" \t\r.,;`")
    # In "19 - 5 - 6 = 8" the result comes after the working.
    if working := re.fullmatch(r"[-+*/()\d. ]+= *(-?[\d.]+)", line):
        line = working[1]
    whole = plain(line, known)
    if whole is not None and not isinstance(whole, ast.Compare | ast.BoolOp | ast.IfExp):
        return whole
    end = atom_end(text, start)
    if end is None or not _VALUE_ENDS.match(text, end):
        return None
    return plain(text[start:end], known)


def arguments_after(
    pattern: re.Pattern[str], text: str, known: Collection[str]
) -> Iterator[tuple[re.Match[str], _Arguments, int]]:
    """Yield each match, the "a = 1, b = [2]" or "1, [2]" that follows it, and where that ends."""
    count = 0
    for head in matches(pattern, text):
        arguments, end = _arguments_at(text, head.end(), known)
        if (count := count + len(arguments)) > _MOST_ARGUMENTS:
            return
        yield head, arguments, end


def _arguments_at(text: str, start: int, known: Collection[str]) -> tuple[_Arguments, int]:
    found: _Arguments = []
    while (head := _LABEL.match(text, start)) and (end := atom_end(text, head.end())):
        value = plain(text[head.end() : end], known)
        if value is None or (head[1] or "").lower() == "output":
            break
        found.append((head[1], value))
        start = end
    return found, start
