"""Seeded random choices. All are built on `random()`, whose sequence Python promises to keep."""

import random
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from math import trunc  # as `int` here, and quicker
from typing import TypeVar

T = TypeVar("T")


class Rng:
    def __init__(self, *seed: object) -> None:
        self.random = random.Random(repr(seed)).random

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def below(self, bound: int) -> int:
        return trunc(self.random() * bound)

    def between(self, low: int, high: int) -> int:
        return low + trunc(self.random() * (high - low + 1))

    def pick(self, items: Sequence[T]) -> T:
        return items[trunc(self.random() * len(items))]

    def position(self, cumulative: Sequence[float]) -> int:
        """Of an item, given the running sums of the items' weights."""
        return bisect(cumulative, self.random() * cumulative[-1], hi=len(cumulative) - 1)

    def weighted(self, items: Sequence[T], weights: Sequence[float]) -> T:
        return items[self.position([*accumulate(weights)])]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random())
