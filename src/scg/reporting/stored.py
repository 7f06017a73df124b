"""The records of results.jsonl, details.json and experiment.json, from which a report is made."""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import UNSET, UnsetType

from scg.records import Counterexample, Health, Status
from scg.stats import Interval
from scg.stats.advice import Size
from scg.stats.splits import Performance

FORMAT = 1
FIRST = "first"  # in place of a strategy: each task's first sample is served


def digest(summary: bytes, results: Iterable[bytes]) -> str:
    """Commands may share a folder, so a file names the summary and results that it belongs to."""
    both = hashlib.sha256(summary)
    for line in results:
        both.update(line)
    return both.hexdigest()[:16]


class Result(msgspec.Struct, frozen=True, kw_only=True):
    """A row of results.jsonl. The counts are of the drawn tests, or with no suite the given."""

    task_id: str
    sample: int
    status: Status
    passed: int = 0
    total: int = 0
    pass_rate: float | None = None
    counterexample: Counterexample | None = None
    reason: str | None = None
    given_passed: int = 0
    given_total: int = 0
    slow: bool = False  # it passed, but did not finish the suite's large inputs
    score: float | UnsetType = UNSET
    entailed: bool | UnsetType = UNSET
    format: int = FORMAT


class Baseline(msgspec.Struct, frozen=True, kw_only=True):
    """The samples' pass@1 less the baseline's, on the problems that both have."""

    problems: int
    pass_at_1: float
    difference: Interval
    served: bool = False  # either file has a strategy, so only served samples count, on both sides


class ServedRate(msgspec.Struct, frozen=True, kw_only=True):
    """The share of the problems whose served sample passes, where a strategy picked that one."""

    strategy: str
    pass_rate: Interval  # on every test
    given_pass_rate: Interval | None  # on the problems' own tests alone


class Doubt(msgspec.Struct, frozen=True, kw_only=True):
    """An input on which an answer that looks right differs from the reference."""

    task_id: str
    input: str
    expected: str
    got: str
    decision: str | None = None  # the user's, like the note
    note: str = ""
    reference: str = ""  # a hash of it and of its rules for inputs


class Shown(msgspec.Struct, frozen=True, kw_only=True):
    """A problem, as the report shows it."""

    task_id: str
    prompt: str
    script: bool = False
    health: Health | None = None
    # By sample number: the one served, then the first other program that fails, if there is one.
    codes: dict[int, str | None]


class Labels(msgspec.Struct, frozen=True, kw_only=True):
    """One of each for every calibration problem."""

    scores: tuple[float, ...]
    correct: tuple[bool, ...]
    evaluated: tuple[bool, ...]
    seed: int


class Details(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    belongs_to: str = ""
    source: str
    samples: str | None = None
    model: str | None = None
    languages: tuple[str, ...] = ()
    labels: Labels | None = None
    problems: Sequence[Shown] = ()


class Method(Performance, frozen=True, kw_only=True):
    unable: str | None = None  # why its label can call no code right, whatever the code does


class Estimates(msgspec.Struct, frozen=True, kw_only=True):
    """The mean absolute error in a served program's pass rate, by the tests that estimate it.

    The truth is the pass rate on the evaluation block, which none of the estimates reads.
    """

    programs: int
    own_tests: float  # a problem, on average
    same_tests: float
    fuzzed_tests: int
    truth_tests: int
    own: Interval
    fuzzed_same_number: Interval  # as many as the problem has of its own, if there are as many
    fuzzed: Interval


class Study(msgspec.Struct, frozen=True, kw_only=True):
    """Every method, on one file of samples with one strategy and one score."""

    samples: str
    strategy: str
    score: str
    problems: int
    auroc: float | None
    methods: dict[str, Method]
    estimates: Estimates | None


class Point(msgspec.Struct, frozen=True, kw_only=True):
    value: int | float
    methods: dict[str, Method]


class Experiment(msgspec.Struct, frozen=True, kw_only=True):
    """`methods`, `sweeps` and `size` are of the first study."""

    format: int = FORMAT
    belongs_to: str = ""
    source: str
    preset: str
    max_risk: float
    confidence: float
    min_pass_rate: float | None
    label_error: float
    passes_given: bool
    slow: str = "pass"
    tests: int
    seed: int
    splits: int
    methods: dict[str, Method]
    studies: tuple[Study, ...]
    alike: bool  # the studies cover the same problems, and so have the same splits
    sweeps: dict[str, tuple[Point, ...]]
    size: Size
    notes: tuple[str, ...]
    sample_warnings: tuple[str, ...] = ()
