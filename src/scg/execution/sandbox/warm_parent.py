"""The process that imports a package once, and then forks a child for each job.

Importing runs untrusted code, so this process supervises nothing. It only forks when the zygote
says so, and tells the zygote the child's id and how the child ended.
"""

import gc
import mmap
import os
import posix
import select
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from scg.execution.sandbox import child

_NUMBER = struct.Struct("i")  # the size of a job, or the id of its child
_ENDING = struct.Struct("id")  # wait status, CPU seconds
_ANSWER_SECONDS = 60


def serve(
    channel: mmap.mmap, size: int, orders: int, reports: int, told: int, confine: Callable[[], None]
) -> None:
    """Run the warm-up that is in the channel, close `told`, and take orders."""
    # No filter can refuse this process a fork. Honest code still fails as it would in a child.
    fork = os.fork
    vars(os)["fork"] = vars(posix)["fork"] = _refuse_fork
    scratch = os.getcwd()
    if not child.warm_up(channel, size):
        return
    os.chdir(scratch)
    gc.freeze()  # or a child's first collection would copy every page
    os.close(told)
    while order := os.read(orders, _NUMBER.size):
        pid = fork()
        if pid == 0:
            os.close(orders)
            os.close(reports)
            confine()
            child.run_job(channel, *_NUMBER.unpack(order))
            return
        os.write(reports, _NUMBER.pack(pid))
        _, status, usage = os.wait4(pid, 0)
        os.write(reports, _ENDING.pack(status, usage.ru_utime + usage.ru_stime))


def _refuse_fork() -> NoReturn:
    raise PermissionError(1, os.strerror(1))


class WarmParent:
    """The zygote's end. It believes nothing that could harm another process."""

    def __init__(self, pid: int, orders: int, reports: int) -> None:
        self.pid, self._orders, self.reports = pid, orders, reports

    def start_child(self, size: int) -> int:
        os.write(self._orders, _NUMBER.pack(size))
        return int(self._read(_NUMBER)[0])

    def end_child(self, pid: int) -> tuple[int, float]:
        """Kill the child if it lives. Returns its wait status and its CPU seconds."""
        with suppress(ProcessLookupError):
            if pid > 0 and os.getpgid(pid) == self.pid:  # no process can enter or leave the group
                os.kill(pid, 9)
        status, seconds = self._read(_ENDING)
        return int(status), seconds

    def _read(self, message: struct.Struct) -> tuple[float, ...]:
        """Raises if the parent is lost. That ends the zygote, and no verdict is taken."""
        if not select.select([self.reports], [], [], _ANSWER_SECONDS)[0]:
            raise TimeoutError
        return message.unpack(os.read(self.reports, message.size))
