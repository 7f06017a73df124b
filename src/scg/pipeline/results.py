"""Verdicts -> the rows of results.jsonl, and the summary with pass@k."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from scg import stats
from scg.datasets.problems import ProblemSet
from scg.datasets.samples import SampleSet
from scg.pipeline.output import write_json, write_lines
from scg.pipeline.verdicts import Judged, doubts
from scg.records import FLAWS, UNRUN, Flaw, Verdict
from scg.reporting.stored import FORMAT, Baseline, Result, ServedRate
from scg.store.shelf import Lazy

_KS = (1, 5, 10, 100)


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    problems: int  # that were judged
    problems_in_file: int
    samples: int
    suite: str
    skipped: dict[str, str]
    not_fuzzed: tuple[str, ...] = ()  # judged on tests that were drawn from the given ones
    failed_requests: dict[str, str]
    unknown_tasks: tuple[str, ...]
    sample_warnings: tuple[str, ...] = ()
    statuses: dict[str, int]
    flaws: dict[Flaw, int] = {}  # how many of the samples were blocked, cut off, and so on
    slow: int
    pass_at_k: dict[str, float]  # on every test
    pass_at_k_interval: dict[str, tuple[float, float]]  # 95%, over problems
    given_pass_at_k: dict[str, float]  # on the problems' own tests alone
    given_pass_at_k_interval: dict[str, tuple[float, float]]
    without_given: int = 0  # problems that have no test of their own, and are not in those two
    served: ServedRate | None = None  # pass@k is over all the replies, served or not
    baseline: Baseline | None = None
    warnings: dict[str, list[str]]


class Judgement(NamedTuple):
    judged: dict[str, Judged]
    skipped: dict[str, str]
    strategy: str | None = None
    served: Mapping[str, int] = {}  # a task's served sample, if it is not the first

    def served_verdicts(self, tasks: Sequence[str]) -> Sequence[Verdict]:
        return Lazy(lambda task: self.judged[task].verdicts[self.served.get(task, 0)], tasks)


def write_results(out: Path, summary: Summary, results: Iterable[Result]) -> None:
    write_lines(out / "results.jsonl", results)
    write_json(out / "summary.json", summary)


def rows(samples: SampleSet, judgement: Judgement) -> Iterator[Result]:
    seen: Counter[str] = Counter()
    for candidate in samples.candidates:
        task, index = sys.intern(candidate.task_id), seen[candidate.task_id]
        seen[task] += 1
        if task in judgement.skipped:
            yield Result(
                task_id=task, sample=index, status="skipped", reason=judgement.skipped[task]
            )
            continue
        verdict = judgement.judged[task].verdicts[index]
        given, drawn = (f.replace(bytes([UNRUN]), b"") for f in (verdict.given, verdict.drawn))
        counted = drawn if verdict.drawn else given
        reason = verdict.reason
        if verdict.status == "no_code" and candidate.flaw:
            reason = f"{reason}: it was {FLAWS[candidate.flaw]}"
        yield Result(
            task_id=task,
            sample=index,
            status=verdict.status,
            passed=sum(counted),
            total=len(counted),
            pass_rate=sum(counted) / len(counted) if counted else None,
            counterexample=verdict.counterexample,
            reason=reason,
            given_passed=sum(given),
            given_total=len(given),
            slow=verdict.slow,
        )


def summarise(
    problems: ProblemSet, samples: SampleSet, judgement: Judgement, suite: str
) -> Summary:
    statuses, slow, complete = Counter[str](), 0, True
    on_all: list[tuple[int, int]] = []  # a problem's samples, and how many of them pass
    on_given: list[tuple[int, int]] = []
    warnings, flaws = {}, Counter[Flaw]()
    for task, one in judgement.judged.items():
        verdicts = list(one.verdicts)
        statuses.update(verdict.status for verdict in verdicts)
        flaws.update(candidate.flaw for candidate in one.candidates if candidate.flaw)
        slow += sum(verdict.slow for verdict in verdicts)
        complete = complete and all(verdict.complete for verdict in verdicts)
        on_all.append((len(verdicts), sum(verdict.status == "pass" for verdict in verdicts)))
        if verdicts[0].given:
            on_given.append((len(verdicts), sum(0 not in verdict.given for verdict in verdicts)))
        if said := [*one.prepared.warnings, *doubts(one._replace(verdicts=verdicts))]:
            warnings[task] = said
    # Which verdicts are complete can depend on the code, so it is all of the problems or none.
    fewest = min((n for n, _ in on_all), default=0)
    every, given = (_pass_at_k(each if complete else [], fewest) for each in (on_all, on_given))
    return Summary(
        problems=len(on_all),
        problems_in_file=len(problems.problems) + len(problems.skipped),
        samples=statuses.total(),
        suite=suite,
        skipped=judgement.skipped,
        not_fuzzed=tuple(t for t, one in judgement.judged.items() if one.prepared.not_fuzzed),
        failed_requests=samples.failed,
        unknown_tasks=samples.unknown,
        sample_warnings=samples.warnings,
        statuses=dict(statuses.most_common()),
        flaws=dict(flaws),
        slow=slow,
        pass_at_k={k: found.value for k, found in every.items()},
        pass_at_k_interval={k: (found.low, found.high) for k, found in every.items()},
        given_pass_at_k={k: found.value for k, found in given.items()},
        given_pass_at_k_interval={k: (found.low, found.high) for k, found in given.items()},
        without_given=len(on_all) - len(on_given),
        served=_served_rate(judgement),
        warnings=warnings,
    )


def _pass_at_k(counts: Sequence[tuple[int, int]], also: int) -> dict[str, stats.Interval]:
    """For each k up to the fewest samples that a problem has."""
    fewest = min((n for n, _ in counts), default=0)
    return {
        str(k): stats.mean_interval([stats.pass_at_k(n, right, k) for n, right in counts])
        for k in sorted({*_KS, also, fewest})
        if 0 < k <= fewest
    }


def made_with(judged: dict[str, Judged]) -> str | None:
    setups = (one.candidates[0].setup for one in judged.values())
    return ", ".join(sorted({s.strategy.name for s in setups if s and s.strategy})) or None


def _served_rate(judgement: Judgement) -> ServedRate | None:
    served = judgement.served_verdicts(list(judgement.judged))
    if judgement.strategy is None or not all(verdict.complete for verdict in served):
        return None
    given = [float(0 not in verdict.given) for verdict in served if verdict.given]
    return ServedRate(
        strategy=judgement.strategy,
        pass_rate=stats.mean_interval([float(verdict.status == "pass") for verdict in served]),
        given_pass_rate=stats.mean_interval(given) if given else None,
    )


def compare_with_baseline(ours: dict[str, Judged], theirs: dict[str, Judged]) -> Baseline:
    served = bool(made_with(ours) or made_with(theirs))

    def rate(one: Judged) -> float:
        counted = one.verdicts[:1] if served else one.verdicts
        return sum(verdict.status == "pass" for verdict in counted) / len(counted)

    a, b = [rate(ours[task]) for task in theirs], [rate(one) for one in theirs.values()]
    difference = stats.paired_difference(a, b)
    return Baseline(
        problems=len(b), pass_at_1=sum(b) / len(b), difference=difference, served=served
    )
