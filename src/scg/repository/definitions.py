"""A module's definitions, and the names that each one uses, from its syntax tree.

Every walk here keeps its own stack: a long chain of `elif`s is a tree as deep as it is long.
"""

import ast
import hashlib
import importlib.util
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from scg.source.names import bound
from scg.source.syntax import Function, parse

MODULE = "<module>"  # the top-level statements that define no name
STAR = "*"  # the star imports

Dotted = tuple[str, ...]  # a name and its attributes; "" first stands for any other expression
Guard = tuple[ast.AST, str]  # a compound statement, and which of its blocks

BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
_MUTATORS = frozenset(
    "add append appendleft clear discard extend insert pop popitem register remove setdefault "  # noqa: SIM905
    "sort update".split()
)
_TELLING = {ast.arguments, ast.arg, ast.Subscript, ast.Expr, ast.Global, ast.Import, ast.ImportFrom}


@dataclass
class Uses:
    reads: set[Dotted] = field(default_factory=set)
    writes: set[Dotted] = field(default_factory=set)  # assigned to, or changed in place
    strings: set[str] = field(default_factory=set)
    imports: dict[str, set[Dotted]] = field(default_factory=dict)  # module first, by local name
    variables: set[str] = field(default_factory=set)  # its own, parameters included


@dataclass(eq=False)
class Definition:
    """All the statements that make one name of a module or class, such as a property's two."""

    module: "Module"
    qualname: str
    statements: list[tuple[tuple[Guard, ...], ast.AST]] = field(default_factory=list)

    @cached_property
    def name(self) -> str:
        return f"{self.module.name}:{self.qualname}"

    @cached_property
    def functions(self) -> list[Function]:
        return [node for _, node in self.statements if isinstance(node, Function)]

    @cached_property
    def classes(self) -> list[ast.ClassDef]:
        return [node for _, node in self.statements if isinstance(node, ast.ClassDef)]

    @cached_property
    def bases(self) -> list[Dotted]:
        bases = (base for node in self.classes for base in node.bases)
        return [dotted(b.value if isinstance(b, ast.Subscript) else b)[0] for b in bases]

    @cached_property
    def spans(self) -> list[range]:
        """The lines of its statements, with their decorators."""
        nodes: list[Any] = [node for _, node in self.statements if hasattr(node, "lineno")]
        return [
            range(
                min(n.lineno for n in (node, *getattr(node, "decorator_list", ()))),
                node.end_lineno + 1,
            )
            for node in nodes
        ]

    @cached_property
    def digest(self) -> bytes:
        lines = self.module.lines
        guards = [
            vars(guard).get("lineno", 1) for around, _ in self.statements for guard, _ in around
        ]
        numbers = (*guards, *(number for span in self.spans for number in span))
        text = b"".join(lines[number - 1] for number in numbers)
        return hashlib.sha256(self.module.content if self.module.is_opaque else text).digest()

    @cached_property
    def uses(self) -> Uses:
        nodes: list[ast.AST] = []
        for guards, node in self.statements:
            nodes += (part for guard, _ in guards for part in header(guard))
            nodes += header(node) if isinstance(node, ast.ClassDef) else [node]
        return _uses(nodes, self.module)


class Module:
    def __init__(self, name: str, file: str, content: bytes) -> None:
        self.name, self.file, self.content = name, file, content
        self.package = name if Path(file).name.startswith("__init__.") else name.rpartition(".")[0]
        self.definitions: dict[str, Definition] = {}
        tree = None
        with suppress(SyntaxError, UnicodeError, LookupError):
            tree = parse(importlib.util.decode_source(content)) if file.endswith(".py") else None
        # Compiled, broken, or written for a newer Python: any name may come from `MODULE`.
        self.is_opaque = tree is None
        self._add(MODULE)
        if tree:
            self._gather(tree)

    @cached_property
    def lines(self) -> list[bytes]:
        return self.content.splitlines(keepends=True)

    def absolute(self, statement: ast.ImportFrom) -> str:
        name = "." * statement.level + (statement.module or "")
        with suppress(ImportError):
            return importlib.util.resolve_name(name, self.package)
        return name

    def _add(self, qualname: str) -> Definition:
        return self.definitions.setdefault(qualname, Definition(self, qualname))

    def _gather(self, tree: ast.Module) -> None:
        pending: list[tuple[str, tuple[Guard, ...], ast.AST]]
        pending = [("", (), node) for node in reversed(tree.body)]
        while pending:
            owner, guards, node = pending.pop()
            if isinstance(node, Function | ast.ClassDef):
                qualname = f"{owner}.{node.name}" if owner else node.name
                self._add(qualname).statements.append((guards, node))
                if isinstance(node, ast.ClassDef):
                    pending += ((qualname, (), child) for child in reversed(node.body))
            elif any(hasattr(node, block) for block in BLOCKS):
                for block in reversed(BLOCKS):
                    if block != "body" or not _is_main_guard(node):
                        inner = (*guards, (node, block))
                        pending += ((owner, inner, n) for n in getattr(node, block, [])[::-1])
                # A loop or a `with` may define names of its own.
                for name in [] if owner else sorted(bound(header(node))):
                    self._add(name).statements.append(((*guards, (node, "")), ast.Pass()))
            elif owner:
                self._add(owner).statements.append((guards, node))
            else:
                for name, statement in _by_name(node):
                    self._add(name).statements.append((guards, statement))


def header(node: ast.AST) -> Iterator[ast.AST]:
    """The parts of a statement that are not in its blocks."""
    for name, value in ast.iter_fields(node):
        if name not in BLOCKS:
            parts = value if isinstance(value, list) else [value]
            yield from (part for part in parts if isinstance(part, ast.AST))


def dotted(node: ast.AST) -> tuple[Dotted, ast.AST]:
    """Split `a.b.c` into its names. Returns the innermost expression too."""
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return (node.id if isinstance(node, ast.Name) else "", *reversed(names)), node


def _by_name(statement: ast.AST) -> list[tuple[str, ast.AST]]:
    """The names that a top-level statement defines or fills in. An import is split by name."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        singles = [type(statement)(**{**vars(statement), "names": [a]}) for a in statement.names]
        return [(bound([single]).pop(), single) for single in singles]
    names = bound([statement]) | {written[0] for written in _uses([statement]).writes}
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        receiver, *attributes = dotted(statement.value.func)[0]
        names.update([receiver] if attributes else [])
    return [(name, statement) for name in sorted(names - {""}) or [MODULE]]


def _is_main_guard(node: ast.AST) -> bool:
    match node:
        case ast.If(test=ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def _uses(nodes: Iterable[ast.AST], module: Module | None = None) -> Uses:
    uses, declared_global, passed_in = Uses(), set[str](), set[str]()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        # This loop sees every node of a package, hence the cheap tests for the commonest first.
        kind = type(node)
        if kind is ast.Name or kind is ast.Attribute:
            names, inner = dotted(node)
            if not names[0]:
                pending.append(inner)
            uses.reads.add(names)
            if not isinstance(node.ctx, ast.Load):  # type: ignore[attr-defined]
                if kind is ast.Name:
                    uses.variables.add(names[0])
                else:
                    uses.writes.add(names)
            elif names[-1] in _MUTATORS and len(names) > 1:
                uses.writes.add(names[:-1])
            continue
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                uses.strings.add(node.value)
            continue
        match node if kind in _TELLING else None:
            case ast.arguments(defaults=defaults, kw_defaults=more):  # as in `f(table=table)`
                passed_in.update(dotted(value)[0][0] for value in (*defaults, *more) if value)
            case ast.arg(name, annotation):
                uses.variables.add(name)
                if isinstance(annotation, ast.Constant):  # a forward reference
                    pending += ast.iter_child_nodes(parse(str(annotation.value)) or annotation)
            case ast.Subscript(value, ctx=ast.Store() | ast.Del()):
                while isinstance(value, ast.Subscript):
                    value = value.value
                uses.writes.add(dotted(value)[0])
            case ast.Expr(ast.Constant()):  # a docstring
                continue
            case ast.Global(names=declared):
                declared_global.update(declared)
            case ast.Import(aliases):
                for alias in aliases:
                    target = alias.name if alias.asname else alias.name.partition(".")[0]
                    uses.imports.setdefault(alias.asname or target, set()).add((target,))
            case ast.ImportFrom(names=aliases) as statement if module:
                for alias in aliases:
                    origin = (module.absolute(statement), alias.name)
                    uses.imports.setdefault(alias.asname or alias.name, set()).add(origin)
        for value in vars(node).values():
            if type(value) is list:
                pending += [child for child in value if isinstance(child, ast.AST)]
            elif isinstance(value, ast.AST):
                pending.append(value)
    uses.variables -= declared_global | passed_in
    uses.writes.update((name,) for name in declared_global)
    return uses
