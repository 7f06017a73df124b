"""Decide from a run of tests whether code passes often enough to count as right."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

import msgspec

from scg.errors import InputError
from scg.stats.arguments import count, known_method, probability
from scg.stats.binomial import at_most

# Giving up can only cost power, never validity. At 1,000 to 1 the cost is negligible.
_HOPELESS_LOG_ODDS = math.log(1000)


class Label(msgspec.Struct, frozen=True):
    """A decision and the tests read for it. Stopping early biases `passed / tests_used`."""

    entailed: bool
    tests_used: int
    passed: int


class Correctness(msgspec.Struct, frozen=True, kw_only=True):
    """What counted as right code."""

    suite: str
    min_pass_rate: float | None  # None: every given test had to pass
    passes_given: bool
    tests: int
    seed: int
    # "fail": it also had to finish the large inputs. Unset is not written, so gates keep their ids.
    slow: str | msgspec.UnsetType = msgspec.UNSET


def entails(
    outcomes: Iterable[bool],
    *,
    min_pass_rate: float = 0.95,
    label_error: float = 0.01,
    max_tests: int = 300,
    method: str = "default",
) -> Label:
    """Label code from its test outcomes, reading no further than the decision needs.

    Code whose chance of passing a test is at most `min_pass_rate` is labelled entailed with
    probability at most `label_error`. This assumes that the tests are independent draws from one
    distribution and that `max_tests` does not depend on their outcomes. If `outcomes` ends before
    a decision, the code is not entailed: set `max_tests` to the number of tests there are.

    The default is the exact binomial test on `max_tests` outcomes. The part of `label_error` that
    this test leaves unused pays for accepting a long enough unbroken run of passes at the start.
    Turning a pass into a failure never helps, so unrun tests may safely be given as failures.
    """
    min_pass_rate = probability("min_pass_rate", min_pass_rate)
    label_error = probability("label_error", label_error)
    max_tests = count("max_tests", max_tests, least=1)
    blocks = 2 if known_method(method) == "paper" else 1
    _require_enough("max_tests", max_tests, blocks, min_pass_rate, label_error)
    if method == "paper":
        return paper_label(
            outcomes,
            min_pass_rate=min_pass_rate,
            label_error=label_error,
            n_max=max_tests // 2,
            choosing_error=label_error,
        )

    allowed = _failures_allowed(max_tests, min_pass_rate, label_error)
    clean_run = _clean_run(max_tests, min_pass_rate, label_error)
    run = _Run(outcomes)
    while run.advance():
        if run.passed == max_tests - allowed or run.passed == run.used == clean_run:
            return run.label(entailed=True)
        if run.failed > allowed or _hopeless(run.passed, run.failed, min_pass_rate):
            break
    return run.label(entailed=False)


def paper_label(
    outcomes: Iterable[bool],
    *,
    min_pass_rate: float,
    label_error: float,
    n_max: int,
    choosing_error: float,
) -> Label:
    """The paper's label: one block of tests chooses n, and the next n tests decide.

    n is the first count at which the Clopper-Pearson bound at level `choosing_error` reaches
    `min_pass_rate`, or else `n_max`. Each block ends as soon as its result is settled, which does
    not change the chance of either label. The counts in the result cover both blocks. The promise
    and the assumptions are those of `entails`, but a failure in the first block can help.
    """
    min_pass_rate = probability("min_pass_rate", min_pass_rate)
    label_error = probability("label_error", label_error)
    choosing_error = probability("choosing_error", choosing_error)
    n_max = count("n_max", n_max, least=1)
    _require_enough("n_max", n_max, 1, min_pass_rate, label_error)
    if choosing_error > label_error:
        raise InputError(
            f"choosing_error {choosing_error:g} is above label_error {label_error:g}, so even "
            "faultless code could get too few tests. Set it to label_error or less."
        )

    run = _Run(outcomes)
    n = n_max
    most_failures = _failures_allowed(n_max, min_pass_rate, choosing_error)
    while run.used < n_max and run.failed <= most_failures and run.advance():
        if run.failed <= _failures_allowed(run.used, min_pass_rate, choosing_error):
            n = run.used
            break

    allowed = _failures_allowed(n, min_pass_rate, label_error)
    passed_before, failed_before = run.passed, run.failed
    while run.failed - failed_before <= allowed and run.advance():
        if run.passed - passed_before == n - allowed:
            return run.label(entailed=True)
    return run.label(entailed=False)


def tests_needed(min_pass_rate: float, label_error: float) -> int:
    """The fewest tests that can show `min_pass_rate`. The paper's label needs two such blocks."""
    min_pass_rate = probability("min_pass_rate", min_pass_rate)
    label_error = probability("label_error", label_error)
    estimate = math.ceil(math.log(label_error) / math.log(min_pass_rate))
    # The quotient can round to the wrong side of a whole number.
    needed = max(1, estimate - 1)
    while min_pass_rate**needed > label_error:
        needed += 1
    return needed


class _Run:
    """Counts outcomes as they are pulled, one at a time."""

    def __init__(self, outcomes: Iterable[bool]) -> None:
        try:
            self._outcomes = iter(outcomes)
        except TypeError:
            raise InputError(f"outcomes is {outcomes!r}. Give an iterable of bools.") from None
        self.passed = 0
        self.failed = 0

    @property
    def used(self) -> int:
        return self.passed + self.failed

    def advance(self) -> bool:
        """Read one more outcome; false when there is none."""
        try:
            outcome = next(self._outcomes)
        except StopIteration:
            return False
        # Going by truth would count the string "failed" as a pass.
        if outcome not in (True, False):
            raise InputError(
                f"outcomes[{self.used}] is {outcome!r}. Give True or False for every test."
            )
        if outcome:
            self.passed += 1
        else:
            self.failed += 1
        return True

    def label(self, *, entailed: bool) -> Label:
        return Label(entailed, self.used, self.passed)


def _require_enough(name: str, given: int, blocks: int, rate: float, error: float) -> None:
    needed = blocks * tests_needed(rate, error)
    if given < needed:
        raise InputError(
            f"{given} tests can never show a pass rate of {rate:g} at label_error {error:g}, even "
            f"if all of them pass. Raise {name} to {needed} or more, or lower min_pass_rate."
        )


@lru_cache(maxsize=4096)
def _failures_allowed(total: int, rate: float, error: float) -> int:
    """The most failures in `total` tests that the exact test accepts; -1 if it accepts none."""
    return bisect_left(range(total), True, key=lambda f: at_most(f, total, rate) > error) - 1


@lru_cache(maxsize=256)
def _clean_run(total: int, rate: float, error: float) -> int:
    """The shortest opening run of passes that can be accepted without exceeding `error`."""
    allowed = _failures_allowed(total, rate, error)
    spare = error - at_most(allowed, total, rate)

    def affordable(length: int) -> bool:
        # The shortcut costs only the runs that the full test would have gone on to reject.
        return rate**length * (1 - at_most(allowed, total - length, rate)) <= spare

    return bisect_left(range(total + 1), True, lo=1, key=affordable)


def _hopeless(passed: int, failed: int, rate: float) -> bool:
    """Whether a pass rate below `rate` explains the outcomes far better than `rate` does."""
    total = passed + failed
    if passed >= rate * total:
        return False
    log_odds = failed * math.log(failed / (total * (1 - rate)))
    if passed:
        log_odds += passed * math.log(passed / (total * rate))
    return log_odds >= _HOPELESS_LOG_ODDS
