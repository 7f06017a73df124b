"""A prompt's text as a `Task`. Calibration and serving both come through here."""

import re

from msgspec.structs import replace

from scg.files.limits import Limit
from scg.prompts.classes import class_task
from scg.prompts.edits import edit_task
from scg.prompts.functions import function_task
from scg.prompts.languages import foreign_task, without_signature
from scg.prompts.scripts import script_task
from scg.prompts.starters import method_task
from scg.records import Task

PROMPT = Limit(2**22, "characters", "Shorten it.")


def parse_task(prompt: str, language: str = "python", *, scripts: bool = False) -> Task:
    """Read the interface and the examples that a prompt shows.

    With `scripts`, a prompt without starter code asks for a whole program. Words alone cannot tell
    that, so it is settled for a whole problem file, and a gate records it.
    """
    PROMPT.check(len(prompt), "the prompt")
    if language == "python" and (task := edit_task(prompt) or class_task(prompt)):
        return task
    task = _function_or_script(prompt, language, scripts)
    if language == "python" and task.entry_point and not task.owner:
        # A package's doctests call a function by the package's name.
        name = re.escape(task.entry_point)
        if (plain := re.sub(rf"(?<=>>> )(\w+\.)++(?={name}\()", "", prompt)) != prompt:
            return replace(task, examples=function_task(plain).examples)
    return task


def _function_or_script(prompt: str, language: str, scripts: bool) -> Task:
    if scripts and (task := script_task(prompt, language)):
        return task
    if language != "python" and (task := foreign_task(prompt, language)):
        return task
    task = method_task(prompt) or function_task(prompt)
    return task if language == "python" else without_signature(task, language)


def task_of_version(version: int, prompt: str, language: str, *, scripts: bool) -> Task:
    """The task as a gate of that `EXTRACTION_VERSION` read it when it was calibrated."""
    if version >= 3:
        return parse_task(prompt, language, scripts=scripts)
    PROMPT.check(len(prompt), "the prompt")
    return function_task(prompt) if version == 1 else _function_or_script(prompt, language, scripts)


def needs_proposals(task: Task) -> bool:
    """Whether the prompt shows nothing from which calls could be made. A script takes none."""
    if task.examples or task.parameters == () or task.script:
        return False
    if task.is_class or task.before is not None:  # one call a line could not test these
        return False
    if task.language != "python" and not task.entry_point:  # only a `def` is found in a reply
        return False
    return not any(parameter.annotation for parameter in task.parameters or ())
