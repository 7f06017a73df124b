"""APPS's call-based problems: Codewars' functions, and LeetCode's methods."""

import ast
import re
from typing import Any

from scg.datasets import json_tests
from scg.errors import Unusable
from scg.files.row import Row
from scg.prompts import statements
from scg.prompts.starters import OWNER, Starter, value_source
from scg.records import Problem
from scg.source.syntax import NOT_LITERAL, Function, parse, unparse


def call_based(row: Row, task_id: str, solutions: list[str], tests: dict[str, Any]) -> Problem:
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
                    head = f"def {name}({unparse(node.args)}):"
                    return head if body is tree.body else f"class {OWNER}:\n    {head}"
    raise Unusable(f"it has no starter code, and no solution defines `{name}`")


def _cases(starter: Starter, inputs: list[Any], outputs: list[Any]) -> list[tuple[str, str | None]]:
    """Source of each call and of its result. Where APPS damaged the call, the result is void."""
    gives_lists = starter.owner and re.search(
        r"(?i)list|node", statements.result_type(starter) or ""
    )
    if not gives_lists and all(isinstance(each, list) and len(each) == 1 for each in outputs):
        outputs = [output for (output,) in outputs]
    examples = list(statements.shown(starter)) if starter.owner else []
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
        if call := statements.call_source(starter, starter.name, _arguments(starter, values)):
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
