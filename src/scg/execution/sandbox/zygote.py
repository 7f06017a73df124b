"""The process that forks a child for each job, and kills the child that overruns."""

import gc
import marshal
import mmap
import os
import resource
import select
import struct
import sys
import time
from collections.abc import Callable
from typing import Any

from scg.execution.sandbox import child, confinement

# job size; CPU seconds for loading, for a test and for the job
REQUEST = struct.Struct("Qddd")
# how it ended; wait status; where the results ended if it was stopped, or -1; CPU and idle seconds
REPLY = struct.Struct("Biidd")
ENDED, TIMED_OUT, SCRATCH_FULL, NOT_CONFINED = range(4)
READY = b"ready"

CHANNEL_BYTES = 128 << 20
SCRATCH_BYTES = 64 << 20
_SCRATCH_ENTRIES = 2000
_RECURSION_LIMIT = 10_000
_STACK_BYTES = 96 << 20
_TICK_MS = 20
# Kernel time varies with the machine's state, and waiting with its load, so both get slack.
_KERNEL_SLACK, IDLE_SLACK = 8, 5
_PRELOADED = ("bisect", "collections", "copy", "functools", "heapq", "itertools", "math", "re")


def main(control: int, memory: int) -> None:
    with open(control, "rb", closefd=False) as stream:
        config = marshal.loads(stream.read(int.from_bytes(stream.read(4), "big")))
    channel = mmap.mmap(memory, CHANNEL_BYTES)
    _close_copies(memory)
    enter = _prepare(config)
    os.write(control, READY)
    while request := os.read(control, REQUEST.size):
        size, *limits = REQUEST.unpack(request)
        heard, told = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                os.close(control)
                os.close(heard)
                enter()
                os.write(told, b"k")
                child.run_job(channel, size)
            finally:
                os._exit(0)
        os.close(told)
        try:
            ending, idle = _watch(pid, heard, control, channel, size, *limits)
            reached = _end_of_results(channel, size) if ending else -1
        finally:
            _kill(pid)
            _, status, usage = os.wait4(pid, 0)
        if not os.read(heard, 1):
            ending = NOT_CONFINED
        os.close(heard)
        seconds = usage.ru_utime + usage.ru_stime
        os.write(control, REPLY.pack(ending, status, reached, seconds, idle))


def _kill(pid: int) -> None:
    os.kill(pid, 9)
    try:
        os.kill(-pid, 9)  # only a child without a sandbox has a group, and can have forked
    except (ProcessLookupError, PermissionError):
        return


def _close_copies(memory: int) -> None:
    """Close the channel's descriptor and mmap's copy: with either a child could resize it."""
    identity = os.fstat(memory)
    for descriptor in range(3, memory + 16):
        try:
            if os.path.samestat(os.fstat(descriptor), identity):
                os.close(descriptor)
        except OSError:
            continue


def _prepare(config: dict[str, Any]) -> Callable[[], None]:
    """Confine this process, and return what each child must do to confine itself further."""
    for name in (*_PRELOADED, "random", "string", "typing"):
        __import__(name)
    import random
    import site

    site.setquit()
    sys.path[:] = config["path"]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    os.chdir(config["scratch"])
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_NOFILE, 64)
    _limit(resource.RLIMIT_FSIZE, SCRATCH_BYTES // 4)
    _limit(resource.RLIMIT_STACK, _STACK_BYTES)
    _limit(resource.RLIMIT_AS, config["memory"] + CHANNEL_BYTES)

    # Python reseeds `random` in every forked child. Ours must start alike, so that runs repeat.
    steps: list[Callable[[], None]] = [lambda: random.seed(config["seed"])]
    if sys.platform == "linux":
        steps.append(confinement.die_with_parent)
    if config["filters"]:
        confinement.drop_privileges()
        if config["landlock"]:
            confinement.restrict_files(config["readable"], config["scratch"])
        own, stricter = config["filters"]
        confinement.filter_loader(own)()
        steps.append(confinement.filter_loader(stricter))
    else:
        steps.append(os.setpgrp)
    os.dup2(1, 2)  # from here on, nothing that is printed is kept
    child.rehearse()
    gc.freeze()

    def enter() -> None:
        for step in steps:
            step()

    return enter


def _limit(kind: int, value: int) -> None:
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


def _watch(
    pid: int,
    heard: int,
    control: int,
    channel: mmap.mmap,
    position: int,
    allowed: float,
    per_test: float,
    per_job: float,
) -> tuple[int, float]:
    """How the child ended, and how long it idled. Its results growing marks a new test."""
    events = select.poll()
    events.register(heard, select.POLLHUP)
    events.register(control, select.POLLIN)
    began = last = (0.0, 0.0)
    idle = idle_in_all = 0.0
    while not (ready := events.poll(_TICK_MS)):
        user, total = now = _cpu_seconds(pid, last)
        # Counted in ticks, not by the clock, so that a suspended machine times nothing out.
        waited = max(0.0, _TICK_MS / 1000 - (total - last[1]))
        idle, idle_in_all, last = idle + waited, idle_in_all + waited, now
        end = _end_of_results(channel, position)
        if end != position:
            position, began, idle, allowed = end, now, 0.0, per_test
        if (
            user - began[0] > allowed
            or total - began[1] > allowed * _KERNEL_SLACK
            or idle > max(allowed, 1.0) * IDLE_SLACK
            or total > per_job
            or idle_in_all > per_job * IDLE_SLACK
        ):
            return TIMED_OUT, idle_in_all
        if _scratch_is_full():
            return SCRATCH_FULL, idle_in_all
    if any(descriptor == control for descriptor, _ in ready):
        raise SystemExit  # the caller is gone
    return ENDED, idle_in_all


def _cpu_seconds(pid: int, last: tuple[float, float]) -> tuple[float, float]:
    """The child's user time and its whole CPU time. Off Linux, the time that it has lived."""
    if sys.platform != "linux":
        return last[0] + _TICK_MS / 1000, last[1] + _TICK_MS / 1000
    return time.clock_gettime(~pid << 3 | 1), time.clock_gettime(~pid << 3 | 2)


def _scratch_is_full() -> bool:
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
