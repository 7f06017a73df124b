"""Between live objects and the names by which a user of the code would reach them."""

from __future__ import annotations

import functools
import inspect
import sys
from importlib import import_module
from types import CodeType, FunctionType, ModuleType
from typing import Any

# The folders that hold the code under test, and other names for its modules. Set at warm-up.
ROOTS: list[str] = []
ALIASES: dict[str, str] = {}


def resolve(name: str) -> Any:
    module, _, qualname = name.partition(":")
    found = import_module(ALIASES.get(module, module))
    for part in filter(None, qualname.split(".")):
        found = getattr(found, part)
    return found


def is_public(name: str) -> bool:
    return not name.startswith("_")


def is_own_file(path: object) -> bool:
    return isinstance(path, str) and path.startswith(tuple(ROOTS))


def is_own(thing: Any) -> bool:
    """Whether a module, class or function is part of the code under test."""
    module = thing
    if not isinstance(thing, ModuleType):
        module = sys.modules.get(str(getattr(thing, "__module__", "")))
    return module is not None and is_own_file(vars(module).get("__file__"))


def own_modules() -> list[ModuleType]:
    modules = (sys.modules[name] for name in sorted(sys.modules))
    return [module for module in modules if isinstance(module, ModuleType) and is_own(module)]


def defined_as(thing: Any) -> str:
    module = getattr(thing, "__module__", None) or "builtins"
    if isinstance(owner := getattr(thing, "__objclass__", None), type):  # such as `str.lower`
        module = owner.__module__
    module = next((alias for alias, own in ALIASES.items() if own == module), module)
    return f"{module}:{getattr(thing, '__qualname__', '')}"


def importable_name(thing: Any) -> str | None:
    """The shortest name that leads to a class or function: a re-export outlives a move."""
    module, _, qualname = defined_as(thing).partition(":")
    parts = module.lstrip("_").split(".") if not is_own(thing) else module.split(".")
    for end in range(1, len(parts) + 1):
        name = f"{'.'.join(parts[:end])}:{qualname}"
        try:
            if qualname and resolve(name) is thing:
                return name
        except Exception:
            continue
    return None


def public_class(cls: type) -> type:
    """The nearest class whose name is public. A private one may be renamed at will."""
    return next(base for base in cls.__mro__ if is_public(base.__name__))


def unwrapped(thing: Any) -> Any:
    """The function under a member's descriptors and decorators."""
    for _ in range(20):
        if isinstance(thing, property):
            inner: Any = thing.fget
        elif isinstance(thing, functools.cached_property | functools.singledispatchmethod):
            inner = thing.func
        elif isinstance(thing, type):
            return thing
        else:
            inner = getattr(thing, "__func__", None) or getattr(thing, "__wrapped__", None)
            inner = inner or _closed_over(thing)
        if not callable(inner):
            break
        thing = inner
    return thing


def _closed_over(wrapper: Any) -> Any:
    """What a decorator that does not use `functools.wraps` has wrapped."""
    if not isinstance(wrapper, FunctionType) or not wrapper.__code__.co_flags & inspect.CO_VARARGS:
        return None
    try:
        held = [cell.cell_contents for cell in wrapper.__closure__ or ()]
    except ValueError:
        return None
    functions = [f for f in held if isinstance(f, FunctionType) and f is not wrapper]
    return functions[0] if len(functions) == 1 else None


def code_of(thing: Any) -> CodeType | None:
    code = getattr(unwrapped(thing), "__code__", None)
    return code if isinstance(code, CodeType) else None
