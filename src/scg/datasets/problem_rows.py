"""One row of a problem file as a `Problem`. Every benchmark's quirks end here."""

import ast
import math
import re
import textwrap
from typing import Any

from msgspec.structs import replace

from scg.datasets import json_tests, method_tests
from scg.datasets.evalplus import Shapes, listed_inputs, listed_tolerance, without_results
from scg.errors import Unusable
from scg.files import limits
from scg.files.row import Row
from scg.prompts.programs import INDENTED, as_class, continuations, join, with_preamble
from scg.prompts.tasks import parse_task
from scg.records import Problem, Task
from scg.replies import methods
from scg.source.asserts import callee, calls, comparison_of
from scg.source.names import bound
from scg.source.syntax import describe, expression, functions, parse, parse_or_error
from scg.source.unit_tests import collected
from scg.values.comparison import Comparison
from scg.values.encoding import encode

_MODES = ("exact", "unordered", "elements", "truthy", "arguments")


def from_mbpp(row: Row, task_id: str) -> Problem:
    text = row.require("prompt" if row.has("prompt") and not row.has("text") else "text", str)
    tests = tuple(test.strip() for test in row.require("test_list", list[str]))
    limits.TESTS.check(len(tests), row.where)
    trees = [parsed(test, "a test") for test in tests]
    code = row.require("code", str)
    defined = functions(parsed(code, "the reference"))
    name = next((callee(call) for tree in trees for call in calls(tree, defined)), None)
    if name is None:
        raise Unusable("the tests call no function of the reference")
    setup = [*(row.get("test_imports", list[str]) or []), row.get("test_setup_code", str)]
    program = parsed(without_results(row.get("test")), "the test")
    return Problem(
        task_id=task_id,
        task=parse_task(f"{text}\n{tests[0]}"),
        entry_point=name,
        references=(code,),
        tests=tests,
        setup="\n".join(filter(None, setup)),
        extra_inputs=tuple(map(encode, listed_inputs(program))),
        comparison=stated_comparison(row, _compared(trees, {name}, program)),
    )


def from_native(row: Row, task_id: str) -> Problem:
    """Read the native format, of which HumanEval, HumanEval+ and MBPP+ are cases."""
    solutions = [row.get("canonical_solution", str), *(row.get("references", list[str]) or [])]
    return _problem(row, task_id, parse_task(row.require("prompt", str)), solutions)


def from_bigcodebench(row: Row, task_id: str) -> Problem:
    task = parse_task(row.require("complete_prompt", str))
    problem = _problem(row, task_id, task, [row.get("canonical_solution", str)])
    # Its functions draw plots, move files and roll dice, which only their tests know how to check.
    return replace(problem, fuzzable=False)


def from_classeval(row: Row, task_id: str) -> Problem:
    skeleton = row.require("skeleton", str)
    quoted = re.fullmatch(r"(?s)\s*'''(.*)'''\s*", skeleton)
    if not (task := parse_task(quoted[1] if quoted else skeleton)).is_class:
        raise Unusable("its `skeleton` does not end with an unfinished class")
    return _problem(row, task_id, task, [row.get("solution_code", str)])


def from_leetcode(row: Row, task_id: str) -> Problem:
    """LeetCodeDataset's `prompt` is the imports and helpers that its tests use."""
    meta = Row(row.where, row.get("meta", dict[str, Any]) or {})
    statement = row.get("problem_description", str) or meta.get("question_title", str)
    code = row.get("starter_code", str) or meta.get("lang_code", str)
    if not (statement and code):
        raise Unusable("it lacks `problem_description` or `starter_code`")
    name = row.require("entry_point", str).strip().rpartition(".")[2]
    task, _ = json_tests.task_of(statement, code, name)
    problem = _problem(row, task_id, task, [row.get("completion", str)])
    return replace(problem, setup=f"{row.get('prompt', str) or ''}\n{problem.setup}")


def _problem(row: Row, task_id: str, task: Task, solutions: list[str | None]) -> Problem:
    name = (row.get("entry_point", str) or "").strip() or task.entry_point
    if not name:
        raise Unusable("it has no `entry_point`, and its prompt names no function")
    if task.owner:
        name = name.rpartition(".")[2]  # some write "Solution().method"
    references = _references(task, name, solutions)
    test = textwrap.dedent(row.get("test", str) or row.get("assertion", str) or "")
    tree = parsed(test, "the test")
    if not (references or tree.body):
        raise Unusable("it has no `canonical_solution`, and no `test`")
    # Calls are recorded from a reference, and only from tests that need no runner.
    is_program = bool(tree.body) and (task.is_class or not references or bool(collected(tree)))
    names = {name, "__candidate__"}
    if check := functions(tree).get("check"):
        names |= {arg.arg for arg in check.args.args[:1]}
        is_called = any(isinstance(n, ast.Expr) and callee(n.value) == "check" for n in tree.body)
        if not (is_called or collected(tree)):
            test += "\n\ncheck(__candidate__)\n"
    tested = Comparison() if task.is_class else _compared([tree], names, tree)
    setup = _missing_imports(tree)
    if task.owner:
        setup += method_tests.setup_for(task.owner, name)
        method_tests.make_function_calls(tree, task.owner, name)
        if "Node" in task.prompt:
            test = method_tests.comparing_content(test)
    base = row.get("base_input", list[list[Any]]) or []
    # MBPP+ writes an empty list of inputs as {}.
    plus = row.get("plus_input", list[list[Any]]) if row.get("plus_input") else []
    limits.TESTS.check(len(base) + len(plus), row.where)
    try:
        shapes = Shapes([tree], names, base)
        inputs, extra = ([encode(shapes.restore(each)) for each in part] for part in (base, plus))
    except RecursionError:
        raise Unusable("an input is nested too deeply") from None
    return Problem(
        task_id=task_id,
        task=task,
        entry_point=name,
        references=references,
        tests=(test,) if tree.body and not is_program else (),
        test_program=join([setup, test]) if is_program else "",
        setup=setup,
        inputs=tuple(inputs),
        extra_inputs=tuple(extra),
        comparison=stated_comparison(row, _merged(task, tested)),
        contract=contract_of(row),
        checker=source_field(row, "checker"),
        generator=source_field(row, "generator"),
        rules=row.get("rules", tuple[str, ...]),
    )


def _compared(asserts: list[ast.Module], names: set[str], program: ast.Module) -> Comparison:
    derived = comparison_of(asserts, names)
    return replace(derived, abs_tol=max(derived.abs_tol, listed_tolerance(program)))


def _merged(task: Task, tested: Comparison) -> Comparison:
    """A method's statement has a say in how results are compared, besides its tests."""
    if not task.owner:
        return tested
    abs_tol = max(tested.abs_tol, task.comparison.abs_tol)
    return replace(task.comparison, mode=tested.mode, abs_tol=abs_tol, rel_tol=tested.rel_tol)


def parsed(source: str, what: str) -> ast.Module:
    tree = parse_or_error(source)
    if isinstance(tree, SyntaxError):
        raise Unusable(f"{what} is not valid Python ({describe(tree)})")
    return tree


def _references(task: Task, name: str, solutions: list[str | None]) -> tuple[str, ...]:
    programs, faults = [], []
    for solution in solutions:
        if solution and solution.strip():
            try:
                programs.append(_program(task, solution, name))
            except Unusable as fault:
                faults.append(fault)
    if faults and not programs:
        raise faults[0]
    return tuple(programs)


def _method_program(task: Task, solution: str, name: str) -> str:
    if whole := as_class(solution, task.owner, name):
        return with_preamble(task.preamble, whole)
    code, _ = methods.extract(task, solution, 0, name) or ("", [])
    if program := as_class(code, task.owner, name):
        return program
    parsed(textwrap.dedent(solution), "the reference")
    raise Unusable(
        f"the reference does not define `{task.owner}.{name}`; give the method's body, or the "
        "whole class"
    )


def _program(task: Task, solution: str, name: str) -> str:
    if task.owner:
        return _method_program(task, solution, name)
    tree = parse(solution)
    if tree and name in bound(tree.body):
        return with_preamble(task.preamble, solution)
    readings = [head + tail for head, tail in continuations(task.prompt, solution)]
    if not readings and INDENTED.match(solution):
        raise Unusable(
            "the reference is only a body, and the prompt is no Python stub to put it in"
        )
    program = next(filter(parse, readings), readings[0] if readings else solution)
    if name not in bound(parsed(program, "the reference").body):
        raise Unusable(f"the reference does not define `{name}`")
    return program


def _missing_imports(test: ast.Module) -> str:
    """Some of MBPP+'s asserts call `math.isclose` although nothing imports `math`."""
    for node in ast.walk(test):
        match node:
            case ast.Attribute(value=ast.Name(id="math")) if "math" not in bound(test.body):
                return "import math"
    return ""


def stated_comparison(row: Row, derived: Comparison) -> Comparison:
    if mode := (row.get("compare", str) or "").strip().lower():
        if mode not in _MODES:
            raise row.error(f"`compare` is {mode!r:.40}. Use one of {', '.join(_MODES)}.")
        derived = replace(derived, mode=mode)
    if atol := row.get("atol", float):
        if not 0 < atol < math.inf:
            raise row.error(f"`atol` is {atol}. Give a finite tolerance of 0 or more.")
        derived = replace(derived, abs_tol=atol)
    return derived


def source_field(row: Row, key: str) -> str | None:
    source = textwrap.dedent((row.get(key, str) or "").replace("\r\n", "\n")).strip()
    if isinstance(error := parse_or_error(source), SyntaxError):
        raise row.error(f"`{key}` is not valid Python ({describe(error)}). Correct it.")
    return source + "\n" if source else None


def contract_of(row: Row) -> str | None:
    source = source_field(row, "contract")
    if source and expression(source):
        # The closing bracket has a line of its own, in case the expression ends in a comment.
        return f"assert (\n{source})\n"
    return source
