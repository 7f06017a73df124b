"""Finding the pieces of Python in text that mixes code with prose."""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate

from scg.source.fences import MOST_ATTEMPTS, dedented, fences
from scg.source.names import needed
from scg.source.syntax import lines_of, parse, parse_or_error, source_of

_DEFINITION = re.compile(r"(async +)?def\s+\w+ *[(\[]|class +\w+ *[(:]")
_CODE = re.compile(rf"{_DEFINITION.pattern}|import +\w|from +[\w.]+ +import |@\w|\w+( *|: .+)= ")

Spans = list[tuple[int, int]]
Extracted = tuple[str, Spans]  # a program, and where its parts are in the reply


@dataclass(frozen=True)
class Block:
    code: str
    start: int  # offsets into the whole text
    end: int
    tree: ast.Module | None  # None: the code is broken
    labelled: bool = False  # its fence names Python
    unclosed: bool = False  # its fence is never closed, so it may have been cut off

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end


def whole_block(text: str, start: int = 0) -> Block:
    return Block(text[start:], start, len(text), parse(text[start:]))


def fenced_blocks(text: str, start: int = 0) -> Iterator[Block]:
    """Yield the fenced blocks that are Python or name no language. The last may be unclosed."""
    for fence in fences(text, "python", start):
        code = fence.code
        if (tree := parse(code)) is None:
            code = dedented(code)  # as in an item of a list
            tree = parse(code)
        yield Block(code, *fence.span, tree, fence.labelled, unclosed=not fence.closed)


def bare_blocks(text: str, start: int = 0, first: re.Pattern[str] = _CODE) -> Iterator[Block]:
    """Yield the runs of code that no fence marks. Each starts with a line that `first` matches."""
    lines = lines_of(text[start:])
    offsets = list(accumulate(map(len, lines), initial=start))
    row = 0
    for _ in range(MOST_ATTEMPTS):
        row = next((i for i in range(row, len(lines)) if first.match(lines[i].lstrip())), -1)
        if row < 0:
            return
        margin = lines[row][: len(lines[row]) - len(lines[row].lstrip())]
        # A chat template often leaves one space before the first line alone.
        stray = row == 0 and margin == " "
        rest = [line.removeprefix(margin) for line in lines[row : row + 1 if stray else None]]
        rest += lines[row + 1 :] if stray else []
        count = whole_statements(rest)
        if not count and _DEFINITION.match(rest[0]):
            count = next((i for i in range(1, len(rest)) if _starts_statement(rest[i])), len(rest))
        if count:
            code = "".join(rest[:count])
            yield Block(code, offsets[row], offsets[row + count], parse(code))
        row += max(count, 1)


def borrowed(homes: Mapping[ast.stmt, Block], names: set[str]) -> tuple[list[str], Spans]:
    """The source of the statements that `names` need, and where their blocks are."""
    kept = needed(list(homes), names)
    blocks = dict.fromkeys(homes[node] for node in kept)
    lines = {block: lines_of(block.code) for block in blocks}
    sources = [source_of(lines[homes[node]], node) for node in kept]
    return sources, [block.span for block in blocks]


def whole_statements(lines: list[str]) -> int:
    """Count the leading lines that are complete top-level statements.

    What follows is prose, or a statement that was cut off. A function is never cut short.
    """
    count = len(lines)
    for _ in range(MOST_ATTEMPTS):
        tree = parse_or_error("".join(lines[:count]))
        if isinstance(tree, ast.Module):
            # A lone word parses, but it is a heading or the stump of a statement.
            while tree.body and _is_word(tree.body[-1]):
                count = tree.body.pop().lineno - 1
            return count
        last = min(tree.lineno or count, count) - 1
        count = next((i for i in range(last, 0, -1) if _starts_statement(lines[i])), 0)
    return 0


def _starts_statement(line: str) -> bool:
    return re.match(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]", line) is not None


def _is_word(statement: ast.stmt) -> bool:
    is_name = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Name)
    return is_name and statement.col_offset == 0
