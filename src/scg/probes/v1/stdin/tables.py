"""What holds across the rows of a table: trees and graphs, square matrices, marks in a grid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from scg.probes.v1.stdin.numbers import ENOUGH, Stuck, Style
from scg.probes.v1.stdin.statement import Statement
from scg.probes.v1.stdin.terms import POSITION, Known, Term, value

Edge = tuple[int, int]
_SIMPLE = r"(multiple|at most one|more than one|parallel) (\w+ )?(edge|road)|simple (\w+ )?graph"
_MOST_MARKED = 6  # characters in an alphabet whose counts may matter


@dataclass
class Graph:
    """Facts about the first two columns, and about whole rows."""

    distinct_rows: bool = False
    simple: bool = False  # no pair comes twice, in either order
    nodes: int | None = None  # the field that counts them, if the rows join them all
    first: int = 1
    ascending: bool = False

    def spanning_edges(self, known: Known, style: Style) -> list[Edge]:
        if self.nodes is None:
            return []
        rng, names = style.rng, range(self.first, self.first + known[self.nodes])
        order, back = rng.shuffled(names), rng.pick((1, 3, len(names)))
        edges = [
            (order[rng.between(max(0, i - back), i - 1)], order[i]) for i in range(1, len(order))
        ]
        return rng.shuffled([(min(e), max(e)) if self.ascending else e for e in edges])

    def identity(self, row: Sequence[Any]) -> object:
        """What no two rows may share, or None."""
        if self.simple:
            return frozenset(row[:2])
        return tuple(row) if self.distinct_rows else None


def learn_graph(tables: Sequence[tuple[Known, list[list[Any]]]], statement: Statement) -> Graph:
    long = [rows for _, rows in tables if len(rows) > 1]
    if not long:
        return Graph()
    shown = len(long) >= ENOUGH
    said = shown or statement.promises_distinct or statement.says(_SIMPLE, anywhere=True)
    graph = Graph(said and all(len(set(map(tuple, rows))) == len(rows) for rows in long))
    if len(long[0][0]) < 2 or not all(type(x) is int for r in long for row in r for x in row[:2]):
        return graph
    graph.simple = said and all(len({frozenset(r[:2]) for r in rows}) == len(rows) for rows in long)
    graph.first = min(min(row[:2]) for rows in long for row in rows)
    graph.ascending = all(row[0] < row[1] for rows in long for row in rows)
    if graph.first in (0, 1) and (shown or statement.says("tree|connected|reach", anywhere=True)):
        for key in tables[0][0].keys() - {POSITION}:
            if all(_joins(rows, graph.first, known.get(key, 0)) for known, rows in tables):
                graph.nodes = key
    return graph


def _joins(rows: Sequence[Sequence[Any]], first: int, count: int) -> bool:
    if not 0 < count <= len(rows) + 1:
        return False
    leader = {node: node for node in range(first, first + count)}

    def top(node: int) -> int:
        while leader[node] != node:
            leader[node] = node = leader[leader[node]]
        return node

    for a, b, *_ in rows:
        if a not in leader or b not in leader:
            return False
        leader[top(a)] = top(b)
    return len(set(map(top, list(leader)))) == 1


@dataclass
class Grid:
    """Facts about cells: the characters of a word or of a column of words, or a matrix's items."""

    marks: dict[Any, Term] = field(default_factory=dict)  # how often each of these occurs
    needed: tuple[Any, ...] = ()  # each occurs at least once
    symmetric: bool = False
    diagonal: Any = None

    def mend(
        self, rows: list[list[Any]], filler: Sequence[Any], known: Known, style: Style
    ) -> None:
        rng = style.rng
        cells = [(i, j) for i, row in enumerate(rows) for j in range(len(row))]
        filler = [cell for cell in filler if cell not in self.marks]
        for mark, count in self.marks.items():
            has = rng.shuffled([(i, j) for i, j in cells if rows[i][j] == mark])
            free = rng.shuffled([(i, j) for i, j in cells if rows[i][j] not in self.marks])
            lacking = value(count, known) - len(has)
            if lacking > len(free) or (lacking < 0 and not filler):
                raise Stuck
            for i, j in free[:lacking] if lacking > 0 else has[:-lacking]:
                rows[i][j] = mark if lacking > 0 else rng.pick(filler)
        if self.symmetric or self.diagonal is not None:
            if any(len(row) != len(rows) for row in rows):
                raise Stuck
            for i, j in cells:
                if i == j and self.diagonal is not None:
                    rows[i][j] = self.diagonal
                elif i > j and self.symmetric:
                    rows[i][j] = rows[j][i]
        if not all(any(cell in row for row in rows) for cell in self.needed):
            raise Stuck


def learn_grid(grids: Sequence[tuple[Known, list[list[Any]]]], statement: Statement) -> Grid | None:
    grid, shown = Grid(), len(grids) >= ENOUGH
    tallies = [Counter(cell for row in rows for cell in row) for _, rows in grids]
    cells = sorted({cell for tally in tallies for cell in tally}, key=str)
    keys = [k for k in grids[0][0] if k != POSITION and all(k in known for known, _ in grids)]
    once = statement.says(r"exactly (one|once|two)|single|only one|\bunique", anywhere=True)
    for cell in cells if len(cells) > 1 else []:
        if len(cells) > _MOST_MARKED and (not isinstance(cell, str) or cell.isalnum()):
            continue
        counts = [tally[cell] for tally in tallies]
        may_be_fixed = shown or (once and counts[0] == 1 and len(grids) > 1)
        options: list[Term] = [counts[0]] if may_be_fixed else []
        options += [("field", key) for key in keys if shown]
        pairs = list(zip(grids, counts, strict=True))
        if fits := [t for t in options if all(value(t, known) == n for (known, _), n in pairs)]:
            grid.marks[cell] = fits[0]
        elif min(counts) and (len(grids) >= 3 * ENOUGH or statement.says("at least one")):
            grid.needed += (cell,)
    squares = [rows for _, rows in grids if all(len(row) == len(rows) for row in rows)]
    if len(squares) == len(grids) and sum(len(rows) - 1 for rows in squares) >= 3:
        grid.symmetric = all(rows == [list(c) for c in zip(*rows, strict=True)] for rows in squares)
        diagonal = {rows[i][i] for rows in squares for i in range(len(rows))}
        grid.diagonal = diagonal.pop() if len(diagonal) == 1 else None
    return grid if grid != Grid() else None
