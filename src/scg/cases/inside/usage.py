"""What a function's body, and a parameter's name, tell of a parameter that states no type."""

from __future__ import annotations

import ast
import datetime
import inspect
import io
import pathlib
import re
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from scg.cases.inside import names, stated_types
from scg.cases.members import ANY, Hint, union

_DEEPEST = 3  # calls that a parameter is followed through
_LIST, _ITERATOR = ("list", ANY), ("iterator", ANY)
_ITERABLE = union([_LIST, _ITERATOR])
_BY_NAME: dict[str, Hint] = {
    r"n|k|i|j|idx|index|pos|count|size|width|length|limit|step|start|stop|depth|max\w*": ("int",),
    r"s|text|string|name|word|line|url|sep|prefix|suffix|\w*_?(str|string|name)": ("str",),
    r"f|fn|func|function|pred|predicate|callback|\w+_(fn|func)": ("callable", None),
    r"it|iterable|iterables|iterator|seq|sequence|items|values|xs": _ITERABLE,
    r"\w*(path|filename|fname|file|dir|folder|directory)": ("path",),
}
_BY_CALL: dict[str, Hint] = {
    **dict.fromkeys(("open", "Path", "exists", "isfile", "isdir", "listdir", "walk"), ("path",)),
    **dict.fromkeys(("iter", "enumerate", "zip", "list", "tuple", "sorted", "set"), _ITERABLE),
    **dict.fromkeys(("islice", "chain", "tee", "deque", "sum", "any", "all"), _ITERABLE),
    **dict.fromkeys(("float", "round", "sqrt", "log", "log10", "floor", "ceil"), ("float",)),
    **dict.fromkeys(("isnan", "isinf", "isfinite", "exp", "sin", "cos"), ("float",)),
    **dict.fromkeys(("match", "search", "fullmatch", "sub", "findall", "ord"), ("str",)),
    **dict.fromkeys(("asarray", "array", "mean", "dot"), ("ndarray", ("float",))),
    "next": _ITERATOR,
    "range": ("int",),
    "callable": ("callable", None),
}
_BY_ATTRIBUTES: list[tuple[type, Hint]] = [
    *((cls, (cls.__name__,)) for cls in (str, bytes, int, float)),
    (list, _LIST),
    (dict, ("dict", ANY, ANY)),
    (set, ("set", ANY)),
    *((cls, (cls.__name__,)) for cls in (datetime.datetime, datetime.date, datetime.time)),
    *((cls, (cls.__name__,)) for cls in (datetime.timedelta, io.StringIO, pathlib.Path)),
    (re.Pattern, ("Pattern",)),
]
_ARRAY_WORDS = {"shape", "ndim", "dtype", "reshape", "astype", "mean", "sum", "T", "tolist", "size"}
_FRAME_WORDS = {"columns", "iloc", "loc", "groupby", "dropna", "fillna", "iterrows", "sort_values"}


def suggested_by_name(name: str, *, is_optional: bool) -> Hint:
    if name == "key" and is_optional:  # as in `sorted`. One that must be given is a mapping's
        return "guess", ("callable", 1)
    found = [hint for pattern, hint in _BY_NAME.items() if re.fullmatch(pattern, name.lower())]
    return union([("guess", hint) for hint in found])


def from_use(function: Any, name: str, owner: type | None = None, depth: int = 0) -> list[Hint]:
    """What the body tests for or compares with is sure. What its operations need is a guess."""
    tree = _tree(function)
    if tree is None or depth > _DEEPEST:
        return []
    reader = _Reader(function, owner, depth)
    for statement in tree.body:
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Load):
                reader.read(node)
        targets = statement.targets if isinstance(statement, ast.Assign) else []
        if any(isinstance(target, ast.Name) and target.id == name for target in targets):
            break  # from here on the name holds something else
    return reader.hints()


@cache
def _tree(function: Any) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    """The function's syntax, in which each node knows its `parent`."""
    try:
        source = inspect.getsource(function)
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else textwrap.dedent(source))
    except (OSError, TypeError, SyntaxError, RecursionError):
        return None
    for parent in ast.walk(tree):
        for child in ast.iter_child_nodes(parent):
            vars(child)["parent"] = parent
    kinds = ast.FunctionDef, ast.AsyncFunctionDef
    return next((node for node in ast.walk(tree) if isinstance(node, kinds)), None)


class _Reader:
    def __init__(self, function: Any, owner: type | None, depth: int) -> None:
        self.scope = stated_types.scope_of(function.__module__)
        self.owner, self.depth = owner, depth
        self.found: list[Hint] = []
        self.attributes: set[str] = set()

    def hints(self) -> list[Hint]:
        return [hint for hint in (*self.found, *self._by_attributes()) if hint != ANY]

    def _guess(self, *hints: Hint) -> None:
        self.found += (("guess", hint) for hint in hints)

    def read(self, use: ast.expr) -> None:
        parent = vars(use)["parent"]
        if isinstance(parent, ast.Attribute):
            self.attributes.add(parent.attr)
        elif isinstance(parent, ast.Call) and parent.func is use:
            starred = any(isinstance(argument, ast.Starred) for argument in parent.args)
            self.found.append(("callable", None if starred else len(parent.args)))
        elif isinstance(parent, ast.Call):
            self._passed(parent, parent.args.index(use))
        elif isinstance(parent, ast.keyword) and parent.arg == "key":
            self._guess(("callable", 1))
        elif isinstance(parent, ast.keyword) and parent.arg:
            self._passed(vars(parent)["parent"], parent.arg)
        elif isinstance(parent, ast.Compare):
            self._compared(parent, use)
        elif isinstance(parent, ast.For | ast.comprehension | ast.YieldFrom | ast.Starred):
            self._guess(_ITERABLE)
        elif isinstance(parent, ast.Subscript) and parent.value is use:
            key = getattr(parent.slice, "value", None)
            self._guess(("dict", ("like", key), ANY) if isinstance(key, str) else _LIST)
        elif isinstance(parent, ast.Subscript):
            self._like(self._keys(parent.value))
        elif isinstance(parent, ast.BinOp):
            other = parent.right if parent.left is use else parent.left
            fractional = type(getattr(other, "value", None)) is float
            if fractional or (isinstance(parent.op, ast.Div) and isinstance(other, ast.Name)):
                self._guess(("float",))
        elif isinstance(parent, ast.Assign) and len(parent.targets) == 1:
            self._stored(parent.targets[0])

    def _compared(self, comparison: ast.Compare, use: ast.expr) -> None:
        others = [node for node in (comparison.left, *comparison.comparators) if node is not use]
        is_membership = isinstance(comparison.ops[0], ast.In | ast.NotIn)
        if is_membership and comparison.left is not use:
            return  # the parameter is the container
        for other in map(self._value, others):
            is_table = is_membership and isinstance(other, tuple | list | set | frozenset | dict)
            self._like(sorted(other, key=repr)[:30] if is_table else [other])

    def _keys(self, node: ast.expr) -> list[Any]:
        table = self._value(node)
        return sorted(table, key=repr)[:30] if isinstance(table, Mapping) else []

    def _like(self, values: list[Any]) -> None:
        scalars = (int, float, str, bytes, type(None))
        self.found += (("like", value) for value in values if type(value) in scalars)

    def _passed(self, call: ast.Call, place: int | str) -> None:
        called = getattr(call.func, "id", None) or getattr(call.func, "attr", "")
        if called == "isinstance" and place == 0 and len(call.args) == 2:
            classes = self._value(call.args[1])
            for cls in classes if isinstance(classes, tuple) else [classes]:
                if cls is not _UNKNOWN:
                    self.found.append(stated_types.hint_of(cls, self.scope))
        elif (
            called == "get"
            and place == 0
            and (keys := self._keys(getattr(call.func, "value", call)))
        ):
            self._like(keys)
        elif called in ("map", "filter", "filterfalse", "takewhile", "dropwhile", "reduce"):
            self._guess(_ITERABLE if place else ("callable", 2 if called == "reduce" else 1))
        elif not self._followed(call, place) and called in _BY_CALL:
            is_count = called in ("islice", "tee", "round") and place != 0
            self._guess(("int",) if is_count else _BY_CALL[called])

    def _followed(self, call: ast.Call, place: int | str) -> bool:
        """Take the hints of the parameter that receives it, if the callee is the code's own."""
        receiver = ast.unparse(call.func).rpartition(".")[0]
        is_method = self.owner is not None and receiver in ("self", "cls", "super()")
        if is_method and isinstance(call.func, ast.Attribute):
            bases = self.owner.__mro__[receiver == "super()" :] if self.owner else ()
            callee = next((vars(b)[call.func.attr] for b in bases if call.func.attr in vars(b)), 0)
        else:
            callee = self._value(call.func)
        owner = callee if isinstance(callee, type) else self.owner
        function = names.unwrapped(
            inspect.getattr_static(callee, "__init__") if isinstance(callee, type) else callee
        )
        if not (inspect.isfunction(function) and names.is_own(function)):
            return False
        parameters = list(inspect.signature(function).parameters.values())
        if parameters and parameters[0].name in ("self", "cls"):
            del parameters[0]
        for position, parameter in enumerate(parameters):
            if place in (position, parameter.name) and parameter.kind != parameter.VAR_POSITIONAL:
                if parameter.annotation is not parameter.empty:
                    scope = stated_types.scope_of(function.__module__)
                    self._guess(stated_types.hint_of(parameter.annotation, scope))
                else:
                    # The callee may test for more than this caller ever passes on.
                    self._guess(*from_use(function, parameter.name, owner, self.depth + 1))
        return True

    def _stored(self, target: ast.expr) -> None:
        """After `self.x = x`, each use of `self.x` in the class is a use of the parameter."""
        if not (isinstance(target, ast.Attribute) and self.owner and self.depth < _DEEPEST):
            return
        self.depth += 1
        for method in list(vars(self.owner).values()):
            function = names.unwrapped(method)
            tree = _tree(function) if inspect.isfunction(function) else None
            for node in ast.walk(tree) if tree else ():
                is_it = isinstance(node, ast.Attribute) and node.attr == target.attr
                if is_it and isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                    self.read(node)
        self.depth -= 1

    def _value(self, node: ast.expr) -> Any:
        """The value of a literal or of a global. Nothing is called to find it."""
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Tuple | ast.List | ast.Set):
            return tuple(map(self._value, node.elts))
        if isinstance(node, ast.Dict):
            return dict.fromkeys(key.value for key in node.keys if isinstance(key, ast.Constant))
        if isinstance(node, ast.Attribute) and (base := self._value(node.value)) is not _UNKNOWN:
            return getattr(base, node.attr, _UNKNOWN)
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return (self._value(node.left), self._value(node.right))
        if isinstance(node, ast.Name):
            return self.scope.get(node.id, getattr(__import__("builtins"), node.id, _UNKNOWN))
        return _UNKNOWN

    def _by_attributes(self) -> Iterator[Hint]:
        wanted = {name for name in self.attributes if not name.endswith("__")}
        if not wanted:
            return
        # Branches may each expect another type, so a type need only have some of them.
        scored = [(sum(hasattr(cls, a) for a in wanted), hint) for cls, hint in _BY_ATTRIBUTES]
        best = max(score for score, _ in scored)
        yield from (("guess", hint) for score, hint in scored if score == best > 0)
        if wanted & _FRAME_WORDS:
            yield "guess", ("DataFrame",)
        elif wanted & _ARRAY_WORDS:
            yield "guess", ("ndarray", ("float",))
        if best < len(wanted) and (classes := stated_types.having(wanted)) != ANY:
            yield "guess", classes


_UNKNOWN: Any = object()
