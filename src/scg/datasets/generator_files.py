"""A folder of input generators, one Python file a task, that the user may read and edit."""

import hashlib
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from scg.datasets.problems import ProblemSet
from scg.errors import InputError
from scg.files.reading import FilePath, read_text
from scg.records import Problem
from scg.source.syntax import describe, parse_or_error
from scg.store.shelf import Shelf

_LONGEST_NAME = 150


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
