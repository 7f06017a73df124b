"""The lines that a child writes.

The first is `LOADED` or a failure, and each later one a test's outcome: an encoded value, or a
failure. A failure is "!", a letter, and an encoded message.
"""

from scg.values.encoding import encode

LOADED = b"."
RAISED, OVER_LIMIT, NOT_COMPILED, TIMED_OUT, CRASHED = b"!R", b"!L", b"!S", b"!T", b"!C"
NO_ROOM = b"!F"  # no outcome: the remaining tests need a new child
NOT_CONFINED = b"!X"  # no outcome: a script's test could not be confined, which is our fault
MOST_RESULT_BYTES = 32 << 20
OUT_OF_MEMORY = OVER_LIMIT + b'"ran out of memory"'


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


def import_early(names: list[str]) -> None:
    """Import now what the program imports later, so that no test is charged the time."""
    for name in names:
        try:
            __import__(name)
        except Exception:
            continue  # the program meets the error itself, if it reaches that line
