"""APPS, as Hugging Face rows and as the original folders."""

import ast
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from scg.datasets import json_tests
from scg.datasets.apps_calls import call_based
from scg.datasets.problem_rows import contract_of, source_field
from scg.errors import Unusable
from scg.files import json_text, limits
from scg.files.row import Row
from scg.files.text import read_text
from scg.prompts.tasks import parse_task
from scg.records import Problem, Tests
from scg.source.syntax import parse, unparse
from scg.values.encoding import encode

_FILES = {
    "question": "question.txt",
    "solutions": "solutions.json",
    "input_output": "input_output.json",
    "starter_code": "starter_code.py",
    "checker": "checker.py",
    "generator": "generator.py",
}


def problem_folders(path: Path) -> list[Path]:
    """The problems in a split's folder, or the one that `path` is. Empty if it is neither."""
    if not path.is_dir():
        return []
    questions = [*path.glob(_FILES["question"]), *sorted(path.glob(f"*/{_FILES['question']}"))]
    limits.FILES.check(len(questions), path)
    return [question.parent for question in questions]


def folder_record(folder: Path) -> tuple[str, dict[str, str]]:
    """A problem's folder as the row that Hugging Face has for it."""
    row = {"problem_id": folder.resolve().name, "input_output": ""}
    for key, name in _FILES.items():
        if (file := folder / name).exists():
            row[key] = read_text(file, limits.RECORD)
    return str(folder), row


def task_id(row: Row) -> str:
    name = row.identifier(next((key for key in ("task_id", "id") if row.has(key)), "problem_id"))
    return f"APPS/{int(name)}" if re.fullmatch("[0-9]{1,9}", name) else name


def from_apps(row: Row, task_id: str) -> Problem:
    solutions, tests = _embedded(row, "solutions") or [], _embedded(row, "input_output") or {}
    if not (isinstance(solutions, list) and all(isinstance(each, str) for each in solutions)):
        raise row.error("`solutions` is not a list of programs. Correct it.")
    if not isinstance(tests, dict):
        raise row.error("`input_output` is not an object with `inputs` and `outputs`. Correct it.")
    solutions = [each for each in solutions if each.strip()][: json_tests.MOST_REFERENCES]
    problem = (call_based if tests.get("fn_name") else _script)(row, task_id, solutions, tests)
    return replace(
        problem,
        checker=source_field(row, "checker") or problem.checker,
        generator=source_field(row, "generator") or problem.generator,
        contract=contract_of(row) or problem.contract,
    )


def _embedded(row: Row, key: str) -> Any:
    """A field that holds JSON, as text or as it is."""
    value = row.get(key)
    if not isinstance(value, str):
        return value
    try:
        return json_text.loads(value, "the text") if value.strip() else None
    except ValueError as error:
        raise Unusable(f"its `{key}` cannot be read as JSON ({error})") from None


def _script(row: Row, task_id: str, solutions: list[str], tests: dict[str, Any]) -> Problem:
    task = parse_task(row.require("question", str), scripts=True)
    if not task.script:
        raise Unusable("its statement ends with a function, and its tests name no `fn_name`")
    inputs, outputs = json_tests.columns(row, tests)
    pairs = [(_text(given), _text(printed)) for given, printed in zip(inputs, outputs, strict=True)]
    pairs = pairs or [(example.call, example.expected or "") for example in task.examples]
    if not pairs:
        raise Unusable("it has no tests, and its statement shows no example")
    return Problem(
        task_id=task_id,
        task=task,
        entry_point="",
        references=tuple(dict.fromkeys(map(_runnable, solutions))),
        cases=Tests(
            inputs=tuple(encode((given,)) for given, _ in pairs),
            expected=tuple(encode(printed) for _, printed in pairs),
        ),
        comparison=task.comparison,
    )


def _text(value: Any) -> str:
    """Some tests give a text as the list of its lines."""
    lines = value if isinstance(value, list) else [value]
    text = "\n".join(" ".join(map(str, x)) if isinstance(x, list) else str(x) for x in lines)
    return text.replace("\r\n", "\n").removesuffix("\n") + "\n"


def _runnable(source: str) -> str:
    """Undo what APPS did to run a script inside a function.

    It put `return` for `exit()` and `nonlocal` for `global`, so these scripts need that function.
    """
    if not re.search(r"\b(return|nonlocal)\b", source) or (tree := parse(source)) is None:
        return source
    pending: list[ast.AST] = [tree]
    inside = False
    while pending and not inside:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            direct = [*node.body, *(n for s in node.body for n in ast.iter_child_nodes(s))]
            inside = any(isinstance(part, ast.Nonlocal) for part in direct)
        else:
            inside = isinstance(node, ast.Return)
            pending += ast.iter_child_nodes(node)
    if not inside:
        return source
    imports: list[ast.stmt] = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
    wrapped = ast.parse("def __script__(): pass\n__script__()")
    assert isinstance(wrapped.body[0], ast.FunctionDef)
    wrapped.body[0].body = [node for node in tree.body if node not in imports]
    wrapped.body[:0] = imports
    return unparse(wrapped) or source
