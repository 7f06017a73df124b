"""A Ray cluster as an executor.

    this process  <- socket pair ->  relay.py, which is Ray's driver  <- Ray ->  node.py

Ray ends its driver when the head node dies, takes over signals and stdout, and reads its settings
once for a whole process. So it gets a process of its own, and the caller's is left as it was.
The relay's parent is keeper.py, which leaves nothing of it behind.
"""

import itertools
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar
from urllib.parse import urlsplit

from scg.errors import EnvironmentFault, InputError, require_extra
from scg.store import source_digest
from scg.workers import node

Result = TypeVar("Result")
# Given a call's arguments, returns what a node runs first. That raises if the node is unfit.
Admission = Callable[[tuple[Any, ...]], Callable[[], None]]

_KEEPER = "from scg.workers.keeper import main; main()"
_ANSWER_SECONDS = 5
_START_SECONDS = 120
_SILENT_SECONDS = 20  # the relay reports the cluster's size every second
_END_SECONDS = 10
_LONGEST_TEMPORARY = 24  # Ray's sockets lie deep in its folder, and their paths hold 107 bytes
_GO_ON = "Run the same command again when the cluster is back: finished work is cached."


class Cluster(Executor):
    """Connects at the first call. At most `most` calls run at once."""

    def __init__(self, address: str, most: int | None, admission: Admission | None) -> None:
        self._address, self._most, self._admission = address, most, admission
        _check(address)
        self.size = 1  # the cluster's CPUs, as last heard
        self._numbers = itertools.count()
        self._futures: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._fault: str | None = None
        self._relay: Connection | None = None
        self._resources = ExitStack()

    def submit(self, fn: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        relay = self._relay or self._start()
        admit = self._admission(args) if self._admission else None
        number, future = next(self._numbers), Future[Result]()
        with self._lock:
            if self._fault:
                future.set_exception(EnvironmentFault(self._fault))
                return future
            self._futures[number] = future
        with suppress(OSError):  # the listener finds out why, and fails the future
            relay.send((number, pickle.dumps((admit, fn, args, kwargs))))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._resources.close()

    def _start(self) -> Connection:
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_TEMPORARY
        folder = tempfile.mkdtemp(prefix="scg-ray-", dir=None if short else "/tmp")
        self._resources.callback(shutil.rmtree, folder, ignore_errors=True)
        self._log = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        relay, theirs = Pipe()
        self._resources.enter_context(relay)
        with theirs:
            arguments = str(theirs.fileno()), str(os.getpid()), folder
            process = subprocess.Popen(
                [sys.executable, "-P", "-c", _KEEPER, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        listener = threading.Thread(target=self._listen, args=(relay,), daemon=True)
        listener.start()
        self._resources.callback(listener.join, _END_SECONDS)
        self._resources.callback(_end, process, relay)
        with suppress(OSError):
            relay.send((*_target(self._address), self._most, source_digest()))
        self._relay = relay
        return relay

    def _listen(self, relay: Connection) -> None:
        fault, patience = "it stopped answering", _START_SECONDS
        try:
            while relay.poll(patience):
                patience = _SILENT_SECONDS
                match relay.recv():
                    case ("size", size):
                        self.size = max(1, size)
                    case ("done", number, answer):
                        node.settle(self._futures.pop(number), answer)
                    case ("fault", fault):
                        break
        except (EOFError, OSError):
            fault = f"Ray's driver ended ({self._last_words()})"
        finally:
            with self._lock:
                self._fault = f"The Ray cluster at {self._address} failed: {fault}. {_GO_ON}"
                for future in self._futures.values():
                    future.set_exception(EnvironmentFault(self._fault))
            _hang_up(relay)

    def _last_words(self) -> str:
        start = max(0, os.fstat(self._log.fileno()).st_size - 400)
        said = os.pread(self._log.fileno(), 400, start).decode(errors="replace")
        return said.strip().rpartition("\n")[2] or "it gave no reason"


def _check(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    place = None if address in ("local", "auto") else _host_and_port(address)
    require_extra("--ray", "ray", "ray")
    try:
        if place:
            socket.create_connection(place, _ANSWER_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise EnvironmentFault(
            f"No Ray cluster answers at {address} ({error}). Give the address that "
            "`ray start --head` printed, or use --ray local."
        ) from error


def _host_and_port(address: str) -> tuple[str, int]:
    with suppress(ValueError):
        parts = urlsplit(f"//{address}")
        if parts.netloc == address and parts.hostname and parts.port:
            return parts.hostname, parts.port
    raise InputError(
        f"--ray is {address!r}. Give the HOST:PORT that `ray start --head` printed, auto or local."
    )


def _target(address: str) -> tuple[str, dict[str, Any]]:
    """The address and the runtime environment. "auto" prefers the cluster that the caller is on."""
    ray = sys.modules.get("ray")
    if address == "auto" and ray is not None and ray.is_initialized():
        context = ray.get_runtime_context()
        return context.gcs_address, dict(context.runtime_env)
    return address, {}


def _hang_up(relay: Connection) -> None:
    """Unlike closing, this wakes a thread that is blocked on the connection."""
    with suppress(OSError), socket.socket(fileno=os.dup(relay.fileno())) as end:
        end.shutdown(socket.SHUT_RDWR)


def _end(process: subprocess.Popen[bytes], relay: Connection) -> None:
    _hang_up(relay)
    try:
        process.wait(_END_SECONDS)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
