"""The Python that runs the programs, and the packages that it has. It need not be ours."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import msgspec

from scg.errors import InputError
from scg.execution.sandbox import interpreter_probe

_OLDEST = (3, 10)  # that can load what runs inside the sandbox
_PROBE_SECONDS = 60
_ADVICE = "Give --python an interpreter, such as .venv/bin/python, or an environment's folder."


class Interpreter(msgspec.Struct, frozen=True, kw_only=True):
    executable: str  # with links followed, so a virtual environment's is its base's
    release: tuple[int, int, int]
    build: str
    prefixes: tuple[str, ...]  # a virtual environment's, if any, and then its base's
    library: tuple[str, ...]
    packages: tuple[str, ...]  # folders
    # Only an interpreter that was asked for has these. By default no candidate should be able to
    # import its reference from an editable install.
    reads_pth: bool = False
    projects: tuple[str, ...] = ()  # the folders of editable installs

    @property
    def version(self) -> str:
        return ".".join(map(str, self.release))

    @property
    def minor_version(self) -> str:
        return self.version.rpartition(".")[0]

    def fingerprint(self, checked: str | os.PathLike[str] | None = None) -> tuple[object, ...]:
        """What an outcome depends on besides the program, its inputs and its limits.

        Snapshots stand in for the folder that is `checked`, in all but its compiled modules.
        """
        installed = (name for folder in self.packages for name in os.listdir(folder))
        names = sorted(name for name in installed if name != "__pycache__")
        shadowed = (os.path.join(os.path.realpath(checked), ""),) if checked else ()
        files = (
            file for project in self.projects for file in _importable(os.path.realpath(project))
        )
        # An editable install changes with no change to the installed names.
        edits = {
            file for file in files if file[0].endswith(".so") or not file[0].startswith(shadowed)
        }
        return self.build, *names, *sorted(edits)


def _importable(folder: str, in_package: bool = False) -> Iterator[tuple[str, int]]:
    """The modules under a folder and the data of its packages, each with its time of change."""
    with suppress(OSError):
        entries = {entry.name: entry for entry in os.scandir(folder) if entry.name[0] != "."}
        in_package |= "__init__.py" in entries
        for name, entry in entries.items() if "pyvenv.cfg" not in entries else ():
            if not entry.is_dir(follow_symlinks=False):
                if in_package or name.endswith((".py", ".so")):
                    yield entry.path, entry.stat(follow_symlinks=False).st_ctime_ns
            elif name not in ("__pycache__", "node_modules") and (
                in_package or name.isidentifier()
            ):
                yield from _importable(entry.path, in_package)


def active_environment() -> str:
    """The environment that is activated, or else ours. Conda's base is on in every shell."""
    conda = os.environ.get("CONDA_DEFAULT_ENV") != "base" and os.environ.get("CONDA_PREFIX")
    return os.environ.get("VIRTUAL_ENV") or conda or sys.executable


def locate(python: str | os.PathLike[str] | None) -> str | None:
    """The absolute path of an interpreter, given it, its command or its environment's folder."""
    if python is None:
        return None
    path = Path(python).expanduser()
    found = shutil.which(path / "bin" / "python" if path.is_dir() else os.fspath(path))
    if found is None:
        raise InputError(f"There is no Python interpreter at {python}. {_ADVICE}")
    return os.path.abspath(found)  # not resolved: the link is what selects a virtual environment


@cache
def inspect(python: str | None) -> Interpreter:
    """The interpreter at a path that `locate` gave, or ours."""
    if python is None:
        return msgspec.convert(interpreter_probe.describe(), Interpreter)
    try:
        command = [python, "-IS", interpreter_probe.__file__]
        answer = subprocess.run(command, input=b"", capture_output=True, timeout=_PROBE_SECONDS)
        found = msgspec.json.decode(answer.stdout, type=Interpreter)
    except (OSError, subprocess.TimeoutExpired, msgspec.DecodeError):
        raise InputError(f"{python} does not run as Python 3.10 or later. {_ADVICE}") from None
    if found.release < _OLDEST:
        raise InputError(f"{python} is Python {found.version}. Give Python 3.10 or later.")
    projects = {path for folder in found.packages for path in _editable(Path(folder))}
    return msgspec.structs.replace(
        found, reads_pth=True, projects=tuple(sorted(filter(os.path.isdir, projects)))
    )


def _editable(packages: Path) -> Iterator[str]:
    """Paths that editable installs may import from. Some are named only in their import hooks."""
    for file in packages.glob("*.pth"):
        with suppress(OSError):
            lines = os.fsdecode(file.read_bytes()).splitlines()
            yield from (os.path.abspath(packages / line.rstrip()) for line in lines if line.strip())
    for file in packages.glob("*.dist-info/direct_url.json"):
        with suppress(OSError, msgspec.DecodeError):
            origin = msgspec.json.decode(file.read_bytes())
            if origin.get("dir_info", {}).get("editable"):
                yield unquote(urlsplit(origin["url"]).path)
