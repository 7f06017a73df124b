"""Prompts that are a class's skeleton: its methods have docstrings, and no bodies."""

import ast
import re

from scg.prompts.programs import is_stub
from scg.prompts.starters import OWNER
from scg.records import Task
from scg.source.syntax import Function, parse

_CLASS = re.compile(r"(?m)^(?:@.*\n)*+class (\w+)")


def class_task(prompt: str) -> Task | None:
    """None unless the prompt is code that ends with an unfinished class."""
    last = next(reversed(list(_CLASS.finditer(prompt))), None)
    if last is None or last[1] == OWNER:
        return None
    preamble, skeleton = prompt[: last.start()], prompt[last.start() :]
    match parse(skeleton):
        case ast.Module(body=[ast.ClassDef(body=body)]):
            is_unfinished = any(isinstance(node, Function) and is_stub(node) for node in body)
        case None:  # a skeleton is never run, so a slip in a docstring's quotes goes unnoticed
            inside = prompt[last.end() :]
            is_unfinished = "def " in inside and not re.search(r"\n[^\s#]", inside)
        case _:
            return None
    if not is_unfinished or parse(preamble) is None:
        return None
    return Task(prompt=prompt, entry_point=last[1], preamble=preamble, is_class=True)
