"""Seeded random choices. All are built on `random()`, whose sequence Python promises to keep."""

import random
from collections.abc import Sequence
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

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random())
