"""What a confined child does: load one program, call it on each input, write a line for each."""

import marshal
import mmap
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from scg.execution.sandbox import methods, scripts
from scg.execution.sandbox.lines import (
    LOADED,
    MOST_RESULT_BYTES,
    NO_ROOM,
    OVER_LIMIT,
    failure,
    import_early,
    not_compiled,
)
from scg.values.encoding import decode_with, encode
from scg.values.objects import KEYWORDS, Object, revive

__all__ = ["Importer", "Loader", "call", "failure", "rehearse", "run_job"]

_MODULE = "solution"


class Importer:
    """Imports the modules that came with the job: the program's as source, ours as code."""

    def __init__(self, modules: dict[str, tuple[str | CodeType, bool]]) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=self.modules[name][1])  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        code = self.modules[module.__name__][0]
        if isinstance(code, str):
            vars(module)["__untrusted__"] = True
            code = compile(code, module.__name__, "exec", dont_inherit=True)
        exec(code, vars(module))


class Loader:
    """The program, as a harness sees it."""

    def __init__(
        self, source: str, entry: str, owner: tuple[str, bool] | None, script: bool, package: str
    ) -> None:
        self.code = compile(source, "<solution>", "exec", dont_inherit=True)
        self.entry, self.owner, self.script = entry, owner, script
        self.namespace = vars(sys.modules.setdefault(_MODULE, ModuleType(_MODULE)))
        self.namespace.update(__untrusted__=True, __package__=package or None)

    def load(self) -> Callable[..., Any]:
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


def run_job(channel: mmap.mmap, size: int) -> None:
    job = marshal.loads(channel.read(size))
    source, entry, owner, script, modules, package, imports, watch, harness, options, inputs = job
    write = channel.write
    if modules:
        sys.meta_path.append(Importer(modules))
    try:
        loader = Loader(source, entry, owner, script, package)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        write(not_compiled(error) + b"\n")
        return
    try:
        import_early(imports)
        if harness:
            scope: dict[str, Any] = {"__name__": "harness"}
            exec(harness, scope)
            answer = scope["build"](loader, options)
        else:
            function, answer = loader.load(), None
    except BaseException as error:
        _give_up(channel, failure(error))
        return
    write(LOADED + b"\n")

    loads, room = marshal.loads, MOST_RESULT_BYTES
    for data in inputs:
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
    job = marshal.dumps((source, "f", None, False, {}, "", [], False, None, None, inputs))
    with mmap.mmap(-1, 1 << 16) as channel:
        channel[: len(job)] = job
        run_job(channel, len(job))
    del sys.modules[_MODULE]


def _give_up(channel: mmap.mmap, line: bytes) -> None:
    """Write a last line, when there may be no memory left even to join it to its newline."""
    channel.write(line)
    channel.write(b"\n")
