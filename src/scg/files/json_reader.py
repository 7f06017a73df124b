"""JSON Lines, or a JSON array of any size, one record at a time and each with its place.

The standard decoder does the parsing. Streaming parsers refuse the NaN, Infinity and long integers
that Python writes, and that benchmarks hold.
"""

import gzip
import io
import json
import os
import re
from collections.abc import Iterator
from typing import Any

from scg.errors import InputError
from scg.files import limits
from scg.files.text import FilePath, empty
from scg.values.encoding import decode

_PIECE = 2**20
_VISIBLE = re.compile(r"[^\s\ufeff]")  # joining files leaves byte order marks between values
_UNDECODED = re.compile("[\udc80-\udcff]")  # as the error handler "surrogateescape" marks a byte
# What is left after the error's place, if the text only stops inside a number, word or escape.
_STUMP = re.compile(r"[\w\\.+-]{0,12}\s*\Z")


class TornLine(InputError):
    """The last line of JSON Lines stops part way, as it does when its writer is killed."""

    def __init__(self, path: FilePath, where: str) -> None:
        super().__init__(f"{where}: not valid JSON, for the line is cut off. Mend or remove it.")
        self.path, self.where = path, where


class JsonReader:
    """Holds little more of the file than the record being read. `start` was read from it before."""

    def __init__(self, path: FilePath, file: io.TextIOWrapper, start: str = "") -> None:
        self._path, self._file = path, file
        self._text, self._at, self._line = start, 0, 1
        if not self._peek():
            raise empty(path)

    def records(self) -> Iterator[tuple[str, Any]]:
        """Yield each line of JSON Lines, or each item of an array, with its place in words."""
        empty_arrays = 0
        while mark := self._peek():
            line = self._line
            if mark != "[":
                where = f"{self._path}, line {line}"
                yield where, self._value(where, may_be_torn=mark == "{")
                continue
            self._at += 1
            count = 0
            while not self._take("]"):
                if count and not self._take(","):
                    fault = "lacks a comma" if self._peek() else "is cut off"
                    raise self._invalid(f"the array at line {line} {fault}")
                count += 1
                where = f"{self._path}, item {count} of the array at line {line}"
                yield where, self._value(where)
            if not count:
                empty_arrays += 1
                limits.EMPTY_ARRAYS.check(empty_arrays, self._path)

    def document(self) -> Any:
        """The one value that the file holds."""
        value = self._value(str(self._path))
        if self._peek():
            raise self._invalid("a second value, where the file should end")
        return value

    def _value(self, where: str, *, may_be_torn: bool = False) -> Any:
        self._peek()
        while True:
            try:
                value, end = _decode(self._text, self._at, where, unique_keys=True)
                break
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or _STUMP.match(error.doc, error.pos)
                if is_cut and self._read_more(where):
                    continue
                if is_cut and may_be_torn and "\n" not in self._text[self._at :].rstrip():
                    raise TornLine(self._path, where) from None
                cause, first = error.msg.removesuffix(" at"), self._line
                self._move(error.pos)
                if self._line > first:
                    cause += f", in the value that starts on line {first}"
                raise self._invalid(cause) from None
        if not self._text.isascii() and _UNDECODED.search(self._text, self._at, end):
            raise InputError(f"{where} is not UTF-8 text. Save the file as UTF-8.")
        self._move(end)
        return value

    def _peek(self) -> str:
        """Move to the next character that is not blank, and return it; "" at the end."""
        blank = 0
        while not (visible := _VISIBLE.search(self._text, self._at)):
            blank += len(self._text) - self._at
            limits.BLANK.check(blank, self._path)
            self._move(len(self._text))
            if not self._read_more(self._path):
                return ""
        self._move(visible.start())
        return visible[0]

    def _take(self, mark: str) -> bool:
        if self._peek() != mark:
            return False
        self._at += 1
        return True

    def _move(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _read_more(self, where: object) -> bool:
        """Double the unfinished text, so that trying a long record again takes linear time."""
        unfinished = self._text[self._at :]
        _check_size(unfinished, where)
        room = limits.RECORD.most + 1 - len(unfinished)
        more = self._file.read(min(max(len(unfinished), _PIECE), room))
        if isinstance(data := self._file.buffer, gzip.GzipFile):
            limits.check_unpacked(self._path, data.tell(), os.path.getsize(self._path))
        if more:
            self._text, self._at = unfinished + more, 0
        return bool(more)

    def _invalid(self, cause: str) -> InputError:
        there = self._text[self._at : self._at + 40].partition("\n")[0]
        if there.startswith("version https://git-lfs."):  # what a plain clone from the hub holds
            return InputError(f"{self._path} is a Git LFS pointer, not data. Run `git lfs pull`.")
        return InputError(
            f"{self._path}, line {self._line}: not valid JSON at {there!a} ({cause}). Mend it; or, "
            "if the file is an archive or a spreadsheet, unpack or export it as JSON Lines."
        )


def loads(text: str, where: str) -> Any:
    """Read JSON that a field holds as text. Raises `ValueError`.

    These are tests as Python dumped them, where the keys 1 and "1" of one input have become alike.
    """
    text = text.strip()
    _check_size(text, where)
    value, end = _decode(text, 0, where, unique_keys=False)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def _check_size(text: str, where: object) -> None:
    """Before decoding, since a value takes far more memory than its text."""
    limits.RECORD.check(len(text), where)
    if len(text) > limits.VALUES.most:
        limits.VALUES.check(sum(map(text.count, ",[{")), where)


class _LongInteger(int):
    """One that Python refuses to write in decimal. It prints as it was read, and is source too."""

    digits: str

    def __str__(self) -> str:
        return self.digits

    def __repr__(self) -> str:
        return hex(self)


def _decode(text: str, start: int, where: str, *, unique_keys: bool) -> tuple[Any, int]:
    """The value that starts there, and where it ends. Raises `JSONDecodeError` if none does."""

    def as_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = dict(pairs)
        if len(fields) == len(pairs):
            return fields
        for key, value in pairs:
            if value is not fields[key] and value != fields[key]:
                raise InputError(
                    f"{where}: the key {key!r:.40} is there twice, with different values. Keep one."
                )
        return fields

    def as_integer(digits: str) -> int:
        try:
            return int(digits)
        except ValueError:
            limits.DIGITS.check(len(digits.lstrip("-")), where)
        number = _LongInteger(decode(digits.encode()))
        number.digits = digits
        return number

    hook = as_object if unique_keys else None
    try:
        try:
            value, end = json.JSONDecoder(object_pairs_hook=hook).raw_decode(text, start)
        except json.JSONDecodeError:
            raise
        except ValueError:  # an integer is too long. A hook for every one would treble the time
            decoder = json.JSONDecoder(object_pairs_hook=hook, parse_int=as_integer)
            value, end = decoder.raw_decode(text, start)
    except RecursionError:
        raise limits.NESTING.error(where) from None
    if text.count("[", start, end) + text.count("{", start, end) > limits.NESTING.most:
        limits.NESTING.check(_depth(value), where)
    return value, end


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if type(each) in (list, dict)]:
        depth += 1
        level = [item for each in level for item in (each.values() if type(each) is dict else each)]
    return depth
