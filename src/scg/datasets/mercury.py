"""Mercury's problems, and its result files as samples.

The fields of a row are used so:

- `slug_name`: the task's id.
- `pretty_content`, `prompt`: the prompt; HTML becomes text.
- `solutions`: the references.
- `test_cases`: the given tests; if it is `None`, the statement's examples.
- `convert_offline`: makes the arguments of each test and of each generated input.
- `evaluate_offline`: the `checker`, on given and fuzzed tests alike.
- `generator_code`: the `generator`; without one, the built-in fuzzer is used.

`lctk` need not be installed: `scg` supplies its functions for lists and trees.
"""

import ast
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from scg.datasets import json_tests
from scg.datasets.problem_rows import contract_of, source_field
from scg.errors import Unusable
from scg.files import json_reader, limits
from scg.files.row import Row
from scg.files.text import FilePath
from scg.prompts import starters
from scg.prompts.programs import join
from scg.prompts.starters import Starter
from scg.records import Problem, Task
from scg.source.syntax import describe, functions, parse, parse_or_error

_IMPORTS = "import lctk\nimport scg_mercury\n"
_SAME = "def convert_offline(case):\n    return case\n"


def from_mercury(row: Row, task_id: str) -> Problem:
    content = row.get("pretty_content", list[str] | str) or [""]
    name = row.require("entry_point", str).strip()
    statement = content if isinstance(content, str) else content[0]
    task, starter = json_tests.task_of(statement, row.require("prompt", str), name)
    solutions = [each.get("solution") for each in row.require("solutions", list[dict[str, Any]])]
    sources = [each for each in solutions if isinstance(each, str)][: json_tests.MOST_REFERENCES]
    convert = _function(row, "convert_offline", "convert_offline")
    evaluate = _function(row, "evaluate_offline", "evaluate_offline")
    reads = _reads(task, evaluate)
    own = [_IMPORTS, convert or _SAME, evaluate or ""]
    tests = [_test(task, starter, reads if evaluate else None, *case) for case in _cases(row)]
    check = f"scg_mercury.accepts(evaluate_offline, {reads!r}, arguments, output, expected)"
    checker = join([*own, f"def checker(arguments, output, expected):\n    return {check}"])
    watched = replace(task.comparison, mode="arguments")
    return Problem(
        task_id=task_id,
        task=task,
        entry_point=name,
        references=json_tests.references_of(task, name, sources),
        tests=tuple(dict.fromkeys(tests or json_tests.example_tests(task, starter))),
        setup=join([json_tests.JSON_SETUP, *own]),
        comparison=watched if reads == "arguments" else task.comparison,
        contract=contract_of(row),
        checker=source_field(row, "checker") or (checker if evaluate else None),
        generator=source_field(row, "generator") or _generator(row, starter, convert),
        modules=(
            json_tests.JSON_MODULE,
            json_tests.sandbox_module("lctk", "lctk_harness"),
            json_tests.sandbox_module("scg_mercury", "mercury_harness"),
        ),
    )


def _function(row: Row, key: str, name: str) -> str | None:
    source = (row.get(key, str) or "").replace("\r\n", "\n").strip()
    if source in ("", "None"):
        return None
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        raise Unusable(f"its `{key}` is not valid Python ({describe(tree)})")
    if name not in functions(tree):
        raise Unusable(f"its `{key}` does not define `{name}`")
    return source + "\n"


def _reads(task: Task, evaluate: str | None) -> str:
    """What the verdict rests on: the "result", the "first" argument, or all "arguments" too."""
    if task.returns == "None" and task.parameters:
        return "first"
    tree = parse(evaluate or "")
    function = functions(tree).get("evaluate_offline") if tree else None
    if function is None or not function.args.args:
        return "result"
    names = {node.id for node in ast.walk(function) if isinstance(node, ast.Name)}
    return "arguments" if function.args.args[0].arg in names else "result"


def _cases(row: Row) -> list[tuple[list[Any], Any]]:
    cases = row.get("test_cases")
    try:
        if isinstance(cases, str):
            cases = None if cases.strip() in ("", "None") else json_reader.loads(cases, "it")
        pairs = [(list(case["input"]), case["expected"]) for case in cases or ()]
    except (ValueError, TypeError, KeyError):
        raise Unusable(
            "its `test_cases` is not a JSON list of objects with `input` and `expected`"
        ) from None
    limits.TESTS.check(len(pairs), row.where)
    return pairs


def _test(task: Task, starter: Starter, reads: str | None, inputs: list[Any], expected: Any) -> str:
    if reads:
        given = f"convert_offline, evaluate_offline, {reads!r}, {(inputs, expected)!r}"
        return f"assert scg_mercury.passes(__candidate__, {given})"
    call = starters.call_source(starter, starter.name, inputs)
    if call is None:
        raise Unusable(f"the test input {inputs!r:.60} does not fit the method's parameters")
    return json_tests.json_test(task, starter, call, repr(expected))


def _generator(row: Row, starter: Starter, convert: str | None) -> str | None:
    """The built-in fuzzer serves where the row's generator cannot even be read."""
    try:
        source = _function(row, "generator_code", "generate_test_case")
    except Unusable:
        return None
    if source is None:
        return None
    made = f"generate_test_case(), convert_offline, {len(starter.parameters)}"
    call = f"def generator(rng):\n    return scg_mercury.arguments_of({made})"
    return join([_IMPORTS, source, convert or _SAME, call])


def is_result_file(value: Any) -> bool:
    """Whether it maps each problem's `slug_name` to the list of its samples."""
    if not (isinstance(value, dict) and all(isinstance(each, list) for each in value.values())):
        return False
    samples = [sample for each in value.values() for sample in each]
    return bool(samples) and all(
        isinstance(sample, dict) and {"solution", "completion"} & sample.keys()
        for sample in samples
    )


def sample_rows(path: FilePath, value: Any) -> Iterator[Row]:
    for slug, samples in value.items():
        for index, sample in enumerate(samples, 1):
            # Its `completion` is a whole program. Some result files hold the sample as `solution`.
            code = sample.get("solution", sample)
            code = code.get("completion") if isinstance(code, dict) else code
            fields = {"task_id": slug, "solution": code}
            yield Row(f"{path}, sample {index} of {slug}", fields)
