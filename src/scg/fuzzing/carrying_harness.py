"""Runs in the sandbox: makes the modules that `carrying` sent importable, and starts a harness."""

import sys
from importlib import import_module
from typing import Any

from scg.execution.sandbox.child import Importer, Loader


def build(loader: Loader, options: dict[str, Any]) -> Any:
    # First in line: the usual finder would see our files, and then fail to open them.
    sys.meta_path.insert(0, Importer(options["modules"]))
    return import_module(options["main"]).build(loader, options["options"])
