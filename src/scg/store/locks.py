"""Locks on files and folders. The kernel lets go of them when a process dies, however it dies.

The usual libraries lock only a file, which they make, and a clear must work on a full disk.
Where there are no locks, as on Windows and some network file systems, one run at a time works.
"""

import logging
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

try:
    import fcntl
except ImportError:
    fcntl = None  # type: ignore[assignment]

_QUIET_SECONDS = 60


@contextmanager
def locked(
    path: Path, *, create: bool = False, waiting: Callable[[], None] = lambda: None
) -> Iterator[None]:
    """One holder at a time, among threads and processes, of a folder or a lock file.

    `waiting` is called if another holds it.
    It would wait for ever on a path that this process holds, or that any process claims.
    """
    if not fcntl:
        yield
        return
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT if create else os.O_RDONLY, 0o666)
    try:
        try:
            lock_at_once(descriptor)
        except BlockingIOError:
            waiting()
            _wait(descriptor, path)
        except OSError:
            pass  # the file system has no locks
        yield
    finally:
        os.close(descriptor)


def lock_at_once(descriptor: int) -> None:
    """Raises BlockingIOError if another holds the file."""
    if fcntl:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _wait(descriptor: int, path: Path) -> None:
    text = "Waiting for another scg, which holds %s. If it is suspended, resume it or end it."
    notice = threading.Timer(_QUIET_SECONDS, logging.getLogger(__name__).warning, (text, path))
    notice.daemon = True
    notice.start()
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    finally:
        notice.cancel()


def claim(path: Path) -> int:
    """Mark a path as in use, until the descriptor is closed. It may have just been removed."""
    if not fcntl:
        return os.open(os.devnull, os.O_RDONLY)  # Windows cannot open a folder
    descriptor = os.open(path, os.O_RDONLY)
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_SH)
    return descriptor


def claim_new(make: Callable[[], Path]) -> tuple[Path, int]:
    """Make a path and claim it, and again if a sweep removes it in between."""
    while True:
        path = make()
        with suppress(FileNotFoundError):
            descriptor = claim(path)
            if path.exists():
                return path, descriptor
            os.close(descriptor)


@contextmanager
def unclaimed(path: Path) -> Iterator[bool]:
    """Whether no living process claims the path. If so, none can until the block ends."""
    if not fcntl:
        yield True
        return
    with ExitStack() as stack:
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            stack.callback(os.close, descriptor)
            lock_at_once(descriptor)
            free = True
        except OSError:
            free = False
        yield free


def remove_unclaimed(path: Path) -> None:
    with unclaimed(path) as free:
        if free:
            remove(path)


def remove(path: Path) -> None:
    """A link is removed, and never followed."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
