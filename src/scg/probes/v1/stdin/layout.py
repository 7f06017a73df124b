"""How an input is laid out in lines, and reading a text by a layout."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scg.probes.v1.stdin.terms import Known, Term, value

Token = int | str
# A field's token, a list's tokens, or the records of a repeat's rounds, by key.
Record = dict[int, Any]

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


class Line(NamedTuple):
    """Single fields, and then perhaps a list. With no `length`, it takes the rest of the line."""

    fields: tuple[int, ...]
    items: int | None = None
    length: Term | None = None


class Text(NamedTuple):
    """A whole line as one field, spaces and all."""

    key: int


class Choice(NamedTuple):
    """A line whose first token says what follows, as in a list of commands."""

    key: int
    lines: dict[Token, Line]


class Repeat(NamedTuple):
    """With no `length`, it goes on to the end of the input."""

    key: int
    length: Term | None
    body: "Layout"


Node = Line | Text | Choice | Repeat
Layout = tuple[Node, ...]


class Row(NamedTuple):
    text: str
    tokens: tuple[Token, ...]


def rows_of(text: str) -> list[Row]:
    """The lines that are not blank."""
    return [
        Row(line, tuple(int(t) if _INTEGER.fullmatch(t) else t for t in line.split()))
        for line in text.split("\n")
        if line.strip()
    ]


class Misfit(Exception):
    """The text does not have the layout."""


def read(layout: Layout, rows: Sequence[Row]) -> Record | None:
    try:
        record, end = read_from(layout, rows, 0, {})
    except (Misfit, KeyError):
        return None
    return record if end == len(rows) else None


def read_from(layout: Layout, rows: Sequence[Row], at: int, known: Known) -> tuple[Record, int]:
    """The record, and the row after it. The numbers that are read are added to `known`."""
    record: Record = {}
    for node in layout:
        if isinstance(node, Repeat):
            count = None if node.length is None else value(node.length, known)
            if count is not None and not 0 <= count <= len(rows) - at:
                raise Misfit
            rounds = record[node.key] = []
            while at < len(rows) if count is None else len(rounds) < count:
                inner, end = read_from(node.body, rows, at, dict(known))
                if count is None and end == at:
                    raise Misfit
                rounds.append(inner)
                at = end
        elif isinstance(node, Line) and is_empty(node, known):
            record[node.items or 0] = []
        elif at == len(rows):
            raise Misfit
        else:
            record |= _read_row(node, rows[at], known)
            at += 1
    return record, at


def is_empty(line: Line, known: Known) -> bool:
    return not line.fields and line.length is not None and value(line.length, known) == 0


def _read_row(node: Line | Text | Choice, row: Row, known: Known) -> Record:
    if isinstance(node, Text):
        return {node.key: row.text.rstrip("\r")}
    tokens = row.tokens
    record: Record = {}
    if isinstance(node, Choice):
        record[node.key], tokens, node = tokens[0], tokens[1:], node.lines[tokens[0]]
    if len(tokens) < len(node.fields):
        raise Misfit
    for key, token in zip(node.fields, tokens, strict=False):
        record[key] = token
        if isinstance(token, int):
            known[key] = token
    rest = tokens[len(node.fields) :]
    if node.items is not None and (node.length is None or value(node.length, known) == len(rest)):
        record[node.items] = list(rest)
    elif rest or node.items is not None:
        raise Misfit
    return record


def render(layout: Layout, record: Record) -> Iterator[str]:
    for node in layout:
        if isinstance(node, Repeat):
            for inner in record[node.key]:
                yield from render(node.body, inner)
        elif isinstance(node, Text):
            yield record[node.key]
        else:
            first = [record[node.key]] if isinstance(node, Choice) else []
            line = node.lines[first[0]] if isinstance(node, Choice) else node
            items = [] if line.items is None else record[line.items]
            yield " ".join(map(str, [*first, *(record[key] for key in line.fields), *items]))


def nodes_of(layout: Layout) -> Iterator[Node]:
    for node in layout:
        yield node
        if isinstance(node, Repeat):
            yield from nodes_of(node.body)
        elif isinstance(node, Choice):
            yield from node.lines.values()
