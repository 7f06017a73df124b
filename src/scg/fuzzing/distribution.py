"""Freeze and draw.

A binomial bound needs independent draws from one fixed distribution, and a fuzzer's stream is not
that: each input is a child of earlier ones. So the pool and its weights are fixed first. Then each
test is drawn with replacement, by a hash of the seed, the task, the block and its own number.
"""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypedDict

_LARGEST_SHARE = 0.5  # of any one output, where there is another
_RESOLUTION = 2**40


class Blocks(NamedTuple):
    """How many of the drawn tests serve each purpose."""

    scoring: int
    labelling: int
    evaluation: int


def blocks(tests: int) -> Blocks:
    """20, 300 and 280 of 600."""
    scoring, labelling = min(20, max(1, tests // 30)), tests // 2
    return Blocks(scoring, labelling, tests - scoring - labelling)


def balance(paths: Sequence[Hashable], outputs: Sequence[Hashable]) -> list[int]:
    """Weights under which rare paths are lifted, and no constant answer passes over half.

    A path's share goes with the square root of its number of inputs: equal shares would give a
    path of one input, such as the empty list's, as many tests as the main one.
    """
    sizes = Counter(paths)
    weights = [sizes[path] ** -0.5 for path in paths]
    shares: defaultdict[Hashable, float] = defaultdict(float)
    for output, weight in zip(outputs, weights, strict=True):
        shares[output] += weight
    top = max(shares, key=shares.__getitem__)
    others = sum(share for output, share in shares.items() if output != top)
    allowed = others * _LARGEST_SHARE / (1 - _LARGEST_SHARE)
    scale = min(1.0, allowed / shares[top]) if others else 1.0
    return [
        max(1, round(weight * (scale if output == top else 1.0) * _RESOLUTION))
        for output, weight in zip(outputs, weights, strict=True)
    ]


class Places(TypedDict):
    """The fields of a `Suite` that index its tests."""

    scoring: tuple[int, ...]
    labelling: tuple[int, ...]
    evaluation: tuple[int, ...]
    corners: tuple[int, ...]


class Draw(NamedTuple):
    """The tests of each block, as positions in a pool."""

    scoring: Sequence[int]
    labelling: Sequence[int]
    evaluation: Sequence[int]

    @property
    def every(self) -> list[int]:
        return [*self.scoring, *self.labelling, *self.evaluation]

    @property
    def distinct(self) -> int:
        return len(set(self.every))

    def constant_pass_rate(self, outputs: Sequence[Hashable]) -> float:
        """The share of the drawn tests that have the commonest of the pool's outputs."""
        return max(Counter(outputs[i] for i in self.every).values()) / len(self.every)

    def with_corners(self, ranked: Iterable[int], most: int) -> list[int]:
        """What a suite holds: each drawn position once, and then the first `most` of the others."""
        return list(dict.fromkeys([*self.every, *ranked]))[: self.distinct + most]

    def among(self, held: Iterable[int]) -> Places:
        """Renumbered for a suite that holds these positions. Those not drawn are its corners."""
        place, drawn = {position: i for i, position in enumerate(held)}, set(self.every)
        return Places(
            scoring=tuple(place[position] for position in self.scoring),
            labelling=tuple(place[position] for position in self.labelling),
            evaluation=tuple(place[position] for position in self.evaluation),
            corners=tuple(i for position, i in place.items() if position not in drawn),
        )


class Distribution:
    def __init__(self, inputs: Sequence[bytes], weights: Sequence[int]) -> None:
        self._bounds = list(accumulate(weights))
        self.digest = hashlib.sha256(b"\n".join([*inputs, b"%a" % self._bounds])).hexdigest()

    def draw(self, seed: int, task: str, block: str, count: int) -> list[int]:
        """Positions in the pool. Test `i` is the same however many others are drawn."""
        prefix, total = repr((seed, task, block)).encode(), self._bounds[-1]
        hashes = (hashlib.sha256(b"%b%d" % (prefix, i)).digest() for i in range(count))
        return [bisect_right(self._bounds, int.from_bytes(h) % total) for h in hashes]

    def draw_blocks(self, seed: int, task: str, sizes: Blocks, prefix: str = "") -> Draw:
        """`prefix` keeps a second draw for one task independent of the first."""
        named = sizes._asdict().items()
        return Draw(*(self.draw(seed, task, prefix + block, count) for block, count in named))
