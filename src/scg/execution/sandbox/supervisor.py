"""Starting a supervising process in a folder of its own, and leaving nothing of either."""

import os
import signal
import socket
import subprocess
import tempfile
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from scg.errors import EnvironmentFault
from scg.execution.sandbox import backends, zygote
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.interpreter import Interpreter
from scg.execution.sandbox.lines import framed
from scg.execution.sandbox.temporary import require_room, temporary_folder

_START_SECONDS = 60
_END_SECONDS = 10
# The zygote ends when its caller does, but may not remove its own folder. So a shell waits for it,
# outside the sandbox, and nothing is left even if the caller was killed.
_JANITOR = """
"$@"
cd / && command -p rmdir "$0" || { command -p chmod -R u+rwx "$0"; command -p rm -rf "$0"; }
"""


class Plan(NamedTuple):
    module: str  # its `main` is given the socket, and then `descriptors`
    scratch: str
    config: dict[str, Any]
    descriptors: Sequence[int] = ()
    visible: Sequence[str] = ()


class Supervisor(ABC):
    """The caller's end of a zygote or a launcher."""

    def __init__(self, backend: Backend, python: Interpreter, seed: int) -> None:
        self._backend, self._python, self._seed = backend, python, seed
        self._start()

    @abstractmethod
    def _plan(self, folder: str, resources: ExitStack) -> Plan: ...

    @contextmanager
    def _talking(self) -> Iterator[None]:
        """Start the process again if it was closed, and close it if the exchange is cut short."""
        if not self.close.alive:
            self._start()
        try:
            require_room(self._scratch)
            yield
            if is_empty(self._scratch):  # or the program itself may have filled the disk
                require_room(self._scratch)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise EnvironmentFault(
                    f"The sandbox failed: {error}. No verdict was taken from it. "
                    "Run again to go on, or try `scg doctor`."
                ) from error
            raise

    def _start(self) -> None:
        resources = ExitStack()
        self.close = weakref.finalize(self, _release, resources, os.getpid())
        try:
            self._launch(resources)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError):
                raise EnvironmentFault(f"the sandbox did not start: {error}") from error
            raise

    def _launch(self, resources: ExitStack) -> None:
        _fill_closed_streams()
        folder = temporary_folder(resources)
        plan = self._plan(folder, resources)
        self._scratch = plan.scratch
        self._control, theirs = socket.socketpair()
        resources.enter_context(self._control)
        with theirs, tempfile.TemporaryFile() as complaints:
            descriptors = [theirs.fileno(), *plan.descriptors]
            command = backends.command(
                self._backend, self._python, plan.scratch, plan.module, descriptors, plan.visible
            )
            process = subprocess.Popen(
                ["/bin/sh", "-c", _JANITOR, folder, *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                env=backends.environment(plan.scratch, self._seed),
                cwd=plan.scratch,
                pass_fds=descriptors,
                start_new_session=True,
            )
            resources.callback(_end, process, self._control)
            theirs.close()
            self._control.settimeout(_START_SECONDS)
            with suppress(OSError):
                self._control.sendall(framed(plan.config))
                if self._control.recv(len(zygote.READY)) == zygote.READY:
                    self._control.settimeout(None)
                    return
            complaints.seek(0)
            said = complaints.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise EnvironmentFault(f"the sandbox did not start: {said or 'it gave no reason'}")


def _fill_closed_streams() -> None:
    """A descriptor that took a closed stream's number would be replaced in the new process."""
    while (spare := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(spare, True)
    os.close(spare)


def is_empty(folder: str) -> bool:
    try:
        return not os.listdir(folder)
    except OSError:  # without a sandbox, a program can remove or lock the folder itself
        return False


def _release(resources: ExitStack, owner: int) -> None:
    if os.getpid() == owner:  # a forked process inherits the duty, but not the zygote
        resources.close()


def _end(process: subprocess.Popen[bytes], control: socket.socket) -> None:
    """Hang up, so that the zygote kills and reaps its child. Killing it would orphan the child."""
    with suppress(OSError):
        control.shutdown(socket.SHUT_RDWR)
    try:
        process.wait(_END_SECONDS)
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
