"""A problem's own tests, read as calls and the values that they must return.

A test is read only if it is sure to run and all of its values are literals. The others are counted,
so that the caller can run the test program as it is.
"""

import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

from scg.source.languages.declared import Type
from scg.source.languages.definitions import Definition, definitions
from scg.source.languages.lexer import CLOSING, lex
from scg.source.languages.literals import UNKNOWN, Malformed, Reader, is_literal

_EQUALITIES = ("Objects.equals", "Arrays.equals", "Arrays.deepEquals", "_.isEqual", "Compare")
_OWN_EQUALITIES = ("issame", "compare")  # HumanEval-X and MBXP define these in each test
_TRANSPARENT = ("JSON.stringify",)
_ASSERTS = ("assert", "console.assert", "assert.ok", "assertTrue", "ok")
_ASSERTS_EQUAL = re.compile(
    r"assert\.(deep)?([sS]trict)?[eE]qual|assert(Array)?Equals|is(_deeply)?"
)
_EMPTY = {"list": [], "str": "", "dict": {}, "set": set()}
_FAILS = ("throw", "die")
_BLOCKS = ("for", "foreach", "while", "do", "try", "catch", "else", "switch", "if", "unless")


@dataclass(frozen=True)
class Claim:
    arguments: list[Any]
    site: int  # which token makes the call
    expected: Any = UNKNOWN
    tolerance: float = 0.0


@dataclass(frozen=True)
class _Result:
    call: Claim
    less: Any = None  # a number that was taken from it
    absolute: bool = False


@dataclass(frozen=True)
class _Condition:
    """True exactly if all of the claims hold; or, when `negated`, if one does not."""

    claims: tuple[Claim, ...]
    negated: bool = False


def read_claims(test: str, language: str, entry: str, returns: Type) -> tuple[list[Claim], int]:
    """The claims, and the number of further places in the test that name the function."""
    reader = _TestReader(test, language, entry, returns)
    reader.read()
    pairs = enumerate(pairwise(reader.tokens))
    sites = {i for i, (token, after) in pairs if token.text == entry and after.text != "."}
    return reader.claims, len(sites - {claim.site for claim in reader.claims})


class _TestReader(Reader):
    def __init__(self, test: str, language: str, entry: str, returns: Type) -> None:
        super().__init__(lex(test, language), language)
        self.entry, self.returns = entry, returns
        self.claims: list[Claim] = []
        self.functions = {each.start: each for each in definitions(test, language)}
        self.tolerances = dict.fromkeys(_EQUALITIES, 0.0)
        for each in self.functions.values():
            body = test[each.body : each.end]
            if each.name in _OWN_EQUALITIES and not re.search("(?i)sort|set|case", body):
                stated = re.search(r"abs *\(.*\) *> *(\d*\.\d+|\de-\d+)", body)
                self.tolerances[each.name] = float(stated[1]) if stated else 0.0

    def read(self) -> None:
        while self.peek():
            start = self.at
            try:
                self._statement()
            except (Malformed, RecursionError):
                self.at = start
                self._skip()
            self.at = min(max(self.at, start + 1), len(self.tokens) - 1)

    def _statement(self) -> None:
        token, word = self.tokens[self.at], self.peek()
        if function := self.functions.get(token.start):
            after = function.body if self._runs(function) else function.end
            while self.peek() and self.tokens[self.at].start < after:
                self.at += 1
        elif word in (";", "{", "}") or token.kind == "other":
            self.at += 1
        elif "class" in (word, self.peek(1)):
            while self.peek() not in ("{", ""):
                self.at += 1
        elif word in ("if", "unless") and self.peek(1) == "(":
            self.at += 1
            condition = self.items()[:1] or [UNKNOWN]
            if self.peek(1 if self.peek() == "{" else 0) not in _FAILS:
                raise Malformed
            self._require(condition[0] if word == "unless" else self.negation(condition[0]))
            self._skip(forget=False)
        elif word == "assert" and self.language == "java":
            self.at += 1
            self._require(self.expression())
        elif word in _BLOCKS:
            raise Malformed
        elif word in self.variables and self.peek(1) == "." and self.peek(3) == "(":
            method, self.at = self.peek(2), self.at + 3
            self.variables[word] = self.changed(self.variables[word], method, self.items())
        elif name := self._assigned():
            self.variables[name] = value = self.expression()
            if value is UNKNOWN or not self._at_end():
                del self.variables[name]
                raise Malformed
        else:
            count = len(self.claims)
            self.expression()
            if len(self.claims) == count or not self._at_end():
                del self.claims[count:]
                raise Malformed

    def _runs(self, function: Definition) -> bool:
        """Whether it is `main`, or a function without parameters that the test goes on to call."""
        later = (t.text for t in self.tokens if t.start >= function.end)
        return function.name == "main" or (not function.parameters and function.name in later)

    def _at_end(self) -> bool:
        return self.peek() in (";", "}", "") or (
            self.language == "javascript" and self.tokens[self.at].kind == "name"
        )

    def _assigned(self) -> str | None:
        """Move past "TYPE NAME =", if that is what comes next."""
        for ahead in range(60):
            token = self.tokens[min(self.at + ahead, len(self.tokens) - 1)]
            if token.text == "=" and ahead and self.tokens[self.at + ahead - 1].kind == "name":
                self.at += ahead + 1
                return self.tokens[self.at - 2].text
            if token.kind != "name" and token.text not in ("<", ">", ",", "[", "]", "::"):
                break
        return None

    def _skip(self, *, forget: bool = True) -> None:
        """Pass over a statement. It may change any variable that it names."""
        start = self.at
        while (word := self.peek()) and (word != "}" or self.at == start):
            self.at = min(
                self.partner[self.at] + 1 if word in CLOSING else self.at + 1, len(self.tokens) - 1
            )
            # JavaScript needs no semicolon, and there a name after a call starts a statement.
            called = word == "(" and self.tokens[start].text not in _BLOCKS
            if word in (";", "{") or (called and self.language == "javascript" and self._at_end()):
                break
        for token in self.tokens[start : self.at] if forget else ():
            self.variables.pop(token.text, None)

    def _condition(self, value: Any) -> _Condition | None:
        if isinstance(value, _Result) and self.returns.kind == "bool":
            value = self._equal(value, True)
        return value if isinstance(value, _Condition) else None

    def _require(self, value: Any) -> None:
        if (condition := self._condition(value)) and not condition.negated:
            self.claims += condition.claims

    def _equal(self, left: Any, right: Any, tolerance: float = 0.0) -> Any:
        result, value = (left, right) if isinstance(left, _Result) else (right, left)
        if (
            not isinstance(result, _Result)
            or result != _Result(result.call)
            or not is_literal(value)
        ):
            return UNKNOWN
        return _Condition((replace(result.call, expected=value, tolerance=tolerance),))

    def _all(self, values: list[Any]) -> _Condition:
        parts = [part for part in map(self._condition, values) if part and not part.negated]
        return _Condition(tuple(claim for part in parts for claim in part.claims))

    def negation(self, value: Any) -> Any:
        if isinstance(value, _Result) and self.returns.kind == "bool":
            return self._equal(value, False)
        if not isinstance(value, _Condition):
            return UNKNOWN
        match value:
            case _Condition(
                claims=(Claim(expected=bool() as expected) as claim,), negated=False
            ) if self.returns.kind == "bool":
                return _Condition((replace(claim, expected=not expected),))
        return replace(value, negated=not value.negated)

    def binary(self, mark: str, left: Any, right: Any) -> Any:
        if mark in ("==", "===", "eq"):
            return self._equal(left, right)
        if mark in ("!=", "!==", "ne"):
            return self.negation(self._equal(left, right))
        if not isinstance(left, _Result) or type(right) not in (int, float):
            return super().binary(mark, left, right)
        if mark in ("+", "-") and left == _Result(left.call):
            return replace(left, less=right if mark == "-" else -right)
        if mark in ("<", "<=", ">", ">=") and left.absolute:
            near = self._equal(_Result(left.call), left.less or 0, right)
            return near if mark[0] == "<" else self.negation(near)
        return UNKNOWN

    def call(self, name: str, arguments: list[Any], start: int) -> Any:
        first = arguments[0] if arguments else UNKNOWN
        if name.rpartition(".")[2] == self.entry:
            return _Result(Claim(arguments, start)) if is_literal(arguments) else UNKNOWN
        if name in self.tolerances and len(arguments) == 2:
            return self._equal(first, arguments[1], self.tolerances[name])
        if name in _TRANSPARENT and len(arguments) == 1:
            return first
        if name in ("abs", "fabs", "Math.abs") and isinstance(first, _Result):
            return replace(first, absolute=True)
        if name in _ASSERTS:
            self._require(first)
        elif _ASSERTS_EQUAL.fullmatch(name) and len(arguments) > 1:
            tolerance = arguments[-1] if len(arguments) == 3 else 0.0
            self._require(
                self._equal(first, arguments[1], tolerance if type(tolerance) is float else 0.0)
            )
        return super().call(name, arguments, start)

    def method(self, value: Any, name: str, arguments: list[Any]) -> Any:
        if name == "equals" and len(arguments) == 1:
            return self._equal(value, arguments[0])
        if name == "contains" and arguments == [False] and isinstance(value, list):
            return replace(self._all(value), negated=True)
        if isinstance(value, _Result) and not arguments:
            if name == "get":
                return value
            if name == "isEmpty":
                empty = _EMPTY.get(self.returns.kind, UNKNOWN)
                return self._equal(value, None if self.returns.optional else empty)
        return UNKNOWN
