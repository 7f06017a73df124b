"""Spreading calls over processes, with only a few under way at once so that memory stays flat."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, Self, TypeVar

from scg.errors import EnvironmentFault, InputError

Tag = TypeVar("Tag")
Result = TypeVar("Result")

_AHEAD = 4  # calls queued for each worker


class Workers:
    """One worker means this process. More are started at the first call."""

    def __init__(self, count: int | None = None) -> None:
        if count is not None and count < 1:
            raise InputError(f"--workers is {count}. Give 1 or more.")
        self._count = count
        self._pool: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._pool is not None:
            if error is not None:
                # They clean up their sandboxes on this signal, which they could not after a kill.
                for process in list(self._pool._processes.values()):
                    process.terminate()
            self._pool.shutdown()

    def map(
        self, function: Callable[..., Result], calls: Iterable[tuple[Tag, tuple[Any, ...]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """Yield (tag, function(*arguments)) for each (tag, arguments), as they finish."""
        if self._count == 1:
            yield from ((tag, function(*arguments)) for tag, arguments in calls)
            return
        running: dict[Future[Result], Tag] = {}

        def finished() -> Iterator[tuple[Tag, Result]]:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()

        try:
            for tag, arguments in calls:
                running[self._started().submit(function, *arguments)] = tag
                if len(running) >= _AHEAD * (self._count or 1):
                    yield from finished()
            while running:
                yield from finished()
        except BrokenExecutor as error:
            raise EnvironmentFault(
                "A worker process was killed, perhaps for lack of memory. Run the same command "
                "again, with fewer --workers if it recurs: finished work is cached."
            ) from error

    def _started(self) -> Any:
        if self._pool is None:
            # Unlike multiprocessing, loky does not run the caller's script again in each worker.
            import loky

            self._count = self._count or loky.cpu_count()
            self._pool = loky.ProcessPoolExecutor(
                self._count, initializer=_serve, initargs=(os.getpid(),)
            )
        return self._pool


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def leave(*_: object) -> None:
        import atexit

        atexit._run_exitfuncs()
        os._exit(1)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
