"""The workflow `run`: judge, score, label and calibrate."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypedDict, Unpack

import msgspec
from msgspec import UNSET
from msgspec.structs import asdict, replace

from scg import stats
from scg.datasets.problems import asks_for_scripts
from scg.errors import EnvironmentFault, InputError
from scg.gate.familiarity import profile
from scg.gate.file import GateFile, Scope
from scg.pipeline.assumptions import warn_of_looks
from scg.pipeline.calibrate import calibrate_labels
from scg.pipeline.generate import Generation, generate
from scg.pipeline.labelling import Labeller, labeller_for, target_for
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, together, write_json
from scg.pipeline.report import details_of, write_report
from scg.pipeline.results import Summary, rows, summarise, write_results
from scg.pipeline.review import read_decisions, write_review
from scg.pipeline.served import (
    Scored,
    Served,
    read_answers,
    record_look,
    require_score,
    score_served,
    serve,
)
from scg.pipeline.workbench import FilePath, Options, fuzz_settings, open_workbench
from scg.replies.extraction import EXTRACTION_VERSION
from scg.reporting.stored import Details, Doubt, Result
from scg.scores.recipe import UserScore, has_examples
from scg.stats.arguments import one_of
from scg.store.shelf import Lazy, Shelf
from scg.strategies.settings import require_known

_SET_UP = ("system", "reasoning_effort", "thinking_budget", "extra_body")


class RunSummary(Summary, frozen=True, kw_only=True):
    score: str
    score_parts: tuple[str, ...]
    uncalibrated: dict[str, str]  # judged, but left out of calibration, and why
    base_risk: float  # share of the served samples that are not right
    certified: bool
    threshold: float | None
    risk_bound: float | None
    auroc: float | None
    heldout: stats.Heldout
    certificate: stats.Certificate
    right: stats.Correctness
    strategy: str | None = None
    counted_as_wrong: tuple[str, ...] = ()  # they lack samples
    doubtful_references: tuple[Doubt, ...] = ()


class Run(msgspec.Struct, frozen=True, kw_only=True):
    summary: RunSummary
    results: tuple[Result, ...]
    generation: Generation | None = None


class Sampling(TypedDict, total=False):
    """How to ask the model. Each is the option of `generate` with the same name."""

    n: int
    base_url: str | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    template: str | None
    system: str | None
    reasoning_effort: str | None
    thinking_budget: int | None
    extra_body: dict[str, object] | str | None
    verbal: bool
    asserts: bool
    budget: int | None
    concurrency: int
    timeout: float
    max_calls: int | None
    max_total_tokens: int | None


def run(
    problems: FilePath,
    *,
    samples: FilePath | None = None,
    model: str | None = None,
    sampling: Sampling | None = None,
    out: FilePath | None = None,
    score: str | UserScore = "auto",
    max_risk: float | None = None,
    confidence: float = 0.9,
    min_pass_rate: float | None = None,
    label_error: float | None = None,
    ignore_given: bool = False,
    preset: str = "default",
    suite: str = "fuzzed",
    cap: float | None = None,
    looks: int = 1,
    missing: str = "skip",
    pick: str = "first",
    review: FilePath | None = None,
    setup: FilePath | None = None,
    strategy: str | None = None,
    keep_results: bool = True,
    **options: Unpack[Options],
) -> Run:
    """Certify a threshold. With `out`, write the results, the summary, the gate and the report.

    Give `samples`, or a `model` to ask, with the options of `generate` in `sampling`.
    `score` is a name, or a function of the prompt and the programs, the served one first.
    `cap` and `looks` are as in `calibrate`; a score with a known top sets its own cap.
    With `missing="wrong"`, a problem that lacks samples counts as a wrong answer at the top score.
    With `pick="random"`, a hash of the seed and the task picks the sample to serve.
    `review` is a file of decisions on doubtful references, such as an earlier run's review.json.
    `setup` is a JSON file that declares how samples that name no model were made.
    `strategy` is how the served sample is found; with `samples`, consensus or codet.
    A parameter left as None takes the preset's value.
    Without `keep_results`, `results` is left empty, which saves the memory of a large run.
    """
    settings = fuzz_settings(options)
    target = target_for(preset, max_risk, confidence, label_error, cap, looks)
    labeller = labeller_for(target, settings.tests, suite, min_pass_rate, ignore_given)
    one_of("missing", missing, ("skip", "wrong"))
    at_random = one_of("pick", pick, ("first", "random")) == "random"
    decided = read_decisions(out, review)
    require_score(score, suite)
    if strategy is not None:
        require_known(strategy)
    every = load_problems(problems, options, samples)
    scripts = asks_for_scripts(problems, every)
    generation = None
    if samples is None and model is not None:
        asked = Sampling(**sampling or {})
        asked["verbal"] = asked.get("verbal", False) or score == "verbal"
        asked["asserts"] = asked.get("asserts", False) or score == "codet"
        generation = _generate(problems, model, out, asked, strategy, options)
        samples = generation.path
    elif samples is None or model is not None:
        raise InputError("Give one of --samples FILE and --model SPEC.")
    elif (sampling or {}).get("budget") is not None:
        raise InputError("--budget limits the calls to a --model. With --samples, drop it.")
    elif unused_flags := [name for name in _SET_UP if (sampling or {}).get(name) is not None]:
        raise InputError(
            f"--{unused_flags[0].replace('_', '-')} says how to ask a --model, and these samples "
            "are made already. Drop it, and state how they were made in the --setup file."
        )
    answers = read_answers(problems, every, samples, setup)
    choice = answers.choice_for(strategy)
    if at_random and (choice or answers.made_with):
        raise InputError("--pick random is for plain samples: a strategy picks its own. Drop one.")
    answers.recipe_for(score)
    if out is not None:
        make_folder(Path(out))
    with open_workbench(options) as bench:
        lazy = labeller._replace(scores_too=score == "mixed")
        served = serve(bench, answers, choice, suite, lazy, at_random=at_random)
        scored = score_served(
            bench, served, score, labeller, missing_is_wrong=missing == "wrong", decided=decided
        )
        again = warn_of_looks(record_look(bench, served, scored), 1 - target.confidence)
    scored = scored._replace(warnings=(*scored.warnings, *again))
    summary, results, details = conclude(served, scored, labeller, suite)
    if out is not None:
        unused = summary.problems_in_file - len(scored.tasks)
        language = answers.tasks[scored.tasks[0]].language
        kinds = {answers.tasks[task].kind for task in scored.tasks}
        gate = GateFile(
            certificate=summary.certificate,
            score=scored.recipe,
            setup=answers.setup,
            extraction=EXTRACTION_VERSION,
            time_limit=bench.runner.time_limit,
            memory_limit=bench.runner.memory_limit,
            right=summary.right,
            scope=Scope(
                source=Path(problems).resolve().name,
                problems=len(scored.tasks),
                skipped=unused,
                skipped_share=unused / summary.problems_in_file,
                not_fuzzed=len(set(summary.not_fuzzed) & set(scored.tasks)),
            ),
            language=language,
            scripts=scripts,
            kinds=UNSET if kinds == {"function"} else tuple(sorted(kinds)),
            scores=tuple(sorted(scored.scores)),
            strategy=choice,
            prompts=profile(Lazy(lambda t: answers.tasks[t].prompt, scored.tasks), settings.seed),
            always_examples=all(has_examples(answers.tasks[t]) for t in scored.tasks) or UNSET,
            python=bench.runner.interpreter.minor_version if language == "python" else UNSET,
        )
        with together(Path(out)) as staged:
            write_results(staged, summary, results)
            write_json(Path(staged, "gate.json"), gate)
            write_review(staged, out, decided, scored.doubts)
            write_report(staged, details)
    kept = tuple(results) if keep_results else ()
    return Run(summary=summary, results=kept, generation=generation)


def conclude(
    served: Served, scored: Scored, labeller: Labeller, suite: str, splits: int = 50
) -> tuple[RunSummary, Sequence[Result], Details]:
    answers, labels = served.answers, scored.labels
    calibration = calibrate_labels(
        labels,
        scored.target,
        assumptions=scored.assumptions,
        warnings=scored.warnings,
        splits=splits,
    )
    judged = summarise(answers.problems, answers.samples, served.judgement, suite)
    judged = replace(judged, sample_warnings=judged.sample_warnings + scored.shortage)
    summary = RunSummary(
        **asdict(calibration) | asdict(judged),
        score=scored.recipe.name,
        score_parts=scored.recipe.parts,
        uncalibrated=scored.left_out,
        right=stats.Correctness(
            suite=suite,
            min_pass_rate=labeller.min_pass_rate,
            passes_given=labeller.passes_given,
            tests=sum(labeller.sizes),
            seed=labels.seed,
            slow="fail" if served.slow_fails else UNSET,
        ),
        strategy=served.strategy,
        counted_as_wrong=tuple(scored.counted_as_wrong),
        doubtful_references=scored.doubts,
    )
    marks = {
        (task, served.numbers[task]): mark
        for task, *mark in zip(scored.tasks, scored.scores, labels.correct, strict=False)
    }
    results = Shelf(
        replace(row, score=mark[0], entailed=mark[1])
        if (mark := marks.get((row.task_id, row.sample)))
        else row
        for row in rows(answers.samples, served.judgement)
    )
    details = details_of(answers.source, answers.path, served.judgement.judged, served.numbers)
    return summary, results, replace(details, labels=labels)


def _generate(
    problems: FilePath,
    model: str,
    out: FilePath | None,
    sampling: Sampling,
    strategy: str | None,
    options: Options,
) -> Generation:
    if out is None:
        raise InputError("Give `out` with `model`: the samples are written there.")
    with open_workbench(options) as bench:  # find a broken sandbox before paying for replies
        runner = bench.runner
    made = generate(
        problems,
        model=model,
        out=out,
        strategy=strategy,
        seed=bench.settings.seed,
        language=options.get("language"),
        reference=options.get("reference"),
        instruction=options.get("instruction", "descriptive"),
        sandbox=options.get("sandbox", "auto"),
        python=runner.python,
        time_limit=runner.time_limit,
        memory_limit=runner.memory_limit,
        progress=options.get("progress"),
        **sampling,
    )
    for task, reason in made.failed.items():
        raise EnvironmentFault(
            f"{len(made.failed):,} of the problems got no samples ({task}: {reason}). Run the same "
            "command again, as replies are cached. Or go on without them, which uses up the "
            f"bound's one try: --samples {made.path}"
        )
    return made
