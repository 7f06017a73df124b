"""A harness that answers questions about live code: its public names, signatures and constants."""

from __future__ import annotations

import dis
import enum
import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from types import CodeType, ModuleType
from typing import Any

from scg.cases import calls
from scg.cases.inside import names, stated_types, usage
from scg.cases.inside.recording import Recorder, Unwritable, keys_of
from scg.cases.inside.running import BRANCHES
from scg.cases.members import ANY, Class, Hint, Member, Parameter, union
from scg.values.encoding import encode

_MOST_SUBCLASSES, _MOST_FUNCTIONS, _MOST_CONSTANTS = 6, 60, 400
_DATA = (int, float, complex, str, bytes, list, tuple, set, frozenset, dict)
_LOADS = ("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST")
_PROTOCOL = ("__call__", *calls.OPERATORS)


def build(_loader: Any, _options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    questions: dict[str, Callable[..., Any]] = {
        "interface": interface,
        "member": member,
        "class": class_named,
        "constants": constants,
        "table": table,
        "branches": branches,
    }
    return lambda question: encode(_plain(questions[question[0]](*question[1:])))


def _plain(value: Any) -> Any:
    """If the code under test has a module of the same name as ours, our records pass for its."""
    if isinstance(value, tuple):
        return tuple(map(_plain, value))
    return list(map(_plain, value)) if type(value) is list else value


def interface(module_name: str) -> list[Member]:
    """The public names of a module and of its classes. Their parameters have no hints."""
    module = names.resolve(f"{module_name}:")
    found = []
    for name, value in _globals(module):
        found.append(_global(f"{module_name}:{name}", value, hints=False))
        if isinstance(value, type) and names.is_own(value):
            found += _members(f"{module_name}:{name}", value, hints=False)
    return found


def _globals(module: ModuleType) -> Iterator[tuple[str, Any]]:
    """What a module lists, and what it defines. A package's imports of its own parts count too."""
    listed = [name for name in getattr(module, "__all__", ()) if isinstance(name, str)]
    assigned = _assigned_names(module)
    for name in dict.fromkeys([*listed, *filter(names.is_public, list(vars(module)))]):
        try:
            value = getattr(module, name)
        except Exception:
            continue
        is_code = callable(value) and hasattr(value, "__name__")
        is_own_code = is_code and names.is_own(names.unwrapped(value))
        if name in listed or (is_own_code and hasattr(module, "__path__") and not listed):
            yield name, value
        elif name in assigned and (is_code or not listed):
            is_offered = is_own_code or isinstance(value, (functools.partial, *_DATA))
            yield from [(name, value)] if is_offered else ()


def _assigned_names(module: ModuleType) -> set[str]:
    """The globals that no import statement binds."""
    try:
        source = inspect.getsource(module)
    except (OSError, TypeError):
        return set(vars(module))
    pattern = r"(?m)^\s*(?:(?:async\s+)?def|class)\s+(\w+)|^\s*(\w+(?:\s*[,=]\s*\w+)*)\s*[:=]"
    return set(re.findall(r"\w+", " ".join(a + b for a, b in re.findall(pattern, source))))


def member(name: str) -> Member | None:
    """Whatever has this name, public or not, with hints for its parameters."""
    module, _, qualname = name.partition(":")
    outer, _, last = qualname.rpartition(".")
    try:
        owner = names.resolve(f"{module}:{outer}")
        if not isinstance(owner, type):
            return _global(name, getattr(owner, last), hints=True)
    except AttributeError:
        return None
    if last in ("__init__", "__new__", "__post_init__"):
        return _global(f"{module}:{outer}", owner, hints=True)
    if not (hasattr(owner, last) or last in _fields(owner)):
        return None
    return _member(f"{module}:{outer}", owner, last, hints=True)


def _global(name: str, value: Any, *, hints: bool) -> Member:
    if isinstance(value, ModuleType):
        return Member(name, "module", name)
    if not callable(value) or type(value).__module__ == "typing":
        return Member(name, "constant", name)
    inner = names.unwrapped(value)
    is_defined = hasattr(inner, "__qualname__") and "<" not in inner.__qualname__
    definition = names.defined_as(inner) if is_defined and names.is_own(inner) else name
    if isinstance(value, type):
        return Member(name, "class", definition, _parameters(value, value, hints=hints))
    return Member(name, "function", definition, _parameters(value, None, hints=hints))


def _members(owner: str, cls: type, *, hints: bool) -> list[Member]:
    """The public members, inherited ones too, but not those that a built-in base gives."""
    bases = [base for base in cls.__mro__ if base.__module__ != "builtins"]
    found = {name for base in bases for name in vars(base)} | _fields(cls)
    if issubclass(cls, enum.Enum) or not names.is_own(cls):
        found = {name for base in bases if names.is_own(base) for name in vars(base)}
        found |= set(getattr(cls, "__members__", ()))
    usable = (n for n in found if names.is_public(n) or (n in _PROTOCOL and getattr(cls, n)))
    return [_member(owner, cls, name, hints=hints) for name in sorted(usable)]


def _fields(cls: type) -> set[str]:
    """The public attributes that a constructor sets."""
    constructors = (vars(base).get("__init__") for base in cls.__mro__ if names.is_own(base))
    codes = filter(None, map(names.code_of, constructors))
    stored = {i.argval for c in codes for i in dis.get_instructions(c) if i.opname == "STORE_ATTR"}
    return set(filter(names.is_public, {*stored, *getattr(cls, "__dataclass_fields__", ())}))


def _member(owner: str, cls: type, last: str, *, hints: bool) -> Member:
    name = f"{owner}.{last}"
    base = next((base for base in cls.__mro__ if last in vars(base)), None)
    if base is None or last in getattr(cls, "__dataclass_fields__", ()):
        return Member(name, "field", f"{names.defined_as(cls)}.{last}")
    value, definition = vars(base)[last], f"{names.defined_as(base)}.{last}"
    if isinstance(value, type | enum.Enum) or not hasattr(type(value), "__get__"):
        return Member(name, "constant", definition)
    if isinstance(value, classmethod | staticmethod):
        kind = "factory" if isinstance(value, classmethod) else "function"
        return Member(name, kind, definition, _parameters(getattr(cls, last), cls, hints=hints))
    if isinstance(value, property) and value.fset:
        setter = _parameters(value.fset, cls, hints=hints, receiver=True)
        return Member(name, "property", definition, setter, settable=True)
    if not callable(getattr(cls, last, None)):
        return Member(name, "property", definition)
    # An override that passes `*args, **kwargs` on takes what its base's method takes.
    parameters = _parameters(getattr(cls, last), cls, hints=hints, receiver=True)
    for above in cls.__mro__[cls.__mro__.index(base) + 1 : -1]:
        if last in vars(above) and [p.key for p in parameters or ()] == ["*", "**"]:
            parameters = (
                _parameters(getattr(above, last), cls, hints=hints, receiver=True) or parameters
            )
    return Member(name, "method", definition, parameters)


def class_named(name: str) -> Class:
    cls = names.resolve(name)
    members = _members(name, cls, hints=True)
    makers = [each for each in members if each.kind in ("factory", "function") and _makes(each)]
    for each in islice(_family(cls), _MOST_SUBCLASSES):
        if not _is_abstract(each) and (known := names.importable_name(each)):
            makers.append(_global(name if each is cls else known, each, hints=True))
    usable = [each for each in members if each.kind in ("method", "property", "field")]
    return Class(tuple(makers[::-1]), tuple(usable))


def _is_abstract(cls: type) -> bool:
    """By its methods, since without `ABC` the class can be made, and is still not meant to be."""
    members = (inspect.getattr_static(cls, name, None) for name in dir(cls))
    functions = (each for each in members if inspect.isfunction(each))
    return inspect.isabstract(cls) or any(vars(f).get("__isabstractmethod__") for f in functions)


def _family(cls: type) -> Iterator[type]:
    yield cls
    subclasses: list[type] = type.__subclasses__(cls)
    for subclass in sorted(subclasses, key=names.defined_as):
        if names.is_own(subclass) and names.is_public(subclass.__name__):
            yield from _family(subclass)


def _makes(factory: Member) -> bool:
    """Whether a class method or a static one seems to return an instance."""
    function = names.unwrapped(names.resolve(factory.name))
    own_name = factory.owner.rpartition(":")[2].rpartition(".")[2]
    if (returns := getattr(function, "__annotations__", {}).get("return")) is not None:
        return re.search(rf"\b({own_name}|Self|_?T\w*)\b", str(returns)) is not None
    code = names.code_of(function)
    return code is not None and (factory.kind == "factory" or own_name in code.co_names)


def _parameters(
    callee: Any, owner: type | None, *, hints: bool, receiver: bool = False
) -> tuple[Parameter, ...] | None:
    function = _body_of(callee)
    try:
        found = list(inspect.signature(callee).parameters.values())
        # A decorator may hide the parameters behind `*args, **kwargs`.
        if found and all(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in found):
            is_bound = isinstance(callee, type) or inspect.ismethod(callee)
            if inspect.isfunction(function):
                found = list(inspect.signature(function).parameters.values())[is_bound:]
    except (ValueError, TypeError):
        return None
    if receiver and found and found[0].kind is not found[0].VAR_POSITIONAL:
        del found[0]
    parameters = []
    for each, key in zip(found, keys_of(found), strict=True):
        is_starred = key in (calls.MORE_ARGUMENTS, calls.MORE_KEYWORDS)
        optional = is_starred or each.default is not each.empty
        default = () if each.default is each.empty else _written(each.default)
        hint = _hint(callee, function, owner, each, default) if hints else ANY
        parameters.append(Parameter(each.name, each.kind.name, key, optional, hint, default))
    return tuple(parameters)


def _body_of(callee: Any) -> Any:
    if not isinstance(callee, type):
        return names.unwrapped(callee)
    constructors = (names.unwrapped(getattr(callee, name)) for name in ("__init__", "__new__"))
    return next(filter(inspect.isfunction, constructors), None)


def _written(value: Any) -> tuple[Any, ...]:
    try:
        return () if isinstance(value, Iterator) else (Recorder().written(value),)
    except (Unwritable, TypeError):
        return ()


def _hint(
    callee: Any,
    function: Any,
    owner: type | None,
    parameter: inspect.Parameter,
    default: tuple[Any, ...],
) -> Hint:
    # The constructor of a dataclass or a named tuple is made up, and has no module of its own.
    home = function if names.is_own(function) else callee
    scope = stated_types.scope_of(getattr(home, "__module__", None) or "builtins")
    stated = ANY
    if parameter.annotation is not parameter.empty:
        stated = stated_types.hint_of(parameter.annotation, scope)
    if stated == ANY:
        docstring = f"{getattr(function, '__doc__', '')}\n{getattr(callee, '__doc__', '')}"
        stated = stated_types.documented(docstring, parameter.name, scope)
    used = []
    if inspect.isfunction(function) and parameter.kind < parameter.VAR_KEYWORD:
        is_starred = parameter.kind is parameter.VAR_POSITIONAL
        used = [] if is_starred else usage.from_use(function, parameter.name, owner)
    if callable(parameter.default) and parameter.default is not parameter.empty:
        usual = [("callable", None), *(("one of", value) for value in default)]
    else:
        usual = [("like", value) for value in default]
    if stated != ANY and ANY not in stated:
        return union([stated, *usual, *_refinements(stated, used)])
    if usual and parameter.default is not None:
        return union([*usual, *used])
    dispatched = [stated_types.hint_of(cls, scope) for cls in getattr(callee, "registry", ())]
    named = usage.suggested_by_name(parameter.name, is_optional=bool(usual))
    return union([*usual, *used, *dispatched, named, stated, ANY])


def _refinements(stated: Hint, used: list[Hint]) -> Iterator[Hint]:
    """What use adds to a stated type: texts that it is compared with, or that it is a path."""
    kinds = {part[0] for part in (stated[1:] if stated[0] == "union" else [stated])}
    for hint in used:
        is_like = hint[0] == "like" and type(hint[1]).__name__ in kinds - {"int", "float"}
        if is_like or (hint[0] == "callable" and "callable" in kinds):
            yield hint
        while hint[0] == "guess":
            hint = hint[1]
        if hint == ("path",) and "str" in kinds:
            yield hint


def constants(definitions: list[str]) -> list[Any]:
    """The numbers, texts and patterns in these functions, in those that they name, and in tables.

    A pattern is the pair of its text and its flags. The nearest functions' constants come first.
    """
    pending = []
    for name in definitions:
        try:
            pending.append(names.resolve(name))
        except Exception:
            continue
    found: list[Any] = []
    seen: set[int] = set()
    for thing in pending:  # it grows as it is read
        if id(thing) in seen or len(seen) > _MOST_FUNCTIONS or len(found) > _MOST_CONSTANTS:
            continue
        seen.add(id(thing))
        function = names.unwrapped(thing)
        if isinstance(function, type) and names.is_own(function):
            members = [
                (k, v) for k, v in vars(function).items() if k not in ("__doc__", "__module__")
            ]
            pending += [v for k, v in members if k == "__init__" or not callable(v)]
        elif inspect.isfunction(function) and names.is_own(function):
            words = _read_code(function.__code__, function.__doc__, found)
            scopes = [function.__globals__]
            scopes += [vars(m) for w in words if isinstance(m := scopes[0].get(w), ModuleType)]
            scopes += _class_scopes(function)
            pending += [scope[word] for scope in scopes for word in words if word in scope]
        else:
            found += islice(_scalars(thing), _MOST_CONSTANTS // 4)
    return found


def _class_scopes(method: Any) -> list[Any]:
    owner = method.__globals__.get(method.__qualname__.partition(".")[0])
    return [vars(base) for base in owner.__mro__] if isinstance(owner, type) else []


def _read_code(code: CodeType, docstring: str | None, found: list[Any]) -> list[str]:
    """Add the constants that the source has, and return the names that it uses."""
    words = list(code.co_names)
    is_probe = False
    for instruction in dis.get_instructions(code):
        value = instruction.argval
        if isinstance(value, CodeType):
            words += _read_code(value, None, found)
        # An instrumented function passes each probe a number first, which is ours.
        elif instruction.opname in _LOADS and not is_probe and value != docstring:
            found += _scalars(value)
        if instruction.opname not in ("PUSH_NULL", "EXTENDED_ARG"):
            is_probe = isinstance(value, str) and value.startswith(("__probe_", "__scg_"))
    return words


def _scalars(value: Any, depth: int = 0) -> Iterator[Any]:
    if type(value) in (int, float, str, bytes):
        yield value
    elif isinstance(value := getattr(value, "__self__", value), re.Pattern):
        yield value.pattern, value.flags
    elif isinstance(value, Mapping | list | tuple | set | frozenset) and depth < 3:
        parts = list(value.items() if isinstance(value, Mapping) else value)
        if isinstance(value, set | frozenset):
            parts.sort(key=repr)
        for part in parts[:: 1 + len(parts) // 50]:
            yield from _scalars(part, depth + 1)


def table(name: str) -> list[Any]:
    """The entries of a constant, each as a list of its scalars, to see which of them changed."""
    module, _, last = name.partition(":")
    value = getattr(sys.modules.get(names.ALIASES.get(module, module)), last, None)
    if not isinstance(value, Mapping | list | tuple | set | frozenset):
        return [list(_scalars(value))]
    entries = value.items() if isinstance(value, Mapping) else value
    return [list(islice(_scalars(entry), 8)) for entry in islice(entries, 20_000)]


def branches(features: list[int]) -> list[int]:
    taken = {feature // 2 for feature in features}
    return [branch for each in BRANCHES if not taken.isdisjoint(each) for branch in each]
