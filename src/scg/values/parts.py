"""The parts of a value: its items, its scalars, and what stands at a path in it.

A linked list or a tree has one part, the list of its values. A tree's are listed from left to
right, so that a sorted list makes it a search tree.
"""

from typing import Any

from scg.values.encoding import encode
from scg.values.nodes import LINKED_LIST, TREE, TreeNode, binary_tree, tree_levels
from scg.values.objects import Object

Arguments = tuple[Any, ...]
Step = Any  # ITEMS, KEYS, or the position or key of a field
Path = tuple[Step, ...]
ITEMS, KEYS, VALUES = ("items",), ("keys",), "values"
SEQUENCES = (list, tuple, set, frozenset)
LINKED = (LINKED_LIST, TREE)
_COMMON_SCALARS = (int, str, float)


def listed(value: Any) -> list[Any]:
    """A collection's items, in an order that does not depend on hashing."""
    return sorted(value, key=spelling) if isinstance(value, set | frozenset) else list(value)


def spelling(value: Any) -> str:
    """The `repr`, unless that differs from process to process, as a set of texts does."""
    text = repr(value)
    return repr(encode(value)) if "{" in text and _has_salted_order(value) else text


def _has_salted_order(value: Any) -> bool:
    kind = type(value)
    if kind in (set, frozenset):
        return any(type(leaf) not in (int, float, bool) for leaf in leaves(value))
    if kind is Object:
        return _has_salted_order(value.state)
    parts = value.items() if kind is dict else value if kind in SEQUENCES else ()
    return any(map(_has_salted_order, parts))


def select(value: Any, path: Path) -> list[Any]:
    """The values at a path."""
    found = [value]
    if path and type(value) is tuple and type(path[0]) is int:  # the usual start: an argument
        found, path = [*value[path[0] : path[0] + 1]], path[1:]
    for step in path:
        inner: list[Any] = []
        for outer in found:
            holder = outer
            if type(outer) is Object:
                holder = {VALUES: values_of(outer)} if is_linked(outer) else outer.state
            kind = type(holder)
            if step is ITEMS:
                inner += holder.values() if kind is dict else holder if kind in SEQUENCES else ()
            elif step is KEYS:
                inner += holder if kind is dict else ()
            elif _has(holder, step):
                inner.append(holder[step])
        found = inner
    return found


def update(value: Any, path: Path, change: Any) -> Any:
    """A copy of the value, with `change` applied to all that stands at the path."""
    if not path:
        return change(value)
    step, rest, kind = path[0], path[1:], type(value)
    if kind is Object:
        if step == VALUES and is_linked(value):
            return with_values(value, update(values_of(value), rest, change))
        return Object(value.kind, update(value.state, path, change))
    if step is ITEMS and kind in SEQUENCES:
        return kind([update(item, rest, change) for item in listed(value)])
    if step is ITEMS and kind is dict:
        return {key: update(item, rest, change) for key, item in value.items()}
    if step is KEYS and kind is dict:
        return {update(key, rest, change): item for key, item in value.items()}
    if not _has(value, step):
        return value
    copy: Any = dict(value) if kind is dict else list(value)
    copy[step] = update(value[step], rest, change)
    return kind(copy)


def _has(holder: Any, step: Step) -> bool:
    if type(holder) is dict:
        return step in holder
    return type(holder) in (list, tuple) and type(step) is int and step < len(holder)


def leaves(value: Any) -> list[Any]:
    """The numbers, strings and other scalars in a value."""
    kind = type(value)
    if kind is Object:
        return leaves(values_of(value) if is_linked(value) else value.state)
    if kind is dict:
        return [*value, *leaves(list(value.values()))]
    if kind not in SEQUENCES:
        return [value]
    found: list[Any] = []
    for item in value if kind is list or kind is tuple else listed(value):
        if type(item) in _COMMON_SCALARS:
            found.append(item)
        else:
            found += leaves(item)
    return found


def map_leaves(value: Any, change: Any) -> Any:
    """A copy of the value with `change` applied to each scalar, keys aside."""
    kind = type(value)
    if kind in SEQUENCES:
        return kind([map_leaves(item, change) for item in listed(value)])
    if kind is dict:
        return {key: map_leaves(item, change) for key, item in value.items()}
    if kind is Object and is_linked(value):
        return with_values(value, map_leaves(values_of(value), change))
    if kind is Object and type(value.state) is dict:
        return Object(value.kind, map_leaves(value.state, change))
    return change(value)


def is_linked(value: Any) -> bool:
    return type(value) is Object and value.kind in LINKED


def values_of(linked: Object) -> list[Any]:
    if linked.kind == TREE:
        return _in_order(linked)[0]
    values: list[Any] = linked.state[0] if type(linked.state) is tuple else linked.state
    return values


def with_values(linked: Object, values: list[Any]) -> Object:
    """The same form, as far as the number of values allows."""
    if linked.kind == TREE:
        depths = _in_order(linked)[1] or [0]
        return tree_of(values, [depths[i % len(depths)] for i in range(len(values))])
    if type(linked.state) is tuple and values:
        return Object(LINKED_LIST, (values, linked.state[1] % len(values)))
    return Object(LINKED_LIST, values)


def _in_order(tree: Object) -> tuple[list[Any], list[int]]:
    """The values from left to right, and the depth of each."""
    values, depths = [], []
    pending: list[tuple[Any, int]] = []
    node, depth = binary_tree(tree.state), 0
    while node or pending:
        if node:
            pending.append((node, depth))
            node, depth = node.left, depth + 1
        else:
            node, depth = pending.pop()
            values.append(node.val)
            depths.append(depth)
            node, depth = node.right, depth + 1
    return values, depths


def tree_of(values: list[Any], depths: list[Any]) -> Object:
    """The tree with these values from left to right, in which a lesser depth is nearer the root."""
    edge: list[tuple[TreeNode, Any]] = []  # from the root to the rightmost node
    for value, depth in zip(values, depths, strict=True):
        node = TreeNode(value)
        while edge and edge[-1][1] > depth:
            node.left = edge.pop()[0]
        if edge:
            edge[-1][0].right = node
        edge.append((node, depth))
    return Object(TREE, tree_levels(edge[0][0]) if edge else [])
