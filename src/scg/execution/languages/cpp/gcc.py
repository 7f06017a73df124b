"""g++. Its driver only says what it would run; each step is then run in the sandbox, alone."""

import os
import re
import shlex
import shutil
import signal
from pathlib import Path
from typing import NamedTuple

from scg.errors import EnvironmentFault
from scg.execution.languages.kits import make_once
from scg.execution.languages.protocol import (
    BUILD_MEGABYTES,
    BUILD_SECONDS,
    NotCompiled,
    ask,
    existing,
    source_bytes,
    tool,
)
from scg.execution.sandbox import launcher
from scg.execution.sandbox.launching import GIVEN, Command, Launcher

USUAL, EVERY, HARNESS, NOTHING = "usual.hpp", "every.hpp", "harness.hpp", ""
_HERE = Path(__file__).parent
# Optimising slows a build, and unoptimised C++ still outruns a reference in Python.
_FLAGS = ("-std=gnu++17", "-O0", "-w", "-fno-pie", "-fmax-errors=3")
_CHECKS = (
    *("-D_GLIBCXX_ASSERTIONS", "-fsanitize=undefined,float-cast-overflow"),
    "-fsanitize-undefined-trap-on-error",
)
_OPTIONAL = ("boost/any.hpp", "openssl/md5.h")
_ERROR = re.compile(r"\berror: |undefined reference|multiple definition|memory")


class Recipe(NamedTuple):
    header: str  # what is put before the source
    script: bool
    checked: bool
    crypto: bool


class Gcc:
    def __init__(self) -> None:
        self._driver = tool("g++", "C++", "g++")
        self.version = ask(self._driver, "--version").partition("\n")[0]
        search = ask(self._driver, "-xc++", "-E", "-v", os.devnull).partition("<...> search")[2]
        folders = [os.path.normpath(path) for path in re.findall(r"(?m)^ (/\S+)$", search)]
        self.libraries = [h for h in _OPTIONAL if existing([f"{path}/{h}" for path in folders])]
        linker = self._program("ld.gold") or self._program("ld") or tool("ld", "C++", "binutils")
        assembler = self._program("as") or tool("as", "C++", "binutils")
        self._tools = {"as": assembler, "collect2": linker}
        own = os.path.normpath(os.path.dirname(ask(self._driver, "-print-libgcc-file-name")))
        translator = self._program("cc1plus") or tool("cc1plus", "C++", "g++")
        self.readable = existing([*folders, own, translator, assembler, linker])
        self._plans: dict[object, list[list[str]]] = {}

    def _program(self, name: str) -> str | None:
        path = shutil.which(ask(self._driver, f"-print-prog-name={name}"))
        return path and os.path.realpath(path)

    def make_kit(self, folder: Path) -> None:
        for name in (USUAL, EVERY, HARNESS):
            shutil.copyfile(_HERE / name, folder / name)
        ask(self._driver, *_FLAGS, "-c", _HERE / "harness.cpp", folder=folder)

    def compile(self, source: str, recipe: Recipe, kit: Path, sandbox: Launcher) -> bytes:
        flags = self._flags(recipe, kit)
        if (kit, recipe) not in self._plans:
            self._plans[kit, recipe] = self._steps(recipe, flags, kit)
        sandbox.give({"solution.cpp": source_bytes(source)})
        try:
            for step in self._plans[kit, recipe]:
                _run(sandbox, step)
        finally:
            *_, binary = (sandbox.collect(f"solution{end}") for end in (".s", ".o", ""))
            sandbox.tidy()
        if binary is None:
            raise EnvironmentFault("The linker wrote no program. Try `scg doctor`.")
        return binary

    def _flags(self, recipe: Recipe, kit: Path) -> list[str]:
        """Makes the precompiled header that they name, if this is its first use."""
        flags = [*_FLAGS, *_CHECKS * recipe.checked]
        if recipe.checked and int(re.findall(r"(\d+)\.\d+\.\d+", self.version)[-1]) >= 12:
            flags.append("-ftrivial-auto-var-init=pattern")
        if recipe.header not in (USUAL, EVERY):
            return [*flags, "-include", str(kit / HARNESS)] if recipe.header else flags

        def precompile(folder: Path) -> None:
            target = folder / f"{recipe.header}.gch"
            ask(self._driver, *flags, kit / recipe.header, "-o", target, folder=folder)
            (folder / "bits").mkdir()
            (folder / "bits/stdc++.h").touch()  # found before the real one

        name = Path(recipe.header).stem + ("-checked" if recipe.checked else "")
        folder = make_once(kit / name, precompile)
        return [*flags, f"-I{folder}", f"-I{kit}", "-include", recipe.header]

    def _steps(self, recipe: Recipe, flags: list[str], kit: Path) -> list[list[str]]:
        translate = self._plan(*flags, "-S", "-xc++", os.devnull, "-o", "solution.s")
        assemble = self._plan("-c", "-xassembler", os.devnull, "-o", "solution.o")
        # With `main` wrapped, a function's file may have its own, which is never called.
        start = [] if recipe.script else ["-Wl,--wrap=main"]
        link = ["-fno-use-linker-plugin", "-no-pie", "-pthread", "-s", *start, "-o", "solution"]
        objects = ["-Wl,solution.o", str(kit / "harness.o")]
        if recipe.crypto:
            objects.append("-lcrypto")
        return [
            [f"{GIVEN}/solution.cpp" if word == os.devnull else word for word in translate],
            ["solution.s" if word == os.devnull else word for word in assemble],
            self._plan(*link, *objects),
        ]

    def _plan(self, *arguments: str) -> list[str]:
        """The one command that the driver would run."""
        said = ask(self._driver, "-###", *arguments)
        words = shlex.split([line for line in said.split("\n") if line.startswith(" ")][-1])
        return [self._tools.get(os.path.basename(words[0]), words[0]), *words[1:]]


def _run(sandbox: Launcher, step: list[str]) -> None:
    command = Command(step, BUILD_MEGABYTES, 512, variables={"LC_ALL": "C"})
    report = sandbox.run(command, (BUILD_SECONDS,) * 3, requests=b"")
    if report.how == launcher.TIMED_OUT and report.seconds >= BUILD_SECONDS:
        raise NotCompiled(f"compiling took over {BUILD_SECONDS:g} s of CPU time")
    if report.how == launcher.SCRATCH_FULL or report.exit_code == -signal.SIGXFSZ:
        raise NotCompiled("the compiled program is too large")
    if report.how != launcher.ENDED or -report.exit_code in (signal.SIGKILL, signal.SIGTERM):
        raise EnvironmentFault(
            f"{step[0]} was killed, or got no time to run, so no verdict was taken. "
            "The machine may be short of memory: run again, with fewer workers."
        )
    if report.exit_code:
        lines = report.complaints.decode(errors="replace").replace(f"{GIVEN}/", "").splitlines()
        errors = [line for line in lines if _ERROR.search(line) and line[0] != " "] or lines
        raise NotCompiled("\n".join(errors[:3]).strip() or "the compiler crashed")
