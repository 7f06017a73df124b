"""Finding the layouts that explain a set of example inputs, the simplest first.

The search reads all the examples side by side, a line or a repeat at a time. A count that an
earlier field explains is cheap, and one that nothing explains is dear.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from statistics import fmean
from typing import NamedTuple

from scg.probes.v1.stdin.layout import (
    Choice,
    Layout,
    Line,
    Misfit,
    Node,
    Repeat,
    Row,
    Text,
    Token,
    read,
    read_from,
)
from scg.probes.v1.stdin.terms import Known, Term, counts, value

_EXAMPLES = 10  # that guide the search; all of them check its result
_STEPS, _CASE_STEPS, _VISITS = 60, 40, 3
_MARGIN = 3.0  # a layout this much dearer than the best is not worth a trial
_MOST_LAYOUTS, _CASE_LINES = 5, 5
_MOST_MISFITS, _MISFIT_COST = 0.34, 16  # some published tests are cut off

_UNEXPLAINED = 7.0  # the cost of a count that nothing gives
_ROWS = 200  # of a table, that suggest its row's layout
_MOST_OPTIONS, _MOST_TABLES = 4, 7
_MOST_FIELDS, _MOST_COUNTING, _MOST_CHOICES = 8, 6, 6


class Place(NamedTuple):
    rows: Sequence[Row]
    at: int
    known: Known


Option = tuple[Node, float, int]  # the node, its cost, and the next free key


def find_layouts(
    texts: Sequence[Sequence[Row]], shown: Sequence[Sequence[Row]]
) -> list[tuple[float, Layout]]:
    """Layouts with their costs. `texts` go from the smallest to the largest.

    `shown` are those in the statement.
    """
    # Small ones alone would leave most counts at 1, which explains anything.
    step = max(1, len(texts) // _EXAMPLES)
    found = _search([*shown, *texts[: max(_EXAMPLES, len(texts) * 9 // 10) : step]], texts)
    if len(texts) > 2 and (not found or found[0][0] > _UNEXPLAINED):
        # One guide that is cut off or malformed hides the true layout.
        others = _search(texts[: (len(texts) + 1) // 2 : max(1, step // 2)], texts)
        found = min(found, others, key=lambda ranked: ranked[0][0] if ranked else float("inf"))
    return [pair for pair in found if pair[0] <= found[0][0] + _MARGIN][:_MOST_LAYOUTS]


def _search(
    guides: Sequence[Sequence[Row]], texts: Sequence[Sequence[Row]]
) -> list[tuple[float, Layout]]:
    """Extend the cheapest layout that fits the start of every guide, until some fit them whole."""
    order, visits = count(), Counter[tuple[int, ...]]()
    start = [Place(rows, 0, {}) for rows in guides]
    pending: list[tuple[float, int, Layout, int, list[Place]]] = [(0.0, -1, (), 0, start)]
    found: list[tuple[float, Layout]] = []
    best = float("inf")
    while guides and pending and visits.total() < _STEPS:
        spent, _, layout, key, places = heappop(pending)
        where = tuple(place.at for place in places)
        if spent > best + _MARGIN or visits[where] == _VISITS:
            continue
        visits[where] += 1
        cases = _cases(places, key) if 0 < len(layout) < 3 and visits.total() < 5 else ()
        for node, price, free in [*_options_at(places, key), *cases]:
            cost, longer = spent + price, (*layout, node)
            if cost > best + _MARGIN or not (after := _advance(node, places)):
                continue
            if any(place.at < len(place.rows) for place in after):
                heappush(pending, (cost, next(order), longer, free, after))
            elif (misfits := fmean(read(longer, rows) is None for rows in texts)) <= _MOST_MISFITS:
                found.append((cost + _MISFIT_COST * misfits, longer))
                best = min(best, found[-1][0])
    return sorted(found, key=lambda pair: pair[0])


def _cases(places: list[Place], key: int) -> Iterator[Option]:
    """Repeats of several lines. They are guessed from their first round, and end the input."""
    for counter in _counters(places)[:3]:
        firsts = [p for p in places if p.known[counter] > 0]
        sizes = [(len(p.rows) - p.at, p.known[counter]) for p in firsts]
        if any(left < n for left, n in sizes) or not any(n > 1 and left > n for left, n in sizes):
            continue
        cheapest = float("inf")
        for body, cost, free in _bodies(key + 1, firsts):
            if cost > cheapest + _MARGIN / 2:
                break
            node = Repeat(key, ("field", counter), body)
            after = _advance(node, places)
            if after and all(place.at == len(place.rows) for place in after):
                cheapest = min(cheapest, cost)
                yield node, cost + 1.5, free


def _bodies(key: int, places: list[Place]) -> Iterator[tuple[Layout, float, int]]:
    """Layouts of two or more lines that fit at these places, the cheapest first."""
    order = count()
    pending: list[tuple[float, int, Layout, int, list[Place]]] = [(0.0, -1, (), key, places)]
    for _ in range(_CASE_STEPS):
        if not pending:
            return
        cost, _, body, key, places = heappop(pending)
        if len(body) > 1:
            yield body, cost, key
        if len(body) == _CASE_LINES:
            continue
        for node, price, free in _options_at(places, key, few=True):
            is_counted = not isinstance(node, Repeat) or isinstance(node.length, tuple)
            if is_counted and (after := _advance(node, places)):
                heappush(pending, (cost + price, next(order), (*body, node), free, after))


def _advance(node: Node, places: list[Place]) -> list[Place] | None:
    after = []
    for rows, at, known in places:
        try:
            after.append(Place(rows, read_from((node,), rows, at, known := dict(known))[1], known))
        except (Misfit, KeyError):
            return None
    return after


def _counters(places: Sequence[Place]) -> list[int]:
    """The latest fields that could count something in every example."""
    every = {id(place.known): place.known for place in places}.values()  # a table's rows share it
    keys = [k for k in places[0].known if all(known.get(k, -1) >= 0 for known in every)]
    return keys[-_MOST_COUNTING:]


def _options_at(places: list[Place], key: int, *, few: bool = False) -> list[Option]:
    return [*_cheapest(_lines(places, key, few=few)), *_tables(places, key)]


def _cheapest(options: Iterator[Option]) -> list[Option]:
    """In a single example, many counts fit by chance."""
    return sorted(options, key=lambda option: option[1])[:_MOST_OPTIONS]


def _lines(places: list[Place], key: int, *, few: bool = False) -> Iterator[Option]:
    """With `few`, the places are too few for a count of 1 in all of them to be suspect."""
    rows = [p.rows[p.at].tokens if p.at < len(p.rows) else () for p in places]
    widths = {len(row) for row in rows}
    widest, numeric = max(widths), all(isinstance(t, int) for row in rows for t in row)
    if not widest:
        return
    if len(widths) == 1 and widest <= _MOST_FIELDS:
        mixed = sum(len(set(map(type, column))) > 1 for column in zip(*rows, strict=True))
        yield Line(tuple(range(key, key + widest))), widest + 1.5 * mixed, key + widest
    # Where all the rows are as long, plain fields explain them better than a count among them.
    for ahead in range(min(4, widest) if len(widths) > 1 or widest > _MOST_FIELDS else 1):
        if widest - ahead < (1 if few else 2):
            break
        fields, items = tuple(range(key, key + ahead)), key + ahead
        price = 1.5 * ahead + 0.9 + (widest == 1)
        for term, cost in _list_counts(places, rows, fields):
            yield Line(fields, items, term), price + cost, items + 1
    if len(widths) == 1 and widest > _MOST_FIELDS and numeric:
        yield Line((), key, widest), _UNEXPLAINED - 2, key + 1
    elif min(widths) and (len(widths) > 1 or widest > 1):
        if numeric and len(widths) > 1:
            yield Line((), key), _UNEXPLAINED, key + 1
        elif not numeric:
            yield Text(key), _UNEXPLAINED, key + 1


def _list_counts(
    places: list[Place], rows: list[tuple[Token, ...]], fields: tuple[int, ...]
) -> Sequence[tuple[Term, float]]:
    """The counts that give, in every row, the number of tokens after these fields."""
    columns = zip(fields, zip(*rows, strict=False), strict=False)
    own = [key for key, column in columns if all(isinstance(t, int) and t >= 0 for t in column)]
    keys = [*_counters(places), *own][-_MOST_COUNTING:]
    fitting: Sequence[tuple[Term, float]] = ()
    for place, row in zip(places, rows, strict=True):
        ahead = zip(fields, row, strict=False)
        known = place.known | {key: token for key, token in ahead if isinstance(token, int)}
        # A list of none has no line, so the row at hand is then the next one.
        allowed = (len(row) - len(fields),) if fields else (len(row), 0)
        if fitting:
            fitting = [pair for pair in fitting if value(pair[0], known) in allowed]
        else:
            fitting = _counts_giving(tuple((key, known[key]) for key in keys), allowed)
        if not fitting:
            return ()
    return [pair for pair in fitting if fields or any(value(pair[0], p.known) for p in places)]


@lru_cache(maxsize=256)  # each guess at a table's length begins with the same row
def _counts_giving(
    numbers: tuple[tuple[int, int], ...], allowed: tuple[int, ...]
) -> Sequence[tuple[Term, float]]:
    known = dict(numbers)
    return [(term, cost) for term, cost in counts(list(known)) if value(term, known) in allowed]


def _tables(places: list[Place], key: int) -> Iterator[Option]:
    """Repeats of one line."""
    left = [len(place.rows) - place.at for place in places]
    guesses: list[tuple[Term | None, float]] = [*counts(_counters(places)), (None, _UNEXPLAINED)]
    if len(set(left)) == 1 and left[0] > 2:
        guesses.append((left[0], 3.0))
    tried = 0
    bodies: dict[tuple[int, ...], list[Option]] = {}
    for term, cost in sorted(guesses, key=lambda guess: guess[1]):
        sizes = left if term is None else [value(term, place.known) for place in places]
        if max(sizes) < 2 or any(not 0 <= n <= most for n, most in zip(sizes, left, strict=True)):
            continue
        tried += 1
        if tried > _MOST_TABLES and sizes != left:  # one that ends the input is always worth a try
            continue
        seen = tuple(min(size, _ROWS // len(places) + 1) for size in sizes)
        if seen not in bodies:
            pairs = zip(places, seen, strict=True)
            rows = [Place(p.rows, p.at + i, p.known) for p, size in pairs for i in range(size)]
            bodies[seen] = [*_cheapest(_lines(rows, key + 1)), *_choices(rows, key + 1)]
        for node, price, free in bodies[seen]:
            yield Repeat(key, term, (node,)), 0.5 + cost + price, free


def _choices(places: list[Place], key: int) -> Iterator[Option]:
    widths: dict[Token, set[int]] = {}
    for place in places:
        first, *rest = place.rows[place.at].tokens
        widths.setdefault(first, set()).add(len(rest))
    shapes = [width for each in widths.values() for width in each]
    repeated = len(widths) == len(shapes) <= min(_MOST_CHOICES, len(places) - 2)
    if repeated and len(set(shapes)) > 1 and max(shapes) <= _MOST_FIELDS:
        lines, free = {}, key + 1
        for first, width in zip(widths, shapes, strict=True):
            lines[first], free = Line(tuple(range(free, free + width))), free + width
        yield Choice(key, lines), 3.0 + max(shapes), free
