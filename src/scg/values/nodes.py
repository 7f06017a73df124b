"""LeetCode's linked lists and binary trees, and the flat lists that it writes them as.

Nothing here recurses, so a list or a tree may be of any depth.
"""

from collections.abc import Iterable
from typing import Any

LINKED_LIST = "scg.list"  # state: the values; with a cycle, (values, where the last node points)
TREE = "scg.tree"  # state: the values level by level, with None for a missing child

# The instances of a module that has this mark are read as nodes. A plain function's own classes
# are not: stored gates compare them field by field.
__linked__ = True

# Gives a program that is no class the nodes that a method has.
NODES_IMPORT = "from scg.values.nodes import ListNode, TreeNode, binary_tree, linked_list"

_MOST_NODES = 1_000_000


class ListNode:
    def __init__(self, val: Any = 0, next: Any = None) -> None:
        self.val = val
        self.next = next


class TreeNode:
    def __init__(self, val: Any = 0, left: Any = None, right: Any = None) -> None:
        self.val = val
        self.left = left
        self.right = right


def linked_list(values: Iterable[Any] | None, cycle: int = -1, cls: Any = ListNode) -> Any:
    """The head, or None. With `cycle`, the last node points to the one at that position."""
    nodes = [cls(value) for value in values or ()]
    last = nodes[cycle] if 0 <= cycle < len(nodes) else None
    for node, following in zip(nodes, [*nodes[1:], last], strict=False):
        node.next = following
    return nodes[0] if nodes else None


def binary_tree(levels: Iterable[Any] | None, cls: Any = TreeNode) -> Any:
    """The root, or None."""
    nodes = [None if value is None else cls(value) for value in levels or ()]
    children = iter(nodes[1:])
    for node in nodes:
        if node is not None:
            node.left, node.right = next(children, None), next(children, None)
    return nodes[0] if nodes else None


def list_values(head: Any) -> tuple[list[Any], int]:
    """The values, and the position to which the last node points; -1 if there is no cycle."""
    values: list[Any] = []
    seen: dict[int, int] = {}
    while head is not None and id(head) not in seen:
        seen[id(head)] = len(values)
        values.append(head.val)
        head = head.next
    return values, -1 if head is None else seen[id(head)]


def tree_levels(root: Any) -> list[Any]:
    """Raises ValueError if there is no end to them. A subtree may stand in several places."""
    nodes, seen, checked = [root], set(), False
    for node in nodes:
        if node is None:
            continue
        if id(node) in seen and not checked:
            checked = True
            if _has_cycle(root):
                raise ValueError("a cycle")
        if len(nodes) > 2 * _MOST_NODES:
            raise ValueError(f"over {_MOST_NODES:,} nodes")
        seen.add(id(node))
        nodes += (node.left, node.right)
    while nodes and nodes[-1] is None:
        nodes.pop()
    return [None if node is None else node.val for node in nodes]


def _has_cycle(root: Any) -> bool:
    is_above: dict[int, bool] = {}  # for each node met, whether it is on the path from the root
    pending = [(root, True)]
    while pending:
        node, entering = pending.pop()
        if not entering:
            is_above[id(node)] = False
        elif is_above.get(id(node)):
            return True
        elif node is not None and id(node) not in is_above:
            is_above[id(node)] = True
            pending += ((node, False), (node.left, True), (node.right, True))
    return False


def flatten(value: Any) -> tuple[str, Any] | None:
    """The kind and state of a node, by its fields, so that a program may bring its own classes."""
    if not hasattr(value, "val"):
        return None
    if hasattr(value, "left") and hasattr(value, "right") and not hasattr(value, "next"):
        return TREE, tree_levels(value)
    if hasattr(value, "next") and not hasattr(value, "left") and not hasattr(value, "random"):
        values, cycle = list_values(value)
        return LINKED_LIST, values if cycle < 0 else (values, cycle)
    return None


def build(kind: str, state: Any, namespace: dict[str, Any]) -> Any:
    """The reverse of `flatten`, with the program's own class if one value makes a node of it."""
    ours = TreeNode if kind == TREE else ListNode
    values, cycle = state if type(state) is tuple else (state, -1)

    def made(cls: Any) -> Any:
        return binary_tree(values, cls) if kind == TREE else linked_list(values, cycle, cls)

    try:
        return made(namespace.get(ours.__name__, ours))
    except (TypeError, AttributeError):
        return made(ours)
