"""A function, a method or a class of a package. A candidate takes its place in the real module."""

from functools import cached_property

from scg.records import Snapshot
from scg.repository import snapshots
from scg.source.overlays import laid_over
from scg.targets.live import Live


class Packaged(Live):
    @cached_property
    def snapshot(self) -> Snapshot:
        """Without the body, which a candidate could otherwise read."""
        return snapshots.overlaid(super().snapshot, self.module, self.problem.stubbed)

    def module_source(self, code: str) -> str:
        problem = self.problem
        return laid_over(problem.references[0], problem.entry_point, code, self.task.preamble)
