"""One SQLite file of records, which survives damage, and which another process may replace."""

import itertools
import logging
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import msgspec
import platformdirs

from scg.errors import DiskFault, InputError
from scg.store import bodies
from scg.store.locks import locked

T = TypeVar("T")

FORMAT = 1  # SQLite's user_version. A file that states none has 0.
RESULTS = "results-v1.sqlite"
REPLIES = "cache-v1.sqlite"  # in format 0 it holds results too, which are not used

_TABLE = "CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, body BLOB)"
_BODY = "CAST(body AS BLOB)"  # a damaged row can claim any type
_ROW = f"IFNULL(CAST(key AS BLOB), x''), IFNULL({_BODY}, x'')"
# The statements are fixed, so a plain error means that the table's own description is damaged.
_DAMAGE = (
    *(sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB),
    *(sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT),
)
_HEADER = b"SQLite format 3\0\x10\0\2\2\0\x40\x20\x20"  # pages of 4,096 bytes, and a log
_LONGEST_GAP = 10_000  # unreadable rows in a run, after which the rest of a file is given up

_log = logging.getLogger(__name__)


def cache_dir() -> Path:
    return Path(os.environ.get("SCG_CACHE_DIR") or platformdirs.user_cache_dir("scg"))


class Census(NamedTuple):
    sound: int
    bytes: int  # of the sound records
    dead: int  # damaged records, and the results of format 0


class _Damaged(sqlite3.DatabaseError):
    sqlite_errorcode = sqlite3.SQLITE_CORRUPT


class Store:
    """Each `put` is committed at once, so a killed run loses only the work under way.

    A record can vanish at any moment, through damage or `scg cache clear`. Every access holds the
    folder's lock, and follows the file's name to whatever file has it now.
    """

    def __init__(self, path: Path, *, paid: bool = False) -> None:
        self.path, self._paid = path, paid
        self._db: sqlite3.Connection | None = None
        self._opened: os.stat_result | None = None
        self._checked = self._warned = False
        try:
            self._use(lambda _: None)
        except BaseException:
            self.__exit__()
            raise

    @classmethod
    def open(cls, *, paid: bool = False) -> Self:
        """The results, or what was `paid` for: model replies, which a plain clear keeps."""
        return cls(cache_dir() / (REPLIES if paid else RESULTS), paid=paid)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), locked(self.path.parent):
            self._close()

    def get(self, key: str, kind: type[T] | Any) -> T | None:
        """The record, or None if it is absent or damaged, in which case it is made again."""
        if (row := self._use(lambda db: self._find(db, key))) is None:
            return None
        if (data := bodies.unpack(key, row[0])) is None:
            self._warn(f"The cache {self.path} holds damaged records. They are made again.")
            return None
        try:
            record: T = msgspec.msgpack.decode(data, type=kind)
        except (msgspec.DecodeError, TypeError):
            return None
        return record

    def put(self, key: str, record: object) -> None:
        row = key, bodies.pack(key, record)
        self._use(
            lambda db: db.execute("INSERT OR REPLACE INTO records VALUES (?, ?)", row).close()
        )

    def census(self) -> Census:
        def scan(db: sqlite3.Connection) -> Census:
            sound = size = dead = 0
            for key, body in db.execute(f"SELECT {_ROW} FROM records"):
                if bodies.is_sound(key, body):
                    sound, size = sound + 1, size + len(key) + len(body)
                else:
                    dead += 1
            return Census(sound, size, dead)

        return self._use(scan)

    def compact(self) -> None:
        """Give back the space of the records that cannot be used."""

        def sweep(db: sqlite3.Connection) -> None:
            db.create_function("is_sound", 2, bodies.is_sound)
            db.executescript(
                f"DELETE FROM records WHERE NOT is_sound({_ROW}); VACUUM; "
                "PRAGMA wal_checkpoint(TRUNCATE)"
            )

        self._use(sweep)

    def _find(self, db: sqlite3.Connection, key: str) -> Any:
        row = db.execute(f"SELECT {_BODY} FROM records WHERE key = ?", (key,)).fetchone()
        # A damaged index misses rows in silence. Before anything is paid for, that is ruled out.
        if row is None and self._paid and not self._checked:
            self._checked = True
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise _Damaged("it fails SQLite's integrity check")
        return row

    def _use(self, action: Callable[[sqlite3.Connection], T]) -> T:
        with guarded(self.path):
            if not self.path.parent.is_dir():
                self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked(self.path.parent):
                try:
                    return action(self._connection())
                except (sqlite3.DatabaseError, UnicodeError) as error:
                    if not self._is_damage(error):
                        raise
                    self._set_aside(error)
                return action(self._connection())

    def _connection(self) -> sqlite3.Connection:
        with suppress(FileNotFoundError):
            if self._db and self._opened and os.path.samestat(self._opened, self.path.stat()):
                return self._db
        self._close()
        self._db = db = sqlite3.connect(
            self.path, timeout=60, isolation_level=None, check_same_thread=False
        )
        (version,) = db.execute("PRAGMA user_version").fetchone()
        _require_known(self.path, version)
        # Waiting for the disk at each reply's checkpoint would take 10 ms. What a power cut then
        # damages is little: rows are only appended, so the earlier ones are not rewritten.
        db.execute(f"PRAGMA synchronous = {'OFF' if self._paid else 'NORMAL'}")
        db.execute("PRAGMA page_size = 4096")
        db.execute("PRAGMA journal_mode = WAL")
        if self._paid:
            # SQLite drops a damaged log without a word, so no reply is left to the log alone.
            db.execute("PRAGMA wal_autocheckpoint = 1")
        db.execute(_TABLE)
        if version != FORMAT:
            db.execute(f"PRAGMA user_version = {FORMAT}")
        self._opened = self.path.stat()
        return db

    def _close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db = self._opened = None

    def _is_damage(self, error: Exception) -> bool:
        if _code(error) == sqlite3.SQLITE_READONLY:  # one wrong byte in the header causes it too
            self._close()
            with self.path.open("rb") as file:
                return file.read(len(_HEADER)) != _HEADER
        return _code(error) in _DAMAGE

    def _set_aside(self, error: Exception) -> None:
        """Put a new file in this one's place, with the sound records that SQLite can still read."""
        names = (Path(f"{self.path}.damaged-{number}") for number in itertools.count(1))
        aside = next(name for name in names if not name.exists())
        fresh = Path(f"{self.path}.partial")
        self._close()
        try:
            # The copy comes first, so that a full disk leaves all as it was.
            fresh.unlink(missing_ok=True)
            with closing(sqlite3.connect(fresh)) as db, db:
                db.execute(_TABLE)
                sound = (row for row in _readable_rows(self.path) if bodies.is_sound(*row))
                insert = "INSERT OR IGNORE INTO records VALUES (CAST(? AS TEXT), ?)"
                saved = db.executemany(insert, sound).rowcount
            for ending in ("-wal", "-shm", ""):
                with suppress(FileNotFoundError):
                    os.replace(f"{self.path}{ending}", f"{aside}{ending}")
            fresh.replace(self.path)
        finally:
            fresh.unlink(missing_ok=True)
        self._warn(
            f"The cache {self.path} was damaged ({error}). It is set aside as {aside.name}, and "
            f"{saved:,} records were saved from it. The others are made again."
        )

    def _warn(self, text: str) -> None:
        if not self._warned:
            self._warned = True
            _log.warning("%s", text)


def _readable_rows(path: Path) -> Iterator[tuple[bytes, bytes]]:
    """One query a row, since a scan would end at the first damaged page."""
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA writable_schema = ON")  # without it, a file that is cut short is refused
        query = f"SELECT rowid, {_ROW} FROM records WHERE rowid > ? ORDER BY rowid LIMIT 1"
        last = gap = 0
        while gap < _LONGEST_GAP:
            try:
                row = db.execute(query, (last,)).fetchone()
            except (sqlite3.DatabaseError, UnicodeError) as error:
                if _code(error) not in _DAMAGE:
                    raise
                last, gap = last + 1, gap + 1
                continue
            if row is None:
                return
            yield row[1:]
            last, gap = max(row[0], last + 1), 0  # a damaged row may claim an earlier number


def _code(error: Exception) -> int:
    """SQLite's primary result code. An error without one is about text that is not UTF-8."""
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def check_format(path: Path) -> None:
    """Without SQLite, which cannot even read a file on a full disk."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if (header := file.read(64)).startswith(_HEADER[:16]):
            _require_known(path, int.from_bytes(header[60:]))


def _require_known(path: Path, version: int) -> None:
    if FORMAT < version < 1_000_000:  # a larger number is a damaged one
        raise InputError(
            f"The cache {path} has format {version}, and this scg reads up to {FORMAT}. "
            "Upgrade scg, or set SCG_CACHE_DIR to another folder."
        )


@contextmanager
def guarded(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise DiskFault(
            f"Cannot use the cache at {path}: {error}. Check that the folder can be written and "
            "that the disk has room (`scg cache clear` makes some), and run again. "
            "SCG_CACHE_DIR names another folder."
        ) from error
