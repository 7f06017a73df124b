"""The paper's methods and the default one, side by side on the same splits, and their sweeps."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from scg import stats
from scg.errors import InputError
from scg.fuzzing.distribution import blocks
from scg.pipeline.labelling import PAPER_CALIBRATION_TESTS, Labeller
from scg.records import Verdict
from scg.reporting.stored import Estimates, Method, Point
from scg.stats import splits
from scg.stats.arguments import count, finite_numbers, flags, probability
from scg.stats.splits import calibration_size

_SMALL_TESTS, _MANUAL_SHARE = 21, 0.5  # the paper's own values

# The name of a parameter, or "all", with its values or None for the usual ones.
Sweeps = Mapping[str, Sequence[float] | None]

_USUAL: dict[str, tuple[float, ...]] = {
    "max_risk": (0.05, 0.1, 0.2, 0.3, 0.4),
    "min_pass_rate": (0.5, 0.65, 0.8, 0.9, 0.95),
    "label_error": (0.01, 0.025, 0.05, 0.1),
    "confidence": (0.8, 0.9, 0.95, 0.99),
    "calibration": (25, 50, 100, 200, 500, 1000, 2000, 5000),
    "tests": (30, 60, 120, 300, 600),
}
_NEED_FUZZING = ("min_pass_rate", "label_error", "tests")


class Observed(NamedTuple):
    """One of each for every problem, of the sample that is served. The verdicts are complete."""

    scores: Sequence[float]
    verdicts: Sequence[Verdict]
    exact: Sequence[bool]  # its text is a reference's
    cap: float | None = None


class Protocol(NamedTuple):
    """`evaluator` gives the evaluation label, and `labeller` the target and the methods' labels."""

    evaluator: Labeller
    labeller: Labeller
    splits: int
    seed: int
    calibration: int | None = None  # problems to calibrate on, if not all of the 80%
    label_tests: int | None = None  # tests for a label, if not all of the block


def compare(observed: Observed, protocol: Protocol) -> dict[str, Method]:
    scores, verdicts = finite_numbers("scores", observed.scores), observed.verdicts
    right = flags("evaluated", map(protocol.evaluator.for_evaluation, verdicts))
    passing = flags("passing", (verdict.status == "pass" for verdict in verdicts))
    drawn = stats.draw_splits(len(scores), splits=protocol.splits, seed=protocol.seed)
    parts = [(seen[: protocol.calibration], unseen) for seen, unseen in drawn]
    ours = replace(protocol.labeller.target, method="default", cap=observed.cap)
    theirs = replace(ours, method="paper", cap=None)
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
    rules: dict[str, splits.Rule] = {
        name: splits.certified(scores, flags(name, correct), target)
        for name, (correct, target) in calibrated.items()
    }
    manual = splits.top_share(scores, _MANUAL_SHARE)
    rules = {"none": splits.answer_all, "em": rules["em"], "manual": manual} | rules
    found = {}
    for name, rule in rules.items():
        performance = splits.measure(
            rule, parts, scores=scores, right=right, passing=passing, max_risk=ours.max_risk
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


def plan_sweeps(sweeps: Sweeps, base: Protocol, problems: int) -> dict[str, dict[float, Protocol]]:
    """A usual value that cannot work here is left out. One that the user gave is an error."""
    possible = [n for n in _USUAL if base.labeller.min_pass_rate or n not in _NEED_FUZZING]
    asked = {name.replace("-", "_"): values for name, values in sweeps.items()}
    if "all" in asked:
        if asked.pop("all") is not None:
            raise InputError("--sweep all takes no values. Name one parameter to give them.")
        asked = dict.fromkeys(possible) | asked
    planned: dict[str, dict[float, Protocol]] = {}
    for name, values in asked.items():
        if name not in possible:
            why = "needs fuzzed tests" if name in _USUAL else "names no parameter"
            raise InputError(f"--sweep {name} {why}. Use all, {', '.join(possible)}.")
        points = planned[name] = {}
        for value in values or _usual(name, base, problems):
            try:
                points[value] = _varied(base, name, value, problems)
            except InputError:
                if values:
                    raise
    return planned


def sweep(
    observed: Observed, planned: dict[str, dict[float, Protocol]]
) -> dict[str, tuple[Point, ...]]:
    return {
        name: tuple(Point(value=v, methods=compare(observed, p)) for v, p in points.items())
        for name, points in planned.items()
    }


def _usual(name: str, base: Protocol, problems: int) -> Iterable[float]:
    """With the experiment's own value, so that the sweep has a row to compare the others with."""
    labeller = base.labeller
    own: dict[str, Any] = asdict(labeller.target) | {
        "min_pass_rate": labeller.min_pass_rate,
        "calibration": calibration_size(problems),
        "tests": sum(labeller.sizes),
    }
    return sorted({*_USUAL[name], own[name]})


def _varied(base: Protocol, name: str, value: float, problems: int) -> Protocol:
    """Only `min_pass_rate` changes what right means, and with it the evaluation label."""
    labeller = base.labeller
    if name == "calibration":
        size, most = count("--sweep calibration", value, least=1), calibration_size(problems)
        if size > most:
            raise InputError(
                f"--sweep calibration asks for {size:,} problems, and {most:,} of the "
                f"{problems:,} are left beside those held out. Give {most:,} or fewer."
            )
        return base._replace(calibration=size)
    if name == "tests":
        tests = count("--sweep tests", value, least=3)
        if tests > sum(labeller.sizes):
            raise InputError(f"--sweep tests asks for more than are drawn. Add --tests {tests}.")
        return base._replace(label_tests=blocks(tests).labelling)
    if name == "min_pass_rate":
        labeller = labeller._replace(min_pass_rate=probability(name, value))
        labeller.check_sizes()
        return base._replace(evaluator=labeller, labeller=labeller)
    target = replace(labeller.target, **{name: probability(name, value)})
    return base._replace(labeller=labeller._replace(target=target))
