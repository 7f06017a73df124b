"""Changing an input's scalars, while its structure stays as it is."""

from typing import Any

from scg.inputs.linked import is_linked, values_of, with_values
from scg.inputs.numbers import exact
from scg.inputs.rng import Rng
from scg.inputs.shapes import SEQUENCES, Arguments, leaves, listed
from scg.values.objects import Object


def _map_leaves(value: Any, change: Any) -> Any:
    """A copy of the value with `change` applied to each scalar, keys aside."""
    kind = type(value)
    if kind in SEQUENCES:
        return kind([_map_leaves(item, change) for item in listed(value)])
    if kind is dict:
        return {key: _map_leaves(item, change) for key, item in value.items()}
    if kind is Object and is_linked(value):
        return with_values(value, _map_leaves(values_of(value), change))
    if kind is Object and type(value.state) is dict:
        return Object(value.kind, _map_leaves(value.state, change))
    return change(value)


def with_exact_floats(arguments: Arguments) -> Arguments:
    snapped: Arguments = _map_leaves(arguments, lambda v: exact(v) if type(v) is float else v)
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

    moved: Arguments = _map_leaves(arguments, change)
    return moved
