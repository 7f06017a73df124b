"""Results go to stdout; progress and warnings go to stderr. Users' text is never markup."""

import io
import logging
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

import msgspec

from scg.errors import DiskFault
from scg.wording import count as count

# What a terminal would obey, or reorder a line for, and halves of surrogate pairs.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PLAIN_INTERVAL = 10.0


def _printable(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match.group())[1:-1], text)


def _print(text: str, stream: TextIO | None, encoding: str | None = None) -> None:
    """What the stream's encoding lacks is escaped."""
    if stream is None:  # it was closed before the start
        return
    if not isinstance(stream, io.TextIOWrapper):  # such as the progress bar's stand-in
        stream.write(text)
        return
    try:
        stream.flush()
        stream.buffer.write(text.encode(encoding or stream.encoding, "backslashreplace"))
        stream.buffer.flush()
    except OSError:
        # Or Python would try again as it exits, and change the exit status.
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        raise


def emit(text: str, encoding: str | None = "utf-8") -> None:
    """Exactly this text. A reader that has left, as `head` does, changes no exit status."""
    try:
        with suppress(BrokenPipeError):
            _print(text, sys.stdout, encoding)
    except OSError as error:
        raise DiskFault(
            f"Cannot write to standard output: {error.strerror}. Send it elsewhere, and run again: "
            "finished work is cached."
        ) from error


def say(text: str = "") -> None:
    emit(_printable(text) + "\n", encoding=None)


def warn(text: str) -> None:
    with suppress(OSError):
        _print(_printable(text) + "\n", sys.stderr)


class LogHandler(logging.Handler):
    """Logged messages quote servers and judged code, so they are escaped like any warning."""

    def emit(self, record: logging.LogRecord) -> None:
        warn(self.format(record))


def warn_some(lines: Iterable[str], *, rest: str, most: int = 5) -> None:
    """Print the first few lines, and where the others are to be found."""
    every = list(lines)
    for line in every[:most]:
        warn(line)
    if len(every) > most:
        warn(f"... and {len(every) - most} more, in {rest}")


def emit_json(record: object) -> None:
    text = msgspec.json.format(msgspec.json.encode(record).decode())
    emit(_CONTROL.sub(lambda match: f"\\u{ord(match.group()):04x}", text) + "\n")


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Yield `report(stage, done, total)`: a bar on a terminal, and a line now and then in a log."""
    if sys.stderr is None or not sys.stderr.isatty():
        last = time.monotonic()

        def log(stage: str, done: int, total: int) -> None:
            nonlocal last
            if time.monotonic() - last >= _PLAIN_INTERVAL:
                last = time.monotonic()
                warn(f"{stage}: {done}/{total}")

        yield log
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TaskID

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        stages: dict[str, TaskID] = {}

        def draw(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
            bars.update(stages[stage], completed=done, total=total)

        yield draw
