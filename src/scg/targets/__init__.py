"""The kinds of program, one a module. No layer above this one tells them apart."""

from scg.records import Problem, Task
from scg.targets.edit import Edit
from scg.targets.foreign import Foreign
from scg.targets.function import Function
from scg.targets.live import Live
from scg.targets.method import Method
from scg.targets.packaged import Packaged
from scg.targets.script import Script
from scg.targets.target import Target

__all__ = ["Target", "target_of"]


def target_of(subject: Problem | Task) -> Target:
    """A score passes a `Task`, and gets a target that has no reference and no tests."""
    if isinstance(subject, Task):
        entry = subject.entry_point or ""
        subject = Problem(task_id="", task=subject, entry_point=entry, references=())
    original = target_of(subject.original) if subject.original else None
    return (Packaged if subject.stubbed else _kind(subject.task))(subject, original)


def _kind(task: Task) -> type[Target]:
    if task.script:
        return Script
    if task.language != "python":
        return Foreign
    if task.before is not None:
        return Edit
    if task.is_class:
        return Live
    return Method if task.owner else Function
