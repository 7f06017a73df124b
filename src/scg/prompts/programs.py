"""Making one whole program out of a prompt and the code that answers it."""

import ast
import re
import textwrap
from collections.abc import Iterator

from scg.prompts.functions import parse_stub
from scg.source.names import bound, is_future
from scg.source.syntax import Function, functions, lines_of, parse, source_of

INDENTED = re.compile(r"([ \t]*(#[^\r\n]*)?\r?\n)*[ \t]+\S")
RETURN = re.compile(r"^[ \t]*(return|yield)\b", re.MULTILINE)


def with_preamble(preamble: str, code: str) -> str:
    """Put the prompt's imports and helpers before `code`, unless it defines them all itself."""
    head, tree = parse(preamble), parse(code) if preamble else None
    if head is None or tree is None or bound(head.body) <= bound(tree.body) - {"*"}:
        return code
    return join([preamble, code])


def join(parts: list[str]) -> str:
    """Concatenate sources, moving `from __future__` imports to the top, where they must be."""
    if len(parts) == 1:
        return parts[0]
    futures: list[str] = []
    bodies = []
    for part in parts:
        tree = parse(part) if "__future__" in part else None
        lines = lines_of(part)
        for statement in filter(is_future, tree.body if tree else []):
            futures.append(source_of(lines, statement))
            part = part.replace(
                futures[-1], "pass" if ";" in lines[statement.lineno - 1] else "", 1
            )
        bodies.append(part.strip("\r\n"))
    return "\n\n".join(filter(None, [*dict.fromkeys(futures), *bodies])) + "\n"


def continuations(prompt: str, body: str) -> Iterator[tuple[str, str]]:
    """Yield the ways to read `body` as the rest of the prompt's last function, plainest first.

    Each is a head and a tail, to be concatenated. There are none if the prompt is not a stub.
    """
    tree = parse_stub(prompt)
    if tree is None or not tree.body or not isinstance(function := tree.body[-1], Function):
        return
    head = prompt.rstrip(" \t")
    head += "" if head.endswith("\n") else "\n"
    if INDENTED.match(body):
        yield head, body
    last = lines_of(prompt + "\n    pass")[function.body[-1].lineno - 1]
    margin = last[: len(last) - len(last.lstrip())] or "    "
    if RETURN.search(body):
        yield head, textwrap.indent(textwrap.dedent(body), margin)
        yield head, margin + body.lstrip()  # the reply was stripped, which moved its first line


def is_stub(function: Function) -> bool:
    """Tell whether a function has nothing but a docstring and a placeholder."""
    return all(
        isinstance(node, ast.Pass | ast.Import)
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for node in function.body
    )


def as_class(source: str, owner: str, name: str) -> str | None:
    """The program with a finished method `name`, which it may have written without its class."""
    tree = parse(source)
    if tree is None:
        return None
    if any(finishes(node, owner, name) for node in tree.body):
        return source
    function = functions(tree).get(name)
    if function is None or is_stub(function) or owner in bound(tree.body):
        return None
    methods = [key for key, node in functions(tree).items() if _takes_self(node)]
    lines = [f"    {key} = {key}\n" for key in methods]
    if name not in methods:
        lines.append(f"    {name} = staticmethod({name})\n")
    return f"{source.rstrip()}\n\n\nclass {owner}:\n{''.join(lines)}"


def finishes(node: ast.stmt, owner: str, name: str) -> bool:
    """Whether it is the class `owner`, with more than a placeholder for its method `name`."""
    if not (isinstance(node, ast.ClassDef) and node.name == owner):
        return False
    found = [n for n in node.body if name in bound([n])]
    return any(not (isinstance(n, Function) and is_stub(n)) for n in found)


def _takes_self(function: Function) -> bool:
    return [argument.arg for argument in function.args.args[:1]] == ["self"]
