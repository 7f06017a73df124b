"""The cache: records in SQLite, each under the hash of everything that it was made from."""

import hashlib
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
import platformdirs

from scg.errors import EnvironmentFault

T = TypeVar("T")


def key(*parts: object) -> str:
    """The address of a record. Parts are records, text, numbers, and tuples or lists of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def cache_dir() -> Path:
    return Path(os.environ.get("SCG_CACHE_DIR") or platformdirs.user_cache_dir("scg"))


class Store:
    """Each `put` is committed at once, so a killed run loses only the work under way."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        with self._guarded():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, body BLOB)")

    @classmethod
    def open(cls) -> Self:
        return cls(cache_dir() / "cache-v1.sqlite")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def get(self, key: str, kind: type[T] | Any) -> T | None:
        """The record, or None if it is absent or damaged, in which case it is made again."""
        with self._guarded():
            row = self._db.execute("SELECT body FROM records WHERE key = ?", (key,)).fetchone()
        if row is None:
            return None
        try:
            record: T = msgspec.msgpack.decode(zlib.decompress(row[0]), type=kind)
        except (zlib.error, msgspec.DecodeError, TypeError):
            return None
        return record

    def put(self, key: str, record: object) -> None:
        body = zlib.compress(msgspec.msgpack.encode(record), 1)
        with self._guarded():
            self._db.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", (key, body))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            raise EnvironmentFault(
                f"Cannot use the cache at {self.path}: {error}. Check that the disk has room and "
                "the folder can be written; if the file is damaged, move it away. "
                "SCG_CACHE_DIR names another folder."
            ) from error
