"""The time for 50 splits of all seven methods on 1,000 judged problems, beside MAPIE's for one.

    pip install mapie && python benchmarks/experiment.py [PROBLEMS]

The outcomes are simulated, 600 a problem. Our time includes the labels; MAPIE is handed its own.
"""

import sys
import time
import warnings
from importlib.metadata import version

import numpy as np
from mapie.risk_control import BinaryClassificationController

from scg import stats
from scg.pipeline.baselines import Observed, Protocol, compare
from scg.pipeline.labelling import labeller_for, target_for
from scg.records import Verdict

SPLITS, TESTS, LIMIT_SECONDS = 50, 600, 10


def simulate(problems):
    """Code that is not faultless has any pass rate, so some labels need all their tests."""
    random = np.random.default_rng(0)
    scores = random.random(problems)
    rates = np.where(random.random(problems) < scores, 1.0, random.random(problems) ** 0.5)
    outcomes = (bytes(random.random(TESTS) < rate) for rate in rates)
    verdicts = [
        Verdict(status="wrong_answer" if 0 in drawn else "pass", given=b"\1\1\1", drawn=drawn)
        for drawn in outcomes
    ]
    return Observed(scores, verdicts, [False] * problems)


def mapie(scores, correct, max_risk):
    for seen, _ in stats.draw_splits(len(scores), splits=SPLITS):
        controller = BinaryClassificationController(
            predict_function=lambda p: np.column_stack([1 - p, p]),
            risk="precision",
            target_level=1 - max_risk,
            confidence_level=0.9,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # it warns whenever no threshold passes
            controller.calibrate(scores[seen], correct[seen])


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main():
    problems = int(sys.argv[1]) if sys.argv[1:] else 1000
    observed = simulate(problems)
    print(f"{problems:,} problems, {SPLITS} splits, MAPIE {version('mapie')}\n")
    print("| Preset | scg, seven methods | MAPIE, one method | Ratio |\n|---|---|---|---|")
    slowest = 0.0
    for preset in ("default", "paper"):
        target = target_for(preset, None, 0.9, None)
        labeller = labeller_for(target, TESTS, "fuzzed", None, False)
        ours = seconds(compare, observed, Protocol(labeller, labeller, SPLITS, seed=0))
        correct = np.array([labeller.for_calibration(v) for v in observed.verdicts], dtype=int)
        theirs = seconds(mapie, observed.scores, correct, labeller.target.max_risk)
        print(f"| {preset} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |", flush=True)
        slowest = max(slowest, ours)
    print(f"\nUnder {LIMIT_SECONDS} s: {'yes' if slowest < LIMIT_SECONDS else 'no'}")


if __name__ == "__main__":
    main()
