"""EvalPlus's further inputs, from its release files and from the Hugging Face hub's rows."""

import ast
import math
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from scg.errors import Unusable
from scg.source.asserts import calls
from scg.source.syntax import NOT_LITERAL, expression, literal

_WANTED = re.compile(r"^(?:inputs = .*| +assertion\(.*\))$", re.MULTILINE)
_NAMED = {"inf": math.inf, "nan": math.nan}


class _Constants(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_NAMED[node.id]) if node.id in _NAMED else node


def without_results(test: object) -> str:
    """Just the inputs and the assertions. A result may be a longer number than Python parses."""
    lines = _WANTED.findall(test) if isinstance(test, str) else []
    return "\n".join(map(str.strip, lines))


def listed_inputs(test: ast.Module) -> list[tuple[Any, ...]]:
    """The arguments of each call."""
    for node in test.body:
        match node:
            case ast.Assign(targets=[ast.Name(id="inputs")], value=value):
                with suppress(RecursionError):
                    rows = literal(_Constants().visit(value))
                    if isinstance(rows, list) and all(type(row) in (list, tuple) for row in rows):
                        return [tuple(row) for row in rows]
                raise Unusable("the `inputs` in its `test` cannot be read as lists of values")
    return []


def listed_tolerance(test: ast.Module) -> float:
    stated = (literal(call.args[-1]) for call in calls(test, ["assertion"]) if call.args[2:])
    return max((each for each in stated if isinstance(each, float) and each < 1), default=0.0)


_SEQUENCES = (list, tuple, set)
_NUMBERS = (int, float, complex)


class Shapes:
    def __init__(
        self, tests: Iterable[ast.Module], names: Collection[str], base: list[list[Any]]
    ) -> None:
        shown = [
            [literal(arg) for arg in call.args] for tree in tests for call in calls(tree, names)
        ]
        width = max(map(len, shown), default=0)
        self._models = [
            [value for value in _column(shown, index) if value is not NOT_LITERAL]
            for index in range(width)
        ]
        # Text among numbers may be a test of its own. It stands for a number only if the base
        # inputs, which repeat the asserts, have text where the asserts have none.
        self._spelled = [
            _holds(_column(base, index), (str,)) and not _holds(models, (str,))
            for index, models in enumerate(self._models)
        ]
        self._lossy = [
            spelled or _holds(models, (tuple, set, dict))
            for spelled, models in zip(self._spelled, self._models, strict=True)
        ]

    def restore(self, arguments: list[Any]) -> tuple[Any, ...]:
        return tuple(
            _restore(value, self._models[index], self._spelled[index])
            if index < len(self._models) and self._lossy[index]
            else value
            for index, value in enumerate(arguments)
        )


def _column(rows: Iterable[Any], index: int) -> list[Any]:
    return [row[index] for row in rows if index < len(row)]


def _holds(values: Iterable[Any], kinds: tuple[type, ...]) -> bool:
    return any(
        isinstance(value, kinds)
        or (isinstance(value, _SEQUENCES) and _holds(value, kinds))
        or (isinstance(value, dict) and _holds(value.values(), kinds))
        for value in values
    )


def _restore(value: Any, models: list[Any], spelled: bool) -> Any:
    """Reshape `value` after `models`, the values that the asserts have in its place."""
    if isinstance(value, list):
        return _sequence(value, [m for m in models if isinstance(m, _SEQUENCES)], spelled)
    if isinstance(value, dict):
        return _mapping(value, [m for m in models if isinstance(m, dict)], spelled)
    if spelled and isinstance(value, str) and any(isinstance(m, _NUMBERS) for m in models):
        for kind in _NUMBERS:
            try:
                return kind(value)
            except ValueError:
                continue
    return value


def _sequence(value: list[Any], models: list[Any], spelled: bool) -> Any:
    if not models:
        return value
    pooled = [item for model in models for item in model]
    # Where every model is as long as the value, it is a record, and each place has its own type.
    is_record = all(len(m) == len(value) and not isinstance(m, set) for m in models)
    items = [
        _restore(item, _column(models, index) if is_record else pooled, spelled)
        for index, item in enumerate(value)
    ]
    kinds = {type(model) for model in models}
    if list in kinds:
        return items
    try:
        return tuple(items) if tuple in kinds else set(items)
    except TypeError:
        return items


def _mapping(value: dict[str, Any], models: list[dict[Any, Any]], spelled: bool) -> Any:
    keys = {key for model in models for key in model}
    kinds = {type(key) for key in keys}
    pooled = [item for model in models for item in model.values()]
    restored = {}
    for text, item in value.items():
        key = text
        if kinds - {str}:
            read = literal(expression({"true": "True", "false": "False"}.get(text, text)))
            fits = type(read) in kinds and not _holds([read], (list, set, dict))
            # Where the asserts have keys of both sorts, only the very keys they show are changed.
            if fits and (str not in kinds or (read in keys and text not in keys)):
                key = read
        own = [model[key] for model in models if key in model]
        restored[key] = _restore(item, own or pooled, spelled)
    return restored
