"""Finding a sandbox that works here, and proving it before any verdict is taken from it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, get_args

from scg.errors import DiskFault, EnvironmentFault, InputError
from scg.execution import languages, outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.interpreter import locate
from scg.execution.sandbox.temporary import temporary_folder
from scg.values.encoding import encode

_LEAST_MEMORY = 64


class Control(NamedTuple):
    """A program whose outcome is known beforehand."""

    name: str
    ok: bool
    outcome: str


class Toolchain(NamedTuple):
    language: str
    installed: bool
    ok: bool
    detail: str  # its version and optional libraries, or what is wrong


def open_runner(
    sandbox: str = "auto",
    *,
    time_limit: float = 1.0,
    memory_limit: int = 1024,
    python: str | os.PathLike[str] | None = None,
) -> Runner:
    """The first sandbox that starts and passes its controls. "none" is never chosen unasked."""
    known: tuple[Backend, ...] = get_args(Backend)
    if sandbox != "auto" and sandbox not in known:
        raise InputError(f"There is no sandbox {sandbox!r}. Use auto, {', '.join(known)}.")
    if not 0 < time_limit < 1e6:
        raise InputError(f"--time-limit is {time_limit}. Give a positive number of seconds.")
    if not _LEAST_MEMORY <= memory_limit < 1 << 30:
        raise InputError(f"--memory-limit is {memory_limit}. Give {_LEAST_MEMORY} MB or more.")
    python = locate(python)
    reasons = []
    for backend in known[:2] if sandbox == "auto" else [b for b in known if b == sandbox]:
        runner = Runner(
            backend=backend, time_limit=time_limit, memory_limit=memory_limit, python=python
        )
        try:
            failed = next((control for control in controls(runner) if not control.ok), None)
        except DiskFault:
            raise
        except (EnvironmentFault, OSError) as fault:
            reasons.append(f"{backend}: {fault}")
            continue
        if failed is None:
            return runner
        reasons.append(f"{backend}: the control '{failed.name}' gave: {failed.outcome}")
    raise EnvironmentFault(
        f"No sandbox works here, so no code was run ({'; '.join(reasons)}). Use Linux with "
        "Landlock or bubblewrap, or pass --sandbox none to run the code with your own access."
    )


def controls(runner: Runner) -> Iterator[Control]:
    def outcome_of(body: str, seconds: float = 10.0) -> bytes:
        program = Program(f"import os, socket\ndef f(x):\n    {body}", "f")
        return runner.run(program, pack([encode((20,))]), seconds=seconds).outcomes[0]

    def control(name: str, ok: bool, outcome: bytes) -> Control:
        return Control(name, ok, outcomes.describe(outcome))

    right, wrong = outcome_of("return [x + 1]"), outcome_of("return [x - 1]")
    yield control("right code passes", right == encode([21]), right)
    yield control("wrong code fails", wrong == encode([19]), wrong)
    looping = outcome_of("while True: pass", 0.01)
    yield control("looping code is stopped", looping.startswith(outcomes.TIMED_OUT), looping)
    if runner.backend == "none":
        return
    with ExitStack() as resources:
        (outside := Path(temporary_folder(resources), "control")).touch()
        reading = outcome_of(f"open({str(outside)!r}).close()")
    for name, guarded in (
        ("files cannot be read", reading),
        ("sockets cannot be opened", outcome_of("socket.socket().close()")),
        ("processes cannot be started", outcome_of("os.fork() or os._exit(0)")),
    ):
        yield control(name, guarded.startswith(outcomes.RAISED), guarded)


def toolchains(runner: Runner) -> Iterator[Toolchain]:
    """Each language besides Python, and whether a right program passes in it."""
    from scg.execution.languages.protocol import NotInstalled

    for name in languages.NAMES:
        try:
            found = languages.load(name)
            # A run proves the toolchain first, and raises if it fails.
            runner.run(Program(found.controls.function, "f", language=name), [])
        except EnvironmentFault as fault:
            yield Toolchain(name, not isinstance(fault, NotInstalled), False, str(fault))
        else:
            yield Toolchain(name, True, True, ", ".join([found.version, *found.libraries]))
