"""The parts of a case at any depth, each with the path by which it can be replaced."""

from collections.abc import Iterator
from typing import Any

from scg.cases import calls
from scg.values.objects import ARRAY, Object

Path = tuple[Any, ...]
_KEY = object()  # in a path, before a key of a dict that is itself meant


def parts(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    yield path, value
    cls = type(value)
    if cls is list or cls is tuple:
        for position, item in enumerate(value):
            yield from parts(item, (*path, position))
    elif cls is dict:
        for key, item in value.items():
            yield (*path, _KEY, key), key
            yield from parts(item, (*path, key))
    elif cls is Object and value.kind == calls.FILE:
        yield (*path, "text"), value.state["text"]
    elif cls is Object and value.kind == ARRAY:
        yield from parts(value.state[0], (*path, 0))
    elif cls is Object and (calls.is_call(value) or value.kind == calls.FOLDER):
        for key, item in value.state.items():
            yield from parts(item, (*path, key))


def replaced(value: Any, path: Path, new: Any) -> Any:
    """A copy of the value, in which `new` stands at the path."""
    if not path:
        return new
    if type(value) is Object:
        return Object(value.kind, replaced(value.state, path, new))
    if path[0] is _KEY:
        return {replaced(k, path[2:], new) if k == path[1] else k: v for k, v in value.items()}
    copy = dict(value) if type(value) is dict else list(value)
    copy[path[0]] = replaced(value[path[0]], path[1:], new)
    return type(value)(copy)


def scalars(value: Any) -> list[tuple[Path, Any]]:
    return [(path, part) for path, part in parts(value) if type(part) in (int, float, str, bytes)]
