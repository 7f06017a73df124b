"""Records the calls that tests make themselves, with the objects that pass from one to another."""

from __future__ import annotations

import inspect
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside import names
from scg.cases.inside.recording import Recorder, Unwritable, callee_in, is_resumed, written_file
from scg.values.objects import Object

_MOST_CALLS, _MOST_EACH, _EARLIER_CALLS = 1500, 60, 9


class Transcript(Recorder):
    """`is_own` tells the code under test from the tests, which may share its file.

    Tests often set an object's attributes themselves. That is noticed for those in `fields`.
    """

    def __init__(self, is_own: Callable[[CodeType], bool], fields: Collection[str]) -> None:
        super().__init__()
        self._is_own, self._fields = is_own, fields
        self._steps: list[Object] = []
        self._objects: dict[int, tuple[Any, int]] = {}  # by id: it, and the step that gave it
        self._left: dict[int, dict[str, Any]] = {}  # by id: its fields as the last call left them
        self._counts: Counter[str] = Counter()
        self._outer: FrameType | None = None
        self._step: int | None = None  # that of the outer call, if it was recorded
        self._involved: list[Any] = []

    def _on_event(self, frame: FrameType, event: str, value: Any) -> None:
        if event == "call" and self._outer is None and self._is_own(frame.f_code):
            self._outer, self._step = frame, None
            if len(self._steps) < _MOST_CALLS and not is_resumed(frame):
                with suppress(Exception):
                    if found := callee_in(frame):
                        self._record(frame, *found)
        elif event == "return" and frame is self._outer:
            with suppress(Exception):
                self._after(value)
            self._outer = None

    def _record(
        self, frame: FrameType, definition: str, kind: str, parameters: list[inspect.Parameter]
    ) -> None:
        name, self._involved = frame.f_code.co_name, []
        receiver = None if kind == "function" else frame.f_locals[parameters[0].name]
        state = self._state(frame, parameters[kind != "function" :])
        if kind == "function":
            callee = names.defined_as(names.resolve(definition))
        elif name == "__init__" or kind == "classmethod":
            owner = self._name(type(receiver) if kind == "method" else receiver)
            if owner is None or name == "__new__":
                return
            callee = owner if name == "__init__" else f"{owner}.{name}"
        else:
            callee = ("@" if kind == "property" else ".") + name
            if calls.operands(callee) not in (None, len(state)):
                return
            if not calls.is_result(made := self.written(receiver)):  # such as a dataclass
                made = calls.result(self._add(made, receiver))
            state = {calls.RECEIVER: made, **state}
        for each in list(self._involved):
            self._set_fields(each)
        self._step = self._add(calls.call(callee, state), receiver if name == "__init__" else None)
        if self._counts[definition] < _MOST_EACH:
            self._counts[definition] += 1
            self._keep(definition, self._case())

    def _add(self, step: Object, made: Any = None) -> int:
        if not calls.is_call(step):
            raise Unwritable
        self._steps.append(step)
        if made is not None:
            self._follow(made, len(self._steps) - 1)
        return len(self._steps) - 1

    def _follow(self, value: Any, step: int) -> None:
        self._objects[id(value)] = value, step
        self._involved.append(value)

    def _after(self, result: Any) -> None:
        if self._step is None:
            return
        is_generator = self._outer and self._outer.f_code.co_flags & inspect.CO_GENERATOR
        is_new = names.is_own(type(result)) and id(result) not in self._objects
        if is_new and not is_generator and self._name(type(result)):
            self._follow(result, self._step)
        for each in list(self._involved):
            self._left[id(each)] = self._fields_of(each)

    def _fields_of(self, value: Any) -> dict[str, Any]:
        found = {}
        for name, field in getattr(value, "__dict__", {}).items():
            if name in self._fields and names.is_public(name):
                with suppress(Unwritable, TypeError):
                    found[name] = self.written(field)
        return found

    def _set_fields(self, value: Any) -> None:
        left, receiver = self._left.get(id(value)), calls.result(self._objects[id(value)][1])
        for name, field in self._fields_of(value).items() if left is not None else ():
            if left is not None and (name not in left or left[name] != field):
                self._add(calls.call(f"={name}", {calls.RECEIVER: receiver, 0: field}))

    def _case(self) -> Case:
        """The last call, after the latest ones on the same objects."""
        steps = self._steps
        kept, objects, room = set[int](), {len(steps) - 1}, _EARLIER_CALLS
        for at in reversed(range(len(steps))):
            needs = set(calls.needs(steps[at]))
            if at in objects or (room and needs & objects):
                room -= at not in objects
                kept.add(at)
                objects |= needs
        return calls.without(tuple(steps), set(range(len(steps))) - kept)

    def _name(self, thing: Any) -> str | None:
        codes = map(names.code_of, vars(thing).values() if isinstance(thing, type) else [thing])
        is_tests = names.is_own(thing) and any(
            names.is_own_file(code.co_filename) and not self._is_own(code) for code in codes if code
        )
        return None if is_tests else super()._name(thing)

    def _written_function(self, function: Any) -> Object:
        """A stand-in would not do what the test's function does."""
        if (written := super()._written_function(function)).kind == calls.LAMBDA:
            raise Unwritable
        return written

    def written(self, value: Any, depth: int = 0) -> Any:
        if id(value) in self._objects:
            self._involved.append(value)
            return calls.result(self._objects[id(value)][1])
        if names.is_own(cls := type(value)) and cls.__init__ is object.__init__:
            makes_its_own = any("__new__" in vars(base) for base in cls.__mro__[:-1])
            is_plain = not makes_its_own and not getattr(value, "__dict__", None)
            if is_plain and (name := self._name(cls)):
                return calls.call(name)
        if cls in (list, tuple, set, dict) and len(value) > 60:  # it would be cut short
            raise Unwritable
        return (type(value) is str and written_file(value)) or super().written(value, depth)
