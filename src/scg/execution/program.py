"""A program and its inputs, in the form that a child reads."""

import marshal
import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from types import CodeType
from typing import Any, NamedTuple

from scg.records import Module, Problem
from scg.values.encoding import decode

_INNER_IMPORT = re.compile(r"\n[ \t]+(?:import|from) ([\w.]+)")
# Version 2 keeps no shared references, so no two parts of an input are the same list.
_MARSHAL_VERSION = 2


class Program(NamedTuple):
    source: str
    entry: str
    modules: tuple[Module, ...] = ()
    package: str = ""
    watch_arguments: bool = False  # each outcome is the pair (result, arguments afterwards)
    harness: CodeType | None = None
    options: Any = None  # plain data for the harness

    @classmethod
    def of(cls, problem: Problem, source: str, *, watch_arguments: bool = False) -> "Program":
        return cls(source, problem.entry_point, problem.modules, problem.package, watch_arguments)

    def under(self, harness: str, **options: Any) -> "Program":
        """Run the program through a module of ours, which is sent to the child as code.

        The module defines `build(loader, options)`. That returns the function which is called on
        each input in the program's place, and which returns the outcome's line.
        """
        return self._replace(harness=_compiled(harness), options=options)

    def job(self, inputs: list[bytes]) -> bytes:
        modules = {module.name: (module.source, module.is_package) for module in self.modules}
        imports = _INNER_IMPORT.findall(self.source)
        head = (self.source, self.entry, modules, self.package, imports, self.watch_arguments)
        return marshal.dumps((*head, self.harness, self.options, inputs))


@cache
def _compiled(module: str) -> CodeType:
    package, _, name = module.rpartition(".")
    return compile(files(package).joinpath(f"{name}.py").read_bytes(), name, "exec")


def pack(inputs: Iterable[bytes]) -> list[bytes]:
    """Prepare encoded inputs once, for any number of programs. Marshal goes in, and never out."""
    every = list(inputs)
    return list(map(pack_one, every, decode(b"[%b]" % b",".join(every))))


def pack_one(data: bytes, arguments: tuple[Any, ...]) -> bytes:
    """Prepare an input that is at hand in both forms."""
    try:
        return marshal.dumps(arguments, _MARSHAL_VERSION)
    except ValueError:  # it holds objects, which the child builds from the encoding
        return marshal.dumps(data)


def requests(messages: Iterable[tuple[Any, ...]]) -> list[bytes]:
    """Prepare tuples of plain data as the inputs of a harness."""
    return [marshal.dumps(message) for message in messages]
