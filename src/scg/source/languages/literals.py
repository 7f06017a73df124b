"""Expressions made of literals, as Python values. All else is `UNKNOWN`. Nothing is run."""

import math
import re
from typing import Any

from scg.source.languages.declared import ANY, Type, Unfit, hashable, is_type_name
from scg.source.languages.lexer import Token, lex, partners

UNKNOWN: Any = object()  # a value that only running the code would show

_ESCAPE = re.compile(
    r"\\(?:[xu]\{([\da-fA-F]{1,5})\}|x([\da-fA-F]{2})|u([\da-fA-F]{4})|([0-7]{1,3}|.))"
)
_LETTERS = dict(zip("ntrfbv", "\n\t\r\f\b\v", strict=True))
_CONSTANTS = {
    **dict.fromkeys(("true", "True"), True),
    **dict.fromkeys(("false", "False"), False),
    **dict.fromkeys(("null", "None", "undef", "undefined", "nullopt"), None),
    "Integer.MAX_VALUE": 2**31 - 1,
    "Integer.MIN_VALUE": -(2**31),
    "Optional.empty": None,
    "INT_MAX": 2**31 - 1,
    "INT_MIN": -(2**31),
    "Long.MAX_VALUE": 2**63 - 1,
    "Long.MIN_VALUE": -(2**63),
}
_LEVELS = (
    ("&&", "and", "||", "or"),
    ("==", "===", "eq", "!=", "!==", "ne"),
    ("<", "<=", ">", ">="),
    ("+", "-"),
    ("*", "/", "%"),
    ("**",),
)
_LEVEL = {mark: level for level, marks in enumerate(_LEVELS) for mark in marks}
_LISTS = ("Arrays.asList", "List.of", "make_pair", "make_tuple", "Map.entry", "pair", "tuple")
_SAME = ("string", "String", "Optional.of", "Optional.ofNullable", "List.copyOf")
_ADDING = ("add", "push", "push_back", "insert")


class Malformed(Exception):
    """The tokens are no expression that is known here."""


class Braces(list[Any]):
    """`{1, 2}`, which is a list, a set or a map according to the type that takes it."""


def is_literal(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(is_literal, value.values()))
    if isinstance(value, list | set | tuple):
        return all(map(is_literal, value))
    return value is None or isinstance(value, str | int | float)


def settle(value: Any, declared: Type, language: str) -> Any:
    """Give each `Braces` in a literal its meaning. Raises `Unfit`."""
    first, second = (*declared.parts, ANY, ANY)[:2]
    if isinstance(value, Braces) and declared.kind == "dict":
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in value):
            raise Unfit("a map that is not made of pairs")
        value = {hashable(key): item for key, item in value}
    if isinstance(value, dict):
        return {key: settle(item, second, language) for key, item in value.items()}
    if isinstance(value, Braces) and language != "cpp" and declared.kind == "any":
        return set(map(hashable, value)) if value else {}
    if not isinstance(value, list):
        return value
    types = declared.parts if declared.kind == "tuple" else (first,) * len(value)
    items = [
        settle(v, t, language) for v, t in zip(value, (*types, *[ANY] * len(value)), strict=False)
    ]
    return set(map(hashable, items)) if declared.kind == "set" else items


class Reader:
    """Reads from `at` onwards. A subclass gives meaning to further calls and operators."""

    def __init__(self, tokens: list[Token], language: str) -> None:
        self.tokens, self.language, self.at = tokens, language, 0
        self.partner = partners(tokens)
        self.variables: dict[str, Any] = {}

    def peek(self, ahead: int = 0) -> str:
        return self.tokens[min(self.at + ahead, len(self.tokens) - 1)].text

    def take(self, *texts: str) -> bool:
        if found := self.peek() in texts:
            self.at += 1
        return found

    def expression(self, level: int = 0) -> Any:
        left = self.unary()
        while _LEVEL.get(mark := self.peek(), -1) >= level:
            self.at += 1
            left = self.binary(mark, left, self.expression(_LEVEL[mark] + 1))
        return left

    def unary(self) -> Any:
        if self.take("!", "not"):
            return self.negation(self.unary())
        if self.take("-"):
            return -value if type(value := self.unary()) in (int, float) else UNKNOWN
        self.take("+")
        value = self._primary()
        while self.peek() == "." and self.peek(2) == "(":
            name, self.at = self.peek(1), self.at + 2
            value = self.method(value, name, self.items())
        return value

    def items(self) -> Any:
        """What stands between the brackets at `at`: a list, or a dict if it has keys."""
        close, keyed = self.partner[self.at], self.peek() == "{"
        values, keys = [], []
        self.at += 1
        while self.at < close:
            if keyed and self.peek(1) in (":", "=>") and self.tokens[self.at].kind == "name":
                value, self.at = self.peek(), self.at + 1
            else:
                value = self.expression()
            if keyed and self.take(":", "=>"):
                keys.append(value)
                value = self.expression()
            values.append(value)
            if not self.take(",") and self.at != close:
                raise Malformed
        if self.tokens[close].kind == "end":
            raise Malformed
        self.at = close + 1
        return _mapping(keys, values, self.language) if keys else values

    def sequence(self, values: list[Any]) -> Any:
        """What `(1, 2)` is."""
        return UNKNOWN

    def negation(self, value: Any) -> Any:
        return UNKNOWN

    def binary(self, mark: str, left: Any, right: Any) -> Any:
        if mark == "+" and type(left) is type(right) is str and self.language != "perl":
            return left + right
        if not {type(left), type(right)} <= {int, float} or max(abs(left), abs(right)) > 1e300:
            return UNKNOWN
        if mark == "/" and right:
            truncates = self.language in ("cpp", "java") and type(left) is type(right) is int
            quotient = abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
            return quotient if truncates else left / right
        if mark == "**" and right in range(65) and abs(left) < 10_000:
            return left**right
        return {"+": left + right, "-": left - right, "*": left * right}.get(mark, UNKNOWN)

    def call(self, name: str, arguments: list[Any], start: int) -> Any:
        """A call of a function or a constructor. `start` is the index of the name's last part."""
        simple, count = name.removeprefix("new "), len(arguments)
        if name in _LISTS:
            return arguments
        if simple in _SAME and count == 1:
            return arguments[0]
        if name == "Optional.empty":
            return None
        if name == "Map.of":
            return _mapping(arguments[::2], arguments[1::2], self.language)
        if name in ("pow", "Math.pow") and count == 2:
            return self.binary("**", *arguments)
        if (
            simple == "BigInteger"
            and count == 1
            and re.fullmatch(r"-?\d{1,999}", str(arguments[0]))
        ):
            return int(arguments[0])
        if name == "Set.of":
            simple, arguments, count = "Set", [arguments], 1
        if (name != simple or not count or simple == "Set") and count <= 1:
            inner = arguments[0] if count else []
            if simple.endswith("Map") and self.language == "java":
                return inner if isinstance(inner, dict) else UNKNOWN if count else {}
            if simple.endswith(("List", "Set", "vector")) and isinstance(inner, list):
                return _set(inner) if simple.endswith("Set") else list(inner)
        return UNKNOWN

    def method(self, value: Any, name: str, arguments: list[Any]) -> Any:
        return UNKNOWN

    def changed(self, value: Any, name: str, arguments: list[Any]) -> Any:
        """The collection after a call of one of its methods."""
        if isinstance(value, dict) and name == "put" and len(arguments) == 2:
            added = _mapping(arguments[:1], arguments[1:], self.language)
            return added if added is UNKNOWN else value | added
        if isinstance(value, list | set) and name in _ADDING and len(arguments) == 1:
            return _set([*value, *arguments]) if isinstance(value, set) else value + arguments
        return UNKNOWN

    def _primary(self) -> Any:
        token = self.tokens[min(self.at, len(self.tokens) - 1)]  # an unclosed cast ends past it
        if token.kind in ("number", "string", "other"):
            self.at += 1
            if token.kind == "number":
                number = _number(token.text)
                # There a literal that is too large for an integer is a float.
                widest = {"javascript": 2**53, "perl": 2**63}.get(self.language, math.inf)
                is_float = type(number) is int and widest <= number < 1e300
                return float(number) if is_float else number
            return _string(token.text, self.language) if token.kind == "string" else UNKNOWN
        inside = self.tokens[self.at + 1 : self.partner[self.at]][:4] if token.text == "(" else []
        if inside and all(is_type_name(word.text) for word in inside):
            cast, self.at = self.peek(1), self.at + len(inside) + 2
            value = self.unary()
            convert = {"int": int, "long": int, "double": float, "float": float}.get(cast)
            try:
                return convert(value) if convert and type(value) in (int, float) else value
            except OverflowError:
                return UNKNOWN
        if token.text in ("(", "[", "{"):
            items = self.items()
            if token.text == "(":
                return items[0] if len(items) == 1 else self.sequence(items)
            return Braces(items) if token.text == "{" and isinstance(items, list) else items
        if token.kind != "name":
            raise Malformed
        return self._named()

    def _named(self) -> Any:
        prefix = "new " if self.take("new") else ""
        parts = [self.peek()]
        if parts[0] in self.variables and not prefix and self.peek(1) != "(":
            self.at += 1
            return self.variables[parts[0]]
        while self.peek(1) in (".", "::") and self.peek(2).isidentifier():
            self.at += 2
            parts.append(self.peek())
        start, name = self.at, ".".join(part for part in parts if part != "std")
        self.at += 1
        if self.peek() == "<" and (prefix or is_type_name(parts[-1])):
            depth = int(self.take("<"))
            while depth and self.peek():
                depth, self.at = depth + (self.peek() == "<") - (self.peek() == ">"), self.at + 1
        while prefix and (self.peek(), self.peek(1)) == ("[", "]"):
            self.at += 2
        if self.peek() == "{" and is_type_name(parts[-1]):
            return self._primary()
        if self.peek() != "(":
            return _CONSTANTS.get(name, UNKNOWN)
        value = self.call(prefix + name, self.items(), start)
        if prefix and (self.peek(), self.peek(1)) == ("{", "{"):  # new HashMap(){{ put(1, 2); }}
            close, self.at = self.partner[self.at], self.at + 2
            while self.peek(1) == "(":
                method, self.at = self.peek(), self.at + 1
                value = self.changed(value, method, self.items())
                self.take(";")
            value, self.at = value if self.at == close - 1 else UNKNOWN, close + 1
        return value


def _mapping(keys: list[Any], values: list[Any], language: str) -> Any:
    if len(keys) != len(values) or not is_literal(keys):
        return UNKNOWN
    try:
        text = language in ("javascript", "perl")
        return {str(k) if text else hashable(k): v for k, v in zip(keys, values, strict=True)}
    except Unfit:
        return UNKNOWN


def _set(items: list[Any]) -> Any:
    try:
        return set(map(hashable, items)) if is_literal(items) else UNKNOWN
    except Unfit:
        return UNKNOWN


def _number(text: str) -> Any:
    if text[:2].lower() == "0x":
        return int(text.rstrip("uUlL"), 16) if len(text) < 100 else UNKNOWN
    digits = text.rstrip("uUlLfFdDn").replace("_", "")
    if not digits.isdigit() or text[-1] in "fFdD":
        return number if math.isfinite(number := float(digits)) else UNKNOWN
    if re.fullmatch("0[0-7]{1,30}", digits):
        return int(digits, 8)
    return int(digits) if len(digits) < 1000 else UNKNOWN


def _string(text: str, language: str) -> Any:
    body = text[1:-1]
    if language == "perl" and text[0] == "'":
        return re.sub(r"\\([\\'])", r"\1", body)
    if language == "perl" and re.search(r"[$@][\w{]", re.sub(r"\\.", "", body)):
        return UNKNOWN  # it holds a variable
    body = _ESCAPE.sub(_unescaped, body)
    return body.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _unescaped(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2] or escape[3]:
        return chr(int(digits, 16))
    return (
        chr(int(escape[4], 8)) if escape[4][0] in "01234567" else _LETTERS.get(escape[4], escape[4])
    )


def constants_in(source: str, language: str) -> list[Any]:
    """The numbers and strings that stand in the source."""
    tokens = lex(source, language)
    numbers = [_number(token.text) for token in tokens if token.kind == "number"]
    strings = [_string(token.text, language) for token in tokens if token.kind == "string"]
    return [value for value in numbers + strings if value is not UNKNOWN]
