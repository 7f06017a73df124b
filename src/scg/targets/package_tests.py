"""Own tests that run on a package: doctests, and files of a project's pytest run.

Those that the reference fails here, say for want of the network, are left out.
"""

from typing import TYPE_CHECKING

import msgspec

from scg.cases.from_tests import pytest_settings
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.records import Given, Tests
from scg.targets.faults import unusable
from scg.targets.target import TEST_PROGRAM_SLACK
from scg.values.encoding import Undecodable, decode, encode

if TYPE_CHECKING:
    from scg.targets.live import Live

_HARNESS = "scg.targets.package_tests_harness"
_REFERENCE_SLACK, _SLOWER_THAN_REFERENCE = 30, 4


class PackageTests:
    def __init__(self, target: "Live", runner: Runner) -> None:
        self._target, self._runner = target, runner

    def given(self) -> Given:
        """Raises `Unusable` if the reference cannot be imported."""
        problem, limit = self._target.problem, _REFERENCE_SLACK * self._runner.time_limit
        reference = problem.references[0]
        first, seconds = self._run(reference, limit)
        if isinstance(first, bytes):
            raise unusable("the reference cannot be tested here", first)
        second = self._run(reference, limit, seed=1)[0] if None in first.values() else {}
        kept = [
            n
            for n in first
            if not first[n] and isinstance(second, dict) and not second.get(n, "lost")
        ]
        lost = [name for name in first if name not in kept]
        note = (
            f"The reference fails {len(lost):,} of its {len(first):,} own tests here, which are "
            f"left out. One is {''.join(lost[:1])}."
        )
        return Given(
            reference=reference,
            comparison=problem.comparison,
            tests=Tests(),
            kept=tuple(kept),
            seconds=seconds,
            warnings=(note,) if lost else (),
        )

    def failure(self, code: str, given: Given) -> bytes:
        """Empty if the code passes."""
        if not given.kept:
            return b""
        usual = TEST_PROGRAM_SLACK * self._runner.time_limit
        found, _ = self._run(code, max(usual, int(_SLOWER_THAN_REFERENCE * given.seconds)))
        if isinstance(found, bytes):
            return found
        for name in given.kept:
            if why := found.get(name, "ImportError: the test could not be run"):
                return outcomes.RAISED + encode(f"{why} [at: {name:.150}]")
        return b""

    def _run(
        self, code: str, seconds: float, seed: int = 0
    ) -> tuple[dict[str, str | None] | bytes, float]:
        target = self._target
        snapshot, files = target.snapshot, target.problem.test_files
        paths = [f"{snapshot.folder}/{file}" for file in files]
        program = Program(target.module_source(code), "", snapshot=snapshot, module=target.module)
        program = program.under(
            _HARNESS,
            doctests=list(target.problem.doctests),
            pytest=[*pytest_settings(snapshot), *paths] if files else [],
        )
        results = self._runner.run(program, requests([()]), seconds=seconds, overruns=1, seed=seed)
        (line,) = results.outcomes
        if not outcomes.returned(line):
            return line, results.seconds
        try:
            return msgspec.convert(decode(line), dict[str, str | None]), results.seconds
        except (Undecodable, msgspec.ValidationError):
            return outcomes.CRASHED + encode("wrote over its results"), results.seconds
