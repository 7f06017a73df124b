"""The types that code states, in annotations and in docstrings, as hints."""

from __future__ import annotations

import ast
import builtins
import collections
import collections.abc as abc
import datetime
import enum
import inspect
import re
import sys
import types
import typing
from contextlib import suppress
from functools import cache
from typing import Any

from scg.cases import calls
from scg.cases.inside import names
from scg.cases.members import ANY, Hint, union
from scg.values.objects import Object

_DEEPEST = 6
_NUMBER = union([("int",), ("float",)])
# By the top-level module and the name, so that no library has to be imported to tell.
_KNOWN: dict[str, Hint] = {
    **{f"builtins.{name}": (name,) for name in ("int", "str", "bool", "bytes", "complex")},
    **{f"builtins.{name}": (name,) for name in ("bytearray", "range", "slice", "type")},
    **{f"datetime.{name}": (name,) for name in ("date", "datetime", "time", "timedelta")},
    **dict.fromkeys(("datetime.tzinfo", "datetime.timezone"), ("timezone",)),
    **dict.fromkeys(("builtins.float", "numbers.Real", "numbers.Number"), _NUMBER),
    **dict.fromkeys(("typing.SupportsFloat", "typing.SupportsAbs"), _NUMBER),
    **dict.fromkeys(("numbers.Integral", "typing.SupportsInt", "typing.SupportsIndex"), ("int",)),
    **dict.fromkeys(("pathlib.Path", "pathlib.PosixPath", "os.PathLike"), ("Path",)),
    **dict.fromkeys(("pathlib.PurePath", "pathlib.PurePosixPath"), ("Path",)),
    **dict.fromkeys(("typing.IO", "typing.TextIO", "io.TextIOBase"), ("StringIO",)),
    **dict.fromkeys(("io.StringIO", "io.TextIOWrapper", "io.IOBase"), ("StringIO",)),
    **dict.fromkeys(("typing.BinaryIO", "io.BytesIO", "io.BufferedIOBase"), ("BytesIO",)),
    **dict.fromkeys(("builtins.object", "typing.Any", "collections.Hashable"), ANY),
    "builtins.NoneType": ("None",),
    "builtins.memoryview": ("bytes",),
    "builtins.function": ("callable", None),
    "decimal.Decimal": ("Decimal",),
    "fractions.Fraction": ("Fraction",),
    "uuid.UUID": ("UUID",),
    "re.Pattern": ("Pattern",),
    "numpy.ndarray": ("ndarray", ("float",)),
    "pandas.DataFrame": ("DataFrame",),
    "pandas.Series": ("Series",),
}
# What docstrings call types that Python calls otherwise.
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("string", "unicode", "basestring", "text"), str),
    **dict.fromkeys(("integer", "long"), int),
    **dict.fromkeys(("number", "numeric", "real", "scalar"), float),
    **dict.fromkeys(("callable", "function", "func"), abc.Callable),
    **dict.fromkeys(("iterable", "iter"), abc.Iterable),
    **dict.fromkeys(("sequence", "array_like"), list),
    **dict.fromkeys(("mapping", "dictionary"), dict),
    **{name: getattr(datetime, name) for name in ("date", "datetime", "time", "timedelta")},
    "boolean": bool,
    "iterator": abc.Iterator,
}


class _Scope(dict[str, Any]):
    """The names for an annotation. One that only a type checker knows does not spoil the rest."""

    def __missing__(self, name: str) -> Any:
        for source in (vars(builtins), vars(typing)):
            if name in source:
                return source[name]
        found = (vars(module).get(name) for module in names.own_modules())
        return next((cls for cls in found if isinstance(cls, type)), Any)


@cache
def scope_of(module_name: str) -> dict[str, Any]:
    """A module's globals, with those that it defines under `if TYPE_CHECKING`."""
    module = sys.modules.get(module_name)
    scope = _Scope(vars(module) if module else {})
    with suppress(Exception):
        source = inspect.getsource(module)  # type: ignore[arg-type]
        for block in ast.parse(source).body if "TYPE_CHECKING" in source else ():
            if isinstance(block, ast.If) and "TYPE_CHECKING" in ast.unparse(block.test):
                for statement in block.body:
                    if isinstance(statement, ast.AnnAssign) and statement.value:
                        statement.annotation = ast.Constant(None)
                    with suppress(Exception):
                        exec(ast.unparse(statement), scope)
    return scope


def hint_of(annotation: Any, scope: dict[str, Any], depth: int = 0) -> Hint:
    if depth > _DEEPEST:
        return ("int",)  # a type that contains itself has to end somewhere
    if isinstance(annotation, typing.ForwardRef):
        annotation = annotation.__forward_arg__
    if isinstance(annotation, str):
        return _of_text(annotation, scope, depth + 1)
    if annotation is None:
        return ("None",)
    if isinstance(annotation, typing.TypeVar):
        allowed = annotation.__constraints__ or [annotation.__bound__ or Any]
        return union([hint_of(each, scope, depth + 1) for each in allowed])
    for inner in ("__supertype__", "__value__"):  # NewType, and the `type` statement
        if not isinstance(annotation, type) and hasattr(annotation, inner):
            return hint_of(getattr(annotation, inner), scope, depth + 1)
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if origin is typing.Literal:
        return ("one of", *map(_literal, arguments))
    if origin is abc.Callable:
        return ("callable", len(arguments[0]) if arguments and type(arguments[0]) is list else None)
    parts = [hint_of(each, scope, depth + 1) for each in arguments if each is not ...]
    if origin is typing.Union or origin is types.UnionType:
        return union(parts)
    if origin is typing.Annotated or (parts and not isinstance(origin, type)):  # Final, Required
        return parts[0]
    if origin is tuple and arguments and ... not in arguments:
        return ("row", *parts)
    if getattr(origin, "__name__", "") == "ndarray" and "int" in str(arguments):
        return ("ndarray", ("int",))
    return _of_class(origin, parts, depth) if isinstance(origin, type) else ANY


def _of_text(text: str, scope: dict[str, Any], depth: int) -> Hint:
    try:
        return hint_of(eval(text, {}, scope), scope, depth)
    except Exception:
        pass
    # What the interpreter cannot evaluate as a whole may still have parts that it can.
    with suppress(SyntaxError, ValueError):
        node = ast.parse(text, mode="eval").body
        parts = [node.left, node.right] if isinstance(node, ast.BinOp) else []
        parts += [node.value] if isinstance(node, ast.Subscript) else []
        return union([_of_text(ast.unparse(part), scope, depth) for part in parts])
    return ANY


def _of_class(cls: type, parts: list[Hint], depth: int) -> Hint:
    if known := _KNOWN.get(f"{cls.__module__.lstrip('_').partition('.')[0]}.{cls.__name__}"):
        return known
    name = names.importable_name(cls)
    if issubclass(cls, enum.Enum) and name:
        members = [Object(calls.NAME, f"{name}.{member}") for member in cls.__members__]
        return ("one of", *members) if members else ("class", name)
    if issubclass(cls, dict) and hasattr(cls, "__total__"):  # a TypedDict
        scope, fields = scope_of(cls.__module__), cls.__annotations__.items()
        return ("record", {key: hint_of(value, scope, depth + 1) for key, value in fields})
    if cls.__module__.partition(".")[0] in ("builtins", "collections", "typing"):
        return _of_collection(cls, parts)
    if getattr(cls, "_is_protocol", False):
        return _of_protocol(cls)
    return ("class", name) if name else ANY


def _of_collection(cls: type, parts: list[Hint]) -> Hint:
    first, second = (*parts, ANY, ANY)[:2]
    if issubclass(cls, BaseException):
        return ("one of", calls.call(f"builtins:{cls.__name__}", {0: "message"}))
    if cls in (collections.Counter, collections.OrderedDict):
        values = ("int",) if cls is collections.Counter else second
        return (cls.__name__, ("dict", first, values))
    if cls is collections.deque:
        return ("deque", ("list", first))
    if issubclass(cls, abc.Mapping):
        return ("dict", first, second)
    if cls in (list, set, frozenset, tuple):
        return (cls.__name__, first)
    if issubclass(cls, abc.Set):
        return ("set", first)
    if issubclass(cls, abc.Iterator):
        return ("iterator", first)
    if issubclass(cls, abc.AsyncIterable | abc.Awaitable):
        return ANY
    if cls is abc.Iterable:  # code that reads it twice, or takes its length, breaks on an iterator
        return union([("list", first), ("iterator", first)])
    return ("list", first) if issubclass(cls, abc.Iterable | abc.Sized | abc.Container) else ANY


def _of_protocol(cls: type) -> Hint:
    wanted = {name for name, member in vars(cls).items() if callable(member)} - {"__init__"}
    wanted -= {"__subclasshook__"}
    if wanted == {"__call__"}:
        return ("callable", None)
    return having(wanted) if wanted and not all(hasattr(1, name) for name in wanted) else ANY


def having(attributes: set[str]) -> Hint:
    """The code's own classes whose instances have all of these attributes."""
    found = {
        name
        for module in names.own_modules()
        for cls in list(vars(module).values())
        if isinstance(cls, type) and names.is_own(cls) and not getattr(cls, "_is_protocol", False)
        if attributes <= {*dir(cls), *instance_attributes(cls)}
        if (name := names.importable_name(cls))
    }
    return union([("class", name) for name in sorted(found)[:4]])


def instance_attributes(cls: type) -> set[str]:
    """Those that are declared, or that the constructor names."""
    found: set[str] = set()
    for base in filter(names.is_own, cls.__mro__):
        found.update(vars(base).get("__annotations__", ()))
        if code := names.code_of(vars(base).get("__init__")):
            found.update(code.co_names)
    return found


def _literal(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return Object(calls.NAME, f"{names.importable_name(type(value))}.{value.name}")
    return value


def documented(docstring: str, name: str, scope: dict[str, Any]) -> Hint:
    """A parameter's type in a docstring of Sphinx's, Google's or NumPy's style."""
    forms = (
        rf"[:@]type +{name} *: *(.+)",
        rf":param +(.+?) +{name} *:",
        rf"(?m)^\s*\**{name} +\((.+?)\) *:",
        rf"(?m)^\s*(?:\w+, )*{name}(?:, \w+)* +: +(.+)",
    )
    text = next((found[1] for form in forms if (found := re.search(form, docstring))), "")
    text = re.sub(r":\w+:|[`~]|,? *(optional|default).*|\.$", "", text).replace("-like", "_like")
    if text.startswith("{"):
        with suppress(ValueError, SyntaxError, TypeError):
            return ("one of", *sorted(ast.literal_eval(text), key=repr))
    text = re.sub(r"(\w+) of (\w+?)s?\b", r"\1[\2]", text)
    words = _Scope(_WORDS | {k: v for k, v in scope.items() if k not in _WORDS})
    text = text.replace("datetime.", "")
    parts = re.split(r",? or |/|, (?![^\[]*\])", text) if text else []
    return union([hint for part in parts if (hint := _of_text(part.strip(), words, 0)) != ANY])
