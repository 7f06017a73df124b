"""Harnesses of several modules. The sandbox cannot read our files, so they travel with the job."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from types import CodeType
from typing import Any

from scg.execution.program import Program


def carrying(program: Program, harness: str, needs: Sequence[str], **options: Any) -> Program:
    """As `Program.under`, for a harness that imports the modules and packages in `needs`."""
    modules = {"scg.fuzzing": (compile("", "fuzzing", "exec"), True)}
    for name in (harness, *needs):
        modules |= _compiled(name)
    return program.under(
        "scg.fuzzing.carrying_harness", modules=modules, main=harness, options=options
    )


@cache
def _compiled(name: str) -> dict[str, tuple[CodeType, bool]]:
    """The code of a module, or of all in a package, and whether each is a package."""
    package, _, last = name.rpartition(".")
    folder = files(package).joinpath(last)
    if not folder.is_dir():
        source = files(package).joinpath(f"{last}.py").read_bytes()
        return {name: (compile(source, name, "exec"), False)}
    found = {name: (compile("", name, "exec"), True)}
    for entry in folder.iterdir():
        if entry.name.endswith(".py") and entry.name != "__init__.py":
            found |= _compiled(f"{name}.{entry.name.removesuffix('.py')}")
    return found
