"""Runs in the sandbox, for tests whose expected value went through JSON."""

from math import isclose
from typing import Any

from scg.values.nodes import flatten


def as_json(value: Any) -> Any:
    """Tuples become lists, keys become text, and nodes become the lists that stand for them."""
    if isinstance(value, list | tuple):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        spelt = {"True": "true", "False": "false", "None": "null"}
        keys = (key if isinstance(key, str) else spelt.get(str(key), str(key)) for key in value)
        return dict(zip(keys, map(as_json, value.values()), strict=True))
    flat = flatten(value)
    return value if flat is None else flat[1]


def matches(got: Any, expected: Any, tolerance: float, *, any_order: bool, nodes: bool) -> bool:
    def same(a: Any, b: Any) -> bool:
        if nodes and (a is None or b is None):
            return a in (None, []) and b in (None, [])
        if isinstance(a, list) and isinstance(b, list):
            return len(a) == len(b) and all(map(same, a, b))
        if isinstance(a, dict) and isinstance(b, dict):
            return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
        if (
            isinstance(a, int | float)
            and isinstance(b, int | float)
            and float in (type(a), type(b))
        ):
            return a == b or (a != a and b != b) or isclose(a, b, rel_tol=1e-7, abs_tol=tolerance)
        return bool(a == b)

    got, expected = as_json(got), as_json(expected)
    if any_order and isinstance(got, list) and isinstance(expected, list):
        return same(sorted(got, key=repr), sorted(expected, key=repr))
    return same(got, expected)
