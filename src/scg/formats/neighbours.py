"""The files beside a Python file that it imports, found by reading them."""

import ast
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from scg.errors import InputError
from scg.formats.files import reading
from scg.formats.syntax import parse
from scg.records import Module


@dataclass(frozen=True)
class Neighbours:
    package: str
    modules: tuple[Module, ...]
    importer: str | None  # one of them that imports the file itself as it loads


def read_source(path: Path) -> str:
    """Decode a file as Python would, by its byte order mark or coding line."""
    with reading(path):
        try:
            return importlib.util.decode_source(path.read_bytes())
        except (SyntaxError, LookupError) as error:
            raise InputError(f"{path} is not Python source ({error}). Save it as UTF-8.") from None


def find_neighbours(path: Path, tree: ast.Module, folder: Path) -> Neighbours:
    """Collect what `path` imports from its own package, its folder or `folder`, transitively."""
    path = path.parent.resolve() / path.name
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    # A relative import shows that the folder is a package even without an `__init__.py`.
    levels = [node.level for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    while len(path.parent.relative_to(root).parts) < max(levels, default=0) and root != root.parent:
        root = root.parent
    package = ".".join(path.parent.relative_to(root).parts)
    roots = [root, folder.resolve()] + (
        [] if (path.parent / "__init__.py").is_file() else [path.parent]
    )
    modules: dict[str, Module] = {}
    importer = None
    pending = [("", package, tree)]
    while pending:
        current, home, code = pending.pop()
        for name, statement in _imports(code, home, roots):
            file = _locate(name, roots)
            if file == path and current and statement in code.body:
                importer = current
            if file is None or file == path or name in modules:
                continue
            is_package = file.name == "__init__.py"
            modules[name] = Module(name=name, source=read_source(file), is_package=is_package)
            if inner := parse(modules[name].source):
                pending.append((name, name if is_package else name.rpartition(".")[0], inner))
    # A package that is only passed through stays empty: its `__init__.py` tends to import
    # everything in it, the file itself included.
    for name in [*modules, f"{package}."] if modules else []:
        while name := name.rpartition(".")[0]:
            modules.setdefault(name, Module(name=name, source="", is_package=True))
    return Neighbours(package, tuple(modules[name] for name in sorted(modules)), importer)


def _imports(tree: ast.Module, package: str, roots: list[Path]) -> Iterator[tuple[str, ast.AST]]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name, node) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            try:
                base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            except ImportError:
                continue
            for alias in node.names:
                inner = f"{base}.{alias.name}"
                yield (inner if _locate(inner, roots) else base), node


def _locate(name: str, roots: list[Path]) -> Path | None:
    for root in roots:
        stem = root.joinpath(*name.split("."))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if file.is_file():
                return file
    return None
