"""Where a tree's Python modules are, what they are called, and which of them are the product."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from scg.records import Snapshot

_MODULE = re.compile(r"(?P<stem>[^.]+)(\.py|(\.[^.]+)?\.so)")
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w[\w.]*)", re.MULTILINE | re.ASCII)
_TESTS = re.compile(r"tests?|test_.*|.*_tests?|conftest")
_TOOLING = re.compile(
    r"docs?|examples?|samples|bench(marks?)?|scripts|bin|tools|testing|ci|setup|noxfile|"
    r"hatch_build|versioneer|ez_setup|manage|fabfile"
)
_USUAL_ROOTS = ("src", "lib")


def files(snapshot: Snapshot) -> list[str]:
    paths = (f"{top}/{name}" for top, _, names in os.walk(snapshot.folder) for name in names)
    return sorted(path.removeprefix(f"{snapshot.folder}/") for path in paths)


def is_module(file: str) -> bool:
    return _MODULE.fullmatch(file.rpartition("/")[2]) is not None


def all_modules(snapshot: Snapshot) -> dict[str, str]:
    """Each module's name and file, tests and scripts included."""
    found: dict[str, str] = {}
    # As for the interpreter, an earlier root wins, and a package wins over a file of its name.
    candidates = sorted(filter(is_module, files(snapshot)), key=lambda f: "__init__." not in f)
    for root in snapshot.roots:
        prefix = os.path.join(root, "")
        inside = [file for file in candidates if file.startswith(prefix)]
        for file in inside:
            *packages, name = file.removeprefix(prefix).split("/")
            stem = name.partition(".")[0]
            parts = packages if stem == "__init__" else [*packages, stem]
            if parts and all(part.isidentifier() for part in parts):
                found.setdefault(".".join(parts), file)
        taken = set(inside)
        candidates = [file for file in candidates if file not in taken]
    return dict(sorted(found.items()))


def modules(snapshot: Snapshot) -> dict[str, str]:
    """The product's modules: no tests, documentation, build files or scripts."""
    found = all_modules(snapshot)
    return {name: file for name, file in found.items() if not is_auxiliary(name)}


def is_auxiliary(module: str) -> bool:
    """Inside a package only tests are: `pkg.tools` is as much the product as `pkg.parser`."""
    parts = module.split(".")
    return is_test(module) or parts[-1] == "__main__" or _TOOLING.fullmatch(parts[0]) is not None


def is_test(module: str) -> bool:
    return any(map(_TESTS.fullmatch, module.split(".")))


def imported(sources: Iterable[bytes]) -> set[str]:
    """The modules that absolute imports name. It is a hint, so a quick look will do."""
    return {name.decode() for source in sources for name in _IMPORT.findall(source)}


def roots(folder: Path, names: Iterable[str]) -> tuple[str, ...]:
    """The folders that belong on the import path, the innermost first.

    `src/pkg` and `google/cloud` look alike, so the tree's own imports tell them apart.
    """
    paths = [PurePosixPath(name) for name in names if name.endswith(".py")]
    packages = {path.parent for path in paths if path.name == "__init__.py"}
    wanted = imported((folder / path).read_bytes() for path in paths)
    tops = {name.partition(".")[0] for name in wanted} - sys.stdlib_module_names
    children: dict[PurePosixPath, set[str]] = {}
    for path in paths:
        for child in (path, *path.parents[:-1]):
            children.setdefault(child.parent, set()).add(child.stem)
    # What lies at the top can be imported as it is.
    missing = tops - children.pop(PurePosixPath(), set())

    def is_root(parent: PurePosixPath) -> bool:
        if tops.intersection(parent.parts[-1:]) or packages.intersection(parent.parents):
            return False
        if is_auxiliary(".".join(parent.parts)):
            return False
        if parent in packages:  # a stray `src/__init__.py` is common
            return parent.name in _USUAL_ROOTS and bool(children[parent] & missing)
        is_project = any((folder / parent / n).exists() for n in ("pyproject.toml", "setup.py"))
        if is_project or parent.name in _USUAL_ROOTS or not parent.name.isidentifier():
            return True
        is_namespace = parent.parts[0] in tops
        return not is_namespace and bool(children[parent] & missing)

    found = sorted(filter(is_root, children), key=lambda parent: (-len(parent.parts), parent))
    return (*map(str, found), "")
