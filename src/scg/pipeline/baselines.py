"""The paper's methods and the default one, side by side on the same splits."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from msgspec.structs import asdict, replace

from scg import stats
from scg.pipeline.labelling import PAPER_CALIBRATION_TESTS, Labeller
from scg.records import Verdict
from scg.reporting.stored import Estimates, Method
from scg.stats import trials
from scg.stats.arguments import finite_numbers, flags

_SMALL_TESTS, _MANUAL_SHARE = 21, 0.5


class Observed(NamedTuple):
    """One of each for every problem, of the sample that is served. The verdicts are complete."""

    scores: Sequence[float]
    verdicts: Sequence[Verdict]
    exact: Sequence[bool]  # its text is a reference's


class Protocol(NamedTuple):
    """`meaning` gives the evaluation label, and `labeller` the target and the methods' labels."""

    meaning: Labeller
    labeller: Labeller
    splits: int
    seed: int
    calibration: int | None = None  # problems to calibrate on, if not all of the 80%
    label_tests: int | None = None  # tests for a label, if not all of the block


def compare(observed: Observed, protocol: Protocol) -> dict[str, Method]:
    scores, verdicts = finite_numbers("scores", observed.scores), observed.verdicts
    right = flags("evaluated", map(protocol.meaning.for_evaluation, verdicts))
    passing = flags("passing", (verdict.status == "pass" for verdict in verdicts))
    drawn = stats.draw_splits(len(scores), splits=protocol.splits, seed=protocol.seed)
    splits = [(seen[: protocol.calibration], unseen) for seen, unseen in drawn]
    ours, theirs = (replace(protocol.labeller.target, method=m) for m in ("default", "paper"))
    careless = replace(theirs, label_error=0.0)
    unable = {name: _unable(name, protocol) for name in ("small", "heuristic", "paper", "default")}

    def labels(name: str, n_max: int = PAPER_CALIBRATION_TESTS) -> list[bool]:
        if unable[name]:
            return [False] * len(verdicts)
        labeller = protocol.labeller._replace(target=ours if name == "default" else theirs)
        tests = protocol.label_tests
        return [labeller.for_calibration(one, n_max=n_max, tests=tests) for one in verdicts]

    paper_labels = labels("paper")
    calibrated = {
        "em": (observed.exact, careless),
        "small": (labels("small", _SMALL_TESTS), theirs),
        "heuristic": (paper_labels, careless),
        "paper": (paper_labels, theirs),
        "default": (labels("default"), ours),
    }
    rules: dict[str, trials.Rule] = {
        name: trials.certified(scores, flags(name, correct), target)
        for name, (correct, target) in calibrated.items()
    }
    manual = trials.top_share(scores, _MANUAL_SHARE)
    rules = {"none": trials.answer_all, "em": rules["em"], "manual": manual} | rules
    found = {}
    for name, rule in rules.items():
        performance = trials.measure(
            rule, splits, scores=scores, right=right, passing=passing, max_risk=ours.max_risk
        )
        found[name] = Method(**asdict(performance), unable=unable.get(name))
    return found


def _unable(name: str, protocol: Protocol) -> str | None:
    labeller = protocol.labeller
    if (rate := labeller.min_pass_rate) is None:
        return None
    has = protocol.label_tests or labeller.sizes.labelling
    if name != "default":
        has //= 2  # one half chooses n, and the other decides
    if name == "small":
        has = min(has, _SMALL_TESTS)
    needed = stats.tests_needed(rate, labeller.target.label_error)
    if needed <= has:
        return None
    return f"a pass rate of {rate:g} takes {needed} tests to show, and its label has {has}"


def estimates(verdicts: Sequence[Verdict], labeller: Labeller) -> Estimates | None:
    """How well each set of tests tells a program's pass rate. None without both kinds of test.

    A program that spent its time-outs is left out, as its pass rate is not known.
    """
    usable = [(v.given, v.drawn) for v in verdicts if v.given and v.drawn and not v.cut_short]
    if not usable:
        return None
    sizes = labeller.sizes
    truths = [fmean(drawn[-sizes.evaluation :]) for _, drawn in usable]
    own = [given for given, _ in usable]
    fuzzed = [drawn[sizes.scoring : -sizes.evaluation] for _, drawn in usable]

    def error(outcomes: Sequence[bytes]) -> stats.Interval:
        pairs = zip(outcomes, truths, strict=True)
        return stats.mean_interval(abs(fmean(passes) - truth) for passes, truth in pairs)

    return Estimates(
        programs=len(usable),
        own_tests=fmean(map(len, own)),
        same_tests=fmean(min(len(tests), sizes.labelling) for tests in own),
        fuzzed_tests=sizes.labelling,
        truth_tests=sizes.evaluation,
        own=error(own),
        fuzzed_same_number=error([a[: len(b)] for a, b in zip(fuzzed, own, strict=True)]),
        fuzzed=error(fuzzed),
    )
