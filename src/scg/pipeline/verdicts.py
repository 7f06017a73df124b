"""Samples -> verdicts. Each distinct program is judged once, and kept in the cache."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scg.execution import outcomes
from scg.fuzzing.verdicts import judge_codes
from scg.pipeline.suites import Prepared, lean
from scg.pipeline.workbench import Workbench
from scg.records import Candidate, Verdict
from scg.values.display import show_call
from scg.values.encoding import decode

_CHUNK = 20  # programs to a call: enough to pay for sending the suite, few enough to share out


class Judged(NamedTuple):
    """One problem's samples, in the file's order. The first is the one served."""

    prepared: Prepared
    candidates: list[Candidate]
    verdicts: list[Verdict]


def by_task(candidates: Sequence[Candidate]) -> dict[str, list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for candidate in candidates:
        groups.setdefault(candidate.task_id, []).append(candidate)
    return groups


def judge_all(
    bench: Workbench, ready: dict[str, Prepared], candidates: Sequence[Candidate]
) -> dict[str, Judged]:
    groups = by_task(candidates)
    tasks = [task for task in ready if task in groups]
    keys = {
        (task, c.code): bench.key("verdict", ready[task].given_key, ready[task].suite_key, c.code)
        for task in tasks
        for c in groups[task]
    }
    verdicts: dict[str, Verdict] = {}

    def missing() -> Iterator[tuple[list[str], tuple[Any, ...]]]:
        for task in tasks:
            codes = []
            for code in dict.fromkeys(candidate.code for candidate in groups[task]):
                if verdict := bench.store.get(keys[task, code], Verdict):
                    verdicts[keys[task, code]] = verdict
                else:
                    codes.append(code)
            if codes:
                tests = (lean(ready[task].problem), *ready[task].load(bench))
            for start in range(0, len(codes), _CHUNK):
                chunk = codes[start : start + _CHUNK]
                yield [keys[task, code] for code in chunk], (*tests, chunk, bench.runner)

    for names, results in bench.workers.map(judge_codes, missing()):
        for name, verdict in zip(names, results, strict=True):
            bench.store.put(name, verdict)
            verdicts[name] = verdict
        bench.progress("Judging", len(verdicts), len(keys))
    return {
        task: Judged(
            ready[task], groups[task], [verdicts[keys[task, c.code]] for c in groups[task]]
        )
        for task in tasks
    }


def doubts(judged: Judged) -> list[str]:
    """What the samples, taken together, suggest is wrong with the problem."""
    found = []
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
        call = show_call(judged.prepared.problem.entry_point, decode(data))
        found.append(
            f"All {len(judged.candidates)} samples give {outcomes.describe(result)} for {call}, "
            "against the reference. Check the reference, and that this input is valid."
        )
    return found
