"""The layouts of a samples file, each brought to one row a sample or a Batch request."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from scg.datasets import mercury
from scg.datasets.edits import INSTRUCTIONS
from scg.datasets.problems import ProblemSet
from scg.datasets.task_ids import task_key
from scg.errors import InputError, require_format
from scg.files import limits
from scg.files.folders import shards
from scg.files.json_reader import TornLine
from scg.files.reading import FilePath, Row, read_records
from scg.store.shelf import Shelf

FORMAT = 1
TEXT_KEYS = ("solution", "completion", "generation", "response")


def is_batch(row: Row) -> bool:
    return "custom_id" in row and not row.has("task_id") and ("response" in row or "error" in row)


def task_of(row: Row) -> str:
    return row.identifier("custom_id" if is_batch(row) else "task_id")


def sample_rows(path: FilePath, problems: ProblemSet, warnings: list[str]) -> Shelf[Row]:
    """The rows within the limits. A torn last line after whole ones becomes a warning.

    All are counted before code is looked for in any, which takes far longer.
    """
    rows = Shelf[Row]()
    counts: Counter[str] = Counter()
    others = [each for each in INSTRUCTIONS if problems.instruction not in (None, each)]
    left_out = 0
    try:
        for number, row in enumerate(_rows(path, problems), 1):
            if others and str(row.get("instruction")).strip().lower() in others:
                left_out += 1
                continue
            counts[task := task_key(task_of(row))] += 1
            limits.SAMPLES.check(number, path)
            limits.SAMPLES_OF_TASK.check(counts[task], path)
            limits.PROBLEMS.check(len(counts), path)
            _check_format(row)
            rows.add(row)
    except TornLine as torn:
        if not counts or torn.path != shards(path)[-1]:
            raise
        warnings.append(f"{torn.where} is cut off, so that sample is left out.")
    if left_out:
        said = f"{path}: {left_out:,} of the samples answer the {others[0]} instruction"
        if not rows:
            raise InputError(f"{said}, and there are no others. Pass --instruction {others[0]}.")
        warnings.append(f"{said}, and are left out.")
    return rows


def with_tasks(rows: Sequence[Row], known: Container[str]) -> Iterator[tuple[str, Row]]:
    """Each row with its task's name. `known` holds the problems' keys.

    Batch ids must differ, so they may end in a sample's number. Such lines are put in its order:
    they come as they finish, and the first, which is served, must not tend to be the shortest.
    """
    if not (rows and is_batch(rows[0])):
        yield from ((task_of(row), row) for row in rows)
        return
    names = list(map(task_of, rows))
    # Beside ids that are plain names, `a_2` may be a task of its own that the problems lack.
    mark = (
        "#" if any(task_key(name) in known for name in names) else "[#:_|/-]{1,3}(?:sample[_-]?)?"
    )
    places = []
    for at, name in enumerate(names):
        parts = task_key(name) not in known and re.fullmatch(rf"(.+?){mark}(\d{{1,9}})", name)
        if parts and task_key(parts[1]) in known:
            places.append((int(parts[2]), at, parts[1]))
        else:
            places.append((0, at, name))
    yield from ((name, rows[at]) for _, at, name in sorted(places))


def _check_format(row: Row) -> None:
    """Other tools may mean something else by `format`. The rows that scg writes have a `setup`."""
    if row.has("setup") and isinstance(version := row.get("format"), int):
        require_format(row.where, version, FORMAT)


def _rows(path: FilePath, problems: ProblemSet) -> Iterator[Row]:
    values = read_records(path)
    first = next(values, None)
    if first is None:
        return
    if isinstance(first[1], list):
        # One more than there are problems is enough to refuse it.
        most = len(problems.problems) + len(problems.skipped)
        yield from _bigcode_rows(path, [first, *islice(values, most)], problems)
        return
    for where, value in chain([first], values):
        row = Row(where, value)
        if "eval" in row and "task_id" not in row:
            yield from _evalplus_rows(path, row)
        elif mercury.is_result_file(value):
            yield from mercury.sample_rows(path, value)
        elif row.has("question_id", "code_list"):  # as LiveCodeBench writes them
            task_id, codes = row.identifier("question_id"), row.require("code_list", list[str])
            yield from (Row(where, {"task_id": task_id, "solution": code}) for code in codes)
        elif is_batch(row) or any(key in row for key in TEXT_KEYS):
            yield row
        elif "canonical_solution" in row or "test_list" in row:
            raise row.error("this is a problem, not a sample. Give the model's answers as samples.")
        elif "custom_id" in row:
            raise row.error("this is a Batch request. Give the batch's output file.")
        else:
            raise row.error(
                f"no code found (keys: {row.listing()}). A sample needs `task_id` and one of "
                f"{', '.join(TEXT_KEYS)}."
            )


def _evalplus_rows(path: FilePath, results: Row) -> Iterator[Row]:
    for task_id, samples in results.require("eval", dict[str, list[dict[str, Any]]]).items():
        for index, sample in enumerate(samples, 1):
            yield Row(f"{path}, sample {index} of {task_id}", {"task_id": task_id} | sample)


def _bigcode_rows(
    path: FilePath, items: list[tuple[str, Any]], problems: ProblemSet
) -> Iterator[Row]:
    """Name the tasks of a file that holds only lists of programs, in the problems' order."""
    groups = [Row(where, {"item": item}).require("item", list[str]) for where, item in items]
    names = {problem.task_id: problem.entry_point for problem in problems.problems}
    order = problems.order or (*names, *problems.skipped)

    def matches(start: int) -> int:
        pairs = zip(order[start:], groups, strict=False)
        return sum(task in names and names[task] in "".join(group[:1]) for task, group in pairs)

    # The harness may have run a slice, as it does for MBPP. The functions' names show which.
    scores = [matches(start) for start in range(len(order) - len(groups) + 1)]
    best = max(scores, default=0)
    if len(scores) != 1 and (2 * best <= len(groups) or scores.count(best) > 1):
        amount = len(groups) if scores else f"over {len(order)}"
        raise InputError(
            f"{path} has generations for {amount} unnamed tasks, which cannot be lined up "
            f"with the {len(order)} problems. Give the problems that they were made from."
        )
    for task_id, (where, _), group in zip(order[scores.index(best) :], items, groups, strict=False):
        yield from (Row(where, {"task_id": task_id, "solution": code}) for code in group)
