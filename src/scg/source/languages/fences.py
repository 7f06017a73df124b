"""Fenced blocks of code in a prompt or a reply."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scg.source.languages.names import LANGUAGES

_OPENING = re.compile(
    r"(?m)(?:^[ \t]*(?P<fence>`{3,}+|~{3,}+)|(?<!`)(?P<inline>`{3,}+)(?=[\w+]+[ \t]*\r?$))"
    r"[ \t]*(?P<label>[\w+#.-]*)[^\n`]{0,200}\n"
)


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
    labels = (*LANGUAGES[language].spellings, "c" if language == "cpp" else "", "code", "")
    while opening := _OPENING.search(text, start):
        fence = opening["fence"] or opening["inline"]
        mark = f"{fence}{fence[0]}*+"
        closing = re.compile(rf"(?m)^[ \t]*{mark}|(?<!{fence[0]}){mark}[ \t]*\r?$").search(
            text, opening.end()
        )
        end, start = closing.span() if closing else (len(text), len(text))
        label, code = opening["label"].lower(), text[opening.end() : end]
        if label in labels and code.strip():
            yield Fence(code, opening.end(), bool(label), closing is not None)
