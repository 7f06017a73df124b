"""A Python file after a change. It has no one entry point: its test program calls what it will."""

from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from scg.errors import InputError, Unusable
from scg.execution.runner import Runner
from scg.records import Given, Snapshot
from scg.repository import snapshots
from scg.targets.live import Live

BLIND = "Its tests pass on the code before the change, so they cannot tell whether it was made."


class Edit(Live):
    @cached_property
    def snapshot(self) -> Snapshot:
        """For a commit: its tests and data, with the one module as it was before."""
        if (revision := self.problem.revision) is None:
            return super().snapshot
        try:
            whole = snapshots.of_commit(Path(revision.repository), revision.commit)
        except InputError as error:
            raise Unusable(f"its commit cannot be read: {error}".rstrip(".")) from None
        return snapshots.overlaid(whole, self.module, self.task.before or "")

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        given = super().own_tests(runner)
        before = self.task.before or ""
        if self.has_test_program and not self.failure_in_test_program(before, given, runner):
            return replace(given, warnings=(*given.warnings, BLIND))
        return given
