"""Reading the user's own scores and labels.

A misread row gives a false certificate, so whatever could be read in two ways is refused.
"""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

from scg.datasets.task_ids import task_key
from scg.errors import InputError
from scg.files import limits, parquet
from scg.files.folders import shards
from scg.files.json_reader import JsonReader
from scg.files.row import Row, plain_key
from scg.files.text import FilePath, empty, open_text

_WORDS = dict.fromkeys(("true", "t", "yes", "y", "pass", "passed", "correct"), True)
_WORDS |= dict.fromkeys(("false", "f", "no", "n", "fail", "failed", "incorrect", "wrong"), False)
_MOST_TITLE_ROWS = 50
_ROWS_TO_TELL_NAMES = 1000
_TASKS = ("task_id", "problem_id", "question_id")  # the first that a table has names its rows

_Cells = tuple[str, Any, Any, Any, Any]  # place, score, correct, task_id, group


class Table(NamedTuple):
    scores: list[float]
    correct: list[bool]
    named: bool  # every row has a task or a group, so repeats would have been seen
    grouped: int  # rows that were left out, since an earlier one has their group


def read_table(path: FilePath) -> Table:
    """Read the `score` and `correct` columns of a CSV, TSV, JSON Lines or Parquet file."""
    scores: list[float] = []
    labels: list[bool] = []
    tasks: dict[str, str] = {}
    first_comma, has_point, all_grouped = None, False, True
    groups, named, grouped = set(), True, 0
    for where, score, correct, task, group in chain.from_iterable(map(_cells, shards(path))):
        if task is not None:
            _note_task(where, task, tasks)
        if group := "" if group is None else str(group).strip().casefold():
            if group in groups:
                grouped += 1
                continue
            groups.add(group)
        elif task is None or not str(task).strip():
            named = False
        if isinstance(score, str):
            has_point |= "." in score
            if "," in score:
                first_comma = first_comma or f"{where}: the comma in {score!r:.40}"
                all_grouped &= bool(re.fullmatch(r"\s*-?[1-9]\d{0,2},\d{3}\s*", score))
        if first_comma and has_point:
            break
        scores.append(_score(where, score))
        labels.append(_correct(where, correct))
        limits.TABLE_ROWS.check(len(scores), path)
    # "1,234" beside "0.5", or with only its like.
    if first_comma and (has_point or all_grouped):
        raise InputError(
            f"{first_comma} could mark decimals or thousands. "
            "Write every score with a decimal point and no other separator."
        )
    if not scores:
        raise InputError(f"{path} has no rows. Add a row for each problem.")
    return Table(scores, labels, named, grouped)


def _cells(path: FilePath) -> Iterator[_Cells]:
    if parquet.is_parquet(path):
        yield from _record_cells(parquet.records(path))
        return
    # The two columns are ASCII, so the others may be in any code page, as Excel saves them.
    with open_text(path, "backslashreplace") as file:
        start = file.read(2**16)
        if re.match(r"\s*(\{|\[\s*[{\]])", start):
            yield from _record_cells(JsonReader(path, file, start).records())
        else:
            read_line = partial(file.readline, limits.TABLE_ROW.most + 1)
            yield from _csv_cells(
                path, chain(io.StringIO(start + read_line()), iter(read_line, ""))
            )


def _record_cells(records: Iterable[tuple[str, Any]]) -> Iterator[_Cells]:
    for where, value in records:
        row = Row(where, value)
        task = next((row.get(key) for key in _TASKS if row.has(key)), None)
        yield where, row.require("score"), row.require("correct"), task, row.get("group")


class _CsvRow(NamedTuple):
    number: int  # of its last line
    cells: list[str]
    lines: list[str]


def _csv_cells(path: FilePath, lines: Iterator[str]) -> Iterator[_Cells]:
    top = list(islice(lines, _MOST_TITLE_ROWS))
    start, delimiter, header = _header(path, top)
    rows = _csv_rows(path, chain(top[start:], lines), start, delimiter)
    first_rows = list(islice(rows, _ROWS_TO_TELL_NAMES))
    has_names = _have_row_names(first_rows, header, delimiter)
    columns = ["", *header] if has_names else header
    score, correct = columns.index("score"), columns.index("correct")
    task = next((columns.index(key) for key in map(plain_key, _TASKS) if key in columns), None)
    group = columns.index("group") if "group" in columns else None

    for number, cells, taken in chain(first_rows, rows):
        where = f"{path}, line {number}"
        ends = (line.split(delimiter) for line in (taken[0], taken[-1]))
        if len(taken) > 1 and all(len(e) == len(columns) and _fits(e, columns) for e in ends):
            raise InputError(
                f"{path}, lines {number - len(taken) + 1} to {number} look like rows of their own, "
                "but a quote joins them into one. Remove it, or keep only the `score` and "
                "`correct` columns."
            )
        if "score" in taken[0].lower() and _names(cells) == header:
            continue  # the header again, where files were joined
        if "".join(cells[len(columns) :]).strip():
            raise InputError(
                f"{where} has {len(cells)} cells under {len(header)} headings. If the first is "
                "the row's name, give it a heading (R's `write.csv` does). If not, put quotes "
                f"around any value that has {delimiter!r} in it."
            )
        # In these two layouts nothing shows which cell is the missing one.
        if len(cells) < len(columns) and (has_names or delimiter == " "):
            raise InputError(f"{where} has {len(cells)} of {len(columns)} cells. Add the others.")
        cells += [""] * (len(columns) - len(cells))
        task_id, group_id = (None if at is None else cells[at] for at in (task, group))
        yield where, cells[score], cells[correct], task_id, group_id


def _header(path: FilePath, lines: list[str]) -> tuple[int, str, list[str]]:
    """Find the row that names both columns. Whatever splits it so is the delimiter."""
    # R's space comes last, because a title may have both words in it.
    for delimiters in (",;\t|", " "):
        for number, line in enumerate(lines, 1):
            for delimiter in delimiters:
                cells = csv.reader([line[:100_000].strip(" \n")], **_dialect(delimiter))
                header = _names(next(cells))
                if header.count("score") == header.count("correct") == 1:
                    return number, delimiter, header
    first = next((line.strip() for line in lines if line.strip()), "")
    if not first and len(lines) < _MOST_TITLE_ROWS:
        raise empty(path)
    raise InputError(
        f"{path} has no header with one `score` and one `correct` column in its first "
        f"{_MOST_TITLE_ROWS} lines; it starts with {first[:60]!r}. If it is a spreadsheet or an "
        "archive, export or unpack it as CSV. If not, add a first line such as: score,correct"
    )


def _dialect(delimiter: str) -> dict[str, Any]:
    escape = "\\" if delimiter == " " else None  # R's `write.table` writes a quote as \"
    return {"delimiter": delimiter, "skipinitialspace": True, "escapechar": escape}


def _csv_rows(
    path: FilePath, lines: Iterable[str], start: int, delimiter: str
) -> Iterator[_CsvRow]:
    """The rows that are not blank. `start` lines came before them."""
    size, taken = 0, list[str]()

    def measured() -> Iterator[str]:
        nonlocal size
        for line in lines:
            size += len(line)
            limits.TABLE_ROW.check(size, path)
            taken.append(line)
            yield line

    reader = csv.reader(measured(), strict=True, **_dialect(delimiter))
    try:
        for count, cells in enumerate(reader, 1):
            limits.TABLE_ROWS.check(count, path)
            if "".join(cells).strip():
                yield _CsvRow(start + reader.line_num, cells, taken)
            size, taken = 0, []
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start + reader.line_num}: not valid CSV ({error}). Check its quotes, "
            "or keep only the `score` and `correct` columns."
        ) from None


def _have_row_names(rows: list[_CsvRow], header: list[str], delimiter: str) -> bool:
    """Whether each row starts with a name that has no heading, as R's `write.table` has it."""
    names = {row.cells[0] for row in rows if len(row.cells) == len(header) + 1}
    if len(names) < len(rows):  # some row has none, or another's
        return False
    if all(re.match(r'"\d+"', row.lines[0]) for row in rows):  # R's default
        return True
    # The extra cell could also be a last column with no heading, or what follows a decimal comma.
    score = header.index("score") + 1
    may_be_decimals = delimiter == "," and all(row.cells[score].isdigit() for row in rows)
    return not (may_be_decimals or all(_fits(row.cells, header) for row in rows))


def _fits(cells: list[str], columns: list[str]) -> bool:
    score, correct = cells[columns.index("score")], cells[columns.index("correct")]
    return math.isfinite(_number(score)) and _label(correct) is not None


def _names(cells: list[str]) -> list[str]:
    """Beside `score` itself, `_score` is another column."""
    written = [cell.strip().lstrip("\ufeff# ").lower() for cell in cells]
    exact = set(written)
    return [name if plain_key(name) in exact else plain_key(name) for name in written]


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
