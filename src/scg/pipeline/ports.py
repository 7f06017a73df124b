"""For `check`: a Python function and its translation into another language."""

from pathlib import Path

from msgspec.structs import replace

from scg import stats
from scg.datasets.language_rows import can_be_called
from scg.datasets.python_files import PythonFile, read_python
from scg.differential.contracts import read_contract
from scg.differential.findings import Check, Finding
from scg.errors import EnvironmentFault, InputError, MissingPackage, Unusable
from scg.execution import languages
from scg.files.reading import read_text
from scg.fuzzing.suite import build_suite
from scg.fuzzing.translation import translated_suite
from scg.judging.judge import Judge
from scg.pipeline.workbench import CommonOptions, Workbench, open_workbench
from scg.probes.v1 import calls
from scg.prompts.languages import interface
from scg.records import Problem, Tests
from scg.source.languages.definitions import Definition, definitions
from scg.source.languages.names import plain_name, title
from scg.source.syntax import signature
from scg.targets import target_of
from scg.targets.foreign import Translation

_SEEDS = 12


class Port:
    def __init__(self, path: Path, language: str) -> None:
        self.path, self.language = path, language
        self.source = read_text(path)
        found = (each for each in definitions(self.source, language) if each.name != "main")
        self.functions = {each.name: each for each in found}

    def pairs(self, reference: PythonFile, function: str | None) -> dict[str, Definition]:
        """The translation of each Python function. `function` may be "python_name=portName"."""
        name, _, other = (function or "").partition("=")
        alike = {plain_name(each): found for each, found in self.functions.items()}
        names = [n for n in reference.functions if plain_name(n) == plain_name(name)]
        if not function:
            names = [n for n in reference.functions if plain_name(n) in alike and n[0] != "_"]
        elif name in names:
            names = [name]
        wanted = {each: other or each for each in names}
        pairs = {n: self.functions.get(o) or alike.get(plain_name(o)) for n, o in wanted.items()}
        if names and not other and len(self.functions) == 1:
            pairs = dict.fromkeys(names, *self.functions.values())
        found = {each: definition for each, definition in pairs.items() if definition}
        if not found:
            what = f"no function {other or name!r}" if function else "no function"
            raise InputError(
                f"The two files have {what} in common. The Python file has: "
                f"{', '.join(reference.functions) or 'none'}. {self.path} has: "
                f"{', '.join(self.functions) or 'none'}. Name a pair with --function "
                "python_name=portName."
            )
        return found

    def problem(self, original: Problem, function: Definition) -> Problem:
        task = interface(function, self.language)
        if not can_be_called(task):
            raise InputError(
                f"{self.path}: the signature of {function.name} has a type of which scg cannot "
                f"make values. Use {title(self.language)}'s numbers, strings, lists, sets and maps."
            )
        parameters = original.task.parameters or ()
        least = sum(not each.optional for each in parameters)
        count = len(task.parameters or ())
        if task.returns and not least <= count <= len(parameters):
            raise InputError(
                f"{original.entry_point} takes {len(parameters)} arguments, and {function.name} in "
                f"{self.path} takes {count}. Give them the same parameters."
            )
        # Where the Python function says nothing of its types, the translation's are used.
        silent = not (original.tests or all(each.annotation for each in parameters))
        if silent and task.parameters:
            seeds = calls(task, target_of(task).stub("f"), "f", []) or []
            original = replace(original, inputs=tuple(seeds[-_SEEDS:]) or original.inputs)
        return Problem(
            task_id=original.task_id,
            task=task,
            entry_point=function.name,
            references=(),
            comparison=task.comparison,
            original=original,
        )


def check_port(
    reference: Path,
    port: Port,
    function: str | None,
    contract: str | None,
    confidence: float,
    options: CommonOptions,
) -> Check:
    old = read_python(reference)
    pairs = port.pairs(old, function)
    problems = []
    for name, definition in pairs.items():
        parameters = [parameter.name for parameter in signature(old.source, name) or ()]
        condition = (
            contract and f"assert {read_contract(contract, len(pairs), parameters, old.source)}"
        )
        original = replace(old.functions[name], task_id=name, contract=condition)
        problems.append(port.problem(original, definition))
    languages.require(port.language)
    findings = []
    with open_workbench(options | {"workers": 1}) as bench:
        for problem in problems:
            findings.append(_compare(problem, port.source, 1 - confidence, bench))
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


def _compare(problem: Problem, code: str, error: float, bench: Workbench) -> Finding:
    assert problem.original
    name, source, runner = problem.task_id, problem.original, bench.runner
    settings = replace(bench.settings, differential=True)
    try:
        try:
            given = target_of(source).own_tests(runner)
        except Unusable:  # doctests only seed the search, so one that is out of date may go
            given = target_of(source := replace(source, tests=())).own_tests(runner)
        given = replace(given, tests=Tests(), origins=())
        suite = build_suite(target_of(source), given, settings, runner)
        suite = translated_suite(target := Translation(problem, target_of(source)), suite, settings)
    except MissingPackage as fault:
        raise EnvironmentFault(f"Cannot check {name}: {fault}.") from fault
    except Unusable as fault:
        advice = "A doctest shows scg what a valid input is."
        return Finding(function=name, same=None, reason=str(fault), advice=advice)
    verdict = Judge(target, given, suite, runner, readable=0).verdict(code, target_of(problem))
    passed, total = sum(verdict.drawn), len(verdict.drawn)
    return Finding(
        function=name,
        same=verdict.status == "pass",
        reason=None if verdict.counterexample else verdict.reason,
        counterexample=verdict.counterexample,
        passed=passed,
        total=total,
        inputs=len(suite.tests.inputs),
        returned=len(suite.tests.inputs),
        left_out=suite.health.left_out,
        agreement_bound=stats.lower_bound(passed, total, error),
        health=suite.health,
    )
