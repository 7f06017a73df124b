"""The harness that runs cases, and the warm-up that imports the code under test for it.

A line has two parts. The second is the outcome, which is compared: a dict from each (position of a
call, part) to what was seen there. The first is feedback, which only guides the search.
"""

from __future__ import annotations

import ast
import builtins
import copy
import dis
import inspect
import io
import math
import operator
import os
import random
import re
import shutil
import sys
import time
import zlib
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from importlib import import_module
from itertools import count
from types import CodeType
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside import clock, names
from scg.cases.inside.observing import MOST_ITEMS, RAISES, Observer, raised
from scg.execution.reversal_harness import BACKWARDS, SetReverser, backwards
from scg.execution.sandbox.imports import FINDER
from scg.execution.sandbox.lines import failure
from scg.execution.tracing import Instrumenter, Mark, Marker, Tracer
from scg.values.encoding import decode, encode
from scg.values.objects import ITERATOR, Object, revive
from scg.values.parsing import deep_recursion

# The parts of an outcome. An argument that a call changed has its own key as the part.
RESULT, PRINTED, MESSAGE, FILES = "<result>", "<printed>", "<message>", "<files>"
NOT_CALLED = Object("scg.not called", None)  # an argument could not be made
OUT_OF_STEPS, BREAKS_CONTRACT = b'!W"did not finish"', b'!I"breaks the contract"'
SKIPPED = b'!N"was not run"'
TOO_LARGE = b'!B"has a result that is too large"'

# In place of the name of a result's class. After the first come the functions attached to it.
FUNCTION, DECORATOR = "()", "(f)"

TRACER = Tracer(vars(builtins))
MARKS: list[Mark] = []
BRANCHES: list[list[int]] = []  # of each function
IMPORT_FAILURES: dict[str, bytes] = {}

_LARGEST = 1 << 17
_ONE_IN = 8  # of the cases that show nothing new report their operands
_ADDRESS = re.compile(rb"(?<=at )0x[0-9a-f]{6,}")
_FUNCTION_NAME = re.compile(r"f|fn|\w*(func|function|method|wrapped)")
_STEPS_A_SLEEP, _STEPS_AN_IMPORT = 20, 10_000_000
_unseeded: list[random.Random] = []
_at_import: set[int] = set()


def warm_up(options: dict[str, Any]) -> None:
    """Import `modules`, instrumented. `lines` and `words` say which statements get marks."""
    names.ROOTS[:], folder = FINDER.roots, os.path.join(options["folder"], "")
    names.ALIASES.update(options["aliases"])
    words, is_warm = set(options["words"]), False

    def compiler(source: str, path: str, _module: str) -> CodeType:
        tree, file = ast.parse(source, path), path.removeprefix(folder)
        if not is_warm:
            Marker(MARKS, file, options["lines"].get(file, ()), words).mark(tree)
        if options["backwards"]:
            with deep_recursion():
                tree = SetReverser().visit(tree)
        if options.get("later"):
            with deep_recursion():
                tree = clock.ClockMover().visit(tree)
        # Probes are numbered from the file's name, so that a late import gets the same numbers.
        instrumenter = Instrumenter(zlib.crc32(file.encode()) << 20, operands=True)
        instrumenter.counted = True
        tree = instrumenter.rewrite(tree)
        BRANCHES.extend(instrumenter.by_function)
        with deep_recursion():
            return compile(tree, path, "exec", dont_inherit=True)

    if options.get("traced", True):
        FINDER.compiler = compiler
    vars(builtins).update({BACKWARDS: backwards, clock.LATER: clock.later})
    tame_time_and_chance()
    for module in (*options["modules"], *options.get("late", ())):
        TRACER.start(_STEPS_AN_IMPORT)  # a script without a guard may never end
        try:
            import_module(module)
        except BaseException as error:
            IMPORT_FAILURES[module] = failure(error)
    TRACER.start()
    _at_import.update(TRACER.marks)
    is_warm = True


def tame_time_and_chance() -> None:
    """Waiting costs steps and no time, and each job can seed the generators made at import."""
    import asyncio  # only the sandbox needs it, and it is large

    real_sleep, real_seed = asyncio.sleep, random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None:
            _unseeded.append(self)
        real_seed(self, a, version)

    vars(time)["sleep"] = lambda _seconds: TRACER.spend(_STEPS_A_SLEEP)
    vars(asyncio)["sleep"] = lambda _delay, result=None: real_sleep(0, result)
    random.Random.seed = seed  # type: ignore[method-assign]


def build(loader: Any, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    if not options:
        return lambda _: encode(([*map(tuple, MARKS)], sorted(_at_import), IMPORT_FAILURES))
    if loader.module:  # a candidate, which is laid over that module
        import_module(loader.module)
    # Each job has a seed of its own, so that what rests on chance differs even from itself.
    random.seed(options["seed"])
    for generator in _unseeded:
        generator.seed(options["seed"])
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(options["seed"] % 2**32)
    if options.get("forwards"):  # another hash and then a reversal may give the first order again
        vars(builtins)[BACKWARDS] = lambda iterable: iterable
    known, learns = set(options["known"] or ()), options["known"] is not None
    turns, hangs = count(), 0
    places = [os.fsencode(path) for path in (os.getcwd(), *names.ROOTS)]

    def answer(request: tuple[Any, ...]) -> bytes:
        nonlocal hangs
        if hangs == options["hangs"]:
            return SKIPPED
        (data,) = request
        run = _Run(options)
        TRACER.start(options["steps"])
        is_valid = run.play(decode(data))
        steps = TRACER.stop()
        hangs += steps is None
        if not is_valid or steps is None:
            return OUT_OF_STEPS if is_valid else BREAKS_CONTRACT
        outcome = _ADDRESS.sub(b"0x...", encode(run.outcome))
        if len(outcome) > _LARGEST:
            return TOO_LARGE
        for place in places:  # each side has folders of its own
            outcome = outcome.replace(place, b"...")
        if loader.module:
            return outcome
        new, operands = [*TRACER.hits] if options["branches"] else [], []
        if learns:
            # The first case that returns after a branch is worth keeping, though another raised.
            features = (0, *TRACER.features())  # 0 stands for code that has no branch
            new = [*{2 * feature + run.returned for feature in features} - known]
            known.update(new)
            operands = TRACER.operands() if new or next(turns) % _ONE_IN == 0 else []
        marks = [[*run.entered], [*run.marks]]
        return encode([steps, new, *marks, run.notes, run.opaque, operands]) + b"\t" + outcome

    return answer


class _Run:
    """One case."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.outcome: dict[tuple[int, Any], Any] = {}
        # For each call: how it ended, and the class of its result or the text of its exception.
        self.notes: list[list[str]] = []
        self.entered: set[int] = set()
        self.marks: set[int] = set()
        self.returned, self.opaque = False, ""
        self._observer = Observer(TRACER.aside)
        self._results: dict[int, Any] = {}
        self._given: list[tuple[tuple[int, Any], Any, Any]] = []
        self._printed = io.StringIO()
        self._loop: Any = None

    def play(self, case: Case) -> bool:
        """False if the case breaks the contract."""
        sys.stdout = self._printed
        needed = calls.needed(case)
        try:
            for position, step in enumerate(case):
                if not self._step(position, step, is_last_use=position not in needed):
                    return False
            self._look_back(needed)
        finally:
            if self._loop:
                self._loop.close()
            if files := _take_files():
                self.outcome[len(case) - 1, FILES] = files
        return True

    def _step(self, position: int, step: Object, *, is_last_use: bool) -> bool:
        callee = calls.callee_of(step)
        is_target = callee in self.options["targets"]
        is_target |= callee == ".__call__"  # of a function that the target returned
        try:
            state = {key: self._made(value) for key, value in step.state.items()}
            before = {k: self._observer.glance(v) for k, v in state.items() if _may_change(v)}
        except Exception as fault:
            self.outcome[position, RESULT] = NOT_CALLED
            self.notes.append(["not called", f"{type(fault).__name__}: {fault}"[:300]])
            return True
        if is_target and self.options["contract"] and not self._is_allowed(callee, state):
            return False
        TRACER.marks.clear()
        error = self._call(position, callee, state, is_last_use)
        how = "returned" if error is None else _how_raised(error)
        if error is None:
            self.notes.append([how, _class_name(self._results[position])])
            changeable = (key for key in before if not calls.is_result(step.state[key]))
            self._given += (((position, key), state[key], before[key]) for key in changeable)
        else:
            self.outcome[position, RESULT] = raised(error)
            self.notes.append([how, decode(failure(error)[2:])])
            if self.options["messages"]:
                self.outcome[position, MESSAGE] = self.notes[-1][1].partition(": ")[2]
        if is_target:
            self.returned |= error is None
            self.opaque = self.opaque or self._observer.opaque
            self.entered |= TRACER.marks
        if how != "misused":  # a line that ends in a TypeError, say, has not done its work
            self.marks |= TRACER.marks
        self._observer.opaque = ""
        if printed := self._printed.getvalue():
            self.outcome[position, PRINTED] = printed[:_LARGEST]
            sys.stdout = self._printed = io.StringIO()
        return True

    def _call(
        self, position: int, callee: str, state: dict[Any, Any], is_last_use: bool
    ) -> BaseException | None:
        self._observer.error = None
        try:
            value = self._settled(_invoke(callee, state))
            if self.options.get("scribble") and is_last_use and callee in self.options["targets"]:
                _scribble_on(value)
            seen: Any = self._observer.see(value) if is_last_use else None
        except MemoryError:
            raise
        except BaseException as error:
            return error
        # Whether a generator refuses its arguments when called or when first read is all one.
        is_iterator = type(seen) is Object and seen.kind == ITERATOR and len(seen.state) == 1
        if is_iterator and getattr(seen.state[0], "kind", "") == RAISES:
            return self._observer.error
        self._results[position] = value
        self.outcome[position, RESULT] = seen
        return None

    def _settled(self, value: Any) -> Any:
        """What is got by awaiting a value, or by entering a `contextmanager`."""
        if inspect.isawaitable(value) or isinstance(value, AsyncIterator):
            import asyncio

            self._loop = self._loop or asyncio.new_event_loop()
            return self._loop.run_until_complete(_awaited(value))
        if isinstance(value, AbstractContextManager) and type(value).__module__ == "contextlib":
            with value as entered:
                return entered
        return value

    def _look_back(self, needed: set[int]) -> None:
        """What the calls left: of the objects that they worked on, and of their arguments."""
        for position in sorted(needed & self._results.keys()):
            self.outcome[position, RESULT] = self._observer.see(self._results[position])
        for place, value, before in self._given:
            if (glance := self._observer.glance(value)) != before or hasattr(value, "__next__"):
                self.outcome[place] = self._observer.see(value) if glance == before else glance

    def _made(self, value: Any) -> Any:
        cls = type(value)
        if cls is list or cls is tuple or cls is set or cls is frozenset:
            return cls([self._made(item) for item in value])
        if cls is dict:
            return {self._made(key): self._made(item) for key, item in value.items()}
        if cls is not Object:
            return value
        if calls.is_call(value):
            return _invoke(calls.callee_of(value), self._made(value.state))
        if value.kind == calls.RESULT:
            return self._results[value.state]
        if value.kind == calls.NAME:
            return names.resolve(value.state)
        if value.kind == calls.LAMBDA:
            return eval(_compiled(value.state), {})
        if value.kind == calls.FILE:
            return _write(".", value)
        if value.kind == calls.FOLDER:
            os.makedirs(calls.FOLDER_PATH, exist_ok=True)
            for file in value.state["files"]:
                _write(calls.FOLDER_PATH, file)
            return calls.FOLDER_PATH
        return revive(value.kind, self._made(value.state), {})

    def _is_allowed(self, callee: str, state: dict[Any, Any]) -> bool:
        if callee == ".__call__" or callee[0] in "@=":
            return True
        function = getattr(state[calls.RECEIVER], callee[1:]) if callee[0] == "." else None
        function = function or names.resolve(callee)
        arguments, keywords = calls.spread(state)
        try:
            bound = inspect.signature(function).bind(*arguments, **keywords)
            bound.apply_defaults()
            scope = {**vars(names.resolve(self.options["module"] + ":")), **bound.arguments}
            return bool(eval(_compiled(self.options["contract"]), scope))
        except Exception:
            return False


def _invoke(callee: str, state: dict[Any, Any]) -> Any:
    arguments, keywords = calls.spread(state)
    use, name = callee[0], callee[1:]
    if use == "@":
        return getattr(state[calls.RECEIVER], name) if state else names.resolve(name)
    if use == "=":
        return setattr(state[calls.RECEIVER], name, *arguments)
    if use != ".":
        return names.resolve(callee)(*arguments, **keywords)
    receiver = state[calls.RECEIVER]
    if name in calls.OPERATORS:
        return _operator(name)(receiver, *arguments)
    return (receiver if name == "__call__" else getattr(receiver, name))(*arguments, **keywords)


@cache
def _operator(name: str) -> Any:
    text = calls.OPERATORS[name].format("a", "b", "c")
    scope: dict[str, Any] = {"copy": copy, "math": math, "operator": operator, "os": os}
    is_statement = not isinstance(ast.parse(text).body[0], ast.Expr)
    exec(f"def use(a, b=None, c=None): {text if is_statement else f'return {text}'}", scope)
    return scope["use"]


@cache
def _compiled(expression: str) -> CodeType:
    return compile(expression, "<scg>", "eval")


async def _awaited(value: Any) -> Any:
    if inspect.isawaitable(value):
        return await value
    items = []
    async for item in value:
        items.append(item)
        if len(items) == MOST_ITEMS:
            break
    return iter(items)


def _scribble_on(value: Any, depth: int = 0) -> None:
    """Change a result and the collections in it, as a caller that owns them may."""
    cls = type(value)
    if (cls is list or cls is dict) and depth < 2:
        for item in list(value.values() if cls is dict else value):
            _scribble_on(item, depth + 1)
    if cls is list:
        value.append(None)
    elif cls is dict:
        value[len(value), None] = None
    elif cls is set:
        value.add((len(value), None))


def _may_change(value: Any) -> bool:
    return not (value is None or isinstance(value, int | float | str | bytes) or callable(value))


def _how_raised(error: BaseException) -> str:
    """Whether the code refused its input, failed on it, or was given a type that it cannot use."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last and names.is_own_file((code := last.tb_frame.f_code).co_filename):
        is_raise = dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
        if is_raise and not isinstance(error, AssertionError):
            return "refused"
    return "misused" if isinstance(error, TypeError | AttributeError) else "failed"


def _class_name(value: Any) -> str:
    """The name by which to ask what can be done with a result."""
    cls: type = type(value)
    if names.is_own(cls):
        return _importable_name(cls)
    if not callable(value) or isinstance(value, type):
        return ""
    code = getattr(value, "__code__", None)
    takes_function = (
        code and code.co_argcount == 1 and _FUNCTION_NAME.fullmatch(code.co_varnames[0])
    )
    attached = (
        name for name, each in getattr(value, "__dict__", {}).items() if inspect.isroutine(each)
    )
    return DECORATOR if takes_function else " ".join([FUNCTION, *filter(names.is_public, attached)])


@cache
def _importable_name(cls: type) -> str:
    return names.importable_name(cls) or ""


def _write(folder: str, file: Object) -> str:
    name: str = file.state["name"]
    with open(os.path.join(folder, name), "w", encoding="utf-8", newline="") as stream:
        stream.write(file.state["text"])
    return name


def _take_files() -> dict[str, bytes]:
    """The files in the scratch folder, which is then emptied for the next case."""
    found = {}
    if entries := os.listdir():
        for folder, _, files in os.walk("."):
            for path in (os.path.join(folder, name)[2:] for name in files):
                # A temporary file has a name that differs from run to run.
                if not path.startswith("tmp"):
                    with suppress(OSError), open(path, "rb") as stream:
                        found[path] = stream.read(_LARGEST)
        for entry in entries:
            with suppress(OSError):
                shutil.rmtree(entry) if os.path.isdir(entry) else os.remove(entry)
    return dict(sorted(found.items()))
