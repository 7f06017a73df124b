"""New input texts: each is drawn afresh, or as a change to one that is known to be valid."""

from collections.abc import Sequence
from typing import Any

from scg.probes.v1.stdin.grammar import Grammar, measure, single_fields, table_row
from scg.probes.v1.stdin.layout import (
    Choice,
    Layout,
    Line,
    Record,
    Repeat,
    Text,
    read,
    render,
    rows_of,
)
from scg.probes.v1.stdin.numbers import Stuck, Style
from scg.probes.v1.stdin.search import find_layouts
from scg.probes.v1.stdin.statement import Statement
from scg.probes.v1.stdin.terms import POSITION, Known, Term, value
from scg.probes.v1.stdin.words import Word
from scg.values.rng import Rng

# Small values, because code that is slow and right must not be failed, and small inputs are read.
_SCALES, _SIZES = (3, 5, 8, 10, 10, 20, 30, 100), (2, 3, 4, 5, 6, 8, 10, 12)
_CHANGES = (0.1, 0.2, 0.4)
_STATED = 2.0  # what a field that the statement bounds takes off its layout's cost
_MOST_STRETCH = 32
_MOST_ITEMS = 300
_MOST_LEARNED, _LONGEST_LEARNED = 120, 20_000


def writers(texts: Sequence[str], shown: Sequence[str], prompt: str, rng: Rng) -> list["Writer"]:
    """One for each layout that explains the texts, the likeliest first."""
    every = sorted(dict.fromkeys([*shown, *texts]), key=len)
    every = [text for text in every if text.strip() and len(text) <= _LONGEST_LEARNED]
    rows = [rows_of(text) for text in every[:: 1 + len(every) // _MOST_LEARNED]]
    statement, found = Statement(prompt), []
    few = [rows_of(text) for text in shown[:3] if text in every]
    for cost, layout in find_layouts(rows, few):
        records = [record for each in rows if (record := read(layout, each))]
        small = [record for each in few if (record := read(layout, each))]
        grammar = Grammar(layout, records, small or records[:2], statement)
        found.append((cost - _STATED * grammar.stated, Writer(grammar, records, rng)))
    return [writer for _, writer in sorted(found, key=lambda pair: pair[0])]


class Writer:
    def __init__(self, grammar: Grammar, examples: list[Record], rng: Rng) -> None:
        self.examples = examples  # the smallest first
        self.constants: Sequence[int] = ()
        self._grammar, self._rng = grammar, rng
        self._made: set[str] = set()
        self._stretch, self._repeats = 1, 0

    def write(self, count: int, parents: Sequence[Record] = ()) -> dict[str, Record]:
        """Up to `count` texts that this writer has not made before."""
        rng, new = self._rng, dict[str, Record]()
        for _ in range(3 * count):
            roll = rng.random()
            family = parents if parents and roll < 0.3 else self.examples
            parent = family[min(rng.below(len(family)) for _ in range(2))] if roll < 0.6 else {}
            scale, size = rng.pick(_SCALES) * self._stretch, rng.pick(_SIZES) + self._stretch - 1
            style = Style(rng, scale, size, rng.pick(_CHANGES), self.constants)
            try:
                record = _Draft(self._grammar, style).fill(self._grammar.layout, parent, {})
            except (Stuck, KeyError):
                continue
            text = "".join(f"{line}\n" for line in render(self._grammar.layout, record))
            self._note(text in self._made)
            if text not in self._made:
                self._made.add(text)
                new[text] = record
                if len(new) == count:
                    break
        return new

    def _note(self, repeated: bool) -> None:
        """Where small values give too few inputs, as with a single number, reach further."""
        self._repeats = max(0, self._repeats + (1 if repeated else -1))
        if self._repeats > 10 and self._stretch < _MOST_STRETCH:
            self._stretch, self._repeats = 2 * self._stretch, 0


class _Draft:
    """One input in the making."""

    def __init__(self, grammar: Grammar, style: Style) -> None:
        self._grammar, self._style = grammar, style
        self._room = _MOST_ITEMS

    def fill(self, layout: Layout, parent: Record, known: Known) -> Record:
        record: Record = {}
        for node in layout:
            if isinstance(node, Repeat):
                record[node.key] = self._rounds(node, parent.get(node.key, []), known)
            elif isinstance(node, Choice):
                first = record[node.key] = self._style.rng.pick(list(node.lines))
                self._line(node.lines[first], parent, known, record)
            else:
                self._line(node, parent, known, record)
        return record

    def _line(
        self,
        line: Line | Text,
        parent: Record,
        known: Known,
        record: Record,
        above: Sequence[Record] | None = None,
        left: int = 0,
    ) -> None:
        """`above` are the earlier rows if the line is a table's, and `left` are still to come."""
        grammar = self._grammar
        for key in single_fields(line):
            if key in grammar.rearranges:
                record[key] = "".join(self._style.rng.shuffled(record[grammar.rearranges[key]]))
            elif key not in record:
                column = [row[key] for row in above or ()]
                record[key] = self._token(key, known, parent.get(key), column, left)
                if key in grammar.grids and above is None:
                    self._mend(key, [record], known)
            known[key] = measure(record[key], key in grammar.words)
        if isinstance(line, Line) and (items := line.items) is not None:
            record[items] = self._list(items, line.length, parent.get(items, []), known, record)
            known[items] = measure(record[items], items in grammar.words)

    def _list(
        self, key: int, count: Term | None, old: list[Any], known: Known, record: Record
    ) -> list[Any]:
        if key in self._grammar.rearranges:
            return self._style.rng.shuffled(record[self._grammar.rearranges[key]])
        olds, items, inner = self._resized(key, count, old, known), list[Any](), dict(known)
        for i, item in enumerate(olds):
            inner[POSITION] = i
            items.append(self._token(key, inner, item, items, len(olds) - i - 1))
        return items

    def _token(self, key: int, known: Known, old: object, before: list[Any], left: int) -> Any:
        if key in self._grammar.words:
            return self._grammar.forms[key].draw(known, self._style, old)
        return self._grammar.numbers[key].draw(known, self._style, old, before, left)

    def _resized(self, key: int, count: Term | None, old: list[Any], known: Known) -> list[Any]:
        """The parent's items, with some cut out or with gaps put in."""
        if count is None:
            size = self._grammar.lengths[key].draw(known, self._style, len(old) or None)
        else:
            size = value(count, known)
        self._room -= size
        if size < 0 or self._room < 0:
            raise Stuck
        cut = self._style.rng.below(min(size, len(old)) + 1)
        return old[:cut] + [None] * (size - len(old)) + old[cut + max(0, len(old) - size) :]

    def _rounds(self, node: Repeat, old: list[Record], known: Known) -> list[Record]:
        parents = [inner or {} for inner in self._resized(node.key, node.length, old, known)]
        if (line := table_row(node)) is None:
            return [self.fill(node.body, p, known | {POSITION: i}) for i, p in enumerate(parents)]
        keys, graph = single_fields(line), self._grammar.graphs.get(node.key)
        edges = graph.spanning_edges(known, self._style) if graph else []
        if len(edges) > len(parents):
            raise Stuck
        rows: list[Record] = []
        taken: set[object] = set()
        for i, parent in enumerate(parents):
            for attempt in range(8):
                row: Record = dict(zip(keys, edges[i], strict=False)) if i < len(edges) else {}
                left = len(parents) - i - 1
                try:
                    self._line(
                        line, {} if attempt else parent, known | {POSITION: i}, row, rows, left
                    )
                except Stuck:
                    continue
                identity = graph.identity([row[key] for key in keys]) if graph else None
                if identity is None or identity not in taken:
                    break
            else:
                raise Stuck
            taken.add(identity)
            rows.append(row)
        for key in rows[0].keys() & self._grammar.grids.keys() if rows else ():
            self._mend(key, rows, known)
        return rows

    def _mend(self, key: int, rows: list[Record], known: Known) -> None:
        form, cells = self._grammar.forms.get(key), [list(row[key]) for row in rows]
        filler = form.alphabet if isinstance(form, Word) else self._grammar.numbers[key].choices
        self._grammar.grids[key].mend(cells, filler, known, self._style)
        for row, mended in zip(rows, cells, strict=True):
            row[key] = "".join(mended) if form else mended
