"""The lines and tables that could come next in a layout, each with its cost."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from scg.inputs.stdin.layout import Choice, Line, Node, Repeat, Row, Text, Token
from scg.inputs.stdin.terms import Known, Term, counts, value

UNEXPLAINED = 7.0  # the cost of a count that nothing gives
_ROWS = 200  # of a table, that suggest its row's layout
_MOST_OPTIONS, _MOST_TABLES = 4, 7
_MOST_FIELDS, _MOST_COUNTING, _MOST_CHOICES = 8, 6, 6


class Place(NamedTuple):
    rows: Sequence[Row]
    at: int
    known: Known


Option = tuple[Node, float, int]  # the node, its cost, and the next free key


def counters(places: Sequence[Place]) -> list[int]:
    """The latest fields that could count something in every example."""
    every = {id(place.known): place.known for place in places}.values()  # a table's rows share it
    keys = [k for k in places[0].known if all(known.get(k, -1) >= 0 for known in every)]
    return keys[-_MOST_COUNTING:]


def options_at(places: list[Place], key: int, *, few: bool = False) -> list[Option]:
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
        yield Line((), key, widest), UNEXPLAINED - 2, key + 1
    elif min(widths) and (len(widths) > 1 or widest > 1):
        if numeric and len(widths) > 1:
            yield Line((), key), UNEXPLAINED, key + 1
        elif not numeric:
            yield Text(key), UNEXPLAINED, key + 1


def _list_counts(
    places: list[Place], rows: list[tuple[Token, ...]], fields: tuple[int, ...]
) -> Sequence[tuple[Term, float]]:
    """The counts that give, in every row, the number of tokens after these fields."""
    columns = zip(fields, zip(*rows, strict=False), strict=False)
    own = [key for key, column in columns if all(isinstance(t, int) and t >= 0 for t in column)]
    keys = [*counters(places), *own][-_MOST_COUNTING:]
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
    guesses: list[tuple[Term | None, float]] = [*counts(counters(places)), (None, UNEXPLAINED)]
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
