"""Ctrl-C, `kill` and a closed terminal all stop a command in the same orderly way."""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_STOPPING = [n for n in signal.Signals if n.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_ECHO_SECONDS = 1.0  # `timeout` and `sudo` send a signal twice, which would cut the clean-up short


class _Stopped(KeyboardInterrupt):
    """If the plain kind passes through an `exec`, Python ends by SIGINT whatever caught it."""


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Unwind as for Ctrl-C, and exit with 128 plus the signal's number."""
    received: list[tuple[int, float]] = []

    def stop(number: int, _: object) -> None:
        if not received or time.monotonic() - received[-1][1] > _ECHO_SECONDS:
            received.append((number, time.monotonic()))
            raise _Stopped

    with ExitStack() as handlers:
        for number in _STOPPING if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup
                handlers.callback(signal.signal, number, signal.signal(number, stop))
        try:
            yield
        except BaseException:
            # Any error now is the signal's doing: an import cut short, a compiler that got it too.
            if not received:
                raise
            name = signal.Signals(received[0][0]).name
            said = f"Stopped by {name}. Finished work is cached: run the same command to go on."
            with suppress(OSError):  # the terminal may be gone
                os.write(2, f"{said}\n".encode())
            sys.exit(128 + received[0][0])
