"""The spellings of a task's name."""

import re
import unicodedata

_NUMBERED = re.compile(r"(?:mbpp/|apps/)?(\d+)", re.IGNORECASE)


def task_key(task_id: str) -> str:
    """Reduce the spellings of one task to one: `Mbpp/7`, `APPS/0007` and `7` all give "7"."""
    if number := _NUMBERED.fullmatch(task_id):
        return number[1].lstrip("0") or "0"
    # A name may come from a file's, and macOS writes an accent there as a character of its own.
    return unicodedata.normalize("NFC", task_id)
