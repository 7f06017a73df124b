"""A layout together with what its examples and its statement say of each field."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from scg.probes.v1.stdin.layout import Choice, Layout, Line, Record, Repeat, Text, nodes_of
from scg.probes.v1.stdin.numbers import ENOUGH, Number, learn_number, learn_series
from scg.probes.v1.stdin.statement import Seen, Statement
from scg.probes.v1.stdin.tables import Graph, Grid, learn_graph, learn_grid
from scg.probes.v1.stdin.terms import POSITION, Known, fields_of
from scg.probes.v1.stdin.words import Form, Vocabulary, Word, learn_form


def single_fields(node: Line | Text | Choice) -> tuple[int, ...]:
    return node.fields if isinstance(node, Line) else (node.key,)


def table_row(repeat: Repeat) -> Line | Text | None:
    """The one line that a repeat consists of, if it is a plain table."""
    first = repeat.body[0]
    return first if len(repeat.body) == 1 and isinstance(first, Line | Text) else None


class Grammar:
    """`shown` are the records of the statement's own examples, which set the size of inputs."""

    def __init__(
        self,
        layout: Layout,
        records: Sequence[Record],
        shown: Sequence[Record],
        statement: Statement,
    ) -> None:
        self.layout = layout
        self.stated = 0.0  # about how many of the fields the statement gives bounds for
        self.numbers: dict[int, Number] = {}
        self.forms: dict[int, Form] = {}
        self.lengths: dict[int, Number] = {}  # of the lists and repeats that nothing counts
        self.graphs: dict[int, Graph] = {}  # by the repeat
        self.grids: dict[int, Grid] = {}  # by the field
        self.rearranges: dict[int, int] = {}  # a list or word, and the earlier one that it shuffles
        nodes = list(nodes_of(layout))
        counted = [node.length for node in nodes if isinstance(node, Line | Repeat)]
        self._counters = {key for term in counted for key in fields_of(term)}
        self._statement, self._examples = statement, len(records)

        self.words: set[int] = set()
        first = _Observations(layout, records, self.words)
        self.words |= {key for key in first.cases if self._is_word(key, first.cases[key])}
        seen = _Observations(layout, records, self.words)
        self._learn_fields(seen, _Observations(layout, shown, self.words))
        for key, sizes in seen.sizes.items():
            slack = 2 if len(sizes) < ENOUGH else 0
            self.lengths[key] = Number(min(sizes), max(sizes) + slack, is_count=True)
        for node in nodes:
            if isinstance(node, Repeat) and (row := table_row(node)):
                self._learn_table(node, row, seen.tables[node.key])
        self._learn_rearrangements(records)

    def _is_word(self, key: int, cases: Sequence[tuple[Known, Any]]) -> bool:
        """Digits are a word if they are as many as a field says, or are of two or three kinds."""
        if any(isinstance(token, str) for _, token in cases):
            return True
        texts = [str(token) for _, token in cases]
        if key in self._counters or max(map(len, texts)) < 3:
            return False
        digits, varied = set("".join(texts)), len(set(texts)) > 2 * ENOUGH
        binary = digits <= set("01") and any("1" in text[1:] for text in texts)
        return (
            binary
            or (varied and len(digits) <= 3)
            or any(
                all(known.get(other) == len(str(token)) for known, token in cases)
                for other in cases[0][0].keys() - {POSITION}
            )
        )

    def _learn_fields(self, seen: "_Observations", shown: "_Observations") -> None:
        measured = {
            key: [(known, seen.measure(key, token)) for known, token in seen.cases[key]]
            for key in sorted(seen.cases)
        }
        self.stated, stated = self._statement.bounds(
            [
                Seen(
                    key,
                    min(ns := [n for _, n in cases]),
                    max(ns),
                    key in seen.series,
                    key in self.words,
                )
                for key, cases in measured.items()
            ]
        )
        for key, cases in measured.items():
            number = learn_number(cases, stated.get(key), self._statement, self._examples)
            number.usual = max(
                (abs(shown.measure(key, t)) for _, t in shown.cases.get(key, ())), default=0
            )
            number.is_count = key in self._counters or key in self.words
            if key not in self.words:
                learn_series(number, seen.series.get(key, ()), self._statement)
                self.numbers[key] = number
                continue
            words = [str(token) for _, token in seen.cases[key]]
            form = self.forms[key] = learn_form(words, number, self._statement)
            # A field that gives a word's length is a count too.
            for term in set(number.lows) & set(number.highs):
                for other in fields_of(term) & self.numbers.keys():
                    self.numbers[other].is_count = True
            if isinstance(form, Word) and not form.balanced and key not in seen.series:
                self._learn_grid(key, [(known, [list(str(t))]) for known, t in seen.cases[key]])
        for node in nodes_of(self.layout):
            if isinstance(node, Choice):
                self.forms[node.key] = Vocabulary([str(first) for first in node.lines])

    def _learn_grid(self, key: int, grids: Sequence[tuple[Known, list[list[Any]]]]) -> None:
        if grid := learn_grid(grids, self._statement):
            self.grids[key] = grid

    def _learn_table(
        self, repeat: Repeat, row: Line | Text, tables: Sequence[tuple[Known, list[Record]]]
    ) -> None:
        keys = single_fields(row)
        if isinstance(row, Line) and row.items is not None:
            if not keys and row.items in self.numbers:
                self._learn_grid(row.items, [(k, [r[row.items] for r in rs]) for k, rs in tables])
            return
        rows = [(known, [[r[key] for key in keys] for r in rs]) for known, rs in tables]
        graph = self.graphs[repeat.key] = learn_graph(rows, self._statement)
        if not set(keys[:2]) <= self.numbers.keys():
            graph.nodes = None
        if len(keys) == 1 and isinstance(self.forms.get(keys[0]), Word):
            self._learn_grid(keys[0], [(k, [list(str(r[0])) for r in rs]) for k, rs in rows])

    def _learn_rearrangements(self, records: Sequence[Record]) -> None:
        lists = {n.items for n in self.layout if isinstance(n, Line) and n.items is not None}
        keys = [key for key in records[0] if key in lists or key in self.words]
        said = self._statement.says("permut|anagram|rearrang|shuffl|reorder", anywhere=True)

        def parts(record: Record, key: int) -> list[str]:
            return sorted(map(str, record[key])) if key in lists else sorted(str(record[key]))

        for i, key in enumerate(keys if said or len(records) >= ENOUGH else []):
            for earlier in keys[:i]:
                alike = (key in lists) == (earlier in lists)
                if alike and all(parts(r, key) == parts(r, earlier) for r in records):
                    self.rearranges[key] = earlier


def measure(token: Any, is_word: bool) -> int:
    """What a field adds to `Known`."""
    if isinstance(token, list):
        return len(token) if is_word else sum(t for t in token if isinstance(t, int))
    return len(str(token)) if is_word or isinstance(token, str) else int(token)


class _Observations:
    """Every value of every field in some records, with what was known when it was read."""

    def __init__(self, layout: Layout, records: Sequence[Record], words: set[int]) -> None:
        self._words = words
        self.cases: dict[int, list[tuple[Known, Any]]] = defaultdict(list)
        self.series: dict[int, list[tuple[Known, list[Any]]]] = defaultdict(list)
        self.tables: dict[int, list[tuple[Known, list[Record]]]] = defaultdict(list)
        self.sizes: dict[int, list[int]] = defaultdict(list)
        for record in records:
            self._walk(layout, record, {})

    def measure(self, key: int, token: Any) -> int:
        return measure(token, key in self._words)

    def _walk(self, layout: Layout, record: Record, known: Known) -> None:
        for node in layout:
            if isinstance(node, Repeat):
                self._repeat(node, record[node.key], dict(known))
                continue
            line = node.lines[record[node.key]] if isinstance(node, Choice) else node
            for key in single_fields(line):
                self.cases[key].append((dict(known), record[key]))
                known[key] = self.measure(key, record[key])
            if isinstance(line, Line) and line.items is not None:
                key, items = line.items, record[line.items]
                self.series[key].append((dict(known), items))
                for i, item in enumerate(items):
                    self.cases[key].append((known | {POSITION: i}, item))
                if line.length is None:
                    self.sizes[key].append(len(items))
                known[key] = self.measure(key, items)

    def _repeat(self, node: Repeat, rounds: list[Record], known: Known) -> None:
        self.tables[node.key].append((known, rounds))
        if node.length is None:
            self.sizes[node.key].append(len(rounds))
        for key in single_fields(row) if (row := table_row(node)) else ():
            self.series[key].append((known, [inner[key] for inner in rounds]))
        for i, inner in enumerate(rounds):
            self._walk(node.body, inner, known | {POSITION: i})
