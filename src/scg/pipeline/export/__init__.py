"""Suites in forms that run without scg."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from scg.errors import InputError
from scg.pipeline.export.cases import Export
from scg.pipeline.export.evalplus_file import write_evalplus
from scg.pipeline.export.pytest_folder import write_pytest
from scg.pipeline.suites import Preparation
from scg.pipeline.workbench import FilePath, Workbench

__all__ = ["Export", "exporter"]

_WRITERS = {"evalplus": write_evalplus, "pytest": write_pytest}


def exporter(kind: str, out: FilePath | None) -> Callable[[Workbench, Preparation], Export]:
    """Asked for before the work, so that a bad request costs nothing."""
    if kind not in _WRITERS:
        raise InputError(f"There is no export {kind!r}. Use {' or '.join(_WRITERS)}.")
    if out is None:
        raise InputError("An export needs a folder to be written to. Pass `out`.")
    return partial(_WRITERS[kind], Path(out))
