"""Finding the files to read in a folder: source files, or the shards of a data set."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from scg.errors import InputError
from scg.files import limits
from scg.files.text import FilePath, reading

_DATA = re.compile(r".*\.(parquet|jsonl|ndjson)(\.gz)?", re.IGNORECASE | re.DOTALL)
# The hub's names: `test-00000-of-00003.parquet`, with a hash after it or not, and `0000.parquet`.
_SHARD = re.compile(r"(?P<split>.*-)\d{5}-of-(?P<total>\d{5})(-\w+)?|\d{4,5}")
_OTHER_FOLDERS = ("__pycache__", "site-packages", "node_modules")


def files_under(
    folder: Path, is_wanted: Callable[[Path], object], passed_over: tuple[str, ...] = ()
) -> list[Path]:
    """In a fixed order, and without those that are hidden or belong to a virtual environment."""

    def refuse(error: OSError) -> None:
        with reading(error.filename):
            raise error

    def walk() -> Iterator[Path]:
        for parent, folders, files in os.walk(folder, onerror=refuse):
            own = (name for name in folders if _is_own(Path(parent, name)))
            folders[:] = sorted(name for name in own if name not in passed_over)
            yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))

    found = list(islice(filter(is_wanted, walk()), limits.FILES.most + 1))
    limits.FILES.check(len(found), folder)
    return found


def _is_own(folder: Path) -> bool:
    is_environment = any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "conda-meta"))
    return not (is_environment or folder.name.startswith(".") or folder.name in _OTHER_FOLDERS)


def data_files(folder: Path) -> list[Path]:
    return files_under(folder, lambda file: _DATA.fullmatch(file.name))


def shards(path: FilePath) -> list[FilePath]:
    """The file itself, the files that a pattern with `*` matches, or a folder's one data set."""
    if os.path.isdir(path):
        return [*_only_split(Path(path))]
    if os.path.lexists(path) or "*" not in os.fspath(path):
        return [path]
    pattern = "*".join(map(glob.escape, os.fspath(path).split("*")))
    found = sorted(islice(glob.iglob(pattern), limits.FILES.most + 1))
    limits.FILES.check(len(found), path)
    return [*found] or [path]


def _only_split(folder: Path) -> list[Path]:
    """Splits share task ids, and mixing training with test problems is seldom meant."""
    splits: dict[Path, list[Path]] = {}
    for file in data_files(folder):
        stem, dot, suffix = file.name.partition(".")
        shard = _SHARD.fullmatch(stem)
        pattern = f"{shard['split'] or ''}*{dot}{suffix}" if shard else file.name
        splits.setdefault(file.with_name(pattern), []).append(file)
    if not splits:
        raise InputError(f"{folder} is a folder with no Parquet or JSON Lines file. Name a file.")
    # Some repositories keep a split twice: `test.jsonl` beside `data/test-*.parquet`.
    converted = {name.stem for name in splits if name.suffix == ".parquet"}
    for name in [name for name in splits if name.parent == folder and name.suffix == ".jsonl"]:
        if f"{name.stem}-*" in converted:
            del splits[name]
    if len(splits) > 1:
        names = [f"'{files[0] if len(files) == 1 else name}'" for name, files in splits.items()]
        raise InputError(
            f"{folder} is a folder with {len(splits)} data sets or splits. Name one of them, or "
            f"several with a `*`: {', '.join(names[:10])}"
        )
    ((name, files),) = splits.items()
    shard = _SHARD.fullmatch(files[0].name.partition(".")[0])
    if shard and shard["total"] and int(shard["total"]) != len(files):
        raise InputError(
            f"{folder} has {len(files)} of {int(shard['total'])} shards. Download it again, or "
            f"name '{name}' to read just these."
        )
    return files
