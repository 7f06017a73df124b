"""The process that executes a compiler or a runtime, confined, and kills the one that overruns.

What it starts has five descriptors. 0 and 1 are files with no name, and 2 is a pipe whose first and
last bytes are kept. It reads requests from 3 and writes lines to 4. Nothing untrusted runs before
`execve`, so a program finds nothing of this process's memory, nor of earlier programs.
"""

import errno
import os
import select
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

from scg.execution.sandbox import confinement, watching, zygote
from scg.execution.sandbox.lines import MOST_RESULT_BYTES, framed, receive
from scg.execution.sandbox.scripts import MOST_PRINTED, nameless_file

with suppress(ImportError):  # Windows imports this module, and never runs it
    import fcntl
    import resource

# How a turn ended. After WAITING the process is alive, and takes the next turn.
ENDED, WAITING, TIMED_OUT, SCRATCH_FULL, PRINTED_TOO_MUCH, SAID_TOO_MUCH, NOT_STARTED = range(7)
_COMPLAINT_BYTES = 8 << 10
_DESCRIPTORS = 5


class Turn(NamedTuple):
    """Start a process, or wake the one that waits, and watch it until it has written `lines`."""

    arguments: list[str]  # if there are none, the waiting process is only ended
    variables: dict[str, str]
    limits: dict[str, int]  # by their names in `resource`
    text: bytes  # its standard input
    requests: bytes | None  # None makes descriptor 3 a pipe, which gets a byte for each turn
    lines: int
    head: int  # so many lines are charged to loading, and each later one is a test
    load: float
    per_test: float
    per_job: float


class Report(NamedTuple):
    how: int
    exit_code: int
    said: bytes
    printed: bytes
    complaints: bytes
    seconds: float  # of CPU, after the head
    idle: float


def main(control: int) -> None:
    watching.heed_signals()
    with open(control, "rb", closefd=False) as stream, open(control, "wb", closefd=False) as out:
        config = receive(stream)
        os.set_inheritable(control, False)
        exits = _prepare(config)
        os.write(control, zygote.READY)
        process = None
        try:
            while (message := receive(stream)) is not None:
                turn, report = Turn(*message), Report(ENDED, 0, b"", b"", b"", 0.0, 0.0)
                if turn.arguments:
                    process = process or _Process(turn, config["filter"])
                    report = process.take(turn, control, exits)
                if process and report.how != WAITING:
                    report, process = report._replace(exit_code=process.end()), None
                out.write(framed(tuple(report)))
                out.flush()
        finally:
            if process:
                process.end()


def _prepare(config: dict[str, Any]) -> int:
    """Confine this process's files. Returns a pipe that stirs when a child ends."""
    os.chdir(config["scratch"])
    exits, stir = os.pipe()
    os.set_blocking(stir, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(stir, warn_on_full_buffer=False)
    if config["filter"]:
        confinement.confine(config["backend"], config["readable"], config["scratch"], execute=True)
    return exits


def _file(content: bytes = b"") -> int:
    descriptor = confinement.memory_file("stream") if sys.platform == "linux" else nameless_file()
    _fill(descriptor, content)
    return descriptor


def _fill(descriptor: int, content: bytes) -> None:
    os.ftruncate(descriptor, 0)
    if os.pwrite(descriptor, content, 0) != len(content):
        raise OSError("no memory for the input")
    os.lseek(descriptor, 0, os.SEEK_SET)


def _become(turn: Turn, descriptors: list[int], confined: tuple[bytes, int, int, int]) -> None:
    os.setpgrp()
    if sys.platform == "linux":
        confinement.die_with_parent()
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # by Python, and that would be inherited
        signal.signal(ignored, signal.SIG_DFL)
    copies = [fcntl.fcntl(d, fcntl.F_DUPFD_CLOEXEC, _DESCRIPTORS) for d in descriptors]
    for number, descriptor in enumerate(copies):
        os.dup2(descriptor, number)
    for kind, value in {"RLIMIT_CORE": 0, **turn.limits}.items():
        zygote.set_limit(getattr(resource, kind), value)
    if confined:
        program, placeholder, call, password = confined
        stand_in, pid = (n.to_bytes(4, sys.byteorder) for n in (placeholder, os.getpid()))
        confinement.filter_loader(program.replace(stand_in, pid))()
    for tries_left in reversed(range(100)):
        try:
            if confined:
                confinement.execute(call, password, turn.arguments, turn.variables)
            os.execve(turn.arguments[0], turn.arguments, turn.variables)
        except OSError as error:
            # Another thread of the caller forked while the file was being written.
            if error.errno != errno.ETXTBSY or not tries_left:
                raise
            time.sleep(0.02)


class _Process:
    def __init__(self, turn: Turn, confined: tuple[bytes, int, int, int]) -> None:
        self._input, self._output = _file(), _file()
        self._said, says = os.pipe()
        self._complaints, complains = os.pipe()
        self._failed, fails = os.pipe()
        if turn.requests is None:
            (asked, self._wake), prints = os.pipe(), self._output
        else:
            asked, self._wake = _file(turn.requests), os.open(os.devnull, os.O_WRONLY)
            prints = self._wake  # what a function prints is discarded
        _fill(self._input, turn.text)
        self._fed = True
        self._pid = os.fork()
        if self._pid == 0:
            try:
                fails = fcntl.fcntl(fails, fcntl.F_DUPFD_CLOEXEC, _DESCRIPTORS)
                _become(turn, [self._input, prints, complains, asked, says], confined)
            except BaseException as error:
                os.write(fails, repr(error).encode())
            finally:
                os._exit(1)
        for descriptor in (says, complains, asked, fails):
            os.close(descriptor)
        for descriptor in (self._said, self._complaints, self._wake):
            os.set_blocking(descriptor, False)
        self._clock = watching.Clock(self._pid)

    def take(self, turn: Turn, control: int, exits: int) -> Report:
        if not self._fed:
            _fill(self._input, turn.text)
            _fill(self._output, b"")
        elif reason := os.read(self._failed, 1000):
            return Report(NOT_STARTED, 0, b"", b"", reason, 0.0, 0.0)
        self._fed = False
        with suppress(OSError):  # it may have ended, or may never read
            os.write(self._wake, b"g")
        said, complaints, clock = bytearray(), bytearray(), self._clock
        events = select.poll()
        for descriptor in (control, exits, self._said, self._complaints):
            events.register(descriptor, select.POLLIN)
        clock.start_test()
        began, idle, lines, seen, over = clock.total, clock.idle, 0, 0, False
        how, due = None, time.monotonic() + watching.TICK_MS / 1000
        while how is None:
            ready = events.poll(0 if over else max(0.0, due - time.monotonic()) * 1000)
            if over and not ready:
                how = ENDED
            for descriptor, _ in ready:
                if descriptor == control:
                    raise SystemExit  # the caller is gone
                data = os.read(descriptor, 1 << 16)
                if descriptor == exits:
                    over = self._has_ended()
                elif not data:
                    events.unregister(descriptor)
                elif descriptor == self._complaints:
                    complaints += data
                    del complaints[_COMPLAINT_BYTES:-_COMPLAINT_BYTES]
                else:
                    said += data
                    before, lines = lines, lines + data.count(b"\n")
                    if before < turn.head <= lines:
                        began = self._read_clock()
            if lines >= turn.lines:
                how = WAITING if turn.requests is None else ENDED
            elif len(said) > MOST_RESULT_BYTES:
                how = SAID_TOO_MUCH
            elif how is None and time.monotonic() >= due:
                due = time.monotonic() + watching.TICK_MS / 1000
                clock.tick()
                if lines != seen:
                    seen = lines
                    clock.start_test()
                if (
                    clock.overran(turn.load if lines < turn.head else turn.per_test)
                    or (lines >= turn.head and clock.total - began > turn.per_job)
                    or clock.idle - idle > max(turn.per_job, turn.load) * watching.IDLE_SLACK
                ):
                    how = TIMED_OUT
                elif zygote.scratch_is_full():
                    how = SCRATCH_FULL
                elif os.fstat(self._output).st_size > MOST_PRINTED:
                    how = PRINTED_TOO_MUCH
        printed = os.pread(self._output, min(os.fstat(self._output).st_size, MOST_PRINTED + 1), 0)
        if len(printed) > MOST_PRINTED:
            how, printed = PRINTED_TOO_MUCH, b""
        seconds = self._read_clock() - began
        return Report(how, 0, bytes(said), printed, bytes(complaints), seconds, clock.idle - idle)

    def _read_clock(self) -> float:
        self._clock.read()
        return self._clock.total

    def _has_ended(self) -> bool:
        """It is not reaped here, so that its id stays its own until `end`."""
        return bool(os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def end(self) -> int:
        zygote.kill(self._pid)
        status = os.waitpid(self._pid, 0)[1]
        pipes = self._said, self._complaints, self._failed, self._wake
        for descriptor in (self._input, self._output, *pipes):
            os.close(descriptor)
        return os.waitstatus_to_exitcode(status)
