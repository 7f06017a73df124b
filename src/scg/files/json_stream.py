"""JSON Lines, or a JSON array of any size, one record at a time and each with its place."""

import json
import re
from collections.abc import Generator, Iterable, Iterator
from typing import Any

from scg.errors import InputError
from scg.files import limits
from scg.files.json_text import Gauge, is_cut_off, value_at
from scg.files.text import FilePath, empty

_SPACE = re.compile(r"[\s\ufeff]*")  # joining files leaves byte order marks between values
_AHEAD = 2**16  # characters in hand before a value is tried, so that no number is cut in two


class TornLine(InputError):
    """The last line of JSON Lines stops part way, as it does when its writer is killed."""

    def __init__(self, path: FilePath, where: str) -> None:
        super().__init__(f"{where}: not valid JSON, for the line is cut off. Mend or remove it.")
        self.path, self.where = path, where


def json_values(path: FilePath, pieces: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Yield each line of JSON Lines, or each item of an array, with its place in words."""
    text = _Cursor(path, pieces)
    if not text.peek():
        raise empty(path)
    unfilled = 0
    while mark := text.peek():
        if mark == "[":
            unfilled += (yield from _items(text)) == 0
            limits.EMPTY_ARRAYS.check(unfilled, path)
        else:
            yield (where := text.where), text.value(where, may_be_torn=mark == "{")


def json_document(path: FilePath, pieces: Iterable[str]) -> Any:
    """The one value that the file holds."""
    text = _Cursor(path, pieces)
    if not text.peek():
        raise empty(path)
    value = text.value(str(path))
    if text.peek():
        raise text.invalid("a second value, where the file should end")
    return value


def _items(text: "_Cursor") -> Generator[tuple[str, Any], None, int]:
    """Returns how many there were."""
    line, index = text.line, 0
    text.step()
    while (mark := text.peek()) != "]":
        if index:
            if mark != ",":
                raise text.invalid(
                    f"the array at line {line} {'lacks a comma' if mark else 'is cut off'}"
                )
            text.step()
            text.peek()
        index += 1
        where = f"{text.path}, item {index} of the array at line {line}"
        yield where, text.value(where)
    text.step()
    return index


class _Cursor:
    """A place in text that arrives in pieces. Only the record being read is held."""

    def __init__(self, path: FilePath, pieces: Iterable[str]) -> None:
        self.path, self.line = path, 1
        self._pieces = iter(pieces)
        self._text, self._at = "", 0
        self._dropped = 0  # characters of the first line in hand that came before `_text`

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}"

    def invalid(self, cause: str, line: int | None = None) -> InputError:
        return InputError(
            f"{self.path}, line {line or self.line}: not valid JSON ({cause}). Mend it, or give a "
            "JSON or JSON Lines file."
        )

    def step(self) -> None:
        self._at += 1

    def peek(self) -> str:
        """Move to the next character that is not blank, and return it; "" at the end."""
        blank = 0
        while space := _SPACE.match(self._text, self._at):
            blank += space.end() - self._at
            self._move(space.end())
            limits.BLANK.check(blank, self.path)
            if len(self._text) - self._at >= _AHEAD or (piece := next(self._pieces, None)) is None:
                break
            self._extend([piece])
        return self._text[self._at : self._at + 1]

    def value(self, where: str, *, may_be_torn: bool = False) -> Any:
        try:
            try:
                value, end = value_at(self._text, self._at, where)
            except json.JSONDecodeError as error:
                if not is_cut_off(error):
                    raise
                self._read_to_its_end(where)
                value, end = value_at(self._text, self._at, where)
        except json.JSONDecodeError as error:
            if may_be_torn and self._is_torn(where):
                raise TornLine(self.path, where) from None
            raise self._explained(error) from None
        self._move(end)
        return value

    def _read_to_its_end(self, where: str) -> None:
        gauge, more = Gauge(where), []
        piece: str | None = self._text[self._at :]
        while piece is not None and not gauge.ends_in(piece):
            more.append((piece := next(self._pieces, None)) or "")
        self._extend(more)

    def _is_torn(self, where: str) -> bool:
        rest = self._text[self._at :].rstrip()
        if "\n" in rest:
            return False
        try:
            value_at(rest, 0, where)
        except json.JSONDecodeError as error:
            return is_cut_off(error) and not any(map(str.strip, self._pieces))
        return False

    def _explained(self, error: json.JSONDecodeError) -> InputError:
        below = self._text.count("\n", self._at, error.pos)
        column = error.colno + (self._dropped if error.lineno == 1 else 0)
        began = f", in the value that starts on line {self.line}" if below else ""
        return self.invalid(f"{error.msg}: column {column}{began}", self.line + below)

    def _move(self, to: int) -> None:
        self.line += self._text.count("\n", self._at, to)
        self._at = to

    def _extend(self, pieces: list[str]) -> None:
        newline = self._text.rfind("\n", 0, self._at)
        self._dropped = self._at - newline - 1 + (self._dropped if newline < 0 else 0)
        self._text, self._at = "".join([self._text[self._at :], *pieces]), 0
