"""What a program must match of the reference's outcome: not what the problem leaves open."""

import ast
import re
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.differences import ANY_ORDER, ANYTHING, NO, kind_of
from scg.cases.inside.observing import CALLABLE, INSTANCE, RAISES
from scg.cases.inside.running import FILES, MESSAGE, PRINTED, RESULT
from scg.source.syntax import Function, parse
from scg.values.encoding import decode
from scg.values.objects import ITERATOR, OPAQUE, Object

Outcome = dict[tuple[int, Any], Any]
_PHRASE = re.compile(r"[A-Za-z]{2,}(?: [A-Za-z]{2,}){2,}")  # of a message, whose words are free
_ORDER = re.compile(
    r"(?i)sort|order|rank|scending|revers|rotat|shift|swap|shuffl|top\b|recent|sequence|path|queue"
    r"|stack|travers|matri|vector|coordinate|position"
)
_ID = re.compile(r"\d{14}")  # of an object, in its `repr`


class Expectations:
    """With `tests`, only the kinds of thing that they look at count. Else all that is public does.

    Of the class that is to be `written`, that is only what the prompt names. An exception's class
    counts if the prompt names it.
    """

    def __init__(self, prompt: str, tests: str, written: str, reference: str) -> None:
        constants = (getattr(n, "value", None) for n in ast.walk(parse(reference) or ast.Pass()))
        phrases = {p for c in constants if type(c) is str for p in _PHRASE.findall(c)}
        self._unsaid = [phrase for phrase in phrases if phrase not in prompt + tests]
        self._written = written
        self._named = set(re.findall(r"\w+", prompt))
        self._has_tests = bool(tests)
        # Code that passes the tests and lists the same items otherwise has taken another way round.
        self._is_order_open = self._has_tests and not _ORDER.search(prompt)
        tree = parse(tests) or ast.Module([], [])
        nodes = list(ast.walk(tree))
        bare = {node.value for node in nodes if isinstance(node, ast.Expr)}
        made = [node for node in nodes if isinstance(node, ast.Call)]
        self._read = _attributes(tree) - _callees(tree)
        self._used = {_name(node.func) for node in made if node not in bare} | self._read
        self._ignored = _callees(tree) - self._used
        self._expects_none = not tests or "None" in tests
        # For each attribute, what the tests that read it have called by then.
        self._together: dict[str, set[str]] = {}
        cases: list[ast.AST] = [
            node for node in nodes if isinstance(node, Function) and node.name.startswith("test")
        ]
        for test in cases or [tree]:
            called = [node for node in ast.walk(test) if isinstance(node, ast.Call)]
            for read in (node for node in ast.walk(test) if isinstance(node, ast.Attribute)):
                earlier = {_name(call.func) for call in called if call.lineno <= read.lineno}
                if isinstance(read.ctx, ast.Load):
                    self._together.setdefault(read.attr, set()).update(earlier)

    def names(self, word: str) -> bool:
        return word in self._named

    def of(self, case: Case, line: bytes) -> Outcome:
        found: Outcome = {}
        outcome, needed = decode(line), calls.needed(case)
        has_raised = kind_of(outcome[len(case) - 1, RESULT]) == RAISES
        for (position, part), value in outcome.items():
            name = re.split(r"[.:@=]", calls.callee_of(case[position]))[-1]
            methods = {
                calls.callee_of(step)[1:]
                for step in case
                if step.state.get(calls.RECEIVER) == calls.result(position)
                if calls.callee_of(step)[0] == "." and calls.operands(calls.callee_of(step)) is None
            }
            # The state that an exception leaves is no promise.
            is_ignored = has_raised if position in needed else name in self._ignored
            if part == RESULT:
                is_ignored |= value is None and not self._expects_none
                is_open = is_ignored and kind_of(value) != RAISES
                if is_open:
                    found[position, part] = ANYTHING
                elif self._has_tests and (value is None or value is False):
                    # Which of them says no is a convention. The own tests check that.
                    found[position, part] = Object(NO, value)
                elif self._is_order_open and type(value) is list and value[1:]:
                    found[position, part] = Object(ANY_ORDER, self._settled(value))
                else:
                    found[position, part] = self._after(methods, self._settled(value))
            elif part not in (PRINTED, MESSAGE, FILES) and (
                name in self._ignored or outcome[position, RESULT] is None
            ):
                found[position, part] = self._settled(value)  # it is called for this effect
        return found

    def _after(self, methods: set[str], value: Any) -> Any:
        """Less the attributes that no test reads after one of these methods."""
        if kind_of(value) != INSTANCE or not self._has_tests:
            return value
        name, views = value.state
        kept = (t for t in views if methods <= self._together.get(t.partition("{0}.")[2], methods))
        return Object(INSTANCE, (name, {text: views[text] for text in kept}))

    def _settled(self, value: Any) -> Any:
        cls, kind = type(value), kind_of(value)
        if cls is str and any(phrase in value for phrase in self._unsaid):
            return ANYTHING
        if cls is list or cls is tuple:
            return cls(map(self._settled, value))
        if cls is dict:
            return {self._key(key): self._settled(item) for key, item in value.items()}
        if cls is set or cls is frozenset:
            return cls(map(self._key, value))
        if kind == RAISES:
            return Object(RAISES, tuple(name for name in value.state if name in self._named)[:1])
        if kind == INSTANCE:
            name, views = value.state
            if "{0}.args" in views:  # an exception that is returned; its words are no promise
                views = {text: views[text] for text in views if text == "bool({0})"}
            if _ID.search(str(views.get("repr({0})"))):
                views = {text: views[text] for text in views if text != "repr({0})"}
            kept = {
                text: self._settled(view) for text, view in views.items() if self._shows(name, text)
            }
            return Object(INSTANCE, (name, kept))
        if kind in (ITERATOR, "scg.key"):
            return Object(kind, self._settled(value.state))
        return ANYTHING if kind in (OPAQUE, CALLABLE) else value

    def _key(self, value: Any) -> Any:
        """Two keys must not become one."""
        return value if type(value) is str else self._settled(value)

    def _shows(self, owner: str, view: str) -> bool:
        attribute, function = view.partition("{0}.")[2], view.partition("(")[0]
        if attribute.endswith("()") or not (attribute or function in ("repr", "str")):
            return True  # a library's object, or a collection's items
        if not self._has_tests:
            return owner != self._written or (attribute or f"__{function}__") in self._named
        if attribute:
            return attribute in self._read
        return not self._used.isdisjoint([function, f"__{function}__"])


def says_something(expected: Outcome) -> bool:
    """Whether a program must do more than return."""
    return any(
        value != ANYTHING
        and value is not None
        and value != Object(NO, None)
        and not (kind_of(value) == INSTANCE and not value.state[1])
        for value in expected.values()
    )


def _attributes(tree: ast.AST) -> set[str]:
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.Attribute))
    return {node.attr for node in nodes if isinstance(node.ctx, ast.Load)}


def _callees(tree: ast.AST) -> set[str]:
    return {_name(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}


def _name(callee: ast.expr) -> str:
    return str(getattr(callee, "attr", None) or getattr(callee, "id", ""))
