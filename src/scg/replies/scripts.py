"""Taking a Python program that reads standard input out of a reply."""

import ast
import re

from scg.source.blocks import Block, Extracted, bare_blocks, fenced_blocks, whole_block
from scg.source.names import Definition, Import, bound, used
from scg.source.syntax import functions, lines_of, source_of

_INERT = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
_DOES_IO = re.compile(r"\b(input|print|open)\(|\bstd(in|out)\b")
_WRITES = re.compile(r"\b(print|write|writelines)\b")
_STATEMENT = re.compile(
    r"(def|class|import|from|for|while|if|with) |try:|@\w|[\w.]+\(|[\w*][\w*, ]*(: .+)?=[^=]"
)


def extract(reply: str, start: int, *, version: int) -> Extracted | None:
    """The last program in a reply, with the blocks that it needs or that start it, and where."""
    whole = whole_block(reply, start)
    fenced = [block for block in fenced_blocks(reply, start) if block.code.strip()]
    if _is_program(whole):
        blocks = [whole]
    elif version < 3:
        blocks = fenced or list(bare_blocks(reply, start))
    else:
        blocks = _without_fragments(fenced or list(bare_blocks(reply, start, _STATEMENT)))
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


def _without_fragments(blocks: list[Block]) -> list[Block]:
    """Drop what follows a whole program and only explains it, or suggests a change to it."""
    kept: list[Block] = []
    lines: set[str] = set()  # of the last whole program
    names: set[str] = set()  # that it defines
    for block in blocks:
        if lines and block.tree and _is_program(block):
            body = block.tree.body
            leans_on_it = (used(body) - bound(body)) & names
            if leans_on_it or not _WRITES.search(block.code) or _code_lines(block) <= lines:
                continue
        kept.append(block)
        if block.tree and _is_program(block) and _prints(block, block.tree):
            lines = _code_lines(block)
            # A later program that forgets an import is still the model's last word.
            names = bound(node for node in block.tree.body if not isinstance(node, Import))
            names -= {"input", "print"}
    return kept


def _code_lines(block: Block) -> set[str]:
    return {line.partition("#")[0].strip() for line in block.code.splitlines()} - {"", "..."}


def _prints(block: Block, tree: ast.Module) -> bool:
    """Whether it prints when it is run, and does not merely define a function that would."""
    running = [node for node in tree.body if not isinstance(node, _INERT)]
    definitions = bound(node for node in tree.body if isinstance(node, Definition))
    if used(running) & definitions:
        return _WRITES.search(block.code) is not None
    lines = lines_of(block.code)
    return any(_WRITES.search(source_of(lines, node)) for node in running)


def _is_program(block: Block) -> bool:
    if block.tree is None:
        return False
    calls = any(isinstance(node, ast.Call) for node in ast.walk(block.tree))
    return calls and re.search(r"\binput\b|\bopen\(0|\bstdin\b|\bread\(0", block.code) is not None


def _defines(block: Block) -> bool:
    return block.tree is not None and bool(functions(block.tree))
