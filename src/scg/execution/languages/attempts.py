"""Running a built program until it needs a restart, and saying what became of each test."""

import marshal
import re
import signal
from typing import NamedTuple

from scg.errors import EnvironmentFault
from scg.execution.languages import wire
from scg.execution.languages.protocol import Files, source_bytes
from scg.execution.outcomes import OVERRAN
from scg.execution.program import Program
from scg.execution.sandbox import launcher, watching, zygote
from scg.execution.sandbox.launcher import Report
from scg.execution.sandbox.launching import Command, Launcher
from scg.execution.sandbox.lines import (
    CRASHED,
    LOADED,
    MOST_RESULT_BYTES,
    NO_ROOM,
    NOT_COMPILED,
    OUT_OF_MEMORY,
    OVER_LIMIT,
    RAISED,
)
from scg.execution.sandbox.scripts import MOST_PRINTED
from scg.execution.sandbox.session import Ending
from scg.values.encoding import encode

_STARTED = b"+"
_NOT_MAPPED = rb"failed to map|cannot map|annot allocate"
_HEAD = 2  # lines: started, and loaded
_BREACHES = {
    launcher.SCRATCH_FULL: "filled its scratch folder",
    launcher.PRINTED_TOO_MUCH: f"printed over {MOST_PRINTED >> 20} MB",
    launcher.SAID_TOO_MUCH: f"returned over {MOST_RESULT_BYTES >> 20} MB",
}


class Built(NamedTuple):
    sandbox: Launcher
    command: Command
    files: Files
    program: Program
    out_of_memory: bytes

    def attempt(self, inputs: list[bytes], load: float, per_test: float, left: float) -> Ending:
        self.sandbox.give(self.files)
        try:
            run = self._script if self.program.script else self._function
            lines, seconds, idle = run(inputs, load, per_test, left)
        finally:
            self.sandbox.end_process()
            self.sandbox.tidy()
        if 2 <= len(lines) <= len(inputs) and not lines[-1].startswith(OVERRAN):
            lines.append(NO_ROOM)  # every test that began has its line
        return Ending(lines, zygote.ENDED, 0, seconds, idle)

    def _function(
        self, inputs: list[bytes], load: float, per_test: float, left: float
    ) -> tuple[list[bytes], float, float]:
        requests = b"".join(map(wire.request, inputs))
        limits = load, per_test, left
        report = self.sandbox.run(
            self.command, limits, requests=requests, head=_HEAD, lines=len(inputs)
        )
        said = report.said.split(b"\n", _HEAD + len(inputs))[:-1]
        if failure := self._failure_to_load(said, report, load):
            return [failure], report.seconds, report.idle
        lines = [LOADED]
        for line in said[_HEAD:]:
            lines.append(wire.outcome(line))
            if line.startswith(OVER_LIMIT):
                break
        else:
            # When many results fill the pipe together, the last is not to blame.
            crowded = report.how == launcher.SAID_TOO_MUCH and len(lines) > 1
            if len(lines) <= len(inputs) and not crowded:
                lines.append(self._sudden_end(report, per_test))
        return lines, report.seconds, report.idle

    def _script(
        self, inputs: list[bytes], load: float, per_test: float, left: float
    ) -> tuple[list[bytes], float, float]:
        """A harness that can run the next test afresh says ".", then any failure, and waits."""
        lines, seconds, idle, room = [LOADED], 0.0, 0.0, MOST_RESULT_BYTES
        for packed in inputs or [marshal.dumps(("",))]:
            head = 0 if self.sandbox.waiting else _HEAD
            text, limits = source_bytes(marshal.loads(packed)[0]), (load, per_test, left - seconds)
            report = self.sandbox.run(
                self.command, limits, text=text, head=head, lines=len(inputs[:1])
            )
            seconds, idle = seconds + report.seconds, idle + report.idle
            said = report.said.split(b"\n", head + 1)[:-1]
            failure = self._failure_to_load(said, report, load) if head else None
            if failure and len(lines) == 1:
                return [failure], seconds, idle
            if not inputs:
                break
            lines.append(line := failure or self._printed(said[head:], report, per_test))
            room -= len(line)
            spent = max(seconds, idle / watching.IDLE_SLACK)
            if line.startswith(OVERRAN) or room < 0 or spent >= left:
                break
            self.sandbox.tidy()
        return lines, seconds, idle

    def _printed(self, said: list[bytes], report: Report, seconds: float) -> bytes:
        if report.how not in (launcher.ENDED, launcher.WAITING):
            return self._sudden_end(report, seconds)
        last = b"".join(said)
        if not last.startswith(LOADED):
            self.sandbox.end_process()
        if (failure := last.removeprefix(LOADED)).startswith((RAISED, OVER_LIMIT)):
            return wire.outcome(failure)
        if report.exit_code or failure:
            return self._sudden_end(report, seconds)
        return encode(report.printed.decode(errors="replace"))

    def _failure_to_load(self, said: list[bytes], report: Report, seconds: float) -> bytes | None:
        if said[:_HEAD] == [_STARTED, LOADED]:
            return None
        if said[:1] != [_STARTED]:
            if self.command.arguments[0].startswith("."):
                return self._unstarted_binary(report, seconds)
            how = "timed out" if report.how else watching.how_it_ended(report.exit_code)
            complaint = (report.complaints or report.printed).decode(errors="replace")[:300]
            raise EnvironmentFault(
                f"{self.command.arguments[0]} did not start in the sandbox: it {how}. {complaint}\n"
                "No verdict was taken from it. Run again to go on, or try `scg doctor`."
            )
        if said[1:] and said[1].startswith((RAISED, OVER_LIMIT, NOT_COMPILED)):
            return wire.outcome(said[1])
        return self._sudden_end(report, seconds)

    def _unstarted_binary(self, report: Report, seconds: float) -> bytes:
        """The program is its own runtime, and its static data may not fit."""
        if report.exit_code == -signal.SIGSEGV or re.search(_NOT_MAPPED, report.complaints):
            return OUT_OF_MEMORY
        if b"error while loading shared libraries" in report.complaints:
            raise EnvironmentFault(report.complaints.decode(errors="replace")[:300])
        return self._sudden_end(report, seconds)

    def _sudden_end(self, report: Report, seconds: float) -> bytes:
        if report.how == launcher.TIMED_OUT:
            return watching.timed_out(seconds)
        if report.how in _BREACHES:
            return OVER_LIMIT + encode(_BREACHES[report.how])
        if report.exit_code == -signal.SIGXFSZ:
            return OVER_LIMIT + encode("wrote too large a file")
        if report.exit_code and re.search(self.out_of_memory, report.complaints):
            return OUT_OF_MEMORY
        how = watching.how_it_ended(report.exit_code)
        if not self.program.script and report.exit_code >= 0:
            how += " instead of returning"
        last = report.complaints.strip().rpartition(b"\n")[2][-300:].decode(errors="replace")
        return CRASHED + encode(f"{how}: {last}" if last and report.exit_code else how)
