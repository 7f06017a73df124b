"""The process that forks a child for each job, and kills the child that overruns."""

import gc
import mmap
import os
import random
import select
import shutil
import site
import struct
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from scg.execution.sandbox import child, confinement, scripts, warm_parent, watching
from scg.execution.sandbox.imports import FINDER
from scg.execution.sandbox.lines import LOADED, receive
from scg.execution.sandbox.warm_parent import WarmParent

with suppress(ImportError):  # Windows imports this module, and never runs it
    import resource

# job size; its kind; CPU seconds for loading, for a test and for the job
REQUEST = struct.Struct("QBddd")
# After a warm-up, each job is the warm parent's. A script gets a process for each test.
CALLS, SCRIPT, WARM_UP = range(3)
# how it ended; wait status; where the results ended if it was stopped, or -1; CPU and idle seconds
REPLY = struct.Struct("Biidd")
ENDED, TIMED_OUT, SCRATCH_FULL, NOT_CONFINED = range(4)
READY = b"ready"

CHANNEL_BYTES = 128 << 20
SCRATCH_BYTES = 64 << 20
_SCRATCH_ENTRIES = 2000
_RECURSION_LIMIT = 10_000
_STACK_BYTES = 96 << 20
_SUPERVISOR_SLACK = 4  # a child that forks stops its own tests, and only waits meanwhile


class _Confiner(NamedTuple):
    """How the zygote's descendants give up what only it needs."""

    seed: int
    parent_filter: Callable[[], None] | None
    child_filter: Callable[[], None] | None

    def enter(self, *, as_parent: bool) -> None:
        """The first thing after the zygote's fork."""
        if sys.platform == "linux":
            confinement.die_with_parent()
        if as_parent or not self.child_filter:  # it can fork, so it is killed as a group
            os.setpgid(0, 0)
        if as_parent:
            self._restrict(self.parent_filter)

    def confine_child(self) -> None:
        self._restrict(self.child_filter)

    def _restrict(self, load_filter: Callable[[], None] | None) -> None:
        random.seed(self.seed)  # Python reseeds it at each fork, and runs must repeat
        if sys.platform == "linux":
            confinement.die_with_parent()
        if load_filter:
            load_filter()


def main(control: int, memory: int) -> None:
    watching.heed_signals()
    with open(control, "rb", closefd=False) as stream:
        config = receive(stream)
    channel = mmap.mmap(memory, CHANNEL_BYTES)
    _close_copies(memory)
    zygote = _Zygote(control, channel, _prepare(config))
    os.write(control, READY)
    try:
        while request := os.read(control, REQUEST.size):
            os.write(control, zygote.answer(*REQUEST.unpack(request)))
    finally:
        if zygote.parent:
            _reap(zygote.parent.pid)


class _Zygote:
    def __init__(self, control: int, channel: mmap.mmap, confiner: _Confiner) -> None:
        self._control, self._channel, self._confiner = control, channel, confiner
        self.parent: WarmParent | None = None

    def answer(self, size: int, kind: int, *limits: float) -> bytes:
        if kind == WARM_UP:
            return self._warm_up(size, limits)
        if self.parent:
            pid = self.parent.start_child(size)
            ending, reached, idle = self._watch(
                pid, self.parent.reports, size, limits, select.POLLIN
            )
            status, seconds = self.parent.end_child(pid)
            return REPLY.pack(ending, status, reached, seconds, idle)
        return self._run(size, kind == SCRIPT, limits)

    def _run(self, size: int, is_script: bool, limits: tuple[float, ...]) -> bytes:
        def work(told: int) -> None:
            confine = self._confiner.confine_child
            self._confiner.enter(as_parent=False)
            if not is_script:
                confine()
            os.write(told, b"k")
            if is_script:
                scripts.run_job(self._channel, size, confine, told, *limits[1:])
            else:
                child.run_job(self._channel, size)

        pid, heard = self._fork(work)
        slack = _SUPERVISOR_SLACK if is_script else 1
        try:
            ending, reached, idle = self._watch(pid, heard, size, [s * slack for s in limits])
        finally:
            status, seconds = _reap(pid)
        return REPLY.pack(_if_confined(ending, heard), status, reached, seconds, idle / slack)

    def _warm_up(self, size: int, limits: tuple[float, ...]) -> bytes:
        (their_orders, orders), (reports, their_reports) = os.pipe(), os.pipe()

        def work(told: int) -> None:
            os.close(orders)
            os.close(reports)
            self._confiner.enter(as_parent=True)
            os.write(told, b"k")
            confine = self._confiner.confine_child
            warm_parent.serve(self._channel, size, their_orders, their_reports, told, confine)

        pid, heard = self._fork(work)
        self.parent = WarmParent(pid, orders, reports)
        os.close(their_orders)
        os.close(their_reports)
        ending, reached, idle = self._watch(pid, heard, size, limits)
        status = 0
        if ending != ENDED or self._channel[size : size + len(LOADED)] != LOADED:
            self.parent, (status, _) = None, _reap(pid)
        return REPLY.pack(_if_confined(ending, heard), status, reached, 0.0, idle)

    def _fork(self, work: Callable[[int], None]) -> tuple[int, int]:
        """Returns its id, and a pipe that says that it is confined and closes at its end."""
        heard, told = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                os.close(self._control)
                os.close(heard)
                work(told)
            finally:
                os._exit(0)
        os.close(told)
        return pid, heard

    def _watch(
        self, pid: int, pipe: int, start: int, limits: Sequence[float], event: int = select.POLLHUP
    ) -> tuple[int, int, float]:
        """Wait for the event on the pipe, or for it to close. Results growing marks a new test.

        Returns how it ended, where its results end if it must be stopped, and its idle time.
        """
        allowed, per_test, per_job = limits
        events = select.poll()
        events.register(pipe, event)
        events.register(self._control, select.POLLIN)
        clock, position = watching.Clock(pid), start
        while not (ready := events.poll(watching.TICK_MS)):
            clock.tick()
            end = _end_of_results(self._channel, position)
            if end != position:
                position, allowed = end, per_test
                clock.start_test()
            if (
                clock.overran(allowed)
                or clock.total > per_job
                or clock.idle > per_job * watching.IDLE_SLACK
            ):
                return TIMED_OUT, position, clock.idle
            if scratch_is_full():
                return SCRATCH_FULL, position, clock.idle
        if any(descriptor == self._control for descriptor, _ in ready):
            raise SystemExit  # the caller is gone
        return ENDED, -1, clock.idle


def _if_confined(ending: int, heard: int) -> int:
    said = os.read(heard, 1)
    os.close(heard)
    return ending if said else NOT_CONFINED


def _reap(pid: int) -> tuple[int, float]:
    """Kill a process. Returns its wait status and its CPU seconds."""
    kill(pid)
    _, status, usage = os.wait4(pid, 0)
    return status, usage.ru_utime + usage.ru_stime


def kill(pid: int) -> None:
    os.kill(pid, 9)
    with suppress(ProcessLookupError, PermissionError):
        os.kill(-pid, 9)  # only a process that can fork has a group


def _close_copies(memory: int) -> None:
    """Close the channel's descriptor and mmap's copy: with either a child could resize it."""
    identity = os.fstat(memory)
    for descriptor in range(3, memory + 16):
        try:
            if os.path.samestat(os.fstat(descriptor), identity):
                os.close(descriptor)
        except OSError:
            continue


def _prepare(config: dict[str, Any]) -> _Confiner:
    """Import what children share, and confine this process."""
    site.setquit()
    sys.path[:] = config["path"]
    sys.prefix = sys.exec_prefix = config["prefix"]
    del sys.argv[1:]  # or `argparse` would read ours
    # Modes and times cannot be set here, which would make every `shutil.copy` fail.
    vars(shutil).update(dict.fromkeys(("copymode", "copystat"), lambda *_, **__: None))
    if config["preload"]:
        child.preload(config["preload"])
    sys.setrecursionlimit(_RECURSION_LIMIT)
    os.chdir(config["scratch"])
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_NOFILE, 64)
    set_limit(resource.RLIMIT_FSIZE, SCRATCH_BYTES // 4)
    set_limit(resource.RLIMIT_STACK, _STACK_BYTES)
    set_limit(resource.RLIMIT_AS, config["memory"] + CHANNEL_BYTES)

    confiner = _Confiner(config["seed"], None, None)
    if config["filters"]:
        confinement.confine(
            config["backend"], config["readable"], config["scratch"], listable=config["listable"]
        )
        own, *stricter = map(confinement.filter_loader, config["filters"])
        own()
        confiner = _Confiner(config["seed"], *stricter)
    # Landlock shows files that it will not open. scikit-learn reads /proc if it seems to be there.
    exists = os.path.exists
    vars(os.path)["exists"] = lambda path: not str(path).startswith("/proc/") and exists(path)
    for folder in config["sites"]:  # only now, as `.pth` files may hold code
        site.addsitedir(folder)
    child.rehearse()
    if config["roots"]:
        FINDER.add_snapshot(config["roots"])
    os.dup2(1, 2)  # from here on, nothing that is printed is kept
    gc.freeze()
    return confiner


def set_limit(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    try:
        resource.setrlimit(kind, (value, value))
    except (ValueError, OSError):
        if sys.platform == "linux":  # macOS refuses the limits on memory
            raise


def _end_of_results(channel: mmap.mmap, start: int) -> int:
    end = channel.find(b"\0", start)
    return CHANNEL_BYTES if end < 0 else end


def scratch_is_full() -> bool:
    size = entries = 0
    folders = ["."]
    while folders:
        try:
            with os.scandir(folders.pop()) as listing:
                for entry in listing:
                    size, entries = size + entry.stat(follow_symlinks=False).st_size, entries + 1
                    if size > SCRATCH_BYTES or entries > _SCRATCH_ENTRIES:
                        return True
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except FileNotFoundError:
            continue
        except OSError:
            return True  # a folder that cannot be listed could hide any amount
    return False
