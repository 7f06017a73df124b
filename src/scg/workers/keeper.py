"""Runs the relay, and clears up after it when the caller hangs up or dies, or the relay ends.

The keeper leads a session. Ray is never imported here, because it can end its process at any time.
"""

import os
import select
import shutil
import signal
import sys
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from scg.workers import relay

_STOP_SECONDS = 5


def main() -> None:
    caller, parent, folder = Connection(int(sys.argv[1])), int(sys.argv[2]), sys.argv[3]
    os.set_inheritable(caller.fileno(), False)
    if (child := os.fork()) == 0:
        try:
            relay.serve(caller, folder, *caller.recv())
        except BaseException:
            traceback.print_exc()
        os._exit(1)
    events = select.poll()
    events.register(caller, select.POLLHUP)
    while os.getppid() == parent and not events.poll(200):
        if os.waitpid(child, os.WNOHANG)[0]:
            break
    _kill_session()
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)  # for a system without /proc


def _kill_session() -> None:
    """That is the relay and a local cluster. A sandbox has its own, and clears up after itself."""
    deadline = time.monotonic() + _STOP_SECONDS
    while (others := _session()) and time.monotonic() < deadline:
        for pid in others:
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.02)


def _session() -> list[int]:
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, ValueError):
            status = Path("/proc", name, "stat").read_bytes()
            state, _, _, session, *_ = status.rpartition(b")")[2].split()
            if int(session) == os.getpid() != int(name) and state != b"Z":
                found.append(int(name))
    return found
