"""A Python class, which its test program makes and calls."""

from scg.targets.function import Function


class Class(Function):
    exportable = False

    @property
    def unfuzzable(self) -> str:
        return "a class is not fuzzed"
