"""The process that forks a child for each job, and kills the child that overruns."""

import gc
import marshal
import mmap
import os
import resource
import select
import struct
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from scg.execution.sandbox import child, confinement, scripts, watching

# job size; whether each test gets a process; CPU seconds for loading, for a test and for the job
REQUEST = struct.Struct("Q?ddd")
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
_PRELOADED = ("bisect", "collections", "copy", "functools", "heapq", "itertools", "math", "re")


def main(control: int, memory: int) -> None:
    watching.heed_signals()
    with open(control, "rb", closefd=False) as stream:
        config = marshal.loads(stream.read(int.from_bytes(stream.read(4), "big")))
    channel = mmap.mmap(memory, CHANNEL_BYTES)
    _close_copies(memory)
    enter, confine = _prepare(config)
    os.write(control, READY)
    while request := os.read(control, REQUEST.size):
        size, forks, load, per_test, per_job = REQUEST.unpack(request)
        heard, told = os.pipe()
        pid = os.fork()
        if pid == 0:
            try:
                os.close(control)
                os.close(heard)
                enter()
                if not forks:
                    confine()
                os.write(told, b"k")
                if forks:
                    scripts.run_job(channel, size, confine, told, per_test, per_job)
                else:
                    child.run_job(channel, size)
            finally:
                os._exit(0)
        os.close(told)
        slack = _SUPERVISOR_SLACK if forks else 1
        limits = load * slack, per_test * slack, per_job * slack
        try:
            ending, idle = _watch(pid, heard, control, channel, size, *limits)
            reached = _end_of_results(channel, size) if ending else -1
        finally:
            kill(pid)
            _, status, usage = os.wait4(pid, 0)
        if not os.read(heard, 1):
            ending = NOT_CONFINED
        os.close(heard)
        seconds = usage.ru_utime + usage.ru_stime
        os.write(control, REPLY.pack(ending, status, reached, seconds, idle / slack))


def kill(pid: int) -> None:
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


def _prepare(config: dict[str, Any]) -> tuple[Callable[[], None], Callable[[], None]]:
    """Confine this process. Returns what a child does first, and what precedes untrusted code."""
    for name in (*_PRELOADED, "random", "string", "typing"):
        __import__(name)
    import random
    import site

    site.setquit()
    sys.path[:] = config["path"]
    sys.setrecursionlimit(_RECURSION_LIMIT)
    os.chdir(config["scratch"])
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_NOFILE, 64)
    set_limit(resource.RLIMIT_FSIZE, SCRATCH_BYTES // 4)
    set_limit(resource.RLIMIT_STACK, _STACK_BYTES)
    set_limit(resource.RLIMIT_AS, config["memory"] + CHANNEL_BYTES)

    # Python reseeds `random` in every forked child. Ours must start alike, so that runs repeat.
    steps: list[Callable[[], None]] = [lambda: random.seed(config["seed"])]
    first: list[Callable[[], None]] = []
    if sys.platform == "linux":
        first.append(confinement.die_with_parent)
        steps.append(confinement.die_with_parent)
    if config["filters"]:
        confinement.drop_privileges()
        if config["landlock"]:
            confinement.restrict_files(config["readable"], config["scratch"])
        own, stricter = config["filters"]
        confinement.filter_loader(own)()
        steps.append(confinement.filter_loader(stricter))
    else:
        first.append(os.setpgrp)
    os.dup2(1, 2)  # from here on, nothing that is printed is kept
    child.rehearse()
    gc.freeze()
    return partial(_each, first), partial(_each, steps)


def _each(steps: list[Callable[[], None]]) -> None:
    for step in steps:
        step()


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
    clock = watching.Clock(pid)
    while not (ready := events.poll(watching.TICK_MS)):
        clock.tick()
        end = _end_of_results(channel, position)
        if end != position:
            position, allowed = end, per_test
            clock.start_test()
        if (
            clock.overran(allowed)
            or clock.total > per_job
            or clock.idle > per_job * watching.IDLE_SLACK
        ):
            return TIMED_OUT, clock.idle
        if scratch_is_full():
            return SCRATCH_FULL, clock.idle
    if any(descriptor == control for descriptor, _ in ready):
        raise SystemExit  # the caller is gone
    return ENDED, clock.idle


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
