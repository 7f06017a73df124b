"""From a program to something that runs: the toolchain is proved, and the build made or fetched."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable

from scg.errors import EnvironmentFault
from scg.execution import outcomes
from scg.execution.languages import builds, fingerprint, kits, load
from scg.execution.languages.attempts import Built
from scg.execution.languages.protocol import Files, NotCompiled
from scg.execution.program import Program, pack
from scg.execution.sandbox.backends import Backend
from scg.execution.sandbox.launching import Launcher
from scg.execution.sandbox.lines import LOADED, NOT_COMPILED
from scg.execution.sandbox.session import Ending
from scg.store import key
from scg.values.encoding import encode

_LEAST_DISK = 64 << 20
_CONTROL_SECONDS = 30.0

_local = threading.local()
_proved: set[object] = set()


def prepare(
    program: Program, backend: Backend, megabytes: int, seed: int
) -> Callable[[list[bytes], float, float, float], Ending]:
    if program.harness is not None:
        raise ValueError(f"a harness in Python cannot run a program in {program.language}")
    toolchain = _Toolchain(program.language, backend, megabytes)
    toolchain.prove(program.script, afresh=False)
    build = toolchain.build(program)
    if isinstance(build, str):
        return lambda *_: Ending([NOT_COMPILED + encode(build)], 0, 0, 0.0, 0.0)
    return toolchain.built(program, build, seed).attempt


class _Toolchain:
    def __init__(self, name: str, backend: Backend, megabytes: int) -> None:
        self._name, self._backend, self._megabytes = name, backend, megabytes
        self._language, self._kit = load(name), kits.kit(name)

    def prove(self, script: bool, *, afresh: bool) -> None:
        """Run a control, once in a process. Only one that is built `afresh` proves the compiler."""
        proof = (self._name, self._backend, self._megabytes, self._kit, script, afresh)
        if proof in _proved:
            return
        source = self._language.controls[script]
        control = Program(source, "" if script else "f", language=self._name, script=script)
        given, expected = ("20\n", "21\n") if script else (20, 21)
        build = self._compile(control) if afresh else self.build(control, believe=False)
        if isinstance(build, str):
            raise self._fault(f"did not compile: {build}")
        limits = (_CONTROL_SECONDS,) * 3
        lines = self.built(control, build, 0).attempt(pack([encode((given,))]), *limits).lines
        if lines != [LOADED, encode(expected)]:
            failure = next((line for line in lines if line != LOADED), encode(None))
            raise self._fault(f"gave: {outcomes.describe(failure)}")
        _proved.add(proof)

    def _fault(self, what: str) -> EnvironmentFault:
        return EnvironmentFault(
            f"The {self._name} toolchain does not work here, so no verdict was taken from it. "
            f"A program that is known to be right {what}\nCheck the disk and --memory-limit, "
            f"remove {self._kit}, or reinstall {self._language.version}."
        )

    def build(self, program: Program, *, believe: bool = True) -> Files | str:
        if not self._language.compiles:
            return self._compile(program)
        # Without a sandbox a compiler can read any file, so such a build is kept apart.
        what = program.source, program.entry, program.owner, program.script, program.checked
        address = key(fingerprint(self._name), self._backend == "none", *what)
        if (build := builds.get(address)) is None:
            build = self._compile(program)
            if isinstance(build, str):
                if not believe:
                    return build
                if shutil.disk_usage(folder := tempfile.gettempdir()).free < _LEAST_DISK:
                    raise EnvironmentFault(f"{folder} is full. Make room, or set TMPDIR.")
                self.prove(program.script, afresh=True)
            builds.put(address, build)
        return build

    def _compile(self, program: Program) -> Files | str:
        role = "compile" if self._language.compiles else "run"
        try:
            return self._language.build(program, self._kit, self._launcher(role))
        except NotCompiled as refusal:
            return str(refusal)[:600]

    def built(self, program: Program, files: Files, seed: int) -> Built:
        command = self._language.command(program, self._kit, self._megabytes, seed)
        return Built(self._launcher("run"), command, files, program, self._language.out_of_memory)

    def _launcher(self, role: str) -> Launcher:
        launchers: dict[object, tuple[object, Launcher]] = vars(_local).setdefault("launchers", {})
        # A forked process must not talk to the launchers of its parent.
        place = (os.getpid(), self._name, self._backend, role)
        # A launcher may read the folder that it started with, not a new one of the same name.
        kit = self._kit, self._kit.stat().st_ino
        if place not in launchers or launchers[place][0] != kit:
            readable = [*self._language.readable, str(self._kit)]
            launchers[place] = kit, Launcher(self._backend, readable)
        return launchers[place][1]
