"""Taking a Python program that reads standard input out of a reply."""

import ast
import re

from scg.source.blocks import Block, Extracted, bare_blocks, fenced_blocks, whole_block
from scg.source.names import bound, used
from scg.source.syntax import functions

_INERT = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_DOES_IO = re.compile(r"\b(input|print|open)\(|\bstd(in|out)\b")


def extract(reply: str, start: int) -> Extracted | None:
    """The last program in a reply, with the blocks that it needs or that start it, and where."""
    whole = whole_block(reply, start)
    fenced = [block for block in fenced_blocks(reply, start) if block.code.strip()]
    blocks = [whole] if _is_program(whole) else fenced or list(bare_blocks(reply, start))
    programs = [block for block in blocks if _is_program(block)]
    closed = [block for block in programs if not block.unclosed]
    attempts = [b for b in blocks if b.labelled or _DOES_IO.search(b.code) or _defines(b)]
    main = next(reversed(closed or programs or attempts), None)
    if main is None:
        return None
    parts, at = [main], blocks.index(main)
    body = main.tree.body if main.tree else []
    read, own = used(body), bound(body)
    for block in reversed(blocks[:at]):
        if _defines(block) and block.tree and (bound(block.tree.body) & read) - own:
            parts.insert(0, block)
            read |= used(block.tree.body)
            own |= bound(block.tree.body)
    if main.tree and all(isinstance(node, _INERT) for node in body):
        offered = set(functions(main.tree))
        parts += [b for b in blocks[at + 1 :] if b.tree and used(b.tree.body) & offered][:1]
    code = "\n".join(part.code for part in parts)
    return code, [part.span for part in parts]


def _is_program(block: Block) -> bool:
    if block.tree is None:
        return False
    calls = any(isinstance(node, ast.Call) for node in ast.walk(block.tree))
    return calls and re.search(r"\binput\b|\bopen\(0|\bstdin\b|\bread\(0", block.code) is not None


def _defines(block: Block) -> bool:
    return block.tree is not None and bool(functions(block.tree))
