"""What passes between the processes: messages, a child's job, and the lines that it writes.

The first line is `LOADED` or a failure, and each later one a test's outcome: an encoded value, or a
failure. A failure is "!", a letter, and an encoded message.
"""

import marshal
from collections.abc import Sequence
from typing import Any, NamedTuple

from scg.values.encoding import encode

LOADED = b"."
RAISED, OVER_LIMIT, NOT_COMPILED, TIMED_OUT, CRASHED = b"!R", b"!L", b"!S", b"!T", b"!C"
NO_ROOM = b"!F"  # no outcome: the remaining tests need a new child
NOT_CONFINED = b"!X"  # no outcome: a script's test could not be confined, which is our fault
MOST_RESULT_BYTES = 32 << 20
OUT_OF_MEMORY = OVER_LIMIT + b'"ran out of memory"'


class Job(NamedTuple):
    """A `Program` and its packed inputs, as plain data that any release of Python can read."""

    source: str
    entry: str
    inputs: list[bytes]
    module: str = ""
    owner: tuple[str, bool] | None = None  # the class, and whether its method works in place
    script: bool = False
    modules: dict[str, tuple[str, bool]] | None = None  # source, and whether it is a package
    package: str = ""
    imports: Sequence[str] = ()
    watch_arguments: bool = False
    harness: str | None = None
    options: Any = None

    def packed(self) -> bytes:
        fields: tuple[Any, ...] = tuple(self)
        return marshal.dumps(fields)


def framed(message: Any) -> bytes:
    data = marshal.dumps(message)
    return len(data).to_bytes(4, "big") + data


def receive(stream: Any) -> Any:
    """The next message, or None if the other end is gone. Programs never hold this stream."""
    size = int.from_bytes(stream.read(4), "big")
    data = stream.read(size)
    return marshal.loads(data) if data and len(data) == size else None


def failure(error: BaseException) -> bytes:
    if isinstance(error, MemoryError):
        return OUT_OF_MEMORY
    try:
        message = str(error)[:300]
    except BaseException:
        message = ""
    name = type(error).__name__
    too_large = isinstance(error, OSError) and error.errno in (27, 28)  # EFBIG, ENOSPC
    return (OVER_LIMIT if too_large else RAISED) + encode(f"{name}: {message}" if message else name)


def not_compiled(error: BaseException) -> bytes:
    return NOT_COMPILED + encode(f"{type(error).__name__}: {error}"[:300])


def import_early(names: Sequence[str]) -> None:
    """Import now what the program imports later, so that no test is charged the time."""
    for name in names:
        try:
            __import__(name)
        except Exception:
            continue  # the program meets the error itself, if it reaches that line
