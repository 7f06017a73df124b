"""Rewrites code so that it reports its branches, its comparisons and the work that it does.

`Instrumenter` puts the probes in, and `Tracer`, in the sandbox, is what they call. Work is counted
in steps (loop rounds and calls), not in time, so that the same inputs count as too slow on every
machine.
"""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from scg.values.parsing import deep_recursion

T = TypeVar("T")

RELATIONS = 5  # left is far below, one below, equal to, one above, far above right
UNLIMITED = 10**18

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
}
_NUMBERS, _TEXTS = (int, float), (str, bytes)
_MOST_TRACED, _LONGEST_OPERAND, _MOST_KEYS, _MOST_OPERANDS = 500, 200, 40, 40
_LOOKING_FOR = {
    *("startswith", "endswith", "split", "rsplit", "partition", "rpartition", "get", "count"),
    *("find", "rfind", "index", "replace", "strip", "lstrip", "rstrip", "removeprefix"),
    *("removesuffix", "sub", "subn", "findall", "finditer", "strptime"),
}


class Mark(NamedTuple):
    """A place whose running is reported by itself. Its number is its position in the list."""

    file: str
    line: int
    function: int  # the mark at the start of the function that it is in, or -1
    words: tuple[str, ...] = ()  # those that the statement names, of the words asked for
    is_changed: bool = False


def _call(name: str, *arguments: ast.expr | int | str) -> ast.Call:
    nodes = [a if isinstance(a, ast.expr) else ast.Constant(a) for a in arguments]
    return ast.Call(ast.Name(f"__probe_{name}__", ast.Load()), nodes, [])


def _after(probe: ast.expr, value: ast.expr) -> ast.expr:
    return ast.BoolOp(ast.Or(), [probe, value])


def _is_elif(block: list[ast.stmt]) -> bool:
    return len(block) == 1 and isinstance(block[0], ast.If)


class Instrumenter(ast.NodeTransformer):
    """With `operands`, what texts and tables are searched for is reported too."""

    def __init__(self, first_number: int = 0, *, operands: bool = False) -> None:
        self.counted = False  # whether the probes that come next count as branch coverage
        self.probes = self.comparisons = first_number
        self.branches: list[int] = []
        self.by_function: list[list[int]] = []
        self._operands = operands
        self._in_function = False

    def rewrite(self, node: ast.AST) -> Any:
        with deep_recursion():
            return ast.fix_missing_locations(self.visit(node))

    def _hit(self, *, branch: bool = True) -> ast.expr:
        self.probes += 1
        if branch and self.counted:
            self.branches.append(self.probes)
        return _call("hit", self.probes)

    def _site(self) -> int:
        self.comparisons += 1
        return self.comparisons - 1

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        # Annotations may be kept as text, so only the body is rewritten.
        outer, self._in_function = self._in_function, True
        first = len(self.branches)
        node.body = [self.visit(statement) for statement in node.body]
        self.by_function.append(self.branches[first:])
        self._in_function = outer
        node.body.insert(int(ast.get_docstring(node) is not None), ast.Expr(_call("step")))
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)
        return node

    def visit_If(self, node: ast.If) -> ast.AST:
        self.generic_visit(node)
        # An `elif` has probes of its own, and one before it would nest the chain too deep to load.
        for side in [node.body] if _is_elif(node.orelse) else [node.body, node.orelse]:
            # No valid input reaches a branch that only refuses it.
            refuses = bool(side) and isinstance(side[-1], ast.Raise)
            side.insert(0, ast.Expr(self._hit(branch=not refuses)))
        return node

    def visit_For(self, node: ast.For | ast.AsyncFor | ast.While) -> ast.AST:
        endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant)
        if isinstance(node, ast.For):
            _spare_range(node.iter)
        self.generic_visit(node)
        node.body[:0] = [ast.Expr(_call("step")), ast.Expr(self._hit())]
        node.orelse.insert(0, ast.Expr(self._hit(branch=not endless)))
        return node

    visit_While = visit_AsyncFor = visit_For

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.match_case) -> ast.AST:
        self.generic_visit(node)
        node.body.insert(0, ast.Expr(self._hit()))
        return node

    visit_match_case = visit_ExceptHandler

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        self.generic_visit(node)
        node.body, node.orelse = _after(self._hit(), node.body), _after(self._hit(), node.orelse)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values[1:] = [_after(self._hit(branch=False), value) for value in node.values[1:]]
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        _spare_range(node.iter)
        self.generic_visit(node)
        tests: list[ast.expr] = []
        for test in node.ifs:
            yes, no = (_after(self._hit(), ast.Constant(value)) for value in (True, False))
            tests.append(ast.IfExp(test, yes, no))
        node.ifs = [_call("step"), *tests]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        operands = [node.left, *node.comparators]
        if self._operands and [type(op) for op in node.ops] in ([ast.In], [ast.NotIn]):
            test = _call("contains", self._site(), *operands)
            return test if isinstance(node.ops[0], ast.In) else ast.UnaryOp(ast.Not(), test)
        # A chain names its middle operands twice, which is safe only if they have no effect.
        simple = all(isinstance(middle, ast.Name | ast.Constant) for middle in operands[1:-1])
        # Each comparison is written out twice, so one that holds another is left alone.
        simple &= not any(isinstance(n, ast.Compare) for o in operands for n in ast.walk(o))
        if not (simple and all(type(op).__name__ in _OPERATORS for op in node.ops)):
            return node
        links: list[ast.expr] = [
            _call("compare", self._site(), type(op).__name__, left, right)
            for op, left, right in zip(node.ops, operands, operands[1:], strict=False)
        ]
        traced = links[0] if len(links) == 1 else ast.BoolOp(ast.And(), links)
        # Only an input's first comparisons are traced, so that a hot loop runs at its own speed.
        return ast.IfExp(ast.Name("__probe_tracing__", ast.Load()), traced, node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        is_lookup = isinstance(node.slice, ast.Name | ast.Call | ast.Attribute | ast.Subscript)
        if self._operands and self._in_function and is_lookup and isinstance(node.ctx, ast.Load):
            return _call("item", self._site(), node.value, node.slice)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if not self._in_function:  # such as the valid ids, of which there may be 2**64
            _spare_range(node.value)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name, method = getattr(node.func, "id", ""), getattr(node.func, "attr", "")
        for argument in node.args if name == "iter" else ():
            _spare_range(argument)
        self.generic_visit(node)
        plain = not node.keywords and not any(isinstance(a, ast.Starred) for a in node.args)
        if name in ("min", "max") and len(node.args) == 2 and plain:  # a branch without an `if`
            return _call("choose", self._site(), node.func, *node.args)
        if name == "range" and not hasattr(node, "spared"):
            return _call("charge", node)  # a loop in C, such as sum(range(n)), is work too
        is_search = method in _LOOKING_FOR or (name or method).endswith(("match", "search"))
        if self._operands and self._in_function and is_search and node.args:
            probe = _call("search", self._site(), node.func, *node.args)
            probe.keywords = node.keywords
            return probe
        return node


def _spare_range(iterable: ast.expr) -> None:
    """It is not gone through at once, and is not charged: a loop pays for each round instead."""
    vars(iterable)["spared"] = True


class Marker:
    """Marks the statements that start on `lines`, or that name one of `words`."""

    def __init__(
        self, marks: list[Mark], file: str, lines: Collection[int], words: Container[str]
    ) -> None:
        self._marks, self._file, self._lines, self._words = marks, file, set(lines), words

    def mark(self, tree: ast.Module) -> None:
        # Blocks, each with the function that it is in, and whether a changed line leads to it.
        pending: list[tuple[list[ast.stmt], Any, bool]] = [(tree.body, None, False)]
        starts: dict[Any, int] = {None: -1}
        while pending:
            block, function, is_led_to = pending.pop()
            for statement in list(block):
                is_changed = statement.lineno in self._lines
                is_function = isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef)
                for inner in _blocks(statement):
                    leads = is_changed and not (_is_elif(inner) or isinstance(statement, ast.Try))
                    pending.append((inner, statement if is_function else function, leads))
                is_first, is_led_to = is_led_to and not _is_docstring(statement), False
                if _is_docstring(statement):
                    is_led_to = function is not None and function.lineno in self._lines
                    continue
                own = list(_own_nodes(statement))
                words = self._named(own)
                if not (is_changed or (function and (words or is_first))):
                    continue
                if function not in starts:
                    starts[function] = self._add(Mark(self._file, function.lineno, -1))
                mark = Mark(self._file, statement.lineno, starts[function], words, is_changed)
                if function:
                    self._before(statement, block, mark._replace(is_changed=is_changed or is_first))
                if is_changed or words:
                    self._within(own, mark, in_function=function is not None)
        for function, number in starts.items():
            if function:
                at = int(_is_docstring(function.body[0]))
                function.body.insert(at, ast.Expr(_call("mark", number)))

    def _named(self, nodes: Iterable[ast.AST]) -> tuple[str, ...]:
        named = {getattr(node, "id", None) or getattr(node, "attr", "") for node in nodes}
        return tuple(sorted(word for word in named if word in self._words))

    def _add(self, mark: Mark) -> int:
        self._marks.append(mark)
        return len(self._marks) - 1

    def _before(self, statement: ast.stmt, block: list[ast.stmt], mark: Mark) -> None:
        probe = _call("mark", self._add(mark))
        if isinstance(statement, ast.If):  # so that an `elif` stays one
            statement.test = _after(probe, statement.test)
        else:
            block.insert(block.index(statement), ast.Expr(probe))

    def _within(self, nodes: list[ast.AST], mark: Mark, *, in_function: bool) -> None:
        """The parts of a marked statement that need not run when it does."""

        def marked(value: ast.expr) -> ast.expr:
            if not ((words := self._named(ast.walk(value))) or mark.is_changed):
                return value
            return _after(_call("mark", self._add(mark._replace(words=words))), value)

        for node in nodes:
            if isinstance(node, ast.Lambda):
                node.body = marked(node.body)
            elif isinstance(node, ast.IfExp) and in_function:
                node.body, node.orelse = marked(node.body), marked(node.orelse)
            elif isinstance(node, ast.BoolOp) and in_function:
                node.values[1:] = map(marked, node.values[1:])
            elif isinstance(node, ast.ListComp | ast.SetComp | ast.GeneratorExp) and in_function:
                node.elt = marked(node.elt)


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _blocks(statement: ast.AST) -> Iterator[list[ast.stmt]]:
    for name in ("body", "orelse", "finalbody"):
        if block := getattr(statement, name, None):
            yield block
    for clause in (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())):
        yield clause.body


def _own_nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    """A statement's expressions, less those of the statements in it, and less annotations."""
    for name, value in ast.iter_fields(statement):
        for part in value if isinstance(value, list) else [value]:
            if isinstance(part, ast.expr | ast.withitem) and name not in ("annotation", "returns"):
                yield from ast.walk(part)


class Tracer:
    """Keeps what the probes report of one input. `start` gives `scope` the names that they call."""

    def __init__(self, scope: dict[str, Any], wanted: Container[int] | None = None) -> None:
        self.hits: set[int] = set()
        self.relations: set[int] = set()
        self.marks: set[int] = set()
        # For each comparison that is `wanted`: the gap and the two sides, where they came closest.
        self.misses: dict[int, tuple[Any, Any, Any]] = {}
        self._searches: dict[tuple[int, int], tuple[Any, Any]] = {}
        self._scope, self._wanted = scope, wanted
        self._hooks: dict[str, Any] = {
            "__probe_hit__": self.hits.add,
            "__probe_mark__": self.marks.add,
        }
        for name in ("compare", "choose", "charge", "contains", "item", "search"):
            self._hooks[f"__probe_{name}__"] = getattr(self, f"_{name}")
        self._traced, self._allowed, self._countdown = 0, 0, iter(range(0))

    def start(self, steps: int = UNLIMITED) -> None:
        """Each step takes a number, and the step after the last one raises."""
        for found in (self.hits, self.relations, self.misses, self._searches):
            found.clear()
        self._traced, self._allowed = 0, steps
        self._countdown = iter(range(steps, 0, -1))
        self._scope.update(
            self._hooks, __probe_tracing__=True, __probe_step__=self._countdown.__next__
        )

    def stop(self) -> int | None:
        """The steps that were taken, or None if they ran out."""
        left = next(self._countdown, 0)
        self._scope["__probe_step__"] = iter(range(UNLIMITED, 0, -1)).__next__
        return self._allowed - left if left else None

    def spend(self, steps: int) -> None:
        steps = min(steps, self._allowed, 1 << 24)
        next(islice(self._countdown, steps, steps), None)
        next(self._countdown)

    def aside(self, function: Callable[[], T]) -> T:
        """Call a function whose marks do not count."""
        marks = set(self.marks)
        try:
            return function()
        finally:
            self.marks &= marks

    def features(self) -> list[int]:
        return [*self.hits, *(-1 - relation for relation in self.relations)]

    def operands(self) -> list[tuple[Any, Any]]:
        """Pairs of what the code had and what it looked for: a value, a list of them, or a pattern.

        A pattern is the tuple of its text and its flags.
        """
        found = [(left, right) for gap, left, right in self.misses.values() if left != right]
        for had, wanted in self._searches.values():
            if type(had) in (*_NUMBERS, *_TEXTS) and (options := _options(wanted)):
                found.append((had, options))
        # What came last is most likely what made the input fail.
        return found[-_MOST_OPERANDS:]

    def _is_tracing(self) -> bool:
        self._traced += 1
        if self._traced > _MOST_TRACED:
            self._scope["__probe_tracing__"] = False
        return self._traced <= _MOST_TRACED

    def _compare(self, site: int, name: str, left: Any, right: Any) -> Any:
        self._is_tracing()
        is_wanted = self._wanted is None or site in self._wanted
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            try:
                gap = left - right
            except OverflowError:
                gap = 2
            near = 2 + int(gap) if gap in (-1, 0, 1) else 0 if gap < 0 else 4
            self.relations.add(site * RELATIONS + near)
            if is_wanted and abs(gap) < self.misses.get(site, (UNLIMITED,))[0]:
                self.misses[site] = (abs(gap), left, right)
        elif type(left) is type(right) and type(left) in _TEXTS:
            self.relations.add(site * RELATIONS + (2 if left == right else 0))
            if is_wanted and len(left) + len(right) < _LONGEST_OPERAND:
                self.misses[site] = (UNLIMITED, left, right)
        return _OPERATORS[name](left, right)

    def _choose(self, site: int, function: Any, left: Any, right: Any) -> Any:
        if self._traced <= _MOST_TRACED and type(left) in _NUMBERS and type(right) in _NUMBERS:
            self._compare(site, "Eq", left, right)
        return function(left, right)

    def _charge(self, span: Any) -> Any:
        if type(span) is range:
            self.spend(len(span) // 8)
        return span

    def _looked(self, site: int, had: Any, wanted: Any, *, found: bool) -> None:
        self.relations.add(site * RELATIONS + (2 if found else 0))
        # A search in a loop is kept for a few of its rounds.
        self._searches[site, self._traced % 3] = (had, wanted)

    def _contains(self, site: int, item: Any, container: Any) -> bool:
        found = item in container
        if self._is_tracing():
            self._looked(site, item, container, found=found)
            if type(container) in _TEXTS:  # either of the two may be the input
                self._searches[site, -1] = (container, [item])
        return found

    def _item(self, site: int, container: Any, key: Any) -> Any:
        if type(container) is dict and self._is_tracing():
            self._looked(site, key, container, found=key in container)
        return container[key]

    def _search(self, site: int, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        if not self._is_tracing():
            return function(*arguments, **keywords)
        had, wanted = _subject(function, arguments)
        self._searches[site, self._traced % 3] = (had, wanted)  # the call may raise
        answer = function(*arguments, **keywords)
        self._looked(site, had, wanted, found=answer is not None and answer is not False)
        return answer


def _subject(function: Any, arguments: tuple[Any, ...]) -> tuple[Any, Any]:
    """What a call looks at, and what it looks for."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    first, second, third = (*arguments, None, None, None)[:3]
    if type(owner) in _TEXTS:
        return owner, list(first) if type(first) is tuple else [first]
    if type(owner) is dict:
        return first, owner
    if type(owner) is re.Pattern:
        text: Any = second if name.startswith("sub") else first
        return (text[second:] if type(second) is int and type(text) in _TEXTS else text), owner
    if name == "strptime":
        return first, (second, -1)
    if getattr(function, "__module__", "") == "re":
        text = third if name.startswith("sub") else second
        return text, first if type(first) is re.Pattern else (first, 0)
    return None, None


def _options(wanted: Any) -> Any:
    if type(wanted) is re.Pattern:
        return wanted.pattern, wanted.flags
    if type(wanted) is tuple and [*map(type, wanted)] in ([str, int], [bytes, int]):
        return wanted
    if type(wanted) is range:
        return [wanted.start, wanted.stop - 1, wanted.stop]
    if type(wanted) not in (list, tuple, set, frozenset, dict, str):
        return None
    keys = _keys_by_value(wanted) if isinstance(wanted, Mapping) else list(islice(wanted, 2000))
    usable = [key for key in keys if type(key) in (*_NUMBERS, *_TEXTS)]
    if isinstance(wanted, set | frozenset):
        usable.sort(key=repr)
    return usable[:: 1 + len(usable) // _MOST_KEYS]


def _keys_by_value(table: Mapping[Any, Any]) -> list[Any]:
    """Where a large table sorts its keys into a few classes, a few keys of each class."""
    if len(table) <= _MOST_KEYS:
        return list(table)
    classes: dict[Any, list[Any]] = {}
    for key, value in islice(table.items(), 5000):
        classes.setdefault(value if type(value) in (int, str, bool) else None, []).append(key)
    each = max(1, _MOST_KEYS // len(classes))
    return [key for keys in classes.values() for key in keys[:: 1 + len(keys) // each]]
