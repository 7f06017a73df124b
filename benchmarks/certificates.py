"""The search and the planner, in simulated worlds where every threshold's true risk is known.

    python benchmarks/certificates.py [false] [worst] [answered] [planner]

false     false certificates in hostile worlds, where 0.1 is allowed
worst     the exact chance of one for the worst score, by counting paths of coin flips
answered  the true share answered, by the exact search and by the bets
planner   the planner's chance of a certificate, against how often fresh sets certify

Confidence is 0.9. Wrong code is labelled right 1% of the time, which is the most allowed.
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

import scg
from scg.stats.boundary import boundary
from scg.stats.search import RiskTarget, lowest_passing

SIZES = (50, 130, 500)
LABEL_ERROR = 0.01


class World(NamedTuple):
    """Levels of the score, best first. The best is the cap."""

    mass: np.ndarray
    error: np.ndarray
    max_risk: float = 0.2

    def draw(self, n, runs, rng):
        """For each run and level, the problems labelled right and wrong."""
        wrong = self.mass * self.error * (1 - LABEL_ERROR)
        cells = np.column_stack([self.mass - wrong, wrong]).ravel()
        drawn = rng.choice(len(cells), size=(runs, n), p=cells / cells.sum())
        return np.array([np.bincount(run, minlength=len(cells)) for run in drawn]).reshape(
            runs, -1, 2
        )

    def outcomes(self, n, runs, method="default"):
        """For each run, the true share answered and the true risk; both 0 without a certificate."""
        rng, chosen = np.random.default_rng(n), []
        target = RiskTarget(
            max_risk=self.max_risk, confidence=0.9, label_error=LABEL_ERROR, method=method
        )
        for _ in range(runs // 500):
            here = self.draw(n, 500, rng)
            counts = here.cumsum(axis=1)
            answered = counts.sum(axis=2)
            lowest = lowest_passing(answered, counts[..., 1], target, at_cap=True)
            # The threshold is a score that was seen, unless everything is answered.
            reached = answered[np.arange(500), lowest]
            seen = np.where(reached == n, len(self.mass) - 1, (answered < reached[:, None]).sum(1))
            chosen.append(np.where(lowest < 0, -1, seen))
        share = self.mass.cumsum()
        risk = (self.mass * self.error).cumsum() / share
        chosen = np.concatenate(chosen)
        return np.append(share, 0)[chosen], np.append(risk, 0)[chosen]


def bands(*parts):
    """Each part is a share of the prompts, their error rate, and their number of levels."""
    mass, error, levels = map(np.array, zip(*parts, strict=True))
    return World((mass / levels).repeat(levels), error.astype(float).repeat(levels))


def binormal(error, auc, max_risk=0.2):
    """Wrong code scores N(0, 1), and right code higher. The levels are thousandths."""
    cuts = np.linspace(10, -7, 50_000)
    wrong = error * ndtr(-cuts)
    answered = wrong + (1 - error) * ndtr(2**0.5 * ndtri(auc) - cuts)
    by_level = np.diff(np.interp(np.linspace(0, 1, 1001), answered, wrong))
    return World(np.full(1000, 0.001), (1000 * by_level).clip(0, 1), max_risk)


HOSTILE = {
    "useless score, risk 0.2001": bands((1, 0.2001, 1000)),
    "the same, four tied values": bands((0.5, 0.2001, 1), (0.5, 0.2001, 3)),
    "the same, 30% at the cap": bands((0.3, 0.2001, 1), (0.7, 0.2001, 700)),
    "reversed score": bands((0.2, 0.24, 200), (0.8, 0.1902, 800)),
    "risk zigzags about the target": bands(*[(0.05, 0.1502, 50), (0.05, 0.25, 50)] * 10),
    "clean top, then just over": bands((0.1, 0, 100), (0.025, 1, 25), (0.875, 0.2002, 875)),
    "clean cap, then just over": bands((0.3, 0, 1), (0.075, 1, 1), (0.625, 0.2002, 625)),
}
USUAL = {
    "40% at the cap with error 0.12": bands((0.4, 0.12, 1), (0.2, 0.45, 200), (0.4, 0.95, 400)),
    "error 0.33, AUROC 0.75": binormal(0.33, 0.75),
    "error 0.21, AUROC 0.82": binormal(0.21, 0.82),
    "error 0.45, AUROC 0.92": binormal(0.45, 0.92),
    "error 0.25, AUROC 0.90, max_risk 0.1": binormal(0.25, 0.9, 0.1),
    "the top 10% misleads": bands((0.1, 0.35, 100), (0.6, 0.05, 600), (0.3, 0.8, 300)),
}


def row(name, *cells):
    print(f"| {name} |", " | ".join(" / ".join(f"{x:.3f}" for x in c) for c in cells), "|")


def false():
    print(f"False certificates in 10,000 runs, at n = {SIZES}; 0.1 ± 0.006 is the limit")
    for name, world in HOSTILE.items():
        row(name, [(world.outcomes(n, 10_000)[1] > world.max_risk).mean() for n in SIZES])


def worst():
    """Forwards, where the tables are made backwards: row j is for the loose test at flip j."""
    print(f"The largest chance of a false certificate, at n = {SIZES}")
    for max_risk in (0.05, 0.1, 0.2, 0.3):
        limit, found = max_risk * (1 - LABEL_ERROR), []
        for n in SIZES:
            wrong = np.arange(n + 2)
            strict, loose = (table.take(wrong, mode="clip") for table in boundary(n, limit, 0.1))
            alive = np.zeros((n + 1, n + 2))
            alive[:, 0] = 1
            for flip in range(n + 1):
                alive[flip, flip - wrong >= loose] = 0
                alive[: flip + 1, flip - wrong >= strict] = 0
                alive = (1 - limit) * alive + limit * np.roll(alive, 1, axis=1)
            found.append(1 - alive.sum(axis=1).min())
        print(f"| max_risk {max_risk} |", " / ".join(f"{chance:.6f}" for chance in found), "|")


def answered():
    print(f"True share answered in 2,000 runs, at n = {SIZES}: exact search | bets")
    for name, world in USUAL.items():
        row(name, *([world.outcomes(n, 2000, m)[0].mean() for n in SIZES] for m in METHODS))


def planner(n=130, runs=300):
    print(f"Chance of a certificate at 2n, 4n and 8n, forecast from n = {n} in {runs} runs:")
    print("truth | mean forecast | mean absolute error | share told that more would not help")
    for name, world in (USUAL | {"useless score, risk 0.25": bands((1, 0.25, 1000))}).items():
        levels = -np.arange(len(world.mass)).repeat(2)
        right = np.tile([True, False], len(world.mass))
        options = {"max_risk": world.max_risk, "label_error": LABEL_ERROR, "cap": 0}
        certificates = [
            scg.calibrate(levels.repeat(counts), right.repeat(counts), **options)
            for counts in world.draw(n, runs, np.random.default_rng(0)).reshape(runs, -1)
        ]
        said = np.array([[one.chance for one in c.forecasts] for c in certificates])
        sizes = [one.problems for one in certificates[0].forecasts]
        truth = [(world.outcomes(size, 1500)[0] > 0).mean() for size in sizes]
        hopeless = np.mean(["would not help" in (c.reason or "") for c in certificates])
        row(name, truth, said.mean(axis=0), abs(said - truth).mean(axis=0), [hopeless])


METHODS = ("default", "bets")
PARTS = {part.__name__: part for part in (false, worst, answered, planner)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    for part in parser.parse_args().parts:
        PARTS[part]()
