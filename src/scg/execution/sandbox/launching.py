"""The caller's end of one launcher."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from scg.execution.sandbox import backends, interpreter, launcher, syscalls, zygote
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.launcher import Report, Turn
from scg.execution.sandbox.lines import framed, receive
from scg.execution.sandbox.supervisor import Plan, Supervisor, is_empty

# Where a process finds the files that were given to it. It cannot change them.
GIVEN = "../given"
_END = Turn([], {}, {}, b"", None, 0, 0, 0.0, 0.0, 0.0)


class Command(NamedTuple):
    arguments: list[str]  # the first is a path
    memory: int  # megabytes that it may write to
    reserved: int = 0  # megabytes of address space besides
    stack: int = 96  # megabytes
    variables: Mapping[str, str] = {}


class Launcher(Supervisor):
    """Runs one process at a time, which can read the system's libraries and `readable`."""

    def __init__(self, backend: Backend, readable: Sequence[str]) -> None:
        self._readable = [path for path in (*backends.SYSTEM, *readable) if os.path.exists(path)]
        self._files: Mapping[str, bytes] = {}
        super().__init__(backend, interpreter.inspect(None), 0)

    def _plan(self, folder: str, resources: ExitStack) -> Plan:
        scratch, self._given = os.path.join(folder, "scratch"), Path(folder, "given")
        os.mkdir(scratch)
        self._given.mkdir()
        self._write_given()
        self.waiting = False  # whether a process is alive, and takes the next turn
        readable = [*self._readable, str(self._given)]
        config = {
            "readable": readable,
            "scratch": scratch,
            "backend": self._backend,
            "filter": syscalls.launch_filter() if self._backend != "none" else None,
        }
        return Plan("launcher", scratch, config, visible=readable)

    def give(self, files: Mapping[str, bytes]) -> None:
        """Put these files in `GIVEN`, in place of the last program's."""
        with self._talking():
            if files != self._files or self._backend == "none":
                self._files = files
                self._write_given()

    def _write_given(self) -> None:
        for old in self._given.iterdir():
            old.unlink()
        for name, content in self._files.items():
            (self._given / name).write_bytes(content)
            (self._given / name).chmod(0o500)

    def run(
        self,
        command: Command,
        seconds: tuple[float, float, float],
        *,
        text: bytes = b"",
        requests: bytes | None = None,
        head: int = 0,
        lines: int = 1,
    ) -> Report:
        """Take a turn, as `launcher.Turn` says. The seconds are: to load, a test, and in all."""
        limits = {
            "RLIMIT_NOFILE": 64,
            "RLIMIT_FSIZE": zygote.SCRATCH_BYTES // 4,
            "RLIMIT_STACK": command.stack << 20,
            "RLIMIT_DATA": command.memory << 20,
            "RLIMIT_AS": (command.memory + command.reserved) << 20,
        }
        with self._talking():
            variables = backends.environment(self._scratch, 0) | dict(command.variables)
            what = command.arguments, variables, limits, text, requests
            report = self._exchange(Turn(*what, head + lines, head, *seconds))
            if report.how == launcher.NOT_STARTED:
                raise OSError(f"{command.arguments[0]} did not start: {report.complaints.decode()}")
            return report

    def _exchange(self, turn: Turn) -> Report:
        self._control.sendall(framed(tuple(turn)))
        with self._control.makefile("rb") as stream:
            reply = receive(stream)
        if reply is None:
            raise OSError("its supervising process died")
        report = Report(*reply)
        self.waiting = report.how == launcher.WAITING
        return report

    def end_process(self) -> None:
        if self.close.alive and self.waiting:
            with self._talking():
                self._exchange(_END)

    def collect(self, name: str) -> bytes | None:
        """Take the file of that name out of the scratch folder."""
        with self._talking():
            path = Path(self._scratch, name)
            content = path.read_bytes() if path.is_file() else None
            path.unlink(missing_ok=True)
            return content

    def tidy(self) -> None:
        """If files were left, the next process gets a new folder."""
        if not is_empty(self._scratch):
            self.close()
            self.waiting = False
