"""Source as tokens: enough to match brackets and to read literals.

Gates are calibrated on what is read with this, so it cannot be a library's, which an upgrade
would change.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_C_COMMENT = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_PATTERN = r"(?:[^/\\\n]|\\.)*+/"
# language -> comment, string, other text whose brackets do not count, name
_PARTS = {
    "cpp": (_C_COMMENT, _QUOTED, r'#[^\n]*|R"(?P<tag>\w*)\(', r"[^\W\d]\w*"),
    "java": (_C_COMMENT, rf'(?!""")(?:{_QUOTED})', r'"""(?s:.*?)"""|@\w+', r"[^\W\d][\w$]*"),
    "javascript": (
        _C_COMMENT,
        _QUOTED,
        r"`(?s:[^`\\]|\\.)*+`"
        r"|(?:(?<=[(,=:!&|])|(?<=[(,=:!&|?] )|(?<=return ))"
        r"/(?:\[(?:[^\]\\\n]|\\.){0,99}+\]|[^/\\\n]|\\.){1,300}+/",
        r"(?:[^\W\d]|\$)[\w$]*",
    ),
    "perl": (
        r"#[^\n]*",
        _QUOTED,
        rf"\$#|(?:s|tr|y)/{_PATTERN}{_PATTERN}"
        rf"|(?:m|qr|(?<=[(~])|(?<=~ )|(?<=split ))/{_PATTERN}",
        r"[$@%]?[^\W\d]\w*",
    ),
}
_NUMBER = r"0[xX][\da-fA-F]+[uUlL]*|(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[uUlLfFdDn]*"
# An escaped quote is one mark, so that a string which never ends is scanned only once.
_MARK = r"\\[\"'`/]|===|!==|=>|->|::|\*\*|&&|\|\||\+\+|--|[-+*/%=!<>]=|\S"
CLOSING = {"(": ")", "[": "]", "{": "}"}


class Token(NamedTuple):
    kind: str  # comment, string, other, number, name, mark, or end
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@cache
def _lexer(language: str) -> re.Pattern[str]:
    comment, string, other, name = _PARTS[language]
    return re.compile(
        f"(?P<comment>{comment})|(?P<string>{string})|(?P<other>{other})"
        f"|(?P<number>{_NUMBER})|(?P<name>{name})|(?P<mark>{_MARK})"
    )


def _tokens(source: str, language: str) -> Iterator[Token]:
    # A pattern would look for the end of each raw string that has none, all through the source.
    raw = language == "cpp" and 'R"' in source
    last = {end[0]: end.start() for end in re.finditer(r'\)\w*"', source)} if raw else {}
    search, at = _lexer(language).search, 0
    while found := search(source, at):
        kind, (start, at) = found.lastgroup or "", found.span()
        if raw and found["tag"] is not None:
            if last.get(end := f'){found["tag"]}"', -1) >= at:
                at = source.index(end, at) + len(end)
            else:
                kind, at = "name", start + 1
        yield Token(kind, source[start:at], start)


def lex(source: str, language: str) -> list[Token]:
    """Every token but the comments, and one that marks the end."""
    found = _tokens(source, language)
    return [*(token for token in found if token.kind != "comment"), Token("end", "", len(source))]


def comments(source: str, language: str) -> list[Token]:
    return [token for token in _tokens(source, language) if token.kind == "comment"]


def partners(tokens: Sequence[Token]) -> dict[int, int]:
    """For each opening bracket, the index of the one that closes it, or of the end."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token.text in CLOSING:
            opened.append(index)
        elif opened and token.text == CLOSING[tokens[opened[-1]].text]:
            found[opened.pop()] = index
    return found | dict.fromkeys(opened, len(tokens) - 1)


def brace_depth(source: str, language: str) -> int:
    """How many more braces the source opens than it closes."""
    return sum((token.text == "{") - (token.text == "}") for token in lex(source, language))
