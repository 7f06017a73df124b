"""What a language must provide, and the means of finding its tools."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from scg.errors import EnvironmentFault
from scg.execution.program import Program
from scg.execution.sandbox.launching import Command, Launcher

Files = dict[str, bytes]
BUILD_SECONDS = 20.0
BUILD_MEGABYTES = 2048


class NotCompiled(Exception):
    """The compiler refused the program. The text is its first errors."""


class NotInstalled(EnvironmentFault):
    """A tool is not on the PATH. Any other fault means that the toolchain is broken."""


class Controls(NamedTuple):
    """Programs that are known to be right. Each adds one to an integer."""

    function: str  # called `f`
    script: str


class Language(Protocol):
    version: str
    libraries: list[str]  # the optional ones that are installed
    readable: list[str]  # what the compiler and the runtime need besides the system's libraries
    compiles: bool  # whether `build` is worth a cache
    controls: Controls
    out_of_memory: bytes  # a pattern for what the runtime says as it dies of that

    def make_kit(self, folder: Path) -> None:
        """Build, from our own sources alone, what all programs share."""

    def build(self, program: Program, kit: Path, compiler: Launcher) -> Files:
        """The files that `command` needs. Raises `NotCompiled`."""

    def command(self, program: Program, kit: Path, megabytes: int, seed: int) -> Command:
        """Starts the harness. The built files are in `launching.GIVEN`."""


def tool(name: str, language: str, package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise NotInstalled(
            f"{language} needs `{name}`, which is not on the PATH. Install the package {package} "
            f"(on Debian or Ubuntu: apt-get install {package})."
        )
    return os.path.realpath(path)


def ask(*arguments: str | Path, folder: Path | None = None) -> str:
    """Run a tool outside the sandbox, for what it prints. Never give it a user's text."""
    variables = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
    if folder is not None:  # so that a tool that is killed leaves nothing elsewhere
        variables["TMPDIR"] = str(folder)
    try:
        done = subprocess.run(
            arguments,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=folder,
            env=variables | {"LC_ALL": "C.UTF-8"},  # with "C", Java cannot open a path with accents
            timeout=600,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise EnvironmentFault(f"{arguments[0]} does not run: {error}. Reinstall it.") from error
    said = done.stdout.decode(errors="replace").strip()
    if done.returncode:
        raise EnvironmentFault(
            f"{arguments[0]} failed with status {done.returncode}: {said[:600]}\n"
            "Check that the disk has room, or reinstall it."
        )
    return said


def existing(paths: Sequence[str]) -> list[str]:
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]


def source_bytes(source: str) -> bytes:
    return source.encode("utf-8", "surrogatepass")
