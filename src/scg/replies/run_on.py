"""Cutting off what a model writes after its Python: prose, tests, and code that asks for input.

Left in, each would stop a right function from loading. A demonstration that can run, such as
`print(f(5))`, stays.
"""

import ast
import builtins
import re
from collections import defaultdict
from collections.abc import Sequence

from scg.source.blocks import Extracted, Spans
from scg.source.names import Definition, Import, bound, needed, used
from scg.source.syntax import functions, lines_of, parse

_CODE_LINE = re.compile(
    r"(?m)^[ \t]*+(?:(?:def|class|import|from|return|yield)\b|[\w.]++\(|[\w.,\[\] ]++[-+*]?= )"
    r"|```|~~~|\"\"\"|'''"
)
# A capital and then two words side by side, which no statement has.
_SENTENCE = re.compile(
    r"(?m)^[ \t]*+[A-Z][a-z']*+,? (?!(?:if|else|for|and|or|in|is|not|as|from)\b)[a-z]+\b"
)
_HEADING = re.compile(r"\n*+[A-Za-z]++\d?\r?\n")  # "Sure" or "python", which would parse
# Names by which code reads input, ends the process, or hands it to a test runner.
_TAKES_OVER = {
    *("input", "raw_input", "stdin", "fileinput", "argv", "parse_args", "open", "exit"),
    *("quit", "SystemExit", "unittest", "pytest", "doctest"),
}
# Less those that `site` or a console adds, so that every process finds the same code.
_BUILT_IN = set(vars(builtins)) - {"help", "copyright", "credits", "license", "_"}


def without_prose(text: str) -> tuple[str, int]:
    """The text up to the first sentence after its last line of code, and where to start reading."""
    last = max((line.end() for line in _CODE_LINE.finditer(text)), default=None)
    sentence = None if last is None else _SENTENCE.search(text, last)
    heading = _HEADING.match(text)
    return text[: sentence.start() if sentence else None], heading.end() if heading else 0


def without_driver(found: Extracted, reply: str, entry: str | None) -> Extracted:
    """Drop the top-level statements that would keep `entry`, a function or class, from loading."""
    code, (main, *borrowed) = found
    tree = parse(code)
    if tree is None or not (driver := _driver(tree, entry)):
        return found
    rows = {row for node in driver for row in _rows(node)}
    # A line that holds two statements stays if one of them does.
    rows -= {row for node in tree.body if node not in driver for row in _rows(node)}
    lines = lines_of(code)
    kept = "".join(line for row, line in enumerate(lines) if row not in rows)
    return kept.rstrip() + "\n", _without_rows(reply, main, lines, rows) + borrowed


def _driver(tree: ast.Module, entry: str | None) -> set[ast.stmt]:
    defined = bound(tree.body)
    entries = {entry} if entry else {f for f in functions(tree) if not re.match("test|main$", f)}
    if not entries & defined:
        return set()
    # Without the imports, or `sys.exit(main())` would count as setting up `sys` for the solution.
    solution = set(needed([node for node in tree.body if not isinstance(node, Import)], entries))
    others = [node for node in tree.body if isinstance(node, Definition) and node not in solution]
    unsafe = _unsafe_to_call(others, entries)
    driver: set[ast.stmt] = set()
    lost: set[str] = set()
    past_entry = False
    for node in tree.body:
        if node in solution:
            past_entry |= bool(bound([node]) & entries)
            continue
        names = used([node])
        # A star import may define any name. Before the entry point, a data set may supply it.
        unknown = names - defined - _BUILT_IN if past_entry and "*" not in defined else set()
        if isinstance(node, Import):
            stops = "pytest" in bound([node])  # it may not be installed
        elif isinstance(node, Definition):
            stops = bool(unknown & _TAKES_OVER)  # as in `class Test(unittest.TestCase)`
        elif _is_main_guard(node):
            stops = False
        else:
            fails = _has(node, ast.Return) or (past_entry and _has(node, ast.Assert))
            stops = fails or _takes_over(node) or bool(unknown or names & unsafe)
        if stops or names & lost:
            driver.add(node)
            lost |= bound([node])
    return driver


def _unsafe_to_call(definitions: Sequence[Definition], entries: set[str]) -> set[str]:
    """Those that take over or test the entry point, themselves or through others."""
    callers = defaultdict(list)
    pending = []
    for node in definitions:
        names = used([node])
        for name in names:
            callers[name].append(node.name)
        if _takes_over(node) or (names & entries and _has(node, ast.Assert)):
            pending.append(node.name)
    for name in pending:
        pending += callers.pop(name, [])
    return set(pending)


def _takes_over(node: ast.stmt) -> bool:
    attributes = {part.attr for part in ast.walk(node) if isinstance(part, ast.Attribute)}
    return bool((used([node]) | attributes) & _TAKES_OVER)


def _has(node: ast.stmt, kind: type[ast.stmt]) -> bool:
    return any(isinstance(part, kind) for part in ast.walk(node))


def _is_main_guard(node: ast.stmt) -> bool:
    """Code is judged as an imported module, so what such a guard holds does not run."""
    match node:
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            return True
    return False


def _rows(node: ast.stmt) -> range:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return range(first - 1, node.end_lineno or first)


def _without_rows(reply: str, span: tuple[int, int], lines: list[str], rows: set[int]) -> Spans:
    """The span, less these rows of the program.

    They are found by their text, from the end: the program has the prompt's code in front, and
    may be indented otherwise than the reply.
    """
    start, end = span
    spans: Spans = []
    before = end
    for row in reversed(range(min(rows, default=len(lines)), len(lines))):
        text = lines[row].strip()
        if not text or (at := reply.rfind(text, start, before)) < 0:
            continue
        before = max(reply.rfind("\n", start, at) + 1, start)
        if row in rows:
            spans.append((at + len(text), end))
            end = before
    # Line breaks that are all that is left of a part do not make a token the code's.
    return [(a, b) for a, b in [(start, end), *spans] if reply[a:b].strip()]
