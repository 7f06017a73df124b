"""The fuzz targets of `parsers`, on their seeds and on seeded edits of them."""

import random

import pytest

from tests.fuzz import parsers

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("target", "count"),
    [(parsers.encoding, 3000), (parsers.channel, 2000), (parsers.extraction, 600)],
)
def test_a_target_holds(target, count):
    rng, seeds = random.Random(0), parsers.SEEDS[target]
    for data in [b"", *seeds]:
        target(data)
    for _ in range(count):
        target(parsers.edited(rng.choice(seeds), seeds, rng))
