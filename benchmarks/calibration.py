"""Compare threshold searches with MAPIE's precision control, in worlds of known risk.

Wrong code scores N(0, 1), right code scores higher by the amount that gives the stated AUC, and
labels are exact. Every method sees the same calibration sets, at confidence 0.9. Each cell is the
true share answered, averaged over runs, then the share of runs whose true risk is over the target.
MAPIE assumes exact labels, so "default, 0" (label_error=0) is the like-for-like column.

    pip install mapie && python benchmarks/calibration.py
"""

import argparse
import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from time import perf_counter

import numpy as np
from mapie.risk_control import BinaryClassificationController
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from scg.stats import calibrate

Scores = NDArray[np.float64]
Labels = NDArray[np.bool_]
CONFIDENCE = 0.9


@dataclass(frozen=True)
class World:
    error_rate: float
    auc: float
    problems: int
    max_risk: float

    @property
    def shift(self) -> float:
        return math.sqrt(2) * float(ndtri(self.auc))

    def draw(self, generator: np.random.Generator) -> tuple[Scores, Labels]:
        correct = generator.random(self.problems) >= self.error_rate
        scores = generator.normal(size=self.problems) + self.shift * correct
        # MAPIE wants probabilities; centring spreads them over its grid of thresholds.
        return ndtr(scores - self.shift / 2), correct

    def outcome(self, threshold: float | None) -> tuple[float, bool]:
        """The true share answered, and whether the true risk is over the target."""
        if threshold is None:
            return 0.0, False
        cut = float(ndtri(threshold)) + self.shift / 2
        wrong = self.error_rate * float(ndtr(-cut))
        answered = wrong + (1 - self.error_rate) * float(ndtr(self.shift - cut))
        return answered, wrong > self.max_risk * answered


def ours(
    scores: Scores, correct: Labels, max_risk: float, *, method: str, label_error: float
) -> float | None:
    certificate = calibrate(
        scores,
        correct,
        max_risk=max_risk,
        confidence=CONFIDENCE,
        label_error=label_error,
        method=method,
    )
    return 0.0 if certificate.answers_all else certificate.threshold


def mapie(scores: Scores, correct: Labels, max_risk: float, *, correction: str) -> float | None:
    controller = BinaryClassificationController(
        predict_function=lambda p: np.column_stack([1 - p, p]),
        risk="precision",
        target_level=1 - max_risk,
        confidence_level=CONFIDENCE,
        fwer_method=correction,
    )
    with warnings.catch_warnings():
        # It warns whenever no threshold passes, which the table already shows.
        warnings.simplefilter("ignore")
        controller.calibrate(scores, correct.astype(int))
    return min(map(float, controller.valid_predict_params), default=None)


WORLDS = [
    World(0.43, 0.72, 2400, 0.3),
    World(0.20, 0.62, 120, 0.3),
    World(0.49, 0.92, 500, 0.25),
    World(0.25, 0.90, 500, 0.1),
    World(0.70, 0.90, 160, 0.3),
    World(0.201, 0.5, 1000, 0.2),
]
METHODS: dict[str, Callable[[Scores, Labels, float], float | None]] = {
    "default, 0.01": partial(ours, method="default", label_error=0.01),
    "default, 0": partial(ours, method="default", label_error=0),
    "paper, 0.05": partial(ours, method="paper", label_error=0.05),
    "MAPIE, Holm": partial(mapie, correction="bonferroni_holm"),
    "MAPIE, sequence": partial(mapie, correction="fixed_sequence"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300, help="calibration sets a world")
    runs = parser.parse_args().runs

    print(f"{runs} runs a world, MAPIE {version('mapie')}; answered / runs over the target\n")
    print("| Error rate, AUC, n, max_risk |", " | ".join(METHODS), "|")
    print("|---" * (len(METHODS) + 1) + "|")
    seconds = dict.fromkeys(METHODS, 0.0)
    for world in WORLDS:
        generator = np.random.default_rng(0)
        sets = [world.draw(generator) for _ in range(runs)]
        cells = [f"{world.error_rate}, {world.auc}, {world.problems}, {world.max_risk}"]
        for name, method in METHODS.items():
            start = perf_counter()
            thresholds = [method(scores, correct, world.max_risk) for scores, correct in sets]
            seconds[name] += perf_counter() - start
            answered, broken = np.mean([world.outcome(t) for t in thresholds], axis=0)
            cells.append(f"{answered:.3f} / {broken:.3f}")
        print("|", " | ".join(cells), "|", flush=True)
    times = (f"{1000 * total / (runs * len(WORLDS)):.1f}" for total in seconds.values())
    print("| ms a calibration |", " | ".join(times), "|")


if __name__ == "__main__":
    main()
