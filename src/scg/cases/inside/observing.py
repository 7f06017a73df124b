"""A value as its public side shows it. Private attributes differ between two right programs."""

from __future__ import annotations

import enum
import functools
import inspect
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import islice
from types import ModuleType
from typing import Any

from scg.cases.inside import names
from scg.values.objects import ITERATOR, MEMBER, OPAQUE, Object, describe, is_revivable

INSTANCE = "scg.instance"  # state: its class's name, and a dict from each view of it to its value
CALLABLE = "scg.callable"  # state: its name, if it has a public one
RAISES = "scg.raises"  # state: the names of the exception's classes, its own first
MORE = Object("scg.more", None)  # ends an iterator that was not read to its end

MOST_ITEMS = 300
_DEEPEST, _MOST_NESTED = 30, 3  # containers, and instances within instances
_SCALARS = frozenset({int, float, str, bool, bytes, complex, type(None)})
_ADDRESS = re.compile(r"\b0x[0-9a-f]{8,}")
_BUILT_IN = (int, float, str, bytes, list, tuple, dict, set, frozenset)


def raised(error: BaseException) -> Object:
    classes = type(error).__mro__[:-2]
    return Object(RAISES, tuple(c.__name__ for c in classes if names.is_public(c.__name__)))


class Observer:
    """Describes the values of one case. `aside` runs a function that is no part of the case."""

    def __init__(self, aside: Callable[[Callable[[], Any]], Any]) -> None:
        self._aside = aside
        self.opaque = ""  # the name of a type that could not be described
        self.error: BaseException | None = None  # the last that an iterator raised
        self._open: set[int] = set()
        self._nested = 0
        self._consume = True

    def glance(self, value: Any) -> Any:
        """The value, without using up an iterator in it."""
        self._consume = False
        try:
            return self.see(value)
        finally:
            self._consume = True

    def see(self, value: Any, depth: int = 0) -> Any:
        cls = type(value)
        if cls in _SCALARS:
            return value
        if id(value) in self._open or depth > _DEEPEST:
            return MORE
        self._open.add(id(value))
        try:
            if cls is list or cls is tuple:
                return cls([self.see(item, depth + 1) for item in value])
            if cls is dict:
                return {self._key(k, depth): self.see(v, depth + 1) for k, v in value.items()}
            if cls is set or cls is frozenset:
                return cls([self._key(item, depth) for item in value])
            return self._object(value, depth + 1)
        finally:
            self._open.discard(id(value))

    def _key(self, value: Any, depth: int) -> Any:
        seen = self.see(value, depth + 1)
        try:
            hash(seen)
        except TypeError:
            return Object("scg.key", seen)
        return seen

    def _object(self, value: Any, depth: int) -> Any:
        cls = type(value)
        if isinstance(value, enum.Enum):
            return Object(MEMBER, (names.public_class(cls).__name__, value.name or value.value))
        if isinstance(value, type | ModuleType | functools.partial) or inspect.isroutine(value):
            name = getattr(value, "__qualname__", "").rpartition(":")[2]
            is_named = names.is_public(name) and "<" not in name and not inspect.ismethod(value)
            return Object(CALLABLE, name if is_named else "")
        if names.is_own(cls):
            return self._instance(value, depth)
        if isinstance(value, io.StringIO | io.BytesIO):
            return Object(f"io.{cls.__name__}", None if value.closed else value.getvalue())
        if isinstance(value, Iterator):
            return Object(ITERATOR, self._items(value, depth))
        if isinstance(value, re.Match):
            return Object("re.Match", (value.span(), value.group(), *value.groups()))
        if cls.__module__.startswith("pandas") and hasattr(value, "axes"):
            return self._frame(value, depth)
        known = describe(value)
        if type(known) is not Object:
            return self.see(known, depth)
        if is_revivable(known.kind) or known.kind == ITERATOR:
            return Object(known.kind, self.see(known.state, depth))
        return self._instance(value, depth)

    def _items(self, iterable: Iterable[Any], depth: int) -> list[Any]:
        items: list[Any] = []
        if not self._consume:
            return items
        try:
            # One by one: the next item may be the same list as the last, changed.
            items.extend(self.see(item, depth) for item in islice(iterable, MOST_ITEMS))
        except Exception as error:
            self.error = error
            return [*items, raised(error)]
        return [*items, MORE] if len(items) == MOST_ITEMS else items

    def _frame(self, frame: Any, depth: int) -> Object:
        views = {
            f"{{0}}.{name}.tolist()": getattr(frame, name).tolist()
            for name in ("values", "index", "columns")
            if name == "values" or hasattr(type(frame), name)
        }
        return Object(INSTANCE, (type(frame).__name__, self.see(views, depth)))

    def _instance(self, value: Any, depth: int) -> Object:
        """Each view is the text of an expression, in which {0} stands for the instance."""
        cls = type(value)
        name, is_own = names.public_class(cls).__name__, names.is_own(cls)
        if self._nested >= _MOST_NESTED:
            return Object(INSTANCE, (name, {}))
        self._nested += 1
        try:
            views = self._aside(lambda: self._views(value, depth, is_own))
            if isinstance(value, Iterator) and self._consume:
                views["list({0})"] = self._items(value, depth)
        finally:
            self._nested -= 1
        if views or is_own or cls is object:
            return Object(INSTANCE, (name, views))
        if callable(value):
            return Object(CALLABLE, "")
        if not self._nested:  # an attribute such as a lock is no result that went uncompared
            self.opaque = name
        return Object(OPAQUE, (name, True))

    def _views(self, value: Any, depth: int, is_own: bool) -> dict[str, Any]:
        cls: type = type(value)
        getters: dict[str, Callable[[Any], Any]] = {}
        for function, special in (repr, "__repr__"), (str, "__str__"), (bool, "__bool__"):
            # The `repr` that a dataclass is given shows its private fields too.
            code = names.code_of(getattr(cls, special, None))
            if names.is_own_file(code and code.co_filename):
                getters[f"{function.__name__}({{0}})"] = function
        if not is_own and not _ADDRESS.search(repr(value)):
            getters["repr({0})"] = repr
        elif is_own or not self._nested > 1:
            attributes = [*(_descriptors(cls) if is_own else ()), *getattr(value, "__dict__", ())]
            for name in filter(names.is_public, attributes):
                getters[f"{{0}}.{name}"] = functools.partial(_attribute, name=name)
        if isinstance(value, BaseException):
            getters["{0}.args"] = lambda error: error.args
        if base := next((base for base in _BUILT_IN if isinstance(value, base)), None):
            getters[f"{base.__name__}({{0}})"] = tuple if base is tuple else describe
        elif self._consume and isinstance(value, Mapping):
            getters["dict({0})"] = lambda m: {k: m[k] for k in list(islice(m, MOST_ITEMS))}
        elif self._consume and isinstance(value, Iterable) and not isinstance(value, Iterator):
            getters["list({0})"] = lambda each: list(islice(each, MOST_ITEMS))
        if isinstance(value, Collection):
            getters["len({0})"] = len
        views = {}
        for text, getter in getters.items():
            try:
                views[text] = self.see(getter(value), depth)
            except Exception as error:
                views[text] = raised(error)
        return views


def _attribute(value: Any, name: str) -> Any:
    return getattr(value, name)


@functools.cache
def _descriptors(cls: type) -> list[str]:
    """The properties and slots, and the plain defaults that an instance may have overridden."""
    found = []
    for name in filter(names.is_public, dir(cls)):
        member = inspect.getattr_static(cls, name)
        is_computed = hasattr(type(member), "__get__") and not callable(getattr(cls, name, None))
        is_built_in = getattr(member, "__objclass__", cls).__module__ == "builtins"
        if (is_computed and not is_built_in) or type(member) in _SCALARS:
            found.append(name)
    return found
