"""A Python method that is called on a new instance of its class each time, as LeetCode's are."""

from scg.execution.program import Program
from scg.targets.function import Function


class Method(Function):
    exportable = False

    def program(self, code: str, entry: str | None = None, *, watch: bool = False) -> Program:
        program = super().program(code, entry, watch=watch)
        return program._replace(owner=self.task.owner, in_place=self.task.returns == "None")
