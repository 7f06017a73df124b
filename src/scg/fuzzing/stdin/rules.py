"""A script's input rules: those that its grammar has learned, and those that it cannot hold.

The learned ones are listed as text, so that the user can take them away. The others, whether from
the statement, the given tests or the user, turn away the inputs that the grammar writes.
"""

import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, permutations
from typing import Any

from scg.errors import InputError
from scg.fuzzing.stdin.fields import Fields
from scg.inputs.constraints import broken_bounds, with_constraints
from scg.inputs.growth import Growth, Pattern
from scg.inputs.inference import STATED
from scg.inputs.notation import plain_notation
from scg.inputs.rules import Rule, parse_rule
from scg.inputs.shapes import observe
from scg.inputs.signature import Signature
from scg.probes.v1.stdin.grammar import Grammar
from scg.probes.v1.stdin.layout import Line, Record, Repeat, nodes_of, read, render, rows_of
from scg.probes.v1.stdin.numbers import Number
from scg.probes.v1.stdin.search import find_layouts
from scg.probes.v1.stdin.statement import Stated, Statement
from scg.probes.v1.stdin.terms import fields_of, value
from scg.probes.v1.stdin.words import Vocabulary, Word
from scg.probes.v1.stdin.writer import Writer
from scg.records import Problem, Task
from scg.values.parts import Arguments
from scg.values.rng import Rng

_STATED = 2.0  # what a field that the statement bounds takes off its layout's cost
_MOST_LEARNED, _LONGEST_LEARNED = 120, 20_000
_FAR = 10**18  # a bound that is none
_SAMPLE, _ODDS = 40, 1000  # inputs that show how likely a fact is by chance; the odds against it
_ATTEMPTS = 8
_BRACKETED = re.compile(r"\((?:[^()\n]|\([^()\n]*\)){0,200}?<(?:[^()\n]|\([^()\n]*\)){1,200}\)")
_AT_LEAST = re.compile(r"(?<![\w<=>-] )\b([A-Za-z]\w*) *>(=?) *(\d+)\b(?! *[-+*/^>])")
_INPUT = re.compile(r"(?im)^\W*(inputs?|constraints)( format)?\W*$")
_AFTER_INPUT = re.compile(r"(?im)^\W*(outputs?|examples?|sample.*)( format)?\W*$")

_Fact = tuple[str, Callable[[], object]]  # as a rule, and how to make the grammar forget it


def writers(problem: Problem, texts: Sequence[str], rng: Rng) -> list["RuledWriter"]:
    """One for each layout that explains the texts, the likeliest first."""
    shown = [example.call for example in problem.task.examples]
    every = sorted(dict.fromkeys([*shown, *texts]), key=len)
    every = [text for text in every if text.strip() and len(text) <= _LONGEST_LEARNED]
    rows = [rows_of(text) for text in every[:: 1 + len(every) // _MOST_LEARNED]]
    few = [rows_of(text) for text in shown[:3] if text in every]
    statement, found = Statement(_with_every_bound(problem.task.prompt)), []
    for cost, layout in find_layouts(rows, few):
        records = [record for each in rows if (record := read(layout, each))]
        small = [record for each in few if (record := read(layout, each))]
        grammar = Grammar(layout, records, small or records[:2], statement)
        found.append(
            (cost - _STATED * grammar.stated, RuledWriter(grammar, records, statement, rng))
        )
    ranked = [writer for _, writer in sorted(found, key=lambda pair: pair[0])]
    if problem.rules is None or not ranked:
        return ranked
    faults = [writer.adopt(problem.rules) for writer in ranked]
    if all(faults):
        raise InputError(f"{problem.task_id}: {faults[0]}")
    return [writer for writer, fault in zip(ranked, faults, strict=True) if not fault]


def _with_every_bound(prompt: str) -> str:
    """Bounds are read from the section on the input, so those in the story are added to it."""
    prompt = _AT_LEAST.sub(r"\3 <\2 \1", plain_notation(prompt))
    if not (start := _INPUT.search(prompt)):
        return prompt
    end = found.start() if (found := _AFTER_INPUT.search(prompt, start.end())) else len(prompt)
    told = _BRACKETED.findall(prompt[: start.start()])
    # A bound that the section has for itself is of the input; the story's may be of a move in it.
    own = set(re.findall(r"<=? *([A-Za-z]+)|([A-Za-z]+)\S* *<", prompt[start.end() : end]))
    named = {name for pair in own for name in pair}
    new = [text for text in told if not set(re.findall(r"(?<![_{])\b[A-Za-z]+", text)) & named]
    return "\n".join([prompt[:end], *new, prompt[end:]])


class RuledWriter(Writer):
    def __init__(
        self, grammar: Grammar, examples: list[Record], statement: Statement, rng: Rng
    ) -> None:
        super().__init__(grammar, examples, rng)
        self._fields = fields = Fields(grammar, statement.names)
        self._limits, self._text = statement.stated, statement.about_input
        self._shown = [call for record in examples for call in fields.calls(record)[:20]]
        slots = [observe(list(column)) for column in zip(*self._shown, strict=True)]
        self._signature = Signature(fields.names if slots else [], slots, [len(slots)])
        self._filters: list[Rule] | None = None
        self._sources: dict[str, str] = {}
        self._ragged = list(self._find_ragged())

    @property
    def rules(self) -> dict[str, str]:
        """Each with its source."""
        return self._sources

    def write(self, count: int, parents: Sequence[Record] = ()) -> dict[str, Record]:
        if self._filters is None:
            self._filters = self._learn()
        kept: dict[str, Record] = {}
        for _ in range(_ATTEMPTS):
            new = dict(map(self._mended, super().write(count, parents).items()))
            kept |= {text: record for text, record in new.items() if self._allows(record)}
            if 10 * len(kept) >= 8 * count or not (new and self._filters):
                break
        return dict(list(kept.items())[:count])

    def _mended(self, made: tuple[str, Record]) -> tuple[str, Record]:
        text, record = made
        for sizes, table, items in self._ragged:
            record[sizes] = [len(row[items]) for row in record[table]]
            text = "".join(f"{line}\n" for line in render(self._grammar.layout, record))
        return text, record

    def _find_ragged(self) -> Iterator[tuple[int, int, int]]:
        """Each list that gives the lengths of a later table's rows, with the table and its list."""
        for first, table in combinations(self._grammar.layout, 2):
            match first, table:
                case Line(items=int(sizes)), Repeat(key=key, body=(Line(items=int(items)),)):
                    if all(r[sizes] == [len(row[items]) for row in r[key]] for r in self.examples):
                        yield sizes, key, items

    def _allows(self, record: Record) -> bool:
        calls = self._fields.calls(record) if self._filters else []
        return all(rule.holds(call) for rule in self._filters or () for call in calls)

    def out_of_range(self) -> list[tuple[Rule, Arguments]]:
        """The stated rules that a given test breaks."""
        broken = broken_bounds(Task(prompt=self._text), self._signature, self._shown)
        return [(rule, self._shown[at]) for rule, at in broken]

    def adopt(self, texts: Sequence[str]) -> str | None:
        """Keep to these rules alone. Returns what is wrong with them, if anything."""
        facts = dict(self._facts())
        try:
            self._filters = [parse_rule(t, self._signature) for t in texts if t not in facts]
        except InputError as error:
            return str(error)
        for text in facts.keys() - set(texts):
            facts[text]()
        for rule in self._filters:
            self._steer(rule.text)
        self._sources = dict.fromkeys(texts, "your rules")
        return None

    def _learn(self) -> list[Rule]:
        tests = f"{len(self.examples)} given tests"
        for key, number in self._numbers():  # the statement's range, where the tests fall short
            lows, highs = self._stated_range(key)
            if highs and not number.choices:
                number.high = min(highs)
            if lows and max(lows) > number.low:  # a test is out of range
                number.low = max(lows)
        stated = with_constraints(Task(prompt=self._text), self._signature, self._shown, [])[0]
        said = {rule.text for rule in stated} | set(self._stated_texts())
        self._sources = {text: STATED if text in said else tests for text, _ in self._facts()}
        for rule in stated:
            self._steer(rule.text)
        sample = Writer(self._grammar, self.examples, self._rng).write(_SAMPLE).values()
        calls = [call for record in sample for call in self._fields.calls(record)]
        filters = [rule for rule in stated if not all(map(rule.holds, calls))]
        filters += self._unlikely_by_chance(calls, tests)
        self._sources |= {rule.text: rule.source for rule in filters}
        return filters

    def _unlikely_by_chance(self, made: list[Arguments], source: str) -> Iterator[Rule]:
        """Facts that hold in every given test, and so seldom in inputs that are made freely."""
        kinds = {name: slot[0] for name, slot in zip(*self._signature[:2], strict=True)}
        numbers = [name for name, shape in kinds.items() if shape.kind is int][:6]
        lists = [n for n, shape in kinds.items() if [s.kind for s in shape.items] == [int]][:3]
        words = [self._fields.places[k] for k in self._grammar.words if k in self._fields.places]
        texts = [f"{a}: divisible by {b}" for a, b in permutations(numbers, 2)]
        texts += [f"{place}: unique" for place in words]
        texts += [
            f"{n}: {order} sum({a})" for n in numbers for a in lists for order in ("<=", "==")
        ]
        evidence = len(set(map(repr, self._shown)))
        for text in texts:
            rule = parse_rule(text, self._signature, source)
            if all(map(rule.holds, self._shown)):
                share = (1 + sum(map(rule.holds, made))) / (1 + len(made))
                if 0.05 < share < 0.8 and -evidence * math.log(share) > math.log(_ODDS):
                    yield rule

    def _numbers(self) -> Iterator[tuple[int, Number]]:
        """What holds of each named field's value, or of its length if it is a word."""
        for key in self._fields.places:
            form = self._grammar.forms.get(key)
            if number := form.length if isinstance(form, Word) else self._grammar.numbers.get(key):
                yield key, number

    def _subject(self, key: int) -> str:
        return f"{self._fields.places[key]}:{' length' if key in self._grammar.words else ''}"

    def _stated_range(self, key: int) -> list[list[int]]:
        sides = self._limits.get(key, Stated())
        return [[value(term, {}) for term in side if not fields_of(term)] for side in sides]

    def _stated_texts(self) -> Iterator[str]:
        for key in self._limits.keys() & self._fields.places.keys():
            for order, side in zip((">=", "<="), self._limits[key], strict=True):
                for term in side:
                    bound = self._fields.formula(term if fields_of(term) else value(term, {}))
                    yield f"{self._subject(key)} {order} {bound}"

    def _steer(self, text: str) -> None:
        """Have the grammar keep a rule, where it can, so that few inputs are turned away."""
        for key, number in self._numbers():
            word, alphabet = self._grammar.forms.get(key), f"{self._fields.places[key]}: alphabet "
            if isinstance(word, Word) and text.startswith(alphabet):
                word.alphabet = word.usual = (
                    json.loads(text.removeprefix(alphabet)) or word.alphabet
                )
            elif bound := re.fullmatch(
                rf"{re.escape(self._subject(key))} ([<>])(=?) (-?\d+)", text
            ):
                gap = 0 if bound[2] else 1
                if bound[1] == ">":
                    number.low = max(number.low, int(bound[3]) + gap)
                else:
                    number.high = min(number.high, int(bound[3]) - gap)
            elif key in self._grammar.numbers and self._fields.places[key].endswith("[*]"):
                if text == f"{self._fields.holders[key]}: unique":
                    number.most_often = 1
                elif text == f"{self._fields.holders[key]}: sorted":
                    number.direction = 1

    def _facts(self) -> Iterator[_Fact]:
        grammar, fields = self._grammar, self._fields
        for key, number in self._numbers():
            yield from self._number_facts(key, number)
        for key, place in fields.places.items():
            form = grammar.forms.get(key)
            if isinstance(form, Vocabulary):
                letters = "".join(form.words)
                free = Word(Number(1, 12, is_count=True), letters, letters)
                yield (
                    f"{place}: one of {json.dumps(form.words)}",
                    partial(grammar.forms.update, {key: free}),
                )
            elif isinstance(form, Word):
                yield from _word_facts(place, form)
            elif form is not None:
                yield f"{place}: written as in the given tests", lambda: None
            if key in grammar.grids:
                yield (
                    f"{place}: marks and symmetry as in the given tests",
                    partial(grammar.grids.pop, key),
                )
            if key in grammar.rearranges:
                other = fields.places[grammar.rearranges[key]]
                yield f"{place}: a rearrangement of {other}", partial(grammar.rearranges.pop, key)
        for table in fields.arguments:
            if graph := grammar.graphs.get(table.key):
                if graph.nodes is not None:
                    is_tree = table.length == ("-", ("field", graph.nodes), 1)
                    what = f"tree from {graph.first}" if is_tree else "connected"
                    yield f"{table.name}: {what}", _forget(graph, nodes=None)
                    if is_tree:
                        continue
                if graph.simple:
                    yield f"{table.name}: no edge twice", _forget(graph, simple=False)
                if graph.distinct_rows:
                    yield f"{table.name}: unique", _forget(graph, distinct_rows=False)

    def _number_facts(self, key: int, number: Number) -> Iterator[_Fact]:
        fields, subject = self._fields, self._subject(key)
        yield f"{subject} >= {number.low}", _forget(number, low=0 if number.is_count else -_FAR)
        yield f"{subject} <= {number.high}", _forget(number, high=_FAR)
        row, _, column = fields.places[key].rpartition("[")
        for side, order in (("lows", ">="), ("highs", "<="), ("unlike", "!=")):
            for term in getattr(number, side):
                text = f"{subject} {order} {(bound := fields.formula(term))}"
                if other := re.fullmatch(rf"{re.escape(row)}(\[\d+\])( [-+] 1)?", bound):
                    text = f"{row}: [{column} {order[0] if other[2] else order} {other[1]}"
                yield text, partial(_drop, number, side, term)
        if number.choices and key in self._grammar.numbers:
            yield f"{subject} one of {list(number.choices)}", _forget(number, choices=())
        if number.step > 1:
            how = f"{number.residue} more than a multiple of" if number.residue else "divisible by"
            yield f"{subject} {how} {number.step}", _forget(number, step=1, residue=0)
        series = row if column == "*]" else fields.places[key]
        if number.most_often:
            often = "unique" if number.most_often == 1 else "each value twice"
            yield f"{series}: {often}", _forget(number, most_often=0)
        if number.direction:
            order = "sorted" if number.direction > 0 else "descending"
            yield f"{series}: {order}", _forget(number, direction=0)
        if number.total is not None:
            total = f"sum {'==' if number.exact_total else '<='} {fields.formula(number.total)}"
            yield f"{series}: {total}", _forget(number, total=None)

    def large(self) -> Callable[[Pattern, float], Arguments | None] | None:
        """What makes inputs at the limits. None if some rule cannot be kept at that size."""
        fields, texts = self._fields, [*self._sources]
        lines = (node for node in nodes_of(self._grammar.layout) if isinstance(node, Line))
        counts = {line.items: line.length for line in lines if line.items is not None}
        counts |= {table.key: table.length for table in fields.arguments if table.columns}
        for key, count in counts.items():
            if count is not None and key in fields.holders:
                texts.insert(0, f"{fields.holders[key]}: length == {fields.formula(count)}")
        texts += [
            f"{t.name}[*]: length == {len(t.columns)}" for t in fields.arguments if t.columns[1:]
        ]
        if fields.cases and fields.cases.length is not None:
            texts.append(f"{fields.formula(fields.cases.length)}: == 1")
        try:
            rules = [parse_rule(text, self._signature) for text in texts]
        except InputError:
            return None
        # The order of a column is a rule that only the grammar can keep.
        if (
            self._ragged
            or not fields.is_whole
            or any(re.search(r"\d\]: (unique|sorted|desc)", t) for t in texts)
        ):
            return None
        growth = Growth(self._signature, rules, self._rng)

        def make(pattern: Pattern, share: float) -> Arguments | None:
            call = growth.grown(self._shown[0], pattern, share, (0, 0))
            lines = () if call is None else render(self._grammar.layout, fields.record(call))
            return call and ("".join(f"{line}\n" for line in lines),)

        return make


def _word_facts(place: str, word: Word) -> Iterator[_Fact]:
    letters = "".join(sorted({*word.alphabet, *"abcdefghijklmnopqrstuvwxyz0123456789"}))
    yield f"{place}: alphabet {json.dumps(word.alphabet)}", _forget(word, alphabet=letters)
    if word.distinct:
        yield f"{place}: unique", _forget(word, distinct=False)
    if word.balanced:
        yield f"{place}: balanced", _forget(word, balanced=False)
    elif word.places or word.banned - {("\n", "\n")}:
        yield f"{place}: neighbours as in the given tests", _forget(word, banned=set(), places=[])


def _forget(learned: object, **neutral: Any) -> Callable[[], None]:
    return partial(vars(learned).update, neutral)


def _drop(number: Number, side: str, term: object) -> None:
    setattr(number, side, tuple(other for other in getattr(number, side) if other != term))
