"""Sharing the model and a few sandboxes among many requests.

A request has a thread of its own, which mostly waits. A sandbox has one too, which keeps it warm.
A request takes a sandbox when it first runs code, and keeps it until it ends or calls the model
again. So no sandbox waits on the model, and judging never wants more cores than there are
sandboxes, which matters: code that waits long enough for a core is timed out.
"""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from msgspec.structs import asdict

from scg.execution.runner import Results, Runner
from scg.models import Model, Request, Response, Usage, bodies
from scg.models.cancellation import Cancellation

T = TypeVar("T")

_SPARE_BYTES = 8 << 20  # some servers do not count thinking against `max_tokens`


class Pool:
    """`open_runner` is None if the gate runs no code."""

    def __init__(
        self,
        model: Model,
        open_runner: Callable[[], Runner] | None,
        *,
        concurrency: int,
        workers: int,
    ) -> None:
        self.model = model
        self.calls = threading.Semaphore(concurrency)
        self.runner: Runner | None = None
        self.sandboxes: queue.SimpleQueue[ThreadPoolExecutor] = queue.SimpleQueue()
        self._threads = [ThreadPoolExecutor(1, "sandbox") for _ in range(workers)]
        if open_runner is not None:
            for thread in self._threads:
                self.runner = thread.submit(open_runner).result()
                self.sandboxes.put(thread)

    def close(self) -> None:
        for thread in self._threads:
            thread.shutdown(cancel_futures=True)


class Lease:
    """One request's use of the pool: the gate is given it as its model, and its `runner`.

    A cancelled lease hangs up on the model. If it is in a queue it stays there, and gives up its
    turn as soon as that comes, so it delays nobody behind it.
    """

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._sandbox: ThreadPoolExecutor | None = None
        self._lock = threading.Lock()
        self.cancellation = Cancellation()
        self.identity = pool.model.identity
        self.runner = pool.runner and _LeasedRunner(**asdict(pool.runner), lease=self)
        self.usage = Usage()
        self.last_used: Literal["model", "sandbox"] | None = None

    def complete(self, request: Request) -> Response:
        tokens = request.n * request.max_tokens
        response = self.call_model(lambda: self._pool.model.complete(request), tokens)
        self.usage += response.usage
        return response

    def call_model(self, call: Callable[[], T], tokens: int = 0) -> T:
        """An answer that is far larger than `tokens` could make it is not read to its end."""
        bodies.answer_limit.set(_SPARE_BYTES + tokens * bodies.TOKEN_BYTES)
        self.release_sandbox()
        self.last_used = "model"
        with self._pool.calls:
            return self.cancellation.run(call)

    def in_sandbox(self, job: Callable[[], T]) -> T:
        self.last_used = "sandbox"
        with self._lock:
            self._sandbox = self._sandbox or self._pool.sandboxes.get()
            running = self._sandbox.submit(self.cancellation.run, job)
        return running.result()

    def release_sandbox(self) -> None:
        with self._lock:
            if self._sandbox is not None:
                self._pool.sandboxes.put(self._sandbox)
                self._sandbox = None


class _LeasedRunner(Runner, frozen=True, kw_only=True):
    lease: Lease

    def run(self, *arguments: Any, **options: Any) -> Results:
        # From its own fields, because a strategy makes a copy with other limits.
        plain = Runner(**{name: getattr(self, name) for name in Runner.__struct_fields__})
        return self.lease.in_sandbox(lambda: plain.run(*arguments, **options))
