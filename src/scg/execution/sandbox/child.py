"""What a confined child does: load one program, call it on each input, write a line for each."""

import marshal
import mmap
import os
import sys
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from types import ModuleType
from typing import Any

from scg.execution.sandbox import methods, scripts
from scg.execution.sandbox.imports import FINDER
from scg.execution.sandbox.lines import (
    LOADED,
    MOST_RESULT_BYTES,
    NO_ROOM,
    OVER_LIMIT,
    Job,
    failure,
    import_early,
    not_compiled,
)
from scg.values.encoding import decode_with, encode
from scg.values.objects import KEYWORDS, Object, revive

__all__ = ["Loader", "call", "failure", "preload", "rehearse", "run_job", "warm_up"]

_MODULE = "solution"  # the name of a program that has none of its own
_preloaded: dict[str, ModuleType] = {}


class Loader:
    """The program, as a harness sees it. What is put in `namespace` before `load`, it finds."""

    def __init__(self, job: Job) -> None:
        self.code = compile(job.source, "<solution>", "exec", dont_inherit=True)
        self.entry, self.owner, self.script = job.entry, job.owner, job.script
        self.module = job.module
        if not job.module:
            self._loaded = sys.modules.setdefault(_MODULE, ModuleType(_MODULE))
            vars(self._loaded).update(__untrusted__=True, __package__=job.package or None)
        elif job.source:
            self._loaded = FINDER.overlay(job.module, job.source)

    @cached_property
    def _loaded(self) -> ModuleType:
        module = import_module(self.module)
        # Otherwise two revisions could both be the one installed copy, and seem the same.
        if not FINDER.holds(getattr(module, "__file__", None) or ""):
            raise ImportError(f"the module {self.module!r} is not in the source tree")
        return module

    @property
    def namespace(self) -> dict[str, Any]:
        return vars(self._loaded)

    def load(self) -> Callable[..., Any]:
        if self.module:
            import_module(self.module)
            found: Callable[..., Any] = attrgetter(self.entry)(self._loaded)
            return found
        if self.script:
            return scripts.as_function(self.code, self.namespace)
        if self.owner:
            name, in_place = self.owner
            return methods.load(self.code, self.namespace, name, self.entry, in_place)
        exec(self.code, self.namespace)
        function: Callable[..., Any] | None = self.namespace.get(self.entry)
        if not callable(function):
            raise NameError(f"the program defines no function named {self.entry!r}")
        return function

    def value(self, data: bytes) -> Any:
        """Decode a value, making its objects from the program's own classes."""
        return decode_with(data, self._revive)

    def helper(self, source: str, name: str) -> Callable[..., Any]:
        """The function `name`, or else the last one, that `source` defines beside the program."""
        scope = dict(self.namespace)
        exec(compile(source, f"<{name}>", "exec", dont_inherit=True), scope)
        defined: dict[str, Callable[..., Any]] = {
            key: value
            for key, value in scope.items()
            if getattr(value, "__globals__", None) is scope
        }
        if not defined:
            raise NameError(f"it defines no function; write `def {name}(...)`")
        return defined.get(name) or max(defined.values(), key=lambda f: f.__code__.co_firstlineno)

    def _revive(self, kind: str, state: Any) -> Any:
        return revive(kind, state, self.namespace)


def call(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    last = arguments[-1] if arguments else None
    if type(last) is Object and last.kind == KEYWORDS:
        return function(*arguments[:-1], **last.state)
    return function(*arguments)


def preload(name: str) -> None:
    """Import a harness or a warm-up, before the code under test can take any module's name.

    Our packages' `__init__` files are passed over, as they import what this Python may lack.
    """
    folders = (entry for entry in os.scandir(sys.modules["scg"].__path__[0]) if entry.is_dir())
    paths = {f"scg.{folder.name}": folder.path for folder in folders}
    passed_over = paths.keys() - sys.modules.keys()
    for package in passed_over:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [paths[package]]
    import_module(name)
    _preloaded.update((key, module) for key, module in sys.modules.items() if key[:4] == "scg.")
    for package in passed_over:
        del sys.modules[package]


def _ours(name: str) -> ModuleType:
    return _preloaded.get(name) or import_module(name)


def warm_up(channel: mmap.mmap, size: int) -> bool:
    name, options = marshal.loads(channel.read(size))
    try:
        _ours(name).warm_up(options)
    except BaseException as error:
        _give_up(channel, failure(error))
        return False
    channel.write(LOADED + b"\n")
    return True


def run_job(channel: mmap.mmap, size: int) -> None:
    channel.seek(0)  # a warm parent has read and written here
    job = Job(*marshal.loads(channel.read(size)))
    write, watch = channel.write, job.watch_arguments
    if job.modules:
        FINDER.add_texts(job.modules)
    try:
        loader = Loader(job)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        write(not_compiled(error) + b"\n")
        return
    try:
        if not job.module:  # a package's own imports may have to come in its order
            import_early(job.imports)
        if job.harness:
            answer = _ours(job.harness).build(loader, job.options)
        else:
            function, answer = loader.load(), None
    except BaseException as error:
        _give_up(channel, failure(error))
        return
    write(LOADED + b"\n")

    loads, room = marshal.loads, MOST_RESULT_BYTES
    for data in job.inputs:
        try:
            arguments = loads(data)
            plain = type(arguments) is tuple
            if not plain:
                arguments = loader.value(arguments)
            if answer:
                line = answer(arguments)
            else:
                result = function(*arguments) if plain else call(function, arguments)
                line = encode((result, arguments) if watch else result)
        except BaseException as error:
            line = failure(error)
            if line.startswith(OVER_LIMIT):  # its memory may still be held: start afresh
                _give_up(channel, line)
                return
        if len(line) > MOST_RESULT_BYTES:
            _give_up(channel, OVER_LIMIT + encode(f"returned over {MOST_RESULT_BYTES >> 20} MB"))
            return
        room -= write(line + b"\n")
        if room < 0:
            write(NO_ROOM + b"\n")
            return


def rehearse() -> None:
    """Run a job of our own before any fork, so that no child pays for a first time.

    Python builds its syntax classes at the first `compile`, which takes longer than a whole job.
    """
    source = "from typing import List\ndef f(x: List[int], y: List[float], z: List[str]): return x"
    inputs = [marshal.dumps((x, 0, 0)) for x in (1, "a", [1], (1.5, [True]))] * 30
    job = Job(source, "f", inputs).packed()
    with mmap.mmap(-1, 1 << 16) as channel:
        channel[: len(job)] = job
        run_job(channel, len(job))
    del sys.modules[_MODULE]


def _give_up(channel: mmap.mmap, line: bytes) -> None:
    """Write a last line, when there may be no memory left even to join it to its newline."""
    channel.write(line)
    channel.write(b"\n")
