"""A Python file after a change. It has no one entry point: its test program calls what it will."""

from msgspec.structs import replace

from scg.execution.runner import Runner
from scg.records import Given
from scg.targets.function import Function

_BLIND = "Its tests pass on the code before the change, so they cannot tell whether it was made."


class Edit(Function):
    exportable = False

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        given = super().own_tests(runner)
        before = self.task.before or ""
        if self.has_test_program and not self.failure_in_test_program(before, given, runner):
            return replace(given, warnings=(*given.warnings, _BLIND))
        return given

    @property
    def unfuzzable(self) -> str:
        return "an edit is not fuzzed"
