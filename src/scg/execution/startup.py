"""Finding a sandbox that works here, and proving it before any verdict is taken from it."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, get_args

from scg.errors import DiskFault, EnvironmentFault, InputError
from scg.execution import languages, outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.interpreter import locate
from scg.execution.sandbox.temporary import temporary_folder
from scg.execution.sandbox.zygote import CHANNEL_BYTES
from scg.values.encoding import encode

_LEAST_MEMORY = 64
_APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_ELSEWHERE = (
    "Running code needs Linux, so none was run. Use WSL2, or a container: scg's source has a "
    "Containerfile. `calibrate`, `report` and `generate` work here."
)
# Finds a module and compiles it, as `import` does. To run it might take seconds, or fail.
_IMPORT = """from importlib.machinery import PathFinder
    for name in x[1]:
        try: return bool(PathFinder.find_spec(name, [x[0]]).loader.get_code(name))
        except (OSError, AttributeError): pass
    raise OSError(f"no module in {x[0]} can be read")"""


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
    _require_machine(sandbox, memory_limit)
    python = locate(python)
    reasons = []
    for backend in known[:-1] if sandbox == "auto" else [b for b in known if b == sandbox]:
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
        f"No sandbox works here, so no code was run ({'; '.join(reasons)}). "
        + _advice(sandbox, " ".join(reasons))
    )


def _require_machine(sandbox: str, memory_limit: int) -> None:
    """An inherited limit would make right code fail, and its verdict would be cached."""
    try:
        import resource
    except ImportError:
        raise EnvironmentFault(_ELSEWHERE) from None
    if sys.platform != "linux" and sandbox != "none":
        raise EnvironmentFault(_ELSEWHERE)
    memory = memory_limit << 20
    for kind, needed, what, cure in (
        (resource.RLIMIT_FSIZE, CHANNEL_BYTES, "a file's size", "`ulimit -f`"),
        (resource.RLIMIT_DATA, memory, "data", "`ulimit -d`, or lower --memory-limit"),
        (
            resource.RLIMIT_AS,
            memory + CHANNEL_BYTES,
            "memory",
            "`ulimit -v`, or lower --memory-limit",
        ),
    ):
        # The sandbox sets its own limit on memory, up to the hard one.
        soft, hard = resource.getrlimit(kind)
        limit = hard if kind == resource.RLIMIT_AS else soft
        if limit != resource.RLIM_INFINITY and limit < needed:
            raise EnvironmentFault(
                f"This process's limit on {what} is {limit >> 20:,} MB, and the sandbox needs "
                f"{needed >> 20:,} MB, so no code was run. Raise it with prlimit or {cure}."
            )


def _advice(sandbox: str, reasons: str) -> str:
    if sandbox == "none":
        return "Mend that, and try `scg doctor`."
    if "does not honour" in reasons or "can be imported" in reasons:
        return (
            "Keep Python, its packages and scg's cache on a Linux file system, or install "
            "bubblewrap and leave out --sandbox."
        )
    if sandbox != "landlock" and _APPARMOR.exists() and _APPARMOR.read_text().strip() == "1":
        return (
            "AppArmor restricts user namespaces here, as on Ubuntu 24.04, which blocks bubblewrap. "
            "Give /usr/bin/bwrap a profile with the rule `userns,`, or run: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )
    return (
        "scg needs seccomp, and either Landlock or user and mount namespaces; gVisor has those in "
        "its release of July 2024. If all the code is as trusted as your own, --sandbox none runs "
        "it with your access."
    )


def controls(runner: Runner) -> Iterator[Control]:
    def outcome_of(body: str, x: object = 20, seconds: float = 10.0) -> bytes:
        program = Program(f"import os, socket\ndef f(x):\n    {body}", "f")
        return runner.run(program, pack([encode((x,))]), seconds=seconds).outcomes[0]

    def control(name: str, ok: bool, outcome: bytes) -> Control:
        return Control(name, ok, outcomes.describe(outcome))

    right, wrong = outcome_of("return [x + 1]"), outcome_of("return [x - 1]")
    yield control("right code passes", right == encode([21]), right)
    yield control("wrong code fails", wrong == encode([19]), wrong)
    looping = outcome_of("while True: pass", seconds=0.01)
    yield control("looping code is stopped", looping.startswith(outcomes.TIMED_OUT), looping)
    python, imported = runner.interpreter, encode(True)
    for folder in (python.library[0], *python.packages):
        if imported == encode(True) and (names := _some_modules(Path(folder))):
            imported = outcome_of(_IMPORT, (folder, names))
    yield control("installed packages can be imported", imported == encode(True), imported)
    if runner.backend == "none":
        return
    with ExitStack() as resources:
        (outside := Path(temporary_folder(resources), "control")).touch()
        reading = outcome_of(f"open({str(outside)!r}).close()")
    for name, guarded in (
        ("files cannot be read", reading),
        ("files cannot be changed", outcome_of("os.open(os.__file__, os.O_WRONLY)")),
        ("sockets cannot be opened", outcome_of("socket.socket().close()")),
        ("processes cannot be started", outcome_of("os.fork() or os._exit(0)")),
    ):
        yield control(name, guarded.startswith(outcomes.RAISED), guarded)


def _some_modules(folder: Path) -> list[str]:
    """Several, as one may be a link to a place that the sandbox rightly hides."""
    packages = (path.parent for path in folder.glob("*/__init__.py"))
    paths = (path for path in chain(packages, folder.glob("*.py")) if path.stem.isidentifier())
    return [path.stem for path in islice(paths, 5)]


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
