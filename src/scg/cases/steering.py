"""Changes a case so that a comparison or a search that it met may come out the other way."""

import math
import re
from typing import Any

from scg.cases.calls import Case
from scg.cases.parts import Path, parts, replaced, scalars
from scg.cases.scalars import as_bytes, as_text, stretched
from scg.inputs.patterns import spelled
from scg.values.rng import Rng

_LONGEST = 600
_SEPARATORS = "-.,:/ _;|=@"


def steered(case: Case, had: Any, wanted: Any, rng: Rng) -> Case:
    """The code had one value and looked for another: a value, one of a list, or a pattern."""
    if type(wanted) is tuple:
        wanted = spelled(wanted[0], wanted[1], rng, wide=True)
    elif type(wanted) is list:
        wanted = rng.pick(wanted)
    elif rng.chance(0.3):  # either side of a comparison may come from the input
        had, wanted = wanted, had
    is_text = [type(each) in (str, bytes) for each in (had, wanted)]
    if all(is_text):
        return _with_text(case, as_text(had), as_text(wanted), rng)
    if any(is_text) or not all(abs(each) < 1e300 for each in (had, wanted)):
        return case
    return _with_number(case, had, wanted + rng.pick((0, 0, 0, 1, -1)), rng)


def _with_text(case: Case, had: str, wanted: str, rng: Rng) -> Case:
    texts = [(path, leaf) for path, leaf in scalars(case) if type(leaf) in (str, bytes)]
    holding = [(path, leaf) for path, leaf in texts if had.lower() in as_text(leaf).lower()]
    if not texts:
        return case
    path, leaf = rng.pick(holding or texts)
    text = as_text(leaf)
    starts = [found.start() for found in re.finditer(re.escape(had), text, re.IGNORECASE)]
    start = rng.pick(starts or [0])
    end = start + len(had) if starts else len(text)
    inside = rng.between(start, end)
    start, end = rng.pick(
        ((start, end), (start, end), (start, start), (end, end), (inside, inside))
    )
    new = (text[:start] + wanted + text[end:])[:_LONGEST]
    moved: Case = replaced(case, path, new if type(leaf) is str else as_bytes(new))
    return moved


def _with_number(case: Case, had: float, wanted: float, rng: Rng) -> Case:
    """The number may be an argument, or its length, or be spelt or coded in a text."""
    exact: list[tuple[Path, Any]] = []
    near: list[tuple[Path, Any]] = []
    is_whole = type(had) is int and type(wanted) is int
    for path, part in parts(case):
        cls = type(part)
        if cls is int or (cls is float and math.isfinite(part)):
            # A quotient moves by a factor, and a sum or a remainder by a difference.
            factor = wanted / had if had and abs(part) < 1e300 else 1
            moved = [part + wanted - had, part + wanted - had, part * factor]
            (exact if part == had else near).append((path, cls(rng.pick(moved))))
        if not (is_whole and path):
            continue
        if cls in (str, bytes, list) and len(part) == had and 0 <= wanted <= _LONGEST:
            exact.append((path, stretched(part, int(wanted), rng)))
        if cls in (str, bytes):
            for new in _respelt(as_text(part), int(had), int(wanted), rng):
                exact.append((path, new if cls is str else as_bytes(new)))
    if not (exact or near):
        return case
    steered_case: Case = replaced(
        case, *rng.pick(exact if exact and rng.chance(0.85) else near or exact)
    )
    return steered_case


def _respelt(text: str, had: int, wanted: int, rng: Rng) -> list[str]:
    found = []
    if runs := [run for run in re.finditer(r"[0-9]{1,18}", text) if int(run[0]) == had]:
        run = rng.pick(runs)
        found.append(text[: run.start()] + str(wanted).zfill(len(run[0])) + text[run.end() :])
    if 0 < wanted - had < 9:  # it may count a separator, or the parts that it leaves
        marks = [mark for mark in _SEPARATORS if had - text.count(mark) in (0, 1)]
        for mark in [rng.pick([mark for mark in marks if mark in text] or marks)] if marks else ():
            head, _, rest = text.partition(mark) if mark in text else ("a", "", text)
            found.append(head + f"{mark}1" * (wanted - had - (mark not in text)) + mark + rest)
    is_character = 0 <= wanted < 0x110000 and not 0xD800 <= wanted < 0xE000
    if is_character and 0 <= had < 0x110000 and chr(had) in text:
        at = rng.pick([at for at, letter in enumerate(text) if ord(letter) == had])
        found.append(text[:at] + chr(wanted) + text[at + rng.below(2) :])
    return found
