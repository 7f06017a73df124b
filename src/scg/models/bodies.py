"""Limits on an HTTP body of JSON: a model's answer, or a request to the gate's server."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from itertools import accumulate
from typing import Any

LARGEST_ANSWER = 128 << 20  # bytes, unpacked
TOKEN_BYTES = 1000  # the most that a token takes, with its log-probability
# A lower limit for this thread's calls. Decoding JSON stops every other thread while it lasts.
answer_limit = ContextVar("answer_limit", default=LARGEST_ANSWER)
DEEPEST = 100  # a chat completion has 10 levels

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


class OverLimit(Exception):
    pass


def too_deep(data: bytes | bytearray) -> bool:
    """Asked before parsing, as a parser's own limit depends on the interpreter and its stack."""
    steps = _STRING.sub(b"", data).translate(_STEPS, _NOT_BRACKETS)
    return any(map(DEEPEST.__lt__, accumulate(memoryview(steps).cast("b"))))


def limit_size(response: Any) -> None:
    """A response hook for httpx. The clients that are built on it would read without end."""
    unbounded, most = response.iter_bytes, min(answer_limit.get(), LARGEST_ANSWER)

    def bounded(*arguments: Any) -> Iterator[bytes]:
        del response.iter_bytes  # a body is read once, and the cycle would keep it in memory
        size = 0
        for chunk in unbounded(*arguments):
            if (size := size + len(chunk)) > most:
                raise OverLimit(f"is over the limit of {most:,} bytes")
            yield chunk

    response.iter_bytes = bounded


def limit_depth(response: Any) -> None:
    """The same for nesting. It reads the whole body, so it is not for streams."""
    if too_deep(response.read()):
        raise OverLimit(f"is nested more than {DEEPEST} levels deep")
