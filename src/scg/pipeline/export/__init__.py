"""Suites in forms that run without scg."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from scg.errors import InputError
from scg.pipeline.export.cases import Export
from scg.pipeline.export.evalplus_file import write_evalplus
from scg.pipeline.export.pytest_folder import write_pytest
from scg.pipeline.suites import Preparation
from scg.pipeline.workbench import FilePath, Workbench
from scg.targets import target_of

__all__ = ["Export", "exporter"]

_WRITERS = {
    "evalplus": (
        write_evalplus,
        ("function",),
        "only Python functions can be exported to EvalPlus",
    ),
    "pytest": (
        write_pytest,
        ("function", "method", "script", "calls"),
        "a function in another language cannot be exported",
    ),
}


class Exporter(NamedTuple):
    kind: str
    out: Path

    def __call__(
        self, bench: Workbench, prepared: Preparation, staged: Path | None = None
    ) -> Export:
        """Write into `staged`, whose files will be moved to `out`."""
        write, kinds, limit = _WRITERS[self.kind]
        left_out = {}
        for task, one in prepared.ready.items():
            if one.no_suite:
                left_out[task] = f"all of its tests: it has no suite, as {one.no_suite}"
            elif (target_of(one.problem).export_form() or {}).get("kind") not in kinds:
                left_out[task] = f"all of its tests: {limit}"
        ready = {task: one for task, one in prepared.ready.items() if task not in left_out}
        written = write(self.out, staged or self.out, bench, prepared._replace(ready=ready))
        return replace(written, left_out=left_out | written.left_out)


def exporter(kind: str, out: FilePath | None) -> Exporter:
    """Asked for before the work, so that a bad request costs nothing."""
    if kind not in _WRITERS:
        raise InputError(f"There is no export {kind!r}. Use {' or '.join(_WRITERS)}.")
    if out is None:
        raise InputError("An export needs a folder to be written to. Pass `out`.")
    return Exporter(kind, Path(out))
