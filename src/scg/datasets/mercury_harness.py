"""Runs in the sandbox: a Mercury row's own functions, as a test, a checker and a generator."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from scg.values.encoding import decode_with, encode
from scg.values.nodes import flatten
from scg.values.objects import revive

Function = Callable[..., Any]


def passes(
    method: Function, convert: Function, evaluate: Function, reads: str, case: tuple[Any, Any]
) -> bool:
    inputs, expected = convert(case)
    outputs = method(*inputs)
    return bool(evaluate(inputs, None if reads == "first" else outputs, expected))


def accepts(evaluate: Function, reads: str, arguments: Any, output: Any, expected: Any) -> bool:
    """Whether `evaluate` takes an output, given the reference's.

    It wants the expected value as the row's tests write it, which a row does not describe. So that
    is the first form of the reference's result against which the reference itself passes.
    """
    for form in _forms(*_after(reads, arguments, expected)):
        try:
            usable = evaluate(*_copy((*_after(reads, arguments, expected), form)))
        except Exception:
            continue
        if usable:
            with suppress(Exception):  # an output of the wrong type is a wrong answer
                return bool(evaluate(*_copy((*_after(reads, arguments, output), form))))
            return False
    return False


def arguments_of(made: Any, convert: Function, count: int) -> tuple[Any, ...]:
    """The arguments for what `generate_test_case` returned."""
    inputs = _plain([made] if count == 1 else made)
    return tuple(convert((inputs, None))[0])


def _after(reads: str, arguments: Any, outcome: Any) -> tuple[list[Any], Any]:
    """The arguments after the call and its result, from the outcome that scg keeps."""
    if reads == "first":
        return [outcome, *arguments[1:]], None
    return (list(outcome[1]), outcome[0]) if reads == "arguments" else (list(arguments), outcome)


def _forms(inputs: list[Any], result: Any) -> Iterator[Any]:
    first = inputs[0] if inputs else None
    for value in (first, result) if result is None else (result, first):
        yield from (_plain(value), value, _plain(value, empty=[]))
    if type(result) is int and isinstance(first, list):
        yield first[:result]  # the method moved that many items to the front


def _plain(value: Any, empty: Any = None) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item, empty) for item in value]
    flat = flatten(value)
    return flat[1] if flat else empty if value is None else value


def _copy(value: Any) -> Any:
    """`evaluate` may sort what it is given, and `deepcopy` fails on a long list of nodes."""
    scope = {"__name__": __name__}
    return decode_with(encode(value), lambda kind, state: revive(kind, state, scope))
