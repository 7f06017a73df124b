"""Prompts that end with starter code, and replies whose entry point is a method of `Solution`."""

import ast
import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from scg.prompts import starters
from scg.prompts.examples import find_examples
from scg.prompts.programs import INDENTED, is_stub, join, with_preamble
from scg.prompts.starters import read_starter
from scg.records import Task
from scg.source.blocks import (
    Block,
    Extracted,
    bare_blocks,
    borrowed,
    fenced_blocks,
    whole_statements,
)
from scg.source.names import Definition, Import, bound, used
from scg.source.syntax import Function, functions, lines_of, parse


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


def extract(task: Task, reply: str, start: int, name: str | None) -> Extracted | None:
    """The block that defines the class, or else the starter code as the reply continues it."""
    name = name or task.entry_point or ""
    whole = Block(reply[start:], start, len(reply), parse(reply[start:]))
    starts = rf"class {re.escape(task.owner)}\b|def {re.escape(name)} *\("
    restated = re.search(rf"(?m)^[ \t]*({starts})", whole.code)
    # A base model may finish the method and then go on to write other things.
    opens_with_body = INDENTED.match(whole.code) and whole.code[: restated and restated.start()]
    if opens_with_body and opens_with_body.strip() and (continued := _continued(task, whole, name)):
        return continued
    fenced = [_trimmed(block) for block in fenced_blocks(reply, start) if block.code.strip()]
    bare = list(bare_blocks(reply, start))
    closed = [block for block in fenced if not block.unclosed]
    # Of several blocks, an earlier one is a draft or the code being fixed.
    for blocks, others in (([whole], []), (closed, fenced), ([_trimmed(whole)], []), (fenced,) * 2):
        if found := _last(task, blocks, others, name):
            return found
    if found := _last(task, bare, bare, name):
        return found
    if restated is None:
        continuations = (_continued(task, block, name) for block in [*fenced, whole])
        if continued := next(filter(None, continuations), None):
            return continued
    # What is left is judged as it is, so that the verdict says what is wrong with it.
    attempts = [b for b in fenced or bare if b.labelled or re.search(r"\bdef \w+ *\(", b.code)]
    return (attempts[-1].code, [(attempts[-1].start, attempts[-1].end)]) if attempts else None


def as_class(source: str, owner: str, name: str) -> str | None:
    """The program with a finished method `name`, which it may have written without its class."""
    tree = parse(source)
    if tree is None:
        return None
    if any(_finishes(node, owner, name) for node in tree.body):
        return source
    function = functions(tree).get(name)
    if function is None or is_stub(function) or owner in bound(tree.body):
        return None
    methods = [key for key, node in functions(tree).items() if _takes_self(node)]
    lines = [f"    {key} = {key}\n" for key in methods]
    lines += [f"    {name} = staticmethod({name})\n"] * (name not in methods)
    return f"{source.rstrip()}\n\n\nclass {owner}:\n{''.join(lines)}"


def _finishes(node: ast.stmt, owner: str, name: str) -> bool:
    if not (isinstance(node, ast.ClassDef) and node.name == owner):
        return False
    found = [n for n in node.body if name in bound([n])]
    return any(not (isinstance(n, Function) and is_stub(n)) for n in found)


def _takes_self(function: Function) -> bool:
    return [argument.arg for argument in function.args.args[:1]] == ["self"]


def _last(task: Task, blocks: list[Block], others: list[Block], name: str) -> Extracted | None:
    """The last block that solves the task, with the definitions that it needs from the others."""
    for main in reversed(blocks):
        if main.tree is None or (code := as_class(main.code, task.owner, name)) is None:
            continue
        own = bound(main.tree.body) | {task.owner}
        homes = {
            node: block
            for block in others
            if block is not main and block.tree
            for node in block.tree.body
            if not bound([node]) & own
            if isinstance(node, Definition | Import) or not used([node]) & own
        }
        parts, spans = borrowed(homes, used(main.tree.body) - own)
        return with_preamble(task.preamble, join([*parts, code])), [(main.start, main.end), *spans]
    return None


def _trimmed(block: Block) -> Block:
    """Drop prose or a cut-off statement that follows whole definitions."""
    lines = lines_of(block.code)
    code = "".join(lines[: whole_statements(lines)])
    lost = set(re.findall(r"(?m)^(?:def|class) (\w+)", block.code[len(code) :]))
    tree = parse(code)
    if tree is None or not tree.body or (lost - bound(tree.body)) & used(tree.body):
        return block
    return replace(block, code=code, end=block.end - len(block.code) + len(code), tree=tree)


def _continued(task: Task, block: Block, name: str) -> Extracted | None:
    starter = read_starter(task.prompt)
    if starter is None:
        return None
    head = starter.code.rstrip() + "\n"
    for tail in _as_bodies(head, block.code):
        lines = lines_of(head + tail)
        count = whole_statements(lines)
        code = "".join(lines[:count])
        tree = parse(code)
        if tree is None or not tree.body or not _finishes(tree.body[0], task.owner, name):
            continue
        # A word of prose can parse, but a method returns a value or changes one.
        acts = (ast.Return, ast.Assign, ast.AugAssign, ast.Call)
        if any(isinstance(node, acts) for node in ast.walk(tree.body[0])) and _is_sound(tree):
            end = max(block.start, block.end - len("".join(lines[count:])))
            return with_preamble(task.preamble, code), [(block.start, end)]
    return None


def _as_bodies(head: str, text: str) -> Iterator[str]:
    """The ways to read the text as the body of the last method, plainest first."""
    last = head.rstrip().rpartition("\n")[2]
    margin = last[: len(last) - len(last.lstrip())]
    margin += ("\t" if "\t" in margin else "    ") * last.rstrip().endswith(":")
    if INDENTED.match(text):
        yield text
    yield textwrap.indent(textwrap.dedent(text), margin)
    yield margin + text.lstrip()  # the prompt ended with the margin, or the reply was stripped


def _is_sound(tree: ast.Module) -> bool:
    """Whether no `return` has slipped out of the method, for being indented too little."""
    pending: list[ast.AST] = [tree]
    for node in pending:
        pending += [n for n in ast.iter_child_nodes(node) if not isinstance(n, Function)]
    return not any(isinstance(node, ast.Return) for node in pending)
