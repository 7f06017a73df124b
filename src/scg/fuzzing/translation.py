"""A suite that was made from a Python reference, for a task in another language.

A test is left out if a type of the task's signature does not hold one of its values:

- `int`, `long`, `unsigned`, ...: an integer beyond its range; a fraction.
- `float`: an argument that it would round.
- a string: in C++, anything but ASCII; in Java and JavaScript, a character above U+FFFF.
- any type but a Java object or an optional: None.
- a list, a set, a map: another of the three; a tuple is a list.
- none declared: an integer from 2**53 in JavaScript, or from 2**63 elsewhere; bytes, complex
  numbers and objects; a set in Perl.
"""

from collections import Counter
from typing import Any

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.execution.runner import Runner
from scg.fuzzing.pool import WEAK_SUITE, FuzzSettings, Pool, draw_suite
from scg.inputs.shapes import Slot, observe
from scg.records import Given, Suite
from scg.source.languages.declared import Unfit
from scg.targets import Target
from scg.targets.foreign import Foreign
from scg.values.encoding import decode, encode
from scg.values.parts import SEQUENCES

_LEAST_KEPT = 5


def require_agreement(target: Target, given: Given, suite: Suite, runner: Runner) -> None:
    """Raises `Unusable` unless the original's reference passes the problem's own tests."""
    assert isinstance(target, Foreign)
    original, cases = target.original, target.problem.cases
    if original is None or cases is None:
        return
    if not cases.inputs:
        raise Unusable("none of the problem's tests can be put to it")
    comparison = target.converted_comparison(suite.comparison)
    if comparison.mode == "arguments":
        raise Unusable("it changes its arguments instead of returning a result")
    shown = [decode(data) for data in suite.shown]
    inputs = [encode(_as_python(decode(data), shown)) for data in cases.inputs]
    got = runner.run(original.program(given.reference), pack(inputs)).outcomes
    results = []
    for outcome in got:
        try:
            results.append(target.fit_result(outcome, comparison))
        except Unfit:
            results.append(outcome)
    passed = target.matcher(given.reference, comparison, runner).passes(cases, results)
    if not all(passed):
        i = passed.index(False)
        raise Unusable(
            f"it fails the problem's test {target.show(cases.inputs[i])}: "
            f"{outcomes.describe(got[i])} for {outcomes.describe(cases.expected[i])}"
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


def translated_suite(target: Target, suite: Suite, settings: FuzzSettings) -> Suite:
    """Raises `Unusable` if the task's signature can hold too few of the tests.

    Taking tests out of a block would leave it short. So if any drawn test is left out, the others
    are frozen as a new pool, and every block is drawn from that afresh.
    """
    assert isinstance(target, Foreign)
    comparison = target.converted_comparison(suite.comparison)
    converted = target.convert(suite.tests, comparison)
    health, times_drawn = suite.health, Counter(suite.drawn)
    notes = []
    if converted.unfit:
        total = len(suite.tests.inputs)
        notes.append(f"{converted.unfit} of {total} tests are left out, as {converted.why}.")
    if converted.raised:
        notes.append(f"{converted.raised} inputs are left out, as the reference raises on them.")
    left = len(times_drawn.keys() & converted.kept.keys())
    if left == len(times_drawn):  # they come first, so each keeps its place
        corners = tuple(range(left, len(converted.kept)))
        new = replace(suite, comparison=comparison, tests=converted.tests, corners=corners)
    elif left < _LEAST_KEPT:
        raise Unusable(f"nearly all of its tests are left out, as {converted.why}")
    else:
        pool = Pool(
            tests=converted.tests,
            comparison=comparison,
            weights=[times_drawn[position] for position in converted.kept],
            corners=range(len(converted.kept)),
            most_corners=len(converted.kept),
            contract=suite.contract,
            shown=suite.shown,
            step_limit=suite.step_limit,
            rules=health.rule_sources,
            warnings=tuple(text for text in health.warnings if not text.startswith(WEAK_SUITE)),
        )
        new = draw_suite(target, pool, replace(settings, slow_fails=False), "translated ")
        health = replace(
            new.health, branch_coverage=health.branch_coverage, rejected=health.rejected
        )
    health = replace(health, left_out=converted.unfit, warnings=(*health.warnings, *notes))
    large = target.convert(suite.large, comparison).tests
    return replace(new, large=large, large_seconds=suite.large_seconds, health=health)
