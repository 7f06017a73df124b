"""Problems and samples -> the sample served for each problem, judged and scored.

`run` and `experiment` both take this step, and it chooses and scores with the code of a live gate,
so that none of the three can come to measure something else.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from scg.datasets.problems import ProblemSet
from scg.datasets.samples import SampleSet
from scg.errors import InputError
from scg.execution.languages import fingerprint
from scg.gate.file import difference, read_setup, replies_needed
from scg.gate.measuring import measure, observation
from scg.pipeline import assumptions, review
from scg.pipeline.evaluate import judge_samples
from scg.pipeline.labelling import Labeller
from scg.pipeline.reading import remembered_samples
from scg.pipeline.results import Judgement
from scg.pipeline.verdicts import Judged, by_task
from scg.pipeline.workbench import FilePath, Workbench
from scg.records import Candidate, ModelSetup, Strategy, Task, Verdict
from scg.reporting.findings import REFERENCES
from scg.reporting.stored import Doubt, Labels
from scg.scores import recipe
from scg.scores.behaviour import Behaviour
from scg.scores.recipe import Recipe, UserScore
from scg.stats.search import RiskTarget
from scg.store import key
from scg.store.shelf import Lazy, ShelfMap
from scg.strategies import settings
from scg.strategies.choice import ballot, served_first, served_index

T = TypeVar("T")
Groups = Sequence[tuple[Task, Sequence[Candidate]]]
_IMPORTS_TRIED = 10  # problems


class Answers(NamedTuple):
    """A file of samples, read as a live gate would read them."""

    source: FilePath
    path: FilePath
    problems: ProblemSet
    samples: SampleSet
    setup: ModelSetup | None
    tasks: Mapping[str, Task]  # those that have samples, in the problems' order
    sampled: Mapping[str, Sequence[Candidate]]

    def groups(self, names: Sequence[str] | None = None, served: Mapping[str, int] = {}) -> Groups:
        """Each task with its samples, the served one first."""

        def group(name: str) -> tuple[Task, Sequence[Candidate]]:
            own, number = self.sampled[name], served.get(name)
            return self.tasks[name], served_first(own, number) if number else own

        return Lazy(group, list(self.tasks) if names is None else names)

    @property
    def made_with(self) -> str | None:
        return self.setup.strategy.name if self.setup and self.setup.strategy else None

    def choice_for(self, strategy: str | None) -> Strategy | UnsetType:
        """Raises InputError if the strategy cannot work on these samples."""
        return _choice_for(strategy, self.setup, self.groups()) if self.tasks else UNSET

    def recipe_for(self, score: str | UserScore, served: Mapping[str, int] = {}) -> Recipe | None:
        """Raises InputError if the samples lack what the score needs."""
        replies = self.setup.n if self.setup and not self.setup.strategy else None
        return recipe.choose(score, self.groups(served=served), replies) if self.tasks else None


class Served(NamedTuple):
    answers: Answers
    choice: Strategy | UnsetType
    judgement: Judgement  # with each task's samples in the file's order
    at_random: bool
    slow_fails: bool

    @property
    def numbers(self) -> Mapping[str, int]:
        """Which of each task's samples is served."""
        return self.judgement.served

    @property
    def strategy(self) -> str | None:
        """The search that made the samples, and the choice that was made among them."""
        return self.judgement.strategy


class Scored(NamedTuple):
    """The lists have one item for each problem that calibration may count."""

    recipe: Recipe
    tasks: list[str]
    scores: list[float]
    verdicts: Sequence[Verdict]
    left_out: dict[str, str]
    counted_as_wrong: list[str]  # they lack samples, and are in `labels` but not in the lists
    labels: Labels
    target: RiskTarget  # with the score's cap
    assumptions: tuple[str, ...]
    warnings: tuple[str, ...]
    shortage: tuple[str, ...]  # the one of the warnings that is about the samples file, if any
    doubts: tuple[Doubt, ...]


def require_score(score: str | UserScore, suite: str) -> None:
    if score == "mixed" and suite == "given":
        raise InputError("--score mixed needs fuzzed tests of its own. Drop --suite given.")
    if not callable(score):
        recipe.require_known(score)


def read_answers(
    source: FilePath, problems: ProblemSet, path: FilePath, declared: FilePath | None = None
) -> Answers:
    samples = remembered_samples(path, problems, as_served=True)
    setup = _one_setup(path, samples.candidates, declared)
    sampled = by_task(samples.candidates)
    tasks = ShelfMap((p.task_id, p.task) for p in problems.problems if p.task_id in sampled)
    return Answers(source, path, problems, samples, setup, tasks, sampled)


def serve(
    bench: Workbench,
    answers: Answers,
    choice: Strategy | UnsetType,
    suite: str,
    labeller: Labeller | None,
    *,
    at_random: bool = False,
) -> Served:
    """With a `labeller`, a script is run only on the tests that its labels need."""
    numbers = dict.fromkeys(answers.tasks, 0)
    if at_random:
        seed = bench.settings.seed
        numbers = {t: int(key("pick", seed, t), 16) % len(answers.sampled[t]) for t in numbers}
    elif choice:
        indices = _choose(bench, choice.name, answers.groups())
        numbers = dict(zip(answers.tasks, indices, strict=True))
    files = answers.source, answers.problems, answers.samples
    judgement = judge_samples(bench, *files, suite, served=numbers, labeller=labeller)
    made = answers.made_with
    names = ([made] if made in settings.SEARCHES else []) + ([choice.name] if choice else [])
    strategy = "+".join(names) or None
    return Served(
        answers,
        choice,
        judgement._replace(strategy=strategy, served=numbers),
        at_random,
        bench.settings.slow_fails,
    )


def score_served(
    bench: Workbench,
    served: Served,
    score: str | UserScore,
    labeller: Labeller,
    *,
    missing_is_wrong: bool = False,
    decided: Sequence[Doubt] = (),
) -> Scored:
    """Score and label the problems that calibration may count, and check what it assumes."""
    answers, judged = served.answers, served.judgement.judged
    chosen = answers.recipe_for(score, served.numbers)
    assert chosen is not None
    needed = replies_needed(chosen, served.choice)
    decisions = review.standing(decided, judged)
    left_out = review.rejected(decisions)
    short = [t for t in judged if t not in left_out and len(judged[t].candidates) < needed]
    usable = judged.keys() - left_out.keys() - {*short}
    unsampled = [p.task_id for p in answers.problems.problems if p.task_id not in answers.sampled]
    candidates = {*usable, *short, *unsampled} if missing_is_wrong else usable
    selection = assumptions.select(answers.problems.problems, usable, candidates)
    if not (tasks := selection.counted):
        raise InputError(
            f"No problem with a suite has the usual {needed} samples."
            if short or unsampled
            else f"The decisions in {review.NAME} leave no problem. Mend the references."
        )
    left_out |= {t: f"it repeats {first}" for t, first in selection.repeats.items() if t in judged}
    warnings = [*assumptions.check_hidden_tests(_without_hidden(bench, judged, tasks), len(tasks))]

    groups = answers.groups(tasks, served.numbers)
    scores = _score(bench, chosen, groups, score if callable(score) else None)
    verdicts = served.judgement.served_verdicts(tasks)
    if chosen.name == "mixed":
        pairs = zip(scores, verdicts, strict=True)
        scores = [0.5 * norm + 0.5 * labeller.scoring_rate(verdict) for norm, verdict in pairs]
    right = list(map(labeller.for_calibration, verdicts))
    # At the top score a missing problem is wrong at every threshold, which is the worst case.
    labels = Labels(
        scores=(*scores, *[max(scores)] * len(selection.missing)),
        correct=(*right, *[False] * len(selection.missing)),
        evaluated=(*map(labeller.for_evaluation, verdicts), *[False] * len(selection.missing)),
        seed=bench.settings.seed,
    )
    target = labeller.target
    if target.cap is None and target.method == "default":
        target = replace(target, cap=chosen.cap)

    if not missing_is_wrong:
        warnings += assumptions.warn_of_missing(len(unsampled), len(judged))
    shortage = []
    if short and not missing_is_wrong:
        theirs = list(map(labeller.for_calibration, served.judgement.served_verdicts(short)))
        shortage.append(assumptions.check_shortage(answers.path, theirs, right, needed))
        for task in short:
            left_out[task] = (
                f"it has {len(judged[task].candidates)} samples, and the gate uses {needed}"
            )
    if chosen.runs_code:
        unloaded = (
            warning
            for task in tasks[:: 1 + len(tasks) // _IMPORTS_TRIED]
            for warning in assumptions.warn_of_imports(judged[task].prepared.problem, bench.runner)
        )
        warnings += islice(unloaded, 1)
    warnings += (*assumptions.warn_of_variants(selection), *assumptions.warn_of_repeats(selection))
    warnings += review.warn_of_selection(decided, judged)
    declared = answers.setup.model if answers.setup else None
    warnings += assumptions.warn_of_models(answers.samples.models, declared)
    assumed = [REFERENCES]
    if not answers.made_with:
        sizes = [len(answers.sampled[task]) for task in tasks]
        warnings += assumptions.warn_of_uneven(sizes, answers.setup.n if answers.setup else None)
    if not (served.at_random or answers.made_with):
        assumed.append("Each problem's samples are as they were made: not filtered or sorted.")
        warnings += assumptions.warn_of_order(judged[task] for task in tasks)
    if chosen.name == "auto":
        assumed.append("Other problems would have given `auto` the same parts.")
        own = (group for _, group in groups)
        warnings += assumptions.warn_of_unsettled_score(own, chosen.samples, bool(answers.setup))
    revisions = [judged[task].prepared.problem.revision for task in tasks]
    if all(revisions):
        times = [revision.time for revision in revisions if revision]
        said, drift = assumptions.held_out_by_time(times, labels, target)
        assumed, warnings = [*assumed, said], warnings + drift
    doubts = review.doubtful(judged, list(zip(tasks, scores, right, strict=True)), verdicts)
    return Scored(
        *(chosen, tasks, scores, verdicts, left_out, selection.missing, labels, target),
        assumptions=tuple(assumed),
        warnings=(*shortage, *warnings),
        shortage=tuple(shortage),
        doubts=tuple(doubt for doubt in doubts if doubt.task_id not in decisions),
    )


def record_look(bench: Workbench, served: Served, scored: Scored) -> list[float]:
    """Another model's replies to the same prompts are another question, and no second look.

    Where no set-up names the model, it is the same one if the code or the file's name is.
    """
    setup, file = served.answers.setup, Path(served.answers.path).name
    codes = {
        key(task.prompt): key(own[0].code) for task, own in served.answers.groups(scored.tasks)
    }
    ways = [dict.fromkeys(codes, setup.model)] if setup else [codes, dict.fromkeys(codes, file)]
    analysis = scored.recipe, replace(scored.target, looks=1), scored.labels, sorted(codes.values())
    return max(
        (assumptions.record_look(bench.store, way, analysis, scored.target.error) for way in ways),
        key=sum,
    )


def _without_hidden(bench: Workbench, judged: Mapping[str, Judged], tasks: list[str]) -> int:
    """How many of the problems are labelled on nothing but their prompts' examples."""
    jobs = []
    for prepared in (judged[task].prepared for task in tasks):
        if prepared.health is None or prepared.not_fuzzed:
            problem, inputs = prepared.problem, set(prepared.load(bench)[0].tests.inputs)
            task = problem.task
            if 0 < len(inputs) <= len(task.examples):
                jobs.append((task, (task, task.entry_point or problem.entry_point, sorted(inputs))))
    return sum(_run_cached(bench, "Reading examples", assumptions.shows_all, bool, jobs, len(jobs)))


def _choice_for(name: str | None, setup: ModelSetup | None, groups: Groups) -> Strategy | UnsetType:
    """The choice that a gate makes among the replies, as `GateFile.strategy` records it.

    `name` is what the user asked for, and `setup` how the samples were made. It is unset where the
    first sample is the one served: with no strategy, and after a search.
    """
    made = setup.strategy if setup else UNSET
    if name is None and made and made.name in settings.CHOICES:
        name = made.name
    if name is None:
        return UNSET
    settings.require_known(name)
    if name in settings.SEARCHES:
        if made and made.name == name:
            return UNSET
        raise InputError(
            f"--strategy {name} calls the model, and these samples were not made with it. Make "
            f"them with `scg generate --strategy {name}` and pass that file as --samples, or drop "
            "--strategy to serve each problem's first sample."
        )
    if (samples := _usual(groups)) < 2:
        raise InputError(
            f"--strategy {name} chooses among a problem's samples, and most problems have one. "
            "Give two or more for each, or drop --strategy."
        )
    asked = made and made.name == name
    if name == "codet" and not asked and not any(group[0].asserts for _, group in groups):
        raise InputError(
            "--strategy codet needs model-written tests, under `asserts` in each problem's first "
            "sample. Make the samples with `scg generate --strategy codet`, or use consensus."
        )
    proposals = name == "consensus" and any(group[0].proposed for _, group in groups)
    recorded = (("samples", samples), ("proposals", int(proposals)))
    return Strategy(name=name, version=settings.VERSION, settings=recorded)


def _usual(groups: Groups) -> int:
    counts = Counter(len(candidates) for _, candidates in groups)
    return max(counts, key=lambda count: (counts[count], -count), default=0)


def _choose(bench: Workbench, strategy: str, groups: Groups) -> list[int]:
    """For each task, which sample to serve, among as many of its first as most tasks have."""
    samples = _usual(groups)
    ballots = ((task, ballot(strategy, task, own[:samples])) for task, own in groups)
    return _run_cached(bench, "Choosing", served_index, int, ballots, len(groups))


def _score(
    bench: Workbench, score: Recipe, groups: Groups, function: UserScore | None
) -> list[float]:
    if not score.runs_code:
        return [recipe.value(score, *group, Behaviour(), function) for group in groups]
    jobs = ((task, observation(score, task, own)) for task, own in groups)
    measured = _run_cached(bench, "Scoring", measure, Behaviour, jobs, len(groups))
    return [
        recipe.value(score, task, own, one, function)
        for (task, own), one in zip(groups, measured, strict=True)
    ]


def _run_cached(
    bench: Workbench,
    stage: str,
    function: Callable[..., T],
    kind: type[T],
    jobs: Iterable[tuple[Task, object]],
    total: int,
) -> list[T]:
    """`function(job, runner)` for each job, from the cache or else from the workers."""
    found: dict[int, T] = {}

    def missing() -> Iterator[tuple[tuple[int, str], tuple[Any, ...]]]:
        for at, (task, job) in enumerate(jobs):
            name = bench.key(stage, fingerprint(task.language), job)
            if (known := bench.store.get(name, kind)) is not None:
                found[at] = known
            else:
                yield (at, name), (job, bench.runner)

    for (at, name), result in bench.workers.map(function, missing()):
        bench.store.put(name, result)
        found[at] = result
        bench.progress(stage, len(found), total)
    return [found[at] for at in range(total)]


def _one_setup(
    samples: FilePath, candidates: Sequence[Candidate], declared: FilePath | None
) -> ModelSetup | None:
    """How all the samples were made; None if any does not say, and the user has not either."""
    stated = dict.fromkeys(candidate.setup for candidate in candidates)
    known = [setup for setup in stated if setup is not None]
    if declared is not None:
        known.append(read_setup(Path(declared)))
    for other in known:
        if differs := difference(known[0], other):
            raise InputError(
                f"{samples} does not have one set-up: {differs}. A certificate is for one model "
                "and one set of settings, so calibrate each on its own."
            )
    return known[0] if known and (declared is not None or None not in stated) else None
