"""The caller's end of one zygote."""

import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from typing import NamedTuple

from scg.execution.sandbox import backends, confinement, interpreter, syscalls, watching, zygote
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.lines import CRASHED, LOADED, NOT_CONFINED, OVER_LIMIT
from scg.execution.sandbox.supervisor import Plan, Supervisor, is_empty
from scg.execution.sandbox.temporary import empty
from scg.records import Snapshot
from scg.values.encoding import encode


class Ending(NamedTuple):
    lines: list[bytes]
    how: int  # one of zygote's ENDED, TIMED_OUT and SCRATCH_FULL
    exit_code: int
    seconds: float
    idle: float

    def interrupted(self, limit: float) -> bytes:
        """The outcome of the test that was running when the child ended."""
        if self.how == zygote.TIMED_OUT:
            return watching.timed_out(limit)
        if self.how == zygote.SCRATCH_FULL:
            return OVER_LIMIT + encode("filled its scratch folder")
        instead = " instead of returning" if self.exit_code >= 0 else ""
        return CRASHED + encode(watching.how_it_ended(self.exit_code) + instead)


class Setup(NamedTuple):
    """All that is fixed when a zygote starts. Programs that agree on it share one."""

    backend: Backend
    python: str | None
    memory: int  # bytes
    seed: int  # fixes hashing and `random` in the children
    snapshot: Snapshot | None
    preload: str | None  # a module of ours: the warm-up's, or else the harness
    warm_up: bytes | None  # the warm parent's job


class Session(Supervisor):
    """Runs one job at a time."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._failed_warm_up: Ending | None = None
        super().__init__(setup.backend, interpreter.inspect(setup.python), setup.seed)

    def _plan(self, folder: str, resources: ExitStack) -> Plan:
        self._memory = _shared_file()
        resources.callback(os.close, self._memory)
        os.ftruncate(self._memory, zygote.CHANNEL_BYTES)
        self._cold = True
        python, snapshot = self._python, self._setup.snapshot
        tree = [snapshot.folder] if snapshot else []
        roots = [os.path.join(snapshot.folder, r) for r in snapshot.roots] if snapshot else []
        config = {
            "prefix": python.prefixes[0],
            "path": python.library + python.packages,
            "sites": python.packages if python.reads_pth else (),
            "roots": list(map(os.path.normpath, roots)),
            "preload": self._setup.preload,
            "readable": backends.readable(python) + tree,
            "listable": python.projects,
            "scratch": folder,
            "memory": self._setup.memory,
            "seed": self._seed,
            "backend": self._backend,
            "filters": syscalls.filters() if self._backend != "none" else None,
        }
        return Plan("zygote", folder, config, [self._memory], visible=tree)

    def warm_up(self, seconds: float) -> Ending | None:
        """Start the warm parent, if one is wanted. A failure is returned, and not tried again."""
        job = self._setup.warm_up
        if job and not self._failed_warm_up and (self._cold or not self.close.alive):
            with self._talking():
                ending = self._run(job, 1, zygote.WARM_UP, (seconds, seconds, seconds))
                self._cold = False
            if ending.how != zygote.ENDED or ending.lines != [LOADED]:
                failed = [line for line in ending.lines if line != LOADED]
                self._failed_warm_up = ending._replace(
                    lines=failed or [ending.interrupted(seconds)]
                )
                self.close()
        return self._failed_warm_up

    def run(self, job: bytes, lines: int, forks: bool, *limits: float) -> Ending:
        """Read at most `lines` lines. The limits are CPU seconds: to load, a test, and in all."""
        with self._talking():
            ending = self._run(job, lines, zygote.SCRIPT if forks else zygote.CALLS, limits)
            # A script's test cannot write to the channel. A function could forge this line.
            if forks and NOT_CONFINED in ending.lines[-1:]:
                raise OSError("a test's process could not be confined")
            return ending

    def _run(self, job: bytes, most: int, kind: int, limits: tuple[float, ...]) -> Ending:
        # Emptied first, so that a program never sees what the reference returned.
        os.ftruncate(self._memory, 0)
        os.ftruncate(self._memory, zygote.CHANNEL_BYTES)
        if os.pwrite(self._memory, job, 0) != len(job):
            raise OSError("no memory for the job")
        self._control.sendall(zygote.REQUEST.pack(len(job), kind, *limits))
        reply = self._control.recv(zygote.REPLY.size, socket.MSG_WAITALL)
        if len(reply) != zygote.REPLY.size:
            raise OSError("its supervising process died")
        how, status, reached, seconds, idle = zygote.REPLY.unpack(reply)
        if how == zygote.NOT_CONFINED:
            raise OSError("a child could not be confined")
        lines = self._results(len(job), reached).split(b"\n", most)[:-1]
        empty(self._scratch)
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
