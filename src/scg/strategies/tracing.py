"""A Python program's run on one input, as its basic blocks and the variables around each.

The program is rewritten here, and run only in the sandbox, where `tracing_harness` records it.
"""

import ast
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.source.syntax import parse
from scg.values.encoding import Undecodable, decode

KEPT_ROUNDS = 2  # at each end of a loop
_KEPT_STEPS = 10  # at each end of the whole run, which recursion and nested loops make long
_MOST_BLOCKS = 5000  # a count and not a time, so that a run that never ends has one trace
_SLOWER = 10
_LONGEST = 1 << 22

_Variables = dict[str, str]
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Block(NamedTuple):
    source: str
    before: _Variables
    after: _Variables | None  # None: it did not finish
    result: str | None  # of a condition or a `return`


Step = Block | str  # text says what was left out


def trace(program: Program, data: bytes, runner: Runner) -> list[Step]:
    """Empty if the program cannot be traced, as when it does not compile or is stuck in a call."""
    if (tree := parse(program.source)) is None:
        return []
    names = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    names |= {n.id for n in ast.walk(tree) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store}
    marker = _Marker()
    try:
        tree.body = marker.body(tree.body)
        source = ast.unparse(ast.fix_missing_locations(tree))
    except (RecursionError, ValueError):
        return []
    traced = program._replace(source=source).under(
        "scg.strategies.tracing_harness", names=names, rounds=KEPT_ROUNDS, most=_MOST_BLOCKS
    )
    seconds = _SLOWER * runner.time_limit
    (line,) = runner.run(traced, pack([data]), seconds=seconds, overruns=1).outcomes
    if not outcomes.returned(line) or len(line) > _LONGEST:
        return []
    try:  # the program shares a process with the recorder, so the record may be anything
        kind = list[str | tuple[int, _Variables, _Variables | None, str | None]]
        steps: list[Step] = [
            event if isinstance(event, str) else Block(marker.sources[event[0]], *event[1:])
            for event in msgspec.convert(decode(line), kind)
        ]
    except (Undecodable, msgspec.ValidationError, IndexError):
        return []
    if (extra := len(steps) - 2 * _KEPT_STEPS) > 1:
        steps[_KEPT_STEPS:-_KEPT_STEPS] = [f"{extra} steps are left out"]
    return steps


def render(steps: Sequence[Step]) -> str:
    lines, count = [], 0
    for step in steps:
        if isinstance(step, str):
            lines.append(f"[{step}]")
            continue
        count += 1
        lines += [f"[Block {count}]", f"# before: {_listed(step.before)}", step.source]
        if step.after is None:
            lines.append("# it did not finish")
        elif step.result is None or step.after != step.before:
            lines.append(f"# after: {_listed(step.after)}")
        if step.result is not None:
            lines.append(f"# gives {step.result}")
    return "\n".join(lines)


def _listed(variables: _Variables) -> str:
    return ", ".join(f"{name}={value}" for name, value in variables.items()) or "no variables"


def _tell(method: str, *arguments: ast.expr) -> ast.Call:
    recorder = ast.Name("__trace__", ast.Load())
    return ast.Call(ast.Attribute(recorder, method, ast.Load()), list(arguments), [])


def _within(context: ast.expr, body: list[ast.stmt]) -> ast.stmt:
    return ast.With([ast.withitem(context)], body)


def _is_straight(node: ast.stmt) -> bool:
    """Whether control goes through it in a line. Imports and docstrings must keep their places."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    return not (hasattr(node, "body") or isinstance(node, ast.Match | ast.Import | ast.ImportFrom))


class _Marker:
    """A block is a run of statements without a branch, or the condition of a branch."""

    def __init__(self) -> None:
        self.sources: list[str] = []

    def body(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        marked: list[ast.stmt] = []
        for straight, group in groupby(statements, _is_straight):
            nodes = list(group)
            marked += [self._block(nodes)] if straight else map(self._compound, nodes)
        return marked

    def _enter(self, source: str) -> ast.expr:
        self.sources.append(source)
        return _tell("enter", ast.Constant(len(self.sources) - 1))

    def _block(self, nodes: list[ast.stmt]) -> ast.stmt:
        entry = self._enter("\n".join(map(ast.unparse, nodes)))
        for node in nodes:
            if isinstance(node, ast.Return):
                node.value = _tell("returns", node.value or ast.Constant(None))
        return _within(entry, nodes)

    def _compound(self, node: ast.stmt) -> ast.stmt:
        if isinstance(node, ast.ClassDef):
            node.body = [self._compound(n) if isinstance(n, _FUNCTIONS) else n for n in node.body]
            return node
        # A generator leaves its blocks and loops half way, which would tangle the record.
        pauses = (isinstance(n, ast.Yield | ast.YieldFrom | ast.Await) for n in _own(node))
        if isinstance(node, _FUNCTIONS) and any(pauses):
            return node
        if isinstance(node, ast.If | ast.While):
            header = f"{type(node).__name__.lower()} {ast.unparse(node.test)}:"
            node.test = _tell("decides", self._enter(header), node.test)
        for part in (node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())):
            for field in ("body", "orelse", "finalbody"):
                if statements := getattr(part, field, None):
                    setattr(part, field, self.body(statements))
        if not isinstance(node, ast.For | ast.While):
            return node
        node.body.insert(0, ast.Expr(_tell("next_round")))
        return _within(_tell("loop"), [node])


def _own(node: ast.AST) -> list[ast.AST]:
    """The nodes inside this one, but not inside a function that it defines."""
    inner = [child for child in ast.iter_child_nodes(node) if not isinstance(child, _FUNCTIONS)]
    return inner + [deeper for child in inner for deeper in _own(child)]
