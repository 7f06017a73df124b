"""Reading the user's own scores and labels."""

import csv
import math
import re
from collections.abc import Iterator
from typing import Any

from scg.errors import InputError
from scg.formats.files import FilePath, Row, json_values, read_lines

_TRUE = ("true", "t", "yes", "y", "pass", "passed", "correct")
_FALSE = ("false", "f", "no", "n", "fail", "failed", "incorrect", "wrong")
_DELIMITERS = ",;\t|"
_MOST_TITLE_ROWS = 50

_Cells = tuple[str, Any, Any, Any]  # place, score, correct, task_id


def read_table(path: FilePath) -> tuple[list[float], list[bool]]:
    """Read the `score` and `correct` columns of a CSV, TSV or JSON Lines file."""
    # The two columns are ASCII, so whatever code page the others are in does not matter.
    lines = list(read_lines(path, errors="replace"))
    is_json = re.match(r"\s*(\{|\[\s*[{\]])", "".join(lines[:_MOST_TITLE_ROWS]))
    cells = list(_json_cells(path, lines) if is_json else _csv_cells(path, lines))
    if not cells:
        raise InputError(f"{path} has no rows. Add a row for each problem.")
    _check_decimal_marks(cells)
    _check_repeats(cells)
    rows = [(_score(where, score), _correct(where, correct)) for where, score, correct, _ in cells]
    return [score for score, _ in rows], [correct for _, correct in rows]


def _json_cells(path: FilePath, lines: list[str]) -> Iterator[_Cells]:
    for where, value in json_values(path, iter(lines)):
        row = Row(where, value)
        yield where, row.require("score"), row.require("correct"), row.get("task_id")


def _csv_cells(path: FilePath, lines: list[str]) -> Iterator[_Cells]:
    start, delimiter, header = _header(path, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    score, correct = header.index("score"), header.index("correct")
    try:
        for cells in reader:
            where = f"{path}, line {start + reader.line_num}"
            if not "".join(cells).strip() or _names(cells) == header:
                continue
            if "".join(cells[len(header) :]).strip():
                raise InputError(
                    f"{where} has {len(cells)} cells under {len(header)} headings. Put quotes "
                    f"around any value that has {delimiter!r} in it."
                )
            cells += [""] * (len(header) - len(cells))
            task = cells[header.index("task_id")].strip() if "task_id" in header else None
            yield where, cells[score], cells[correct], task or None
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start + reader.line_num}: not valid CSV ({error}). Check its quotes, "
            "or keep only the `score` and `correct` columns."
        ) from None


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lstrip("\ufeff# ").lower() for cell in cells]


def _header(path: FilePath, lines: list[str]) -> tuple[int, str, list[str]]:
    """Find the row that names both columns. Whatever splits it so is the delimiter."""
    for index, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            cells = csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True)
            header = _names(next(cells))
            if header.count("score") == header.count("correct") == 1:
                return index + 1, delimiter, header
    first = next(line.strip() for line in lines if line.strip())
    raise InputError(
        f"{path} has no header with one `score` and one `correct` column; it starts with "
        f"{first[:60]!r}. Add a first line such as: score,correct"
    )


def _check_repeats(cells: list[_Cells]) -> None:
    seen = set()
    for where, *_, task in cells:
        if task is not None and str(task) in seen:
            raise InputError(
                f"{where}: the task {task!r:.40} has an earlier row. Samples of one problem are "
                "not independent: keep one row for each, that of the answer which would be served."
            )
        seen.add(str(task))


def _check_decimal_marks(cells: list[_Cells]) -> None:
    """Refuse "1,234" beside "0.5", where the comma may separate thousands."""
    texts = [(where, score) for where, score, *_ in cells if isinstance(score, str)]
    commas = [(where, score) for where, score in texts if "," in score]
    grouped = all(re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", score) for _, score in commas)
    if commas and (grouped or any("." in score for _, score in texts)):
        raise InputError(
            f"{commas[0][0]}: the comma in {commas[0][1]!r} could mark decimals or thousands. "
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


def _correct(where: str, cell: Any) -> bool:
    word, number = str(cell).strip().lower(), _number(cell)
    if word not in _TRUE + _FALSE and number not in (0, 1):
        raise InputError(
            f"{where}: `correct` is {_shown(cell)}. Write true or false, yes or no, pass or fail, "
            "or 1 or 0."
        )
    return word in _TRUE or number == 1


def _number(cell: Any) -> float:
    text = str(cell).strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _shown(cell: Any) -> str:
    return f"{cell!r:.40}" if str(cell).strip() else "empty"
