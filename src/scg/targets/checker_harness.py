"""Runs in the sandbox: a problem's `checker`, on what a candidate returned in another process."""

from collections.abc import Callable
from typing import Any

from scg.execution.sandbox.child import Loader
from scg.values.encoding import encode


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[bytes, ...]], bytes]:
    loader.load()
    checker = loader.helper(options["checker"], "checker")
    return lambda values: encode(bool(checker(*map(loader.value, values))))
