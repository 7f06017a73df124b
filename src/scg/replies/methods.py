"""Taking a Python class out of a reply: it is the entry point, or one of its methods is."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace

from scg.prompts.programs import INDENTED, as_class, finishes, is_stub, join, with_preamble
from scg.prompts.starters import read_starter
from scg.records import Task
from scg.source.blocks import (
    Block,
    Extracted,
    bare_blocks,
    borrowed,
    fenced_blocks,
    whole_block,
    whole_statements,
)
from scg.source.names import Definition, Import, bound, used
from scg.source.overlays import definition, rows, text, with_methods
from scg.source.syntax import Function, functions, lines_of, parse

_Solved = Callable[[str], str | None]  # the program that a block's code makes, if it is a solution


def extract(task: Task, reply: str, start: int, name: str | None) -> Extracted | None:
    """The block that defines the class, or else the starter code as the reply continues it."""
    name = name or task.entry_point or ""
    whole = whole_block(reply, start)
    starts = rf"class {re.escape(task.owner)}\b|def {re.escape(name)} *\("
    restated = re.search(rf"(?m)^[ \t]*({starts})", whole.code)
    # A base model may finish the method and then go on to write other things.
    opens_with_body = INDENTED.match(whole.code) and whole.code[: restated and restated.start()]
    if opens_with_body and opens_with_body.strip() and (continued := _continued(task, whole, name)):
        return continued
    fenced = _fenced(reply, start)
    if found := _best(task, reply, whole, fenced, lambda code: as_class(code, task.owner, name)):
        return found
    if restated is None:
        continuations = (_continued(task, block, name) for block in [*fenced, whole])
        if continued := next(filter(None, continuations), None):
            return continued
    return _attempt(fenced or list(bare_blocks(reply, start)))


def extract_class(task: Task, reply: str, start: int) -> Extracted | None:
    """The block that defines the class, or else the prompt's class with the methods written."""
    name, whole = task.entry_point or "", whole_block(reply, start)
    fenced = _fenced(reply, start)
    given = _methods(parse(task.prompt), name)

    def finished(code: str) -> str | None:
        own = _methods(tree := parse(code), name)
        if not (tree and own):
            return None
        if {each.name for each in given} <= {each.name for each in own}:
            return code
        # It leaves out methods that the prompt has in full, so it is an addition to that class.
        theirs = definition(tree.body, name)
        merged = with_methods(task.prompt[len(task.preamble) :], name, code, own)
        lines = lines_of(code)
        lines[rows(theirs or own[0])] = [merged]
        return "".join(lines)

    if found := _best(task, reply, whole, fenced, finished):
        return found
    blocks = fenced or list(bare_blocks(reply, start))
    written = [block for block in blocks if block.tree and functions(block.tree)]
    if not written or re.search(rf"(?m)^[ \t]*class {name}\b", whole.code):
        return _attempt(blocks)
    code, around = task.prompt, list[str]()
    for block in written:
        body = block.tree.body if block.tree else []
        own = [
            n
            for n in body
            if isinstance(n, Function) and (_is_method(n) or f"def {n.name}(" in task.prompt)
        ]
        code = with_methods(code, name, block.code, own)
        others = (
            n for n in body if n not in own and isinstance(n, Definition | Import | ast.Assign)
        )
        around += (text(lines_of(block.code), node) for node in others)
    return join([*around, code]), [block.span for block in written]


def _methods(tree: ast.Module | None, name: str) -> list[Function]:
    """The finished ones."""
    owner = definition(tree.body, name) if tree else None
    body = owner.body if isinstance(owner, ast.ClassDef) else []
    return [node for node in body if isinstance(node, Function) and not is_stub(node)]


def _is_method(function: Function) -> bool:
    return any(argument.arg in ("self", "cls") for argument in function.args.args[:1])


def _fenced(reply: str, start: int) -> list[Block]:
    return [_trimmed(block) for block in fenced_blocks(reply, start) if block.code.strip()]


def _best(
    task: Task, reply: str, whole: Block, fenced: list[Block], solved: _Solved
) -> Extracted | None:
    """Of several blocks, an earlier one is a draft or the code being fixed."""
    closed = [block for block in fenced if not block.unclosed]
    return (
        _last(task, [whole], [], solved)
        or _last(task, closed, fenced, solved)
        or _last(task, [_trimmed(whole)], [], solved)
        or _last(task, fenced, fenced, solved)
        or _last(task, bare := list(bare_blocks(reply, whole.start)), bare, solved)
    )


def _attempt(blocks: list[Block]) -> Extracted | None:
    """What is left is judged as it is, so that the verdict says what is wrong with it."""
    attempts = [b for b in blocks if b.labelled or re.search(r"\bdef \w+ *\(", b.code)]
    return (attempts[-1].code, [attempts[-1].span]) if attempts else None


def _last(
    task: Task, blocks: list[Block], others: list[Block], solved: _Solved
) -> Extracted | None:
    """The last block that solves the task, with the definitions that it needs from the others."""
    for main in reversed(blocks):
        if main.tree is None or (code := solved(main.code)) is None:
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
        return with_preamble(task.preamble, join([*parts, code])), [main.span, *spans]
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
        if tree is None or not tree.body or not finishes(tree.body[0], task.owner, name):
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
    if last.rstrip().endswith(":"):
        margin += "\t" if "\t" in margin else "    "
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
