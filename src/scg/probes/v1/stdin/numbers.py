"""What holds of an integer field, or of a word's length, and drawing values that keep to it.

A fact that holds in every example is kept if the examples are enough to rule out chance, or if the
statement speaks of it. A fact kept wrongly costs variety; one dropped wrongly makes invalid inputs.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from scg.probes.v1.stdin import terms
from scg.probes.v1.stdin.statement import Stated, Statement
from scg.probes.v1.stdin.terms import POSITION, Known, Term, field, fields_of, value
from scg.values.rng import Rng

ENOUGH = 7  # examples in which a fact could have failed
_ORDERED = (
    r"sorted|increasing|decreasing|ascending|descending|chronolog|_\{?i ?\+ ?1|<=? *\S*\.\.\."
)
_MANY = 15  # examples, after which their range is taken for the field's
_MOST_RELATED, _MOST_CASES = 5, 120

Case = tuple[Known, int]  # what was known when the field was read, and its value
Series = tuple[Known, list[int]]  # the same for a whole list or column


class Stuck(Exception):
    """The values drawn so far leave none for this field."""


class Style(NamedTuple):
    """How one input is drawn."""

    rng: Rng
    scale: int  # of its values
    size: int  # of its lists, tables and words
    change: float  # the chance that a value is not its parent's
    constants: Sequence[int]


@dataclass
class Number:
    low: int
    high: int
    usual: int = 0  # the largest size in the statement's examples
    is_count: bool = False
    lows: tuple[Term, ...] = ()
    highs: tuple[Term, ...] = ()
    unlike: tuple[Term, ...] = ()
    choices: tuple[int, ...] = ()
    step: int = 1
    residue: int = 0
    # Of a list or a column.
    most_often: int = 0
    direction: int = 0
    total: Term | None = None
    exact_total: bool = False

    def span(self, known: Known) -> tuple[int, int]:
        lows, highs = ([value(term, known) for term in side] for side in (self.lows, self.highs))
        return max([self.low, *lows]), min([self.high, *highs])

    def draw(
        self,
        known: Known,
        style: Style,
        old: object = None,
        before: Sequence[int] = (),
        left: int = 0,
    ) -> int:
        """`before` are the earlier values of its list or column, and `left` are still to come."""
        low, high = self._room(known, before, left)
        reach = max(style.size if self.is_count else style.scale, len(before) + left)
        if self.direction:
            reach = max(2, 2 * min(reach, high - low) // (left + 1))
        rng, banned = style.rng, [value(term, known) for term in self.unlike]
        if isinstance(old, int) and abs(old) <= max(self.usual, 2 * reach, 2 * low):
            kept = old + rng.pick((-1, 1)) * self.step if rng.chance(style.change / 3) else old
            if not rng.chance(style.change) and self._fits(kept, low, high, banned, before):
                return kept
        for attempt in range(12):
            new = self._guess(known, style, low, high, reach * (1 + attempt // 4), before)
            new += (self.residue - new) % self.step
            if self._fits(new, low, high, banned, before):
                return new
        nearby = range(low, min(high, low + 2 * len(before) + 4) + 1)
        if free := [n for n in nearby if self._fits(n, low, high, banned, before)]:
            return rng.pick(free)
        raise Stuck

    def _room(self, known: Known, before: Sequence[int], left: int) -> tuple[int, int]:
        low, high = self.span(known)
        if self.total is not None:
            rest = value(self.total, known) - sum(before)
            low, high = (
                max(low, rest - left * high) if self.exact_total else low,
                min(high, rest - left * low),
            )
        gap = 1 if self.most_often == 1 else 0
        if self.direction > 0:
            low, high = max([low, *(n + gap for n in before[-1:])]), high - left * gap
        elif self.direction < 0:
            low, high = low + left * gap, min([high, *(n - gap for n in before[-1:])])
        if low > high:
            raise Stuck
        return low, high

    def _fits(self, n: int, low: int, high: int, banned: list[int], before: Sequence[int]) -> bool:
        return (
            low <= n <= high
            and n % self.step == self.residue
            and n not in banned
            and (not self.choices or n in self.choices)
            and (not self.most_often or before.count(n) < self.most_often)
        )

    def _guess(
        self, known: Known, style: Style, low: int, high: int, reach: int, before: Sequence[int]
    ) -> int:
        rng, roll = style.rng, style.rng.random()
        if self.choices:
            return rng.pick(self.choices)
        if self.direction < 0 and before:
            return high - rng.below(min(reach, high - low + 1))
        centre = min(max(0, low), high)
        near = max(low, centre - reach), min(high, centre + reach * self.step)
        if self.is_count or self.direction or roll > 0.25:
            # Of two draws the larger, because few lists of one or two items tell programs apart.
            return max(rng.between(*near) for _ in range(1 + (self.is_count and roll > 0.2)))
        if roll < 0.08:
            return rng.pick(near)
        others = style.constants if roll < 0.13 else [*known.values(), *before]
        return rng.pick(others) + rng.between(-1, 1) * rng.below(2) if others else low


def learn_number(
    cases: Sequence[Case], stated: Stated | None, statement: Statement, examples: int
) -> Number:
    values = [n for _, n in cases]
    distinct = sorted(set(values))
    number = Number(distinct[0], distinct[-1])
    is_fixed = len(distinct) == 1 and examples > 2 and not stated
    if examples < _MANY and not is_fixed:
        _widen(number, stated)
    if len(distinct) <= 6 and len(values) >= 20 + 5 * len(distinct) and examples >= ENOUGH:
        number.choices = tuple(distinct)
    step = gcd(*(n - distinct[0] for n in distinct))
    if step > 1 and len(distinct) > ENOUGH:
        number.step = step
    elif step % 2 == 0 and statement.says(rf"\b(is|an|are) {'odd' if values[0] % 2 else 'even'}\b"):
        number.step = 2
    number.residue = values[0] % number.step
    _relate(number, cases[:: 1 + len(cases) // _MOST_CASES], cases, stated, statement)
    return number


def _widen(number: Number, stated: Stated | None) -> None:
    """A few examples say little about the range."""
    lows, highs = ([value(t, {}) for t in side if not fields_of(t)] for side in stated or Stated())
    number.low = max(lows) if lows else min(number.low, 1)
    if highs:
        number.high = min(highs)
    elif (stated and stated.highs) or number.high > 1:
        number.high = max(number.high, 10**4 if stated and stated.highs else number.high + 3)


def _relate(
    number: Number,
    some: Sequence[Case],
    every: Sequence[Case],
    stated: Stated | None,
    statement: Statement,
) -> None:
    keys = [key for key in every[0][0] if key != POSITION and all(key in k for k, _ in some)]
    keys = keys if len(keys) <= _MOST_RELATED else keys[:2] + keys[2 - _MOST_RELATED :]

    def holds(term: Term, test: Callable[[int, int], bool], cases: Sequence[Case] = every) -> bool:
        try:
            return all(test(n, value(term, known)) for known, n in cases)
        except KeyError:
            return False

    def is_limit(term: Term, test: Callable[[int, int], bool]) -> bool:
        """A formula is believed only if two examples reach it."""
        if not holds(term, test, some):
            return False
        return len({n for known, n in some if n == value(term, known)}) > 1 and holds(term, test)

    def is_shown(key: int) -> bool:
        return len({(known[key], n) for known, n in some}) >= 2 * ENOUGH

    # With the statement's bounds at hand, a relation that it does not state needs many examples.
    plain = [field(key) for key in keys if not stated or is_shown(key)]
    shifts = (0, 1, 2) if POSITION in every[0][0] else ()
    places: list[Term] = [("+", field(POSITION), shift) for shift in shifts]
    sides = []
    for sign, test in (("+", int.__ge__), ("-", int.__le__)):
        found = [t for t in (stated or Stated())[sign == "-"] if fields_of(t) and holds(t, test)]
        for term in plain:
            found += [t for t in ((sign, term, 1), term) if holds(t, test)][:1]
        formulas = [*terms.limits(keys), *places] if not stated or len(some) > 4 * ENOUGH else []
        found += [t for t in formulas or (places if sign == "-" else []) if is_limit(t, test)]
        sides.append(tuple(dict.fromkeys(found)))
    number.lows, number.highs = sides
    for key in filter(is_shown, keys if number.low > 0 else []):
        # A field that is never over a third of another is kept to the largest share seen.
        if holds(("/", field(key), 3), int.__le__):
            known, n = max(every, key=lambda case: case[1] / case[0][key])
            number.highs += (("/", ("*", field(key), n), known[key]),)
    said = statement.promises_distinct
    others: list[Term] = [field(key) for key in keys if said or is_shown(key)]
    if number.low < 0 < number.high and (said or len(every) > 30 * ENOUGH):
        others.append(0)
    number.unlike = tuple(term for term in others if holds(term, int.__ne__))


def learn_series(number: Number, series: Sequence[Series], statement: Statement) -> None:
    """Add the facts about a list or a column as a whole."""
    long = [items for _, items in series if len(items) > 1]
    if not long:
        return
    often = max(max(Counter(items).values()) for items in long)
    if often == 1 and (len(long) >= ENOUGH or statement.promises_distinct):
        number.most_often = 1
    elif often == 2 and all(set(Counter(items).values()) == {2} for items in long):
        number.most_often = 2 if sum(map(len, long)) >= ENOUGH else 0
    moves = Counter((b > a) - (b < a) for items in long for a, b in pairwise(items) if a != b)
    if len(moves) == 1 and (moves.total() >= 2 * ENOUGH or statement.says(_ORDERED)):
        number.direction = next(iter(moves))
    if len(long) < ENOUGH and not statement.says(r"\bsum\b|total|\+ ?(\\l?c?dots|\.\.\.)"):
        return
    keys = [k for k in series[0][0] if k != POSITION and all(k in known for known, _ in series)]
    for total in (*map(field, keys), sum(long[0])):
        gaps = [value(total, known) - sum(items) for known, items in series]
        reached = gaps.count(0) == len(gaps) or (gaps.count(0) > 1 and isinstance(total, tuple))
        if min(gaps) == 0 and reached and number.low >= 0 and number.high > 1 and len(gaps) > 1:
            number.total, number.exact_total = total, not any(gaps)
            return
