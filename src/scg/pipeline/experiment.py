"""The workflow `experiment`: the paper's comparisons, on the user's problems and samples."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec import UnsetType
from msgspec.structs import replace

from scg import stats
from scg.errors import InputError
from scg.pipeline.baselines import (
    Observed,
    Protocol,
    Sweeps,
    compare,
    estimates,
    plan_sweeps,
    sweep,
)
from scg.pipeline.labelling import Labeller, labeller_for, target_for
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, together, write_file, write_json
from scg.pipeline.report import name_of, write_report, written
from scg.pipeline.results import write_results
from scg.pipeline.run import conclude
from scg.pipeline.served import (
    Answers,
    Scored,
    Served,
    read_answers,
    record_look,
    require_score,
    score_served,
    serve,
)
from scg.pipeline.workbench import FilePath, Options, fuzz_settings, open_workbench
from scg.records import Strategy
from scg.reporting import findings, tables
from scg.reporting.stored import FIRST, Experiment, Study
from scg.scores.recipe import UserScore
from scg.stats import advice
from scg.stats.arguments import count
from scg.stats.search import RiskCurve


class _Studied(NamedTuple):
    served: Served
    scored: Scored
    study: Study


def experiment(
    problems: FilePath,
    *,
    samples: FilePath | Sequence[FilePath],
    out: FilePath | None = None,
    score: str | UserScore | Sequence[str | UserScore] = "auto",
    strategy: str | Sequence[str] = (),
    sweeps: Sweeps | None = None,
    splits: int = 50,
    max_risk: float | None = None,
    confidence: float = 0.9,
    min_pass_rate: float | None = None,
    label_error: float | None = None,
    ignore_given: bool = False,
    preset: str = "default",
    suite: str = "fuzzed",
    **options: Unpack[Options],
) -> Experiment:
    """Measure each method on held-out problems. With `out`, write the tables and the report.

    Each of `samples`, `strategy` and `score` may be a list, and every combination is a study.
    Beside each `strategy` stands the first sample.
    `methods`, the sweeps and the report's charts are of the first of each. `sweeps` maps the name
    of a parameter, or "all", to its values or to None for the usual ones. The rest is as in `run`.
    """
    settings = fuzz_settings(options)
    target = target_for(preset, max_risk, confidence, label_error)
    labeller = labeller_for(target, settings.tests, suite, min_pass_rate, ignore_given)
    protocol = Protocol(labeller, labeller, count("--splits", splits, least=1), settings.seed)
    scores = list(dict.fromkeys([score] if isinstance(score, str) or callable(score) else score))
    paths = list(dict.fromkeys([samples] if isinstance(samples, str | os.PathLike) else samples))
    if not scores or not paths:
        raise InputError("An experiment needs at least one file in `samples`, and one `score`.")
    for one in scores:
        require_score(one, suite)
    files = [read_answers(problems, load_problems(problems, options, p), p) for p in paths]
    for answers in files:
        for one in scores:
            answers.recipe_for(one)
    choices = _choices(files, [strategy] if isinstance(strategy, str) else list(strategy))
    plan_sweeps(sweeps or {}, protocol, max(2, len(files[0].tasks)))  # mistakes, before work
    if out is not None:
        make_folder(Path(out))
    cases = []
    with open_workbench(options) as bench:
        for name, answers, ways in zip(_names(paths), files, choices, strict=True):
            for choice in ways:
                served = serve(bench, answers, choice, suite, None)
                for one in scores:
                    scored = score_served(bench, served, one, labeller)
                    record_look(bench, served, scored)
                    cases.append(_Studied(served, scored, _study(name, served, scored, protocol)))

    served, scored, study = cases[0]
    planned = plan_sweeps(sweeps or {}, protocol, study.problems)
    summary, results, details = conclude(served, scored, labeller, suite, splits)
    result = Experiment(
        source=name_of(problems),
        preset=preset,
        max_risk=labeller.target.max_risk,
        confidence=labeller.target.confidence,
        min_pass_rate=labeller.min_pass_rate,
        label_error=labeller.target.label_error,
        passes_given=labeller.passes_given,
        slow=options.get("slow", "pass"),
        tests=settings.tests,
        seed=settings.seed,
        splits=splits,
        methods=study.methods,
        studies=tuple(case.study for case in cases),
        alike=all(case.scored.tasks == scored.tasks for case in cases),
        sweeps=sweep(_observed(served, scored), planned),
        size=advice.on_size(RiskCurve.of(scored.scores, scored.labels.correct), scored.target),
        notes=tuple(_notes(cases, labeller)),
        sample_warnings=tuple(
            said
            for name, answers in zip(_names(paths), files, strict=True)
            for said in answers.samples.left_out(name)
        ),
    )
    if out is not None:
        with together(Path(out)) as staged:
            write_results(staged, summary, results)
            result = replace(result, belongs_to=written(staged))
            _write_tables(staged, result)
            write_report(staged, details)
    return result


def _choices(files: list[Answers], names: list[str]) -> list[list[Strategy | UnsetType]]:
    """For each file, the choices asked for, and last the way that the file serves by itself.

    A file that a strategy made stands for that strategy, if there is a plain one to choose on.
    """
    made = [answers.made_with for answers in files]
    found = []
    for answers in files:
        plain = answers.made_with is None or None not in made
        asked = [name for name in names if plain and name not in made]
        found.append(list(dict.fromkeys(map(answers.choice_for, [*asked, None]))))
    return found


def _names(paths: Sequence[FilePath]) -> list[str]:
    """`generate` calls every file samples.jsonl, so a name that repeats gets its folders too."""
    names = [name_of(path) for path in paths]
    if len(set(names)) == len(names):
        return names
    whole = [Path(os.path.abspath(path)) for path in paths]
    shared = len(Path(os.path.commonpath([path.parent for path in whole])).parts)
    return ["/".join(map(name_of, path.parts[shared:])) for path in whole]


def _observed(served: Served, scored: Scored) -> Observed:
    def exact(task: str) -> bool:
        judged = served.judgement.judged[task]
        code = judged.candidates[served.numbers[task]].code
        return code is not None and code.strip() in map(
            str.strip, judged.prepared.problem.references
        )

    copies = [exact(task) for task in scored.tasks]
    return Observed(scored.scores, scored.verdicts, copies, scored.recipe.cap)


def _study(name: str, served: Served, scored: Scored, protocol: Protocol) -> Study:
    if len(scored.tasks) < 2:
        raise InputError(
            f"{served.answers.path} leaves one problem to work with, and a split needs one to "
            "calibrate on and one to hold out. Give samples for more problems."
        )
    judged, labeller = served.judgement.judged, protocol.evaluator
    fuzzed = served.judgement.served_verdicts(
        [task for task in scored.tasks if not judged[task].prepared.not_fuzzed]
    )
    return Study(
        samples=name,
        strategy=served.strategy or FIRST,
        score=scored.recipe.function or scored.recipe.name,
        problems=len(scored.tasks),
        auroc=stats.auroc(scored.scores, map(labeller.for_evaluation, scored.verdicts)),
        methods=compare(_observed(served, scored), protocol),
        estimates=estimates(fuzzed, labeller),
    )


def _notes(cases: Sequence[_Studied], labeller: Labeller) -> Iterator[str]:
    served, scored, _ = cases[0]
    problems, used = served.answers.problems, len(scored.tasks)
    if (every := len(problems.problems) + len(problems.skipped)) > used:
        skipped = len(served.judgement.skipped)
        why = findings.why_left_out(every - used, skipped, len(scored.left_out))
        yield f"Left out: {every - used:,} of the {every:,} problems: {why}."
    yield from scored.warnings
    if drawn := sum(served.judgement.judged[task].prepared.not_fuzzed for task in scored.tasks):
        yield f"Not fuzzed, with tests drawn from the given ones: {drawn:,} of the problems."
    if labeller.min_pass_rate is None:
        yield (
            "The given tests label exactly, so small, heuristic and paper are one method, and the "
            "evaluation label is the calibration label."
        )
    if any(case.scored.recipe.name == "mixed" for case in cases):
        yield "The score mixed needs a reference's tests, so it cannot gate new prompts."


def _write_tables(out: Path, result: Experiment) -> None:
    write_json(out / "experiment.json", result)
    write_file(out / "experiment.csv", [tables.as_csv(tables.figures(result)).encode()])
    first, *others = tables.tables(result)
    latex = [tables.as_latex(first, tables.setting(result)), *map(tables.as_latex, others)]
    write_file(out / "experiment.tex", ["\n".join(latex).encode()])
