"""Records, as cases, the calls that examples or tests make to the code under test.

They are seeds and no more, so an argument that cannot be written down is replaced or the call is
dropped. Nothing here may change what the recorded code does.
"""

from __future__ import annotations

import copy
import inspect
import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dis import opmap
from enum import Enum
from functools import cache
from itertools import islice
from pathlib import PurePath
from types import CodeType, FrameType, FunctionType
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside import names
from scg.values.encoding import encode
from scg.values.objects import Object, describe, is_revivable

_MOST_ITEMS, _LONGEST_TEXT, _DEEPEST = 60, 2000, 6
# Calls of one function: distinct ones kept in all, and those looked at in one recording.
_MOST_EACH, _MOST_TRIED = 400, 150
_MOST_OBJECTS = 20_000  # followed from one recording to the next, as fixtures outlive a test
_EARLIER_CALLS = 6
_SCALARS = (int, float, complex, bool, type(None))
_STAND_INS = {0: "lambda: 0", 1: "lambda x: x", 2: "lambda a, b: a + b"}


class Unwritable(Exception):
    """The value cannot be part of a case."""


class Recorder:
    """Gathers, for the "module:qualname" of each function or method, the cases that end in it.

    No case names what the files in `tests` define, since the other revision may lack it.
    """

    def __init__(self, tests: Collection[str] = ()) -> None:
        self._tests = tests
        self._is_watched = cache(lambda file: names.is_own_file(file) and file not in tests)
        self._seen: dict[str, set[bytes]] = {}
        self._new: dict[str, list[Case]] = {}
        self._callees: dict[CodeType, tuple[str, str, list[inspect.Parameter]] | None] = {}
        self._tried: Counter[CodeType] = Counter()
        # By id: the object, which is kept so that the id stays its own, and the calls made on it.
        self._histories: dict[int, tuple[Any, list[Object]]] = {}

    @contextmanager
    def recording(self) -> Iterator[None]:
        sys.setprofile(self._on_event)
        try:
            yield
        finally:
            sys.setprofile(None)
            self._tried.clear()
            while len(self._histories) > _MOST_OBJECTS:
                self._histories.popitem()

    def found(self) -> dict[str, list[Case]]:
        """The cases that are new since this was last asked."""
        found, self._new = self._new, {}
        return found

    def _on_event(self, frame: FrameType, event: str, _: Any) -> None:
        if event != "call" or not self._is_watched(frame.f_code.co_filename):
            return
        code = frame.f_code
        try:
            if code not in self._callees:
                self._callees[code] = callee_in(frame)
            if (found := self._callees[code]) and not is_resumed(frame):
                self._tried[code] += 1
                # Objects are followed for longer, since later calls are given them.
                most = _MOST_OBJECTS if code.co_name == "__init__" else _MOST_TRIED
                if self._tried[code] <= most:
                    self._record(frame, *found)
        except Exception:
            return

    def _record(
        self, frame: FrameType, definition: str, kind: str, parameters: list[inspect.Parameter]
    ) -> None:
        name = frame.f_code.co_name
        if kind == "function":
            if self._has_room(definition):
                callee = self._name(names.resolve(definition)) or definition
                self._keep(definition, (calls.call(callee, self._state(frame, parameters)),))
            return
        receiver = frame.f_locals[parameters[0].name]
        state = self._state(frame, parameters[1:])
        if name == "__init__" or kind == "classmethod":
            if id(receiver) in self._histories:  # a call of `super().__init__`
                return
            # A subclass that the tests define gives way to the class that has this method.
            owner = self._name(type(receiver) if kind == "method" else receiver)
            owner = owner or self._name(names.resolve(definition.rpartition(".")[0]))
            if owner:
                member = "" if name in ("__init__", "__new__") else f".{name}"
                made = calls.call(owner + member, state)
                if kind == "method":
                    self._histories[id(receiver)] = (receiver, [made])
                self._keep(definition, (made,))
            return
        if (
            id(receiver) not in self._histories
        ):  # such as a dataclass, whose `__init__` is no file's
            if not calls.is_call(made := self.written(receiver)):
                return
            self._histories[id(receiver)] = (receiver, [made])
        history = self._histories[id(receiver)][1]
        use = "@" if kind == "property" else "."
        step = calls.call(use + name, {calls.RECEIVER: calls.result(0), **state})
        if calls.operands(calls.callee_of(step)) not in (None, len(state)):
            return
        earlier = history[max(1, len(history) - _EARLIER_CALLS) :]
        self._keep(definition, (history[0], *earlier, step))
        if kind != "property" and not _is_inner_call(frame, receiver):
            history.append(step)

    def _has_room(self, definition: str) -> bool:
        return len(self._seen.setdefault(definition, set())) < _MOST_EACH

    def _keep(self, definition: str, case: Case) -> None:
        if self._has_room(definition) and (data := encode(case)) not in self._seen[definition]:
            self._seen[definition].add(data)
            self._new.setdefault(definition, []).append(case)

    def _state(self, frame: FrameType, parameters: list[inspect.Parameter]) -> dict[Any, Any]:
        state: dict[Any, Any] = {}
        values = frame.f_locals
        for parameter, key in zip(parameters, keys_of(parameters), strict=True):
            value = values[parameter.name]
            if type(key) is str and parameter.default is not parameter.empty:
                if value is not parameter.default:
                    with suppress(Unwritable):  # the default will do
                        state[key] = self.written(value)
            else:
                state[key] = self.written(list(value) if key == calls.MORE_ARGUMENTS else value)
        return state

    def _name(self, thing: Any) -> str | None:
        module = sys.modules.get(getattr(thing, "__module__", ""))
        is_test = getattr(module, "__file__", None) in self._tests
        return None if is_test else names.importable_name(thing)

    def _written_function(self, function: Any) -> Object:
        name = self._name(function)
        if name and (names.is_own(function) or not isinstance(function, FunctionType)):
            return Object(calls.NAME, name)
        if not isinstance(function, FunctionType):
            raise Unwritable
        stand_in = _STAND_INS.get(function.__code__.co_argcount, "lambda *args: args")
        return Object(calls.LAMBDA, stand_in)

    def written(self, value: Any, depth: int = 0) -> Any:
        """The value as part of a case."""
        cls = type(value)
        if isinstance(value, PurePath) or (cls is str and "/" in value):
            if file := written_file(str(value)):
                return file if cls is str else calls.call("pathlib:Path", {0: file})
            if any(root in str(value) for root in names.ROOTS):  # only this revision can read it
                raise Unwritable
        if cls in _SCALARS or (cls in (str, bytes) and len(value) <= _LONGEST_TEXT):
            return value
        if depth > _DEEPEST:
            raise Unwritable
        if id(value) in self._histories:
            return self._histories[id(value)][1][0]
        if cls in (list, tuple, set, frozenset):
            return cls(self.written(item, depth + 1) for item in islice(value, _MOST_ITEMS))
        if cls is dict:
            pairs = islice(value.items(), _MOST_ITEMS)
            return {self.written(k, depth + 1): self.written(v, depth + 1) for k, v in pairs}
        if cls is range:
            return list(value[:_MOST_ITEMS])
        if isinstance(value, Iterator):
            return calls.call("builtins:iter", {0: self.written(_coming(value), depth + 1)})
        if isinstance(value, Enum) and (owner := self._name(cls)):
            return Object(calls.NAME, f"{owner}.{value.name}")
        if callable(value):
            return self._written_function(value)
        if (fields := _fields(value)) is not None and (owner := self._name(cls)):
            return calls.call(owner, self.written(fields, depth + 1))
        described = describe(value)
        if type(described) in (dict, list, set):
            return self.written(described, depth + 1)
        if type(described) is Object and is_revivable(described.kind):
            return described
        raise Unwritable


def keys_of(parameters: list[inspect.Parameter]) -> list[int | str]:
    """Where each parameter stands in a call's state: an optional one goes by keyword if it can."""
    starred = any(p.kind is p.VAR_POSITIONAL for p in parameters)
    keys: list[int | str] = []
    for position, p in enumerate(parameters):
        if p.kind is p.VAR_POSITIONAL:
            keys.append(calls.MORE_ARGUMENTS)
        elif p.kind is p.VAR_KEYWORD:
            keys.append(calls.MORE_KEYWORDS)
        elif p.kind is p.KEYWORD_ONLY:
            keys.append(p.name)
        else:
            by_position = p.default is p.empty or starred or p.kind is p.POSITIONAL_ONLY
            keys.append(position if by_position else p.name)
    return keys


def callee_in(frame: FrameType) -> tuple[str, str, list[inspect.Parameter]] | None:
    """The definition, the kind and the parameters of a frame, if a case can make that call."""
    code, scope = frame.f_code, frame.f_globals
    name, module = code.co_name, scope["__name__"]
    if not (names.is_public(name) or name in ("__init__", "__new__", "__call__", *calls.OPERATORS)):
        return None
    if names.code_of(scope.get(name)) is code:
        return f"{module}:{name}", "function", _parameters(scope[name])
    for owner in list(scope.values()):
        member = vars(owner).get(name) if isinstance(owner, type) else None
        if names.code_of(member) is code:
            kind = "method" if callable(member) else "property"
            if isinstance(member, classmethod) or name == "__new__":
                kind = "classmethod"
            elif isinstance(member, staticmethod):
                kind = "function"
            return f"{module}:{owner.__qualname__}.{name}", kind, _parameters(member)
    return None


def _parameters(function: Any) -> list[inspect.Parameter]:
    return list(inspect.signature(names.unwrapped(function)).parameters.values())


def is_resumed(frame: FrameType) -> bool:
    """Whether a generator goes on after a `yield`. The RESUME instruction's argument tells."""
    if "RESUME" not in opmap:  # Python 3.10
        return frame.f_lasti >= 0
    return frame.f_code.co_code[frame.f_lasti + 1] & 3 != 0


def _is_inner_call(frame: FrameType, receiver: Any) -> bool:
    """Whether another method of the same object made this call, and so would make it again."""
    caller = frame.f_back
    while caller is not None and not names.is_own_file(caller.f_code.co_filename):
        caller = caller.f_back
    return caller is not None and caller.f_locals.get("self") is receiver


def _coming(iterator: Iterator[Any]) -> list[Any]:
    """The items that an iterator has left. Only the built-in ones can be read without using up."""
    if type(iterator).__module__ == "builtins" and type(iterator).__name__.endswith("_iterator"):
        return list(islice(copy.copy(iterator), _MOST_ITEMS))
    return [1, 2, 3, 4, 5]


def written_file(path: str) -> Object | None:
    """A small text file goes along with the case."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path) and os.path.getsize(path) <= _LONGEST_TEXT:
            with open(path, encoding="utf-8", newline="") as file:
                return Object(calls.FILE, {"name": os.path.basename(path), "text": file.read()})
    return None


def _fields(value: Any) -> dict[str, Any] | None:
    """Those of a dataclass or a named tuple, whose constructor has no source to record."""
    if declared := getattr(value, "__dataclass_fields__", None):
        return {name: getattr(value, name) for name, field in declared.items() if field.init}
    return dict(zip(value._fields, value, strict=True)) if hasattr(value, "_fields") else None
