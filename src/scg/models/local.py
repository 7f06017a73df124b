"""`hf:NAME_OR_FOLDER`: a model run in this process, with the waiting threads' requests batched."""

import os
import queue
import threading
import time
from concurrent.futures import Future
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from scg.errors import InputError
from scg.models.protocol import Request, Response

if TYPE_CHECKING:
    from scg.models.weights import Weights

_GATHER = 0.05  # seconds for the threads that were just answered to come back with more


class LocalModel:
    def __init__(self, name: str) -> None:
        folder = Path(os.path.expanduser(name))
        if folder.is_dir():
            self._source = str(folder.resolve())
            # Training again into the same folder makes another model.
            files = [(f.name, f.stat()) for f in sorted(folder.iterdir()) if f.is_file()]
            stamps = [(file, stat.st_size, stat.st_mtime_ns) for file, stat in files]
            self.identity = f"hf:{self._source} {stamps}"
        elif name.startswith(("/", ".", "~")):
            raise InputError(f"hf:{name} names no folder. Give the one that holds config.json.")
        else:
            self._source = name
            self.identity = f"hf:{name}"
        self._weights: Weights | None = None
        self._waiting: queue.SimpleQueue[tuple[Request, Future[Response]]] = queue.SimpleQueue()
        self._turn = threading.Condition()
        self._busy = False

    def complete(self, request: Request) -> Response:
        answer: Future[Response] = Future()
        self._waiting.put((request, answer))
        # Whichever thread finds the model idle runs a batch for all that wait.
        while True:
            with self._turn:
                self._turn.wait_for(lambda: answer.done() or not self._busy)
                if answer.done():
                    return answer.result()
                self._busy = True
            try:
                self._run_batch()
            finally:
                with self._turn:
                    self._busy = False
                    self._turn.notify_all()

    def _run_batch(self) -> None:
        if self._weights is None:
            # Only now, so that a run whose replies are all cached never loads PyTorch.
            from scg.models.weights import Weights

            self._weights = Weights(self._source)
        time.sleep(_GATHER)
        batch: list[tuple[Request, Future[Response]]] = []
        rows = self._weights.rows
        while sum(request.n for request, _ in batch) < rows and not self._waiting.empty():
            request, answer = self._waiting.get()
            try:
                self._weights.check(request)
            except Exception as error:  # it belongs to the thread that asked
                answer.set_exception(error)
                continue
            # Not cut to the room that is left, or its replies would depend on the threads' timing.
            batch.append((msgspec.structs.replace(request, n=min(request.n, rows)), answer))
        if not batch:
            return
        try:
            responses = self._weights.run([request for request, _ in batch])
        except BaseException as error:  # nobody may be left waiting
            for _, answer in batch:
                answer.set_exception(error)
            if not isinstance(error, Exception):
                raise
        else:
            for (_, answer), response in zip(batch, responses, strict=True):
                answer.set_result(response)
