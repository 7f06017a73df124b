"""Runs in the sandbox: a reference that `hash_order` rewrote to read its sets backwards."""

from collections.abc import Callable
from typing import Any

from scg.execution.sandbox.child import Loader, call
from scg.values.encoding import encode


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    loader.namespace[options["name"]] = _backwards
    function, watch = loader.load(), options["watch"]

    def answer(arguments: tuple[Any, ...]) -> bytes:
        result = call(function, arguments)
        return encode((result, arguments) if watch else result)

    return answer


def _backwards(value: Any) -> Any:
    return list(value)[::-1] if type(value) in (set, frozenset) else value
