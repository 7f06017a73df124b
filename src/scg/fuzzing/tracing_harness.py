"""Runs in the sandbox: the contract, then a reference that `instrument` rewrote.

A line is tab-separated: steps, probes hit, relations seen, near misses, and the outcome.
"""

import marshal
from collections.abc import Callable
from typing import Any

from scg.execution.sandbox.child import Loader, call, failure
from scg.execution.tracing import Tracer
from scg.values.encoding import encode

INVALID = b'!I"breaks the contract"'
CONTRACT_FAILED = b'!I"makes the contract fail"'
TOO_SLOW = b'!W"takes the reference too many steps"'
TOO_LARGE = b'!B"has a result that is too large"'

_REFUSALS = (AssertionError, ValueError, Exception)


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    limit, largest, watch = options["steps"], options["largest"], options["watch"]
    tracer = Tracer(loader.namespace, set(options["wanted"]))
    tracer.start()
    function = loader.load()
    contract = options["contract"] and loader.helper(options["contract"], "contract")

    def answer(arguments: tuple[Any, ...]) -> bytes:
        if contract:
            tracer.start()
            try:
                call(contract, _copy(arguments))
            except Exception as error:
                return INVALID if type(error) in _REFUSALS else CONTRACT_FAILED
        tracer.start(limit)
        try:
            result = call(function, arguments)
            outcome = encode((result, arguments) if watch else result)
        except MemoryError:
            raise
        except Exception as error:
            outcome = failure(error)
        steps, misses = tracer.stop(), tracer.misses
        if steps is None:
            return TOO_SLOW
        if len(outcome) > largest:
            return TOO_LARGE
        near = encode([[site, *miss] for site, miss in misses.items()]) if misses else b""
        hits, relations = sorted(tracer.hits), sorted(tracer.relations)
        return b"%d\t%a\t%a\t%b\t%b" % (steps, hits, relations, near, outcome)

    def _copy(arguments: tuple[Any, ...]) -> Any:
        try:
            return marshal.loads(marshal.dumps(arguments, 2))
        except ValueError:
            return loader.value(encode(arguments))

    return answer
