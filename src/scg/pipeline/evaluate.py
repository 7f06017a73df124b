"""The workflow `evaluate`: a verdict for each sample, and pass@k."""

from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

import msgspec

from scg.datasets.problems import ProblemSet
from scg.datasets.samples import SampleSet
from scg.errors import InputError
from scg.pipeline.fuzz import nothing_usable
from scg.pipeline.labelling import Labeller
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, together
from scg.pipeline.reading import remembered_samples
from scg.pipeline.report import details_of, write_report
from scg.pipeline.results import (
    Judgement,
    Summary,
    compare_with_baseline,
    made_with,
    rows,
    summarise,
    write_results,
)
from scg.pipeline.suites import prepare
from scg.pipeline.verdicts import by_task, judge_all
from scg.pipeline.workbench import FilePath, Options, Workbench, open_workbench
from scg.reporting.stored import Result
from scg.store.shelf import Lazy


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    summary: Summary
    results: tuple[Result, ...]


def evaluate(
    problems: FilePath,
    *,
    samples: FilePath,
    out: FilePath | None = None,
    suite: str = "fuzzed",
    baseline: FilePath | None = None,
    keep_results: bool = True,
    **options: Unpack[Options],
) -> Evaluation:
    """Judge every sample on every test. With `out`, write the results, summary and report.

    Without `keep_results`, `results` is left empty, which saves the memory of a large run.
    """
    every = load_problems(problems, options, samples)
    answers = remembered_samples(samples, every)
    others = None if baseline is None else remembered_samples(baseline, every)
    if out is not None:
        make_folder(Path(out))
    with open_workbench(options) as bench:
        judgement = judge_samples(bench, problems, every, answers, suite)
        summary = summarise(every, answers, judgement, suite)
        if others is not None:
            ready = {task: one.prepared for task, one in judgement.judged.items()}
            theirs = judge_all(bench, ready, by_task(others.candidates))
            if not theirs:
                raise InputError(f"{baseline} and {samples} have no judged problem in common.")
            summary = msgspec.structs.replace(
                summary,
                baseline=compare_with_baseline(judgement.judged, theirs),
                sample_warnings=summary.sample_warnings + others.left_out(baseline or ""),
            )
    if out is not None:
        with together(Path(out)) as staged:
            write_results(staged, summary, rows(answers, judgement))
            write_report(staged, details_of(problems, samples, judgement.judged, {}))
    results = tuple(rows(answers, judgement)) if keep_results else ()
    return Evaluation(summary=summary, results=results)


def judge_samples(
    bench: Workbench,
    source: FilePath,
    problems: ProblemSet,
    samples: SampleSet,
    suite: str,
    *,
    served: Mapping[str, int] | None = None,
    labeller: Labeller | None = None,
) -> Judgement:
    """The last two options are those of `judge_all`."""
    if suite not in ("fuzzed", "given"):
        raise InputError(f"There is no suite {suite!r}. Use fuzzed or given.")
    if suite == "given" and bench.settings.slow_fails:
        raise InputError("--slow fail needs fuzzed inputs, and --suite given has none. Drop one.")
    sampled = by_task(samples.candidates)
    wanted = [at for at, problem in enumerate(problems.problems) if problem.task_id in sampled]
    prepared = prepare(bench, Lazy(problems.problems.__getitem__, wanted), fuzzed=suite == "fuzzed")
    skipped = {task: why for task, why in problems.skipped.items() if task in sampled}
    skipped |= prepared.skipped
    if not prepared.ready:
        raise nothing_usable(source, skipped)
    judged = judge_all(bench, prepared.ready, sampled, served=served, labeller=labeller)
    return Judgement(judged, skipped, made_with(judged))
