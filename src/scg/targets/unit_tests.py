"""A Python problem's test program. It runs in one process with the code, as mocks require."""

import ast
import re

from msgspec.structs import replace

from scg.cases.seeds import Examples
from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import requests
from scg.execution.runner import Results, Runner
from scg.records import Given, Problem, Tests
from scg.source.syntax import parse
from scg.source.unit_tests import collected, imported, needs_pytest
from scg.targets.faults import require_packages, unusable
from scg.targets.target import TEST_PROGRAM_SLACK, Target
from scg.values.encoding import decode

_HARNESS = "scg.targets.unit_tests_harness"
_REFERENCE_SLACK, _SLOWER_THAN_REFERENCE, _RECORDING_SLACK = 20, 4, 3
# These take far longer to import than a test takes, so a parent process imports them once. It has
# all up to the last that the problem names, which leaves few enough parents to keep.
_SCIENTIFIC = ("numpy", "pandas", "matplotlib.pyplot", "scipy.stats", "sklearn", "seaborn")
_OTHER_SLOW = ("torch", "tensorflow", "jax")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:import|from) (\w+)")


class UnitTests:
    def __init__(self, target: Target, runner: Runner) -> None:
        self._target, self._runner = target, runner
        problem, task = target.problem, target.task
        tree = parse(problem.test_program) or ast.Module([], [])
        sources = [problem.test_program, task.preamble, task.before or ""]
        self._text = _text(problem)
        packages = {name for each in filter(None, map(parse, sources)) for name in imported(each)}
        self._pytest = ["pytest"] if needs_pytest(tree) else []
        self._options = {
            "tests": problem.test_program,
            "preamble": task.preamble if parse(task.preamble) else "",
            "collected": list(collected(tree)),
            "needs_pytest": bool(self._pytest),
            "packages": [*sorted(packages), *self._pytest],
        }

    def given(self) -> Given:
        """With the first reference that passes, if there are any. Raises `Unusable`."""
        problem, faults = self._target.problem, []
        blank = Given(reference="", comparison=problem.comparison, tests=Tests())
        for reference in problem.references:
            try:
                seconds = self._time_of(reference)
            except Unusable as fault:
                faults.append(fault)
                continue
            notes = tuple(f"Reference {n} was passed over: {f}." for n, f in enumerate(faults, 1))
            return replace(blank, reference=reference, seconds=seconds, warnings=notes)
        if faults:
            raise faults[0]
        if not (results := self._run("", self._limit(0), entry="")).loaded:
            raise unusable("its tests cannot be run", results.outcomes[0])
        require_packages(results.outcomes[0])
        if outcomes.returned(results.outcomes[0]):
            raise Unusable("its tests pass with no code at all")
        return blank

    def failure(self, code: str, given: Given) -> bytes:
        """Empty if the code passes."""
        (outcome,) = self._run(code, self._limit(given.seconds)).outcomes
        return b"" if outcome == b"null" else outcome

    def recorded(self, given: Given) -> Examples:
        """The calls that the tests make on the reference."""
        seconds = _RECORDING_SLACK * self._limit(given.seconds)
        (line,) = self._run(given.reference, seconds, record=True).outcomes
        return decode(line) if outcomes.returned(line) else {}

    def _limit(self, reference_seconds: float) -> float:
        scaled = int(_SLOWER_THAN_REFERENCE * reference_seconds)
        return max(TEST_PROGRAM_SLACK * self._runner.time_limit, scaled)

    def _time_of(self, reference: str) -> float:
        usual, longest = self._limit(0), _REFERENCE_SLACK * self._runner.time_limit
        results = self._run(reference, usual)
        seconds = results.seconds
        if results.outcomes[0].startswith(outcomes.TIMED_OUT):
            results = self._run(reference, longest)
            seconds = max(results.seconds, usual)  # it may have been waiting, which uses no CPU
        if not outcomes.returned(results.outcomes[0]):
            raise unusable("the reference fails the problem's own tests here", results.outcomes[0])
        for seed in (1, 2) if "random" in self._text and "seed" not in self._text else ():
            if not outcomes.returned(got := self._run(reference, longest, seed).outcomes[0]):
                raise unusable("the reference passes the problem's own tests only by chance", got)
        return seconds

    def _run(
        self,
        code: str,
        seconds: float,
        seed: int = 0,
        entry: str | None = None,
        record: bool = False,
    ) -> Results:
        program = self._target.program(code, entry)
        program = program.under(_HARNESS, source=code, seed=seed, record=record, **self._options)
        if modules := [*slow_imports(self._target.problem), *self._pytest]:
            program = program.warm(_HARNESS, modules=modules)
        return self._runner.run(program, requests([()]), seconds=seconds, overruns=1)


def slow_imports(problem: Problem) -> list[str]:
    named = set(_IMPORT.findall(_text(problem)))
    places = (n for n, name in enumerate(_SCIENTIFIC, 1) if name.partition(".")[0] in named)
    return [
        *_SCIENTIFIC[: max(places, default=0)],
        *(name for name in _OTHER_SLOW if name in named),
    ]


def _text(problem: Problem) -> str:
    task = problem.task
    return "\n".join(
        [problem.test_program, task.preamble, task.before or "", *problem.references[:1]]
    )
