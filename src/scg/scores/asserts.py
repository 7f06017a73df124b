"""Tests that a model writes. They are Python asserts in any language, and are read as data."""

import ast
import re

from scg.models.questions import after_thinking
from scg.prompts.examples import find_examples
from scg.records import Example, Task
from scg.source.asserts import BUILTINS
from scg.source.names import bound, used
from scg.source.syntax import expression, literal, parse, unparse

ASKED = 5  # tests a call
_MOST = 8


def tested_name(task: Task) -> str:
    """What a test calls. A script, or a prompt that names no function, gets a stand-in."""
    return "run" if task.script else task.entry_point or "solution"


def ask_for_asserts(task: Task) -> str:
    name = tested_name(task)
    form = f"assert {name}(arguments) == result"
    if task.script:
        form = f'assert {name}("the whole input\\n") == "the whole output\\n"'
    elif _builders(task):  # the prompt writes a tree as a list, and a test may not
        shown = task.examples[0]
        form += f"\nsuch as\nassert {shown.call} == {shown.expected or '...'}"
    prompt = task.prompt.strip("\n")
    return (
        f"{prompt}\n\nDo not solve this. Write {ASKED} new tests that a right solution passes, "
        f"one a line, with literal Python values, in this form:\n{form}\nOutput only the tests."
    )


def stated_asserts(task: Task, answer: str) -> tuple[str, ...]:
    """The distinct tests in an answer, each as `assert call == result`."""
    found = _examples(task, after_thinking(answer))
    return tuple(f"assert {example.call} == {example.expected}" for example in found[:_MOST])


def read_assert(task: Task, source: str) -> Example | None:
    """None unless it claims a result for one call, with values that need no other names."""
    example = next(iter(_examples(task, source)), None)
    if example is None or not task.script:
        return example
    match expression(example.call), literal(expression(example.expected or "")):
        case ast.Call(args=[ast.Constant(value=str(text))]), str() | int() | float() as printed:
            return Example(call=text.removesuffix("\n") + "\n", expected=str(printed) or "\n")
    return None


def _examples(task: Task, text: str) -> list[Example]:
    name = tested_name(task)
    text = re.sub(r"(?m)\bself\.assert(?:Equal|True|False)\(.*", _as_assert, text)
    if task.owner:
        text = re.sub(rf"(?<!\w)\w+(?:\(\))?\.(?={re.escape(name)}\()", "", text)
    preamble = parse(task.preamble)
    known = (bound(preamble.body) if preamble else set()) | _builders(task)
    return [e for e in find_examples(text, name, None, known) if e.expected is not None]


def _as_assert(line: re.Match[str]) -> str:
    """Models write for unittest even when they are asked for plain asserts."""
    match expression(line[0]):
        case ast.Call(func=ast.Attribute(attr="assertEqual"), args=[first, second, *_]):
            return f"assert {unparse(first)} == {unparse(second)}"
        case ast.Call(func=ast.Attribute(attr=method), args=[first, *_]) if method != "assertEqual":
            return f"assert {'not ' * (method == 'assertFalse')}{unparse(first)}"
    return ""


def _builders(task: Task) -> set[str]:
    """The names with which the prompt's examples make their objects."""
    if task.script:
        return set()
    sources = (source for e in task.examples for source in (e.call, e.expected or ""))
    return used(filter(None, map(expression, sources))) - BUILTINS - {tested_name(task)}
