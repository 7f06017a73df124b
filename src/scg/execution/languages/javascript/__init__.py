"""JavaScript, with Node.js. A program is a CommonJS module."""

import os
import shutil
from pathlib import Path

from scg.execution.languages.protocol import Controls, Files, ask, existing, source_bytes, tool
from scg.execution.program import Program
from scg.execution.sandbox.launching import GIVEN, Command, Launcher

# Debian's and Ubuntu's packages, and what Debian's Node.js itself is split into.
_MODULES = ("/usr/share/nodejs", "/usr/lib/nodejs")
_RUNTIME_MEGABYTES = 192


class JavaScript:
    compiles = False
    out_of_memory = rb"(?i)out of memory|allocation failed|bad_alloc|Fatal JavaScript invalid size"
    controls = Controls(
        "const f = (x) => x + 1",
        "console.log(Number(require('fs').readFileSync(0, 'utf8')) + 1)",
    )

    def __init__(self) -> None:
        # Asked for its own path, because what is on the PATH may be a version manager's script.
        said = ask(tool("node", "JavaScript", "nodejs"), "-p", "process.version+process.execPath")
        number, _, path = said.partition("/")
        self._node, self.version = os.path.realpath(f"/{path}"), f"Node.js {number}"
        self.libraries = ["lodash"] if existing([f"{path}/lodash" for path in _MODULES]) else []
        beside = os.path.join(os.path.dirname(os.path.dirname(self._node)), "lib")
        shared = [str(path) for path in Path(beside).glob("*.so*")] if beside != "/usr/lib" else []
        self.readable = existing([self._node, *_MODULES, *shared])

    def make_kit(self, folder: Path) -> None:
        shutil.copyfile(Path(__file__).with_name("harness.js"), folder / "harness.cjs")

    def build(self, program: Program, kit: Path, compiler: Launcher) -> Files:
        return {"solution.js": source_bytes(program.source)}

    def command(self, program: Program, kit: Path, megabytes: int, seed: int) -> Command:
        flags = [f"--max-old-space-size={megabytes}", "--stack-size=7000", "--v8-pool-size=1"]
        what = [f"{GIVEN}/solution.js", program.mode, program.owner, program.entry]
        variables = {"NODE_PATH": ":".join(_MODULES), "OPENSSL_CONF": os.devnull}
        arguments = [
            self._node,
            *flags,
            f"--random-seed={seed + 1}",
            str(kit / "harness.cjs"),
            *what,
        ]
        return Command(arguments, megabytes + _RUNTIME_MEGABYTES, 2048, 8, variables)


find = JavaScript
