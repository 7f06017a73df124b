"""C++17."""

import re
from pathlib import Path

from scg.execution.languages.cpp.gcc import EVERY, HARNESS, NOTHING, USUAL, Gcc, Recipe
from scg.execution.languages.protocol import Controls, Files, NotCompiled
from scg.execution.program import Program
from scg.execution.sandbox.launching import GIVEN, Command, Launcher

_NAME = re.compile(r"(?:\w+::)*\w+")
_COMMENT = re.compile(r"(?s)/\*.*?(?:\*/|\Z)|//[^\n]*")
_RARE = re.compile(r"\b(?:s?regex|complex ?<|mt19937|chrono::|random_device)")
_CLASH = re.compile("ambiguous|redeclared|redefinition|conflict|after instantiation")
_UNRESOLVED = "no one signature"


class Cpp(Gcc):
    compiles = True
    out_of_memory = rb"std::bad_alloc"
    controls = Controls(
        "int f(int x) { return x + 1; }",
        '#include <cstdio>\nint main() { int x; scanf("%d", &x); printf("%d\\n", x + 1); }',
    )

    def build(self, program: Program, kit: Path, compiler: Launcher) -> Files:
        """The quickest way is tried first, and a slower one wherever it could make a difference."""
        code = _COMMENT.sub(" ", program.source)
        crypto = "openssl/" in code and "openssl/md5.h" in self.libraries
        header, signature = EVERY if _RARE.search(code) else USUAL, ""
        while True:
            source = program.source + ("" if program.script else _call(program, signature))
            recipe = Recipe(header, program.script, program.checked, crypto)
            try:
                return {"solution": self.compile(source, recipe, kit, compiler)}
            except NotCompiled as refusal:
                errors = str(refusal)
                if _UNRESOLVED in errors and not signature:
                    if not (signature := _parameters(code, program.entry)):
                        raise
                elif header in (USUAL, EVERY) and _CLASH.search(errors) and "stdc++.h" not in code:
                    # A name of the program's own may clash with a header that it never asked for.
                    header = NOTHING if program.script else HARNESS
                elif header == USUAL and "error: " in errors:
                    header = EVERY
                else:
                    raise

    def command(self, program: Program, kit: Path, megabytes: int, seed: int) -> Command:
        flags = ["watch"] if program.watch_arguments else []
        return Command([f"{GIVEN}/solution", *flags], megabytes, 128)


def _call(program: Program, signature: str) -> str:
    """The text that follows a function's source. It must survive macros such as `int`."""
    name = f"{program.owner}::{program.entry}".removeprefix("::")
    if not _NAME.fullmatch(name):
        raise NotCompiled(f"{name!r} is not the name of a function")
    if program.owner:
        call = f"SCG_SERVE_METHOD(::{program.owner}, {program.entry})"
    elif signature:
        call = f"SCG_SERVE_OVERLOAD(::{name}, {signature})"
    else:
        call = f"SCG_SERVE(::{name})"
    return f'\n\n#line 1 "the call of {name}"\n{call}\n'


def _parameters(code: str, entry: str) -> str:
    """Those of the function's first definition, to tell it from others of the same name."""
    found = re.search(rf"\b{re.escape(entry)}\s*\(([^(){{}};]+)\)\s*\{{", code)
    return " ".join(re.sub("=[^,]*", "", found[1]).split()) if found else ""


find = Cpp
