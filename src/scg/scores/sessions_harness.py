"""Runs in the sandbox: sessions of statements against a program, with an outcome for each.

Stored gates score with what this shows, so it must not change.
"""

import ast
import dis
import enum
import io
import random
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from types import FrameType
from typing import Any

from scg.execution.sandbox.child import Loader, failure
from scg.values.encoding import encode
from scg.values.objects import ITERATOR, MEMBER, Object

REFUSED = "scg.refused"  # state: the exception's name, if the prompt has it
_FILE = "<solution>"
_MOST_ITEMS, _DEEPEST, _LONGEST = 100, 6, 1 << 14
_SCALARS = (bool, int, float, str, bytes, complex, type(None))


class _Endless(BaseException):
    pass


def build(loader: Loader, options: dict[str, Any]) -> Callable[[tuple[Any, ...]], bytes]:
    time.sleep = lambda _seconds: None
    exec(loader.code, loader.namespace)
    known = set(options["known"])

    def play(request: tuple[Any, ...]) -> bytes:
        steps, most_lines = request
        scope, outcomes = dict(loader.namespace), []
        random.seed(options["seed"])
        for source in steps:
            sys.stdout = printed = io.StringIO()
            sys.settrace(_counter(most_lines) if most_lines else None)
            try:
                line = encode((_seen(_run(source, scope), known, 0), printed.getvalue()))
            except MemoryError:
                raise
            except BaseException as error:
                name = type(error).__name__
                refusal = Object(REFUSED, name if name in known else "")
                line = encode((refusal, "")) if _is_deliberate(error) else failure(error)
            finally:
                sys.settrace(None)
            outcomes.append(line if len(line) <= _LONGEST else failure(_Endless()))
        return encode(outcomes)

    return play


def _run(source: str, scope: dict[str, Any]) -> Any:
    tree = ast.parse(source)
    if len(tree.body) == 1 and isinstance(statement := tree.body[0], ast.Expr):
        return eval(compile(ast.Expression(statement.value), "<session>", "eval"), scope)
    return exec(compile(tree, "<session>", "exec"), scope)


def _counter(lines: int) -> Any:
    """Counting lines ends an endless loop at once, and alike on any machine."""

    def trace(frame: FrameType, _event: str, _argument: Any) -> Any:
        nonlocal lines
        lines -= 1
        if lines < 0:
            raise _Endless
        return trace if frame.f_code.co_filename == _FILE else None

    return trace


def _is_deliberate(error: BaseException) -> bool:
    """Whether the program's own `raise` or `assert` ended the call, which is behaviour."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or isinstance(error, NotImplementedError | _Endless):
        return False
    code = last.tb_frame.f_code
    return code.co_filename == _FILE and dis.opname[code.co_code[last.tb_lasti]] == "RAISE_VARARGS"


def _seen(value: Any, known: Collection[str], depth: int) -> Any:
    """Plain data. An object shows the public attributes that the prompt names."""

    def each(items: Any) -> list[Any]:
        return [_seen(item, known, depth + 1) for item in islice(items, _MOST_ITEMS)]

    cls = type(value)
    if cls in _SCALARS:
        return value
    if isinstance(value, enum.Enum):
        return Object(MEMBER, (cls.__name__, value.name))
    if depth > _DEEPEST or (callable(value) and cls.__module__ != "solution"):
        return None
    if isinstance(value, Mapping):
        keys = (key if type(key) in _SCALARS else repr(key) for key in each(value))
        return dict(zip(keys, each(value.values()), strict=True))
    if isinstance(value, set | frozenset):
        return {item if type(item) in _SCALARS else repr(item) for item in each(value)}
    if isinstance(value, Iterator) and not depth:
        return Object(ITERATOR, each(value))
    if isinstance(value, tuple):
        return tuple(each(value))
    if cls.__module__ == "solution":
        names = sorted(n for n in getattr(value, "__dict__", ()) if n in known and n[0] != "_")
        fields = dict(zip(names, each(getattr(value, name) for name in names), strict=True))
        return Object(cls.__name__ if cls.__name__ in known else "object", fields)
    for method in ("tolist", "to_dict"):  # arrays and tables
        if hasattr(value, method):
            return _seen(getattr(value, method)(), known, depth + 1)
    if isinstance(value, Collection):
        return each(value)
    return cls.__name__ if " at 0x" in (text := repr(value)) else text
