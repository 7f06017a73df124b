"""What every export starts from, and what it reports."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from scg.pipeline.suites import Preparation
from scg.pipeline.workbench import Workbench
from scg.records import Problem
from scg.targets.matching import comparable
from scg.values.comparison import Comparison


class Export(msgspec.Struct, frozen=True, kw_only=True):
    path: str
    command: str  # that runs it
    problems: int
    tests: int
    left_out: dict[str, str]  # task -> which of its tests, and why


class Cases(NamedTuple):
    """A problem's distinct tests, as input -> expected outcome."""

    problem: Problem
    reference: str
    comparison: Comparison
    given: dict[bytes, bytes]
    fuzzed: dict[bytes, bytes]  # the drawn tests and the corner cases that are not among `given`
    incomparable: int  # given tests that only the problem's own asserts can judge


def every_problem(bench: Workbench, prepared: Preparation) -> Iterator[Cases]:
    for one in prepared.ready.values():
        given, suite = one.load(bench)
        assert suite is not None
        own = dict(zip(given.tests.inputs, given.tests.expected, strict=True))
        kept = {data: e for data, e in own.items() if comparable(e, suite.comparison)}
        pairs = zip(suite.tests.inputs, suite.tests.expected, strict=True)
        fuzzed = {data: expected for data, expected in pairs if data not in own}
        yield Cases(
            one.problem, given.reference, suite.comparison, kept, fuzzed, len(own) - len(kept)
        )
