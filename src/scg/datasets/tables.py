"""Reading the user's own scores and labels."""

import csv
import math
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from scg.datasets.task_ids import task_key
from scg.errors import InputError
from scg.files import limits, parquet
from scg.files.folders import shards
from scg.files.json_stream import json_values
from scg.files.row import Row, plain_key
from scg.files.text import FilePath, empty, read_pieces, split_lines

_WORDS = dict.fromkeys(("true", "t", "yes", "y", "pass", "passed", "correct"), True)
_WORDS |= dict.fromkeys(("false", "f", "no", "n", "fail", "failed", "incorrect", "wrong"), False)
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 50
_TASKS = ("task_id", "problem_id", "question_id")  # the first that a table has names its rows

_Cells = tuple[str, Any, Any, Any]  # place, score, correct, task_id


def read_table(path: FilePath) -> tuple[list[float], list[bool]]:
    """Read the `score` and `correct` columns of a CSV, TSV, JSON Lines or Parquet file."""
    scores: list[float] = []
    labels: list[bool] = []
    tasks: dict[str, str] = {}
    marks = _DecimalMarks()
    for where, score, correct, task in chain.from_iterable(map(_cells, shards(path))):
        if task is not None:
            _note_task(where, task, tasks)
        marks.note(where, score)
        scores.append(_score(where, score))
        labels.append(_correct(where, correct))
        limits.TABLE_ROWS.check(len(scores), path)
    if not scores:
        raise InputError(f"{path} has no rows. Add a row for each problem.")
    marks.check()
    return scores, labels


def _cells(path: FilePath) -> Iterator[_Cells]:
    if parquet.is_parquet(path):
        return _record_cells(parquet.records(path))
    # The two columns are ASCII, so whatever code page the others are in does not matter.
    rest = read_pieces(path, errors="replace")
    first = next(rest)
    pieces = chain([first], rest)
    if re.match(r"\s*(\{|\[\s*[{\]])", first):
        return _record_cells(json_values(path, pieces))
    return _csv_cells(path, split_lines(path, pieces, limits.TABLE_ROW))


def _record_cells(records: Iterable[tuple[str, Any]]) -> Iterator[_Cells]:
    for where, value in records:
        row = Row(where, value)
        task = next((row.get(key) for key in _TASKS if row.has(key)), None)
        yield where, row.require("score"), row.require("correct"), task


def _csv_cells(path: FilePath, lines: Iterator[str]) -> Iterator[_Cells]:
    top = list(islice(lines, _MOST_TITLE_ROWS))
    start, delimiter, header = _header(path, top)
    score, correct = header.index("score"), header.index("correct")
    task = next((header.index(key) for key in map(plain_key, _TASKS) if key in header), None)
    name = os.fspath(path)

    def is_row(line: str) -> bool:
        cells = line.split(delimiter)
        fits = len(cells) == len(header) and math.isfinite(_number(cells[score]))
        return fits and _label(cells[correct]) is not None

    for number, cells, taken in _csv_rows(path, chain(top[start:], lines), start, delimiter):
        if len(taken) > 1 and is_row(taken[0]) and is_row(taken[-1]):
            raise InputError(
                f"{name}, lines {number - len(taken) + 1} to {number} look like rows of their own, "
                "but a quote joins them into one. Remove it, or keep only the `score` and "
                "`correct` columns."
            )
        if not "".join(cells).strip():
            continue
        where = f"{name}, line {number}"
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"{where} has {len(cells)} cells under {len(header)} headings. Put quotes "
                f"around any value that has {delimiter!r} in it."
            )
        padded = cells + [""] * (len(header) - len(cells))
        if "score" in padded[score].lower() and _names(cells) == header:
            continue  # the header again, where files were joined
        yield where, padded[score], padded[correct], None if task is None else padded[task]


def _csv_rows(
    path: FilePath, lines: Iterable[str], start: int, delimiter: str
) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each row's last line number, its cells, and the lines that it took up."""
    size, taken = 0, list[str]()

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            limits.TABLE_ROW.check(size := size + len(line), path)
            taken.append(line)
            yield line

    reader = csv.reader(measured(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for count, cells in enumerate(reader, 1):
            limits.TABLE_ROWS.check(count, path)
            yield start + reader.line_num, cells, taken
            size, taken = 0, []
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start + reader.line_num}: not valid CSV ({error}). Check its quotes, "
            "or keep only the `score` and `correct` columns."
        ) from None


def _names(cells: list[str]) -> list[str]:
    """Beside `score` itself, `_score` is another column."""
    written = [cell.strip().lstrip("\ufeff# ").lower() for cell in cells]
    exact = set(written)
    return [name if plain_key(name) in exact else plain_key(name) for name in written]


def _header(path: FilePath, lines: list[str]) -> tuple[int, str, list[str]]:
    """Find the row that names both columns. Whatever splits it so is the delimiter."""
    for index, line in enumerate(lines):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
            header = _names(next(cells))
            if header.count("score") == header.count("correct") == 1:
                return index + 1, delimiter, header
    first = next((line.strip() for line in lines if line.strip()), "")
    if not first and len(lines) < _MOST_TITLE_ROWS:
        raise empty(path)
    raise InputError(
        f"{path} has no header with one `score` and one `correct` column in its first "
        f"{_MOST_TITLE_ROWS} lines; it starts with {first[:60]!r}. Add a first line such as: "
        "score,correct"
    )


def _note_task(where: str, task: Any, seen: dict[str, str]) -> None:
    """`Mbpp/7` and `APPS/7` are two tasks, and a bare 7 may be either."""
    name = str(task).strip()
    key = task_key(name)
    benchmark = name.rpartition("/")[0].lower() if key.isdigit() else ""
    earlier = seen[key].split(" ") if key in seen else []
    if earlier and (not benchmark or benchmark in earlier or "" in earlier):
        raise InputError(
            f"{where}: the task {task!r:.40} has an earlier row. Samples of one problem are "
            "not independent: keep one row for each, that of the answer which would be served."
        )
    if key:
        seen[key] = " ".join([*earlier, benchmark])


class _DecimalMarks:
    """Refuses "1,234" beside "0.5", or with only its like, where the comma may mark thousands."""

    def __init__(self) -> None:
        self._first_comma: tuple[str, str] | None = None
        self._has_point = False
        self._all_grouped = True

    def note(self, where: str, score: Any) -> None:
        if not isinstance(score, str):
            return
        self._has_point |= "." in score
        if "," in score:
            self._first_comma = self._first_comma or (where, score)
            self._all_grouped &= bool(re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", score))
            if self._has_point:
                self.check()

    def check(self) -> None:
        if self._first_comma and (self._all_grouped or self._has_point):
            where, score = self._first_comma
            raise InputError(
                f"{where}: the comma in {score!r:.40} could mark decimals or thousands. "
                "Write every score with a decimal point and no other separator."
            )


def _score(where: str, cell: Any) -> float:
    score = _number(cell)
    if not math.isfinite(score):
        raise InputError(
            f"{where}: the score is {_shown(cell)}. Give a finite number; for an answer that has "
            "no score, give one below all the others."
        )
    return score


def _label(cell: Any) -> bool | None:
    word = _WORDS.get(str(cell).strip().lower())
    return {0.0: False, 1.0: True}.get(_number(cell)) if word is None else word


def _correct(where: str, cell: Any) -> bool:
    if (label := _label(cell)) is None:
        raise InputError(
            f"{where}: `correct` is {_shown(cell)}. Write true or false, yes or no, pass or fail, "
            "or 1 or 0."
        )
    return label


def _number(cell: Any) -> float:
    text = str(cell).strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _shown(cell: Any) -> str:
    return f"{cell!r:.40}" if str(cell).strip() else "empty"
