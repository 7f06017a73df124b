"""Problem -> suite, for a whole program that reads standard input."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution.runner import Runner
from scg.fuzzing.distribution import Distribution, balance, blocks
from scg.fuzzing.generators import generated_inputs
from scg.fuzzing.health import TIMED, assess
from scg.fuzzing.oracle import Trace, as_tests
from scg.fuzzing.script_references import Panel
from scg.inputs.constants import harvest
from scg.probes.v1.stdin.layout import Record
from scg.probes.v1.stdin.writer import Writer, writers
from scg.records import Given, Health, Problem, Suite, Tests
from scg.targets.matching import picked
from scg.values.encoding import decode
from scg.values.rng import Rng

_ROUNDS, _TRIAL = 4, 24
_LEAST_NEW = 10
_CORNERS = 40
_NOT_FUZZED = "Not fuzzed: {}. The tests are drawn from {} given ones, with replacement."
_UNCHECKED = "No second reference checks that the inputs are valid."
_MAY_BE_SEVERAL = (
    "The statement seems to allow several answers, and only the references' one passes. "
    "If others are right, give it a `checker`."
)


def script_suite(problem: Problem, given: Given, tests: int, seed: int, runner: Runner) -> Suite:
    """Raises `Unusable` for several right answers and no checker, or nothing to test with."""
    panel, cases = Panel(problem, given, runner), problem.cases or Tests()
    if not panel.witnesses:
        why = "its references are too slow" if given.reference else "no reference passes its tests"
        why = why if problem.references else "it has no reference solution"
        return _from_given(problem, why, tests, seed)
    if problem.generator:
        made = generated_inputs(problem, given, runner, seed=seed, count=tests)
        traces = panel.trace([arguments[0] for _, arguments in made])
    else:
        traces = _explore(problem, panel, tests, Rng(seed, problem.task_id))
    traces = panel.confirm(traces)
    if (new := len({trace.data for trace in traces} - set(cases.inputs))) < _LEAST_NEW:
        return _from_given(problem, f"only {new} new valid inputs could be made", tests, seed)

    outputs = [tuple(decode(trace.outcome).split()) for trace in traces]
    weights = balance([trace.path for trace in traces], outputs)
    smallest = sorted(range(len(traces)), key=lambda i: len(traces[i].data))
    by_path = {traces[i].path: i for i in reversed(smallest)}
    corners = [*smallest[: _CORNERS // 4], *sorted(by_path.values(), key=smallest.index)]
    suite, used = _drawn(problem, as_tests(traces), weights, corners, tests, seed)
    health = assess(
        panel.witnesses[0].oracle,
        [traces[i] for i in used],
        len(traces),
        suite.health.distinct,
        suite.health.constant_pass_rate,
        [],
    )
    warnings = [_UNCHECKED] * (len(panel.witnesses) < 2) + [_MAY_BE_SEVERAL] * panel.may_be_several
    warnings += [TIMED] * any(witness.timed for witness in panel.witnesses)
    return replace(suite, health=replace(health, warnings=(*health.warnings, *warnings)))


def _explore(problem: Problem, panel: Panel, size: int, rng: Rng) -> list[Trace]:
    """Write inputs in rounds. Those with a rare path or output are the next round's parents."""
    texts = [decode(data)[0] for data in (problem.cases or Tests()).inputs]
    shown = [example.call for example in problem.task.examples]
    options = writers(texts, shown, problem.task.prompt, rng)
    if not options:
        return []
    first = panel.witnesses[0]
    numbers = harvest([first.source], problem.task.prompt).coded
    for option in options:
        option.constants = [n for n in numbers if isinstance(n, int) and abs(n) <= 1000]
    writer, records, traces, _ = _best_layout(options, panel)
    for _ in range(_ROUNDS):
        if (count := first.affordable(size // _ROUNDS)) < _LEAST_NEW:
            break
        paths, outputs = Counter(t.path for t in traces), Counter(t.outcome for t in traces)
        rare = sorted(traces, key=lambda t: paths[t.path] * outputs[t.outcome])
        new = writer.write(count, [records[t.arguments[0]] for t in rare[: len(rare) // 4 + 1]])
        records |= new
        traces += panel.trace(list(new))
    return traces


class _Trial(NamedTuple):
    writer: Writer
    records: dict[str, Record]
    traces: list[Trace]
    rejections: Counter[str]


def _best_layout(options: Sequence[Writer], panel: Panel) -> _Trial:
    """The first layout whose inputs the reference reads to the end, or else the one nearest that.

    A reference that gives the same output without an input's last line has not read it.
    """
    first = panel.witnesses[0]
    oracle, trials = first.oracle, list[tuple[float, _Trial]]()
    for writer in options:
        before, records = oracle.rejections.copy(), writer.write(_TRIAL)
        traces = panel.trace(list(records))
        trial = _Trial(writer, records, traces, oracle.rejections - before)
        if len(options) == 1 or not (trials or first.affordable(_TRIAL)):
            return trial
        merit = len(traces) / _TRIAL
        if traces:
            cut = {t.arguments[0].rstrip("\n").rpartition("\n")[0] + "\n": t for t in traces}
            unread = [t for t in panel.trace(list(cut)) if t.outcome == cut[t.arguments[0]].outcome]
            merit -= len(unread) / _TRIAL
        # A dearer layout must do clearly better.
        trials.append((merit - 0.15 * len(trials), trial))
        if merit > 0.8 or not first.affordable(_TRIAL):
            break
    best = max(trials, key=lambda pair: pair[0])[1]
    # The other layouts' inputs, and those that were cut, say nothing of the suite's health.
    oracle.forget_rejections()
    oracle.rejections, oracle.tried = best.rejections, max(1, len(best.records))
    return best


def _from_given(problem: Problem, why: str, tests: int, seed: int) -> Suite:
    """The statement's examples are left out: a score runs those, and would be its own label."""
    given, shown = problem.cases or Tests(), [e.call.split() for e in problem.task.examples]
    hidden = [i for i, data in enumerate(given.inputs) if decode(data)[0].split() not in shown]
    if not hidden:
        raise Unusable(f"{why}, and it has no tests but its statement's examples; add some")
    cases = picked(given, hidden)
    suite, _ = _drawn(problem, cases, [1] * len(cases.inputs), [], tests, seed)
    warnings = (_NOT_FUZZED.format(why, len(cases.inputs)),)
    return replace(suite, health=replace(suite.health, fuzzed=False, warnings=warnings))


def _drawn(
    problem: Problem, pool: Tests, weights: list[int], corners: list[int], tests: int, seed: int
) -> tuple[Suite, list[int]]:
    """The suite, and the positions in the pool of the tests that it holds."""
    distribution = Distribution(pool.inputs, weights)
    draw = distribution.draw_blocks(seed, problem.task_id, blocks(tests))
    held = draw.with_corners(corners, _CORNERS)
    printed = [tuple(decode(outcome).split()) for outcome in pool.expected]
    suite = Suite(
        distribution=distribution.digest,
        comparison=problem.comparison,
        tests=picked(pool, held),
        **draw.among(held),
        shown=(),
        step_limit=0,
        health=Health(
            branch_coverage=None,
            pool=len(pool.inputs),
            distinct=draw.distinct,
            rejected=0.0,
            constant_pass_rate=draw.constant_pass_rate(printed),
        ),
    )
    return suite, held
