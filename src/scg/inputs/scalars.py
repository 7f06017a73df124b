"""Changing an input's scalars, while its structure stays as it is."""

from typing import Any

from scg.inputs.numbers import exact
from scg.values.parts import (
    Arguments,
    leaves,
    map_leaves,
)
from scg.values.rng import Rng


def with_exact_floats(arguments: Arguments) -> Arguments:
    snapped: Arguments = map_leaves(arguments, lambda v: exact(v) if type(v) is float else v)
    return snapped


def toward(arguments: Arguments, left: Any, right: Any, rng: Rng) -> Arguments:
    """Change one scalar so that a comparison that met `left` and `right` may find them equal."""
    if rng.chance(0.5):
        left, right = right, left
    kinds = (str,) if type(left) is str else (int, float)
    options = [leaf for leaf in leaves(arguments) if type(leaf) in kinds]
    direct = [leaf for leaf in options if (left in leaf if kinds == (str,) else leaf == left)]
    if not options:
        return arguments
    chosen = rng.pick(direct or options)
    if kinds == (str,):
        new = chosen.replace(left, right, 1) if direct else right
    else:
        new = type(chosen)(chosen + right - left + rng.pick((0, 0, 0, 1, -1)))
    return with_leaf(arguments, chosen, new)


def with_leaf(arguments: Arguments, old: Any, new: Any) -> Arguments:
    """The input with the first scalar that is `old` replaced."""
    pending = [new]

    def change(leaf: Any) -> Any:
        return pending.pop() if pending and type(leaf) is type(old) and leaf == old else leaf

    moved: Arguments = map_leaves(arguments, change)
    return moved
