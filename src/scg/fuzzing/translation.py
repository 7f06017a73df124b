"""A suite that was made from a Python reference, for a task in another language."""

from typing import Any

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.execution.runner import Runner
from scg.fuzzing.distribution import Blocks, Distribution, Draw, balance
from scg.fuzzing.health import weaknesses
from scg.inputs.shapes import Slot, observe
from scg.records import Given, Problem, Suite
from scg.source.languages.declared import Unfit
from scg.targets import target_of
from scg.targets.foreign import Foreign
from scg.values.display import show_call
from scg.values.encoding import decode, encode
from scg.values.parts import SEQUENCES

_LEAST_KEPT = 5


def require_agreement(problem: Problem, given: Given, suite: Suite, runner: Runner) -> None:
    """Raises `Unusable` unless the reference of `problem.original` passes the problem's tests."""
    original, cases = problem.original, problem.cases
    if original is None or cases is None:
        return
    if not cases.inputs:
        raise Unusable("none of the problem's tests can be put to it")
    comparison = Foreign(problem).converted_comparison(suite.comparison)
    if comparison.mode == "arguments":
        raise Unusable("it changes its arguments instead of returning a result")
    shown = [decode(data) for data in suite.shown]
    inputs = [encode(_as_python(decode(data), shown)) for data in cases.inputs]
    got = runner.run(target_of(original).program(given.reference), pack(inputs)).outcomes
    results = []
    for outcome in got:
        try:
            results.append(Foreign(problem).fit_result(outcome, comparison))
        except Unfit:
            results.append(outcome)
    passed = target_of(problem).matcher(given.reference, comparison, runner).passes(cases, results)
    if not all(passed):
        i = passed.index(False)
        raise Unusable(
            f"it fails the problem's test {show_call(problem.entry_point, decode(cases.inputs[i]))}"
            f": {outcomes.describe(got[i])} for {outcomes.describe(cases.expected[i])}"
        )


def _as_python(arguments: tuple[Any, ...], shown: list[tuple[Any, ...]]) -> tuple[Any, ...]:
    slots = (observe([s[i] for s in shown if i < len(s)]) for i in range(len(arguments)))
    return tuple(map(_restored, arguments, slots))


def _restored(value: Any, slot: Slot) -> Any:
    """Undo what the other language did to tuples, sets, keys and booleans."""
    shapes = {shape.kind: shape for shape in slot}
    if type(value) is int and shapes.keys() == {bool}:
        return bool(value)
    if isinstance(value, dict) and dict in shapes:
        shape = shapes[dict]
        keys = {str(key): key for seen in shape.seen for key in seen}
        return {
            keys.get(key, key) if isinstance(key, str) else key: _restored(
                item, (shape.fields or {}).get(key, shape.items)
            )
            for key, item in value.items()
        }
    kind = next((kind for kind in SEQUENCES if kind in shapes), None)
    if not isinstance(value, list) or kind is None:
        return value
    fields, items = shapes[kind].fields or {}, shapes[kind].items
    restored = [_restored(item, fields.get(i, items)) for i, item in enumerate(value)]
    try:
        return kind(restored)
    except TypeError:
        return restored


def translated_suite(
    problem: Problem, suite: Suite, seed: int, kind: type[Foreign] = Foreign
) -> Suite:
    """Raises `Unusable` if the task's signature can hold too few of the tests.

    Taking tests out of a block would leave it short. So if any drawn test is left out, the others
    are frozen as a new pool, and every block is drawn from that afresh.
    """
    if problem.task.script:
        return suite
    comparison = Foreign(problem).converted_comparison(suite.comparison)
    converted = kind(problem).convert(suite.tests, comparison)
    kept, left_out = converted.kept, converted.unfit
    large = kind(problem).convert(suite.large, comparison).tests
    pool = [position for position in suite.drawn if position in kept]
    draw = Draw(suite.scoring, suite.labelling, suite.evaluation)
    health, digest = replace(suite.health, left_out=left_out), suite.distribution
    if len(pool) < len(suite.drawn):
        if len(set(pool)) < min(_LEAST_KEPT, draw.distinct):
            raise Unusable(f"nearly all of its tests are left out, as {converted.why}")
        inputs, results = zip(*(kept[position] for position in pool), strict=True)
        distribution = Distribution(inputs, balance([None] * len(pool), results))
        sizes = Blocks(*map(len, draw))
        new = distribution.draw_blocks(seed, problem.task_id, sizes, "translated ")
        draw = Draw(*([pool[i] for i in block] for block in new))
        constant, distinct = new.constant_pass_rate(results), draw.distinct
        warnings = [text for text in health.warnings if not text.startswith("Weak suite")]
        health = replace(
            health,
            pool=len(set(pool)),
            distinct=distinct,
            constant_pass_rate=constant,
            warnings=(*warnings, *weaknesses(constant, distinct)),
        )
        digest = distribution.digest
    if left_out:
        note = f"{left_out} of {len(suite.tests.inputs)} tests are left out, as {converted.why}."
        health = replace(health, warnings=(*health.warnings, note))
    if converted.raised:
        note = f"{converted.raised} inputs are left out, as the reference raises on them."
        health = replace(health, warnings=(*health.warnings, note))
    return replace(
        suite,
        distribution=digest,
        comparison=comparison,
        tests=converted.tests,
        **draw.among(kept),
        large=large,
        health=health,
    )
