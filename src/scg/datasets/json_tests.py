"""What the contests' data sets share: starter code, and tests written in JSON."""

import textwrap
from functools import cache
from importlib.resources import files
from typing import Any

from scg.errors import Unusable
from scg.files import limits
from scg.files.row import Row
from scg.prompts.programs import as_class
from scg.prompts.starters import OWNER, Starter, plain_text, read_starter, result_type
from scg.prompts.tasks import parse_task
from scg.records import Module, Task
from scg.source.names import bound
from scg.source.syntax import parse

MOST_REFERENCES = 12


@cache
def sandbox_module(name: str, file: str) -> Module:
    """A file of this package, to be imported as `name` in the sandbox, which cannot read it."""
    return Module(name=name, source=files("scg.datasets").joinpath(f"{file}.py").read_text("utf-8"))


JSON_MODULE = sandbox_module("scg_json_tests", "json_tests_harness")
JSON_SETUP = "from math import inf, nan\nfrom scg_json_tests import matches as __matches__"


def columns(row: Row, tests: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    inputs, outputs = tests.get("inputs") or [], tests.get("outputs") or []
    if not isinstance(inputs, list) or not isinstance(outputs, list) or len(inputs) != len(outputs):
        raise Unusable("its `inputs` and `outputs` are not lists of one length")
    limits.TESTS.check(len(inputs), row.where)
    return inputs, outputs


def as_lines(value: Any) -> str:
    """Some tests give a text as the list of its lines."""
    lines = value if isinstance(value, list) else [value]
    text = "\n".join(" ".join(map(str, x)) if isinstance(x, list) else str(x) for x in lines)
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"


def task_of(statement: str, code: str, name: str) -> tuple[Task, Starter]:
    """The task is read back from the whole prompt, which is all that a live gate sees."""
    prompt = f"{plain_text(statement).strip()}\n\n{textwrap.dedent(code).strip()}\n".lstrip()
    task, starter = parse_task(prompt, scripts=True), read_starter(prompt)
    if task.entry_point != name or task.parameters is None:
        raise Unusable(f"its starter code does not end with an unfinished `{name}`")
    return task, starter or Starter(prompt, "", "", "", name, task.parameters, None)


def json_test(task: Task, starter: Starter, call: str, expected: str) -> str:
    """Source of an assert that a call gives a value, as far as JSON can tell."""
    rule, nodes = task.comparison, "Node" in (result_type(starter) or "")
    return (
        f"assert __matches__({call}, {expected}, {rule.abs_tol}, "
        f"any_order={rule.any_order}, nodes={nodes})"
    )


def example_tests(task: Task, starter: Starter) -> list[str]:
    return [json_test(task, starter, e.call, e.expected) for e in task.examples if e.expected]


def references_of(task: Task, name: str, solutions: list[str]) -> tuple[str, ...]:
    """The solutions that parse and define the entry point, in the form that the task has."""
    programs = [program for each in solutions if (program := _program(task, name, each))]
    if not programs:
        raise Unusable(f"it has no solution that is valid Python and defines `{name}`")
    return tuple(dict.fromkeys(programs))


def mended(solution: str) -> str:
    """Undo the margin and the escapes that a solution took on when it was copied from a page."""
    spaced = textwrap.dedent(solution.replace("\xa0", " ").expandtabs(4))
    unescaped = solution.replace('\\"', '"').replace("\\'", "'")
    return next(filter(parse, (solution, spaced, unescaped)), solution)


def _program(task: Task, name: str, solution: str) -> str | None:
    source = mended(solution)
    if task.owner:
        return as_class(source, task.owner, name)
    defined = bound(tree.body) if (tree := parse(source)) else set()
    if name not in defined and OWNER in defined:
        call = f"def {name}(*arguments):\n    return {OWNER}().{name}(*arguments)\n"
        return f"from typing import *\n{source}\n\n{call}"
    return source if name in defined else None
