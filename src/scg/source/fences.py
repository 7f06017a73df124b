"""Markdown's fenced blocks, in a prompt or a reply.

Stored gates depend on just what is taken for a fence, so a Markdown library cannot do this. Nor
would one accept what models write: a fence that opens in a sentence, or closes on a line of code.
"""

import re
import textwrap
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scg.source.languages.names import LANGUAGES
from scg.source.syntax import parse

_OPENING = re.compile(
    r"(?m)(?:^[ \t]*(?P<fence>`{3,}+|~{3,}+)|(?<!`)(?P<inline>`{3,}+)(?=[\w+]+[ \t]*\r?$))"
    r"[ \t]*(?P<label>[\w+#.-]*)[^\n`]{0,200}\n"
)
# Python's keywords show where its code starts, so that may be on the fence's own line.
_PYTHON_OPENING = re.compile(
    r"(?m)(?:^[ \t]*(?P<fence>`{3,}|~{3,})|(?<!`)(?P<inline>`{3,}+)(?=(?i:py)|[ \t]*\r?$))"
    r"[ \t]*+(?:(?=def |import |from )|(?P<label>[\w+#.-]*)"
    r"(?:[ \t]+(?=def |import |from )|[^\n`]{0,200}(?:\n|\Z)))"
)
_PYTHON_LABEL = re.compile(r"(?i)i?py(thon)?[\d.]*")
# Every attempt parses the text again, so a limit keeps a degenerate reply from taking minutes.
MOST_ATTEMPTS = 50


class Fence(NamedTuple):
    code: str
    start: int
    labelled: bool = False  # it names the language
    closed: bool = True

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.code)


def fences(text: str, language: str, start: int = 0) -> Iterator[Fence]:
    """Yield the blocks that name this language or none. The last may be unclosed."""
    pattern = _PYTHON_OPENING if language == "python" else _OPENING
    while opening := pattern.search(text, start):
        fence, label, first = opening["fence"] or opening["inline"], opening["label"], opening.end()
        mark = f"{fence}{fence[0]}*+"
        closer = re.compile(rf"(?m)^[ \t]*{mark}|(?<!{fence[0]}){mark}[ \t]*\r?$")
        closings = closer.finditer(text, first)
        closing = next(closings, None)
        end, start = closing.span() if closing else (len(text), len(text))
        if label and not _names(label, language):
            continue
        if language == "python" and _stops_in_string(text[first:end]):
            later = islice(closings, MOST_ATTEMPTS)
            whole = (each.span() for each in later if _parses(text[first : each.start()]))
            end, start = next(whole, (end, start))
        yield Fence(text[first:end], first, bool(label), closing is not None)


def without_fences(text: str, *, only_labelled: bool = False) -> str:
    """The prose of an answer, without the code that it quotes."""
    label = r"\w+\n" if only_labelled else ""
    return re.sub(rf"(?s)```{label}.*?(```|\Z)", "", text)


def dedented(code: str) -> str:
    return textwrap.dedent(code.replace("\r\n", "\n"))


def _names(label: str, language: str) -> bool:
    if label.lower() == "code" or (label.lower(), language) == ("c", "cpp"):
        return True
    if language == "python":
        return _PYTHON_LABEL.fullmatch(label) is not None
    return label.lower() in LANGUAGES[language].spellings


def _stops_in_string(code: str) -> bool:
    """Whether the fence that seems to close this Python is part of a docstring."""
    return (code.count('"""') + code.count("'''")) % 2 == 1 and not _parses(code)


def _parses(code: str) -> bool:
    return bool(parse(code) or parse(dedented(code)))
