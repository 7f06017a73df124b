"""Records, as cases, the calls that examples or tests make to the code under test.

They are seeds and no more, so an argument that cannot be written down is replaced or the call is
dropped. Nothing here may change what the recorded code does.
"""

from __future__ import annotations

import copy
import inspect
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import islice
from types import CodeType, FrameType, FunctionType
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside import names
from scg.values.encoding import encode
from scg.values.objects import Object, describe, is_revivable

_MOST_ITEMS, _LONGEST_TEXT, _DEEPEST = 60, 2000, 6
_MOST_EACH, _MOST_TRIED = 150, 1000  # calls of one function: distinct ones kept, and looked at
_EARLIER_CALLS = 6
_SCALARS = (int, float, complex, bool, type(None))
_STAND_INS = {0: "lambda: 0", 1: "lambda x: x", 2: "lambda a, b: a + b"}


class Unwritable(Exception):
    """The value cannot be part of a case."""


class Recorder:
    """`cases` maps the "module:qualname" of each function or method to the cases that end in it."""

    def __init__(self) -> None:
        self.cases: dict[str, dict[bytes, Case]] = {}
        self._callees: dict[CodeType, tuple[str, str, Any] | None] = {}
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
            self._histories.clear()

    def found(self) -> dict[str, list[Case]]:
        return {name: list(cases.values()) for name, cases in self.cases.items()}

    def _on_event(self, frame: FrameType, event: str, _: Any) -> None:
        code = frame.f_code
        if event != "call" or not names.is_own_file(code.co_filename):
            return
        self._tried[code] += 1
        try:
            if code not in self._callees:
                self._callees[code] = _callee(frame)
            found = self._callees[code]
            # Objects are followed to the end, since later calls are given them.
            if found and (self._tried[code] <= _MOST_TRIED or code.co_name == "__init__"):
                self._record(frame, *found)
        except Exception:
            return

    def _record(self, frame: FrameType, definition: str, kind: str, function: Any) -> None:
        code = frame.f_code
        if _is_resumed(frame):
            return
        parameters = list(inspect.signature(function).parameters.values())
        if kind == "function":
            name = names.importable_name(names.resolve(definition)) or definition
            self._keep(definition, (calls.call(name, self._state(frame, parameters)),))
            return
        receiver = frame.f_locals[parameters[0].name]
        state = self._state(frame, parameters[1:])
        if code.co_name in ("__init__", "__new__") or kind == "classmethod":
            owner = names.importable_name(type(receiver) if kind == "method" else receiver)
            if owner is None or (kind == "method" and id(receiver) in self._histories):
                return  # the second is a call of `super().__init__`
            member = "" if code.co_name in ("__init__", "__new__") else f".{code.co_name}"
            made = calls.call(owner + member, state)
            if kind == "method":
                self._histories[id(receiver)] = (receiver, [made])
            self._keep(definition, (made,))
            return
        made, *earlier = history = self._histories[id(receiver)][1]
        use = "@" if kind == "property" else "."
        step = calls.call(use + code.co_name, {calls.RECEIVER: calls.result(0), **state})
        if calls.operands(calls.callee_of(step)) not in (None, len(state)):
            return
        self._keep(definition, (made, *earlier[-_EARLIER_CALLS:], step))
        if not _is_inner_call(frame, receiver):
            history.append(step)

    def _keep(self, definition: str, case: Case) -> None:
        cases = self.cases.setdefault(definition, {})
        if len(cases) < _MOST_EACH:
            cases[encode(case)] = case

    def _state(self, frame: FrameType, parameters: list[inspect.Parameter]) -> dict[Any, Any]:
        state = {}
        for parameter, key in zip(parameters, keys_of(parameters), strict=True):
            value = frame.f_locals[parameter.name]
            if value is parameter.default and type(key) is str:
                continue
            if key == calls.MORE_ARGUMENTS:
                value = list(value)
            state[key] = self.written(value)
        return state

    def written(self, value: Any, depth: int = 0) -> Any:
        """The value as part of a case."""
        cls = type(value)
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
        if isinstance(value, Enum) and (owner := names.importable_name(cls)):
            return Object(calls.NAME, f"{owner}.{value.name}")
        if callable(value):
            return _written_function(value)
        if (fields := _fields(value)) is not None and (owner := names.importable_name(cls)):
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


def _callee(frame: FrameType) -> tuple[str, str, Any] | None:
    """The definition, the kind and the function of a frame, if a case can make that call."""
    code, scope = frame.f_code, frame.f_globals
    name, module = code.co_name, scope["__name__"]
    if not (names.is_public(name) or name in ("__init__", "__new__", "__call__", *calls.OPERATORS)):
        return None
    if names.code_of(scope.get(name)) is code:
        return f"{module}:{name}", "function", names.unwrapped(scope[name])
    for owner in list(scope.values()):
        member = vars(owner).get(name) if isinstance(owner, type) else None
        if names.code_of(member) is code:
            kind = "method" if callable(member) else "property"
            if isinstance(member, classmethod) or name == "__new__":
                kind = "classmethod"
            elif isinstance(member, staticmethod):
                kind = "function"
            return f"{module}:{owner.__qualname__}.{name}", kind, names.unwrapped(member)
    return None


def _is_resumed(frame: FrameType) -> bool:
    """Whether a generator goes on after a `yield`. The RESUME instruction's argument tells."""
    return frame.f_lasti >= 0 and frame.f_code.co_code[frame.f_lasti + 1] & 3 != 0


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


def _written_function(function: Any) -> Object:
    name = names.importable_name(function)
    if name and (names.is_own(function) or not isinstance(function, FunctionType)):
        return Object(calls.NAME, name)
    if not isinstance(function, FunctionType):
        raise Unwritable
    return Object(calls.LAMBDA, _STAND_INS.get(function.__code__.co_argcount, "lambda *args: args"))


def _fields(value: Any) -> dict[str, Any] | None:
    """Those of a dataclass or a named tuple, whose constructor has no source to record."""
    if declared := getattr(value, "__dataclass_fields__", None):
        return {name: getattr(value, name) for name, field in declared.items() if field.init}
    return dict(zip(value._fields, value, strict=True)) if hasattr(value, "_fields") else None
