"""A Python method that is called on a new instance of its class each time, as LeetCode's are."""

import re
from typing import Any

from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.records import Given
from scg.targets.ambiguity import several
from scg.targets.function import Function

_NODES = (
    " Make a ListNode with `linked_list([1, 2])` and a TreeNode with `binary_tree([1, None, 2])`, "
    "in level order; both functions are already defined."
)


class Method(Function):
    def program(self, code: str, entry: str | None = None, *, watch: bool = False) -> Program:
        program = super().program(code, entry, watch=watch)
        return program._replace(owner=self.task.owner, in_place=self.task.returns == "None")

    def require_one_answer(self, given: Given, runner: Runner) -> None:
        if self.task.comparison.tuples_as_lists and (said := self.several_answers):
            raise several(f"its statement says {said!r}")
        super().require_one_answer(given, runner)

    @property
    def declares_none(self) -> bool | None:
        returns = self.task.returns
        return bool(re.search("Node|None|Optional", returns)) if returns else None

    def export_form(self) -> dict[str, Any]:
        program = self.program("")
        return {"kind": "method", "owner": program.owner, "in_place": program.in_place}

    def generator_request(self) -> str:
        has_nodes = any("Node" in (p.annotation or "") for p in self.task.parameters or ())
        return super().generator_request() + (_NODES if has_nodes else "")
