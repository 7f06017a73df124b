"""Which score a gate uses, and its value. Nothing here is fitted, so no label is spent on it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from numbers import Real
from statistics import fmean
from typing import NamedTuple

import msgspec

from scg.errors import InputError
from scg.records import Candidate, Task
from scg.scores.behaviour import VERSION, Behaviour

NO_CODE = -1e9  # the score of a reply without code: finite, for JSON, and below any other

UserScore = Callable[[str, list[str | None]], float]

_LIKELIHOOD: dict[str, Callable[[Sequence[float]], float]] = {
    "norm": fmean,
    "seq": math.fsum,
    "min": min,
}
_EXECUTED = Behaviour.__struct_fields__
# What `auto` averages. An example is known to be true, other samples may share a mistake, and the
# model's own confidence says least.
_WEIGHTS = {"examples": 2.0, "agreement": 1.0, "norm": 0.5, "verbal": 0.25}
_UNKNOWN = 0.5  # so that a prompt with less evidence cannot get the top score
NAMES = ("auto", "examples", "agreement", "verbal", *_LIKELIHOOD, "mixed", "given", "codet")
_NEEDS = {
    **dict.fromkeys((*_LIKELIHOOD, "mixed"), "log-probabilities (`logprobs`)"),
    "given": "a `score`",
    "verbal": "a stated probability (`scg generate --verbal`)",
    "agreement": "two or more samples",
    "examples": "a prompt with examples",
    "codet": "model-written tests (`scg generate --asserts`)",
}


class Recipe(msgspec.Struct, frozen=True, kw_only=True):
    name: str  # one of NAMES, or "function"
    parts: tuple[str, ...]  # the scores that it is made of
    samples: int = 1  # how many of a prompt's samples it looks at
    proposals: bool = False  # `agreement` may use calls that the model proposed
    function: str | None = None  # the name of the user's own
    version: int = 1

    @property
    def runs_code(self) -> bool:
        return any(part in _EXECUTED for part in self.parts)

    @property
    def cap(self) -> float | None:
        """The highest score, if it has one that many answers can reach."""
        if not self.parts or not {*self.parts} <= {*_WEIGHTS, *_EXECUTED}:
            return None
        return 1.0 if self.name not in ("norm", "mixed") else None

    @property
    def needs_logprobs(self) -> bool:
        return any(part in _LIKELIHOOD for part in self.parts)


def require_known(score: str) -> None:
    if score not in NAMES:
        raise InputError(f"There is no score {score!r}. Use one of: {', '.join(NAMES)}.")


class _Has(NamedTuple):
    """Which kinds of evidence a served sample has, without the evidence, which can be large."""

    task_id: str
    logprobs: bool
    score: bool
    verbal: bool
    asserts: bool
    proposed: bool

    @classmethod
    def of(cls, one: Candidate) -> "_Has":
        stated = one.score is not None, one.verbal is not None
        return cls(one.task_id, bool(one.logprobs), *stated, bool(one.asserts), bool(one.proposed))


def choose(
    score: str | UserScore,
    groups: Sequence[tuple[Task, Sequence[Candidate]]],
    replies: int | None = None,
) -> Recipe:
    """Settle the recipe before any sample is judged. `replies` is the set-up's number, if any.

    The proof takes the recipe as fixed, so as little as possible is taken from the samples.
    """
    counts = Counter(len(candidates) for _, candidates in groups)
    usual = max(counts, key=lambda count: (counts[count], -count))
    if replies and replies <= max(counts):
        usual = replies
    if callable(score):
        name = function_name(score)
        return Recipe(name="function", parts=(), samples=usual, function=name, version=VERSION)
    served = [_Has.of(first) for _, group in groups if (first := group[0]).code is not None]
    lacking = {name: [c for c in served if not c.logprobs] for name in (*_LIKELIHOOD, "mixed")}
    lacking["given"] = [c for c in served if not c.score]
    lacking["verbal"] = [] if any(c.verbal for c in served) else served
    lacking["agreement"] = [] if usual > 1 else served
    shown = any(has_examples(task) for task, _ in groups)
    lacking["examples"] = [] if shown else served
    lacking["codet"] = [] if any(c.asserts for c in served) else served
    usable = [name for name in NAMES[1:] if not lacking[name]]
    parts = tuple(name for name in _WEIGHTS if name in usable)
    if score in usable:
        parts = ("norm",) if score == "mixed" else (score,)
    elif score != "auto" or not parts:
        working = (
            ", ".join(["auto", *usable] if parts else usable) or "none; add samples or a `score`"
        )
        if score == "auto":
            need = "examples in the prompts, several samples a problem, or log-probabilities"
        else:
            without = lacking[score]
            need = (
                f"{_NEEDS[score]} for each problem, which {len(without):,} of {len(served):,} "
                f"lack (the first is {without[0].task_id})"
            )
        raise InputError(f"--score {score} needs {need}. Scores that would work here: {working}.")
    elif "examples" not in parts:
        parts = ("examples", *parts)
    compares = "agreement" in parts
    return Recipe(
        name=score,
        parts=parts,
        samples=usual if compares or "codet" in parts else 1,
        proposals=compares and any(c.proposed for c in served),
        version=VERSION,
    )


def has_examples(task: Task) -> bool:
    """An edit always has some: it must change the code, and break nothing."""
    if task.kind == "function":
        return any(example.expected for example in task.examples)
    return task.kind == "edit" or ">>>" in task.prompt


def function_name(function: UserScore) -> str:
    """A gate knows its function by name, and every lambda or partial has the same one."""
    name = str(getattr(function, "__qualname__", "<lambda>"))
    if name.endswith("<lambda>"):
        raise InputError("A gate records its score by name. Define the score with `def`.")
    return name


def value(
    recipe: Recipe,
    task: Task,
    candidates: Sequence[Candidate],
    behaviour: Behaviour,
    function: UserScore | None = None,
) -> float:
    """The score of the first candidate. For `mixed`, only the half that needs no reference."""
    served = candidates[0]
    if served.code is None:
        return NO_CODE
    if function is not None:
        number = function(task.prompt, [c.code for c in candidates[: recipe.samples]])
        if not isinstance(number, Real) or not math.isfinite(number):
            raise InputError(f"{recipe.function} returned {number!r}. Return a finite number.")
        return float(number)
    parts = {name: _part(name, served, behaviour) for name in recipe.parts}
    if recipe.name != "auto":
        # With no examples, no inputs or no stated probability, nothing speaks for the code.
        return next(iter(parts.values())) or 0.0
    shares = [
        _UNKNOWN if p is None else math.exp(p) if n == "norm" else p for n, p in parts.items()
    ]
    return fmean(shares, [_WEIGHTS[name] for name in parts])


def _part(name: str, served: Candidate, behaviour: Behaviour) -> float | None:
    if name in _EXECUTED:
        measured: float | None = getattr(behaviour, name)
        return measured
    if name == "verbal":
        return served.verbal
    if name == "given" and served.score is not None:
        return served.score
    if name in _LIKELIHOOD and served.logprobs:
        return _LIKELIHOOD[name](served.logprobs)
    raise InputError(f"The score needs {_NEEDS[name]}, as in calibration, and the reply has none.")
