"""Runs in the sandbox: a problem's own test code, against the reference.

The test code holds the expected values, so it never meets a candidate. It is *recorded*: each call
that it makes becomes a test. And it is *replayed*, with what a candidate returned put in the place
of some calls' results, to ask whether the asserts accept a result unlike the reference's.
"""

import inspect
import random
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any

from scg.execution.sandbox.child import Loader, failure
from scg.values.encoding import encode
from scg.values.objects import KEYWORDS, Object


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    reference = loader.load()
    remembered: dict[tuple[str, int, bytes], bytes] = {}

    @cache
    def compiled(source: str) -> CodeType:
        return compile(source, "<test>", "exec", dont_inherit=True)

    def run(source: str, stand_in: Callable[..., Any]) -> None:
        # A copy of the globals, so that the reference's recursive calls are not taken for tests.
        scope = dict(loader.namespace)
        random.seed(0)
        exec(compiled(options["setup"]), scope)
        scope.update({loader.entry: stand_in, "__candidate__": stand_in})
        exec(compiled(source), scope)

    def as_input(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[Any, ...]:
        if not keywords:
            return arguments
        bound = inspect.signature(reference).bind(*arguments, **keywords)
        return (*bound.args, Object(KEYWORDS, bound.kwargs)) if bound.kwargs else bound.args

    def record(source: str) -> bytes:
        calls: list[list[bytes]] = []

        def recorder(*arguments: Any, **keywords: Any) -> Any:
            given = as_input(arguments, keywords)
            calls.append(entry := [encode(given)])
            try:
                result = reference(*arguments, **keywords)
            except Exception as error:
                entry.append(failure(error))
                raise
            if hasattr(result, "__next__"):  # reading an iterator uses it up
                items = list(result)
                entry.append(encode(iter(items)))
                return iter(items)
            entry.append(encode(result))
            return result

        try:
            run(source, recorder)
        except Exception as error:
            return encode((calls, failure(error)))
        return encode((calls, None))

    def replay(source: str, substitutes: dict[int, bytes]) -> bytes:
        made = -1

        def player(*arguments: Any, **keywords: Any) -> Any:
            nonlocal made
            made += 1
            # A substitute may change the arguments of later calls.
            before = encode((arguments, keywords))
            if (source, made, before) in remembered:
                return loader.value(substitutes.get(made, remembered[source, made, before]))
            result = reference(*arguments, **keywords)
            if not hasattr(result, "__next__") and encode((arguments, keywords)) == before:
                line = encode(result)
                if b'{"o":' not in line + before:
                    remembered[source, made, before] = line
            return loader.value(substitutes[made]) if made in substitutes else result

        run(source, player)
        return encode(made >= max(substitutes))

    def evaluate(expression: str) -> bytes:
        return encode(eval(expression, dict(loader.namespace)))

    actions: dict[str, Callable[..., bytes]] = {
        "record": record,
        "replay": replay,
        "evaluate": evaluate,
    }
    return lambda request: actions[request[0]](*request[1:])
