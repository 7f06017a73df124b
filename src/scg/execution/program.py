"""A program and its inputs, in the form that a child reads."""

import marshal
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from scg.execution.sandbox.lines import Job
from scg.records import Module, Snapshot
from scg.values.encoding import decode

_INNER_IMPORT = re.compile(r"\n[ \t]+(?:import|from) ([\w.]+)")
_ANY_IMPORT = re.compile(r"(?m)^[ \t]*(?:import|from) (?![\w.]*__main__)([\w.]+)")
# Version 2 keeps no shared references, so no two parts of an input are the same list.
# Its bytes depend on the value alone, and every release of Python reads them.
_MARSHAL_VERSION = 2


class Program(NamedTuple):
    source: str
    entry: str
    modules: tuple[Module, ...] = ()
    package: str = ""
    watch_arguments: bool = False  # each outcome is the pair (result, arguments afterwards)
    harness: str | None = None
    options: Any = None  # plain data for the harness
    language: str = "python"
    owner: str = ""  # the class of which `entry` is a method
    script: bool = False  # its one argument is its standard input, and its result what it prints
    fresh: bool = True  # each test of a script has a process of its own
    in_place: bool = False  # the method's result is its first argument, as the call leaves it
    checked: bool = False  # undefined behaviour is a crash, where the compiler can make it one
    # The code is imported from the snapshot, as `module`. A `source` stands in for that file.
    snapshot: Snapshot | None = None
    module: str = ""
    warm_up: tuple[str, dict[str, Any]] | None = None

    @property
    def mode(self) -> str:
        """As the harnesses in other languages are told it."""
        return "script" if self.script else "watch" if self.watch_arguments else "call"

    @property
    def forks(self) -> bool:
        return self.script and self.fresh and self.harness is None and self.warm_up is None

    def under(self, harness: str, **options: Any) -> "Program":
        """Run the program through a module of ours, which may import those that need no package.

        The module defines `build(loader, options)`. That returns the function which is called on
        each input in the program's place, and which returns the outcome's line.
        """
        return self._replace(harness=harness, options=options)

    def warm(self, module: str, **options: Any) -> "Program":
        """Fork the program's process from one in which `warm_up(options)` of our `module` has run.

        Programs with the same snapshot and warm-up share that process, and so its imports.
        """
        return self._replace(warm_up=(module, options))

    def warm_up_job(self) -> bytes | None:
        return self.warm_up and marshal.dumps(self.warm_up, _MARSHAL_VERSION)

    def job(self, inputs: list[bytes]) -> bytes:
        job = Job(
            source=self.source,
            entry=self.entry,
            inputs=inputs,
            module=self.module,
            owner=(self.owner, self.in_place) if self.owner else None,
            script=self.script,
            modules={module.name: (module.source, module.is_package) for module in self.modules},
            package=self.package,
            imports=(_ANY_IMPORT if self.script else _INNER_IMPORT).findall(self.source),
            watch_arguments=self.watch_arguments,
            harness=self.harness,
            options=self.options,
        )
        return job.packed()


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
