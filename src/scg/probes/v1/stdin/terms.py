"""Small formulas over an input's fields, such as n - 1 or n * m."""

import operator
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

# A number, ("field", key), or (operator, left, right).
Term = int | tuple[Any, ...]
# Each field read so far, as a number: its value, a word's length, or a list's sum.
Known = dict[int, int]
POSITION = -1  # the key of an item's place in its list or table, from 0

_OPERATORS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: a // b if b else 0,
    "^": lambda a, b: int(a ** min(max(b, 0), 64)) if abs(a) < 2**64 else a,
    "min": min,
    "max": max,
}


def field(key: object) -> Term:
    return ("field", key)


def value(term: Term, known: Known) -> int:
    """Raises KeyError if the term names a field that is not known."""
    if isinstance(term, int):
        return term
    if term[0] == "field":
        return known[term[1]]
    return _OPERATORS[term[0]](value(term[1], known), value(term[2], known))


def fields_of(term: Term | None) -> set[Any]:
    if term is None or isinstance(term, int):
        return set()
    return {term[1]} if term[0] == "field" else fields_of(term[1]) | fields_of(term[2])


def renamed(term: Term, names: dict[Any, int]) -> Term:
    if isinstance(term, int):
        return term
    if term[0] == "field":
        return field(names[term[1]])
    return (term[0], renamed(term[1], names), renamed(term[2], names))


def _pairs(n: Term) -> Term:
    return ("/", ("*", n, ("-", n, 1)), 2)


def counts(keys: Sequence[int]) -> Iterator[tuple[Term, float]]:
    """The usual ways for fields to give a count, each with a cost: the plainest is the cheapest."""
    every = [field(key) for key in keys]
    for n in every:
        yield n, 0.0
    for n in every:
        yield from ((("-", n, 1), 0.8), (("+", n, 1), 1.5), (("*", n, 2), 1.2))
        rare: list[Term] = [("*", n, 3), ("*", n, n), ("^", 2, n), ("-", n, 2), _pairs(n)]
        rare += [("-", ("*", n, 2), 1), ("-", ("*", n, 2), 2), ("+", ("*", n, 2), 1)]
        yield from ((term, 2.5) for term in rare)
    for n, m in combinations(every, 2):
        yield from ((("+", n, m), 2.2), (("*", n, m), 2.2))


def limits(keys: Sequence[int]) -> Iterator[Term]:
    """The usual ways for fields to bound another, beyond being a bound themselves."""
    every = [field(key) for key in keys]
    for n in every:
        yield from (("+", n, 1), ("*", n, 2), ("/", n, 2), ("*", n, n), _pairs(n))
        yield from (_pairs(("+", n, 1)), ("^", 2, n), ("-", ("^", 2, n), 1))
    for n, m in combinations(every, 2):
        yield from (("+", n, m), ("*", n, m), ("-", ("*", n, m), 1), ("-", ("+", n, m), 2))
    for n, m in permutations(every, 2):
        yield from (("-", n, m), ("+", ("-", n, m), 1))
