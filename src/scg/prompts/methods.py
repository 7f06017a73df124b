"""Prompts that end with starter code, whose entry point may be a method of `Solution`."""

import ast
import re

from scg.prompts import starters
from scg.prompts.examples import find_examples
from scg.prompts.programs import is_stub
from scg.prompts.starters import read_starter
from scg.records import Task
from scg.source.names import bound
from scg.source.syntax import Function, functions, parse


def method_task(prompt: str) -> Task | None:
    """None unless the prompt ends with `class Solution`, or is prose and then a bare `def` line."""
    starter = read_starter(prompt)
    if starter is None:
        return None
    examples = starters.examples_of(starter)
    # LeetCode's "Input:" is read by type, or not at all: a list there may stand for a tree.
    if not examples and not (starter.owner and re.search(r"\bInput\b|Node\b", prompt)):
        examples = find_examples(starter.statement, starter.name, starter.parameters, ())
    return Task(
        prompt=prompt,
        entry_point=starter.name,
        parameters=starter.parameters,
        examples=examples,
        comparison=starters.comparison_of(starter),
        preamble=starter.preamble,
        owner=starter.owner,
        returns=starter.returns,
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
