"""A user's input rules: a JSON object from tasks to lists of rules."""

from collections.abc import Iterable

import msgspec

from scg.datasets.task_ids import task_key
from scg.errors import InputError, require_format
from scg.files.reading import read_json
from scg.files.text import FilePath

FORMAT = 1  # It is left unstated, so that every key of the file is a task.


def read_rules(path: FilePath, tasks: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """Each task's rules, under its name as `tasks` spells it."""
    written = read_json(path)
    if isinstance(written, dict) and isinstance(written.get("format"), int):
        require_format(path, written.pop("format"), FORMAT)
    try:
        written = msgspec.convert(written, dict[str, tuple[str, ...]])
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(
            f"{path}: {error}. Rules are a JSON object from task ids to lists of rules, "
            "as in the rules.json that `scg fuzz` writes."
        ) from None
    spellings = {task_key(task): task for task in tasks}
    rules: dict[str, tuple[str, ...]] = {}
    for name, own in written.items():
        if (task := spellings.get(task_key(name.strip()))) is None:
            raise InputError(
                f"{path}: the problem file has no task {name!r:.60}. Remove it, or rename it."
            )
        if rules.setdefault(task, own) != own:
            raise InputError(f"{path} has two sets of rules for {task}. Keep one.")
    return rules
