"""APPS, as Hugging Face rows and as the original folders: scripts, functions and methods.

A folder has question.txt, solutions.json and input_output.json. Call-based rows have flaws:

- Each output, or an argument, is in a list of its own: the list is taken off.
- JSON lost tuples and integer keys: tuples equal lists; keys that are all digits become integers.
- A string kept its quotes, or a table gained two empty rows: the input is mended; its stored output
  is void, and the reference gives the result.
- The only test is the first example, after a solution changed it: the example is used.
- A solution has a margin or escaped quotes, or has or lacks the class: it is mended.
- A solution no longer runs, or fails the tests: the next is taken.
- Solutions disagree on the given tests, or a method's statement accepts any of several answers:
  skipped as "several right answers", unless the row has a `checker`.
"""

import ast
import re
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from scg.datasets import json_tests
from scg.datasets.json_tests import as_lines
from scg.datasets.problem_rows import contract_of, source_field
from scg.errors import Unusable
from scg.files import json_reader, limits
from scg.files.row import Row
from scg.files.text import read_text
from scg.prompts import starters
from scg.prompts.starters import OWNER, Starter, value_source
from scg.prompts.tasks import parse_task
from scg.records import Problem, Tests
from scg.source.syntax import NOT_LITERAL, Function, parse, unparse_deep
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
    problem = (_call_based if tests.get("fn_name") else _script)(row, task_id, solutions, tests)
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
        return json_reader.loads(value, "the text") if value.strip() else None
    except ValueError as error:
        raise Unusable(f"its `{key}` cannot be read as JSON ({error})") from None


def _script(row: Row, task_id: str, solutions: list[str], tests: dict[str, Any]) -> Problem:
    task = parse_task(row.require("question", str), scripts=True)
    if not task.script:
        raise Unusable("its statement ends with a function, and its tests name no `fn_name`")
    inputs, outputs = json_tests.columns(row, tests)
    pairs = list(zip(map(as_lines, inputs), map(as_lines, outputs), strict=True))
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
    return unparse_deep(wrapped) or source


def _call_based(row: Row, task_id: str, solutions: list[str], tests: dict[str, Any]) -> Problem:
    name = tests["fn_name"]
    if not (isinstance(name, str) and name.isidentifier()):
        raise Unusable(f"its `fn_name` is {name!r:.40}, which is not a name")
    inputs, outputs = json_tests.columns(row, tests)
    code = (row.get("starter_code", str) or "").strip("\n") or _starter_of(solutions, name)
    task, starter = json_tests.task_of(row.require("question", str), code, name)
    try:
        cases = _cases(starter, inputs, outputs)
    except RecursionError:
        raise Unusable("an input is nested too deeply") from None
    sources = [
        call if expected is None else json_tests.json_test(task, starter, call, expected)
        for call, expected in cases
    ]
    # LeetCode's rows have one test, taken from the first example. Codewars' examples are in any
    # language and often misread, so they do not get to refuse a reference.
    if task.owner or not sources:
        sources += json_tests.example_tests(task, starter)
    return Problem(
        task_id=task_id,
        task=task,
        entry_point=name,
        references=json_tests.references_of(task, name, solutions),
        tests=tuple(dict.fromkeys(sources)),
        setup=json_tests.JSON_SETUP,
        comparison=task.comparison,
        modules=(json_tests.JSON_MODULE,),
    )


def _starter_of(solutions: list[str], name: str) -> str:
    """Without starter code, a model could not know what to define."""
    for tree in filter(None, (parse(json_tests.mended(each)) for each in solutions)):
        for body in (tree.body, *(n.body for n in tree.body if isinstance(n, ast.ClassDef))):
            for node in body:
                if isinstance(node, Function) and node.name == name:
                    head = f"def {name}({unparse_deep(node.args)}):"
                    return head if body is tree.body else f"class {OWNER}:\n    {head}"
    raise Unusable(f"it has no starter code, and no solution defines `{name}`")


def _cases(starter: Starter, inputs: list[Any], outputs: list[Any]) -> list[tuple[str, str | None]]:
    """Source of each call and of its result. Where APPS damaged the call, the result is void."""
    gives_lists = starter.owner and re.search(r"(?i)list|node", starters.result_type(starter) or "")
    if not gives_lists and all(isinstance(each, list) and len(each) == 1 for each in outputs):
        outputs = [output for (output,) in outputs]
    examples = list(starters.shown(starter)) if starter.owner else []
    examples = [example for example in examples if example[2] is not NOT_LITERAL]
    cases: list[tuple[str, str | None]] = []
    for given, output in zip(inputs, outputs, strict=True):
        written = given if isinstance(given, list) else [given]
        values = _undamaged(written) if starter.owner else written
        if any(values == shown for shown, _, _ in examples):
            continue
        # The first example, written out after a solution had sorted or overwritten it.
        if len(inputs) == 1 and examples and output == examples[0][2]:
            continue
        if call := starters.call_source(starter, starter.name, _arguments(starter, values)):
            cases.append((call, repr(output) if values == written else None))
    if inputs and not cases and not examples:
        raise Unusable("none of its inputs fits the parameters in its starter code")
    return cases


def _undamaged(arguments: list[Any]) -> list[Any]:
    """In LeetCode's rows, strings kept their quotes, and a table gained two empty rows."""
    return [
        value[:-2] if isinstance(value, list) and value[2:] and value[-2:] == [[], []] else value
        for value in map(_unquoted, arguments)
    ]


def _unquoted(value: Any) -> Any:
    if isinstance(value, list):
        return [_unquoted(item) for item in value]
    is_quoted = isinstance(value, str) and len(value) > 1 and value[0] == value[-1] == '"'
    return value[1:-1] if is_quoted else value


def _arguments(starter: Starter, values: list[Any]) -> list[Any]:
    """Take off a list that was put round one argument, or round all of them."""
    types = [parameter.annotation for parameter in starter.parameters]
    required = sum(not parameter.optional for parameter in starter.parameters)
    if len(values) == 1 < required and isinstance(values[0], list):
        values = values[0]
    arguments = []
    for value, annotation in zip(values, types + [None] * len(values), strict=False):
        is_wrapped = isinstance(value, list) and len(value) == 1
        if is_wrapped and value_source(value, annotation) is None:
            value = value[0]
        arguments.append(_integer_keys(value))
    return arguments


def _integer_keys(value: Any) -> Any:
    """JSON writes the key 1 as "1". APPS's own harness reads such keys as numbers too."""
    if isinstance(value, list):
        return [_integer_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    numbered = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(key)) for key in value)
    return {int(key) if numbered else key: _integer_keys(item) for key, item in value.items()}
