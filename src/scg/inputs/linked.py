"""Linked lists and trees as inputs. Rules and mutations see each as the list of its values.

A tree's values are listed from left to right, so that "sorted" makes it a search tree.
"""

from collections.abc import Iterator
from typing import Any

from scg.inputs.rng import Rng
from scg.values.nodes import LINKED_LIST, TREE, TreeNode, binary_tree, tree_levels
from scg.values.objects import Object

KINDS = (LINKED_LIST, TREE)
VALUES = "values"


def is_linked(value: Any) -> bool:
    return type(value) is Object and value.kind in KINDS


def values_of(linked: Object) -> list[Any]:
    if linked.kind == TREE:
        return _in_order(linked)[0]
    values: list[Any] = linked.state[0] if type(linked.state) is tuple else linked.state
    return values


def with_values(linked: Object, values: list[Any]) -> Object:
    """The same form, as far as the number of values allows."""
    if linked.kind == TREE:
        depths = _in_order(linked)[1] or [0]
        return _tree(values, [depths[i % len(depths)] for i in range(len(values))])
    if type(linked.state) is tuple and values:
        return Object(LINKED_LIST, (values, linked.state[1] % len(values)))
    return Object(LINKED_LIST, values)


def reformed(linked: Object, values: list[Any], rng: Rng) -> Object:
    """These values in a new form. A list has a cycle only if `linked` has one."""
    count = len(values)
    if linked.kind == LINKED_LIST:
        cyclic = type(linked.state) is tuple and values
        return Object(LINKED_LIST, (values, rng.below(count)) if cyclic else values)
    match rng.below(8):
        case 0:  # a chain
            lean = rng.pick((1, -1))
            return _tree(values, [lean * i for i in range(count)])
        case 1:  # complete
            return with_values(Object(TREE, [0] * count), values)
        case 2 if count:  # its own mirror image
            half = [1 + rng.random() for _ in range(count // 2)]
            left = values[: count // 2]
            right = left[::-1] if rng.chance(0.7) else values[count - len(left) :]
            return _tree([*left, values[count // 2], *right], [*half, 0, *half[::-1]])
    return _tree(values, [rng.random() for _ in range(count)])


def smaller_trees(linked: Object) -> Iterator[Object]:
    """Each of the root's subtrees, and the tree without one subtree."""
    if linked.kind != TREE or not linked.state:
        return
    root = binary_tree(linked.state)
    yield from (Object(TREE, tree_levels(child)) for child in (root.left, root.right))
    nodes = [root]
    for node in nodes:
        for side in ("left", "right"):
            if child := getattr(node, side):
                nodes.append(child)
                setattr(node, side, None)
                yield Object(TREE, tree_levels(root))
                setattr(node, side, child)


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


def _tree(values: list[Any], depths: list[Any]) -> Object:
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
