"""Input rules, such as `xs[*]: >= 0`: what must hold of an input, and how to mend one."""

import json
import operator
import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from scg.errors import InputError
from scg.probes.v1.signature import Signature, places
from scg.values.parts import SEQUENCES, Arguments, Path, listed, select, spelling, update
from scg.values.rng import Rng

BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_NUMBERS, _TEXT, _ROWS = (int, float), (str,), (list, tuple)
_SIZED = (str, dict, *SEQUENCES)
_ORDERS = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}
_ORDERS["=="] = operator.eq


class _Condition(NamedTuple):
    """Each function gets the value and the whole input. Values of other types are let through."""

    kinds: tuple[type, ...]
    holds: Callable[[Any, Arguments], Any]
    mend: Callable[[Any, Arguments, Rng], Any] | None = None


class Rule(NamedTuple):
    text: str
    path: Path
    condition: _Condition

    def holds(self, arguments: Arguments) -> bool:
        kinds, holds, _ = self.condition
        try:
            for value in select(arguments, self.path):
                if type(value) in kinds and not holds(value, arguments):
                    return False
        except (TypeError, IndexError):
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
    for _ in range(3):
        broken = [rule for rule in rules if not rule.holds(arguments)]
        if not broken:
            return arguments
        for rule in broken:
            if rule.condition.mend is None:
                return None
            arguments = rule.mend(arguments, rng)
    return None


def parse_rule(text: str, signature: Signature) -> Rule:
    known = {
        label: path
        for index, (name, slot) in enumerate(zip(signature.names, signature.slots, strict=True))
        for path, label, _ in places(slot, (index,), name)
    }
    known |= {name: (index,) for index, name in enumerate(signature.names)}
    label = max((label for label in known if text.startswith(f"{label}:")), key=len, default=None)
    if label is None:
        raise InputError(f"The rule {text!r} names no place in the arguments.")
    try:
        condition = _condition(text[len(label) + 1 :].strip(), signature.names)
    except (ValueError, TypeError, re.error) as error:
        raise InputError(f"The rule {text!r} cannot be read: {error}.") from error
    return Rule(text, known[label], condition)


def _condition(text: str, names: list[str]) -> _Condition:
    if text in _FIXED:
        return _FIXED[text]
    if match := re.fullmatch(r"(alphabet|words|one of|pattern) (.+)", text, re.DOTALL):
        return _WITH_ARGUMENT[match[1]](json.loads(match[2]))
    text = re.sub(r"^length of ", "== length of ", text)
    text = re.sub(r"^same length as ", "length == length of ", text)
    if match := re.fullmatch(r"(length )?([<>=]=|[<>]) (length of )?(\w+|\S+)( - 1)?", text):
        sized, order, of_length, bound, less = match.groups()
        limit = _bound(bound, names, bool(of_length), bool(less))
        return _length(order, limit) if sized else _number(order, limit)
    raise ValueError("it is no condition")


def _bound(text: str, names: list[str], of_length: bool, less: bool) -> Callable[[Arguments], Any]:
    if text in names:
        index = names.index(text)
        return lambda given: (len(given[index]) if of_length else given[index]) - less
    if of_length or not re.fullmatch(r"-?\d+(\.\d+)?", text):
        raise ValueError(f"{text} is neither a number nor one of {', '.join(names)}")
    number = json.loads(text) - less
    return lambda _: number


def _number(order: str, bound: Callable[[Arguments], Any]) -> _Condition:
    compare = _ORDERS[order]

    def mend(value: Any, arguments: Arguments, rng: Rng) -> Any:
        limit = bound(arguments)
        if order == "==":
            return type(value)(limit)
        strict = 0 if "=" in order else 1 if type(value) is int else 0.125
        if order[0] == ">":
            return type(value)(limit + strict + (limit - value if rng.chance(0.7) else 0))
        return type(value)((limit - strict) * (1.0 if rng.chance(0.3) else rng.random()))

    return _Condition(_NUMBERS, lambda value, given: compare(value, bound(given)), mend)


def _length(order: str, bound: Callable[[Arguments], Any]) -> _Condition:
    compare = _ORDERS[order]

    def mend(value: Any, arguments: Arguments, rng: Rng) -> Any:
        return _resized(value, bound(arguments) + (order == ">") - (order == "<"), rng)

    return _Condition(_SIZED, lambda value, given: compare(len(value), bound(given)), mend)


def _resized(value: Any, size: int, rng: Rng) -> Any:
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
