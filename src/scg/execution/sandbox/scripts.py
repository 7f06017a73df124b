"""Whole programs that read standard input and print. Their outcome is the text that they print.

The child of the zygote compiles the program and imports its libraries, and runs none of it. It
then forks once for each test, and supervises that process as the zygote supervises a child.
Descriptors 0 and 1 are real files, so every way of reading and writing them works.
"""

import atexit
import marshal
import mmap
import os
import select
import sys
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

from scg.execution.sandbox import watching
from scg.execution.sandbox.lines import (
    CRASHED,
    LOADED,
    MOST_RESULT_BYTES,
    NO_ROOM,
    NOT_CONFINED,
    OVER_LIMIT,
    TIMED_OUT,
    Job,
    failure,
    import_early,
    not_compiled,
)
from scg.values.encoding import encode

MOST_PRINTED = 8 << 20
_PRINTED_TOO_MUCH = OVER_LIMIT + encode(f"printed over {MOST_PRINTED >> 20} MB")


class Streams:
    """Two files with no name, as standard input and output."""

    def __init__(self) -> None:
        self.input, self.output = nameless_file(), nameless_file()

    def attach(self) -> None:
        os.dup2(self.input, 0)
        os.dup2(self.output, 1)
        streams = {
            "stdin": open(0, encoding="utf-8", closefd=False),  # noqa: SIM115
            "stdout": open(1, "w", encoding="utf-8", closefd=False),  # noqa: SIM115
        }
        for name, stream in streams.items():
            vars(sys).update({name: stream, f"__{name}__": stream})

    def feed(self, text: str) -> None:
        data = text.encode("utf-8", "surrogatepass")
        os.pwrite(self.input, data, 0)
        os.ftruncate(self.input, len(data))
        os.ftruncate(self.output, 0)
        os.lseek(self.input, 0, os.SEEK_SET)
        os.lseek(self.output, 0, os.SEEK_SET)

    def printed(self) -> str | None:
        """None if it is too much: text that was cut off must never be compared."""
        size = os.fstat(self.output).st_size
        if size > MOST_PRINTED:
            return None
        return os.pread(self.output, size, 0).decode("utf-8", "replace")


def nameless_file() -> int:
    descriptor = os.open(".stream", os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
    os.unlink(".stream")
    return descriptor


def _execute(code: CodeType, namespace: dict[str, Any]) -> None:
    """Run the program, and end as the interpreter would: threads, exit handlers, buffers."""
    try:
        try:
            exec(code, namespace)
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise ChildProcessError(f"the program exited with {stop.code!r}") from None
    finally:
        if threading := sys.modules.get("threading"):
            me = threading.current_thread()
            while running := [t for t in threading.enumerate() if t is not me and not t.daemon]:
                running[0].join()
        atexit._run_exitfuncs()
        for stream in (sys.stdout, sys.__stdout__):
            if stream is not None and hasattr(stream, "flush") and not getattr(stream, "closed", 0):
                stream.flush()
        namespace.clear()  # a file object of the program's own is flushed as it goes


def as_function(code: CodeType, namespace: dict[str, Any]) -> Callable[[str], str]:
    """The program as a function from its input to its output, with no fork.

    Each call has fresh globals, but not fresh modules. That is enough for a reference that is being
    fuzzed, as its results are confirmed by a second run in another order.
    """
    streams, depth = Streams(), sys.getrecursionlimit()
    namespace["__name__"] = "__main__"

    def run(text: str) -> str:
        before = dict(namespace)
        streams.feed(text)
        streams.attach()
        try:
            _execute(code, namespace)
        finally:
            namespace.clear()
            namespace.update(before)
            sys.setrecursionlimit(depth)
        if (printed := streams.printed()) is None:
            raise OSError(27, "the program printed too much")
        return printed

    return run


def run_job(
    channel: mmap.mmap,
    size: int,
    confine: Callable[[], None],
    lifeline: int,
    per_test: float,
    per_job: float,
) -> None:
    """Write a line for each input. `confine` is what a test's process must do before all else.

    The zygote learns of this process's end when `lifeline` closes, so no test may hold it open.
    """

    def enter() -> None:
        os.close(lifeline)
        confine()

    job = Job(*marshal.loads(channel.read(size)))
    try:
        code = compile(job.source, "solution.py", "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        channel.write(not_compiled(error) + b"\n")
        return
    import_early(job.imports)
    atexit._clear()
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__file__"], sys.argv = "solution.py", ["solution.py"]
    streams = Streams()
    streams.feed("")
    streams.attach()
    if sys.platform == "linux":
        channel.madvise(mmap.MADV_DONTFORK)
    channel.write(LOADED + b"\n")

    room = MOST_RESULT_BYTES
    for data in job.inputs:
        streams.feed(marshal.loads(data)[0])
        line, seconds = _test(code, vars(main), streams, enter, min(per_test, per_job))
        if len(line) > MOST_RESULT_BYTES:
            line = _PRINTED_TOO_MUCH
        room -= channel.write(line + b"\n")
        per_job -= seconds
        if line.startswith((TIMED_OUT, OVER_LIMIT, NOT_CONFINED)):
            return
        if room < 0 or per_job <= 0 or os.listdir():  # the next test must not find this one's files
            channel.write(NO_ROOM + b"\n")
            return


def _test(
    code: CodeType,
    namespace: dict[str, Any],
    streams: Streams,
    confine: Callable[[], None],
    limit: float,
) -> tuple[bytes, float]:
    """The outcome of one test, and its CPU seconds."""
    heard, told = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.close(heard)  # or a program that read it would seem never to have been confined
            confine()
            os.write(told, b"k")
            _execute(code, namespace)
        except BaseException as error:
            os.write(told, failure(error))
        finally:
            os._exit(0)
    os.close(told)
    events = select.poll()
    events.register(heard, select.POLLHUP)
    clock, overran = watching.Clock(pid), False
    while not overran and not events.poll(watching.TICK_MS):
        clock.tick()
        overran = clock.overran(limit)
    os.kill(pid, 9)
    _, status, usage = os.wait4(pid, 0)
    said = os.read(heard, 4096)
    os.close(heard)
    printed, exit_code = streams.printed(), os.waitstatus_to_exitcode(status)
    if not said:
        line = NOT_CONFINED
    elif printed is None:
        line = _PRINTED_TOO_MUCH
    elif overran:
        line = watching.timed_out(limit)
    elif said[1:3] in (b"!R", OVER_LIMIT):
        line = said[1:].partition(b"\n")[0].partition(b"\0")[0]
    elif exit_code:
        line = CRASHED + encode(watching.how_it_ended(exit_code))
    else:
        line = encode(printed)
    return line, usage.ru_utime + usage.ru_stime
