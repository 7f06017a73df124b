"""Answering or abstaining on a new prompt."""

import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import msgspec

from scg import models
from scg.datasets.samples import candidate_from_row
from scg.errors import EnvironmentFault, InputError
from scg.execution import languages
from scg.execution.runner import Runner
from scg.execution.sandbox.interpreter import locate
from scg.execution.startup import open_runner
from scg.gate import terms
from scg.gate.decision import NO_EXAMPLES, Decision, decision
from scg.gate.file import GateFile, difference, read_gate
from scg.gate.measuring import measure, observation
from scg.prompts.edits import edit_prompt
from scg.records import Candidate, ModelSetup, Task
from scg.scores import disagreement, recipe
from scg.scores.behaviour import Behaviour
from scg.scores.recipe import Recipe, UserScore
from scg.stats import Certificate
from scg.strategies import settings as strategies
from scg.strategies.choice import ballot, served_first, served_index
from scg.strategies.replies import get_replies

__all__ = ["Decision", "Gate"]


class Gate:
    """A calibrated gate. Its bound is an average over prompts like the calibration problems."""

    def __init__(
        self,
        file: GateFile,
        *,
        base_url: str | None = None,
        score: UserScore | None = None,
        sandbox: str = "auto",
        python: str | os.PathLike[str] | None = None,
        model: models.Model | None = None,
        runner: Runner | None = None,
    ) -> None:
        """A `model` or a `runner` that is given is used in place of opening one."""
        self._file, self._base_url, self._function, self._sandbox = file, base_url, score, sandbox
        self._opened_model, self._opened_runner = model, runner
        self._opening = threading.Lock()
        self._python = runner.python if runner else locate(python)
        terms.warn_of_another_python(file, self._python)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        base_url: str | None = None,
        score: UserScore | None = None,
        sandbox: str = "auto",
        python: str | os.PathLike[str] | None = None,
    ) -> Self:
        """`score` is the function that the gate was calibrated with, if it was the user's own."""
        file = read_gate(Path(path))
        terms.repeat_warnings(file)
        return cls(file, base_url=base_url, score=score, sandbox=sandbox, python=python)

    @property
    def file(self) -> GateFile:
        return self._file

    @property
    def certificate(self) -> Certificate:
        return self._file.certificate

    @property
    def runs_code(self) -> bool:
        """Whether `ask` needs a sandbox, for the score or for a strategy."""
        return self._file.runs_code

    def check(self) -> None:
        """Raise the InputError that `ask` would raise for any prompt. Nothing is opened."""
        if self.certificate.certified:
            terms.setup_of(self._file, self._recipe())

    def ask(self, prompt: str, *, before: str | None = None, **settings: Any) -> Decision:
        """Generate as in calibration, with the same strategy if there was one, and decide.

        For an edit, `before` is the code and the prompt is the instruction.
        `settings` (model, temperature, top_p, max_tokens, n, template, strategy, budget) state what
        the caller expects, and are refused if the gate was calibrated with others. The seed is
        fixed: asking again until the gate answers would void the bound.
        """
        if not self.certificate.certified:
            return decision(self._file, None, None)
        score = self._recipe()
        setup, task = terms.setup_of(self._file, score), self._task(prompt, before)
        terms.require(terms.unexpected(self._file, setup, settings))
        runner = None
        if self.runs_code:  # find a missing toolchain or a broken sandbox before paying for replies
            languages.require(task.language)
            runner = self._runner()
        wanted, count = terms.answers_wanted(self._file, score, task), self._file.replies
        if setup.strategy and runner:
            runner = strategies.limited(runner, setup.strategy)
        sampled = get_replies(
            self._model(setup),
            setup if setup.strategy else msgspec.structs.replace(setup, n=count),
            task,
            runner,
            seed=0,
            verbal="verbal" in wanted,
            propose="proposed" in wanted or bool(setup.strategy and models.needs_proposals(task)),
            asserts="asserts" in wanted,
            extraction=self._file.extraction or 1,
        )
        candidates = self._candidates(task, list(sampled.rows())[:count])
        if score.needs_logprobs and candidates[0].code and not candidates[0].logprobs:
            raise EnvironmentFault(
                "The server gave no log-probabilities, and the gate's score was calibrated with "
                "them. Use the server that it was calibrated on, or calibrate again."
            )
        return self._decide(score, task, candidates)

    def decide(
        self, prompt: str, replies: Sequence[str | Mapping[str, Any]], *, before: str | None = None
    ) -> Decision:
        """Decide on replies made elsewhere, the way that the calibration samples were.

        A reply is its text, or a row of a samples file. The first is the one served, unless the
        gate's strategy chooses among them. For an edit, see `ask`; `Decision.code` is the new file.
        """
        if not self.certificate.certified:
            return decision(self._file, None, None)
        score, task, setup = self._recipe(), self._task(prompt, before), self._file.setup
        if isinstance(replies, str | Mapping) or not replies:
            raise InputError("Give the replies as a list, with the one to serve first.")
        if self._file.replies > 1 and len(replies) != self._file.replies:
            terms.require(f"the number of replies is {len(replies)}, not {self._file.replies}")
        for key in terms.answers_wanted(self._file, score, task):
            if not (isinstance(replies[0], Mapping) and key in replies[0]):
                terms.require(f"the first reply has no `{key}` (null if the model gave none)")
        candidates = self._candidates(task, replies)
        for candidate in candidates:
            if candidate.setup and setup:
                terms.require(difference(setup, candidate.setup))
        # A choice is made again here, but a search cannot be, so the replies must vouch for it.
        made = setup.strategy if setup else None
        if made and made.name in strategies.SEARCHES and not candidates[0].setup:
            terms.require(f"the first reply has no `setup` to show that {made.name} made it")
        return self._decide(score, task, candidates)

    def _decide(self, score: Recipe, task: Task, candidates: list[Candidate]) -> Decision:
        if choice := self._file.strategy:
            seen = ballot(choice.name, task, candidates)
            if not strategies.setting(choice, "proposals"):
                seen = seen._replace(proposed=())
            candidates = served_first(candidates, served_index(seen, self._runner()))
        measured = Behaviour()
        if score.runs_code:
            measured = measure(observation(score, task, candidates), self._runner())
        value = recipe.value(score, task, candidates, measured, self._function)
        parts = [
            f"{n} {'none' if v is None else f'{v:.2f}'}"
            for n, v in msgspec.structs.asdict(measured).items()
            if n in score.parts and n != "codet"
        ]
        shown = f" ({', '.join(parts)})" if parts else ""
        made = decision(self._file, candidates[0], value, shown, measured.examples)
        if made.code is not None and self._file.always_examples and not recipe.has_examples(task):
            made = msgspec.structs.replace(made, reason=f"{made.reason} {NO_EXAMPLES}")
        if made.code is not None or not self.runs_code:
            return made
        codes, proposed = [one.code for one in candidates], candidates[0].proposed
        found = disagreement.find(task, codes, proposed, self._runner())
        return msgspec.structs.replace(made, disagreement=found)

    def _task(self, prompt: str, before: str | None) -> Task:
        if not prompt.strip():
            wanted = "the function, or give its stub" if before is None else "the change"
            raise InputError(f"The prompt is empty. Describe {wanted}.")
        return terms.task_for(self._file, prompt if before is None else edit_prompt(before, prompt))

    def _candidates(
        self, task: Task, replies: Sequence[str | Mapping[str, Any]]
    ) -> list[Candidate]:
        version, numbered = self._file.extraction or 1, enumerate(replies, 1)
        return [candidate_from_row(task, reply, f"reply {i}", version) for i, reply in numbered]

    def _recipe(self) -> Recipe:
        return terms.recipe_of(self._file, self._function)

    def _runner(self) -> Runner:
        with self._opening:
            if self._opened_runner is None:
                self._opened_runner = runner_for(self._file, self._sandbox, self._python)
            return self._opened_runner

    def _model(self, setup: ModelSetup) -> models.Model:
        with self._opening:
            if self._opened_model is None:
                self._opened_model = models.open_model(setup.model, base_url=self._base_url)
            return self._opened_model


def runner_for(file: GateFile, sandbox: str, python: str | None) -> Runner:
    """A sandbox with the limits that calibration had."""
    seconds, memory = file.time_limit or 1.0, file.memory_limit or 1024
    return open_runner(sandbox, time_limit=seconds, memory_limit=memory, python=python)
