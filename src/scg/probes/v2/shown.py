"""The sessions that the prompt for a class or an edit shows: its doctests and its tests."""

import ast
import builtins
import re
import sys
from collections.abc import Collection, Iterator
from textwrap import dedent
from typing import NamedTuple

from scg.probes.v2.interface import last_name
from scg.source.syntax import parse, unparse

MODULE = "__import__('sys').modules[__name__]"  # the program under test, in a session
_FENCED = re.compile(r"(?ms)^(`{3,})(?:python|py)?[ \t]*\n(.*?)^\1")
_ASSERT = re.compile(r"(?m)^[ \t]*(assert\b.*)")
_BETWEEN_DOCSTRINGS = re.compile(r"\"\"\"|'''|```")
_DOCTEST = re.compile(r"(?m)^[ \t]*>>> ?(.*(?:\n(?![ \t]*>>>)[ \t]*\S.*)*)")
_LONGEST_STATEMENT = 30  # lines


class Step(NamedTuple):
    source: str  # one statement
    expected: str | None = None  # what a doctest shows after it; "" for a test, which must not fail


Session = tuple[Step, ...]


def doctests(text: str, owner: str, known: Collection[str]) -> list[Session]:
    """One session a docstring. A step that needs an unknown name is left out.

    Skeletons often use an instance of the `owner` without making it, so that is done for them.
    """
    found = [[*_steps(part)] for part in _BETWEEN_DOCSTRINGS.split(text)]
    made = (
        re.fullmatch(rf"\w+ = ({re.escape(owner)}\(.*\))", s.source) for one in found for s in one
    )
    instance = next((match[1] for match in made if match), f"{owner}()") if owner else ""
    return [session for steps in found if (session := (*_runnable(steps, instance, known),))]


def _steps(text: str) -> Iterator[Step]:
    for example in _DOCTEST.findall(text):
        lines = example.split("\n")
        continued = 1 + sum(line.lstrip().startswith("... ") for line in lines[1:])
        code = [re.sub(r"^\s*\.\.\. ", "", line) for line in lines[:_LONGEST_STATEMENT]]
        for end in range(continued, len(code) + 1):  # the dots are often left out
            if (tree := parse("\n".join(code[:end]).strip())) and (source := unparse(tree)):
                yield Step(source, dedent("\n".join(lines[end:])).strip() or None)
                break


def _runnable(steps: list[Step], instance: str, known: Collection[str]) -> Iterator[Step]:
    bound = {*known, *vars(builtins)}
    for step in steps:
        nodes = list(ast.walk(ast.parse(step.source)))
        own = set(bound_by(nodes))
        unknown = {node.id for node in nodes if isinstance(node, ast.Name)} - bound - own
        receivers = {last_name(node.value) for node in nodes if isinstance(node, ast.Attribute)}
        if instance and len(unknown) == 1 and unknown <= receivers - sys.stdlib_module_names:
            own |= unknown
            yield Step(f"{unknown.pop()} = {instance}")
        if not unknown:
            bound |= own
            yield step


def bound_by(nodes: Collection[ast.AST]) -> Iterator[str]:
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                yield name
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name
            case ast.ClassDef(name=name):
                yield name
            case ast.alias(name=name, asname=other):
                yield other or name.partition(".")[0]


def tests(text: str, defined: Collection[str]) -> list[Session]:
    """Fenced files of asserts, pytest functions or unittest cases, and asserts on their own.

    Their imports of the names that are `defined` are turned to the program under test.
    """
    blocks = [match[2] for match in _FENCED.finditer(text)]
    asserts = filter(parse, _ASSERT.findall(_FENCED.sub("", text)))
    trees = filter(None, map(parse, [*map(dedent, blocks), "\n".join(asserts)]))
    sessions = [(*_test_steps(tree, defined),) for tree in trees]
    return [one for one in sessions if any(step.expected is not None for step in one)]


def _test_steps(tree: ast.Module, defined: Collection[str]) -> Iterator[Step]:
    attributes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    modules = {last_name(node.value) for node in attributes if node.attr in defined}
    modules -= sys.stdlib_module_names
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imports(node, defined, modules)
        elif source := unparse(node):
            yield Step(source, "" if isinstance(node, ast.Assert) else None)
    yield from (Step(f"{name}()", "") for name in _test_names(tree.body, parameters=0))
    for node in tree.body:
        if isinstance(node, ast.ClassDef):
            is_case = any(last_name(base).endswith("TestCase") for base in node.bases)
            for name in _test_names(node.body, parameters=1):
                yield Step(node.name + (f"({name!r}).debug()" if is_case else f"().{name}()"), "")


def _imports(
    node: ast.Import | ast.ImportFrom, defined: Collection[str], modules: Collection[str]
) -> Iterator[Step]:
    for alias in node.names:
        name = alias.asname or alias.name
        if isinstance(node, ast.ImportFrom) and alias.name in defined:
            yield Step(f"{name} = {MODULE}.{alias.name}")
        elif name in modules:
            yield Step(f"{name} = {MODULE}")
        elif alias.name != "*" or getattr(node, "module", "") in sys.stdlib_module_names:
            node.names = [alias]
            yield Step(ast.unparse(node))


def _test_names(body: list[ast.stmt], parameters: int) -> list[str]:
    """A test that takes fixtures or parameters needs pytest, and is left out."""
    plain = (node for node in body if isinstance(node, ast.FunctionDef) and not node.decorator_list)
    return [f.name for f in plain if f.name.startswith("test") and len(f.args.args) == parameters]
