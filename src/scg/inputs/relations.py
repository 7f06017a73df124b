"""Inferred rules that tie one argument to another, such as "n is the length of xs"."""

from collections.abc import Callable
from itertools import permutations
from typing import Any

from scg.inputs.shapes import Arguments

_Says = Callable[[str], bool]  # whether the prompt matches a regular expression
_SIZED = (str, list, tuple)


def relations(names: list[str], examples: list[Arguments], says: _Says) -> list[str]:
    width = min(map(len, examples), default=0)
    if len(examples) < 2:
        return []
    columns = {name: [e[i] for e in examples] for i, name in enumerate(names[:width])}
    sizes = {n: [len(v) for v in c] for n, c in columns.items() if _all_of(c, _SIZED)}
    numbers = {name: column for name, column in columns.items() if _all_of(column, (int,))}
    rules, tied = [], set()
    for a, b in permutations(sizes, 2):
        if names.index(a) < names.index(b) and sizes[a] == sizes[b] and b not in tied:
            texts = isinstance(columns[a][0], str)
            if not texts or len(set(sizes[a])) > 1 or says(r"(same|equal).(length|size)"):
                rules.append(f"{b}: same length as {a}")
                tied.add(b)
        elif len(set(sizes[a])) > 1 and len(examples) > 2 and [n + 1 for n in sizes[a]] == sizes[b]:
            rules.append(f"{a}: length == length of {b} - 1")
    for name, column in numbers.items():
        # Of several lists that fit, the nearest one before the number is the likeliest.
        near = sorted(sizes, key=lambda other: (names.index(name) - names.index(other)) % width)
        bounds = [(fit, other) for other in near if (fit := _bound(column, sizes[other], says))]
        if bounds:
            bound, other = min(bounds, key=lambda found: found[0].startswith("<"))
            rules.append(f"{name}: {bound.format(other)}")
            if not bound.startswith("<"):
                tied.add(name)
    enough = len(examples) >= (2 if says(r"\brange\b|\bbetween\b") else 3)
    for a, b in permutations(numbers, 2):
        pairs = list(zip(numbers[a], numbers[b], strict=True))
        beside = len(numbers) == 2 or len(examples) >= 6 or abs(names.index(a) - names.index(b)) < 2
        ordered = all(x <= y for x, y in pairs) and any(x < y for x, y in pairs)
        if enough and beside and ordered and not tied & {a, b}:
            rules.append(f"{a}: <= {b}")
    return rules


def _bound(numbers: list[int], sizes: list[int], says: _Says) -> str | None:
    gaps = {size - number for number, size in zip(numbers, sizes, strict=True)}
    if gaps == {0}:
        return "length of {}"
    if gaps == {1} and (len(numbers) > 2 or len(set(sizes)) > 1):
        return "length of {} - 1"
    positional = says(r"index|indices|position|\b[kmn]\W?th\b|\b[kn]\b|column|rotat")
    if min(gaps) < 0 or min(numbers) < 0 or len(numbers) < (2 if positional else 5):
        return None
    from_zero = min(numbers) == 0 or says("index")
    return "< length of {}" if min(gaps) > 0 and from_zero else "<= length of {}"


def _all_of(values: list[Any], kinds: tuple[type, ...]) -> bool:
    return all(type(value) in kinds for value in values)
