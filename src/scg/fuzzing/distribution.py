"""Freeze and draw.

A binomial bound needs independent draws from one fixed distribution, and a fuzzer's stream is not
that: each input is a child of earlier ones. So the pool and its weights are fixed first. Then each
test is drawn with replacement, by a hash of the seed, the task, the block and its own number.
"""

import hashlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import accumulate
from typing import NamedTuple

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


def by_path(paths: Sequence[Hashable]) -> list[float]:
    """Weights under which a path's share goes with the square root of its number of inputs.

    Equal shares would give a path of one input, such as the empty list's, as many tests as the
    main one.
    """
    sizes = Counter(paths)
    return [sizes[path] ** -0.5 for path in paths]


def balance(weights: Sequence[float], outputs: Sequence[Hashable]) -> list[int]:
    """Whole weights like these, under which no constant answer passes over half."""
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


class Distribution:
    def __init__(self, inputs: Sequence[bytes], weights: Sequence[int]) -> None:
        self._bounds = list(accumulate(weights))
        self.digest = hashlib.sha256(b"\n".join([*inputs, b"%a" % self._bounds])).hexdigest()

    def draw(self, seed: int, task: str, block: str, count: int) -> list[int]:
        """Positions in the pool. Test `i` is the same however many others are drawn."""
        prefix, total = repr((seed, task, block)).encode(), self._bounds[-1]
        hashes = (hashlib.sha256(b"%b%d" % (prefix, i)).digest() for i in range(count))
        return [bisect_right(self._bounds, int.from_bytes(h) % total) for h in hashes]
