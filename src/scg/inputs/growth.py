"""Arguments as large as the rules allow, in the patterns that make slow code slow."""

import math
import re
from typing import Any, Literal, get_args

from scg.inputs.rules import Rule, enforce
from scg.inputs.shapes import Shape, Slot, places
from scg.inputs.signature import Signature
from scg.values.nodes import TREE
from scg.values.objects import Object
from scg.values.parts import LINKED, VALUES, Arguments, tree_of
from scg.values.rng import Rng

# How the items are spread: over their whole range, over two values, all at the top, or in order.
Pattern = Literal["wide", "few", "top", "ascending"]
PATTERNS: tuple[Pattern, ...] = get_args(Pattern)
_MOST_ITEMS = 200_000  # in one argument
_SMALL = 100  # a limit that is never scaled down

_TIED = r"length [<=>]=? \D|same length"  # to another argument
_BOUND = re.compile(r"(.+): (length )?(<=?|>=?|==) (-?\d+)")


class Growth:
    def __init__(self, signature: Signature, rules: list[Rule], rng: Rng) -> None:
        self._signature, self._rules, self._rng = signature, rules, rng
        self._lows: dict[tuple[str, bool], int] = {}  # by place, and whether it is a length
        self._highs: dict[tuple[str, bool], int] = {}
        for found in filter(None, (_BOUND.fullmatch(rule.text) for rule in rules)):
            place, order, bound = (found[1], bool(found[2])), found[3], int(found[4])
            if order[0] != "<":
                self._lows[place] = bound + (order == ">")
            if order[0] != ">":
                self._highs[place] = bound - (order == "<")
        self._pattern: Pattern = "wide"
        self._conditions = [rule.text.partition(": ")[::2] for rule in rules]

    @property
    def has_limits(self) -> bool:
        return any(self._lows.get(place) != high for place, high in self._highs.items())

    @property
    def limits_every_number(self) -> bool:
        slots = zip(self._signature.names, self._signature.slots, strict=True)
        found = (place for name, slot in slots for place in places(slot, (), name))
        numbers = [label for _, label, shape in found if shape.kind is int and not shape.closed]
        return self.has_limits and all(self._has(label, "<|==|one of") for label in numbers)

    @property
    def number_limits(self) -> dict[int, int]:
        """The most that each integer argument may be, by its position."""
        highs = (self._highs.get((name, False)) for name in self._signature.names)
        return {at: high for at, high in enumerate(highs) if high is not None}

    def grown(
        self, like: Arguments, pattern: Pattern, share: float, unstated: tuple[int, int]
    ) -> Arguments | None:
        """With this share of the largest sizes. None if the rules could not be kept.

        `unstated` is the length, and the number, for an argument that has no limit; at 0 it stays
        as in `like`.
        """
        self._pattern, self._share, self._unstated = pattern, share, unstated
        items = int(_MOST_ITEMS * share)
        made = []
        # Mending makes each collection as long as what it is tied to, so those must stay in bounds.
        ties = [(place, text) for place, text in self._conditions if re.match(_TIED, text)]
        self._sizes = {name for _, text in ties for name in re.findall(r"\w+", text)}
        is_grid = any("[" in place for place, _ in ties) or any(
            text == "square" for _, text in self._conditions
        )
        self._longest = math.isqrt(items) if is_grid else items
        for name, slot, old in zip(
            self._signature.names, self._signature.slots, like, strict=False
        ):
            if type(old) is int:
                made.append(self._number(name, old, items))
            elif (name, True) in self._highs or self._has(name, _TIED) or unstated[0]:
                own = [shape for shape in slot if shape.kind is type(old)]
                made.append(self._values(own or slot, name, 1, items, old)[0])
            else:
                made.append(old)
        return enforce(self._rules, tuple(made), self._rng)

    def _number(self, name: str, old: int, items: int) -> int:
        high = self._highs.get((name, False))
        longest = self._longest if name in self._sizes else math.inf
        if high is None:
            return int(min(self._unstated[1] or old, longest))
        high = int(min(high, longest))
        low = self._lows.get((name, False), min(0, high))
        high = max(low, high if self._share == 1 else min(self._scaled(high), items))
        if self._pattern == "few":  # a window or a count is costliest well inside its range
            high = max(low, min(high, items) // 4)
        return high if self._pattern == "top" else self._rng.between((low + high) // 2, high)

    def _values(self, slot: Slot, label: str, count: int, items: int, old: Any = None) -> list[Any]:
        """`count` values for one place, each with at most `items` scalars."""
        shape, rng = slot[0] if slot else Shape(int), self._rng
        if shape.kind is int and not shape.closed:
            return self._integers(shape, label, count)
        is_long = self._highs.get((label, True), 0) >= _SMALL
        is_free = not (
            shape.closed or self._has(label, "one of|words" if is_long else "one of|words|pattern")
        )
        if shape.kind is str and is_free:
            # A short word may have a form, such as a time's, that only those seen surely keep.
            longest = max(map(len, shape.seen), default=0)
            if is_long or "[" in label or self._highs.get((label, True), math.inf) > longest:
                return self._texts(shape, label, count, items)
        if shape.name in LINKED and shape.fields:
            rows = self._values(shape.fields[VALUES], f"{label}.{VALUES}", count, items // 20)
            if shape.name == TREE:
                return [tree_of(row, [rng.random() for _ in row]) for row in rows]
            return [Object(shape.name, row) for row in rows]
        if shape.kind in (list, tuple) and is_free:
            return [shape.kind(row) for row in self._rows(shape, label, count, items)]
        seen = [old] if old is not None else shape.seen or [shape.kind()]
        return [rng.pick(seen) for _ in range(count)]

    def _rows(self, shape: Shape, label: str, count: int, items: int) -> list[Any]:
        if shape.fields is not None:
            slots = list(shape.fields.values())
        elif (label, True) in self._lows and self._lows[label, True] == self._length(
            shape, label, 9
        ):
            slots = [shape.items] * self._lows[label, True]
        else:
            inner = shape.items[0] if shape.items else Shape(int)
            widest = 1
            if inner.kind in (list, tuple, str):
                widest = self._length(inner, f"{label}[*]", items)
            # Where both may be long, as in a grid, the room is shared.
            length = self._length(shape, label, max(items // widest, math.isqrt(items)))
            flat = self._values(shape.items, f"{label}[*]", count * length, items // length)
            return [flat[i : i + length] for i in range(0, len(flat), length)]
        columns = [self._values(s, f"{label}[{at}]", count, 9) for at, s in enumerate(slots)]
        return list(zip(*columns, strict=True)) or [()] * count

    def _length(self, shape: Shape, label: str, items: int) -> int:
        seen = max(map(len, shape.seen), default=3)
        usual = seen if "[" in label else max(seen, self._unstated[0])
        if self._has(label, _TIED):  # mending cuts it to size
            usual = max(
                [usual, *(high for place, high in self._highs.items() if place[0] in self._sizes)]
            )
        return max(
            1, min(self._scaled(self._highs.get((label, True), usual)), items, self._longest)
        )

    def _integers(self, shape: Shape, label: str, count: int) -> list[int]:
        rng, every = self._rng, (re.sub(r"\[\d+\]$", "[*]", label), False)
        seen = shape.seen or [0, 100]
        low = self._lows.get((label, False), self._lows.get(every, min(seen)))
        is_tied = self._has(label, "<") or self._has(label.removesuffix("[*]"), "unique")
        usual = max(*seen, 2 * count if is_tied else 0)
        high = max(low, self._highs.get((label, False), self._highs.get(every, usual)))
        if self._pattern == "top":
            return [high] * count
        if self._pattern == "few":
            low = min(max(low, 0), high)
            high = min(high, low + 1)
        span, random = high - low + 1, rng.random
        drawn = [low + int(random() * span) for _ in range(count)]
        return sorted(drawn) if self._pattern == "ascending" else drawn

    def _texts(self, shape: Shape, label: str, count: int, items: int) -> list[str]:
        letters = sorted(set("".join(shape.seen))) or [*"abcdefghij"]
        letters = letters[: {"few": 2, "top": 1}.get(self._pattern)]
        length, random, kinds = self._length(shape, label, items), self._rng.random, len(letters)
        texts = [[letters[int(random() * kinds)] for _ in range(length)] for _ in range(count)]
        return ["".join(sorted(text) if self._pattern == "ascending" else text) for text in texts]

    def _scaled(self, limit: int) -> int:
        return max(min(limit, _SMALL), int(limit * self._share))

    def _has(self, label: str, condition: str) -> bool:
        return any(place == label and re.match(condition, text) for place, text in self._conditions)
