"""Runs in the sandbox: a reference, treated as EvalPlus treats it.

EvalPlus runs it in bare globals, pickles its results, and compares with `==`. A result that does
not survive that would stop the whole evaluation, or fail right code.
"""

import copy
import pickle
from collections.abc import Callable
from typing import Any

from scg.execution.sandbox.child import Loader
from scg.values.encoding import encode


def build(loader: Loader, _options: Any) -> Callable[[tuple[Any, ...]], bytes]:
    scope: dict[str, Any] = {}
    exec(loader.code, scope)
    function = scope[loader.entry]

    def answer(arguments: tuple[Any, ...]) -> bytes:
        expected = pickle.loads(pickle.dumps(function(*copy.deepcopy(arguments))))
        result = function(*arguments)
        if result == expected:
            return encode(result)
        raise ValueError("the result is not equal to itself")

    return answer
