"""Prompts that give some code, and an instruction for changing it."""

import re

from scg.records import Task

_PROMPT = re.compile(
    r"## Code\n\n(?P<fence>`{3,}+)python\n(?P<before>.*?)\n(?P=fence)\n\n## Instruction\n\n",
    re.DOTALL,
)


def edit_prompt(before: str, instruction: str) -> str:
    """The one text that stands for an edit, in calibration and in serving."""
    fence = max(["``", *re.findall("`+", before)], key=len) + "`"
    return f"## Code\n\n{fence}python\n{before}\n{fence}\n\n## Instruction\n\n{instruction.strip()}"


def edit_task(prompt: str) -> Task | None:
    """None unless the prompt is laid out as `edit_prompt` lays it out."""
    found = _PROMPT.match(prompt)
    return Task(prompt=prompt, before=found["before"]) if found else None


def instruction_of(task: Task) -> str:
    return _PROMPT.sub("", task.prompt, count=1)
