"""How a zygote is started under each kind of sandbox, and what it may read."""

import mimetypes
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from scg.errors import EnvironmentFault
from scg.execution.sandbox import confinement
from scg.execution.sandbox.interpreter import Interpreter

Backend = Literal["landlock", "bubblewrap", "namespaces", "none"]

_PACKAGE = Path(__file__).resolve().parents[2]
SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo"),
    *("/etc/ld.so.cache", "/dev/urandom"),
)
_START = (
    "import sys; sys.path.append(sys.argv[1]); from scg.execution.sandbox.{} import main; "
    "main(*map(int, sys.argv[2:]))"
)


def readable(python: Interpreter) -> list[str]:
    """What Python needs, its packages, and our own modules, which harnesses import."""
    paths = [*SYSTEM, *mimetypes.knownfiles, *python.library, *python.packages, str(_PACKAGE)]
    for prefix in python.prefixes:
        # Packages keep data in an environment's `share`. Elsewhere that may be ~/.local/share.
        is_environment = any(Path(prefix, sign).exists() for sign in ("pyvenv.cfg", "conda-meta"))
        paths += [
            f"{prefix}/lib",
            f"{prefix}/share" if is_environment else f"{prefix}/share/zoneinfo",
        ]
    for folder in python.packages:  # Nix and `flit --symlink` install links
        paths += [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    for project in python.projects:
        # Not its hidden files, as `.env` and `.git` may hold keys.
        names = (name for name in os.listdir(project) if not name.startswith("."))
        paths += [os.path.join(project, name) for name in names]
    return [str(path) for path in paths if os.path.exists(path)]


def command(
    backend: Backend,
    interpreter: Interpreter,
    scratch: str,
    module: str,
    descriptors: list[int],
    also: Sequence[str] = (),
) -> list[str]:
    """Calls the `main` of a module of this package. It sees what Python needs, and `also`."""
    start = _START.format(module)
    python = [interpreter.executable, "-Ss", "-Wignore", "-c", start, str(_PACKAGE.parent)]
    python += map(str, descriptors)
    if backend == "landlock" and not confinement.landlock_version():
        raise EnvironmentFault("the kernel has no Landlock (it needs Linux 5.13 or later)")
    if backend != "bubblewrap":
        return python
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise EnvironmentFault("bwrap is not installed (the package is called bubblewrap)")
    visible = confinement.mount_points([*readable(interpreter), interpreter.executable, *also])
    mounts = [
        word
        for path in visible
        if not path.startswith("/dev/")
        for word in ("--ro-bind-try", path, path)
    ]
    for device in (os.devnull, "/dev/urandom"):
        mounts += ["--dev-bind", device, device]
    mounts += ["--bind", scratch, scratch, "--remount-ro", "/"]
    return [bwrap, "--unshare-all", *mounts, *python]


def environment(scratch: str, seed: int) -> dict[str, str]:
    variables = {"HOME": scratch, "TMPDIR": scratch, "PYTHONHASHSEED": str(seed), "TZ": "UTC"}
    variables |= {"USER": "scg", "PYTHONUTF8": "1", "MALLOC_ARENA_MAX": "1"}
    variables |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    # Some builds of Python need the first to start, and OpenBLAS the second to be right.
    passed_on = ("LD_LIBRARY_PATH", "OPENBLAS_CORETYPE")
    return variables | {name: os.environ[name] for name in passed_on if name in os.environ}
