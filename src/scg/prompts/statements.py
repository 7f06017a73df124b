"""LeetCode's statements: their HTML, their examples, and what they say of comparing results."""

import ast
import html
import re
from collections.abc import Iterator
from typing import Any

from scg.prompts.starters import Starter, value_source
from scg.records import Example
from scg.source import phrases
from scg.source.syntax import NOT_LITERAL, literal, unparse
from scg.values.comparison import Comparison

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


def comparison_of(starter: Starter) -> Comparison:
    """The tests of such problems went through JSON, which has no tuples."""
    rule = Comparison()
    return Comparison(
        any_order=_ANY_ORDER.search(starter.statement) is not None,
        abs_tol=_TOLERANCE
        if starter.owner and "float" in (starter.returns or "")
        else rule.abs_tol,
        tuples_as_lists=True,
    )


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


def examples_of(starter: Starter) -> tuple[Example, ...]:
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
