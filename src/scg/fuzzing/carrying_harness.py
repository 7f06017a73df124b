"""Runs in the sandbox: makes the modules that `carrying` sent importable, and starts a harness."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from scg.execution.sandbox.child import Loader


class _Carried:
    def __init__(self, modules: dict[str, tuple[CodeType, bool]]) -> None:
        self.modules = modules

    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        return ModuleSpec(name, self, is_package=self.modules[name][1])  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.modules[module.__name__][0], vars(module))


def build(loader: Loader, options: dict[str, Any]) -> Any:
    # First in line: the usual finder would see our files, and then fail to open them.
    sys.meta_path.insert(0, _Carried(options["modules"]))
    return import_module(options["main"]).build(loader, options["options"])
