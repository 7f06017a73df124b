"""The files beside a Python file that it imports, found by reading them."""

import ast
import importlib.util
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from scg.files.text import read_source
from scg.records import Module
from scg.source.syntax import parse


@dataclass(frozen=True)
class Neighbours:
    package: str
    modules: tuple[Module, ...]
    importer: str | None  # one of them that imports the file itself as it loads


class Finder:
    """Follows imports. One finder reads each file once, however many others import it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._load = cache(_load)

    def neighbours(self, path: Path, tree: ast.Module) -> Neighbours:
        """Collect what `path` imports from its package or folder, transitively."""
        path = path.parent.resolve() / path.name
        root = _root(path, tree)
        package = ".".join(path.parent.relative_to(root).parts)
        is_script = not (path.parent / "__init__.py").is_file()
        roots = (root, self._folder, path.parent) if is_script else (root, self._folder)
        links = list(_links(tree, package, roots))
        modules: dict[str, Module] = {}
        importer = None
        # Imports that run on loading go first: only a cycle among those stops the file loading.
        eager = [link for link in links if link.on_load]
        late = [link for link in links if not link.on_load]
        while eager or late:
            on_load = bool(eager)
            link = (eager or late).pop()
            if link.file == path or link.name in modules:
                continue
            modules[link.name], further = self._load(link.name, link.file, roots)
            for each in further:
                (eager if on_load and each.on_load else late).append(each)
                if on_load and each.on_load and each.file == path:
                    importer = link.name
        # A package that is only passed through stays empty: its `__init__.py` tends to import
        # everything in it, the file itself included.
        for name in [*modules, f"{package}."] if modules else []:
            while name := name.rpartition(".")[0]:
                modules.setdefault(name, Module(name=name, source="", is_package=True))
        return Neighbours(package, tuple(modules[name] for name in sorted(modules)), importer)


@dataclass(frozen=True)
class _Link:
    name: str
    file: Path
    on_load: bool


def _root(path: Path, tree: ast.Module) -> Path:
    """Find the folder that holds the file's outermost package."""
    # A relative import shows that a folder is a package even without an `__init__.py`.
    levels = [node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    folders = path.parents[max(levels, default=0) :]
    return next(
        (each for each in folders if not (each / "__init__.py").is_file()), path.parents[-1]
    )


def _load(name: str, file: Path, roots: tuple[Path, ...]) -> tuple[Module, list[_Link]]:
    module = Module(name=name, source=read_source(file), is_package=file.name == "__init__.py")
    tree = parse(module.source)
    package = name if module.is_package else name.rpartition(".")[0]
    return module, list(_links(tree, package, roots)) if tree else []


def _links(tree: ast.Module, package: str, roots: tuple[Path, ...]) -> Iterator[_Link]:
    for node in ast.walk(tree):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            try:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:
                continue
            inner = [f"{base}.{alias.name}" for alias in node.names]
            names = [name if _locate(name, roots) else base for name in inner]
        for name in dict.fromkeys(names):
            if file := _locate(name, roots):
                yield _Link(name, file, node in tree.body)


def _locate(name: str, roots: tuple[Path, ...]) -> Path | None:
    for root in dict.fromkeys(roots):
        stem = root.joinpath(*name.split("."))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if os.path.isfile(file):  # `Path.is_file` raises on a name that is too long
                return file
    return None
