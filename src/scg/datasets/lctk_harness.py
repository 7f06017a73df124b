"""Runs in the sandbox as `lctk`: what Mercury's converters and checkers use of that package."""

from typing import Any

from scg.values.nodes import (
    ListNode,
    TreeNode,
    binary_tree,
    linked_list,
    list_values,
    tree_levels,
)

__all__ = ["ListNode", "TreeNode"]


def _linked_list(arr: list[Any], cyclePos: int = -1) -> Any:
    return linked_list(arr, cyclePos)


def _values(head: Any) -> list[Any]:
    """A cycle shows as one more value, so that a list which never ends equals none that does."""
    values, cycle = list_values(head)
    return values if cycle < 0 else [*values, f"back to {cycle}"]


linkedList, linkedList2Arr = _linked_list, _values
binaryTree, binaryTree2Arr = binary_tree, tree_levels
