"""Reading a set of problems, whatever its format."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from scg.datasets import apps, mercury, problem_rows
from scg.datasets.edits import INSTRUCTIONS, from_edit
from scg.datasets.language_rows import from_foreign
from scg.datasets.livecodebench import from_livecodebench
from scg.datasets.python_files import python_problems
from scg.datasets.task_ids import task_key
from scg.errors import InputError, Unusable
from scg.files import limits
from scg.files.folders import data_files
from scg.files.reading import FilePath, Row, read_records
from scg.prompts.tasks import parse_task
from scg.records import Problem
from scg.source.languages.names import language_of_task
from scg.store.shelf import Shelf

_SAMPLE_KEYS = ("solution", "completion", "generation", "response", "eval")
_EXPECTED = (
    "Give HumanEval, MBPP, EvalPlus, APPS, Mercury, HumanEval-X, MBXP, BigCodeBench, "
    "LiveCodeBench, LeetCodeDataset, ClassEval, CanItEdit or native problems, or a Python file or "
    "folder."
)
_LARGEST_BENCHMARK = 5000  # rows, in a split of APPS, whose 1.3 GB should not be copied to disk

_Reader = Callable[[Row, str], Problem]
_Identified = tuple[Row, str, _Reader]  # a row, its task, and the function that reads it


class ProblemSet(msgspec.Struct, frozen=True):
    problems: Sequence[Problem]
    skipped: dict[str, str] = {}  # task -> why it cannot be used
    order: tuple[str, ...] = ()  # every task, skipped or not, as in the file
    language_is_stated: bool = False  # by the user, and not taken from the problems
    instruction: str | None = None  # how edits are worded, if there are any


def read_problems(
    path: FilePath,
    instruction: str = "descriptive",
    from_python: Callable[[Path], Iterable[tuple[str, Problem | str]]] = python_problems,
) -> ProblemSet:
    """Read a problem file, a Python file, or a folder of Python files."""
    if instruction not in INSTRUCTIONS:
        raise InputError(f"There is no instruction {instruction!r}. Use descriptive or lazy.")
    folders = apps.problem_folders(Path(path))
    is_python = not folders and _is_python(Path(path))
    records = map(apps.folder_record, folders) if folders else read_records(path)
    every = from_python(Path(path)) if is_python else _from_rows(path, records, instruction)
    problems, skipped, order, wording = Shelf[Problem](), {}, [], None
    for task_id, found in every:
        order.append(task_id)
        if isinstance(found, str):
            skipped[task_id] = found
        else:
            problems.add(found)
            if found.task.before is not None:
                wording = str(instruction)
    if problems:
        return ProblemSet(problems, skipped, tuple(order), instruction=wording)
    for task_id, reason in skipped.items():
        raise InputError(
            f"{path} has no problem that can be used. {task_id}: {reason}. {_EXPECTED}"
        )
    if is_python:
        raise InputError(
            f"{path} has no public top-level function with a docstring, and no such method or "
            "class. Add a docstring to each that is to be a problem."
        )
    raise InputError(f"{path} holds no problems. {_EXPECTED}")


def _is_python(path: Path) -> bool:
    """A data set's folder may hold a script that loads it, and a package may hold data."""
    if not os.path.isdir(path):
        return path.suffix.lower() == ".py"
    return not data_files(path) or any(isinstance(x, Problem) for _, x in python_problems(path))


def _format_of(row: Row, instruction: str) -> tuple[str, _Reader]:
    """The row's task, and the function that reads it."""
    if "input_output" in row and row.has("question"):
        return apps.task_id(row), apps.from_apps
    if row.has("slug_name") and "solutions" in row:
        return row.identifier("slug_name"), mercury.from_mercury
    if row.has("question_content"):
        return row.identifier("question_id"), from_livecodebench
    if "before" in row and not row.has("prompt"):
        key = "full_name" if row.has("full_name") else "task_id"
        return row.identifier(key), partial(from_edit, instruction=instruction)
    if row.has("skeleton"):
        return row.identifier("task_id"), problem_rows.from_classeval
    if row.has("complete_prompt"):
        return row.identifier("task_id"), problem_rows.from_bigcodebench
    if row.has("completion", "entry_point") and ("starter_code" in row or "meta" in row):
        return row.identifier("task_id"), problem_rows.from_leetcode
    is_mbpp = row.has("test_list") and "code" in row
    is_tested = "prompt" in row and "test" in row
    if not (is_mbpp or is_tested or "canonical_solution" in row or "references" in row):
        raise row.error(_not_a_problem(row))
    task_id = row.identifier("task_id")
    language = row.language() or language_of_task(task_id) or "python"
    if language != "python" and not is_mbpp:
        return task_id, partial(from_foreign, language=language)
    if is_mbpp and (key := task_key(task_id)).isdigit():
        task_id = f"Mbpp/{key}"
    return task_id, problem_rows.from_mbpp if is_mbpp else problem_rows.from_native


def asks_for_scripts(source: FilePath, problems: ProblemSet) -> bool:
    """A live gate has only a prompt to go by, and must read each as calibration did."""
    if not any(problem.task.script for problem in problems.problems):
        return False
    for problem in problems.problems:
        task = problem.task
        if not task.script and parse_task(task.prompt, task.language, scripts=True).script:
            raise InputError(
                f"{source} has whole programs, and {problem.task_id} asks for a function without "
                "starter code. A gate could not tell such prompts apart. Calibrate each kind on "
                "its own, or end each function's prompt with its `def` line."
            )
    return True


def _from_rows(
    path: FilePath, records: Iterable[tuple[str, Any]], instruction: str
) -> Iterator[tuple[str, Problem | str]]:
    for row, task_id, read in _read_ahead(_identified(path, records, instruction)):
        try:
            group = row.get("group")
            group = None if group is None else str(group).strip()
            yield task_id, msgspec.structs.replace(read(row, task_id), group=group)
        except Unusable as reason:
            yield task_id, str(reason)
        except InputError as error:  # the parser of prompts does not know the place
            raise error if str(error).startswith(row.where) else row.error(str(error)) from None


def _read_ahead(rows: Iterator[_Identified]) -> Iterator[_Identified]:
    """A very long file is checked to its end early, since parsing its problems takes minutes."""
    yield from islice(rows, _LARGEST_BENCHMARK)
    yield from Shelf(rows)


def _identified(
    path: FilePath, records: Iterable[tuple[str, Any]], instruction: str
) -> Iterator[_Identified]:
    seen: dict[str, str] = {}
    for where, value in records:
        row = Row(where, value)
        task_id, read = _format_of(row, instruction)
        key = task_key(task_id)
        if key in seen:
            first = seen[key].removeprefix(f"{path}, ")
            raise row.error(
                f"{task_id} is already at {first}. Give each problem its own `task_id`."
            )
        seen[key] = where
        limits.PROBLEMS.check(len(seen), path)
        yield row, task_id, read


def _not_a_problem(row: Row) -> str:
    if "prompt" in row and "entry_point" in row:
        return "`canonical_solution` is missing. Add a reference under that key, or a `test`."
    if "question" in row and not ("task_id" in row and any(key in row for key in _SAMPLE_KEYS)):
        return (
            "`input_output` is missing. A problem with a `question` needs its tests under that "
            'key, as {"inputs": [...], "outputs": [...]}.'
        )
    if any(key in row for key in _SAMPLE_KEYS):
        return "this looks like a sample, not a problem. Pass the file with --samples."
    return f"not a known format of problem (keys: {row.listing()}). {_EXPECTED}"
