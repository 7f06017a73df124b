"""Problems in one language, each with the Python problem that gives it a suite."""

import re

from msgspec.structs import replace

from scg.datasets.problems import ProblemSet
from scg.errors import InputError
from scg.files.reading import FilePath
from scg.prompts.tasks import parse_task
from scg.records import Problem
from scg.source.languages.names import title
from scg.store.shelf import Shelf, ShelfMap


def in_language(problems: ProblemSet, language: str | None, path: FilePath) -> ProblemSet:
    """The problems in that language; or, if all are in Python, the same tasks set in it."""
    present = sorted({problem.task.language for problem in problems.problems})
    listing = " and ".join(map(title, present))
    if language is None and len(present) > 1:
        raise InputError(f"{path} has problems in {listing}. Choose one with --language.")
    if language is None or present == [language]:
        return problems
    if language in present:
        others = {p.task_id: p.task.language for p in problems.problems}
        others = {task: f"it is in {title(x)}" for task, x in others.items() if x != language}
        kept = Shelf(problem for problem in problems.problems if problem.task_id not in others)
        return replace(problems, problems=kept, skipped=problems.skipped | others)
    if present != ["python"]:
        raise InputError(
            f"{path} has problems in {listing}, which cannot judge code in {title(language)}. "
            f"Give problems in {title(language)} or in Python."
        )
    return replace(problems, problems=Shelf(_set_in(p, language) for p in problems.problems))


def _set_in(original: Problem, language: str) -> Problem:
    task = parse_task(original.task.prompt, language, scripts=original.task.script)
    return Problem(
        task_id=original.task_id,
        task=task,
        entry_point=original.entry_point,
        references=(),
        comparison=task.comparison,
        checker=original.checker,
        original=original,
    )


def with_originals(problems: ProblemSet, originals: ProblemSet, path: FilePath) -> ProblemSet:
    """Give each problem the Python problem of the same number, or else of the same name."""
    if any(problem.task.language == "python" or problem.original for problem in problems.problems):
        raise InputError(
            "--reference is for problems in another language, and these have Python references "
            "of their own. Drop it."
        )
    by_number = ShelfMap[str, Problem]()
    for original in originals.problems:
        if original.task.language != "python":
            raise InputError(
                f"{path} has problems in {title(original.task.language)}. Give --reference "
                "problems in Python."
            )
        if first := by_number.get(_number(original.task_id)):
            raise InputError(
                f"{path} has {first.task_id} and {original.task_id}, which have one number. "
                "Give --reference a file of one benchmark."
            )
        by_number[_number(original.task_id)] = original
    paired = Shelf(_paired(p, by_number.get(_number(p.task_id))) for p in problems.problems)
    if not any(problem.original for problem in paired):
        raise InputError(
            f"No task of {path} has the number of a problem such as {paired[0].task_id}. Give "
            "--reference the Python benchmark that the problems were translated from."
        )
    return replace(problems, problems=paired)


def _number(task_id: str) -> str:
    number = re.search(r"(?:^|[/_-])0*(\d+)$", task_id)
    return number[1] if number else task_id


def _paired(problem: Problem, original: Problem | None) -> Problem:
    if original is None or original.task.script:
        return problem
    return replace(problem, original=original, checker=problem.checker or original.checker)
