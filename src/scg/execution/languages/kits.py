"""Kits: what all the programs of a language share, made once and kept in the cache."""

import logging
import os
import re
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from scg.execution.languages import NAMES, fingerprint, load
from scg.store import cache_dir, key
from scg.store.database import guarded
from scg.store.locks import claim, locked, remove, remove_unclaimed, unclaimed

FORMAT = 2  # part of a kit's name

_UNUSED_KIT_SECONDS = 24 * 3600
_CHECKSUMS = "checksums.json"
_KIT = re.compile(rf"({'|'.join(NAMES)})-[0-9a-f]{{16}}(\.unfinished)?")

_log = logging.getLogger(__name__)
_kits: dict[str, Path] = {}
_claims: dict[Path, int] = {}


def kit(language: str) -> Path:
    """The folder of what all programs in a language share. It stays while this process lives."""
    with guarded(cache_dir()):
        if language not in _kits or not _kits[language].is_dir():
            kits = cache_dir().resolve() / "kits"
            folder = kits / f"{language}-{key(FORMAT, fingerprint(language))[:16]}"
            _kits[language] = make_once(folder, load(language).make_kit)
            for old in kit_folders(f"{language}-*"):
                with suppress(OSError):
                    if time.time() - old.stat().st_mtime > _UNUSED_KIT_SECONDS:
                        remove_kit(old)
        with suppress(OSError):
            os.utime(_kits[language])
    return _kits[language]


def make_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """One process fills the folder, while the others wait. It appears whole or not at all.

    Each process checks it once, since damage here would make right programs fail.
    """
    with suppress(KeyError, OSError):
        if os.path.samestat(os.fstat(_claims[folder]), folder.stat()):
            return folder
    with guarded(cache_dir()):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with locked(_lock(folder), create=True):
            if not folder.is_dir():
                _make(folder, make)
            claimed = claim(folder)
        if not _is_whole(folder):
            with locked(_lock(folder), create=True):
                if not _is_whole(folder):
                    _log.warning("The cache's %s was damaged. It is made again.", folder)
                    _make(folder, make)
    _claims[folder] = claimed
    return folder


def _make(folder: Path, make: Callable[[Path], None]) -> None:
    unfinished = folder.with_suffix(".unfinished")
    try:
        remove(unfinished)
        unfinished.mkdir()
        make(unfinished)
        files = (path for path in unfinished.rglob("*") if path.is_file())
        sums = {str(path.relative_to(unfinished)): _checksum(path) for path in files}
        (unfinished / _CHECKSUMS).write_bytes(msgspec.json.encode(sums))
        if not folder.is_dir():
            remove(folder)
            unfinished.rename(folder)
            return
        # Mended in place, since a running sandbox may read this very folder and no other.
        for name in (*sums, _CHECKSUMS):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (unfinished / name).replace(folder / name)
    finally:
        remove(unfinished)


def _is_whole(folder: Path) -> bool:
    try:
        sums = msgspec.json.decode((folder / _CHECKSUMS).read_bytes(), type=dict[str, int])
        return all(_checksum(folder / name) == value for name, value in sums.items())
    except (OSError, ValueError, msgspec.DecodeError):
        return False


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            value = zlib.crc32(chunk, value)
    return value


def kit_folders(pattern: str = "*") -> list[Path]:
    return [path for path in cache_dir().glob(f"kits/{pattern}") if _KIT.fullmatch(path.name)]


def _lock(folder: Path) -> Path:
    return folder.with_suffix(".lock")


def remove_kit(folder: Path) -> None:
    """Its empty lock file stays, since another process may be about to lock it."""
    with unclaimed(_lock(folder)) as free:
        if free or not _lock(folder).exists():
            remove_unclaimed(folder)
