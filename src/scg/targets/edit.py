"""A Python file after a change. It has no one entry point: its test program calls what it will."""

from scg.targets.function import Function


class Edit(Function):
    exportable = False

    @property
    def unfuzzable(self) -> str:
        return "an edit is not fuzzed"
