"""Where each mark of a chart goes. The templates draw them as SVG, which the page's CSS colours."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from scg.scores.recipe import NO_CODE
from scg.stats import Certificate
from scg.stats.search import RiskCurve

LEFT, RIGHT, TOP, BOTTOM = 50, 430, 22, 236  # of the plot, in a picture of 450 by 280
_MOST_POINTS, _BINS = 300, 20


class Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        # Halved first, since the difference of two finite scores can overflow.
        share = (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return round(float(self.start + share * (self.end - self.start)), 1)

    @property
    def ticks(self) -> list[float]:
        """Up to eight round values."""
        rough = self.high / 7 - self.low / 7
        unit = 10.0 ** math.floor(math.log10(rough))
        step = next(m * unit for m in (1, 2, 5, 10) if m * unit >= rough * 0.999)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [i * step for i in range(first, last + 1)]


class Curve(NamedTuple):
    x: Axis
    y: Axis
    points: list[tuple[float, float]]  # (share answered, risk)
    chosen: tuple[float, float] | None
    limit: float


def curve(risk_curve: RiskCurve, certificate: Certificate) -> Curve:
    shown = np.unique(
        np.linspace(0, len(risk_curve.answered) - 1, _MOST_POINTS).round().astype(int)
    )
    shares, risks = (
        risk_curve.answered / risk_curve.problems,
        risk_curve.wrong / risk_curve.answered,
    )
    points = list(zip(shares[shown].tolist(), risks[shown].tolist(), strict=True))
    chosen = None
    if answered := certificate.answered:
        chosen = answered / certificate.problems, certificate.answered_wrong / answered
        points = sorted({*points, chosen})
    limit = certificate.risk_bound or certificate.max_risk
    top = _ceiling(max(limit, *(risk for _, risk in points)))
    return Curve(Axis(0, 1, LEFT, RIGHT), Axis(0, top, BOTTOM, TOP), points, chosen, limit)


class Histogram(NamedTuple):
    x: Axis
    y: Axis  # right code stands above zero, and wrong code hangs below
    bins: list[tuple[float, float, int, int]]  # from, to, right, wrong
    without_code: int


def histogram(
    scores: Sequence[float], correct: Sequence[bool], threshold: float | None
) -> Histogram | None:
    """The threshold is the edge of a bin, so that no bar is part answered."""
    kept = np.array(scores) != NO_CODE
    values, right = np.array(scores)[kept], np.array(correct)[kept]
    if not len(values):
        return None
    low, high = float(values.min()), float(values.max())
    if max(-low, high) > 1e300:
        return None
    width = max((high - low) / _BINS, 1e-9 * max(-low, high), 1e-300) if high > low else 0.0
    width = width or max(abs(low), 1) / _BINS
    anchor = threshold if threshold is not None and low <= threshold <= high else low
    places = np.floor((values - anchor) / width).astype(int)
    bins = []
    for place in np.unique(places).tolist():
        here = right[places == place]
        edges = anchor + place * width, anchor + (place + 1) * width
        bins.append((*edges, int(here.sum()), int((~here).sum())))
    up, down = max(b[2] for b in bins), max(b[3] for b in bins)
    room = 0.1 * (up + down)
    x = Axis(bins[0][0] - width, bins[-1][1] + width, LEFT, RIGHT)
    return Histogram(x, Axis(-down - room, up + room, BOTTOM, TOP), bins, int((~kept).sum()))


class Box(NamedTuple):
    name: str
    quartiles: list[float]  # with the least and the greatest; empty if no split answered
    silent: int
    splits: int


class Boxes(NamedTuple):
    x: Axis
    boxes: list[Box]
    limit: float


def boxes(risks: Mapping[str, Sequence[float | None]], limit: float) -> Boxes:
    drawn = []
    for name, splits in risks.items():
        known = [risk for risk in splits if risk is not None]
        quartiles = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist() if known else []
        drawn.append(Box(name, quartiles, len(splits) - len(known), len(splits)))
    top = _ceiling(max([limit, *(value for box in drawn for value in box.quartiles)]))
    return Boxes(Axis(0, top, 78, 384), drawn, limit)


def _ceiling(share: float) -> float:
    return min(1.0, share * 1.15)
