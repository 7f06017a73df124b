"""The values of number and string tokens."""

import math
import re
from typing import Any

from scg.source.languages.lexer import lex

UNKNOWN: Any = object()  # a value that only running the code would show

_ESCAPE = re.compile(
    r"\\(?:[xu]\{([\da-fA-F]{1,5})\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})|([0-7]{1,3}|.))"
)
_LETTERS = dict(zip("ntrfbv", "\n\t\r\f\b\v", strict=True))


def number_of(text: str) -> Any:
    if text[:2].lower() == "0x":
        return int(text.rstrip("uUlL"), 16) if len(text) < 100 else UNKNOWN
    digits = text.rstrip("uUlLfFdDn").replace("_", "")
    if not digits.isdigit() or text[-1] in "fFdD":
        return number if math.isfinite(number := float(digits)) else UNKNOWN
    if re.fullmatch("0[0-7]{1,30}", digits):
        return int(digits, 8)
    return int(digits) if len(digits) < 1000 else UNKNOWN


def string_of(text: str, language: str) -> Any:
    body = text[1:-1]
    if language == "perl" and text[0] == "'":
        return re.sub(r"\\([\\'])", r"\1", body)
    if language == "perl" and re.search(r"[$@][\w{]", re.sub(r"\\.", "", body)):
        return UNKNOWN  # it holds a variable
    body = _ESCAPE.sub(_unescaped, body)
    return body.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3]:
        return chr(int(digits, 16))
    return (
        chr(int(escape[4], 8)) if escape[4][0] in "01234567" else _LETTERS.get(escape[4], escape[4])
    )


def constants_in(source: str, language: str) -> list[Any]:
    """The numbers and strings that stand in the source."""
    tokens = lex(source, language)
    numbers = [number_of(token.text) for token in tokens if token.kind == "number"]
    strings = [string_of(token.text, language) for token in tokens if token.kind == "string"]
    return [value for value in numbers + strings if value is not UNKNOWN]
