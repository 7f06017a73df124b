"""Runs in the sandbox: makes the code under test win over any other module of the same name."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib.machinery import (
    BuiltinImporter,
    ExtensionFileLoader,
    FrozenImporter,
    ModuleSpec,
    PathFinder,
    SourceFileLoader,
)
from types import CodeType, ModuleType
from typing import Any

_HEADER_BYTES = 500  # in which a generated file says that it is one


def _compile(source: str, path: str, _module: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class Finder:
    """Finds the modules of a snapshot, and those that came as text with the job."""

    def __init__(self) -> None:
        self.roots: list[str] = []
        # A warm-up may change these two, to instrument the modules that are imported after it.
        self.compiler: Callable[[str, str, str], CodeType] = _compile
        self.preset: dict[str, Any] = {
            "__untrusted__": True
        }  # globals that each module starts with
        self._texts: dict[str, tuple[str, bool]] = {}  # source, and whether it is a package
        self._overlays: dict[str, tuple[str, ModuleType]] = {}
        # The snapshot has no bytecode, and a child imports it again if it has an overlay.
        self._compiled: dict[str, CodeType] = {}

    def add_snapshot(self, roots: list[str]) -> None:
        self.roots = roots
        sys.path[:0] = roots
        self._take_over(self._top_names())

    def add_texts(self, modules: dict[str, tuple[str, bool]]) -> None:
        self._texts = modules
        self._take_over(name.partition(".")[0] for name in modules)

    def overlay(self, name: str, source: str) -> ModuleType:
        """Put `source` in place of a module's file. Returns the module, which has not run yet."""
        self._overlays[name] = source, ModuleType(name)
        if name in sys.modules:  # other modules may hold what it defined, so all start again
            self._take_over([*self._top_names(), name.partition(".")[0]])
        return self._overlays[name][1]

    def _top_names(self) -> list[str]:
        names = {entry.partition(".")[0] for root in self.roots for entry in os.listdir(root)}
        return [name for name in names if name and self._in_snapshot(name, None)]

    def _take_over(self, names: Iterable[str]) -> None:
        """Go before all other finders, and forget what they found under these top-level names."""
        sys.meta_path[:] = [self, *(finder for finder in sys.meta_path if finder is not self)]
        taken = {name for name in names if not _is_part_of_python(name)}
        for name in [name for name in sys.modules if name.partition(".")[0] in taken]:
            del sys.modules[name]

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, _target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if _is_part_of_python(name):
            return None
        if name in self._texts:
            return ModuleSpec(name, _Loader(name, name), is_package=self._texts[name][1])
        if spec := self._in_snapshot(name, path):
            if isinstance(spec.loader, SourceFileLoader):
                spec.loader = _Loader(name, spec.loader.path)
            return spec
        if name in self._overlays:  # a new file
            return ModuleSpec(name, _Loader(name, name))
        package = sys.modules.get(name.rpartition(".")[0])
        if not isinstance(getattr(package, "__loader__", None), _Loader):
            return None
        spec = self._installed(name)
        if spec and not _is_built(spec):
            # It was deleted, and an editable install's finder would bring it back.
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec

    def _in_snapshot(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """None for a folder with no `__init__.py`, which is left to Python's own rules."""
        folders = self.roots if path is None else list(filter(self.holds, path))
        spec = PathFinder.find_spec(name, folders)
        return spec if spec and spec.origin else None

    def holds(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{root}/") for root in self.roots)

    def _installed(self, name: str) -> ModuleSpec | None:
        """What an import would find, were it not for the code under test."""
        path = [folder for folder in sys.path if folder not in self.roots]
        if package := name.rpartition(".")[0]:
            above = self._installed(package)
            path = list((above and above.submodule_search_locations) or ())
        others = (finder for finder in sys.meta_path if finder is not self) if path else ()
        return next(filter(None, (finder.find_spec(name, path) for finder in others)), None)

    def execute(self, module: ModuleType, loader: SourceFileLoader) -> None:
        name, path = loader.name, loader.path
        if name in self._overlays:
            code = self.compiler(self._overlays[name][0], path, name)
        elif name in self._texts:
            code = self.compiler(self._texts[name][0], path, name)
        else:
            if path not in self._compiled:
                self._compiled[path] = self.compiler(loader.get_source(name) or "", path, name)
            code = self._compiled[path]
        vars(module).update(self.preset)
        exec(code, vars(module))

    def create(self, name: str) -> ModuleType | None:
        return self._overlays[name][1] if name in self._overlays else None


FINDER = Finder()


class _Loader(SourceFileLoader):
    """A file loader, so that `importlib.resources` and `pkgutil` find a package's data."""

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        return FINDER.create(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        FINDER.execute(module, self)


def _is_part_of_python(name: str) -> bool:
    """No file can take the place of these, with or without us."""
    return bool(BuiltinImporter.find_spec(name) or FrozenImporter.find_spec(name))


def _is_built(spec: ModuleSpec) -> bool:
    """Whether installing made this module, so that no source tree has it."""
    if isinstance(spec.loader, ExtensionFileLoader) or not spec.has_location:
        return True
    with open(str(spec.origin), "rb") as file:
        header = file.read(_HEADER_BYTES).lower()
    name = spec.name.rpartition(".")[2]
    return b"generated" in header or (name.startswith("_") and "version" in name)


def warm_up(options: dict[str, Any]) -> None:
    """The plainest warm-up for `Program.warm`: it imports `modules`."""
    for name in options["modules"]:
        __import__(name)
