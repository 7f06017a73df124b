"""Taking the new file out of a reply to an edit: it is written out whole, or as a patch."""

import ast
import re

from scg.replies import patches, run_on
from scg.source.blocks import Block, Extracted, bare_blocks, fenced_blocks, whole_block
from scg.source.names import Import, bound
from scg.source.syntax import parse


class DoesNotApply(Exception):
    """The reply is a patch, and the code lacks the lines that it quotes."""


def extract(before: str, reply: str) -> Extracted | None:
    """The code is always the whole file afterwards."""
    if _is_code(whole := whole_block(reply)):
        return whole.code, [whole.span]
    names = _defined(parse(before))
    fenced = [block for block in fenced_blocks(reply) if block.code.strip()]
    best = _likeliest(before, names, fenced)
    if patch := patches.read_patch(reply):
        # A patch beside the whole file only illustrates the change.
        is_whole = best and best.tree and names <= _defined(best.tree) and _differs(best, before)
        if not (best and is_whole and 2 * len(best.code) > len(before)):
            if (code := patches.applied(patch, before)) is None:
                raise DoesNotApply
            return code, patch.spans
    best = best or _unfenced(before, names, reply)
    return (best.code, [best.span]) if best else None


def _likeliest(before: str, names: set[str], blocks: list[Block]) -> Block | None:
    """Not the original quoted, a way to use it, or a draft. Broken code is judged as it is."""
    blocks = [block for block in blocks if block.labelled or _is_code(block)]
    blocks = [block for block in blocks if _differs(block, before)] or blocks
    longest = max((len(block.code) for block in blocks), default=0)

    def rank(block: Block) -> tuple[int, bool, int]:
        return len(names & _defined(block.tree)), 2 * len(block.code) > longest, block.start

    return max(blocks, key=rank, default=None)


def _unfenced(before: str, names: set[str], reply: str) -> Block | None:
    text, start = run_on.without_prose(reply)
    found = _likeliest(before, names, [whole_block(text, start), *bare_blocks(text, start)])
    # The rest of a file with a syntax error in it is no answer.
    outside = text[: found.start] + text[found.end :] if found else text
    if re.search(r"(?m)^(def|class) \w+ *[(:]", outside):
        return whole_block(text, start)
    return found


def _defined(tree: ast.Module | None) -> set[str]:
    return bound(node for node in tree.body if not isinstance(node, Import)) if tree else set()


def _differs(block: Block, before: str) -> bool:
    return block.code.split() != before.split()


def _is_code(block: Block) -> bool:
    """Some prose parses too: "Sorry", "Answer: 42"."""
    kinds = (ast.Call, ast.Assign, ast.alias, ast.ClassDef, ast.arguments)
    return bool(block.tree and any(isinstance(node, kinds) for node in ast.walk(block.tree)))
