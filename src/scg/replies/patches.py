"""Unified diffs and search-and-replace blocks, as models write them.

A model seldom counts lines right, and libraries that read diffs go by those counts. Here a hunk is
placed by its text, and its line number only chooses among equal places.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scg.source.syntax import lines_of

_SEARCH_AND_REPLACE = re.compile(
    r"(?msi)^[ \t]*+[<-]{5,9} ?SEARCH>?[ \t\r]*+\n((?:(?!^[ \t]*+[<-]{5,9} ?SEARCH).)*?)"
    r"^[ \t]*+={5,9}[ \t\r]*+\n((?:(?!^[ \t]*+[<-]{5,9} ?SEARCH).)*?)"
    r"^[ \t]*+[>+]{5,9} ?REPLACE\b"
)
_NUMBERS = re.compile(r"@@+ *-(\d{1,9})(?:,(\d{1,9}))? *\+\d+(?:,(\d{1,9}))?")
_FENCE = re.compile(r"(`{3,}|~{3,}) *(\w*)")
_FILE = re.compile(r"(?:\+\+\+|\*\*\* \w+ File:) +(\S*)")
_MOST_HUNKS = 1000


class Hunk(NamedTuple):
    lines: list[tuple[str, str]]  # a sign of " -+", and the text without its line ending
    near: int | None = None  # how many lines of the original file are said to come before it
    file: str = ""

    def side(self, signs: str) -> list[str]:
        return [text for sign, text in self.lines if sign in signs]


class Patch(NamedTuple):
    hunks: list[Hunk]
    spans: list[tuple[int, int]]  # where they stand in the reply
    is_diff: bool


def read_patch(reply: str) -> Patch | None:
    if blocks := list(_SEARCH_AND_REPLACE.finditer(reply)):
        hunks = [Hunk([*_signed("-", each[1]), *_signed("+", each[2])]) for each in blocks]
        return Patch(hunks, [each.span() for each in blocks], is_diff=False)
    found = [(hunk, span) for hunk, span in _diff(reply) if hunk.side("-+")]
    return Patch([h for h, _ in found], [s for _, s in found], is_diff=True) if found else None


def _signed(sign: str, text: str) -> list[tuple[str, str]]:
    return [(sign, line.rstrip("\r\n")) for line in lines_of(text)]


def _diff(reply: str) -> Iterator[tuple[Hunk, tuple[int, int]]]:
    rows = lines_of(reply)
    file, fence, at, start, end = "", "", 0, 0, 0
    hunk: Hunk | None = None
    left: list[int] | None = None  # old and new lines, by the hunk's own count
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        line, at = row.rstrip("\r\n"), at + len(row)
        mark, named = _FENCE.fullmatch(line.rstrip()), _FILE.match(line)
        is_header = line.startswith(("diff --git", "index ", "*** ")) and " = " not in line
        is_header |= line.startswith("--- ") and following.startswith("+++ ")
        is_header |= bool(named) and not (hunk and hunk.lines)
        is_over = left == [0, 0] and line in ("", "-- ")  # prose, or the signature of a mail
        # Within a fence, a line that lacks its sign can only be context.
        is_body = (line[:1] in " -+\\" or bool(fence)) and not line.startswith("@@")
        if hunk and is_body and not (mark or is_header or is_over):
            if line[:1] != "\\":  # "\ No newline at end of file"
                sign, text = (line[0], line[1:]) if line and line[0] in " -+" else (" ", line)
                hunk.lines.append((sign, text))
                left = left and [left[0] - (sign != "+"), left[1] - (sign != "-")]
            end = at
            continue
        if hunk:
            yield _without_blank_ends(hunk), (start, end)
        hunk, left, start = None, None, at
        if mark:
            fence = mark[1] if mark[2].lower() in ("diff", "patch", "udiff") else ""
        elif named:
            file = named[1]
        if numbers := _NUMBERS.match(line):
            left = [int(count or 1) for count in numbers.groups()[1:]]
            hunk = Hunk([], int(numbers[1]) - bool(left[0]), file)
        elif line.startswith("@@") or (fence and (mark or named)):
            hunk = Hunk([], None, file)
    if hunk:
        yield _without_blank_ends(hunk), (start, end)


def _without_blank_ends(hunk: Hunk) -> Hunk:
    """They may be the reply's own spacing, and no part of the file."""
    while hunk.lines and hunk.lines[-1] == (" ", ""):
        hunk.lines.pop()
    return hunk


def applied(patch: Patch, code: str) -> str | None:
    """The code afterwards, or None if the patch does not fit it.

    A diff may change other files too, such as the tests. The code is taken to be the first file
    whose hunks quote it, and all fit.
    """
    if len(patch.hunks) > _MOST_HUNKS:
        return None
    files: dict[str, list[Hunk]] = {}
    for hunk in patch.hunks:
        files.setdefault(hunk.file, []).append(hunk)
    for hunks in files.values():
        may_be_ours = len(files) == 1 or not code.strip() or any(h.side(" -") for h in hunks)
        if may_be_ours and (after := _applied(hunks, code, patch.is_diff)) is not None:
            return after
    return None


def _applied(hunks: list[Hunk], code: str, in_order: bool) -> str | None:
    ending = "\r\n" if "\r\n" in code else "\n"
    lines = [line.rstrip("\r\n") for line in lines_of(code)]
    growth = done = 0
    for hunk in hunks:
        old, new = hunk.side(" -"), hunk.side(" +")
        near = None if hunk.near is None else hunk.near + growth
        if not old:
            at = len(lines) if near is None else max(0, near)
        elif places := _places(lines, old):
            at = min(places, key=lambda at: (at < done, at if near is None else abs(at - near)))
            new = list(_rewritten(hunk, lines[at : at + len(old)]))
        elif not in_order and (text := "\n".join(lines)).count("\n".join(old)) == 1:
            lines = text.replace("\n".join(old), "\n".join(new)).split("\n")  # a part of a line
            continue
        else:
            return None
        lines[at : at + len(old)] = new
        growth += len(new) - len(old)
        done = at + len(new) if in_order else 0
    return "".join(line + ending for line in lines)


def _places(lines: list[str], wanted: list[str]) -> list[int]:
    """Where the lines stand as they are, or else with other space around them."""
    readings: list[Callable[[str], str]] = [str, str.rstrip, str.strip]
    for read in readings:
        have, want = list(map(read, lines)), list(map(read, wanted))
        starts = (at for at, line in enumerate(have) if line == want[0])
        if found := [at for at in starts if have[at : at + len(want)] == want]:
            return found
    return []


def _rewritten(hunk: Hunk, found: list[str]) -> Iterator[str]:
    """Context stays as the file has it. New lines move as far as the quoted ones had been moved."""
    quoted = zip((each for each in hunk.lines if each[0] != "+"), found, strict=True)
    removed = ((text, own) for (sign, text), own in quoted if sign == "-" and own.strip())
    theirs, ours = (line[: -len(line.lstrip())] if line else "" for line in next(removed, ("", "")))
    own_lines = iter(found)
    for sign, text in hunk.lines:
        if sign == "+":
            yield ours + text.removeprefix(theirs) if text and text.startswith(theirs) else text
        else:
            own = next(own_lines)
            yield from [own] if sign == " " else []
