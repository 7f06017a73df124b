"""Finding the layouts that explain a set of example inputs, the simplest first.

The search reads all the examples side by side, a line or a repeat at a time. A count that an
earlier field explains is cheap, and one that nothing explains is dear.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import count
from statistics import fmean

from scg.inputs.stdin.layout import Layout, Misfit, Node, Repeat, Row, read, read_from
from scg.inputs.stdin.options import UNEXPLAINED, Option, Place, counters, options_at

_EXAMPLES = 10  # that guide the search; all of them check its result
_STEPS, _CASE_STEPS, _VISITS = 60, 40, 3
_MARGIN = 3.0  # a layout this much dearer than the best is not worth a trial
_MOST_LAYOUTS, _CASE_LINES = 5, 5
_MOST_MISFITS, _MISFIT_COST = 0.34, 16  # some published tests are cut off


def find_layouts(
    texts: Sequence[Sequence[Row]], shown: Sequence[Sequence[Row]]
) -> list[tuple[float, Layout]]:
    """Layouts with their costs. `texts` go from the smallest to the largest.

    `shown` are those in the statement.
    """
    # Small ones alone would leave most counts at 1, which explains anything.
    step = max(1, len(texts) // _EXAMPLES)
    found = _search([*shown, *texts[: max(_EXAMPLES, len(texts) * 9 // 10) : step]], texts)
    if len(texts) > 2 and (not found or found[0][0] > UNEXPLAINED):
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
        for node, price, free in [*options_at(places, key), *cases]:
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
    for counter in counters(places)[:3]:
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
        for node, price, free in options_at(places, key, few=True):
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
