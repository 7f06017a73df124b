"""Samples -> verdicts. Each distinct program is judged once, and kept in the cache."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from scg.execution import languages, outcomes
from scg.execution.runner import Runner
from scg.judging.judge import Judge
from scg.pipeline.labelling import Labeller
from scg.pipeline.suites import Prepared, lean
from scg.pipeline.workbench import Workbench
from scg.records import Candidate, Given, Problem, Suite, Verdict
from scg.store.shelf import Lazy, Shelf
from scg.targets import target_of

_CHUNK = 20  # programs to a call: enough to pay for sending the suite, few enough to share out
NOT_RUN = Verdict(status="not_run", complete=False)


class Judged(NamedTuple):
    """One problem's samples, in the file's order. They are read from disk at each use."""

    prepared: Prepared
    candidates: Sequence[Candidate]
    verdicts: Sequence[Verdict]


class _Program(NamedTuple):
    code: str | None
    key: str  # of its verdict
    numbers: list[int]  # the task's samples that are this program


def by_task(candidates: Sequence[Candidate]) -> dict[str, Sequence[Candidate]]:
    positions: dict[str, array[int]] = {}
    for at, candidate in enumerate(candidates):
        positions.setdefault(candidate.task_id, array("I")).append(at)
    return {task: Lazy(candidates.__getitem__, own) for task, own in positions.items()}


def judge_all(
    bench: Workbench,
    ready: dict[str, Prepared],
    groups: Mapping[str, Sequence[Candidate]],
    *,
    served: Mapping[str, int] | None = None,
    labeller: Labeller | None = None,
) -> dict[str, Judged]:
    """Where each test costs a process, as a script's does, there are two ways to do less.

    With `served`, the number of each task's served sample, the others are not run. With a
    `labeller`, a sample is run only on the tests that its labels need.
    """
    verdicts = Shelf([NOT_RUN])
    places = {task: array("I", [0] * len(groups[task])) for task in ready if task in groups}
    total, done = sum(map(len, places.values())), 0

    def keep(task: str, numbers: list[int], verdict: Verdict) -> None:
        nonlocal done
        place, done = verdicts.add(verdict), done + len(numbers)
        for number in numbers:
            places[task][number] = place

    def missing() -> Iterator[tuple[tuple[str, list[_Program]], tuple[Any, ...]]]:
        nonlocal done
        for task in places:
            problem, group = lean(ready[task].problem), groups[task]
            costly = target_of(problem).process_per_test
            wanted = [served[task]] if costly and served is not None else range(len(group))
            done += len(group) - len(wanted)
            lazy = labeller if costly else None
            context = lazy and lazy.needs, *languages.fingerprint(problem.task.language)
            copies: dict[str | None, list[int]] = {}
            for number in wanted:
                copies.setdefault(group[number].code, []).append(number)
            new = []
            for code, numbers in copies.items():
                name = bench.key("verdict", *ready[task].keys, code, *context)
                if verdict := bench.store.get(name, Verdict):
                    keep(task, numbers, verdict)
                else:
                    new.append(_Program(code, name, numbers))
            tests = ready[task].load(bench) if new else ()
            for start in range(0, len(new), _CHUNK):
                chunk = new[start : start + _CHUNK]
                codes = [program.code for program in chunk]
                yield (task, chunk), (problem, *tests, codes, bench.runner, lazy)

    for (task, chunk), results in bench.workers.map(_judge, missing()):
        for program, verdict in zip(chunk, results, strict=True):
            bench.store.put(program.key, verdict)
            keep(task, program.numbers, verdict)
        bench.progress("Judging", done, total)
    fetch = verdicts.__getitem__
    return {t: Judged(ready[t], groups[t], Lazy(fetch, own)) for t, own in places.items()}


def _judge(
    problem: Problem,
    given: Given,
    suite: Suite | None,
    codes: list[str | None],
    runner: Runner,
    labeller: Labeller | None,
) -> list[Verdict]:
    judge = Judge(target_of(problem), given, suite, runner)
    if labeller is None:
        return list(map(judge.verdict, codes))
    return [judge.partial_verdict(code, labeller.first_needed) for code in codes]


def doubts(judged: Judged) -> list[str]:
    """What the samples, taken together, suggest is wrong with the problem."""
    found: list[str] = []
    if not all(verdict.complete for verdict in judged.verdicts):
        return found
    if any(verdict.other_answer for verdict in judged.verdicts):
        found.append(
            "The problem's asserts accept results unlike the reference's, and the fuzzed tests do "
            "not. If several answers are right, give it a `checker`."
        )
    # Samples that fail the problem's own tests agree on a misreading, not against the reference.
    credible = all(0 not in verdict.given for verdict in judged.verdicts)
    several = len(judged.candidates) > 2 or len({c.code for c in judged.candidates}) > 1
    first, *others = (verdict.dissent for verdict in judged.verdicts)
    shared = [case for case in first if all(case in other for other in others)]
    if credible and several and shared:
        data, result = shared[0]
        call = target_of(judged.prepared.problem).show(data)
        found.append(
            f"All {len(judged.candidates)} samples give {outcomes.describe(result)} for {call}, "
            "against the reference. Check the reference, and that this input is valid."
        )
    return found
