"""Worker processes on this machine."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from functools import cached_property
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

Result = TypeVar("Result")


class Processes(Executor):
    """When one is killed, the calls under way end in `BrokenExecutor`. The next starts anew."""

    def __init__(self, count: int | None) -> None:
        self._count = count
        self._pool: Executor | None = None

    @cached_property
    def size(self) -> int:
        import loky

        return self._count or int(loky.cpu_count())

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        if self._pool is not None:
            with suppress(BrokenExecutor):
                return self._pool.submit(fn, *args, **kwargs)
            self.shutdown(cancel_futures=True)
        # Unlike multiprocessing, loky does not run the caller's script again in each worker.
        import loky

        self._heard, self._stop = Pipe(duplex=False)
        pool: Executor = loky.ProcessPoolExecutor(
            self.size, initializer=_serve, initargs=(os.getpid(), self._heard)
        )
        self._pool = pool
        return pool.submit(fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            pool, self._pool = self._pool, None
            with self._heard, self._stop:
                if cancel_futures:
                    # Told to stop, they clean up their sandboxes, which they could not if killed.
                    self._stop.send_bytes(b"")
                pool.shutdown(wait)


def _serve(parent: int, stop: Connection) -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""

    def leave(*_: object) -> None:
        import atexit

        atexit._run_exitfuncs()
        os._exit(1)

    def watch() -> None:
        while os.getppid() == parent and not stop.poll(0.5):
            pass
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, leave)
    threading.Thread(target=watch, daemon=True).start()
