"""Statements that end with starter code, as LeetCode's do: the signature and the examples."""

import ast
import html
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from scg.prompts import phrases
from scg.prompts.examples import find_examples
from scg.prompts.programs import is_stub
from scg.records import Example, Parameter, Task
from scg.source.names import Import
from scg.source.syntax import (
    NOT_LITERAL,
    Function,
    expression,
    lines_of,
    literal,
    parameters_of,
    parse,
    source_of,
    unparse,
)
from scg.values.comparison import Comparison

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


def method_task(prompt: str) -> Task | None:
    """None unless the prompt ends with `class Solution`, or is prose and then a bare `def` line."""
    starter = read_starter(prompt)
    if starter is None:
        return None
    examples = _examples(starter)
    # LeetCode's "Input:" is read by type, or not at all: a list there may stand for a tree.
    if not examples and not (starter.owner and re.search(r"\bInput\b|Node\b", prompt)):
        examples = find_examples(starter.statement, starter.name, starter.parameters, ())
    return Task(
        prompt=prompt,
        entry_point=starter.name,
        parameters=starter.parameters,
        examples=examples,
        comparison=_comparison(starter),
        preamble=starter.preamble,
        owner=starter.owner,
        returns=starter.returns,
    )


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
    parameters, returns = _types(function, parameters_of(function)[0 if is_static else 1 :])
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


_TAG = re.compile(
    r"</?(p|pre|div|br|ul|ol|li|code|strong|em|b|i|u|s|a|span|font|img|sup|sub|var|table|t[rdh]"
    r"|thead|tbody|blockquote|meta|h[1-6])(?:\s+[\w-]+=(?:\"[^\"]*\"|'[^']*'))*\s*/?>"
)
_BLOCKS = ("p", "pre", "div", "br", "li", "tr")
_INPUT = re.compile(r"(?i)\b(?:(Input)(?: ?\d)?\** *:|Example ?\d* *:|Given(?: array)?(?= \w+ =))")
_OUTPUT = re.compile(r"(?i)[\s,.;`*]*(?:Output(?: ?\d)?\** *:|Return\b:?)[\s`*]*")
_ANY_ORDER = re.compile(r"(?i)\b(return|answer|output|result)[^.\n]{0,100}\bin any order")
_TOLERANCE = 1e-5  # LeetCode's, for every answer that is a float


def plain_text(statement: str) -> str:
    """The text of a statement that may be HTML."""
    if not re.search(r"</(p|pre|div|code|strong|li)>", statement):
        return statement

    def replacement(tag: re.Match[str]) -> str:
        return "^" if tag[0] == "<sup>" else "\n" if tag[1] in _BLOCKS else ""

    # `unescape` raises on a character's number that is too long for `int`.
    text = re.sub(r"&#[0-9]{4301,};?", "\ufffd", _TAG.sub(replacement, statement))
    return re.sub(r"\n\s*\n", "\n\n", html.unescape(text)).strip()


def _comparison(starter: Starter) -> Comparison:
    """The tests of such problems went through JSON, which has no tuples."""
    rule = Comparison(any_order=bool(_ANY_ORDER.search(starter.statement)), tuples_as_lists=True)
    gives_floats = starter.owner and "float" in (starter.returns or "")
    return replace(rule, abs_tol=_TOLERANCE) if gives_floats else rule


def result_type(starter: Starter) -> str | None:
    """A method that returns nothing is judged by its first argument."""
    if starter.owner and starter.returns == "None" and starter.parameters:
        return starter.parameters[0].annotation
    return starter.returns


def call_source(starter: Starter, name: str, values: list[Any], cycle: int = -1) -> str | None:
    """None if the values do not fit the parameters."""
    if not sum(not p.optional for p in starter.parameters) <= len(values):
        return None
    types = [p.annotation for p in starter.parameters] + [None] * len(values)
    parts = list(map(value_source, values, types))
    if cycle >= 0 and parts[0]:
        is_list = parts[0].startswith("linked_list(")
        parts[0] = f"{parts[0][:-1]}, cycle={cycle})" if is_list else None
    return None if None in parts else f"{name}({', '.join(map(str, parts))})"


def _examples(starter: Starter) -> tuple[Example, ...]:
    found: dict[str, str | None] = {}
    for values, cycle, result in shown(starter):
        if (call := call_source(starter, starter.name, values, cycle)) and not found.get(call):
            is_known = result is not NOT_LITERAL
            found[call] = value_source(result, result_type(starter)) if is_known else None
    return tuple(Example(call=call, expected=expected) for call, expected in found.items())


def shown(starter: Starter) -> Iterator[tuple[list[Any], int, Any]]:
    """Each "Input: a = [1], k = 2  Output: true" as its values, its list's cycle and its result."""
    text = (starter.statement + starter.code).replace("\xa0", " ").replace("\r\n", "\n")
    names = [parameter.name for parameter in starter.parameters]
    for head, arguments, end in phrases.arguments_after(_INPUT, text, ()):
        labels, values = [a[0] for a in arguments], [_value(a[1]) for a in arguments]
        link, cycle = _OUTPUT.match(text, end), -1
        if labels[1:] == ["pos"] and len(names) == 1 and type(values[1]) is int:
            is_list = "ListNode" in (starter.parameters[0].annotation or "")
            labels, cycle = (labels[:1], values.pop()) if is_list else (labels, cycle)
        # Without the word "Input", only labels show that the values are the arguments.
        is_sure = (head[1] and link) or all(labels)
        if not (values and is_sure) or len(values) != len(names) or NOT_LITERAL in values:
            continue
        if set(labels) == set(names):
            values = [values[labels.index(name)] for name in names]
        yield values, cycle, _value(phrases.value_at(text, link.end(), ()) if link else None)


def _value(node: ast.expr | None) -> Any:
    """A literal's value, if it can be written out again, as a vast integer cannot."""
    return literal(node) if unparse(node) else NOT_LITERAL
