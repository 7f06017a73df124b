"""Giving up on a call to a model from another thread: its retries stop, and it hangs up.

A model's server goes on writing a reply until the connection closes, so a call that was merely
left to itself would keep its place there.
"""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, TypeVar

from scg.errors import EnvironmentFault

T = TypeVar("T")


class Cancelled(EnvironmentFault):
    pass


class Cancellation:
    """One thread calls the model inside `run`, and any other may `cancel`."""

    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._connection: socket.socket | None = None

    def run(self, call: Callable[[], T]) -> T:
        """Raises Cancelled in place of beginning the call, or of giving its result."""
        self.sleep(0)
        token = _current.set(self)
        try:
            result = call()
        finally:
            _current.reset(token)
        self.sleep(0)
        return result

    def cancel(self) -> None:
        self._cancelled.set()
        if self._connection is not None:
            with suppress(OSError):  # it has been closed already
                self._connection.shutdown(socket.SHUT_RDWR)  # `close` would not wake the reader

    def sleep(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise Cancelled("Nobody is waiting for the result any more.")

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._connection = details["return_value"].get_extra_info("socket")
            if self._cancelled.is_set():  # while it was connecting
                self.cancel()


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def sleep(seconds: float) -> None:
    """Wait before another attempt. Raises Cancelled as soon as this thread's call is."""
    cancellation = _current.get()
    if cancellation is None:
        time.sleep(seconds)
    else:
        cancellation.sleep(seconds)


def hang_up_when_cancelled(request: Any) -> None:
    """A request hook for httpx."""
    if cancellation := _current.get():
        request.extensions["trace"] = cancellation.trace
        # The trace shows a socket only as it connects, so none is kept for the next call.
        request.headers["Connection"] = "close"
