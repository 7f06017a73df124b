"""Runs in the sandbox: the contract, then a reference that `instrument` rewrote.

A line is tab-separated: steps, probes hit, relations seen, near misses, and the outcome.
"""

import marshal
import operator
from collections.abc import Callable
from itertools import islice
from typing import Any

from scg.execution.sandbox.child import Loader, call, failure
from scg.values.encoding import encode

INVALID = b'!I"breaks the contract"'
CONTRACT_FAILED = b'!I"makes the contract fail"'
TOO_SLOW = b'!W"takes the reference too many steps"'
TOO_LARGE = b'!B"has a result that is too large"'
RELATIONS = 5  # left is far below, one below, equal to, one above, far above right

_OPERATORS = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
}
_NUMBERS = (int, float)
_REFUSALS = (AssertionError, ValueError, Exception)
_MOST_TRACED = 500
_UNLIMITED = 10**18


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    limit, largest, watch = options["steps"], options["largest"], options["watch"]
    wanted = set(options["wanted"])
    hits: set[int] = set()
    relations: set[int] = set()
    misses: dict[int, tuple[Any, Any, Any]] = {}
    names = loader.namespace
    related = relations.add

    traced = 0

    def compare(site: int, name: str, left: Any, right: Any) -> Any:
        nonlocal traced
        traced += 1
        if traced > _MOST_TRACED:
            names["__scg_tracing__"] = False
        if type(left) in _NUMBERS and type(right) in _NUMBERS:
            try:
                gap = left - right
            except OverflowError:
                gap = 2
            near = 2 + gap if gap in (-1, 0, 1) else 0 if gap < 0 else 4
            related(site * RELATIONS + near)
            if site in wanted and abs(gap) < misses.get(site, (_UNLIMITED,))[0]:
                misses[site] = (abs(gap), left, right)
        elif type(left) is str and type(right) is str:
            related(site * RELATIONS + (2 if left == right else 0))
            if site in wanted and len(left) + len(right) < 200:
                misses[site] = (_UNLIMITED, left, right)
        return _OPERATORS[name](left, right)

    def choose(site: int, function: Any, left: Any, right: Any) -> Any:
        if traced <= _MOST_TRACED and type(left) in _NUMBERS and type(right) in _NUMBERS:
            compare(site, "Eq", left, right)
        return function(left, right)

    def charge(span: Any) -> Any:
        if type(span) is range:
            cost = min(len(span) // 8, limit + 1)
            next(islice(names["__scg_step__"].__self__, cost, cost), None)
            names["__scg_step__"]()
        return span

    def allow(steps: int) -> Any:
        """Each step takes a number, and the step after the last one raises."""
        nonlocal traced
        traced, names["__scg_tracing__"] = 0, True
        countdown = iter(range(steps, 0, -1))
        names["__scg_step__"] = countdown.__next__
        return countdown

    names.update(__scg_hit__=hits.add, __scg_compare__=compare, __scg_charge__=charge)
    names["__scg_choose__"] = choose
    allow(_UNLIMITED)
    function = loader.load()
    contract = options["contract"] and loader.helper(options["contract"], "contract")

    def answer(arguments: tuple[Any, ...]) -> bytes:
        if contract:
            allow(_UNLIMITED)
            try:
                call(contract, _copy(arguments))
            except Exception as error:
                return INVALID if type(error) in _REFUSALS else CONTRACT_FAILED
        hits.clear()
        relations.clear()
        misses.clear()
        countdown = allow(limit)
        try:
            result = call(function, arguments)
            outcome = encode((result, arguments) if watch else result)
        except MemoryError:
            raise
        except Exception as error:
            outcome = failure(error)
        left = next(countdown, 0)
        if not left:
            return TOO_SLOW
        if len(outcome) > largest:
            return TOO_LARGE
        near = encode([[site, *miss] for site, miss in misses.items()]) if misses else b""
        return b"%d\t%a\t%a\t%b\t%b" % (
            limit - left,
            sorted(hits),
            sorted(map(int, relations)),
            near,
            outcome,
        )

    def _copy(arguments: tuple[Any, ...]) -> Any:
        try:
            return marshal.loads(marshal.dumps(arguments, 2))
        except ValueError:
            return loader.value(encode(arguments))

    return answer
