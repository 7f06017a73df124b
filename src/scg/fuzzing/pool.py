"""What a source of inputs hands over, and the suite that is frozen and drawn from it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec

from scg.execution.runner import Runner
from scg.fuzzing.distribution import Distribution, balance, blocks, by_path
from scg.inputs.constraints import unread_promises
from scg.records import WEAK, Given, Health, Problem, Suite, Tests
from scg.targets import Target
from scg.targets.matching import picked
from scg.values.comparison import Comparison

# Causes for which an input is left out, and which the user hears of.
NOT_DETERMINISTIC = "gives another result on a second run"
DISPUTED = "makes the references disagree"
TIED = "has a result that turns on the order of its items"

OVERRUNS = (
    "Some inputs were left out for the reference's time or memory, "
    "so another machine may draw another suite."
)
TIMED = "A slow reference limited the inputs, so another machine may draw another suite."
NO_LARGE = "No large input could be made, so slow code passes here."
WEAK_SUITE = "Weak suite"
_FEW = 10


class FuzzSettings(msgspec.Struct, frozen=True, kw_only=True):
    tests: int = 600
    seed: int = 0
    engine: Literal["builtin", "atheris"] = "builtin"
    # For comparing two programs: an exception is a behaviour, and no rule is inferred.
    differential: bool = False
    slow_fails: bool = False


class Job(NamedTuple):
    """All that a source of inputs is told. It never sees a candidate."""

    target: Target
    given: Given
    settings: FuzzSettings
    runner: Runner


class Pool(msgspec.Struct, frozen=True, kw_only=True):
    """Valid inputs with the reference's outcomes. Fields that `Suite` or `Health` has pass on."""

    tests: Tests
    comparison: Comparison
    paths: Sequence[bytes] = ()  # for each input, the probes that it hits, as a JSON list
    branches: frozenset[int] | None = None  # the probes that count as coverage
    weights: Sequence[float] = ()  # in place of those that lift rare paths
    corners: Sequence[int] = ()  # positions, the most telling first
    most_corners: int = 0
    tried: int = 0
    rejections: Mapping[str, int] = {}  # inputs that were left out, by cause
    large: Tests = Tests()
    large_seconds: float | None = None
    contract: str | None = None
    shown: tuple[bytes, ...] = ()
    step_limit: int = 0
    rules: Mapping[str, str] = {}  # each with its source
    warnings: tuple[str, ...] = ()
    fuzzed: bool = True


def draw_suite(target: Target, pool: Pool, settings: FuzzSettings, prefix: str = "") -> Suite:
    """`prefix` keeps a second draw for one task independent of the first."""
    inputs = pool.tests.inputs
    pairs = zip(inputs, pool.tests.expected, strict=True)
    answers = [target.answer(data, outcome, pool.comparison) for data, outcome in pairs]
    weights = pool.weights or by_path(pool.paths or [b""] * len(inputs))
    frozen = Distribution(inputs, balance(weights, answers) if pool.fuzzed else [1] * len(inputs))
    scoring, labelling, evaluation = (
        frozen.draw(settings.seed, target.problem.task_id, prefix + block, count)
        for block, count in blocks(settings.tests)._asdict().items()
    )
    drawn = scoring + labelling + evaluation
    distinct = len(set(drawn))
    held = list(dict.fromkeys([*drawn, *pool.corners]))[: distinct + pool.most_corners]
    place = {position: i for i, position in enumerate(held)}
    constant = max(Counter(answers[i] for i in drawn).values()) / len(drawn)
    return Suite(
        distribution=frozen.digest,
        comparison=pool.comparison,
        tests=picked(pool.tests, held),
        scoring=tuple(place[i] for i in scoring),
        labelling=tuple(place[i] for i in labelling),
        evaluation=tuple(place[i] for i in evaluation),
        corners=tuple(range(distinct, len(held))),
        large=pool.large,
        large_seconds=pool.large_seconds,
        contract=pool.contract,
        shown=pool.shown,
        step_limit=pool.step_limit,
        health=Health(
            branch_coverage=_coverage(pool, held),
            pool=sum(weight > 0 for weight in weights),
            distinct=distinct,
            rejected=sum(pool.rejections.values()) / max(1, pool.tried),
            constant_pass_rate=constant,
            rules=tuple(pool.rules),
            rule_sources=dict(pool.rules),
            warnings=(*pool.warnings, *_warnings(pool, settings, constant, distinct)),
            fuzzed=pool.fuzzed,
        ),
    )


def unkept_promises(problem: Problem) -> list[str]:
    if problem.contract or problem.generator or problem.rules is not None:
        return []
    return [
        f"No rule keeps the promise {text!r}, so right code may fail on an input that breaks it. "
        "Give `rules`, a `contract` or a generator."
        for text in unread_promises(problem.task.prompt)[:1]
    ]


def _coverage(pool: Pool, held: list[int]) -> float | None:
    if pool.branches is None:
        return None
    covered = {probe for path in {pool.paths[i] for i in held} for probe in json.loads(path)}
    return len(pool.branches & covered) / len(pool.branches) if pool.branches else 1.0


def _warnings(pool: Pool, settings: FuzzSettings, constant: float, distinct: int) -> list[str]:
    warnings = [NO_LARGE] if settings.slow_fails and not pool.large.inputs else []
    if pool.fuzzed and constant >= WEAK:
        warnings.append(f"{WEAK_SUITE}: one constant answer passes {constant:.0%} of the tests.")
    if pool.fuzzed and distinct < _FEW:
        warnings.append(f"{WEAK_SUITE}: the drawn tests have only {distinct} distinct inputs.")
    for cause, words in (
        (NOT_DETERMINISTIC, "The reference is not deterministic"),
        (DISPUTED, "The references disagree"),
        (TIED, "The prompt does not say how a tie is broken"),
    ):
        if count := pool.rejections.get(cause):
            warnings.append(f"{words} on {count} inputs, which are left out.")
    return warnings
