"""Telling when a process has overrun its time."""

import signal
import sys
import time
from contextlib import suppress

from scg.execution.sandbox.lines import TIMED_OUT
from scg.values.encoding import encode

TICK_MS = 20
# Kernel time varies with the machine's state, and waiting with its load, so both get slack.
_KERNEL_SLACK, IDLE_SLACK = 8, 5


def heed_signals() -> None:
    """A worker and `nohup` ignore some. A verdict must not depend on who started the sandbox."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


class Clock:
    """A process's time, read once a tick. A suspended machine makes no ticks, and no time-outs."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._user = self.total = self.idle = 0.0
        self.start_test()

    def start_test(self) -> None:
        self._began = (self._user, self.total, self.idle)

    def read(self) -> None:
        if sys.platform == "linux":
            with suppress(OSError):  # it has just ended
                self._user = time.clock_gettime(~self._pid << 3 | 1)
                self.total = time.clock_gettime(~self._pid << 3 | 2)

    def tick(self) -> None:
        before, tick = self.total, TICK_MS / 1000
        self.read()
        if sys.platform != "linux":  # the time that it has lived
            self._user = self.total = before + tick
        self.idle += max(0.0, tick - (self.total - before))

    def overran(self, allowed: float) -> bool:
        user, total, idle = self._began
        return (
            self._user - user > allowed
            or self.total - total > allowed * _KERNEL_SLACK
            or self.idle - idle > max(allowed, 1.0) * IDLE_SLACK
        )


def timed_out(seconds: float) -> bytes:
    return TIMED_OUT + encode(f"timed out (the limit is {seconds:g} s of CPU time)")


def how_it_ended(exit_code: int) -> str:
    if exit_code < 0:
        return f"crashed ({signal.strsignal(-exit_code)})"
    return f"exited with status {exit_code}"
