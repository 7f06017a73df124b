"""Check what callers pass in. A coerced bad value would give a guarantee about something else."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, TypeAlias

from scg.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Floats: TypeAlias = "NDArray[np.float64]"
Flags: TypeAlias = "NDArray[np.bool_]"
Integers: TypeAlias = "NDArray[np.int64]"

# A usual value of each parameter. The rest are chances of an error, which are small.
_EXAMPLES = {"confidence": 0.9, "min_pass_rate": 0.95, "max_risk": 0.2, "at_cap": 0.4}


def probability(name: str, value: object, *, allow_zero: bool = False) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if 0 < number < 1 or (allow_zero and number == 0):
            return number
    lowest = "at least 0" if allow_zero else "above 0"
    usual = _EXAMPLES.get(name, 0.01)
    raise InputError(
        f"{name} is {value!r}. Give a number {lowest} and below 1, such as {usual} for {usual:.0%}."
    )


def count(name: str, value: object, *, least: int, most: int = 2**63) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and least <= int(value) <= most:
        return int(value)
    span = f"{least} or more" if most == 2**63 else f"{least} to {most:,}"
    raise InputError(f"{name} is {value!r}. Give a whole number, {span}.")


def one_of(name: str, value: str, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Use {' or '.join(map(repr, choices))}.")
    return value


def known_method(method: str) -> str:
    if method not in ("default", "paper"):
        raise InputError(f"There is no method {method!r}. Use 'default' or 'paper'.")
    return method


def finite_numbers(name: str, values: Iterable[float]) -> Floats:
    import numpy as np

    advice = "Give a finite number for every problem."
    array = _column(name, values, advice)
    _require(name, array, np.isfinite(array), advice)
    return array


def fractions(name: str, values: Iterable[float]) -> Floats:
    advice = "Give a number from 0 to 1 for every problem."
    array = _column(name, values, advice)
    _require(name, array, (array >= 0) & (array <= 1), advice)
    return array


def flags(name: str, values: Iterable[bool]) -> Flags:
    advice = "Give True or False (or 1 or 0) for every problem."
    array = _column(name, values, advice)
    _require(name, array, (array == 0) | (array == 1), advice)
    return array.astype(bool)


def same_length(**columns: NDArray[Any]) -> None:
    if len({len(column) for column in columns.values()}) > 1:
        sizes = ", ".join(f"{name} has {len(column)}" for name, column in columns.items())
        raise InputError(f"The lengths differ: {sizes}. Give one of each for every problem.")


def _column(name: str, values: Iterable[float], advice: str) -> Floats:
    import numpy as np

    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "biuf":
        array = values.astype(np.float64)
    else:
        try:
            iterator = iter(values)
        except TypeError:
            raise InputError(f"{name} is {values!r}, not a sequence. {advice}") from None
        items = list(iterator)
        for index, item in enumerate(items):
            # NumPy would read "0.5" as a number and None as NaN.
            if not isinstance(item, (float, int, Real, np.bool_)):
                raise InputError(f"{name}[{index}] is {item!r}. {advice}")
        try:
            array = np.array(items, dtype=np.float64)
        except OverflowError:
            raise InputError(f"{name} holds a number too large for a float. {advice}") from None
    if len(array) == 0:
        raise InputError(f"{name} is empty. Give at least one problem.")
    return array


def _require(name: str, array: Floats, good: Flags, advice: str) -> None:
    if not good.all():
        index = int(good.argmin())
        raise InputError(f"{name}[{index}] is {array[index]:g}. {advice}")
