"""Python's own parsers on untrusted text. They run none of it, and print no warning about it."""

import ast
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

REFUSALS = (SyntaxError, ValueError, RecursionError, MemoryError)

# `catch_warnings` changes state that all threads share.
_lock = threading.Lock()


@contextmanager
def without_warnings() -> Iterator[None]:
    with _lock, warnings.catch_warnings(action="ignore"):
        yield


def parse_or_error(source: str) -> ast.Module | SyntaxError:
    try:
        with without_warnings():
            return ast.parse(source)
    except SyntaxError as error:
        return error
    except REFUSALS as error:
        return SyntaxError(str(error) or "too deeply nested")


@contextmanager
def deep_recursion() -> Iterator[None]:
    """For visitors of syntax: each `elif` is one level deeper, and a level costs a few frames."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, 20_000))
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
