"""What counts as right code, and the labels that follow from a verdict."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from msgspec.structs import replace

from scg import stats
from scg.errors import InputError
from scg.fuzzing.distribution import Blocks, blocks
from scg.records import UNRUN, Verdict
from scg.stats.search import RiskTarget

# max_risk, min_pass_rate, label_error
PRESETS = {"default": (0.2, 0.95, 0.01), "paper": (0.3, 0.65, 0.05)}
PAPER_CALIBRATION_TESTS, _PAPER_EVALUATION_TESTS, _PAPER_CHOOSING_ERROR = 50, 150, 0.01


def target_for(
    preset: str,
    max_risk: float | None,
    confidence: float,
    label_error: float | None,
    cap: float | None = None,
    looks: int = 1,
) -> RiskTarget:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Use default or paper.")
    risk, _, error = PRESETS[preset]
    risk = risk if max_risk is None else max_risk
    error = error if label_error is None else label_error
    return RiskTarget.checked(risk, confidence, error, preset, cap, looks)


class _Needed(Exception):
    """A label has reached a test that was not run: ("given", "drawn" or "large", its position)."""


def _flags(verdict: Verdict, group: str, positions: range) -> Iterator[bool]:
    flags = getattr(verdict, group)
    for position in positions:
        if flags[position] == UNRUN:
            raise _Needed(group, position)
        yield bool(flags[position])


class Labeller(NamedTuple):
    target: RiskTarget
    min_pass_rate: float | None  # None: the given tests alone decide, and exactly
    passes_given: bool
    sizes: Blocks
    scores_too: bool = False  # the score reads the scoring block

    def check_sizes(self) -> None:
        if self.min_pass_rate is None:
            return
        needed = stats.tests_needed(self.min_pass_rate, self.target.label_error)
        needed *= 2 if self.target.method == "paper" else 1
        if (has := min(self.sizes[1:])) < needed:
            enough = next(n for n in count(2 * needed) if min(blocks(n)[1:]) >= needed)
            raise InputError(
                f"A pass rate of {self.min_pass_rate:g} takes {needed} tests to show, and "
                f"--tests {sum(self.sizes)} leaves {has} in a block. "
                f"Use --tests {enough}, or a lower --min-pass-rate."
            )

    @property
    def needs(self) -> tuple[object, ...]:
        """All that decides which tests a label reads. The target's risk and confidence do not."""
        return (self.target.label_error, self.target.method, *self[1:])

    def first_needed(self, verdict: Verdict) -> tuple[str, int] | None:
        """The test at which a partial verdict stops being enough for the labels, if it does."""
        try:
            if self.scores_too:
                self.scoring_rate(verdict)
            self.for_calibration(verdict)
            self.for_evaluation(verdict)
        except _Needed as needed:
            return needed.args[0], needed.args[1]
        return None

    def scoring_rate(self, verdict: Verdict) -> float:
        if not verdict.drawn:
            return float(self.for_calibration(verdict))
        return sum(_flags(verdict, "drawn", range(self.sizes.scoring))) / self.sizes.scoring

    def for_calibration(
        self, verdict: Verdict, *, n_max: int = PAPER_CALIBRATION_TESTS, tests: int | None = None
    ) -> bool:
        """`n_max` is that of the paper's label. `tests` keeps to the start of the block."""
        block = range(len(verdict.drawn))[self.sizes.scoring : -self.sizes.evaluation]
        return self._right(verdict, block[:tests], n_max, self.target.label_error)

    def for_evaluation(self, verdict: Verdict) -> bool:
        """The same question, put to tests that neither the score nor the calibration saw."""
        block = range(len(verdict.drawn))[-self.sizes.evaluation :]
        choosing_error = min(_PAPER_CHOOSING_ERROR, self.target.label_error)
        return self._right(verdict, block, _PAPER_EVALUATION_TESTS, choosing_error)

    def _right(self, verdict: Verdict, block: range, n_max: int, choosing_error: float) -> bool:
        has_no_suite = bool(verdict.given) and not verdict.drawn
        if (self.passes_given or has_no_suite) and (
            0 in verdict.given or not all(_flags(verdict, "given", range(len(verdict.given))))
        ):
            return False
        rate, error = self.min_pass_rate, self.target.label_error
        if rate is None or has_no_suite:
            return True
        passes = _flags(verdict, "drawn", block)
        if self.target.method == "paper":
            n_max = min(max(n_max, stats.tests_needed(rate, error)), len(block) // 2)
            label = stats.paper_label(
                passes,
                min_pass_rate=rate,
                label_error=error,
                n_max=n_max,
                choosing_error=choosing_error,
            )
        else:
            label = stats.entails(
                passes, min_pass_rate=rate, label_error=error, max_tests=len(block)
            )
        return label.entailed and all(_flags(verdict, "large", range(len(verdict.large))))


def labeller_for(
    target: RiskTarget, tests: int, suite: str, min_pass_rate: float | None, ignore_given: bool
) -> Labeller:
    """Raises InputError for parameters that cannot work, before any work is done."""
    if suite == "given":
        if ignore_given:
            raise InputError(
                "--ignore-given leaves no tests under --suite given. Drop one of them."
            )
        return Labeller(replace(target, label_error=0.0), None, True, blocks(tests))
    rate = PRESETS[target.method][1] if min_pass_rate is None else min_pass_rate
    labeller = Labeller(target, rate, not ignore_given and target.method != "paper", blocks(tests))
    labeller.check_sizes()
    return labeller
