"""What a user gives in place of a problem's own: a folder of generators, and a file of rules."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from scg.datasets.problems import ProblemSet
from scg.datasets.task_ids import task_key
from scg.errors import InputError, require_format
from scg.files.reading import FilePath, read_json, read_text
from scg.records import Problem
from scg.source.syntax import describe, parse_or_error
from scg.store.shelf import Shelf

_LONGEST_NAME = 150
_RULES_FORMAT = 1  # It is left unstated, so that every key of the file is a task.


def generator_path(folder: FilePath, task_id: str) -> Path:
    """`APPS/7` is kept in `APPS+7.py`. No two tasks share a name, and none leaves the folder."""
    name = quote(task_id, safe="/", errors="surrogatepass").replace("/", "+")
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + hashlib.sha256(name.encode()).hexdigest()[:16]
    return Path(folder, f"{name}.py")


def with_generators(problems: ProblemSet, folder: FilePath | None) -> ProblemSet:
    """A task's file takes the place of its own generator. One without code removes that."""
    if folder is None:
        return problems
    if not Path(folder).is_dir():
        raise InputError(
            f"{folder} is not a folder. Give --generators the one that "
            "`scg fuzz --harness-model` wrote."
        )
    return replace(problems, problems=Shelf(_amended(each, folder) for each in problems.problems))


def _amended(problem: Problem, folder: FilePath) -> Problem:
    if problem.original is not None:  # the suite is the original's
        return replace(problem, original=_amended(problem.original, folder))
    path = generator_path(folder, problem.task_id)
    if not path.exists():
        return problem
    source = read_text(path)
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        raise InputError(f"{path} is not valid Python ({describe(tree)}). Correct or remove it.")
    return replace(problem, generator=source if tree.body else None)


def read_rules(path: FilePath, tasks: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Each task's rules, under its name as `tasks` spells it."""
    written = read_json(path)
    if isinstance(written, dict) and isinstance(written.get("format"), int):
        require_format(path, written.pop("format"), _RULES_FORMAT)
    try:
        written = msgspec.convert(written, dict[str, tuple[str, ...]])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            f"{path}: {error}. Rules are a JSON object from task ids to lists of rules, "
            "as in the rules.json that `scg fuzz` writes."
        ) from None
    spellings = {task_key(task): task for task in tasks}
    rules: dict[str, tuple[str, ...]] = {}
    for name, own in written.items():
        if (task := spellings.get(task_key(name.strip()))) is None:
            raise InputError(
                f"{path}: the problem file has no task {name!r:.60}. Remove it, or rename it."
            )
        if rules.setdefault(task, own) != own:
            raise InputError(f"{path} has two sets of rules for {task}. Keep one.")
    return rules
