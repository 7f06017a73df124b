"""The terms on which a certificate holds. Any other use of its gate is refused or warned of."""

import logging
from collections.abc import Mapping
from typing import Any

import msgspec

from scg import models
from scg.errors import InputError
from scg.execution.sandbox.interpreter import inspect
from scg.gate.file import GateFile, difference
from scg.prompts.edits import edit_task
from scg.prompts.tasks import task_of_version
from scg.records import ModelSetup, Task
from scg.replies.extraction import EXTRACTION_VERSION
from scg.scores import recipe
from scg.scores.behaviour import VERSION
from scg.scores.recipe import Recipe, UserScore
from scg.strategies import settings as strategies

_KINDS = {"function": "a function", "class": "a class", "edit": "an edit"}


def repeat_warnings(file: GateFile) -> None:
    for warning in file.certificate.warnings or ():
        logging.getLogger(__name__).warning("This gate's bound may be false. %s", warning)


def warn_of_another_python(file: GateFile, python: str | None) -> None:
    """Nearly all code behaves alike, and a refusal would stop a service at each upgrade."""
    if file.runs_code and file.python and file.python != (here := inspect(python).minor_version):
        logging.getLogger(__name__).warning(
            "This gate was calibrated on Python %s, and this is %s. The bound does not cover code "
            "that behaves differently here. Give --python a Python %s, or calibrate again.",
            *(file.python, here, file.python),
        )


def recipe_of(file: GateFile, function: UserScore | None) -> Recipe:
    score = file.score
    if score is None:
        raise InputError(
            "This gate was calibrated on a table of your own scores, so it cannot score a "
            "reply. Use `gate.certificate.accepts(score)`."
        )
    if score.name == "mixed":
        raise InputError(
            "This gate's score is `mixed`, which needs tests from a reference solution, and a "
            "new prompt has none. Calibrate with --score auto for a gate that can be deployed."
        )
    if not (1 <= score.version <= VERSION and 1 <= (file.extraction or 0) <= EXTRACTION_VERSION):
        raise InputError(
            f"This gate uses version {score.version} of the scores and {file.extraction} "
            f"of code extraction; this scg has {VERSION} and {EXTRACTION_VERSION}. "
            "Upgrade scg, or calibrate again."
        )
    names = () if score.name == "function" else (score.name, *score.parts)
    if unknown := [name for name in names if name not in recipe.NAMES]:
        raise InputError(
            f"This gate uses the score {unknown[0]!r}, which this scg does not know. "
            "Upgrade scg, or calibrate again."
        )
    if file.strategy:
        strategies.require_current(file.strategy)
    given = function and recipe.function_name(function)
    if given != score.function:
        wanted = f"the function {score.function}" if score.function else score.name
        raise InputError(
            f"This gate was calibrated with {wanted} as its score, and was loaded with "
            f"{given or 'no function'}. Pass the same `score=` to Gate.load as to scg.run."
        )
    return score


def setup_of(file: GateFile, score: Recipe) -> ModelSetup:
    setup = file.setup
    if setup is None or score.name == "given":
        why = "samples that name no model" if setup is None else "the samples' own scores"
        raise InputError(
            f"This gate was calibrated on {why}, so it cannot generate. Give it replies "
            "(`Gate.decide`, or `scg ask --replies`), or calibrate with `scg run --model`, "
            "or declare how the samples were made with `scg run --setup`."
        )
    if "{prompt}" not in setup.template:
        raise InputError(
            "This gate's template has no {prompt}, so the model would never see the prompt. Give "
            "it replies (`Gate.decide`), or calibrate on samples whose `setup` has the template."
        )
    if made := setup.strategy:
        strategies.require_repeatable(made)
        if setup.n < file.replies:
            require(f"the number of replies is {setup.n}, not {file.replies}")
    return setup


def task_for(file: GateFile, prompt: str) -> Task:
    """The prompt as calibration would have read it. A bound for one kind is none for another."""
    language, scripts = file.language or "python", bool(file.scripts)
    task = task_of_version(file.extraction or 1, prompt, language, scripts=scripts)
    kind, kinds = (edit_task(prompt) or task).kind, file.kinds or ("function",)
    if kind not in kinds:
        cure = "Give the code to change, as `before`" if "edit" in kinds else "Use another gate"
        raise InputError(
            f"This prompt asks for {_KINDS[kind]}, and each of the gate's calibration problems "
            f"asked for {' or '.join(_KINDS[each] for each in kinds)}. {cure}, or calibrate on "
            "problems like this one."
        )
    return task


def answers_wanted(file: GateFile, score: Recipe, task: Task) -> list[str]:
    """The answers that calibration had beside the first reply."""
    choice = file.strategy
    proposals = score.proposals or (choice and strategies.setting(choice, "proposals"))
    wanted = {
        "verbal": "verbal" in score.parts,
        "proposed": proposals and models.needs_proposals(task),
        "asserts": "codet" in score.parts or (choice and choice.name == "codet"),
    }
    return [key for key in wanted if wanted[key]]


def unexpected(file: GateFile, setup: ModelSetup, expected: Mapping[str, Any]) -> str:
    """As `difference`, for settings by their flags' names: `strategy` is a name, or None."""
    followed = [strategy for strategy in (setup.strategy, file.strategy) if strategy]
    ours: dict[str, list[Any]] = {
        "strategy": [strategy.name for strategy in followed] or [None],
        "budget": [dict(setup.strategy.settings).get("budget") if setup.strategy else None],
    }
    rest = {name: value for name, value in expected.items() if name not in ours}
    found = [difference(setup, msgspec.structs.replace(setup, **rest))]
    found += (
        f"{name} is {expected[name]!r}, not {values[0]!r}"
        for name, values in ours.items()
        if name in expected and expected[name] not in values
    )
    return "; ".join(filter(None, found))


def require(differences: str) -> None:
    if differences:
        raise InputError(
            f"The certificate does not cover this set-up: {differences}. "
            "Use the set-up that the gate was calibrated with, or calibrate again."
        )
