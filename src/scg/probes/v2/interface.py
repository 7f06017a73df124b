"""What a program offers its callers, read from its syntax."""

import ast
from collections.abc import Collection, Iterator
from typing import NamedTuple

from scg.source.syntax import Function, parse

_ENUMS = ("Enum", "IntEnum", "StrEnum", "Flag")
_RECORDS = ("dataclass", "NamedTuple", "BaseModel")


class Parameter(NamedTuple):
    name: str
    annotation: ast.expr | None = None
    default: ast.expr | None = None
    by_keyword: bool = False


class Routine(NamedTuple):
    name: str
    owner: str  # its class, if it has one
    parameters: tuple[Parameter, ...]  # less `self`
    is_property: bool
    syntax: str  # equal for definitions that differ only in comments and layout


class Class(NamedTuple):
    name: str
    bases: tuple[str, ...]  # at any distance
    parameters: tuple[Parameter, ...]  # of its constructor
    methods: tuple[Routine, ...]  # the inherited ones too
    members: tuple[str, ...]  # if it is an enumeration
    is_abstract: bool


class Interface(NamedTuple):
    functions: tuple[Routine, ...]
    classes: dict[str, Class]
    constants: tuple[object, ...]  # the numbers and the short texts in it


def syntax_of(code: str) -> str:
    """Equal for programs that differ only in comments, docstrings and layout."""
    tree = _without_docstrings(code)
    return code if tree is None else _dumped(tree)


def names_in(code: str) -> set[str]:
    """Of the functions, classes and variables at its top level."""
    body = (parse(code) or ast.Module([], [])).body
    assigned = (last_name(t) for node in body if isinstance(node, ast.Assign) for t in node.targets)
    return {*assigned, *(node.name for node in body if isinstance(node, Function | ast.ClassDef))}


def read_interface(code: str, known: Collection[str]) -> Interface:
    """Only the `known` names: a helper that one sample makes up is no promise to its callers."""
    tree = _without_docstrings(code) or ast.Module([], [])
    classes: dict[str, Class] = {}
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name in known:
            classes[node.name] = _class(node, classes, known)
    values = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    constants = [v for v in values if type(v) in (int, float, str) and _is_short(v)]
    functions = (f for f in _routines(tree.body, "") if f.name in known and f.name[0] != "_")
    return Interface(tuple(functions), classes, tuple(dict.fromkeys(constants)))


def last_name(node: ast.expr | None) -> str:
    """Of `a.b.name`, `name[...]` or `name(...)`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Subscript(value=inner) | ast.Call(func=inner):
            return last_name(inner)
    return ""


def _is_short(value: object) -> bool:
    return len(value) <= 20 if isinstance(value, str) else abs(value) <= 10**6  # type: ignore[arg-type]


def _class(node: ast.ClassDef, earlier: dict[str, Class], known: Collection[str]) -> Class:
    named = [last_name(base) for base in node.bases]
    parents = [earlier[name] for name in named if name in earlier]
    own = {routine.name: routine for routine in _routines(node.body, node.name)}
    parameters = parents[0].parameters if parents else ()
    if constructor := own.pop("__init__", None):
        parameters = constructor.parameters
    elif any(name in _RECORDS for name in (*named, *map(last_name, node.decorator_list))):
        parameters += tuple(
            Parameter(field.target.id, field.annotation, field.value, by_keyword=True)
            for field in node.body
            if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name)
        )
    methods = {method.name: method for parent in reversed(parents) for method in parent.methods}
    for name, method in own.items():
        if name.endswith("__") or (name in known and name[0] != "_"):
            methods[name] = method
    assigned = (last_name(s.targets[0]) for s in node.body if isinstance(s, ast.Assign))
    decorators = (d for f in node.body if isinstance(f, Function) for d in f.decorator_list)
    return Class(
        name=node.name,
        bases=(*named, *(base for parent in parents for base in parent.bases)),
        parameters=parameters,
        methods=tuple(methods.values()),
        members=tuple(assigned) if any(name in _ENUMS for name in named) else (),
        is_abstract="abstractmethod" in map(last_name, decorators),
    )


def _routines(body: list[ast.stmt], owner: str) -> Iterator[Routine]:
    for node in {node.name: node for node in body if isinstance(node, Function)}.values():
        spec, decorators = node.args, list(map(last_name, node.decorator_list))
        positional = spec.posonlyargs + spec.args
        defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
        pairs = zip(positional + spec.kwonlyargs, defaults + spec.kw_defaults, strict=True)
        parameters = [Parameter(a.arg, a.annotation, d, a in spec.kwonlyargs) for a, d in pairs]
        if owner and "staticmethod" not in decorators:
            del parameters[:1]
        is_property = not {"property", "cached_property", "setter"}.isdisjoint(decorators)
        yield Routine(node.name, owner, tuple(parameters), is_property, _dumped(node))


def _without_docstrings(code: str) -> ast.Module | None:
    tree = parse(code)
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Module | ast.ClassDef | Function):
            node.body = [s for s in node.body if not _is_text(s)]
    return tree


def _is_text(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _dumped(node: ast.AST) -> str:
    """As `ast.dump`, at any depth."""
    return repr(
        [
            (type(each).__name__, [_outline(value) for _, value in ast.iter_fields(each)])
            for each in ast.walk(node)
        ]
    )


def _outline(value: object) -> object:
    if isinstance(value, list):
        return list(map(_outline, value))
    return ... if isinstance(value, ast.AST) else hex(value) if type(value) is int else value
