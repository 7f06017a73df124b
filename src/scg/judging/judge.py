"""Candidate + tests -> verdict."""

import math

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.records import Counterexample, Given, Problem, Status, Suite, Tests, Verdict
from scg.targets import target_of
from scg.targets.asserts import Asserts
from scg.targets.matching import picked

_SLOWER_THAN_REFERENCE = 4
_SPARE_BYTES = 32 << 20
_DISSENT = 8
_RARE_HANG = 10  # drawn tests that a program must finish for its time-outs to count as rare


class Judge:
    """Judges any number of candidates for one problem, each in a process of its own."""

    def __init__(self, problem: Problem, given: Given, suite: Suite | None, runner: Runner) -> None:
        self._problem, self._given, self._runner = problem, given, runner
        fuzzed = suite.tests if suite else Tests()
        self._tests = Tests(
            inputs=given.tests.inputs + fuzzed.inputs,
            expected=given.tests.expected + fuzzed.expected,
        )
        self._drawn, self._corners = (suite.drawn, suite.corners) if suite else ((), ())
        self.given_count = len(given.tests.inputs)
        self.drawn_positions = [self.given_count + i for i in self._drawn]
        self._evaluation = [self.given_count + i for i in (suite.evaluation if suite else ())]
        self._packed = pack(self._tests.inputs)
        comparison = suite.comparison if suite else given.comparison
        self._watch = comparison.mode == "arguments"
        self.matcher = target_of(problem).matcher(given.reference, comparison, runner)
        # Whole seconds, so that noise in the reference's time seldom moves the limit.
        scaled = math.floor(_SLOWER_THAN_REFERENCE * given.seconds)
        self._seconds = max(runner.time_limit, scaled)
        self._most_bytes = _SPARE_BYTES + 4 * sum(map(len, self._tests.expected))
        self._asserts = Asserts(
            target_of(problem), given.reference, given.origins, runner, self._seconds
        )

    def program(self, code: str, home: Problem | None = None) -> Program:
        """`home` gives the modules that the code may import, if they are not the problem's."""
        return target_of(home or self._problem).program(code, watch=self._watch)

    def judge(self, program: Program) -> tuple[Verdict, bytes | None]:
        """The verdict, and the input of its counterexample if it has one."""
        split = self.given_count
        results = self._runner.run(
            program, self._packed, seconds=self._seconds, split=split, most_bytes=self._most_bytes
        )
        got = results.outcomes
        if not results.loaded:
            return self.failed(outcomes.status(got[0]), outcomes.describe(got[0])), None
        if outcomes.NOT_RUN in got:
            self._reach_evaluation(program, got)
        passed = self.matcher.passes(self._tests, got)
        accepted = self._defer_to_asserts(passed, got)
        if all(passed):
            return self._uniform("pass", None), None
        fuzzed = passed[split:]
        verdict = Verdict(
            status="wrong_answer",
            given=bytes(passed[:split]),
            drawn=bytes(fuzzed[j] for j in self._drawn),
            corners=bytes(fuzzed[j] for j in self._corners),
            cut_short=outcomes.NOT_RUN in got,
            other_answer=bool(accepted) and all(passed[:split]),
        )
        return self.blame(verdict, {i: got[i] for i, ok in enumerate(passed) if not ok})

    def _reach_evaluation(self, program: Program, got: list[bytes]) -> None:
        """Give the last block time-outs of its own, in `got`.

        Otherwise code that seldom hangs could be right for calibration and wrong when held out,
        only for the order of the blocks.
        """
        unrun = [i for i in dict.fromkeys(self._evaluation) if got[i] == outcomes.NOT_RUN]
        if unrun and sum(map(outcomes.returned, got[self.given_count :])) >= _RARE_HANG:
            packed = [self._packed[i] for i in unrun]
            again = self._runner.run(program, packed, seconds=self._seconds).outcomes
            for i, outcome in zip(unrun, again, strict=True):
                got[i] = outcome

    def try_tests(
        self, program: Program, positions: list[int], strikes: int
    ) -> tuple[list[bytes], list[bool]]:
        """The outcomes of some of a script's tests, and whether each passed."""
        packed = [self._packed[i] for i in positions]
        got = self._runner.run(program, packed, seconds=self._seconds, strikes=strikes).outcomes
        return got, self.matcher.passes(picked(self._tests, positions), got)

    def blame(self, verdict: Verdict, failed: dict[int, bytes]) -> tuple[Verdict, bytes]:
        """Give a verdict the status of its first failure, and the smallest input that has it."""
        inputs = self._tests.inputs
        status = outcomes.status(next(iter(failed.values())))
        alike = [i for i, outcome in failed.items() if outcomes.status(outcome) == status]
        alike.sort(key=lambda i: (failed[i] == outcomes.NOT_RUN, len(inputs[i])))
        i = alike[0]
        wrong = [j for j in alike if outcomes.returned(failed[j]) and len(failed[j]) < 200]
        blamed = replace(
            verdict,
            status=status,
            reason=None if outcomes.returned(failed[i]) else outcomes.describe(failed[i]),
            counterexample=self.example(inputs[i], self._tests.expected[i], failed[i]),
            dissent=tuple((inputs[j], failed[j]) for j in wrong[:_DISSENT]),
        )
        return blamed, inputs[i]

    def failed(self, status: Status, reason: str) -> Verdict:
        """The verdict on a sample that could not be run, and so fails every test."""
        return self._uniform(status, reason)

    def without_code(self) -> Verdict:
        return self.failed("no_code", "the reply holds no code")

    def _uniform(self, status: Status, reason: str | None) -> Verdict:
        flag = bytes([status == "pass"])
        return Verdict(
            status=status,
            given=flag * self.given_count,
            drawn=flag * len(self._drawn),
            corners=flag * len(self._corners),
            reason=reason,
        )

    def example(self, data: bytes, expected: bytes, got: bytes) -> Counterexample:
        call = data if self._watch else None
        return Counterexample(
            input=target_of(self._problem).show(data),
            expected=outcomes.describe(expected, call),
            got=outcomes.describe(got, call),
        )

    def _defer_to_asserts(self, passed: list[bool], got: list[bytes]) -> list[int]:
        """Let the asserts overrule our comparison, in `passed`. Returns the tests they accept."""
        if self._watch or self._problem.checker:
            return []
        expected = self._tests.expected
        unlike = [
            i for i in range(len(self._given.origins)) if got[i] != expected[i] or not passed[i]
        ]
        accepted = self._asserts.accepted({i: got[i] for i in unlike if not passed[i]})
        for i in self._asserts.refused({i: got[i] for i in unlike if passed[i]}, expected):
            passed[i] = False
        for i in accepted:
            passed[i] = True
        return accepted
