"""A case, as plain data: a sequence of calls whose arguments may be calls themselves.

An object travels as the call that makes it, so a case means the same to two versions of a class
whatever their private attributes are.

A call's state maps a position or a keyword to an argument. Its callee is "module:qualname", or a
member of the argument under `RECEIVER`: ".name" calls it, "@name" reads it and "=name" sets it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from typing import Any

from scg.values.objects import Object

Case = tuple[Object, ...]

CALL = "scg.call "  # followed by the callee
NAME = "scg.name"  # state: "module:qualname" of a global, which is passed as it is
RESULT = "scg.result"  # state: the position of an earlier call in the case
LAMBDA = "scg.lambda"  # state: the source of a function, written by scg
FILE = "scg.file"  # state: its "name" and its "text". The argument is its path
FOLDER = "scg.folder"  # state: "files", a list of FILE. The argument is its path
FOLDER_PATH = "folder"

# Keys of a call's state that no keyword can be.
RECEIVER, MORE_ARGUMENTS, MORE_KEYWORDS = ".", "*", "**"

_HOLDERS = frozenset({list, tuple, set, frozenset, dict})
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%"}
_BITWISE = {"lshift": "<<", "rshift": ">>", "and": "&", "or": "|", "xor": "^"}
_BINARY = _ARITHMETIC | _BITWISE | {"pow": "**", "matmul": "@"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_BUILTINS = "len iter next reversed bool int float complex str repr bytes abs round aiter anext"

# How a caller uses each special method. What `a == b` gives matters, and not which side's method
# gave it. The text is both run and shown; {0} is the receiver.
OPERATORS = {
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in (_BINARY | _COMPARISONS).items()},
    **{f"__r{name}__": f"{{1}} {sign} {{0}}" for name, sign in _BINARY.items()},
    **{f"__i{name}__": f"operator.i{name}({{0}}, {{1}})" for name in _BINARY},
    **{f"__{name}__": f"{name}({{0}})" for name in _BUILTINS.split()},
    **{f"__{name}__": f"math.{name}({{0}})" for name in ("floor", "ceil", "trunc")},
    "__neg__": "-{0}",
    "__pos__": "+{0}",
    "__invert__": "~{0}",
    **dict.fromkeys(("__getitem__", "__missing__"), "{0}[{1}]"),
    **dict.fromkeys(("__getstate__", "__setstate__", "__deepcopy__"), "copy.deepcopy({0})"),
    **dict.fromkeys(("__reduce__", "__reduce_ex__", "__getnewargs__"), "copy.deepcopy({0})"),
    "__setitem__": "{0}[{1}] = {2}",
    "__delitem__": "del {0}[{1}]",
    "__contains__": "{1} in {0}",
    "__divmod__": "divmod({0}, {1})",
    "__format__": "format({0}, {1})",
    "__getattr__": "getattr({0}, {1})",
    "__setattr__": "setattr({0}, {1}, {2})",
    "__delattr__": "delattr({0}, {1})",
    "__index__": "operator.index({0})",
    "__fspath__": "os.fspath({0})",
    "__copy__": "copy.copy({0})",
    "__hash__": "hash({0}) == hash({1})",  # the number itself is no promise
    "__enter__": "{0}.__enter__()",
    "__exit__": "{0}.__exit__(None, None, None)",
    "__aenter__": "{0}.__aenter__()",
    "__aexit__": "{0}.__aexit__(None, None, None)",
}
OPERATOR_MODULES = ("copy", "math", "operator", "os")


def call(callee: str, state: dict[Any, Any] | None = None) -> Object:
    return Object(CALL + callee, state or {})


def is_call(value: Any) -> bool:
    return type(value) is Object and value.kind.startswith(CALL)


def callee_of(step: Object) -> str:
    return step.kind[len(CALL) :]


def operands(callee: str) -> int | None:
    """How many arguments a special method takes beside its receiver. None for any other callee."""
    text = OPERATORS.get(callee[1:]) if callee.startswith(".") else None
    return None if text is None else sum(f"{{{n}}}" in text for n in (1, 2))


def spread(state: dict[Any, Any]) -> tuple[list[Any], dict[str, Any]]:
    """The positional and keyword arguments. Positions after a gap cannot be passed."""
    arguments: list[Any] = []
    while len(arguments) in state:
        arguments.append(state[len(arguments)])
    keywords = {k: v for k, v in state.items() if type(k) is str and k.isidentifier()}
    return [*arguments, *state.get(MORE_ARGUMENTS, ())], state.get(MORE_KEYWORDS, {}) | keywords


def result(position: int) -> Object:
    return Object(RESULT, position)


def is_result(value: Any) -> bool:
    return type(value) is Object and value.kind == RESULT


def needs(step: Object) -> Iterator[int]:
    """The earlier calls whose results this one is given."""
    return (value.state for value in inside(step.state, is_result))


def inside(value: Any, is_wanted: Callable[[Any], bool]) -> Iterator[Object]:
    """The outermost such objects in a collection, and in the arguments of its calls."""
    for item in (*value, *value.values()) if type(value) is dict else value:
        if type(item) in _HOLDERS:
            yield from inside(item, is_wanted)
        elif type(item) is Object and is_wanted(item):
            yield item
        elif type(item) is Object and is_call(item):
            yield from inside(item.state, is_wanted)


def holds_result(value: Any) -> bool:
    """If so, it has a meaning only at its own place in its own case."""
    return any(True for _ in inside([value], is_result))


def inlined(value: Any, case: Case) -> Any:
    """With the call that made it in place of each result."""
    return with_results(value, lambda position: inlined(case[position], case))


def with_results(value: Any, new: Callable[[int], Any]) -> Any:
    """A copy, in which `new(position)` stands for each result."""
    if type(value) is dict:
        return {with_results(k, new): with_results(v, new) for k, v in value.items()}
    if type(value) in _HOLDERS:
        return type(value)(with_results(item, new) for item in value)
    if is_call(value):
        return Object(value.kind, with_results(value.state, new))
    return new(value.state) if is_result(value) else value


def needed(case: Case) -> set[int]:
    return {earlier for step in case for earlier in needs(step)}


def without(case: Case, positions: Collection[int]) -> Case:
    """The case less these calls, and less those that need their results."""
    moved: dict[int, int] = {}
    steps: list[Object] = []
    for position, step in enumerate(case):
        if position not in positions and all(earlier in moved for earlier in needs(step)):
            moved[position] = len(steps)
            steps.append(_renumbered(step, moved))
    return tuple(steps)


def inserted(case: Case, at: int, new: Object) -> Case:
    moved = {position: position + (position >= at) for position in range(len(case))}
    return (*case[:at], new, *(_renumbered(step, moved) for step in case[at:]))


def joined(first: Case, second: Case) -> Case:
    moved = {position: position + len(first) for position in range(len(second))}
    return (*first, *(_renumbered(step, moved) for step in second))


def _renumbered(step: Object, moved: dict[int, int]) -> Object:
    renumbered: Object = with_results(step, lambda position: result(moved[position]))
    return renumbered
