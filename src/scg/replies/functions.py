"""Taking a Python function, with all that it needs, out of a reply."""

import ast
import re
from dataclasses import replace

from scg.prompts.programs import INDENTED, RETURN, continuations, is_stub, join, with_preamble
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
from scg.source.syntax import functions, lines_of, parse

_DEF = re.compile(r"^[ \t]*(?:async +)?def[^\S\n]+(\w+)", re.MULTILINE)


def extract(task: Task, reply: str, start: int, name: str | None) -> Extracted | None:
    """The block that defines the function, or else the prompt as the reply continues it."""
    whole = whole_block(reply, start)
    if _solves(whole, name):
        return _assemble(task, _trimmed(whole, name), [], name)
    # A base model may finish the function and then go on to write other things.
    if _opens_with_body(whole, name) and (continued := _continued(task, whole)):
        return continued
    fenced = [_trimmed(block, name) for block in fenced_blocks(reply, start) if block.code.strip()]
    blocks = fenced
    if not _last(fenced, name):
        bare = list(bare_blocks(reply, start))
        blocks = bare if _last(bare, name) or not _last(fenced, None) else fenced
    main = _last(blocks, name)
    if main is None:
        for block in fenced or [whole]:
            if continued := _continued(task, block):
                return continued
        importing = filter(_has_import, blocks)
        main = _last(blocks, None) or next(filter(_is_code, [*fenced, whole, *importing]), None)
    if main is not None:
        return _assemble(task, main, blocks, name)
    # What is left and indented is a broken body. One space is what chat templates put before prose.
    if not fenced and INDENTED.match(whole.code) and not re.match(r" \S", whole.code):
        for head, tail in continuations(task.prompt, whole.code):
            return head + tail, [(start, len(reply))]
    return None


def _last(blocks: list[Block], name: str | None) -> Block | None:
    """Choose the last finished definition: an earlier one is a draft or the code being fixed."""
    solving = [block for block in blocks if _solves(block, name)]
    mentioning = [block for block in blocks if _mentions(block, name)]
    broken = [block for block in mentioning if block.tree is None]
    closed = [block for block in solving if not block.unclosed]
    return next(reversed(closed or solving or broken or mentioning), None)


def _solves(block: Block, name: str | None) -> bool:
    if block.tree is None:
        return False
    defined = functions(block.tree)
    if name is None:
        return any(not re.match(r"test|main$", each) for each in defined)
    if name in defined:
        return not is_stub(defined[name])
    return name in bound(node for node in block.tree.body if not isinstance(node, Import))


def _mentions(block: Block, name: str | None) -> bool:
    names = _DEF.findall(block.code)
    return name in names or (name is None and bool(names)) or _solves(block, name)


def _opens_with_body(block: Block, name: str | None) -> bool:
    """Tell whether the text starts indented, and returns before it restates the function."""
    restated = next((each for each in _DEF.finditer(block.code) if each[1] == name), None)
    finished = restated is None or RETURN.search(block.code, 0, restated.start())
    return bool(finished and INDENTED.match(block.code))


def _is_code(block: Block) -> bool:
    """Tell code with no function from prose, some of which parses: "Sorry", "Answer: 42"."""
    if block.labelled or block.tree is None:
        return block.labelled
    kinds = (ast.Call, ast.Assign, ast.Return, ast.alias, ast.ClassDef)
    return any(isinstance(node, kinds) for node in ast.walk(block.tree))


def _has_import(block: Block) -> bool:
    return block.tree is not None and any(isinstance(node, Import) for node in block.tree.body)


def _trimmed(block: Block, name: str | None) -> Block:
    """Drop prose or a cut-off statement that follows whole definitions."""
    lines = lines_of(block.code)
    count = whole_statements(lines)
    if count == len(lines):
        return block
    code, rest = "".join(lines[:count]), "".join(lines[count:])
    tree = parse(code)
    if tree is None or not functions(tree):
        return block
    trimmed = replace(block, code=code, end=block.end - len(rest), tree=tree)
    lost = set(_DEF.findall(rest)) - bound(tree.body)
    is_needed = lost & {name, *used(tree.body)} or (lost and name is None)
    return block if is_needed else trimmed


def _continued(task: Task, block: Block) -> Extracted | None:
    for head, tail in continuations(task.prompt, block.code):
        before, lines = len(lines_of(head)), lines_of(head + tail)
        count = whole_statements(lines)
        code = "".join(lines[:count])
        tree = parse(code)
        if tree is None or any(isinstance(node, ast.Return) for node in tree.body):
            continue
        if any(node.lineno <= before < (node.end_lineno or 0) for node in tree.body):
            return code, [(block.start, block.end - len("".join(lines[count:])))]
    return None


def _assemble(task: Task, main: Block, blocks: list[Block], name: str | None) -> Extracted:
    """Add what the main block needs from the reply's other blocks, and from the prompt."""
    spans = [main.span]
    if main.tree is None:
        return main.code, spans
    own = bound(main.tree.body)
    homes = {
        node: block
        for block in blocks
        if block is not main and block.tree
        for node in block.tree.body
        if not bound([node]) & own and (isinstance(node, Definition) or not used([node]) & own)
    }
    # Earlier definitions are kept even if unused, unless they belong to a discarded draft.
    before = {block for block in blocks if block.start < main.start and not _mentions(block, name)}
    earlier = bound(
        node for node in homes if isinstance(node, Definition | Import) and homes[node] in before
    )
    parts, places = borrowed(homes, (used(main.tree.body) | earlier) - own)
    return with_preamble(task.preamble, join([*parts, main.code])), spans + places
