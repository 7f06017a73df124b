"""The source of a script's input texts. Its references are the judges of which are valid.

A search finds the simplest layouts that explain the given tests; where several fit, the one that
the reference reads to the end wins. A rule is kept if it holds in every given test, and the tests
are too many for chance or the statement speaks of it. Inputs are drawn afresh or as changes to
valid ones, and those with a rare path or output become parents.

The first reference that passes the given tests is used, or a quicker one. Up to two more must print
the same, or the input is dropped. So is one that makes a reference raise, run long, or print what
no given test does: nothing, `None`, or a negative number.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.fuzzing.generators import generated_inputs
from scg.fuzzing.large import LargeInputs
from scg.fuzzing.oracle import Oracle, Trace, as_tests, encoded
from scg.fuzzing.pool import DISPUTED, NOT_DETERMINISTIC, TIMED, Job, Pool, unkept_promises
from scg.fuzzing.stdin.rules import RuledWriter, writers
from scg.inputs.constants import harvest
from scg.probes.v1.stdin.layout import Record
from scg.records import Problem, Tests
from scg.targets.ambiguity import OUT_OF_RANGE
from scg.targets.matching import picked
from scg.targets.script import DIFFERS, Script
from scg.values.encoding import decode
from scg.values.rng import Rng

_ROUNDS, _LAYOUT_INPUTS, _LEAST_NEW, _CORNERS = 4, 24, 10, 40
# What one reference may spend, so that no problem holds up a whole file. Steps repeat on every
# machine, but work in C takes none. The clock is the backstop for that.
_STEPS, _SECONDS, _MOST_OVERRUNS = 1_000_000, 2.0, 2
_MOST_REFERENCES = 3  # one that guides the fuzzer, and two that check it
_CHECKED_ON = 25  # given tests, for the references after the first
_CHEAP, _DEAREST = 5000, 600_000  # steps on the first example
_LEAST_STEPS = 30_000
_QUICK_SECONDS = 0.06  # on the first example, with loading
_LEAST_CHECKED = 30
_MOST_DISPUTED = 0.15
_NUMBER = re.compile(r"[-+]?[0-9.]+(e[-+]?[0-9]+)?")

_UNLIKE_GIVEN = "gives an output unlike those of the given tests"
_SEVERAL = "it has several right answers (its references {}); give it a `checker` to judge them"
_NOT_FUZZED = "Not fuzzed: {}. The tests are drawn from {} given ones, with replacement."
_UNCHECKED = "No second reference checks that the inputs are valid."
_MAY_BE_SEVERAL = (
    "The statement seems to allow several answers, and only the references' one passes. "
    "If others are right, give it a `checker`."
)


def explore(job: Job) -> Pool:
    """Raises `Unusable` for several right answers and no checker, or nothing to test with."""
    problem, settings = job.target.problem, job.settings
    if not problem.rules:  # `rules.json` has an empty list for a script that was not fuzzed
        problem = replace(problem, rules=None)
    references = _References(job)
    if not references.sound:
        why = (
            "its references are too slow"
            if job.given.reference
            else "no reference passes its tests"
        )
        return _given_only(problem, why if problem.references else "it has no reference solution")
    writer = None
    if problem.generator:
        traces = references.trace([text for _, (text,) in generated_inputs(job, settings.tests)])
    else:
        writer, traces = _write(
            problem, references, settings.tests, Rng(settings.seed, problem.task_id)
        )
    made, traces = len(traces), references.confirm(traces)
    oracle, unkept = references.sound[0].oracle, unkept_promises(problem)
    # Where so many inputs are seen to break the promise, the references agree on others by luck.
    if unkept and oracle.rejections[DISPUTED] > _MOST_DISPUTED * made:
        return _given_only(problem, "the references disagree without a promise that no rule keeps")
    if (new := len({trace.data for trace in traces} - set(references.cases.inputs))) < _LEAST_NEW:
        return _given_only(problem, f"only {new} new valid inputs could be made")
    smallest = sorted(range(len(traces)), key=lambda i: len(traces[i].data))
    by_path = {traces[i].path: i for i in reversed(smallest)}
    notes = {
        _UNCHECKED: len(references.sound) < 2,
        _MAY_BE_SEVERAL: references.may_be_several,
        TIMED: any(reference.timed for reference in references.sound),
    }
    large = LargeInputs(oracle, references.undisputed)
    if settings.slow_fails and (make := writer and writer.large()):
        large.reach_limits(make)
    broken = writer.out_of_range() if writer else []
    return oracle.pool(
        traces,
        [note for note, applies in notes.items() if applies]
        + unkept
        + [
            OUT_OF_RANGE.format(f"with the fields {call!r:.80}", rule.text) for rule, call in broken
        ],
        rules=writer.rules if writer else {},
        large=as_tests(large.traces),
        large_seconds=large.seconds if settings.slow_fails else None,
        corners=[*smallest[: _CORNERS // 4], *sorted(by_path.values(), key=smallest.index)],
        most_corners=_CORNERS,
    )


def _given_only(problem: Problem, why: str) -> Pool:
    """The statement's examples are left out: a score runs those, and would be its own label."""
    given, shown = problem.cases or Tests(), [e.call.split() for e in problem.task.examples]
    hidden = [i for i, data in enumerate(given.inputs) if decode(data)[0].split() not in shown]
    if not hidden:
        raise Unusable(f"{why}, and it has no tests but its statement's examples; add some")
    note = _NOT_FUZZED.format(why, len(hidden))
    tests = picked(given, hidden)
    return Pool(tests=tests, comparison=problem.comparison, warnings=(note,), fuzzed=False)


def _write(
    problem: Problem, references: "_References", size: int, rng: Rng
) -> tuple[RuledWriter | None, list[Trace]]:
    """Write inputs in rounds. Those with a rare path or output are the next round's parents."""
    texts = [decode(data)[0] for data in references.cases.inputs]
    options = writers(problem, texts, rng)
    if not options:
        return None, []
    first = references.sound[0]
    numbers = harvest([first.source], problem.task.prompt).coded
    for option in options:
        option.constants = [n for n in numbers if isinstance(n, int) and abs(n) <= 1000]
    writer, records, traces, _ = _best_layout(options, references)
    for _ in range(_ROUNDS):
        if (count := first.affordable(size // _ROUNDS)) < _LEAST_NEW:
            break
        paths, outputs = Counter(t.path for t in traces), Counter(t.outcome for t in traces)
        rare = sorted(traces, key=lambda t: paths[t.path] * outputs[t.outcome])
        new = writer.write(count, [records[t.arguments[0]] for t in rare[: len(rare) // 4 + 1]])
        records |= new
        traces += references.trace(list(new))
    return writer, traces


class _Layout(NamedTuple):
    """A writer, and what became of its first inputs."""

    writer: RuledWriter
    records: dict[str, Record]
    traces: list[Trace]
    rejections: Counter[str]


def _best_layout(options: Sequence[RuledWriter], references: "_References") -> _Layout:
    """The first layout whose inputs the reference reads to the end, or else the one nearest that.

    A reference that gives the same output without an input's last line has not read it.
    """
    first = references.sound[0]
    oracle, tried = first.oracle, list[tuple[float, _Layout]]()
    for writer in options:
        before, records = oracle.rejections.copy(), writer.write(_LAYOUT_INPUTS)
        traces = references.trace(list(records))
        layout = _Layout(writer, records, traces, oracle.rejections - before)
        if len(options) == 1 or not (tried or first.affordable(_LAYOUT_INPUTS)):
            return layout
        cut = {t.arguments[0].rstrip("\n").rpartition("\n")[0] + "\n": t for t in traces}
        unread = sum(t.outcome == cut[t.arguments[0]].outcome for t in references.trace(list(cut)))
        merit = (len(traces) - unread) / _LAYOUT_INPUTS
        tried.append((merit - 0.15 * len(tried), layout))  # a dearer one must do clearly better
        if merit > 0.8 or not first.affordable(_LAYOUT_INPUTS):
            break
    best = max(tried, key=lambda pair: pair[0])[1]
    # The other layouts' inputs, and those that were cut, say nothing of the suite's health.
    oracle.forget_rejections()
    oracle.rejections, oracle.tried = best.rejections, max(1, len(best.records))
    return best


class _Reference:
    """One reference, and what it has spent."""

    def __init__(self, job: Job, source: str) -> None:
        self.source = source
        self.oracle = Oracle(job.target, replace(job.given, reference=source), job.runner)
        self._steps = self._inputs = 0
        self.timed = False  # the clock, and not the steps, has limited its inputs

    def trace(self, texts: Sequence[str]) -> list[Trace]:
        wasted = self.oracle.wasted_steps
        traces = self.oracle.trace(encoded((text,) for text in texts))
        self._steps += sum(trace.steps for trace in traces) + self.oracle.wasted_steps - wasted
        self._inputs += len(texts)
        return traces

    def affordable(self, wanted: int) -> int:
        """How many of `wanted` further inputs fit the budget, at the cost seen so far."""
        if self.oracle.overruns >= _MOST_OVERRUNS:
            return 0
        by_steps = min(wanted, _STEPS * self._inputs // max(1, self._steps) - self._inputs)
        by_time = int(_SECONDS * self._inputs / max(self.oracle.seconds, 1e-3)) - self._inputs
        self.timed |= by_time < by_steps
        return max(0, min(by_steps, by_time))

    def answers(self, traces: list[Trace]) -> list[bytes]:
        """Its outcomes on as many of the inputs, from the first, as it can afford."""
        self.oracle.step_limit *= 3
        answers: dict[bytes, bytes] = {}
        done, count = 0, _LEAST_CHECKED
        while some := traces[done : done + count]:
            answers |= {t.data: t.outcome for t in self.trace([t.arguments[0] for t in some])}
            done += len(some)
            count = self.affordable(len(traces) - done)
            if count < min(_LEAST_CHECKED, len(traces) - done):
                break
        return [answers.get(trace.data, outcomes.NOT_RUN) for trace in traces[:done]]


class _References:
    """Up to three references that pass the given tests. The quickest one guides the fuzzer."""

    def __init__(self, job: Job) -> None:
        self._job, self._target = job, Script(job.target.problem)
        self.cases = job.target.problem.cases or Tests()
        self.may_be_several = bool(job.target.several_answers)
        self.sound = self._choose()
        printed = {token for text in self.cases.expected for token in decode(text).split()}
        self._words = {token.casefold() for token in printed if not _NUMBER.fullmatch(token)}
        self._few_words = len(self._words) <= min(5, len(self.cases.inputs) // 5)
        self._negative = any(token[0] == "-" for token in printed) or len(self.cases.inputs) < 10
        self._silent = not all(decode(text).strip() for text in self.cases.expected)

    def _choose(self) -> list[_Reference]:
        problem, given, cases = self._target.problem, self._job.given, self.cases
        dissent = sum(DIFFERS in warning for warning in given.warnings)
        if not given.reference:
            if dissent and not problem.checker:
                raise Unusable(_SEVERAL.format("all differ from its tests' outputs"))
            return []
        smallest = sorted(range(len(cases.inputs)), key=lambda i: len(cases.inputs[i]))
        some = picked(cases, sorted({0, *smallest[:_CHECKED_ON]}))
        costed = []
        for source in problem.references[problem.references.index(given.reference) :]:
            if found := self._costed(source):
                costed.append(found)
            cheap = sum(steps <= _CHEAP for steps, _ in costed)
            if cheap > _MOST_REFERENCES and not self.may_be_several:
                break
        sound: list[_Reference] = []
        for steps, reference in sorted(costed, key=lambda pair: max(pair[0], _CHEAP)):
            enough = len(sound) >= _MOST_REFERENCES and not self.may_be_several
            if enough or (sound and steps > 20 * sound[0].oracle.step_limit):
                break
            fault = None
            if reference.source != given.reference:
                fault = self._target.try_reference(reference.source, some, self._job.runner)[0]
            if fault is None:
                sound.append(reference)
            elif fault.startswith(DIFFERS):
                dissent += 1
        # One that differs where three agree, and the statement allows one answer, is just wrong.
        if dissent and not problem.checker and (self.may_be_several or dissent >= len(sound)):
            raise Unusable(_SEVERAL.format("disagree on its own tests"))
        return sound[:_MOST_REFERENCES]

    def _costed(self, source: str) -> tuple[int, _Reference] | None:
        """A reference's cost on the first test, in steps. None if it cannot be used to fuzz."""
        try:
            reference = _Reference(self._job, source)
            reference.oracle.step_limit = _DEAREST
            traces = reference.trace([decode(self.cases.inputs[0])[0]])
        except (Unusable, RecursionError):
            return None
        if not traces:
            return None
        reference.oracle.step_limit = max(_LEAST_STEPS, 2 * traces[0].steps)
        if reference.oracle.seconds > _QUICK_SECONDS:  # its work is in C, or in loading
            return max(traces[0].steps, 2 * _CHEAP), reference
        return traces[0].steps, reference

    def trace(self, texts: Sequence[str]) -> list[Trace]:
        """The inputs that the first reference takes, and answers as it does the given ones."""
        first = self.sound[0]
        traces = first.trace(texts)
        usual = [self._is_usual(decode(trace.outcome)) for trace in traces]
        return first.oracle.keep(traces, usual, _UNLIKE_GIVEN)

    def _is_usual(self, printed: str) -> bool:
        """No output, "None", "inf" or a stray -1 is a reference that lost its footing."""
        prompt = self._target.task.prompt.casefold()
        for token in set(printed.casefold().split()):
            if _NUMBER.fullmatch(token):
                if token[0] == "-" and not (self._negative or re.search(r"-\s?1\b|negat", prompt)):
                    return False
            elif self._few_words and token not in self._words and token not in prompt:
                return False
        return self._silent or bool(printed.strip())

    def undisputed(self, traces: list[Trace]) -> list[Trace]:
        """Those that the next reference answers alike, or is too slow for."""
        first, *others = self.sound
        runner, comparison = self._job.runner, self._target.problem.comparison
        traces = [trace for trace in traces if self._is_usual(decode(trace.outcome))]
        if not (traces and others):
            return traces
        got = runner.run(
            self._target.trusted(others[0].source), [t.packed for t in traces]
        ).outcomes
        passed = self._target.matcher(first.source, comparison, runner).passes(
            as_tests(traces), got
        )
        kept = zip(traces, got, passed, strict=True)
        return [trace for trace, answer, ok in kept if ok or answer.startswith(outcomes.OVERRAN)]

    def confirm(self, traces: list[Trace]) -> list[Trace]:
        """Keep the inputs on which the others agree; with no others, a second run must."""
        first, *others = self.sound
        runner, differing = self._job.runner, 0
        matcher = self._target.matcher(first.source, self._target.problem.comparison, runner)

        def agreeing(got: list[bytes], cause: str) -> list[Trace]:
            nonlocal differing
            asked = traces[: len(got)]
            passed = matcher.passes(as_tests(asked), got)
            differing += sum(
                outcomes.returned(a) for a, ok in zip(got, passed, strict=True) if not ok
            )
            return first.oracle.keep(asked, passed, cause)

        for other in others:
            traces = agreeing(other.answers(traces), DISPUTED)
        if traces and not others:
            packed = [trace.packed for trace in reversed(traces)]
            again = runner.run(self._target.trusted(first.source), packed, seed=1).outcomes
            traces = agreeing(again[::-1], NOT_DETERMINISTIC)
        if self.may_be_several and differing > len(traces) / 10:
            raise Unusable(_SEVERAL.format("often differ, and its statement allows that"))
        return traces
