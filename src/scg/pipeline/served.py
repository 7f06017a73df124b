"""Problems and samples -> the sample served for each problem, judged and scored.

`run` and `experiment` both take this step, so that they cannot come to measure different things.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET, UnsetType

from scg import stats
from scg.datasets.problems import ProblemSet
from scg.datasets.samples import SampleSet, read_samples
from scg.errors import InputError
from scg.gate.file import difference, read_setup, replies_needed
from scg.pipeline.choosing import Groups, choice_for, served_indices
from scg.pipeline.evaluate import judge_samples
from scg.pipeline.labelling import Labeller
from scg.pipeline.results import Judgement
from scg.pipeline.scoring import score_all
from scg.pipeline.verdicts import Judged, by_task
from scg.pipeline.workbench import FilePath, Workbench
from scg.records import Candidate, ModelSetup, Strategy, Task, Verdict
from scg.scores import recipe
from scg.scores.recipe import Recipe, UserScore
from scg.store import key
from scg.store.shelf import Lazy, ShelfMap
from scg.strategies.choice import served_first
from scg.strategies.settings import SEARCHES

_SHORTAGE_ERROR = 0.05  # of each of the two bounds that must be apart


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
        return choice_for(strategy, self.setup, self.groups()) if self.tasks else UNSET

    def recipe_for(self, score: str | UserScore, served: Mapping[str, int] = {}) -> Recipe | None:
        """Raises InputError if the samples lack what the score needs."""
        return recipe.choose(score, self.groups(served=served)) if self.tasks else None


class Served(NamedTuple):
    answers: Answers
    choice: Strategy | UnsetType
    judgement: Judgement  # with each task's samples in the file's order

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
    warnings: tuple[str, ...]


def require_score(score: str | UserScore, suite: str) -> None:
    if score == "mixed" and suite == "given":
        raise InputError("--score mixed needs fuzzed tests of its own. Drop --suite given.")
    if not callable(score):
        recipe.require_known(score)


def read_answers(
    source: FilePath, problems: ProblemSet, path: FilePath, declared: FilePath | None = None
) -> Answers:
    samples = read_samples(Path(path), problems, as_served=True)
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
) -> Served:
    """With a `labeller`, a script is run only on the tests that its labels need."""
    numbers = dict.fromkeys(answers.tasks, 0)
    if choice:
        indices = served_indices(bench, choice.name, answers.groups())
        numbers = dict(zip(answers.tasks, indices, strict=True))
    files = answers.source, answers.problems, answers.samples
    judgement = judge_samples(bench, *files, suite, served=numbers, labeller=labeller)
    made = answers.made_with
    names = ([made] if made in SEARCHES else []) + ([choice.name] if choice else [])
    strategy = "+".join(names) or None
    return Served(answers, choice, judgement._replace(strategy=strategy, served=numbers))


def score_served(
    bench: Workbench, served: Served, score: str | UserScore, labeller: Labeller
) -> Scored:
    chosen, judged = served.answers.recipe_for(score, served.numbers), served.judgement.judged
    assert chosen is not None
    needed = replies_needed(chosen, served.choice)
    left_out = dict(_unfit(judged, needed))
    tasks = [task for task in judged if task not in left_out]
    if not tasks:
        raise InputError(f"No problem with a suite has the usual {needed} samples.")
    groups = served.answers.groups(tasks, served.numbers)
    scores = score_all(bench, chosen, groups, score if callable(score) else None)
    verdicts = served.judgement.served_verdicts(tasks)
    if chosen.name == "mixed":
        pairs = zip(scores, verdicts, strict=True)
        scores = [0.5 * norm + 0.5 * labeller.scoring_rate(verdict) for norm, verdict in pairs]
    short = [task for task in left_out if len(judged[task].candidates) < needed]
    warnings = (_doubt_shortage(served, short, tasks, needed, labeller),) if short else ()
    return Scored(chosen, tasks, scores, verdicts, left_out, warnings)


def _doubt_shortage(
    served: Served, short: list[str], kept: list[str], needed: int, labeller: Labeller
) -> str:
    """A live gate always gets all its replies, so it also answers the problems that lack some.

    Where the labels show that those are worse, the run stops. That only withholds certificates,
    so it cannot make a false one likelier.
    """
    theirs, others = (
        sum(not labeller.for_calibration(v) for v in served.judgement.served_verdicts(tasks))
        for tasks in (short, kept)
    )
    fact = (
        f"{len(short):,} of the problems have fewer than the usual {needed} samples, and cannot be "
        f"scored. {theirs / len(short):.0%} of them are wrong, against {others / len(kept):.0%} "
        "of the others"
    )
    least = stats.lower_bound(theirs, len(short), _SHORTAGE_ERROR)
    if least > stats.upper_bound(others, len(kept), _SHORTAGE_ERROR):
        raise InputError(
            f"{served.answers.path}: {fact}, so a bound without them would be false. Give every "
            "problem the same number of samples, with the bad replies left in, or use a score that "
            "needs one sample, such as --score examples."
        )
    return f"{fact}. The bound holds only if which samples are missing is a matter of chance."


def _unfit(judged: dict[str, Judged], samples: int) -> Iterator[tuple[str, str]]:
    """The problems that calibration must not count, by rules that see no verdict."""
    firsts: dict[str, str] = {}
    for task, one in judged.items():
        problem = one.prepared.problem
        content = key(problem.task.prompt, problem.references)
        if len(one.candidates) < samples:
            yield task, f"it has {len(one.candidates)} samples, and the gate uses {samples}"
        elif (first := firsts.setdefault(content, task)) != task:
            yield task, f"it repeats {first}"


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
