"""The starter code at the end of a statement: `class Solution`, or the first line of a function."""

import ast
import re
from typing import NamedTuple

from msgspec.structs import replace

from scg.prompts.programs import is_stub
from scg.records import Parameter
from scg.source.names import Import
from scg.source.syntax import (
    Function,
    expression,
    lines_of,
    parameters_of,
    parse,
    source_of,
    unparse,
)

OWNER = "Solution"

_CLASS = re.compile(rf"(?m)^class {OWNER}\b")
_DEF = re.compile(r"(?m)^([ \t]*)def \w+ *\(")
_FENCE = re.compile(r"(?m)^ *(```|~~~)")
# What may stand above the class: imports, and the classes of its arguments.
_ABOVE = re.compile(r"(?m)^(?:import \w|from [\w.]+ import |class \w+(?:\(\w*\))?:)")
_MOST_ABOVE = 10


class Starter(NamedTuple):
    statement: str
    code: str  # from its `class` or `def` on
    preamble: str
    owner: str
    name: str
    parameters: tuple[Parameter, ...]
    returns: str | None


def read_starter(prompt: str) -> Starter | None:
    return _class_starter(prompt) or _function_starter(prompt)


def _class_starter(prompt: str) -> Starter | None:
    start = max((found.start() for found in _CLASS.finditer(prompt)), default=None)
    if start is None:
        return None
    fence = _FENCE.search(prompt, start)
    code = prompt[start : fence.start() if fence else None]
    match _finished(code):
        case ast.Module(body=[ast.ClassDef(body=body)]):
            stubs = [n for n in body if isinstance(n, Function) and is_stub(n)]
        case _:
            return None
    function = next((n for n in stubs if not n.name.startswith("_")), None)
    if function is None:
        return None
    is_static = "staticmethod" in map(unparse, function.decorator_list)
    parameters, returns = _types(function, parameters_of(function)[not is_static :])
    preamble = _preamble(prompt[:start])
    return Starter(prompt[:start], code, preamble, OWNER, function.name, parameters, returns)


def _function_starter(prompt: str) -> Starter | None:
    """A prompt that is all code, or whose function has a body, is for `function_task`."""
    last = next(reversed(list(_DEF.finditer(prompt))), None)
    if last is None or last[1]:
        return None
    statement, code = prompt[: last.start()], prompt[last.start() :]
    if not statement.endswith("\n\n") or parse(code) or _finished(prompt):
        return None
    match _finished(code):
        case ast.Module(body=[ast.FunctionDef() as function]):
            parameters, returns = _types(function, parameters_of(function))
            return Starter(statement, code, "", "", function.name, parameters, returns)
    return None


def _finished(code: str) -> ast.Module | None:
    """Parse code whose last function may have no body yet."""
    margin = next(reversed(_DEF.findall(code)), "")
    return parse(code) or parse(f"{code}\n{margin}    pass")


def _preamble(before: str) -> str:
    for found in list(_ABOVE.finditer(before))[-_MOST_ABOVE:]:
        source = before[found.start() :]
        if tree := parse(source):
            kept = [node for node in tree.body if isinstance(node, Import | ast.ClassDef)]
            lines = lines_of(source)
            return "".join(source_of(lines, node) + "\n" for node in kept)
    return ""


def _types(
    function: Function, parameters: tuple[Parameter, ...]
) -> tuple[tuple[Parameter, ...], str | None]:
    """Code in Python 2's manner has its types in the docstring."""
    docstring = ast.get_docstring(function) or ""
    stated = dict(re.findall(r":(?:type +(\w+)|rtype) *: *(.+)", docstring))
    typed = (replace(p, annotation=p.annotation or _type(stated.get(p.name))) for p in parameters)
    return tuple(typed), unparse(function.returns) or _type(stated.get(""))


def _type(text: str | None) -> str | None:
    if text and re.match(r"(None|void)\b(?! *\|)", text):  # "None Do not return anything, ..."
        return "None"
    return unparse(expression(text)) if text else None


def value_source(value: object, annotation: str | None) -> str | None:
    """Source of the value that LeetCode writes as this plain one. None if the type forbids it."""
    kind = re.sub(r"""['" ]|\|None|None\|""", "", annotation or "")
    kind = re.sub(r"^Optional\[(.*)\]$", r"\1", kind)
    if kind in ("ListNode", "TreeNode"):
        builder = "linked_list" if kind == "ListNode" else "binary_tree"
        return f"{builder}({value or []!r})" if isinstance(value, list | None) else None
    if inner := re.fullmatch(r"[Ll]ist\[(.*)\]", kind):
        if not isinstance(value, list):
            return None
        items = [value_source(item, inner[1]) for item in value]
        return None if None in items else f"[{', '.join(map(str, items))}]"
    allowed = {"int": int, "float": int | float, "bool": bool, "str": str}.get(kind, object)
    return repr(value) if value is None or isinstance(value, allowed) else None
