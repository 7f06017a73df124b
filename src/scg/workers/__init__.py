"""Spreading calls over processes or a cluster, a few at a time so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from typing import Any, NamedTuple, Self, TypeVar

from scg.errors import EnvironmentFault, InputError
from scg.workers.cluster import Admission, Cluster
from scg.workers.processes import Processes

__all__ = ["Workers"]

Tag = TypeVar("Tag")
Result = TypeVar("Result")

_AHEAD = 4  # calls queued for each worker
_MOST_LOSSES = 3  # of one call. It may be what gets its worker killed.


class _Call(NamedTuple):
    tag: Any
    arguments: tuple[Any, ...]
    losses: int = 0


class Workers:
    """One worker means this process. More, or the cluster at `ray`, start at the first call.

    A call whose worker dies is made again, so it must have no effect but its result.
    """

    def __init__(
        self, count: int | None = None, ray: str | None = None, admission: Admission | None = None
    ) -> None:
        if count is not None and count < 1:
            raise InputError(f"--workers is {count}. Give 1 or more.")
        self._pool: Cluster | Processes | None = None
        if ray is not None:
            self._pool = Cluster(ray, count, admission)
        elif count != 1:
            self._pool = Processes(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=error is not None)

    def map(
        self, function: Callable[..., Result], calls: Iterable[tuple[Tag, tuple[Any, ...]]]
    ) -> Iterator[tuple[Tag, Result]]:
        """Yield (tag, function(*arguments)) for each (tag, arguments), as they finish."""
        pool = self._pool
        if pool is None:
            yield from ((tag, function(*arguments)) for tag, arguments in calls)
            return
        running: dict[Future[Result], _Call] = {}

        def submit(call: _Call) -> None:
            running[pool.submit(function, *call.arguments)] = call

        def finished() -> Iterator[tuple[Tag, Result]]:
            done = wait(running, return_when=FIRST_COMPLETED).done
            # Results come first, so that a failure beside them does not lose them.
            for future in sorted(done, key=lambda future: future.exception() is not None):
                call = running.pop(future)
                if not isinstance(future.exception(), BrokenExecutor):
                    yield call.tag, future.result()
                elif call.losses < _MOST_LOSSES:
                    submit(call._replace(losses=call.losses + 1))
                else:
                    raise EnvironmentFault(
                        "A worker process was killed, perhaps for lack of memory. Run the same "
                        "command again, with fewer --workers if it recurs: finished work is cached."
                    ) from future.exception()

        for tag, arguments in calls:
            submit(_Call(tag, arguments))
            while len(running) >= _AHEAD * pool.size:
                yield from finished()
        while running:
            yield from finished()
