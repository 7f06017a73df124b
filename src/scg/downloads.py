"""Benchmarks by name: downloaded once from their publishers, and then read from the cache."""

import os
from collections.abc import Callable
from pathlib import Path

Progress = Callable[[str, int, int], None]


def locate(problems: str | os.PathLike[str], progress: Progress | None = None) -> Path:
    """The file that PROBLEMS stands for. A file or folder that exists wins over a benchmark."""
    return Path(problems)
