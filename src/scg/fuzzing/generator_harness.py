"""Runs in the sandbox: a problem's `generator`, once for each seed.

A line is the encoded pair (whether the value can only be a lone argument, the value).
"""

import inspect
import random
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from scg.execution.sandbox.child import Loader
from scg.fuzzing.provider import stand_in
from scg.fuzzing.steps import StepLimit
from scg.values.encoding import encode
from scg.values.objects import KEYWORDS, Object

_STEPS = 200_000
_ALPHABETS = (range(256), range(256), range(32, 127), (0, 1, 2, 3, 5, 8, 127, 128, 254, 255))


class _Called(BaseException):
    """Ends a harness at its first call, and passes through its `except Exception`."""


class Generator:
    def __init__(
        self, loader: Loader, function: Callable[..., Any], form: Any, atheris: ModuleType
    ) -> None:
        self._namespace, self._entry, self._function = loader.namespace, loader.entry, function
        self._signature = inspect.signature(function)
        self._provider, self._takes = atheris.FuzzedDataProvider, form["takes"]
        self._under_test = self._record if form["calls"] else function
        self._calls: list[bytes] = []
        self._value = loader.value
        scope = {"FuzzedDataProvider": self._provider, "atheris": atheris, "random": random}
        scope |= {**loader.namespace, self._entry: self._under_test}
        self._steps = StepLimit(scope, loader.namespace)
        code = compile(form["source"], "<generator>", "exec", dont_inherit=True)
        self._beside_stand_in(exec, code, scope)
        scope[self._entry] = self._under_test  # a harness may hold its own copy of the function
        self._generator = scope[form["name"]]

    def make(self, rng: random.Random, data: Callable[[], bytes]) -> tuple[bool, Any] | None:
        """Whether the value can only be a lone argument, and the value. None if it gave none."""
        given: list[Any] = []
        if self._takes == "random":
            given = [rng]
        elif self._takes != "nothing":
            given = [data() if self._takes == "bytes" else self._provider(data())]
        self._calls.clear()
        self._steps.grant(_STEPS)
        value = None
        try:
            with suppress(_Called):
                value = self._beside_stand_in(self._generator, *given)
        except Exception:
            if not self._steps.left():
                raise TimeoutError(f"it took over {_STEPS:,} loop rounds and calls") from None
            if not self._calls:
                raise
        if self._calls:
            return False, self._value(self._calls[0])
        if value is None or (self._under_test is not self._function and type(value) is int):
            return None  # libFuzzer's harnesses return -1 or 0 for bytes that they cannot use
        return self._read(value)

    def _beside_stand_in(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """So that a harness that imports the function from `solution` is recorded too."""
        self._namespace[self._entry] = self._under_test
        try:
            return action(*arguments)
        finally:
            self._namespace[self._entry] = self._function

    def _record(self, *arguments: Any, **keywords: Any) -> None:
        bound = self._signature.bind(*arguments, **keywords)
        named = (Object(KEYWORDS, bound.kwargs),) if bound.kwargs else ()
        self._calls.append(encode(bound.args + named))
        raise _Called

    def _read(self, value: Any) -> tuple[bool, Any]:
        if type(value) is tuple and self._fits(value):
            return False, value
        if self._fits((value,)):
            return True, value
        if isinstance(value, list | tuple) and self._fits(value):
            return False, tuple(value)
        raise TypeError(
            f"it returned {value!r:.60}, which is not a tuple of arguments for "
            f"{self._entry}({', '.join(self._signature.parameters)})"
        )

    def _fits(self, arguments: Any) -> bool:
        try:
            self._signature.bind(*arguments)
        except TypeError:
            return False
        return True


def random_bytes(rng: random.Random) -> bytes:
    """Of many lengths and kinds, as no coverage steers them. Built on `random()`, as `Rng` is."""
    draw = rng.random
    alphabet = _ALPHABETS[int(draw() * len(_ALPHABETS))]
    length = int(draw() * (16, 64, 256, 512)[int(draw() * 4)])
    return bytes([alphabet[int(draw() * len(alphabet))] for _ in range(length)])


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[str]], bytes]:
    StepLimit(loader.namespace)
    no_input = b"!G" + encode(f"it gave no input: it must {options['duty']}")
    generator = Generator(loader, loader.load(), options["form"], stand_in())

    def answer(request: tuple[str]) -> bytes:
        random.seed(f"module {request[0]}")  # for a generator that uses the module's functions
        rng = random.Random(request[0])
        made = generator.make(rng, lambda: random_bytes(rng))
        return no_input if made is None else encode(made)

    return answer
