"""The decision log: one SQLite file, for one gate, written by one process at a time.

A decision and the tests' state are stored in one transaction, and tie-breaks come from a stored
seed and the count, so no draw is made twice after a restart. A log keeps the rate of false alarms
that it began with. The check for damage is SQLite's `quick_check`, which finds broken pages but not
a changed value.
"""

import errno
import hashlib
import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from scg.errors import EnvironmentFault, InputError, require_format
from scg.stats.drift import Wealth
from scg.store.locks import lock_at_once

# Step n takes a log from format n - 1 to n. Add steps at the end, and never edit one.
_MIGRATIONS = (
    (
        """CREATE TABLE monitor (
            certificate_id TEXT NOT NULL,
            false_alarm REAL NOT NULL,
            seed BLOB NOT NULL,
            state TEXT NOT NULL
        )""",
        """CREATE TABLE decisions (
            arrival INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            time TEXT NOT NULL,
            outcome TEXT NOT NULL,
            score REAL,
            reason TEXT NOT NULL,
            prompt_hash BLOB NOT NULL,
            prompt TEXT,
            code TEXT,
            p_value REAL
        )""",
        "CREATE INDEX decisions_by_prompt ON decisions (prompt_hash)",
        """CREATE TABLE feedback (
            id TEXT NOT NULL UNIQUE REFERENCES decisions (id),
            time TEXT NOT NULL,
            correct INTEGER NOT NULL,
            counted INTEGER NOT NULL
        )""",
    ),
    ("ALTER TABLE decisions ADD COLUMN familiarity REAL",),
)
FORMAT = len(_MIGRATIONS)
_APPLICATION = int.from_bytes(b"scgL")
# These say nothing against the file, and another log would begin without this one's alarms.
_PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)


class LogFault(EnvironmentFault):
    """The log cannot be written, so no decision may be sent."""


class State(msgspec.Struct, frozen=True):
    """The tests, as the column `monitor.state` holds them."""

    settled: int = 0  # the drift test has been through every arrival up to this one
    drift: Wealth = Wealth()
    risk: Wealth = Wealth()
    prompts: Wealth = Wealth()

    @property
    def tests(self) -> dict[str, Wealth]:
        return {"drift": self.drift, "risk": self.risk, "prompts": self.prompts}

    @property
    def alarms(self) -> tuple[str, ...]:
        return tuple(name for name, test in self.tests.items() if test.alarm_at)

    @property
    def may_withhold(self) -> bool:
        """Unfamiliar prompts only warn: they say nothing of the answers themselves."""
        return bool(self.drift.alarm_at or self.risk.alarm_at)


class Log:
    """Without a path, it lives in memory. Callers take turns."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        try:
            with ExitStack() as resources:
                self._db = self._open(resources)
                self._migrate()
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.execute("PRAGMA synchronous = FULL")
                self.close = resources.pop_all().close
        except BlockingIOError:
            raise InputError(
                f"Another process is writing the decision log {path}. Stop it, or give each "
                "process a log of its own with --log."
            ) from None
        except (OSError, sqlite3.Error) as error:
            if _code(error) == sqlite3.SQLITE_CORRUPT:
                raise InputError(self._damaged(error)) from error
            if _code(error) in _PASSING or getattr(error, "errno", None) in _NO_ROOM:
                raise self._unwritable(error) from error
            raise InputError(
                f"Cannot use {path} as a decision log: {getattr(error, 'strerror', None) or error}."
                " Name another file with --log."
            ) from error

    def _open(self, resources: ExitStack) -> sqlite3.Connection:
        path = self.path and self.path.resolve()
        if path:
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)  # it may come to hold prompts
            # A file of its own, because closing another descriptor of a database drops its locks.
            lock = os.open(f"{path}.lock", os.O_RDWR | os.O_CREAT, 0o600)
            resources.callback(os.close, lock)
            lock_at_once(lock)
        db = sqlite3.connect(path or ":memory:", isolation_level=None, check_same_thread=False)
        resources.callback(db.close)
        return db

    def _migrate(self) -> None:
        db = self._db
        [application], [version], [tables] = (
            db.execute(query).fetchone()
            for query in (
                "PRAGMA application_id",
                "PRAGMA user_version",
                "SELECT count(*) FROM sqlite_master",
            )
        )
        if tables and application != _APPLICATION:
            raise InputError(
                f"{self.path} is a database, but not a decision log. Name another file with --log."
            )
        require_format(self.path, version, FORMAT)
        # The tests would go on in silence from whatever rows can still be read.
        if (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise InputError(self._damaged(finding.splitlines()[-1]))
        for number, statements in enumerate(_MIGRATIONS[version:], version + 1):
            with self.transaction():
                for statement in statements:
                    db.execute(statement)
                db.execute(f"PRAGMA application_id = {_APPLICATION}")
                db.execute(f"PRAGMA user_version = {number}")

    def resume(
        self, certificate_id: str, false_alarm: float, seed: int | None
    ) -> tuple[float, bytes, State, int]:
        """The stored rate, seed, state and last arrival. A new log takes the arguments."""
        key = secrets.token_bytes(32) if seed is None else hashlib.sha256(b"%d" % seed).digest()
        with self.transaction() as db:
            [last] = db.execute("SELECT max(arrival) FROM decisions").fetchone()
            if not (row := db.execute("SELECT * FROM monitor").fetchone()):
                if last:
                    raise InputError(self._damaged("it has decisions, and no state of the tests"))
                row = (certificate_id, false_alarm, key, msgspec.json.encode(State()).decode())
                db.execute("INSERT INTO monitor VALUES (?, ?, ?, ?)", row)
        if row[0] != certificate_id:
            raise InputError(
                f"{self.path} is the log of certificate {row[0]}, and this gate is "
                f"{certificate_id}. Each certificate needs a log of its own: give another --log."
            )
        try:
            rate, key = msgspec.convert(row[1:3], tuple[float, bytes], builtin_types=(bytes,))
            state = msgspec.json.decode(row[3], type=State)
        except (msgspec.DecodeError, TypeError) as error:
            raise InputError(self._damaged(f"its table `monitor`: {error}")) from None
        return rate, key, state, max(last or 0, state.settled)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of it is on the disk when the block ends, or none of it."""
        try:
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield self._db
        except sqlite3.Error as error:
            if _code(error) in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
                sqlite3.SQLITE_ERROR,
            ):
                raise LogFault(self._damaged(error)) from error
            raise self._unwritable(error) from error

    def _unwritable(self, error: Exception) -> LogFault:
        return LogFault(
            f"Cannot write the decision log {self.path}: {error}. Check that the disk has "
            "room, and that no other program is writing to the file."
        )

    def _damaged(self, cause: object) -> str:
        return (
            f"The decision log {self.path} is damaged ({cause}). Restore it from a copy, or name "
            "a new one with --log, which starts the tests afresh and forgets any alarm."
        )


def _code(error: Exception) -> int:
    """SQLite's primary result code; 0 for any other error."""
    return (getattr(error, "sqlite_errorcode", None) or 0) & 0xFF
