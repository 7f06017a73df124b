"""What became of one call. An outcome is a line: an encoded value, or a failure and its message."""

import re
from typing import Any

from scg.execution.sandbox.lines import CRASHED, NOT_COMPILED, OVER_LIMIT, RAISED, TIMED_OUT
from scg.records import Status
from scg.values.display import show
from scg.values.encoding import Undecodable, decode

__all__ = ["CRASHED", "NOT_COMPILED", "NOT_RUN", "OVER_LIMIT", "RAISED", "TIMED_OUT"]

NOT_RUN = b'!N"was not run, after earlier tests had used up the time-outs"'
LONGEST_FAILURE = 4000  # bytes; a message has at most 600 characters, of up to 6 bytes each
OVERRAN = (TIMED_OUT, OVER_LIMIT)  # a run allows only a few of these
_ADDRESS = re.compile(r" at 0x[0-9a-f]{6,}>")  # in a default `repr`; it differs from run to run
_STATUS: dict[bytes, Status] = {
    TIMED_OUT: "timeout",
    NOT_RUN[:2]: "timeout",
    OVER_LIMIT: "limit",
    NOT_COMPILED: "compile_error",
}


def returned(outcome: bytes) -> bool:
    return not outcome.startswith(b"!")


def status(outcome: bytes) -> Status:
    """The status of a test that this outcome failed."""
    return "wrong_answer" if returned(outcome) else _STATUS.get(outcome[:2], "error")


def message(outcome: bytes) -> str:
    text = _value(outcome[2:LONGEST_FAILURE])
    if not isinstance(text, str):
        return "failed"
    return _ADDRESS.sub(">", text).encode(errors="backslashreplace").decode()


def exception_name(outcome: bytes) -> str | None:
    return message(outcome).partition(":")[0] if outcome.startswith(RAISED) else None


def describe(outcome: bytes, before: bytes | None = None) -> str:
    """The outcome in words. Given the input, it is a pair of the result and the arguments after."""
    if not returned(outcome):
        return ("raised " if outcome.startswith(RAISED) else "") + message(outcome)
    if len(outcome) > 1 << 20:
        return f"<a value of {len(outcome) >> 20} MB>"
    value = _value(outcome)
    if value is Undecodable:
        return "<an unreadable value>"
    if before is not None and isinstance(value, tuple) and len(value) == 2:
        if outcome.endswith(b",%b]}" % before):
            return show(value[0])
        return f"{show(value[0])}, leaving the arguments as {show(value[1])}"
    return show(value)


def _value(data: bytes) -> Any:
    try:
        return decode(data)
    except Undecodable:
        return Undecodable
