"""Runs in the sandbox: records the blocks of a program that `tracing` has marked."""

import reprlib
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from types import FrameType, ModuleType
from typing import Any

from scg.execution.sandbox.child import Loader, call
from scg.values.encoding import encode

_MOST_VARIABLES = 12
_WIDTH = 160


class _Enough(BaseException):
    pass


class _Brief(reprlib.Repr):
    """Runs none of the program's code, and shows no address: the same run gives the same text."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring = 3, 60
        self.maxlist = self.maxtuple = self.maxset = self.maxdeque = self.maxdict = 10

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        items = islice(x.items(), self.maxdict if level > 0 else 0)
        shown = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in items]
        return "{" + ", ".join([*shown, "..."] if len(shown) < len(x) else shown) + "}"

    def repr_instance(self, x: Any, level: int) -> str:
        kind = type(x)
        plain = x is None or kind in (bool, float, complex, bytes, range)
        if plain or kind.__module__ in ("fractions", "decimal", "datetime"):
            return repr(x)
        for base in (dict, list, tuple, set):
            if isinstance(x, base):
                return self.repr1(base(x), level)
        fields = getattr(x, "__dict__", None)
        return kind.__name__ + self.repr_dict(fields, level) if fields else f"<{kind.__name__}>"

    def text(self, value: Any) -> str:
        try:
            text = self.repr(value)
        except Exception:  # such as an integer too long to print
            return f"<{type(value).__name__}>"
        return text if len(text) <= _WIDTH else text[:_WIDTH] + "..."


class _Block:
    def __init__(self, recorder: "_Recorder", number: int, frame: FrameType) -> None:
        self._recorder, self._frame = recorder, frame
        self.event: list[Any] = [number, recorder.variables(frame), None, None]

    def __enter__(self) -> None:
        pass

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        result, self._recorder.result = self._recorder.result, None
        if error in (None, SystemExit):
            self.finish(result)

    def finish(self, result: str | None) -> None:
        self.event[2:] = self._recorder.variables(self._frame), result


class _Loop:
    """Only the first and the last rounds are ever held."""

    def __init__(self, kept: int) -> None:
        self.first: list[list[Any]] = []
        self.last: deque[list[Any]] = deque(maxlen=kept)
        self.rounds = 0


class _Recorder:
    def __init__(self, names: set[str], rounds: int, most: int) -> None:
        self._names, self._kept, self._most, self._brief = names, rounds, most, _Brief()
        self.result: str | None = None
        self.start()

    def start(self) -> None:
        self.events: list[Any] = []
        self.left = self._most
        self._loops: list[_Loop] = []

    def variables(self, frame: FrameType) -> dict[str, str]:
        shown = [
            (name, value)
            for name, value in frame.f_locals.items()
            if name in self._names and not (callable(value) or isinstance(value, ModuleType))
        ]
        return {name: self._brief.text(value) for name, value in shown[-_MOST_VARIABLES:]}

    def enter(self, number: int) -> _Block:
        self.left -= 1
        if self.left < 0:
            raise _Enough
        block = _Block(self, number, sys._getframe(1))
        self.events.append(block.event)
        return block

    def decides(self, block: _Block, value: object) -> bool:
        truth = bool(value)
        block.finish(str(truth))
        return truth

    def returns(self, value: Any) -> Any:
        self.result = self._brief.text(value)
        return value

    def next_round(self) -> None:
        loop, self.events = self._loops[-1], []
        (loop.first if loop.rounds < self._kept else loop.last).append(self.events)
        loop.rounds += 1

    @contextmanager
    def loop(self) -> Iterator[None]:
        outer, loop = self.events, _Loop(self._kept)
        self._loops.append(loop)
        try:
            yield
        finally:
            self._loops.pop()
            outer += [event for events in loop.first for event in events]
            if cut := loop.rounds - len(loop.first) - len(loop.last):
                outer.append(f"{cut} of the loop's {loop.rounds} rounds are left out")
            outer += [event for events in loop.last for event in events]
            self.events = outer


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    recorder = loader.namespace["__trace__"] = _Recorder(**options)
    function = loader.load()

    def record(arguments: tuple[Any, ...]) -> bytes:
        recorder.start()
        # How the call ends is known from the plain run.
        with suppress(BaseException):
            call(function, arguments)
        if recorder.left < 0:
            recorder.events.append(f"stopped here, still running after {options['most']} blocks")
        return encode(recorder.events)

    return record
