"""The workflow `check`: do two files behave alike?"""

import ast
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec.structs import replace

from scg import stats
from scg.datasets.python_files import read_python
from scg.errors import EnvironmentFault, InputError, MissingPackage, Unusable
from scg.execution import languages
from scg.execution.runner import Runner
from scg.execution.sandbox.interpreter import active_environment
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.fuzzing.translation import translated_suite
from scg.judging.judge import Judge
from scg.pipeline.ports import Port
from scg.pipeline.workbench import CommonOptions, FilePath, open_workbench
from scg.records import Counterexample, Health, Problem, Tests
from scg.source.asserts import BUILTINS
from scg.source.languages.names import language_named, language_of_file, title
from scg.source.names import bound, used
from scg.source.syntax import expression, functions, parse, signature
from scg.stats.arguments import probability
from scg.targets import target_of
from scg.targets.foreign import Translation
from scg.values.comparison import Comparison


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    function: str
    same: bool | None  # None: it could not be checked, for `reason`
    reason: str | None = None
    counterexample: Counterexample | None = None
    passed: int = 0  # of the drawn tests
    total: int = 0
    inputs: int = 0  # distinct inputs tried, drawn or not
    agreement_bound: float | None = None  # lower bound on the share of inputs that agree
    health: Health | None = None
    note: str | None = None


class Check(msgspec.Struct, frozen=True, kw_only=True):
    same: bool  # every function was checked, and none differs
    confidence: float
    functions: tuple[Finding, ...]
    only_in_reference: tuple[str, ...]
    only_in_candidate: tuple[str, ...]


def check(
    reference: FilePath,
    candidate: FilePath,
    *,
    function: str | None = None,
    contract: str | None = None,
    confidence: float = 0.99,
    **options: Unpack[CommonOptions],
) -> Check:
    """Compare values, exceptions and changed arguments, for `function` or every public one.

    `contract` is a condition on the parameters, such as "n >= 0"; other inputs are not tried.
    The candidate may be a translation, in the `language` that its suffix names. Then results alone
    are compared, and `function` may be "python_name=portName".
    """
    error = 1 - probability("confidence", confidence)
    options["python"] = options.get("python") or active_environment()
    if (theirs := language_of_file(Path(reference)) or "python") != "python":
        raise InputError(f"{reference} is in {title(theirs)}. Give the Python file first.")
    named = options.get("language")
    language = language_named(named) if named else language_of_file(Path(candidate)) or "python"
    if language != "python":
        port = Port(Path(candidate), language)
        return _check_port(Path(reference), port, function, contract, confidence, options)
    old, new = read_python(Path(reference)), read_python(Path(candidate))
    public = [[name for name in file.functions if not name.startswith("_")] for file in (old, new)]
    names = [function] if function else [name for name in public[0] if name in public[1]]
    if function and function not in old.functions:
        known = ", ".join(old.functions) or "none"
        raise InputError(f"{reference} has no function {function!r}. Its functions: {known}.")
    if not names:
        raise InputError(
            f"{reference} and {candidate} have no public function in common. "
            "Name one with --function."
        )
    if contract and len(names) > 1:
        raise InputError("--contract speaks of one function's parameters. Add --function.")
    if contract:
        contract = _as_assert(contract, old.source, names[0])
    if len(names) == 1:
        options["workers"] = 1
    with open_workbench(options) as bench:
        settings = replace(bench.settings, differential=True)
        calls = []
        for name in names:
            problem = replace(old.functions[name], task_id=name, contract=contract)
            home = replace(problem, modules=new.modules, package=new.package)
            calls.append((name, (problem, new.source, home, settings, error, bench.runner)))
        found: dict[str, Finding] = {}
        for name, finding in bench.workers.map(_compare, calls):
            found[name] = replace(finding, note=_signature_change(old.source, new.source, name))
            bench.progress("Checking", len(found), len(names))
    return Check(
        same=all(finding.same for finding in found.values()),
        confidence=confidence,
        functions=tuple(found[name] for name in names),
        only_in_reference=() if function else tuple(n for n in public[0] if n not in names),
        only_in_candidate=() if function else tuple(n for n in public[1] if n not in names),
    )


def _check_port(
    reference: Path,
    port: Port,
    function: str | None,
    contract: str | None,
    confidence: float,
    options: CommonOptions,
) -> Check:
    old = read_python(reference)
    pairs = port.pairs(old, function)
    if contract and len(pairs) > 1:
        raise InputError("--contract speaks of one function's parameters. Add --function.")
    problems = []
    for name, definition in pairs.items():
        condition = contract and _as_assert(contract, old.source, name)
        original = replace(old.functions[name], task_id=name, contract=condition)
        problems.append(port.problem(original, definition))
    languages.require(port.language)
    findings = []
    with open_workbench(options | {"workers": 1}) as bench:
        settings = replace(bench.settings, differential=True)
        for problem in problems:
            findings.append(
                _compare(problem, port.source, problem, settings, 1 - confidence, bench.runner)
            )
            bench.progress("Checking", len(findings), len(problems))
    ported = {definition.name for definition in pairs.values()}
    return Check(
        same=all(finding.same for finding in findings),
        confidence=confidence,
        functions=tuple(findings),
        only_in_reference=tuple(
            name for name in old.functions if not (function or name in pairs or name[0] == "_")
        ),
        only_in_candidate=tuple(n for n in port.functions if not (function or n in ported)),
    )


def _as_assert(contract: str, source: str, function: str) -> str:
    parameters = [parameter.name for parameter in signature(source, function) or ()]
    condition, module = expression(contract), parse(source)
    if condition is None or module is None:
        raise InputError(f"--contract {contract!r} is not a Python condition, such as 'n >= 0'.")
    inner = {
        n.id
        for n in ast.walk(condition)
        if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    }
    if unknown := used([condition]) - inner - {*parameters, *BUILTINS, *bound(module.body)}:
        raise InputError(
            f"--contract uses {min(unknown)!r}. The parameters of {function} are: "
            f"{', '.join(parameters)}."
        )
    return f"assert {ast.unparse(condition)}"


def _signature_change(old: str, new: str, name: str) -> str | None:
    """Arguments are passed by position, so the tests cannot see what breaks a keyword call."""
    trees = parse(old), parse(new)
    found = [functions(tree).get(name) if tree else None for tree in trees]
    if None in found:
        return None
    before, after = (_bare(function.args) for function in found if function)
    if after == before or after.startswith(f"{before}, "):
        return None
    return f"its parameters changed from ({before}) to ({after}), which the tests may not show"


def _bare(parameters: ast.arguments) -> str:
    for node in ast.walk(parameters):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(parameters)


def _compare(
    problem: Problem, code: str, home: Problem, settings: FuzzSettings, error: float, runner: Runner
) -> Finding:
    name, original = problem.task_id, problem.original
    source = original or replace(problem, comparison=Comparison(mode="arguments"))
    try:
        try:
            given = target_of(source).own_tests(runner)
        except Unusable:  # doctests only seed the search, so one that is out of date may go
            given = target_of(source := replace(source, tests=())).own_tests(runner)
        given = replace(given, tests=Tests(), origins=())
        suite = build_suite(target := target_of(source), given, settings, runner)
        if original:
            suite = translated_suite(target := Translation(problem, target), suite, settings)
    except MissingPackage as fault:
        raise EnvironmentFault(f"Cannot check {name}: {fault}.") from fault
    except Unusable as fault:
        return Finding(function=name, same=None, reason=str(fault))
    verdict = Judge(target, given, suite, runner, readable=0).verdict(code, target_of(home))
    passed, total = sum(verdict.drawn), len(verdict.drawn)
    return Finding(
        function=name,
        same=verdict.status == "pass",
        reason=None if verdict.counterexample else verdict.reason,
        counterexample=verdict.counterexample,
        passed=passed,
        total=total,
        inputs=len(suite.tests.inputs),
        agreement_bound=stats.lower_bound(passed, total, error),
        health=suite.health,
    )
