"""Tests that a model writes. They are Python asserts in any language, and are read as data."""

import ast
import re

from scg.models.questions import after_thinking
from scg.prompts.examples import find_examples
from scg.records import Example, Task
from scg.source.names import bound
from scg.source.syntax import expression, parse, unparse
from scg.targets import target_of

ASKED = 5  # tests a call
_MOST = 8


def ask_for_asserts(task: Task) -> str:
    form = target_of(task).assert_form()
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
    return example and target_of(task).claimed(example)


def _examples(task: Task, text: str) -> list[Example]:
    target = target_of(task)
    text = re.sub(r"(?m)\bself\.assert(?:Equal|True|False)\(.*", _as_assert, text)
    preamble = parse(task.preamble)
    known = (bound(preamble.body) if preamble else set()) | target.builders()
    found = find_examples(target.plain_calls(text), target.tested_name, None, known)
    return [e for e in found if e.expected is not None]


def _as_assert(line: re.Match[str]) -> str:
    """Models write for unittest even when they are asked for plain asserts."""
    match expression(line[0]):
        case ast.Call(func=ast.Attribute(attr="assertEqual"), args=[first, second, *_]):
            return f"assert {unparse(first)} == {unparse(second)}"
        case ast.Call(func=ast.Attribute(attr=method), args=[first, *_]) if method != "assertEqual":
            return f"assert {'not ' if method == 'assertFalse' else ''}{unparse(first)}"
    return ""
