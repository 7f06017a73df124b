"""The judge: a candidate and a problem's tests to a verdict, with a small counterexample."""

import math
from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.fuzzing.shrinking import Shrinker
from scg.fuzzing.suite import SOURCES
from scg.records import UNRUN, Given, Status, Suite, Tests, Verdict
from scg.targets import Target
from scg.targets.asserts import Asserts
from scg.targets.matching import Failure, picked

_SLOWER_THAN_REFERENCE = 4
_SPARE_BYTES = 32 << 20
_DISSENT = 8
_RARE_HANG = 10  # drawn tests that a program must finish for its time-outs to count as rare
_LARGE_SECONDS = 0.2
_LARGEST_SHRUNK = 20_000
_READABLE = 12  # bytes of an encoded input, such as f([3, 1, 2], 5)
_MOST_OVERRUNS, _LEAST_BATCH = 2, 8  # of a verdict that is made a few tests at a time


class Judge:
    """Judges any number of candidates for one problem, each in a process of its own.

    A counterexample's input is shrunk unless it has at most `readable` bytes.
    """

    def __init__(
        self,
        target: Target,
        given: Given,
        suite: Suite | None,
        runner: Runner,
        *,
        readable: int = _READABLE,
    ) -> None:
        self._target, self._given, self._suite, self._runner = target, given, suite, runner
        self._readable = readable
        fuzzed = suite.tests if suite else Tests()
        self._tests = Tests(
            inputs=given.tests.inputs + fuzzed.inputs,
            expected=given.tests.expected + fuzzed.expected,
        )
        self._packed = pack(self._tests.inputs)
        # These are positions in `_tests`.
        self._own = range(count := len(given.tests.inputs))
        self._drawn, self._corners, self._evaluation = (
            [count + i for i in block]
            for block in ((suite.drawn, suite.corners, suite.evaluation) if suite else ((), (), ()))
        )
        comparison = suite.comparison if suite else given.comparison
        self._watch = comparison.mode == "arguments"
        self._matcher = target.matcher(given.reference, comparison, runner)
        # Whole seconds, so that noise in the reference's time seldom moves the limit.
        scaled = math.floor(_SLOWER_THAN_REFERENCE * given.seconds)
        self._seconds = max(runner.time_limit, scaled)
        self._most_bytes = _SPARE_BYTES + 4 * sum(map(len, self._tests.expected))
        self._asserts = Asserts(target, given.reference, given.origins, runner, self._seconds)

    def verdict(self, code: str | None, kind: Target | None = None) -> Verdict:
        """`kind` gives the modules that the code may import, if they are not the problem's."""
        if code is None:
            verdict = self._uniform("no_code", "the reply holds no code")
        elif self._target.has_test_program and not self._tests.inputs:
            verdict = Verdict(status="pass")
        else:
            verdict = self._on_every_test(
                (kind or self._target).tested_program(code, watch=self._watch)
            )
        return self._target.with_test_program(verdict, code or "", self._given, self._runner)

    def partial_verdict(
        self, code: str | None, first_needed: Callable[[Verdict], tuple[str, int] | None]
    ) -> Verdict:
        """Run a few tests at a time, from the one that `first_needed` names.

        Each group has its own time-outs to spend. A test that is needed after them has failed.
        """
        if code is None:
            return self.verdict(None)
        program = self._target.tested_program(code, watch=self._watch)
        groups = {"given": list(self._own), "drawn": self._drawn}
        overruns = dict.fromkeys(groups, _MOST_OVERRUNS)
        passed: dict[int, bool] = {}
        failed: dict[int, bytes] = {}
        verdict = Verdict(status="partial", large=self._large_flag(UNRUN), complete=False)
        while True:
            given, drawn = (bytes(passed.get(i, UNRUN) for i in group) for group in groups.values())
            verdict = replace(verdict, given=given, drawn=drawn)
            if (needed := first_needed(verdict)) is None:
                return self._blamed(verdict, failed)[0] if failed else verdict
            group, start = needed
            if group == "large":
                verdict = self._on_large_inputs(program, verdict)
                continue
            asked = groups[group][start : start + max(_LEAST_BATCH, len(passed) // 4)]
            new = [i for i in dict.fromkeys(asked) if i not in passed]
            got = self._run(program, new, overruns[group])
            overruns[group] -= sum(outcome.startswith(outcomes.OVERRAN) for outcome in got)
            passed.update(
                zip(new, self._matcher.passes(picked(self._tests, new), got), strict=True)
            )
            failed |= {i: outcome for i, outcome in zip(new, got, strict=True) if not passed[i]}

    def _run(self, program: Program, positions: list[int], overruns: int) -> list[bytes]:
        if overruns <= 0:
            return [outcomes.NOT_RUN] * len(positions)
        packed = [self._packed[i] for i in positions]
        return self._runner.run(program, packed, seconds=self._seconds, overruns=overruns).outcomes

    def _on_every_test(self, program: Program) -> Verdict:
        split = len(self._own)
        results = self._runner.run(
            program, self._packed, seconds=self._seconds, split=split, most_bytes=self._most_bytes
        )
        got = results.outcomes
        if not results.loaded:
            return self._uniform(outcomes.status(got[0]), outcomes.describe(got[0]))
        if outcomes.NOT_RUN in got:
            self._reach_evaluation(program, got)
        passed = self._matcher.passes(self._tests, got)
        accepted = self._defer_to_asserts(passed, got)
        if all(passed):
            return self._on_large_inputs(program, self._uniform("pass", None))
        verdict = Verdict(
            status="wrong_answer",
            given=bytes(passed[:split]),
            drawn=bytes(passed[i] for i in self._drawn),
            corners=bytes(passed[i] for i in self._corners),
            cut_short=outcomes.NOT_RUN in got,
            other_answer=bool(accepted) and all(passed[:split]),
        )
        if self._large_flag(UNRUN):
            # Code that fails a few tests may still be labelled right.
            verdict = replace(verdict, large=self._on_large_inputs(program, verdict).large)
        failed = {i: got[i] for i, ok in enumerate(passed) if not ok}
        return self._shrunk(program, *self._blamed(verdict, failed))

    def _reach_evaluation(self, program: Program, got: list[bytes]) -> None:
        """Give the last block time-outs of its own, in `got`.

        Otherwise code that seldom hangs could be right for calibration and wrong when held out,
        only for the order of the blocks.
        """
        unrun = [i for i in dict.fromkeys(self._evaluation) if got[i] == outcomes.NOT_RUN]
        if unrun and sum(map(outcomes.returned, got[len(self._own) :])) >= _RARE_HANG:
            for i, outcome in zip(unrun, self._run(program, unrun, _MOST_OVERRUNS), strict=True):
                got[i] = outcome

    def _on_large_inputs(self, program: Program, verdict: Verdict) -> Verdict:
        """Unless slow code is wrong, only what the program finishes can count against it."""
        if not (self._suite and (large := self._suite.large).inputs):
            return verdict
        limit = self._suite.large_seconds
        got = self._runner.run(program, self._large, seconds=limit or _LARGE_SECONDS, overruns=1)
        failed = {
            i: got.outcomes[i]
            for i, ok in enumerate(self._matcher.passes(large, got.outcomes))
            if not ok and got.outcomes[i] != outcomes.NOT_RUN
        }
        wrong = [i for i in failed if _finished(failed[i])]
        verdict = replace(
            verdict, large=self._large_flag(not failed), slow=bool(failed) and not wrong
        )
        if not (wrong or (failed and limit)):
            return verdict
        i = min(wrong or failed, key=lambda i: len(large.inputs[i]))
        failure = Failure(large.inputs[i], large.expected[i], failed[i])
        verdict = self._showing(replace(verdict, corners=verdict.corners + b"\0"), failure)
        return self._shrunk(program, verdict, failure) if wrong else verdict

    @cached_property
    def _large(self) -> list[bytes]:
        return pack(self._suite.large.inputs if self._suite else ())

    def _large_flag(self, flag: int) -> bytes:
        counts = self._suite and self._suite.large.inputs and self._suite.large_seconds
        return bytes([flag]) if counts else b""

    def _blamed(self, verdict: Verdict, failed: dict[int, bytes]) -> tuple[Verdict, Failure]:
        """Give a verdict the status of its first failure, and the smallest input that has it."""
        inputs = self._tests.inputs
        status = outcomes.status(next(iter(failed.values())))
        alike = [i for i, outcome in failed.items() if outcomes.status(outcome) == status]
        alike.sort(key=lambda i: (failed[i] == outcomes.NOT_RUN, len(inputs[i])))
        failure = Failure(inputs[alike[0]], self._tests.expected[alike[0]], failed[alike[0]])
        wrong = [i for i in alike if outcomes.returned(failed[i]) and len(failed[i]) < 200]
        dissent = tuple((inputs[i], failed[i]) for i in wrong[:_DISSENT])
        return self._showing(replace(verdict, dissent=dissent), failure), failure

    def _shrunk(self, program: Program, verdict: Verdict, failure: Failure) -> Verdict:
        is_worth_it = verdict.status in self._target.shrunk and len(failure.input) > self._readable
        if not (is_worth_it and len(failure.input) < _LARGEST_SHRUNK and self._shrinker):
            return verdict
        return self._showing(verdict, self._shrinker.shrink(program, self._matcher, failure))

    @cached_property
    def _shrinker(self) -> Shrinker | None:
        target = self._target.original or self._target  # whose reference says what is valid
        problem, shrinker = target.problem, SOURCES[target.input_source].shrinker
        # Only a generator knows which inputs are valid, unless a contract or rules say so too.
        unknown = problem.generator and not problem.contract and problem.rules is None
        if self._suite is None or shrinker is None or unknown:
            return None
        return shrinker(target, self._given, self._suite, self._runner)

    def _showing(self, verdict: Verdict, failure: Failure) -> Verdict:
        got, example = failure.got, self._target.counterexample(failure, watch=self._watch)
        reason = None if outcomes.returned(got) else example.got
        return replace(verdict, status=outcomes.status(got), reason=reason, counterexample=example)

    def _uniform(self, status: Status, reason: str | None) -> Verdict:
        flag = bytes([status == "pass"])
        return Verdict(
            status=status,
            given=flag * len(self._own),
            drawn=flag * len(self._drawn),
            corners=flag * len(self._corners),
            large=self._large_flag(status == "pass"),
            reason=reason,
        )

    def _defer_to_asserts(self, passed: list[bool], got: list[bytes]) -> list[int]:
        """Let the asserts overrule our comparison, in `passed`. Returns the tests they accept."""
        if self._watch or self._target.problem.checker:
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


def _finished(outcome: bytes) -> bool:
    return outcomes.returned(outcome) or outcomes.exception_name(outcome) not in (
        None,
        "RecursionError",
    )
