"""Python code that is a whole module, laid over its snapshot. A test is a sequence of calls."""

import re
import shlex
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

from scg.cases import calls, from_tests, live
from scg.cases.calls import Case
from scg.cases.differences import ANYTHING, Difference, Rules, kind_of
from scg.cases.inside.observing import RAISES
from scg.cases.inside.running import RESULT
from scg.cases.live import LiveCode
from scg.cases.printing import Code, shown
from scg.cases.seeds import Examples
from scg.errors import InputError
from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.records import Counterexample, Given, Snapshot, Status, Tests
from scg.repository import snapshots
from scg.targets.function import Function
from scg.targets.matching import Failure, Matcher
from scg.targets.package_tests import PackageTests
from scg.targets.unit_tests import UnitTests, slow_imports
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode

LONE_MODULE = "solution"
_CALLED = ("function", "class", "factory", "method", "property")
_RULES = Rules(only_first=True)


def as_input(case: Case) -> bytes:
    return encode((encode(case),))


def _case(data: bytes) -> Case:
    case: Case = decode(decode(data)[0])
    return case


class Live(Function):
    input_source = "calls"
    shrunk: tuple[Status, ...] = ()

    @property
    def module(self) -> str:
        return self.problem.module or LONE_MODULE

    @property
    def snapshot(self) -> Snapshot:
        """What a candidate is laid over, and can read."""
        return self.problem.snapshot or snapshots.of_empty(f"{LONE_MODULE}.py")

    def module_source(self, code: str) -> str:
        return code or "\n"  # none at all would leave the snapshot's own file in place

    @property
    def needs_suite(self) -> bool:
        """Doctests are the prompt's own examples, and no label can rest on them."""
        problem = self.problem
        return bool(problem.references) and not (problem.test_program or problem.test_files)

    @property
    def has_test_program(self) -> bool:
        problem = self.problem
        return bool(problem.test_program or problem.doctests or problem.test_files)

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        problem = self.problem
        if problem.test_program or not problem.references:
            return self.tests_as_they_are(runner)
        if self.has_test_program:
            return PackageTests(self, runner).given()
        return Given(reference=problem.references[0], comparison=problem.comparison, tests=Tests())

    def failure_in_test_program(self, code: str, given: Given, runner: Runner) -> bytes:
        if self.problem.test_program:
            return UnitTests(self, runner).failure(code, given)
        return PackageTests(self, runner).failure(code, given)

    def recorded(self, given: Given, code: LiveCode) -> Examples:
        """The calls that tests make on the reference, which is `code`."""
        problem, found = self.problem, Examples()
        if problem.test_program:
            return UnitTests(self, code.runner).recorded(given)
        if given.kept and problem.test_files:
            with suppress(InputError):
                found = from_tests.record(
                    code.snapshot, shlex.join(problem.test_files), code.runner
                )
        elif not problem.module:  # a reference need not repeat the prompt's examples
            found = dict(code.examples(self.module, self.task.prompt))
        for name, case in problem.recorded:
            found[name] = [*found.get(name, ()), decode(case)]
        return found

    def called(self, code: LiveCode, recorded: Examples) -> list[str]:
        """What the tests call, or with none, all that the prompt names."""
        if self.problem.module or self.problem.test_program:
            return list(self.problem.called if self.problem.module else recorded)
        named = set(re.findall(r"\w+", self.task.prompt))
        offered = code.interface(self.module)
        return [m.name for m in offered if m.last_name in named and m.kind in _CALLED]

    @property
    def kept_names(self) -> list[str]:
        """What must go on existing, whether or not a test calls it."""
        return []

    @property
    def untouched(self) -> list[str]:
        """What the prompt settles for every input, by showing code that is to stay as it is."""
        return []

    def tested_program(self, code: str, *, watch: bool = False) -> Program:
        return live.untraced(
            self.snapshot, self.module, self.module_source(code), slow_imports(self.problem)
        )

    def matcher(self, reference: str, comparison: Comparison, runner: Runner) -> Matcher:
        return _Matcher(comparison, None, runner)

    def export_form(self) -> dict[str, Any]:
        roots = self.snapshot.roots if self.problem.module else None
        return {"kind": "calls", "module": self.module, "roots": roots}

    def show(self, data: bytes) -> str:
        return "; ".join(Code(_case(data)).lines)

    def counterexample(self, failure: Failure, *, watch: bool = False) -> Counterexample:
        """The calls as far as the first difference, and the expression that shows it."""
        case = _case(failure.input)
        if not outcomes.returned(failure.got):
            got = outcomes.describe(failure.got)
            return Counterexample(input=self.show(failure.input), expected="to finish", got=got)
        found = _RULES.differences(case, failure.expected, failure.got)[0]
        if not any(step.state for step in case) and calls.callee_of(case[0])[0] == "@":
            case, found = (case[found.position],), found._replace(position=0)  # names, looked up
        has_raised = RAISES in map(kind_of, (found.old, found.new)) and found.expression == "{0}"
        if has_raised or found.position not in calls.needed(case):
            case = case[: found.position + 1]
        return Counterexample(
            input="; ".join(_lines(case, found)), expected=shown(found.old), got=shown(found.new)
        )

    def answer(self, data: bytes, outcome: bytes, comparison: Comparison) -> Hashable:
        """The last result that is compared, but for `repr` of an earlier one and the like."""
        case = _case(data)
        results = [(at, value) for (at, _), value in decode(outcome).items() if value != ANYTHING]
        own = [pair for pair in results if calls.operands(calls.callee_of(case[pair[0]])) != 0]
        return encode((own or results or [(0, ANYTHING)])[-1][1])


def _lines(case: Case, found: Difference) -> list[str]:
    code = Code(case)
    if found.part != RESULT:
        subject = found.expression.replace("{0}", f"argument {found.part}")
        return [*code.lines[:-1], f"{code.lines[-1]}  # leaves {subject}"]
    if found.position in code.variables:
        return [*code.lines, found.expression.replace("{0}", code.variables[found.position])]
    return [*code.lines[:-1], found.expression.replace("{0}", code.lines[-1])]


class _Matcher(Matcher):
    def passes(self, tests: Tests, got: Sequence[bytes]) -> list[bool]:
        return [
            outcomes.returned(line) and not _RULES.differences(_case(data), expected, line)
            for data, expected, line in zip(tests.inputs, tests.expected, got, strict=True)
        ]
