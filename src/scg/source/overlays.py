"""Putting one definition in the place of another, in source text."""

import ast
import textwrap
from collections.abc import Sequence

from scg.source.names import Definition, is_future
from scg.source.syntax import Function, lines_of, parse


def definition(body: Sequence[ast.stmt], name: str) -> Definition | None:
    """The one that holds the code: the last, but not a property's setter."""
    found = [node for node in body if isinstance(node, Definition) and node.name == name]
    return next((node for node in reversed(found) if not _accessor(node)), None)


def _accessor(node: Definition) -> str:
    names = (getattr(decorator, "attr", "") for decorator in node.decorator_list)
    return next((name for name in names if name in ("setter", "deleter")), "")


def rows(node: ast.stmt, *, decorated: bool = True) -> slice:
    decorators = getattr(node, "decorator_list", []) if decorated else []
    return slice(min(each.lineno for each in [node, *decorators]) - 1, node.end_lineno)


def text(lines: list[str], node: ast.stmt, margin: str = "") -> str:
    """A statement at another margin. The lines within its strings are not moved."""
    own = lines[rows(node)]
    old = own[0][: len(own[0]) - len(own[0].lstrip())]
    if own[0].encode()[: node.col_offset].strip():  # it shares its line
        return textwrap.indent(ast.unparse(node), margin) + "\n"
    quoted = {
        row - 1 - rows(node).start
        for part in ast.walk(node)
        if isinstance(part, ast.Constant | ast.JoinedStr)
        for row in range(part.lineno + 1, (part.end_lineno or 0) + 1)
    }
    moved = (
        line if row in quoted or not line.strip() else margin + line.removeprefix(old)
        for row, line in enumerate(own)
    )
    return "".join(moved).rstrip("\r\n") + "\n"


def without_bodies(source: str, functions: Sequence[Function]) -> str:
    """Each function keeps its signature and its docstring."""
    lines = [line.encode() for line in lines_of(source)]
    for node in sorted(functions, key=lambda node: -node.lineno):
        first = node.body[0]
        if ast.get_docstring(node) is None:
            row = rows(first).start
            kept = lines[row][: first.col_offset] + b"..."
        else:
            row = (first.end_lineno or first.lineno) - 1
            kept = lines[row][: first.end_col_offset]
        lines[row : node.end_lineno] = [kept + b"\n"]
    return b"".join(lines).decode()


def with_methods(source: str, name: str, code: str, methods: Sequence[ast.stmt]) -> str:
    """The source, with these methods of `code` in the class `name`, in place of their twins."""
    theirs = lines_of(code)
    for new in methods:
        tree, lines = parse(source), lines_of(source.rstrip("\r\n") + "\n")
        if not isinstance(owner := tree and definition(tree.body, name), ast.ClassDef):
            break
        margin = lines[owner.body[-1].lineno - 1][: owner.body[-1].col_offset]
        twins = [old for old in owner.body if _is_twin(old, new)]
        end = owner.end_lineno or len(lines)
        place = _place(twins[-1], new) if twins else slice(end, end)
        lines[place] = [text(theirs, new, margin)]
        source = "".join(lines)
    return source


def _is_twin(old: ast.stmt, new: ast.stmt) -> bool:
    if not (isinstance(old, Definition) and isinstance(new, Definition)):
        return False
    return old.name == new.name and _accessor(old) == _accessor(new)


def _place(old: ast.stmt, new: ast.stmt) -> slice:
    """The decorators were given, so a definition that has none keeps them."""
    return rows(old, decorated=bool(getattr(new, "decorator_list", None)))


def laid_over(module: str, name: str, code: str, given: str) -> str:
    """The module with the code's definition of `name`, and whatever else the code adds.

    What it only repeats, of the module or of the `given` preamble, is there already.
    """
    tree, ours = parse(code), parse(module)
    if tree is None or ours is None or (old := definition(ours.body, name)) is None:
        return code
    known = {ast.dump(n) for each in (ours, parse(given)) if each for n in each.body}
    new, lines, theirs = definition(tree.body, name), lines_of(module), lines_of(code)
    added = [n for n in tree.body if n is new or not (ast.dump(n) in known or is_future(n))]
    at = added.index(new) if new else len(added)
    before, after = ([text(theirs, node) for node in part] for part in (added[:at], added[at:]))
    place = _place(old, new) if new else rows(old)
    start = rows(old).start
    return "".join(
        [*lines[:start], *before, *lines[start : place.start], *after, *lines[place.stop :]]
    )
