"""Builds on disk. Only this process writes here: no compiler or program can see another's build."""

import os
import re
from contextlib import suppress
from pathlib import Path

import msgspec

from scg.execution.languages.kits import kit_folders, remove_kit
from scg.execution.languages.protocol import Files
from scg.store import bodies, cache_dir
from scg.store.database import guarded
from scg.store.locks import locked

MOST_BYTES = 512 << 20
_BUCKETS = 256  # each is pruned by itself, so that no write has to list the whole cache
_BUILD = re.compile(r"[0-9a-f]{62}|\.partial")


def get(address: str) -> Files | str | None:
    """The files, or the compiler's errors. None if the build is absent or damaged."""
    path = _path(address)
    try:
        data = bodies.unpack(address, path.read_bytes())
        build: Files | str = msgspec.msgpack.decode(data or b"", type=Files | str)
        os.utime(path)
    except (OSError, msgspec.DecodeError):
        return None
    return build


def put(address: str, build: Files | str) -> None:
    path, body = _path(address), bodies.pack(address, build)
    partial = path.with_name(".partial")
    with guarded(cache_dir()):
        cache_dir().mkdir(parents=True, exist_ok=True)
        with locked(cache_dir()):
            path.parent.mkdir(parents=True, exist_ok=True)
            _prune(path.parent)
            try:
                partial.write_bytes(body)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


def _path(address: str) -> Path:
    return cache_dir() / "builds" / address[:2] / address[2:]


def _prune(bucket: Path) -> None:
    """Keep the builds that were used last."""
    found, room = [], MOST_BYTES // _BUCKETS
    for path in bucket.iterdir():
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append((status.st_mtime, status.st_size, path))
    for _, size, path in sorted(found, reverse=True):
        room -= size
        if room < 0:
            path.unlink(missing_ok=True)


def everything() -> list[Path]:
    """The builds and the kits, and no file of the user's that lies among them."""
    return [*_builds(), *kit_folders()]


def clear() -> None:
    """Remove them, but for the kits of running processes."""
    if (cache_dir() / "builds").is_dir():
        with locked(cache_dir()):
            for path in _builds():
                path.unlink(missing_ok=True)
            for folder in (*_buckets(), cache_dir() / "builds"):
                with suppress(OSError):
                    folder.rmdir()
    for folder in kit_folders():
        remove_kit(folder)


def _buckets() -> list[Path]:
    return list(cache_dir().glob("builds/[0-9a-f][0-9a-f]"))


def _builds() -> list[Path]:
    return [
        path for bucket in _buckets() for path in bucket.glob("*") if _BUILD.fullmatch(path.name)
    ]
