"""A script's input as the arguments of a call, so that the rules of functions apply to it.

A field, a list and a table are each one argument, named as the statement names it. Where the input
ends in repeated test cases, each case is one call.
"""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from scg.probes.v1.stdin.grammar import Grammar, single_fields, table_row
from scg.probes.v1.stdin.layout import Choice, Line, Node, Record, Repeat, Text
from scg.probes.v1.stdin.terms import POSITION, Term
from scg.values.parts import Arguments


class _Argument(NamedTuple):
    name: str
    key: int
    length: Term | None = None
    columns: tuple[int, ...] = ()  # of a table


class Fields:
    def __init__(self, grammar: Grammar, stated_names: Mapping[int, str]) -> None:
        self._words = grammar.words
        self._stated = {k: re.sub("_*(Length)?$", "", name) for k, name in stated_names.items()}
        self.arguments: list[_Argument] = []
        self.places: dict[int, str] = {}  # of each field's values, as a rule writes it
        self.holders: dict[int, str] = {}  # the list or table that a field is in
        self.is_whole = True  # every part of the input is an argument
        *nodes, last = grammar.layout
        self.cases = last if isinstance(last, Repeat) and not table_row(last) else None
        for node in (*nodes, *(self.cases.body if self.cases else [last])):
            self._add(node)
        self.names = [argument.name for argument in self.arguments]

    def _name(self, key: int) -> str:
        name = self._stated.get(key, "")
        is_taken = any(name == argument.name for argument in self.arguments)
        return name if name and not is_taken else f"field{len(self.places) + 1}"

    def _add(self, node: Node) -> None:
        if isinstance(node, Line | Text):
            for key in single_fields(node):
                self.places[key] = self._name(key)
                self.arguments.append(_Argument(self.places[key], key))
            if isinstance(node, Line) and node.items is not None:
                name = self.holders[node.items] = self._name(node.items)
                self.places[node.items] = f"{name}[*]"
                self.arguments.append(_Argument(name, node.items, node.length))
            return
        row = None if isinstance(node, Choice) else table_row(node)
        items = row.items if isinstance(row, Line) else None
        if isinstance(node, Choice) or row is None or (items is not None and single_fields(row)):
            self.is_whole = False
            return
        keys = single_fields(row) if items is None else (items,)
        names = dict.fromkeys(self._stated[key] for key in keys if key in self._stated)
        name = "_".join(names) if keys[1:] else self._name(keys[0])
        if not name or any(name == argument.name for argument in self.arguments):
            name = f"field{len(self.places) + 1}"
        for at, key in enumerate(keys):
            self.holders[key] = name if items is None else f"{name}[*]"
            self.places[key] = f"{self.holders[key]}[*]" + (f"[{at}]" if keys[1:] else "")
        self.holders[node.key] = name
        self.arguments.append(_Argument(name, node.key, node.length, keys))

    def calls(self, record: Record) -> list[Arguments]:
        cases = [record | case for case in record[self.cases.key]] if self.cases else [record]
        return [tuple(self._value(one, case) for one in self.arguments) for case in cases]

    def _value(self, argument: _Argument, record: Record) -> Any:
        def typed(key: int, token: Any) -> Any:
            if key not in self._words:
                return token
            return [*map(str, token)] if isinstance(token, list) else str(token)

        if not argument.columns:
            return typed(argument.key, record[argument.key])
        rows = [[typed(key, row[key]) for key in argument.columns] for row in record[argument.key]]
        return rows if argument.columns[1:] else [row[0] for row in rows]

    def record(self, call: Arguments) -> Record:
        """The input that has this one case."""
        record: Record = {}
        for argument, value in zip(self.arguments, call, strict=True):
            if keys := argument.columns:
                rows = value if keys[1:] else zip(value)
                value = [dict(zip(keys, row, strict=True)) for row in rows]
            record[argument.key] = value
        return record | {self.cases.key: [record]} if self.cases else record

    def formula(self, term: Term) -> str:
        """As a rule writes it. A word stands for its length, and a list for its sum."""
        match term:
            case int(number):
                return str(number)
            case ("field", key):
                place = "position" if key == POSITION else self.places.get(key, "?")
                if key in self._words:
                    return f"len({place})"
                return f"sum({place[:-3]})" if place.endswith("[*]") else place
            case ("+" | "-", left, 0):
                return self.formula(left)
            case ("min" | "max" as name, left, right):
                return f"{name}({self.formula(left)}, {self.formula(right)})"
        sides = (self.formula(side) for side in term[1:])
        return f" {term[0]} ".join(f"({side})" if " " in side else side for side in sides)
