"""The reference as the judge of inputs: which are valid, and what each must give."""

import copy
import math
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack_one
from scg.execution.runner import Runner
from scg.fuzzing.instrument import contract_source, instrument
from scg.fuzzing.pool import DISPUTED, NOT_DETERMINISTIC, OVERRUNS, Pool
from scg.fuzzing.tracing_harness import TOO_LARGE, TOO_SLOW
from scg.records import Given, Tests
from scg.targets import Target, target_of
from scg.targets.faults import require_packages, unusable
from scg.targets.matching import comparable, same
from scg.targets.second_run import (
    ORDER_WARNING,
    SecondRun,
    by_chance,
    may_use_chance,
    not_deterministic,
    notice_order,
)
from scg.values.encoding import encode
from scg.values.parts import Arguments

NO_ANSWER = {*map(encode, (None, -1, [], (), [-1, -1], (-1, -1), math.inf))}
_LEAST_STEPS, _MOST_STEPS = 5000, 400_000
_LARGE_STEPS, _LARGE_SECONDS = 20_000, 0.1
_SECONDS_A_STEP = 5e-6  # generous, so that steps run out before the clock does
_LARGEST_RESULT = 4000  # bytes, unless the examples' results are larger
_LARGEST_OF_ALL = 4 << 20
_MOST_OTHERS = 2  # references that confirm the first; each costs a run of the whole pool
_BACKSTOP_SECONDS = 0.5  # for work in C, which steps do not count


class Trace(NamedTuple):
    """One valid input, and what the reference did with it."""

    arguments: Arguments
    data: bytes
    packed: bytes
    steps: int
    path: bytes  # the probes hit, as a JSON list
    relations: bytes  # the same for the relations at its comparisons
    misses: bytes  # encoded: [comparison, distance, left, right] for those not yet seen equal
    outcome: bytes


class Oracle:
    """With `exceptions`, raising is a behaviour to compare; otherwise it makes an input invalid."""

    def __init__(
        self, target: Target, given: Given, runner: Runner, *, exceptions: bool = False
    ) -> None:
        problem = target.problem
        self.target, self.given, self.runner = target, given, runner
        self.comparison, self.exceptions = given.comparison, exceptions
        self.instrumented = instrument(given.reference, problem.entry_point)
        self.step_limit, self.largest = _LEAST_STEPS, 1 << 20
        self.refused: set[bytes] = set()  # results that mean "no answer"
        self.tried = 0
        self.rejections: Counter[str] = Counter()
        self.last_exception = b""
        self.wasted_steps = 0
        self.overruns = 0
        self.seconds = 0.0  # of CPU, on all that was traced
        watch = given.comparison.mode == "arguments"
        self.reference = target.program(given.reference, watch=watch)
        self._second_run = SecondRun(self.reference, runner)
        self._contract = problem.contract and contract_source(
            given.reference, problem.entry_point, problem.contract
        )

    def fit_limits(self, inputs: list[tuple[bytes, Arguments]]) -> list[Trace]:
        """Trace the examples, and from now on keep the work and the results near theirs."""
        self.step_limit, self.largest = _MOST_STEPS, 1 << 20
        examples = self.trace(inputs)
        steps = max((trace.steps for trace in examples), default=0)
        self.step_limit = min(max(_LEAST_STEPS, 4 * steps), _MOST_STEPS)
        self.largest = max([_LARGEST_RESULT, *(2 * len(trace.outcome) for trace in examples)])
        return examples

    def trace_until_costly(self, inputs: list[tuple[bytes, Arguments]]) -> list[Trace]:
        """Trace inputs of growing size, with more steps allowed. They count in no figure."""
        apart = self._apart()
        apart.step_limit = max(self.step_limit, _LARGE_STEPS)
        return apart.confirm(apart.trace(inputs, seconds=_LARGE_SECONDS, overruns=1))

    def trace_at_full_speed(
        self, inputs: list[tuple[bytes, Arguments]]
    ) -> tuple[list[Trace], float]:
        """With no probes and no steps. Also gives the seconds, which an overrun makes infinite."""
        apart = self._apart()
        apart.instrumented = self.instrumented._replace(source=self.reference.source)
        apart.step_limit, apart.largest = 1, _LARGEST_OF_ALL
        traces = apart.trace(inputs, seconds=self.runner.time_limit, overruns=1)
        if apart.overruns or apart.rejections[outcomes.message(TOO_LARGE)]:
            return [], math.inf
        return traces, apart.seconds

    def undisputed(self, traces: list[Trace]) -> list[Trace]:
        """As `confirm`, for costly inputs: a second run is made only if one has ever differed."""
        is_in_doubt = self.rejections[NOT_DETERMINISTIC] or self.other_references
        return self._apart().confirm(traces) if is_in_doubt else traces

    def _apart(self) -> "Oracle":
        apart = copy.copy(self)
        apart.rejections, apart.overruns, apart.seconds = Counter(), 0, 0.0
        return apart

    def trace(
        self,
        inputs: Iterable[tuple[bytes, Arguments]],
        wanted: Collection[int] = (),
        *,
        seconds: float = _BACKSTOP_SECONDS,
        overruns: int = 2,
    ) -> list[Trace]:
        """Run the reference on each (encoding, arguments), and keep the inputs that it accepts."""
        cases = [(arguments, data, pack_one(data, arguments)) for data, arguments in inputs]
        if not cases:
            return []
        program = self.reference._replace(source=self.instrumented.source).under(
            "scg.fuzzing.tracing_harness",
            steps=self.step_limit,
            largest=self.largest,
            watch=self.reference.watch_arguments,
            wanted=sorted(wanted),
            contract=self._contract,
        )
        packed = [case[2] for case in cases]
        seconds += self.step_limit * _SECONDS_A_STEP
        results = self.runner.run(program, packed, seconds=seconds, overruns=overruns)
        if not results.loaded:
            raise unusable("the reference or the contract does not load", results.outcomes[0])
        self.tried += len(cases)
        self.seconds += results.seconds
        traces = []
        for case, line in zip(cases, results.outcomes, strict=True):
            steps, *rest = line.split(b"\t")
            outcome = rest[3] if len(rest) == 4 and steps.isdigit() else None
            if outcome is not None and self._accepts(outcome):
                traces.append(Trace(*case, int(steps), *rest))
            else:
                self._reject(outcome or line)
        return traces

    def forget_rejections(self) -> None:
        self.rejections.clear()
        self.tried = self.wasted_steps = self.overruns = 0

    def _accepts(self, outcome: bytes) -> bool:
        if outcomes.returned(outcome):
            return comparable(outcome, self.comparison) and outcome not in self.refused
        require_packages(outcome)
        return self.exceptions and outcomes.exception_name(outcome) not in (None, "RecursionError")

    def _reject(self, outcome: bytes) -> None:
        if outcome == TOO_SLOW:
            self.wasted_steps += self.step_limit
        if outcome.startswith(outcomes.OVERRAN):
            self.overruns += 1
        if outcome in self.refused:
            result = outcomes.describe(outcome)
            self.rejections[f"makes the reference return {result}, as no example does"] += 1
        elif outcomes.returned(outcome):
            self.rejections["has a result that cannot be compared"] += 1
        elif outcome.startswith(outcomes.RAISED):
            self.rejections["makes the reference raise"] += 1
            self.last_exception = outcome
        else:
            self.rejections[outcomes.message(outcome)] += 1

    def confirm(self, traces: list[Trace], *, learn: bool = False) -> list[Trace]:
        """Keep the inputs on which a second run, and the other sound references, agree.

        With `learn`, order stops being compared if the second run shows that it comes from a set.
        """
        if not traces:
            return []
        first = [trace.outcome for trace in traces]
        second = self._second_run([trace.packed for trace in traces])
        unsure = self._left_to_chance(traces, first != second, must_be_few=learn)
        if learn and not unsure:
            self.comparison = notice_order(self.comparison, first, second)
        matcher = self.target.matcher(self.given.reference, self.comparison, self.runner)
        agreed = matcher.passes(as_tests(traces), second)
        if not self.target.problem.checker:
            agreed = [ok and i not in unsure for i, ok in enumerate(agreed)]
        traces = self.keep(traces, agreed, NOT_DETERMINISTIC)
        for other in self.other_references:
            got = self.runner.run(other, [trace.packed for trace in traces]).outcomes
            traces = self.keep(traces, matcher.passes(as_tests(traces), got), DISPUTED)
        return traces

    def _left_to_chance(self, traces: list[Trace], varies: bool, must_be_few: bool) -> set[int]:
        """If most inputs are, the rest are the trivial ones, and would pass wrong code."""
        if not (varies or may_use_chance(self.reference)):
            return set()
        packed, first = [t.packed for t in traces], [t.outcome for t in traces]
        others = by_chance(self.reference, packed, first, self.runner, self.runner.time_limit)
        changed = [i for i in others if not same(others[i], first[i], self.comparison)]
        if not changed:
            return set()
        if must_be_few and 2 * len(others) > len(traces) and not self.target.problem.checker:
            i = min(changed, key=lambda i: len(traces[i].data))
            raise not_deterministic(self.target.show(traces[i].data), first[i], others[i])
        return set(others)

    def keep(self, traces: list[Trace], flags: list[bool], reason: str) -> list[Trace]:
        kept = [trace for trace, flag in zip(traces, flags, strict=True) if flag]
        self.rejections[reason] += len(traces) - len(kept)
        return kept

    @cached_property
    def other_references(self) -> list[Program]:
        """A few that pass the problem's own tests."""
        others = (s for s in self.target.problem.references if s != self.given.reference)
        sound = islice(filter(self._is_sound, others), _MOST_OTHERS)
        return [self.reference._replace(source=source) for source in sound]

    def _is_sound(self, source: str) -> bool:
        alone = target_of(replace(self.target.problem, references=(source,)))
        try:
            return alone.own_tests(self.runner).reference == source
        except Unusable:
            return False

    def pool(self, traces: list[Trace], warnings: list[str], **more: Any) -> Pool:
        """`more` are the fields of the pool that only the caller knows."""
        if self.comparison != self.given.comparison:
            warnings = [*warnings, ORDER_WARNING]
        return Pool(
            tests=as_tests(traces),
            comparison=self.comparison,
            paths=[trace.path for trace in traces],
            branches=self.instrumented.branches,
            tried=self.tried,
            rejections=self.rejections,
            step_limit=self.step_limit,
            warnings=(*warnings, OVERRUNS) if self.overruns else tuple(warnings),
            **more,
        )


def as_tests(traces: list[Trace]) -> Tests:
    return Tests(inputs=tuple(t.data for t in traces), expected=tuple(t.outcome for t in traces))


def encoded(inputs: Iterable[Arguments]) -> list[tuple[bytes, Arguments]]:
    """Each distinct input once, with its encoding."""
    return list({encode(arguments): arguments for arguments in inputs}.items())
