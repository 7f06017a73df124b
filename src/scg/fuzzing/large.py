"""For `--slow fail`: valid inputs at real sizes, on which the reference is still quick."""

import math
from collections.abc import Callable, Iterable

from scg.fuzzing.oracle import Oracle, Trace, encoded
from scg.inputs.growth import PATTERNS, Growth, Pattern
from scg.values.parts import Arguments

_SHARES = (1, 0.2, 0.02)  # of the stated limits
_LARGEST_BYTES = 8 << 20
_SLOWER = 10  # times the reference's time, which right code may take
# (length, number) for arguments with no stated limit. Far ones need something to vouch for them.
# All are prime, which is the worst case for code that looks for a divisor or a period.
_NEAR = ((0, 41), (41, 41), (0, 1009), (211, 1009))
_FAR = ((0, 100_003), (10_007, 100_003), (0, 1_000_003), (0, 10**9 + 7))


class LargeInputs:
    """Collects them. The clock decides which are kept, since work in C counts at these sizes."""

    def __init__(self, oracle: Oracle, confirm: Callable[[list[Trace]], list[Trace]]) -> None:
        self._oracle, self._confirm, self._slowest = oracle, confirm, 0.0
        self.traces: list[Trace] = []

    @property
    def seconds(self) -> float:
        """A candidate's limit on each. Whole seconds, so that noise seldom moves it."""
        return max(self._oracle.runner.time_limit, math.floor(_SLOWER * self._slowest))

    def try_input(self, arguments: Arguments | None) -> bool:
        """False if it is too much for the reference."""
        cases = encoded([] if arguments is None else [arguments])
        if not cases or any(trace.data == cases[0][0] for trace in self.traces):
            return True
        if len(cases[0][0]) > _LARGEST_BYTES:
            return False
        traces, seconds = self._oracle.trace_at_full_speed(cases)
        if traces := self._confirm(traces):
            self.traces += traces
            self._slowest = max(self._slowest, seconds)
        return seconds < math.inf

    def reach_limits(self, make: Callable[[Pattern, float], Arguments | None]) -> None:
        """One input in each pattern: the largest that the reference takes."""
        shares = [*_SHARES]
        for pattern in PATTERNS:
            count = len(self.traces)
            for share in shares[:]:
                if not self.try_input(make(pattern, share)):
                    shares.remove(share)
                if len(self.traces) > count:
                    break

    def grow(self, growth: Growth, like: Arguments, *, vouched: bool) -> None:
        if growth.has_limits:
            self.reach_limits(lambda pattern, share: growth.grown(like, pattern, share, (0, 0)))
            return
        too_much: list[tuple[int, int]] = []
        steps: Iterable[tuple[int, int]] = _NEAR + _FAR if vouched else _NEAR
        for length, number in steps:
            if any(length >= a and number >= b for a, b in too_much):
                continue
            if not self.try_input(growth.grown(like, "wide", 1, (length, number))):
                too_much.append((length, number))
