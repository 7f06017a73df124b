"""Input rules: what must hold of an input, how to mend one that breaks it, and the rule as text.

A rule reads `PLACE: CONDITION`, such as `xs[*]: >= 0` or `n: length of xs`. Inferred rules and the
user's own both come through `parse_rule`, so every rule that is shown can be written back.
"""

import ast
import json
import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from scg.errors import InputError
from scg.inputs.shapes import places
from scg.inputs.signature import Signature
from scg.source.syntax import expression
from scg.values.parts import ITEMS, SEQUENCES, Arguments, Path, listed, select, spelling, update
from scg.values.rng import Rng

BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_NUMBERS, _TEXT, _ROWS = (int, float), (str,), (list, tuple)
_SIZED = (str, dict, *SEQUENCES)
_ORDERS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_ORDERS |= {"==": operator.eq, "!=": operator.ne}
_FUNCTIONS: dict[str, Callable[..., Any]] = {"len": len, "sum": sum, "min": min, "max": max}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: lambda a, b: (a + 0) * (b + 0),  # numbers only: a list times a number may be vast
    ast.Div: lambda a, b: a // b if b else 0,
    ast.Pow: lambda a, b: a ** min(max(b, 0), 64),
}
_LONGEST = 1_000_000  # that a collection is made, to keep a rule


class _Condition(NamedTuple):
    """Each function gets the value and the whole input. Values of other types are let through."""

    kinds: tuple[type, ...]
    holds: Callable[[Any, Arguments], Any]
    mend: Callable[[Any, Arguments, Rng], Any] | None = None


class Rule(NamedTuple):
    text: str
    path: Path
    condition: _Condition
    source: str = "your rules"

    def holds(self, arguments: Arguments) -> bool:
        kinds, holds, _ = self.condition
        path = self.path
        values: Sequence[Any] = arguments[path[0] : path[0] + 1]
        # The fuzzer spends much of its time here, nearly all of it on an argument or its items.
        if path[1:] == (ITEMS,) and values and type(values[0]) is list:
            values = values[0]
        elif path[1:]:
            values = select(arguments, path)
        try:
            for value in values:
                if type(value) in kinds and not holds(value, arguments):
                    return False
        except (TypeError, IndexError, ValueError):
            return False
        return True

    def mend(self, arguments: Arguments, rng: Rng) -> Arguments:
        kinds, holds, mend = self.condition

        def change(value: Any) -> Any:
            broken = mend and type(value) in kinds and not holds(value, arguments)
            return mend(value, arguments, rng) if mend and broken else value

        try:
            mended: Arguments = update(arguments, self.path, change)
        except (TypeError, IndexError, ValueError):
            return arguments
        return mended


def enforce(rules: list[Rule], arguments: Arguments, rng: Rng) -> Arguments | None:
    """The input, mended to keep every rule; None if that fails."""
    for _ in range(4):
        broken = [rule for rule in rules if not rule.holds(arguments)]
        if not broken:
            return arguments
        for rule in broken:
            if rule.condition.mend is None:
                return None
            arguments = rule.mend(arguments, rng)
    return None


def parse_rule(text: str, signature: Signature, source: str = "your rules") -> Rule:
    known = {
        label: path
        for index, (name, slot) in enumerate(zip(signature.names, signature.slots, strict=True))
        for path, label, _ in places(slot, (index,), name)
    }
    known |= {name: (index,) for index, name in enumerate(signature.names)}
    if (item := re.match(r"([^:]+)\[(\d+)\]:", text)) and item[1] in known:
        known.setdefault(item[0][:-1], (*known[item[1]], int(item[2])))
    label = max((label for label in known if text.startswith(f"{label}:")), key=len, default=None)
    if label is None:
        raise InputError(
            f"The rule {text!r} must start with one of {', '.join(known)}, and then a colon."
        )
    try:
        condition = _condition(text[len(label) + 1 :].strip(), signature.names)
    except (ValueError, TypeError, re.error) as error:
        raise InputError(f"The rule {text!r} cannot be read: {error}.") from error
    return Rule(text, known[label], condition, source)


def _condition(text: str, names: list[str]) -> _Condition:
    if text in _FIXED:
        return _FIXED[text]
    if match := re.fullmatch(r"(alphabet|words|one of|pattern) (.+)", text, re.DOTALL):
        return _WITH_ARGUMENT[match[1]](json.loads(match[2]))
    text = re.sub(r"^length of ", "== length of ", text)
    text = re.sub(r"^same length as ", "length == length of ", text)
    if match := re.fullmatch(r"(tree|permutation) from (\d+)", text):
        return (_tree if match[1] == "tree" else _permutation)(int(match[2]))
    if match := re.fullmatch(r"a rearrangement of (.+)", text):
        return _rearrangement(_bound(match[1], names))
    if match := re.fullmatch(r"\[(\d+)\] ([<>]=?|!=) \[(\d+)\]", text):
        return _columns(int(match[1]), match[2], int(match[3]))
    if match := re.fullmatch(r"(length )?([<>=!]=|[<>]|divisible by) (.+)", text):
        sized, order, formula = match.groups()
        limit = _bound(formula, names)
        if order == "divisible by":
            return _multiple(limit, of_length=bool(sized))
        return _length(order, limit) if sized else _number(order, limit)
    raise ValueError(
        "a condition is a comparison such as '>= 0', 'length <= 9' or '< length of xs'; "
        "'divisible by k', 'tree from 0', 'permutation from 1', 'a rearrangement of xs' or "
        f"'[0] <= [1]'; one of {', '.join(_FIXED)}; "
        f"or one of {', '.join(_WITH_ARGUMENT)} followed by JSON"
    )


def _bound(formula: str, names: list[str]) -> Callable[[Arguments], Any]:
    """Arithmetic on the arguments. It is read as a tree, and never run as code."""

    def read(node: ast.expr) -> Callable[[Arguments], Any]:
        match node:
            case ast.Constant(value=int(number) | float(number)):
                return lambda _: number
            case ast.Name(id=name) if name in names:
                return operator.itemgetter(names.index(name))
            case ast.Subscript(value=whole, slice=ast.Constant(value=int(at))):
                return apply(operator.itemgetter(at), whole)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return apply(operator.neg, operand)
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _ARITHMETIC:
                return apply(_ARITHMETIC[type(sign)], left, right)
            case ast.Call(func=ast.Name(id=name), args=operands) if name in _FUNCTIONS:
                return apply(_FUNCTIONS[name], *operands)
        raise ValueError(f"{ast.unparse(node)} is neither a number nor one of {', '.join(names)}")

    def apply(function: Callable[..., Any], *nodes: ast.expr) -> Callable[[Arguments], Any]:
        first, *others = map(read, nodes)
        if not others:
            return lambda given: function(first(given))
        return lambda given: function(first(given), *(other(given) for other in others))

    source = re.sub(r"length of ([\w\[\]]+)", r"len(\1)", formula).replace("^", "**")
    if (tree := expression(source)) is None:
        raise ValueError(f"{formula} is neither a number nor one of {', '.join(names)}")
    return read(tree)


def _number(order: str, bound: Callable[[Arguments], Any]) -> _Condition:
    compare = _ORDERS[order]

    def mend(value: Any, arguments: Arguments, rng: Rng) -> Any:
        limit = bound(arguments)
        if order == "==":
            return type(value)(limit)
        if order == "!=":
            return value + rng.pick((-1, 1))
        strict = 0 if "=" in order else 1 if type(value) is int else 0.125
        if order[0] == ">":
            return type(value)(limit + strict + (limit - value if rng.chance(0.7) else 0))
        if limit <= 0:  # no share of it is under it
            return type(value)(limit - strict - (value - limit if rng.chance(0.7) else 0))
        return type(value)((limit - strict) * (1.0 if rng.chance(0.3) else rng.random()))

    try:
        fixed = bound(())
    except (IndexError, TypeError):  # it depends on the arguments
        return _Condition(_NUMBERS, lambda value, given: compare(value, bound(given)), mend)
    return _Condition(_NUMBERS, lambda value, _: compare(value, fixed), mend)


def _length(order: str, bound: Callable[[Arguments], Any]) -> _Condition:
    compare = _ORDERS[order]

    def mend(value: Any, arguments: Arguments, rng: Rng) -> Any:
        return _resized(value, bound(arguments) + (order == ">") - (order == "<"), rng)

    return _Condition(_SIZED, lambda value, given: compare(len(value), bound(given)), mend)


def _multiple(factor: Callable[[Arguments], Any], *, of_length: bool) -> _Condition:
    def holds(value: Any, given: Arguments) -> bool:
        return bool(factor(given)) and (len(value) if of_length else value) % factor(given) == 0

    def mend(value: Any, given: Arguments, rng: Rng) -> Any:
        size, step = len(value) if of_length else value, factor(given) or 1
        nearest = size - size % step or step
        return _resized(value, nearest, rng) if of_length else nearest

    return _Condition(_SIZED if of_length else (int,), holds, mend)


def _columns(left: int, order: str, right: int) -> _Condition:
    def mend(row: Any, _: Arguments, rng: Rng) -> Any:
        items = list(row)
        if items[left] == items[right]:
            items[right] += rng.pick((-1, 1))
        if order != "!=":
            items[left], items[right] = sorted((items[left], items[right]), reverse=">" in order)
        return type(row)(items)

    return _Condition(_ROWS, lambda row, _: _ORDERS[order](row[left], row[right]), mend)


def _permutation(first: int) -> _Condition:
    def mend(items: Any, *_: object) -> Any:
        ranks = {
            at: first + n for n, at in enumerate(sorted(range(len(items)), key=items.__getitem__))
        }
        return type(items)(ranks[at] for at in range(len(items)))

    return _Condition(_ROWS, lambda v, _: sorted(v) == [*range(first, first + len(v))], mend)


def _rearrangement(source: Callable[[Arguments], Any]) -> _Condition:
    def holds(value: Any, given: Arguments) -> bool:
        return Counter(map(spelling, value)) == Counter(map(spelling, source(given)))

    def mend(value: Any, given: Arguments, rng: Rng) -> Any:
        items = rng.shuffled(source(given))
        return "".join(items) if type(value) is str else type(value)(items)

    return _Condition((*_ROWS, str), holds, mend)


def _is_prime(number: int, *_: object) -> bool:
    """Miller-Rabin, which is exact with these bases up to 3 * 10^23."""
    bases = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37)
    if number < 2 or number.bit_length() > 78 or any(number % base == 0 for base in bases):
        return number in bases
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    odd = (number - 1) >> twos
    return all(
        pow(base, odd, number) == 1
        or any(pow(base, odd << n, number) == number - 1 for n in range(twos))
        for base in bases
    )


def _prime_below(number: int, *_: object) -> int:
    return next(filter(_is_prime, range(min(abs(number), 2**64), 2, -1)), 2)


def _tree(first: int) -> _Condition:
    """The rows' first two items are the edges of a tree, whose nodes are numbered from `first`."""

    def holds(rows: Any, _: Arguments) -> bool:
        leader = {node: node for node in range(first, first + len(rows) + 1)}
        for row in rows:
            if row[0] not in leader or row[1] not in leader:
                return False
            a, b = row[0], row[1]
            while leader[a] != a:
                leader[a] = a = leader[leader[a]]
            while leader[b] != b:
                leader[b] = b = leader[leader[b]]
            if a == b:
                return False
            leader[a] = b
        return True

    def mend(rows: Any, _: Arguments, rng: Rng) -> Any:
        back = rng.pick((3, len(rows)))  # deep, or bushy
        edges = (
            (first + rng.between(max(0, i - back), i), first + i + 1) for i in range(len(rows))
        )
        return type(rows)(
            type(row)([*edge, *row[2:]]) for edge, row in zip(edges, rows, strict=True)
        )

    return _Condition(_ROWS, holds, mend)


def _resized(value: Any, size: int, rng: Rng) -> Any:
    if size > _LONGEST:
        raise ValueError("too long to make")
    items: list[Any] = [*value.items()] if type(value) is dict else listed(value)
    items = items[:size] + [rng.pick(items) for _ in range(size - len(items))]
    return "".join(items) if type(value) is str else type(value)(items)


def _alphabet(letters: str) -> _Condition:
    allowed = frozenset(letters + "")

    def mend(value: str, _: Arguments, rng: Rng) -> str:
        return "".join(c if c in allowed else rng.pick(letters) for c in value)

    return _Condition(_TEXT, lambda value, _: allowed.issuperset(value), mend)


def _words(words: list[str]) -> _Condition:
    def mend(value: str, _: Arguments, rng: Rng) -> str:
        return " ".join(word if word in words else rng.pick(words) for word in value.split())

    return _Condition(_TEXT, lambda value, _: set(words).issuperset(value.split()), mend)


def _one_of(values: list[Any]) -> _Condition:
    kinds = tuple({type(value) for value in values})
    return _Condition(kinds, lambda v, _: v in values, lambda _v, _, rng: rng.pick(values))


def _pattern(pattern: str) -> _Condition:
    matches = re.compile(pattern).fullmatch
    return _Condition(_TEXT, lambda value, _: matches(value))


def balance(text: str, *_: object) -> str:
    """The text without its unmatched closing brackets, and with its open ones closed."""
    kept, open_ = [], []
    for character in text:
        if character in BRACKETS:
            open_.append(BRACKETS[character])
        elif character in ")]}>":
            if not open_:
                continue
            character = open_.pop()
        kept.append(character)
    return "".join(kept + open_[::-1])


def _grid(square: bool) -> _Condition:
    def holds(rows: Any, _: Arguments) -> bool:
        return all(len(row) == len(rows if square else rows[0]) for row in rows)

    def mend(rows: Any, _: Arguments, rng: Rng) -> Any:
        width = len(rows if square else rng.pick(rows))
        return type(rows)(_resized(row, width, rng) for row in rows)

    return _Condition(_ROWS, holds, mend)


def _without_repeats(items: Any, *_: object) -> Any:
    kept = list({spelling(item): item for item in items}.values())
    return "".join(kept) if type(items) is str else type(items)(kept)


_FIXED = {
    "non-empty": _Condition(_SIZED, lambda value, _: len(value) > 0),
    "sorted": _Condition(
        _ROWS, lambda v, _: all(a <= b for a, b in pairwise(v)), lambda v, *_: type(v)(sorted(v))
    ),
    "descending": _Condition(
        _ROWS,
        lambda v, _: all(a >= b for a, b in pairwise(v)),
        lambda v, *_: type(v)(sorted(v, reverse=True)),
    ),
    "unique": _Condition(
        (*_ROWS, str), lambda v, _: len(set(map(spelling, v))) == len(v), _without_repeats
    ),
    "prime": _Condition((int,), _is_prime, _prime_below),
    "even length": _Condition(_SIZED, lambda v, _: len(v) % 2 == 0, lambda v, *_: v[:-1]),
    "rectangular": _grid(square=False),
    "square": _grid(square=True),
    "balanced": _Condition(_TEXT, lambda value, _: balance(value) == value, balance),
    "single spaces": _Condition(
        _TEXT, lambda v, _: " ".join(v.split()) == v, lambda v, *_: " ".join(v.split())
    ),
}
_WITH_ARGUMENT: dict[str, Callable[[Any], _Condition]] = {
    "alphabet": _alphabet,
    "words": _words,
    "one of": _one_of,
    "pattern": _pattern,
}
