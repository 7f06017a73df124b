"""Keeps cases like the calls that a problem's own tests make.

A prompt seldom says which arguments are valid, and a reference returns something for many that are
not. Two right programs may differ there. So the tests are taken to show what may be called, and
with which types, ranges and forms of text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import permutations
from typing import Any

from scg.cases import calls
from scg.cases.calls import RECEIVER, Case
from scg.cases.inside.running import RESULT
from scg.cases.live import REFUSED, RETURNED, Run
from scg.inputs.inference import likely_rules
from scg.inputs.rules import Rule, enforce
from scg.inputs.shapes import Shape, Slot, observe
from scg.inputs.signature import Signature
from scg.inputs.text import TOKEN
from scg.values.encoding import decode
from scg.values.objects import ARRAY, Object
from scg.values.parts import leaves, listed, spelling
from scg.values.rng import Rng

Use = tuple[str, str]  # what made the receiver, if there is one, and the callee
_State = dict[Any, Any]
_MOST_EXAMPLES, _MOST_PIECES = 200, 10
_USUAL = 3  # distinct values of a kind; fewer may be there only to be refused


def use_of(case: Case, step: Object) -> Use:
    receiver = step.state.get(RECEIVER)
    maker = case[receiver.state] if calls.is_result(receiver) else receiver
    return calls.callee_of(maker) if calls.is_call(maker) else "", calls.callee_of(step)


def _endings(run: Run) -> Iterator[tuple[Use, str]]:
    """For each call, how it gave no answer: by an exception, or by an empty value. Else "".

    Where no test does that, it is likely the reference's own way with an invalid input.
    """
    outcome = decode(run.outcome)
    for position, (how, text) in enumerate(run.notes):
        value = outcome[position, RESULT]
        is_empty = value is None or (type(value) in (list, tuple, dict, set, str) and not value)
        ending = text.partition(":")[0] if how != RETURNED else repr(value) if is_empty else ""
        yield use_of(run.case, run.case[position]), ending


class _Examples:
    """The arguments of one use. They hold no results, so they can stand in any case."""

    def __init__(self, prompt: str) -> None:
        self._prompt = prompt
        self.accepted: list[_State] = []
        self.refused: list[_State] = []
        self._rules: dict[tuple[Any, ...], list[Rule]] = {}

    @cached_property
    def slots(self) -> dict[Any, Slot]:
        states = self.accepted or self.refused
        keys = dict.fromkeys(key for state in states for key in state)
        columns = {key: [state[key] for state in states if key in state] for key in keys}
        return {key: observe(_usual(column)) for key, column in columns.items()}

    def keeps_order(self, state: _State) -> bool:
        """Such as a start before an end. And one object is not passed twice."""
        for a, b in permutations(state, 2):
            pairs = [(each[a], each[b]) for each in self.accepted if a in each and b in each]
            if calls.is_result(state[a]) and state[a] == state[b]:
                return False
            kinds = {type(value) for pair in (*pairs, (state[a], state[b])) for value in pair}
            is_ordered = (kinds == {str} or kinds <= {int, float}) and all(x < y for x, y in pairs)
            if pairs and is_ordered and state[a] > state[b]:
                return False
        return True

    def rules(self, keys: tuple[Any, ...]) -> list[Rule]:
        if keys not in self._rules:
            full = [state for state in self.accepted if state.keys() >= set(keys)]
            rows = [tuple(state[key] for key in keys) for state in full]
            slots = [observe(list(column)) for column in zip(*rows, strict=True)]
            signature = Signature([f"argument{n}" for n in range(len(slots))], slots, [len(slots)])
            self._rules[keys] = likely_rules(signature, rows, self._prompt)
        return self._rules[keys]


class Likeness:
    def __init__(self, runs: Iterable[Run], prompt: str, rng: Rng) -> None:
        self._rng = rng
        self._examples: dict[Use, _Examples] = defaultdict(lambda: _Examples(prompt))
        self._endings: set[tuple[Use, str]] = set()
        for run in runs:
            for step, (how, _) in zip(run.case, run.notes, strict=False):
                self._learn(calls.inlined(step, run.case), is_accepted=how == RETURNED)
            self._endings.update(_endings(run) if run.finished else ())
        self._examples = dict(self._examples)

    def valid_calls(self, run: Run) -> int:
        """How many end as some test's call does. An exception counts, and ends the case."""
        for position, ending in enumerate(_endings(run)):
            how = run.notes[position][0]
            if ending[1] and (ending not in self._endings or how not in (RETURNED, REFUSED)):
                return position
            if how != RETURNED:
                return position + 1
        return len(run.notes)

    def _learn(self, step: Object, *, is_accepted: bool) -> None:
        examples = self._examples[use_of((), step)]
        states = examples.accepted if is_accepted else examples.refused
        state = {key: value for key, value in step.state.items() if key != RECEIVER}
        if len(states) < _MOST_EXAMPLES and state not in states:
            states.append(state)
            for inner in calls.inside(list(state.values()), calls.is_call):
                self._learn(inner, is_accepted=True)

    def mended(self, case: Case) -> Case:
        """Without the calls that the tests never make, and with arguments like theirs."""
        case = calls.without(
            case, [at for at, step in enumerate(case) if use_of(case, step) not in self._examples]
        )
        return tuple(self._call(step, case) for step in case)

    def _call(self, step: Object, case: Case) -> Object:
        examples = self._examples.get(use_of(case, step))
        state = {key: value for key, value in step.state.items() if key != RECEIVER}
        if examples is None or state in examples.accepted or state in examples.refused:
            return step
        keys = tuple(key for key in state if key in examples.slots)
        values = tuple(self._value(state[key], examples.slots[key], case) for key in keys)
        kept = enforce(examples.rules(keys), values, self._rng) if examples.accepted else None
        receiver = {RECEIVER: step.state[RECEIVER]} if RECEIVER in step.state else {}
        state = dict(zip(keys, kept or values, strict=True))
        # A rule makes a list longer by repeating its items, which may have to differ.
        is_padded = any(
            type(new) is list and len(new) > len(old) and _are_distinct(examples.slots[key][0].seen)
            for key, old, new in zip(keys, values, state.values(), strict=True)
        )
        if kept is None or is_padded or not examples.keeps_order(receiver | state):
            state = self._rng.pick(examples.accepted or examples.refused)
        return Object(step.kind, receiver | state)

    def _value(self, value: Any, slot: Slot, case: Case) -> Any:
        rng, cls = self._rng, type(value)
        kind = (
            (case[value.state] if calls.is_result(value) else value).kind if cls is Object else ""
        )
        shape = next((each for each in slot if (each.kind, each.name) == (cls, kind)), None)
        if shape is None:
            shape = rng.weighted(slot, [len(each.seen) for each in slot])
            value, cls, kind = rng.pick(shape.seen), shape.kind, shape.name
        if calls.is_result(value) or cls is bool or value in shape.seen:
            return value
        if cls in (int, float):
            return _number(value, shape.seen, rng)
        if cls is str:
            # In a lone call, a word that never comes twice is data, and no key or name of a mode.
            seen = tuple(shape.seen[:50])
            is_data = len(case) == 1 and len(set(seen)) == len(seen) >= _USUAL
            return (_word if is_data and "".join(seen).isalpha() else _text)(seen, rng)
        if calls.is_call(value):
            return self._call(value, case)
        if kind == ARRAY:
            like = rng.pick(shape.seen)
            grids = [each.state[0] for each in shape.seen]
            return Object(ARRAY, (_grid(like.state[0], grids, rng), *like.state[1:]))
        if cls in (list, tuple) and _is_grid(shape.seen):
            return _grid(rng.pick(shape.seen), shape.seen, rng)
        if cls in (list, tuple, set, frozenset, dict) and not shape.closed:
            return self._collection(value, shape, case)
        return rng.pick(shape.seen)

    def _collection(self, value: Any, shape: Shape, case: Case) -> Any:
        rng, cls = self._rng, type(value)
        sizes = [len(each) for each in shape.seen]
        is_record = cls is dict and len({frozenset(each) for each in shape.seen}) <= len(sizes) / 2
        if shape.fields is not None or is_record:
            like = rng.pick(shape.seen)
            given = value if cls is dict else dict(enumerate(value))
            parts = {
                key: self._value(given.get(key, old), _field(shape, key), case)
                for key, old in (like.items() if cls is dict else enumerate(like))
            }
            return parts if cls is dict else cls(parts.values())
        if not min(sizes) <= len(value) <= max(sizes) + 2 * (min(sizes) < max(sizes)):
            return rng.pick(shape.seen)
        if cls is dict:
            # A key goes with its own kind of value, and values may name keys, as in a graph.
            keys = [self._value(key, shape.keys, case) for key in value]
            pairs = zip(keys, value.values(), strict=True)
            return {key: self._value(item, _field(shape, key), case) for key, item in pairs}
        items = [self._value(item, shape.items, case) for item in listed(value)]
        if _are_distinct(shape.seen):
            items = list({spelling(item): item for item in items}.values())
        return cls(items) if len(items) >= min(sizes) else rng.pick(shape.seen)


def _are_distinct(seen: list[Any]) -> bool:
    collections = (each for each in seen if type(each) in (list, tuple, set, frozenset))
    return all(len(set(map(spelling, each))) == len(each) for each in collections)


def _usual(values: list[Any]) -> list[Any]:
    """A test that passes None or an empty text often asks about that alone."""
    return [value for value in values if value is not None and value != ""] or values


def _is_grid(seen: list[Any]) -> bool:
    """A board or a matrix: rows that are lists or texts, and in each one are of one length."""
    rows = [row for value in seen for row in value]
    are_rows = all(type(row) in (list, str) for row in rows) and any(len(r) > 1 for r in rows)
    return (
        are_rows and all(len(set(map(len, value))) <= 1 for value in seen) and len(rows) > len(seen)
    )


def _grid(value: Any, seen: list[Any], rng: Rng) -> Any:
    """Few distinct cells are a board's pieces, which may not stand just anywhere."""
    numbers = [leaf for leaf in leaves(seen) if type(leaf) in (int, float)]

    def changed(part: Any) -> Any:
        if type(part) in (list, tuple):
            return type(part)(map(changed, part))
        return (
            type(part)(rng.pick(numbers))
            if type(part) in (int, float) and rng.chance(0.3)
            else part
        )

    return changed(value) if len(set(numbers)) > _MOST_PIECES else value


def _field(shape: Shape, key: Any) -> Slot:
    if shape.fields is not None:
        return shape.fields[key]
    return observe([each[key] for each in shape.seen if key in each], nested=True) or shape.items


def _number(value: Any, seen: list[Any], rng: Rng) -> Any:
    """Within the range of those seen, and with no more decimals. Zero is often a case apart."""
    finite = [each for each in seen if abs(each) < 1e300]
    if len({each for each in finite if each < 0}) < _USUAL:
        finite = [each for each in finite if each > 0]
    if len(set(finite)) < 2:
        return rng.pick(seen)
    if not min(finite) <= value <= max(finite):
        low, high = sorted((rng.pick(finite), rng.pick(finite)))
        value = rng.between(low, high) if type(low) is int else low + (high - low) * rng.random()
    if type(value) is float:
        value = round(value, min(6, max(len(f"{each!r}".partition(".")[2]) for each in finite)))
    return value or rng.pick(seen)


def _text(seen: tuple[str, ...], rng: Rng) -> str:
    """One of them, in which words and numbers give way to others that stood in a like place."""
    tokens = TOKEN.findall(rng.pick(seen))
    words = [token for token in tokens if token.isalnum()]
    is_board = "\n" in tokens and len(set(words)) <= _MOST_PIECES < len(words) / 2
    for _ in range(rng.pick((0, 1, 1, 2, 3)) if tokens and not is_board else 0):
        at = rng.below(len(tokens))
        tokens[at] = rng.pick(_by_place(seen).get(_place(tokens, at)) or [tokens[at]])
    text = "".join(tokens)
    return text if len(text) >= min(map(len, seen)) else rng.pick(seen)


def _word(seen: tuple[str, ...], rng: Rng) -> str:
    """The start of one, and the end of another."""
    first, second = rng.pick(seen), rng.pick(seen)
    return first[: rng.between(1, len(first))] + second[rng.between(0, len(second)) :]


@lru_cache(256)
def _by_place(seen: tuple[str, ...]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for tokens in map(TOKEN.findall, seen):
        for at, token in enumerate(tokens):
            found[_place(tokens, at)].append(token)
    return dict(found)


def _place(tokens: list[str], at: int) -> str:
    """The form of a token and of its neighbours, such as "0-0" or "a A."."""
    near = "".join(tokens[at - 1 : at] or "^") + "\0" + tokens[at] + "\0"
    near += "".join(tokens[at + 1 : at + 2] or "$")
    return re.sub("[0-9]", "0", re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", near)))
