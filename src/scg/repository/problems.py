"""A team's functions, methods and classes as problems, in the package that they are part of."""

import ast
import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from pathlib import Path

from scg.datasets import python_files
from scg.errors import InputError
from scg.prompts.programs import is_stub
from scg.prompts.tasks import parse_task
from scg.records import Problem, Snapshot
from scg.repository import layout, snapshots
from scg.source import overlays
from scg.source.names import Definition, Import, bound, is_future, used
from scg.source.syntax import Function, lines_of, parse

_NO_BODY = "it has no body to serve as the reference"
_MOST_HELPERS = 30


def package_problems(path: Path) -> Iterator[tuple[str, Problem | str]]:
    """Each that is public and documented. A function outside any package stands on its own."""
    places = _Places(path)
    for label, file, found in python_files.sources(path):
        if isinstance(found, str):
            yield label, found
            continue
        is_packaged = (file.parent / "__init__.py").is_file()
        if not is_packaged:
            yield from python_files.function_problems(label, file, *found, places.finder)
        module = _Module(file, *found, places)
        for name in dict.fromkeys(n.name for n in found[1].body if isinstance(n, Definition)):
            node = overlays.definition(found[1].body, name)
            if node and name[0] != "_" and (is_packaged or isinstance(node, ast.ClassDef)):
                for qualname, problem in module.problems(label, node):
                    yield f"{label}::{qualname}", problem


class _Places:
    """Where each file is imported from. Nothing is copied until a problem needs it."""

    def __init__(self, path: Path) -> None:
        self._path, self.finder = path, python_files.finder_for(path)

    @cached_property
    def _folder(self) -> tuple[Snapshot, dict[str, str]]:
        snapshot = snapshots.of_folder(self._path)
        return snapshot, {file: name for name, file in layout.all_modules(snapshot).items()}

    def of(self, file: Path) -> tuple[Snapshot, str]:
        if os.path.isdir(self._path) and not (self._path / "__init__.py").is_file():
            snapshot, modules = self._folder
            if name := modules.get(file.relative_to(self._path).as_posix()):
                return snapshot, name
        return snapshots.of_file(file)


class _Module:
    def __init__(self, file: Path, source: str, tree: ast.Module, places: _Places) -> None:
        self._file, self._source, self._tree, self._places = file, source, tree, places

    @cached_property
    def _place(self) -> tuple[Snapshot, str]:
        return self._places.of(self._file)

    def problems(self, label: str, top: Definition) -> Iterator[tuple[str, Problem | str]]:
        wanted: list[tuple[str, Definition, list[Function]]]
        if isinstance(top, Function):
            wanted = [(top.name, top, [top])]
        else:
            methods = [node for node in top.body if isinstance(node, Function)]
            wanted = [(top.name, top, methods)] if methods else []
            for name in dict.fromkeys(node.name for node in methods if node.name[0] != "_"):
                if isinstance(node := overlays.definition(methods, name), Function):
                    wanted.append((f"{top.name}.{name}", node, [node]))
        for qualname, node, hidden in wanted:
            if not ast.get_docstring(node):
                continue
            if all(map(_is_abstract, hidden)):
                yield qualname, _NO_BODY
                continue
            try:
                yield qualname, self._problem(f"{label}::{qualname}", top, node, hidden)
            except InputError as error:
                yield qualname, str(error).rstrip(".")

    def _problem(
        self, task_id: str, top: Definition, node: Definition, hidden: list[Function]
    ) -> Problem:
        (snapshot, module), qualname = self._place, task_id.rpartition("::")[2]
        members = [f"{top.name}.{each.name}" for each in hidden] if node is top else []
        called = [qualname, *(members if isinstance(top, ast.ClassDef) else [])]
        texts = (ast.get_docstring(each) or "" for each in dict.fromkeys([node, *hidden]))
        stubbed = overlays.without_bodies(self._source, hidden)
        return Problem(
            task_id=task_id,
            task=parse_task(self._prompt(stubbed, top.name, hidden)),
            entry_point=top.name,
            references=(self._source,),
            doctests=tuple(text for text in texts if ">>>" in text),
            snapshot=snapshot,
            module=module,
            stubbed=stubbed,
            called=tuple(f"{module}:{n}" for n in dict.fromkeys(called) if not _is_private(n)),
        )

    def _prompt(self, stubbed: str, name: str, hidden: list[Function]) -> str:
        """The imports, what the module offers, and the definition. Other bodies stay out."""
        tree, lines = parse(stubbed) or self._tree, lines_of(stubbed)
        top = overlays.definition(tree.body, name)
        assert top is not None
        words = set(re.findall(r"\w+", own := overlays.text(lines, top)))
        # Private helpers are offered whether or not the body calls them, which would be a hint.
        offered = {
            node.name: node
            for node in tree.body
            if isinstance(node, Definition) and node.name != name
            if node.name in words or node.name in used(hidden) or node.name[0] == "_"
        }
        offered = dict(
            sorted(offered.items(), key=lambda p: p[0] not in words | used(hidden))[:_MOST_HELPERS]
        )
        imports = [node for node in tree.body if _only_imports(node)]
        settings = [
            n for n in tree.body if isinstance(n, ast.Assign) and bound([n]) & used(imports)
        ]
        imports = [node for node in tree.body if node in imports or node in settings]
        constants = bound(n for n in tree.body if not (isinstance(n, Definition) or n in imports))
        parts = [self._import(node, lines) for node in imports if not is_future(node)]
        module = self._place[1]
        for constant in sorted(constants & (words | used(hidden))):
            parts.append(f"from {module} import {constant}{_value(tree, lines, constant)}\n")
        for helper in sorted(offered):
            parts.append(f"from {module} import {helper}{_interface(offered[helper])}\n")
        return "".join(["from __future__ import annotations\n\n", *parts, "\n\n", own])

    def _import(self, node: ast.stmt, lines: list[str]) -> str:
        """With the interfaces of what it takes from the package's other modules."""
        text = self._absolute(node, lines)
        if not (isinstance(node, ast.ImportFrom) and (source := re.match(r"from ([\w.]+)", text))):
            return text
        body = _statements(self._place[0], source[1])
        found = (overlays.definition(body, each.name) for each in node.names)
        return text.rstrip() + "".join(_interface(each) for each in found if each) + "\n"

    def _absolute(self, node: ast.stmt, lines: list[str]) -> str:
        """A prompt must mean the same outside its package, where a gate scores the replies."""
        module = self._place[1]
        package = module if self._file.stem == "__init__" else module.rpartition(".")[0]
        text = overlays.text(lines, node)

        def resolved(found: re.Match[str]) -> str:
            try:
                return f"from {resolve_name(found[1], package)} "
            except ImportError:
                return found[0]

        return re.sub(r"\bfrom (\.[\w.]*) ", resolved, text)


@lru_cache(256)
def _statements(snapshot: Snapshot, module: str) -> list[ast.stmt]:
    """None if it is not one of the snapshot's."""
    file = layout.all_modules(snapshot).get(module, "")
    source = Path(snapshot.folder, file).read_text(errors="replace") if file[-3:] == ".py" else ""
    return tree.body if (tree := parse(source)) else []


def _only_imports(node: ast.stmt) -> bool:
    """An import, or a choice among imports."""
    inner = [part for part in ast.walk(node) if isinstance(part, ast.stmt)]
    has_code = any(isinstance(part, Definition) for part in inner)
    return any(isinstance(part, Import) for part in inner) and not has_code


def _value(tree: ast.Module, lines: list[str], name: str) -> str:
    """How a constant is made, as comments."""
    kinds = ast.Assign | ast.AnnAssign | ast.AugAssign
    making = [node for node in tree.body if isinstance(node, kinds) and name in bound([node])]
    rows = [row for node in making for row in lines[overlays.rows(node)]]
    return _comments([*rows[:40], *(["..."] if rows[40:] else [])])


def _interface(node: Definition) -> str:
    """Signatures, each with the first line of its docstring, as comments."""
    decorators = node.decorator_list if isinstance(node, ast.ClassDef) else []
    rows = [*(f"@{ast.unparse(each)}" for each in decorators), _signature(node)]
    for member in node.body if isinstance(node, ast.ClassDef) else ():
        if isinstance(member, Function) and (member.name == "__init__" or member.name[0] != "_"):
            rows.append("    " + _signature(member))
        elif isinstance(member, ast.Assign | ast.AnnAssign):
            rows.append("    " + ast.unparse(member).partition("\n")[0][:100])
    return _comments(rows)


def _signature(node: Definition) -> str:
    said = (ast.get_docstring(node) or "").partition("\n")[0]
    if isinstance(node, ast.ClassDef):
        return f"class {node.name}({', '.join(map(ast.unparse, node.bases))}): {said}"
    returns = f" -> {ast.unparse(node.returns)}" if node.returns else ""
    return f"def {node.name}({ast.unparse(node.args)}){returns}: {said}"


def _comments(rows: list[str]) -> str:
    return "".join(f"\n#     {row.rstrip()}" for row in rows)


def _is_abstract(function: Function) -> bool:
    last = function.body[-1]
    only_raises = isinstance(last, ast.Raise) and "NotImplemented" in ast.unparse(last)
    return is_stub(function) or (only_raises and len(function.body) <= 2)


def _is_private(qualname: str) -> bool:
    last = qualname.rpartition(".")[2]
    return last[0] == "_" and not last.endswith("__")
