"""The suite builder: explore the reference for a pool of inputs, then freeze it and draw."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution.runner import Runner
from scg.fuzzing import arguments, black_box, sequences, stdin
from scg.fuzzing.pool import FuzzSettings, Job, Pool, draw_suite
from scg.fuzzing.shrinking import Shrinker
from scg.fuzzing.translation import require_agreement, translated_suite
from scg.records import Given, Suite
from scg.targets import Target

__all__ = ["SOURCES", "FuzzSettings", "Original", "build_suite"]

# What `Problem.original` came to: its tests, or why it has none. None if there is no original.
Original = tuple[Given, Suite | None] | str | None


class Source(NamedTuple):
    """Where one form of input comes from, and how a failing one is made smaller."""

    explore: Callable[[Job], Pool]
    shrinker: type[Shrinker] | None = None


# By `Target.input_source`.
SOURCES = {
    "arguments": Source(arguments.explore, Shrinker),
    "stdin": Source(stdin.explore),
    "calls": Source(sequences.explore),
    "black box": Source(black_box.explore),
}


def build_suite(
    target: Target, given: Given, settings: FuzzSettings, runner: Runner, original: Original = None
) -> Suite:
    """From the original's suite if that fits. Raises `Unusable` if no valid input can be made."""
    if target.unfuzzable:
        raise Unusable(target.unfuzzable)
    if isinstance(original, tuple):
        theirs, suite = original
        try:
            if suite is None:
                raise Unusable("the Python problem is not fuzzed")
            require_agreement(target, theirs, suite, runner)
            return translated_suite(target, suite, settings)
        except Unusable as fault:
            original = str(fault)
    if original and target.problem.cases is None:
        raise Unusable(original)
    try:
        pool = SOURCES[target.input_source].explore(Job(target, given, settings, runner))
    except Unusable as fault:
        if original is None:
            raise
        raise Unusable(f"the Python reference does not serve ({original}), and {fault}") from fault
    if original:
        note = f"Its own reference is used, as the Python one does not serve: {original}."
        pool = replace(pool, warnings=(note, *pool.warnings))
    return draw_suite(target, pool, settings)
