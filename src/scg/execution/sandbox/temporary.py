"""Folders under TMPDIR. One that a killed run leaves is removed by the next run."""

import errno
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path

from scg.errors import DiskFault
from scg.store.locks import claim_new, unclaimed

_PREFIX = "scg-box-"
_LEAST_ROOM = 16 << 20  # the largest file that a program may write


def temporary_folder(resources: ExitStack) -> str:
    """Not a generator, which a forked process would finalise, and so remove its parent's folder."""
    _sweep(tempfile.gettempdir())
    folder, claimed = claim_new(_make)
    resources.callback(os.close, claimed)
    resources.callback(_remove, str(folder))
    return str(folder)


def empty(folder: str) -> None:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            (_remove if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)


def require_room(folder: str) -> None:
    """A script's input and output are files here, so a full disk would look like a wrong answer."""
    with suppress(OSError):  # without a sandbox, a program can remove the folder
        disk = os.statvfs(folder)
        # A file system with no limit gives its size as 0.
        if (disk.f_blocks and disk.f_bavail * disk.f_frsize < _LEAST_ROOM) or (
            disk.f_files and not disk.f_favail
        ):
            raise _full()


def _full() -> DiskFault:
    return DiskFault(
        f"{tempfile.gettempdir()} is full, so no verdict was taken. Free {_LEAST_ROOM >> 20} MB "
        "or more, or set TMPDIR to another folder, and run again: finished work is cached."
    )


def _make() -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise _full() from error
        raise


@cache
def _sweep(temporary: str) -> None:
    for path in Path(temporary).glob(_PREFIX + "?" * 8):
        with suppress(OSError):
            if path.lstat().st_uid == os.getuid() and path.is_dir() and not path.is_symlink():
                with unclaimed(path) as free:
                    if free:
                        _remove(str(path))


def _remove(folder: str) -> None:
    with suppress(OSError, RecursionError):
        shutil.rmtree(folder)
    if os.path.exists(folder):  # a program made folders that are locked, or nested very deep
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, folder], check=False, capture_output=True)
