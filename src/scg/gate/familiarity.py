"""How much a prompt's words are like the calibration prompts'. docs/guarantee.md has the test.

Gates store the outcome of this measure, so it must not change.
"""

import math
import re
import zlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import msgspec

from scg.values.rng import Rng

_BUCKETS = 2048
_LONGEST = 20_000  # characters
_TOKEN = re.compile(r"[^\W\d_]+|[^\w\s]+")


class Profile(msgspec.Struct, frozen=True, kw_only=True):
    """It holds no text, since a gate may travel further than its problems."""

    shares: bytes  # for each bucket of words, the share of prompts that have one, in 255ths
    scores: tuple[float, ...]  # the familiarity of the other prompts, sorted


def profile(prompts: Sequence[str], seed: int) -> Profile:
    """A random half makes the shares, so that the other half is exchangeable with later prompts."""
    order = Rng("profile", seed).shuffled(range(len(prompts)))
    known, others = order[::2], order[1::2]
    counts = Counter(bucket for at in known for bucket in _buckets(prompts[at]))
    shares = bytes(255 * counts[bucket] // len(known) for bucket in range(_BUCKETS))
    scores = sorted(familiarity(shares, prompts[at]) for at in others)
    return Profile(shares=shares, scores=tuple(scores))


def familiarity(shares: bytes, prompt: str) -> float:
    """The cosine between the prompt's set of words and the mean of the known prompts' sets."""
    buckets = _buckets(prompt)
    lengths = len(buckets) * _squared_length(shares)
    common = sum(shares[bucket % len(shares)] for bucket in buckets) if lengths else 0
    return round(common / math.sqrt(lengths or 1), 6)


@lru_cache(4)
def _squared_length(shares: bytes) -> int:
    return sum(share * share for share in shares)


def _buckets(prompt: str) -> set[int]:
    words = set(_TOKEN.findall(prompt[:_LONGEST].casefold()))
    return {zlib.crc32(word.encode(errors="replace")) % _BUCKETS for word in words}
