"""A definition as a flat list of statements, in a form that shows only what can change behaviour.

Formatting, comments, docstrings and annotations are gone. Names stand apart from the other tokens,
so that a consistent renaming can be undone.
"""

import ast
import builtins
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from scg.repository.definitions import BLOCKS, Definition, dotted
from scg.source.syntax import Function

VARIABLE, ATTRIBUTE, TEXT, SYNTAX = "variable", "attribute", "text", "syntax"
Token = tuple[str, str]  # one of those kinds, and its spelling

_IGNORED = {"ctx", "kind", "type_comment", "type_params", "annotation", "returns", "simple"}
_NAMES = {"id": VARIABLE, "attr": ATTRIBUTE, "name": ATTRIBUTE, "asname": ATTRIBUTE}
_NOT_A_FIELD = {"ClassVar", "InitVar", "KW_ONLY"}


class Statement(NamedTuple):
    tokens: tuple[Token, ...]
    line: int | None  # None: it only marks a block, or is a signature, and so never runs


_KNOWN: WeakKeyDictionary[Definition, list[Statement]] = WeakKeyDictionary()


def statements(definition: Definition) -> list[Statement]:
    if definition not in _KNOWN:
        _KNOWN[definition] = _statements(definition)
    return _KNOWN[definition]


def _statements(definition: Definition) -> list[Statement]:
    found = []
    # A base class, such as pydantic's, may act on the annotations of the fields.
    typed = bool(definition.bases)
    for guards, node in definition.statements:
        if any(block == "body" and _is_type_checking(guard) for guard, block in guards):
            continue
        if isinstance(node, Function) and any(_last(d) == "overload" for d in node.decorator_list):
            continue
        if isinstance(node, Function):
            own = [Statement(_tokens(node), None), *_body(node)]
        elif isinstance(node, ast.AnnAssign) and definition.classes:
            kept = typed or any(_last(part) in _NOT_A_FIELD for part in ast.walk(node.annotation))
            annotation = _tokens(node.annotation) if kept else ()
            own = [Statement((*_tokens(node), *annotation), node.lineno)]
        else:
            own = list(_simple(node))
        if own or isinstance(node, ast.Pass):
            found += [Statement((*_tokens(g), (SYNTAX, block)), None) for g, block in guards] + own
    return found


def renamed(found: list[Statement], names: Mapping[Token, Token]) -> list[Statement]:
    return [Statement(tuple(names.get(t, t) for t in tokens), line) for tokens, line in found]


def with_numbered_locals(definition: Definition, found: list[Statement]) -> list[Statement]:
    """Local variables become numbers, in order of appearance. Parameters keep their names."""
    uses = definition.uses
    if not definition.functions or uses.reads & {("locals",), ("vars",), ("eval",), ("exec",)}:
        return found
    nodes = (node for function in definition.functions for node in ast.walk(function))
    parameters = {node.arg for node in nodes if isinstance(node, ast.arg)}
    # A name may be local to a comprehension and global around it.
    shared = {*definition.module.definitions, *uses.imports, *vars(builtins)}
    own = {(VARIABLE, name) for name in uses.variables - parameters - shared}
    order = dict.fromkeys(token for tokens, _ in found for token in tokens if token in own)
    return renamed(found, {token: (VARIABLE, str(index)) for index, token in enumerate(order)})


def _body(function: Function) -> Iterator[Statement]:
    pending: list[ast.AST | str] = [*reversed(function.body)]
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            yield Statement(((SYNTAX, node),), None)
            continue
        yield from _simple(node)
        for block in reversed(BLOCKS):
            if children := getattr(node, block, None):
                pending += ["end", *reversed(children), block]


def _simple(node: ast.AST) -> Iterator[Statement]:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            pass
        case ast.ImportFrom("__future__"):
            pass
        case ast.AnnAssign(target, value=ast.expr() as value):
            yield Statement(_tokens(ast.Assign([target], value)), node.lineno)
        case ast.match_case(pattern):
            yield Statement(_tokens(node), pattern.lineno)
        case ast.Global() | ast.Nonlocal() | ast.Try():  # the interpreter may report no line
            yield Statement(_tokens(node), None)
        case ast.stmt() | ast.ExceptHandler():
            yield Statement(_tokens(node), node.lineno)


def _tokens(top: ast.AST) -> tuple[Token, ...]:
    """Of a compound statement, only its header."""
    tokens: list[Token] = []
    pending: list[ast.AST | Token] = [top]
    while pending:
        node = pending.pop()
        if isinstance(node, tuple):
            tokens.append(node)
        elif isinstance(node, ast.Constant):
            tokens.append(_constant(node.value))
        else:
            tokens.append((SYNTAX, type(node).__name__))
            pending += reversed(list(_parts(node)))
    return tuple(tokens)


def _parts(node: ast.AST) -> Iterator[ast.AST | Token]:
    for name, value in ast.iter_fields(node):
        if name in _IGNORED or (name in BLOCKS and not isinstance(node, ast.expr)):
            continue
        if isinstance(value, list):
            yield SYNTAX, str(len(value))
        for part in value if isinstance(value, list) else [value]:
            yield part if isinstance(part, ast.AST) else (_NAMES.get(name, SYNTAX), str(part))


def _constant(value: object) -> Token:
    if isinstance(value, str):
        return TEXT, value
    # `repr` refuses an integer of thousands of digits.
    return SYNTAX, hex(value) if type(value) is int else repr(value)


def _last(node: ast.AST) -> str:
    return dotted(node)[0][-1]


def _is_type_checking(guard: ast.AST) -> bool:
    return isinstance(guard, ast.If) and _last(guard.test) == "TYPE_CHECKING"
