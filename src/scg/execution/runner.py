"""Program + inputs -> outcomes, with a restart after each crash or time-out."""

import os
import signal
import threading
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.sandbox import watching, zygote
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.interpreter import Interpreter, inspect
from scg.execution.sandbox.lines import LOADED, NO_ROOM
from scg.execution.sandbox.session import Ending, Session, Setup
from scg.values.encoding import encode

_LOAD_SECONDS = 5.0
_WARM_UP_IN_TESTS = 20
_WARM_PARENTS = 6  # a thread; each may hold hundreds of megabytes
_JOB_IN_TESTS = 60  # all the tests of one run together may take as long as this many time-outs
_JOB_BYTES = 32 << 20
_RUN_BYTES = 256 << 20
_TOO_MUCH = outcomes.OVER_LIMIT + encode("was not run, after earlier tests had returned too much")
_OUTSIDE_SIGNALS = [
    n for n in signal.Signals if n.name in ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP")
]
_SIGNALLED = (
    *(outcomes.CRASHED + encode(watching.how_it_ended(-n))[:-1] for n in _OUTSIDE_SIGNALS),
    outcomes.RAISED + b'"KeyboardInterrupt',
)

_local = threading.local()
# Runs inputs until a restart is needed. The limits are CPU seconds: to load, a test, and in all.
_Attempt = Callable[[list[bytes], float, float, float], Ending]


class Results(NamedTuple):
    outcomes: list[bytes]  # one for each input
    seconds: float
    loaded: bool = True  # if not, each outcome is the failure to load


class Runner(msgspec.Struct, frozen=True, kw_only=True):
    """The sandbox and its limits. Each thread that uses it keeps zygotes of its own warm."""

    backend: Backend
    time_limit: float = 1.0  # CPU seconds a test
    memory_limit: int = 1024  # megabytes
    python: str | None = None  # the path of the interpreter, if one was asked for

    @property
    def interpreter(self) -> Interpreter:
        return inspect(self.python)

    def run(
        self,
        program: Program,
        inputs: list[bytes],
        *,
        seconds: float | None = None,
        overruns: int = 2,
        split: int = 0,
        seed: int = 0,
        most_bytes: int = _RUN_BYTES,
    ) -> Results:
        """Call the program on each packed input.

        After `overruns` time-outs or breaches of a limit, the remaining inputs are not run. The
        inputs before `split` and those from it on are counted apart.
        `seed` selects the hashing of strings and the state of `random`.
        Once the outcomes hold over `most_bytes`, no further child is started.
        """
        per_test = seconds or self.time_limit
        budget = self.time_limit * _JOB_IN_TESTS + per_test * overruns
        load = max(_LOAD_SECONDS, per_test)
        done: list[bytes] = []
        spent, idle, left, overran = 0.0, 0.0, budget, 0
        attempt = self._prepare(program, seed)
        while True:
            batch = _batch(inputs, len(done))
            ending = attempt(batch, load, per_test, left)
            if _signalled(ending, len(batch)):
                ending = attempt(batch, load, per_test, left)
            spent, idle = spent + ending.seconds, idle + ending.idle
            left = budget - max(spent, idle / watching.IDLE_SLACK)
            head, *lines = ending.lines or [ending.interrupted(load)]
            if head != LOADED:
                head = head[: outcomes.LONGEST_FAILURE]  # a forged one would be kept for each input
                failure = outcomes.CRASHED + head if outcomes.returned(head) else head
                return Results(done + [failure] * (len(inputs) - len(done)), spent, bool(done))
            if lines[1:] and lines[-1] == NO_ROOM:
                lines.pop()
            elif len(lines) < len(batch) and not _ends_with(lines, *outcomes.OVERRAN):
                lines.append(ending.interrupted(per_test))
            if len(done) <= split < len(done) + len(lines):
                overran = 0
            overran += _ends_with(lines, *outcomes.OVERRAN)
            done += lines
            if overran >= overruns and len(done) <= split:
                done += [outcomes.NOT_RUN] * (split - len(done))
                overran = 0
            if len(done) == len(inputs) or overran >= overruns or left <= 0:
                return Results(done + [outcomes.NOT_RUN] * (len(inputs) - len(done)), spent)
            most_bytes -= sum(map(len, lines))
            if most_bytes < 0:
                return Results(done + [_TOO_MUCH] * (len(inputs) - len(done)), spent)

    def _prepare(self, program: Program, seed: int) -> _Attempt:
        if program.language != "python":
            from scg.execution.languages.running import prepare

            return prepare(program, self.backend, self.memory_limit, seed)
        setup = Setup(
            backend=self.backend,
            python=self.python,
            memory=self.memory_limit << 20,
            seed=seed,
            snapshot=program.snapshot,
            preload=program.warm_up[0] if program.warm_up else program.harness,
            warm_up=program.warm_up_job(),
        )

        def attempt(batch: list[bytes], *limits: float) -> Ending:
            session = _session(setup)
            failure = session.warm_up(max(_LOAD_SECONDS, self.time_limit * _WARM_UP_IN_TESTS))
            return failure or session.run(
                program.job(batch), len(batch) + 1, program.forks, *limits
            )

        return attempt


def _session(setup: Setup) -> Session:
    """This thread's zygote, which becomes the last one used."""
    sessions: dict[tuple[int, Setup], Session] = vars(_local).setdefault("sessions", {})
    key = (os.getpid(), setup)  # a forked process must not talk to the zygotes of its parent
    sessions[key] = sessions.pop(key) if key in sessions else Session(setup)
    end_warm_parents(but_last=_WARM_PARENTS)
    return sessions[key]


def end_warm_parents(*, but_last: int = 0) -> None:
    """This thread's. They hold memory, and what they imported may since have been edited."""
    sessions: dict[tuple[int, Setup], Session] = vars(_local).get("sessions", {})
    tied = [(pid, setup) for pid, setup in reversed(sessions) if setup.snapshot or setup.warm_up]
    for key in tied[but_last:]:
        sessions.pop(key).close()


def _batch(inputs: list[bytes], start: int) -> list[bytes]:
    """The next inputs that fit in the channel, and at least one."""
    batch = inputs[start:]
    while len(batch) > 1 and sum(map(len, batch)) > _JOB_BYTES:
        batch = batch[: len(batch) // 2]
    return batch


def _signalled(ending: Ending, tests: int) -> bool:
    """Perhaps by a user, or a kernel short of memory. If it recurs, the program is to blame."""
    if ending.how == zygote.ENDED and -ending.exit_code in _OUTSIDE_SIGNALS:
        return len(ending.lines) <= tests
    return any(line.startswith(_SIGNALLED) for line in ending.lines)


def _ends_with(lines: list[bytes], *failures: bytes) -> bool:
    return bool(lines) and lines[-1].startswith(failures)
