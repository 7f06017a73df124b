"""What the cache's folder holds, and clearing it.

The folder may hold the user's files too, so only names that scg gives are counted or removed.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from scg.datasets import downloads
from scg.errors import DiskFault
from scg.execution.languages import builds
from scg.repository import copies
from scg.store import Store, cache_dir
from scg.store.database import REPLIES, RESULTS, Census, check_format, guarded
from scg.store.locks import locked, unclaimed


class Sizes(msgspec.Struct, frozen=True, kw_only=True):
    results: int = 0
    replies: int = 0
    builds: int = 0
    snapshots: int = 0
    downloads: int = 0


class Contents(msgspec.Struct, frozen=True, kw_only=True):
    folder: str
    bytes: Sizes
    total: int
    reply_records: int | None  # None: the disk is too full to open their file
    freed: int | None = None  # by a clear


def survey() -> Contents:
    with guarded(cache_dir()):
        _check_formats()
        census: Census | None = Census(0, 0, 0)
        if (cache_dir() / REPLIES).exists():
            census = None
            with suppress(DiskFault), Store.open(paid=True) as store:
                census = store.census()
        shared = _size(_database(REPLIES))
        # A file of format 0 holds results too.
        replies = min(census.bytes, shared) if census and census.dead else shared
        sizes = Sizes(
            results=_size(_database(RESULTS)) + shared - replies,
            replies=replies,
            builds=_size(builds.everything()),
            snapshots=_size(copies.blobs()),
            downloads=_size(_downloads()),
        )
    return Contents(
        folder=str(cache_dir()),
        bytes=sizes,
        total=sum(msgspec.structs.astuple(sizes)),
        reply_records=census.sound if census else None,
    )


def clear(*, replies: bool = False) -> Contents:
    """Remove all but the model replies, or those too. Returns what is left.

    A run that is under way makes again what it still needs. Removing comes before rewriting, so
    that this works on a full disk.
    """
    with guarded(cache_dir()):
        _check_formats()
        before = _total()
        builds.clear()
        copies.clear()
        _clear_downloads()
        _remove_database(RESULTS)
        if replies:
            _remove_database(REPLIES)
        elif (cache_dir() / REPLIES).exists():
            with suppress(DiskFault), Store.open(paid=True) as store:  # it may lack the room
                if store.census().dead:
                    store.compact()
    left = survey()
    return msgspec.structs.replace(left, freed=max(0, before - left.total))


def _check_formats() -> None:
    for name in (RESULTS, REPLIES):
        check_format(cache_dir() / name)


def _total() -> int:
    databases = [*_database(RESULTS), *_database(REPLIES)]
    return _size([*databases, *builds.everything(), *copies.blobs(), *_downloads()])


def _database(name: str) -> list[Path]:
    """The file last, so that a clear that is killed leaves no log without its file."""
    ours = re.compile(re.escape(name) + r"(\.partial|\.damaged-\d+)?(-wal|-shm|-journal)?")
    found = (path for path in cache_dir().glob(f"{name}*") if ours.fullmatch(path.name))
    return sorted(found, reverse=True)


def _remove_database(name: str) -> None:
    if cache_dir().is_dir():
        with locked(cache_dir()):
            for path in _database(name):
                path.unlink(missing_ok=True)


def _downloads() -> list[Path]:
    names = (name + end for name in downloads.FILES for end in ("", ".part"))
    return [path for name in names if (path := cache_dir() / "downloads" / name).is_file()]


def _clear_downloads() -> None:
    """An empty lock file stays, since another process may be about to lock it."""
    for path in _downloads():
        name = path.with_name(path.name.removesuffix(".part") + ".lock")
        with unclaimed(name if name.exists() else path) as free:
            if free:
                path.unlink(missing_ok=True)
    with suppress(OSError):
        (cache_dir() / "downloads").rmdir()


def _size(paths: Iterable[Path]) -> int:
    size = 0
    for path in paths:
        inside = (Path(top, name) for top, _, names in os.walk(path) for name in names)
        for file in inside if path.is_dir() else (path,):
            with suppress(FileNotFoundError):  # another run has just replaced it
                size += file.lstat().st_size
    return size
