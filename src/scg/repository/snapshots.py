"""Snapshots of a folder, a git revision or a lone file: what the sandbox gets to read."""

import ast
import io
import keyword
import logging
import os
import posixpath
import re
import sys
import tokenize
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from pathlib import Path

from scg.datasets.neighbours import Finder
from scg.errors import InputError, Unusable
from scg.files import limits
from scg.files.text import read_source, reading
from scg.records import Snapshot
from scg.repository import copies, git, layout
from scg.source.syntax import parse

_LARGEST_FILE = 256 << 20
# Hidden files are settings and secrets, and never code.
_LEFT_OUT = re.compile(r"\..*|.*\.(env|pyc)|id_(rsa|ed25519)|__pycache__|node_modules", re.DOTALL)
_BUILD_OUTPUT = ("build", "dist", "site-packages")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


def of_folder(path: Path, package: str | None = None) -> Snapshot:
    """`package` is the name to import the folder by, if it is a package's own folder."""
    if not path.is_dir():
        raise InputError(f"{path} is not a folder. Name two folders, or two files.")
    top = _outermost_package(path.resolve())
    with copies.opened() as store:
        tree = _Tree(store)
        tree.add_folder(top)
        return tree.with_code(path).snapshot(package or tree.own_name() or top.name)


def of_folders(old: Path, new: Path) -> tuple[Snapshot, Snapshot]:
    """Two copies of a package's own folder get one name, whatever the folders are called."""
    after = of_folder(new)
    is_package = (new / "__init__.py").is_file()
    return of_folder(old, os.listdir(after.folder)[0] if is_package else None), after


def of_git(revisions: str, folder: Path = Path()) -> tuple[Snapshot, Snapshot]:
    """`REV` and the working tree, or `REV..REV`, of the repository that `folder` lies in."""
    top = git.top(folder)
    commits = git.commits(top, revisions)
    with copies.opened() as store:
        old, new = _Tree(store), _Tree(store)
        for tree, commit in zip((old, new), commits, strict=True):
            if commit:
                tree.add_commit(top, commit)
            else:
                tree.add_folder(top)
        if commits[1] is None:
            old.take_checkouts(new)
        name = new.with_code(top).own_name() or top.name
        return old.snapshot(name), new.snapshot(name)


def of_commit(repository: Path, commit: str) -> Snapshot:
    with copies.opened() as store:
        tree = _Tree(store)
        tree.add_commit(repository, git.commits(repository, commit)[0])
        return tree.snapshot(tree.own_name() or repository.name, briefly=True)


def of_file(path: Path) -> tuple[Snapshot, str]:
    """The file with its package, or with what it uses beside it; and its module's name."""
    source = read_source(path)
    syntax = parse(source) or ast.Module([], [])
    folder = path.parent.resolve()
    neighbours = Finder(folder).neighbours(path, syntax)
    package = neighbours.package.split(".") if neighbours.package else []
    root = folder.parents[len(package) - 1] if package else folder
    stem = path.stem if package and path.stem.isidentifier() else _importable(path.stem)
    with copies.opened() as store:
        tree = _Tree(store)
        # The folder may be as large as $HOME, so of its files only those that are used go along.
        for name in filter(None, [neighbours.package, *(each.name for each in neighbours.modules)]):
            tree.add_module(root, name.split("."))
        for source_text in [source, *(each.source for each in neighbours.modules)]:
            for name in _files_named(source_text, folder):
                tree.add_file(folder / name, posixpath.join(*package, name))
        tree.blobs[posixpath.join(*package, f"{stem}.py")] = store.add(_encoded(source))
        if package and not package[0].isidentifier():
            tree.move(f"{package[0]}/", f"{_importable(package[0])}/")
            package[0] = _importable(package[0])
        made = store.tree(tree.blobs)
    module = ".".join(package if stem == "__init__" and package else [*package, stem])
    return Snapshot(made.name, str(made)), module


def of_empty(file: str) -> Snapshot:
    """For a program that has no files around it."""
    with copies.opened() as store:
        made = store.tree({file: store.add(b"")})
    return Snapshot(made.name, str(made))


def overlaid(snapshot: Snapshot, module: str, source: str) -> Snapshot:
    """A copy in which the module has this source."""
    with copies.opened() as store:
        tree = _Tree(store)
        for name in layout.files(snapshot):
            tree.add_file(Path(snapshot.folder, name), name)
        if (file := layout.all_modules(snapshot).get(module)) is None:
            raise Unusable(f"this machine has no copy of its module {module}")
        tree.blobs[file] = store.add(_encoded(source))
        made = store.tree(tree.blobs, briefly=True)
    return Snapshot(made.name, str(made), snapshot.roots)


class _Tree:
    """The files of a snapshot that is being gathered."""

    def __init__(self, store: copies.Copies) -> None:
        self._store = store
        self.blobs: dict[str, str] = {}  # by path
        self._links: dict[str, str] = {}  # a symbolic link's path, and the path that it leads to

    def add_file(self, file: Path, name: str) -> None:
        with reading(file):
            # A pipe or a socket is no file, and reading it might never end.
            if not file.is_file() or not _fits(name, file.stat().st_size):
                return
            data = file.read_bytes()
        self.blobs[name] = self._store.add(data)

    def add_folder(self, folder: Path, prefix: str = "") -> None:
        names = _walk(folder)
        for name in _wanted(names):
            if (folder / name).is_symlink():
                target = os.path.relpath(os.path.realpath(folder / name), folder)
                self._links[prefix + name] = posixpath.normpath(prefix + target)
            else:
                self.add_file(folder / name, prefix + name)

    def add_module(self, root: Path, parts: list[str]) -> None:
        """A module of a package comes with the whole package."""
        for depth in range(1, len(parts) + 1):
            name = "/".join(parts[:depth])
            if (root / name / "__init__.py").is_file():
                if f"{name}/__init__.py" not in self.blobs:
                    self.add_folder(root / name, f"{name}/")
                return
            if depth == len(parts) and (root / f"{name}.py").is_file():
                self.add_file(root / f"{name}.py", f"{name}.py")
                return
            # Without this, an installed package of the same name would be imported instead.
            self.blobs[f"{name}/__init__.py"] = self._store.add(b"")

    def add_commit(self, repository: Path, commit: str) -> None:
        entries = {entry.path: entry for entry in git.entries(repository, commit)}
        wanted = [entries[name] for name in _wanted(entries) if _fits(name, entries[name].size)]
        blobs = {entry.blob: entry.blob for entry in wanted if self._store.has(entry.blob)}
        missing = (entry for entry in wanted if entry.blob not in blobs)
        for holder, group in groupby(missing, key=lambda entry: entry.repository):
            names = [entry.blob for entry in group]
            blobs.update(zip(names, map(self._store.add, git.contents(holder, names)), strict=True))
        for entry in wanted:
            if entry.is_link:
                target = os.fsdecode(self._store.read(blobs[entry.blob]))
                beside = posixpath.join(posixpath.dirname(entry.path), target)
                self._links[entry.path] = posixpath.normpath(beside)
            else:
                self.blobs[entry.path] = blobs[entry.blob]
        # A generated `_version.py` or a compiled module is in no commit, yet the code needs it.
        for name in _wanted(set(filter(layout.is_module, git.ignored(repository)))):
            if name not in self.blobs and not (repository / name).is_symlink():
                self.add_file(repository / name, name)

    def take_checkouts(self, working: "_Tree") -> None:
        """Otherwise a file that git converts as it checks it out would always seem changed."""
        for name, blob in self.blobs.items():
            file = working.blobs.get(name, blob)
            if file != blob and git.is_checkout(self._store.read(file), self._store.read(blob)):
                self.blobs[name] = file

    def move(self, old: str, new: str) -> None:
        self.blobs = {
            new + name.removeprefix(old) if name.startswith(old) else name: blob
            for name, blob in self.blobs.items()
        }

    def with_code(self, where: Path) -> "_Tree":
        if not any(map(layout.is_module, self.blobs)):
            raise InputError(f"{where} holds no Python files. Name the project's folder.")
        return self

    def own_name(self) -> str | None:
        """What the package at the top calls itself in imports such as `from name.module import`."""
        if "__init__.py" not in self.blobs:
            return None
        sources = (self._store.read(b) for name, b in self.blobs.items() if name.endswith(".py"))
        votes = Counter(
            top
            for top, _, rest in (name.partition(".") for name in sorted(layout.imported(sources)))
            if {f"{rest}.py", f"{rest}/__init__.py"} & self.blobs.keys()
            if top not in sys.stdlib_module_names
        )
        return votes.most_common(1)[0][0] if votes else None

    def snapshot(self, package: str, *, briefly: bool = False) -> Snapshot:
        # A link becomes a copy of what it leads to in the tree, so none can lead outside it.
        for link, target in self._links.items():
            for name, blob in list(self.blobs.items()):
                if f"{name}/".startswith(f"{target}/"):
                    self.blobs[link + name.removeprefix(target)] = blob
        if "__init__.py" in self.blobs:
            self.move("", f"{_importable(package)}/")
        made = self._store.tree(self.blobs, briefly=briefly)
        return Snapshot(made.name, str(made), layout.roots(made, self.blobs))


def _walk(top: Path) -> set[str]:
    """Files and links, less environments and what git ignores, unless it can be imported."""
    ignored = {name for name in git.ignored(top) if not layout.is_module(name)}
    found, pending = set(), [""]
    while pending:
        folder = pending.pop()
        with reading(top / folder), os.scandir(top / folder) as entries:
            for entry in entries:
                name = folder + entry.name
                if name in ignored or _LEFT_OUT.fullmatch(entry.name):
                    continue
                if not entry.is_dir(follow_symlinks=False):
                    found.add(name)
                elif not any(os.path.exists(top / name / mark) for mark in _ENVIRONMENT_MARKS):
                    pending.append(f"{name}/")
        limits.FILES.check(len(found), top)
    return found


def _wanted(names: Collection[str]) -> Iterator[str]:
    def is_left_out(parent: Path) -> bool:
        if _LEFT_OUT.fullmatch(parent.name) or str(parent / "pyvenv.cfg") in names:
            return True
        in_package = any(str(each / "__init__.py") in names for each in (parent, parent.parent))
        return parent.name in _BUILD_OUTPUT and not in_package

    for name in sorted(names):
        path = Path(name)
        if not _LEFT_OUT.fullmatch(path.name) and not any(map(is_left_out, path.parents[:-1])):
            yield name


def _fits(name: str, size: int) -> bool:
    if size > _LARGEST_FILE:
        logging.getLogger(__name__).warning("%s is over 256 MB, so it is left out.", name)
    return size <= _LARGEST_FILE


def _files_named(source: str, folder: Path) -> list[str]:
    """The data files under `folder` whose paths, or folders, the source spells out."""
    nodes = ast.walk(parse(source) or ast.Module([], []))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    texts = {posixpath.normpath(t).lstrip("/") for t in texts if re.fullmatch(r"[\w./ -]+", t)}
    folders = ["", *(text for text in texts if os.path.isdir(folder / text))]
    names = {posixpath.normpath(posixpath.join(top, text)) for top in folders for text in texts}
    return [
        name
        for name in _wanted(names)
        if os.path.isfile(folder / name) and (folder / name).resolve().is_relative_to(folder)
    ]


def _outermost_package(folder: Path) -> Path:
    while all((each / "__init__.py").is_file() for each in (folder, folder.parent)):
        if folder == folder.parent:
            break
        folder = folder.parent
    return folder


def _importable(name: str) -> str:
    """A top-level name that `import` accepts, and that hides no module of Python's own."""
    name = re.sub(r"\W", "_", name)
    if not name.isidentifier():
        return f"module_{name}"
    if keyword.iskeyword(name) or name in sys.stdlib_module_names or name == "__main__":
        return f"{name}_"
    return name


def _encoded(source: str) -> bytes:
    """As its coding line asks. The file itself may be in UTF-16, or a pipe that has been read."""
    return source.encode(tokenize.detect_encoding(io.BytesIO(source.encode()).readline)[0])
