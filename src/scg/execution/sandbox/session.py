"""The caller's end of one zygote."""

import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from typing import NamedTuple

from scg.execution.sandbox import backends, confinement, syscalls, zygote
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.lines import NOT_CONFINED
from scg.execution.sandbox.supervisor import Plan, Supervisor, is_empty


class Ending(NamedTuple):
    lines: list[bytes]
    how: int  # one of zygote's ENDED, TIMED_OUT and SCRATCH_FULL
    exit_code: int
    seconds: float
    idle: float


class Session(Supervisor):
    """Runs one job at a time. `seed` fixes hashing and `random` in the children."""

    def __init__(self, backend: Backend, memory: int, seed: int) -> None:
        self._memory_limit = memory
        super().__init__(backend, seed)

    def _plan(self, folder: str, resources: ExitStack) -> Plan:
        self._memory = _shared_file()
        resources.callback(os.close, self._memory)
        os.ftruncate(self._memory, zygote.CHANNEL_BYTES)
        config = {
            "path": backends.import_path(),
            "readable": backends.readable(),
            "scratch": folder,
            "memory": self._memory_limit,
            "seed": self._seed,
            "landlock": self._backend == "landlock",
            "filters": syscalls.filters() if self._backend != "none" else None,
        }
        return Plan("zygote", folder, config, [self._memory])

    def run(self, job: bytes, lines: int, forks: bool, *limits: float) -> Ending:
        """Read at most `lines` lines. The limits are CPU seconds: to load, a test, and in all."""
        with self._talking():
            ending = self._run(job, lines, zygote.REQUEST.pack(len(job), forks, *limits))
            # A script's test cannot write to the channel. A function could forge this line.
            if forks and NOT_CONFINED in ending.lines[-1:]:
                raise OSError("a test's process could not be confined")
            return ending

    def _run(self, job: bytes, most: int, request: bytes) -> Ending:
        # Emptied first, so that a program never sees what the reference returned.
        os.ftruncate(self._memory, 0)
        os.ftruncate(self._memory, zygote.CHANNEL_BYTES)
        if os.pwrite(self._memory, job, 0) != len(job):
            raise OSError("no memory for the job")
        self._control.sendall(request)
        reply = self._control.recv(zygote.REPLY.size, socket.MSG_WAITALL)
        if len(reply) != zygote.REPLY.size:
            raise OSError("its supervising process died")
        how, status, reached, seconds, idle = zygote.REPLY.unpack(reply)
        if how == zygote.NOT_CONFINED:
            raise OSError("a child could not be confined")
        lines = self._results(len(job), reached).split(b"\n", most)[:-1]
        if not is_empty(self._scratch):
            self.close()  # the next job gets a new folder
        return Ending(lines, how, os.waitstatus_to_exitcode(status), seconds, idle)

    def _results(self, start: int, end: int) -> bytes:
        if end >= 0:
            return os.pread(self._memory, end - start, start)
        size = 1 << 15
        while True:
            data = os.pread(self._memory, size, start)
            if (end := data.find(b"\0")) >= 0 or len(data) < size:
                return data if end < 0 else data[:end]
            size *= 8


def _shared_file() -> int:
    if sys.platform == "linux":
        return confinement.memory_file("scg")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
