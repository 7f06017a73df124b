"""Sessions for classes and edits: a few statements that make objects and call them.

Arguments come from the prompt's examples, or else from their annotations. Without either, types are
tried, and those with which calls return are tried more.
"""

import ast
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scg.probes.v1.mutation import Mutator
from scg.probes.v1.scalars import Constants, harvest
from scg.probes.v1.signature import Signature, observe
from scg.probes.v2.interface import Class, Interface, Parameter, Routine, last_name
from scg.probes.v2.shown import Session
from scg.source.syntax import NOT_LITERAL, expression, literal, unparse
from scg.values.rng import Rng

Guess = tuple[str, str]  # a parameter, and the type that it was given

_GUESSES = (
    *("int", "str", "float", "list[int]", "list[str]", "list[list[int]]", "dict[str, int]"),
    *("list[dict[str, int]]", "list[tuple[int, int]]", "Callable"),
)
_WORDS = ("a", "b", "apple", "Bob", "hello world", "Ab1 c_d", "42", "")
_FUNCTIONS = ("lambda x, *_: x", "lambda x, y=1: x + y", "lambda x, *_: x > 1", "lambda *_: 1")
_LISTS = ("list", "sequence", "iterable", "collection", "mutablesequence")
_OPERATORS = {"eq": "==", "lt": "<", "add": "+", "sub": "-", "mul": "*"}
_SPECIAL = {
    **{f"__{name}__": f"{name}({{0}})" for name in ("len", "str", "repr", "bool", "next")},
    "__iter__": "iter({0})",
    "__call__": "{0}({1})",
    "__getitem__": "{0}[{1}]",
    "__contains__": "{1} in {0}",
    **{f"__{name}__": f"{{0}} {sign} {{1}}" for name, sign in _OPERATORS.items()},
}
_DEEPEST = 4
_CHANGED = 4  # how many times likelier a definition is called if the edit touched it


class Drawn(NamedTuple):
    steps: tuple[str, ...]
    guesses: tuple[frozenset[Guess], ...]  # for each step, those that its success speaks for


class Sessions:
    """`interfaces` has one for each sample, and `before` is that of the code that they edit."""

    def __init__(
        self,
        prompt: str,
        interfaces: Sequence[Interface],
        before: Interface,
        shown: Sequence[Session],
    ) -> None:
        self._rng = Rng("sessions", prompt.strip())
        self._interfaces, self._shown = interfaces, shown
        self._untouched = {routine.syntax for routine in _routines(before)}
        self._constants: Constants = harvest(prompt)
        self._tried, self._returned = Counter[Guess](), Counter[Guess]()
        self._examples: dict[str, list[ast.expr]] = defaultdict(list)  # by a parameter's name
        for step in (step for session in shown for step in session):
            self._note_arguments(ast.parse(step.source))
        # Of the session that is being drawn:
        self._interface = before
        self._guesses: dict[str, str] = {}
        self._words: list[str] = []

    def _note_arguments(self, tree: ast.Module) -> None:
        known = {r.name: r.parameters for one in self._interfaces for r in _routines(one)}
        known |= {c.name: c.parameters for one in self._interfaces for c in one.classes.values()}
        for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
            names = [parameter.name for parameter in known.get(last_name(call.func), ())]
            pairs = [
                *zip(names, call.args, strict=False),
                *((k.arg, k.value) for k in call.keywords),
            ]
            for name, argument in pairs:
                if name and literal(argument) is not NOT_LITERAL:
                    self._examples[name].append(argument)

    def learn(self, drawn: Drawn, returned: Sequence[bool]) -> None:
        for guesses, ok in zip(drawn.guesses, returned, strict=True):
            self._tried.update(guesses)
            self._returned.update(guesses if ok else ())

    def draw(self, count: int) -> list[Drawn]:
        found = (self._session() for _ in range(count if self._interfaces else 0))
        return list({one.steps: one for one in found if one.steps}.values())

    def _session(self) -> Drawn:
        rng = self._rng
        self._interface = interface = rng.pick(self._interfaces)
        # Few words, so that one call meets what another stored.
        texts = [value for value in interface.constants if isinstance(value, str)]
        self._words = [rng.pick(texts if texts and rng.chance(0.4) else _WORDS) for _ in range(3)]
        self._guesses = {}
        classes = [
            cls for cls in interface.classes.values() if not (cls.is_abstract or cls.members)
        ]
        targets: list[tuple[Class | None, Routine]] = [(None, f) for f in interface.functions]
        targets += ((cls, m) for cls in classes for m in cls.methods if _can_call(m))
        targets = [t for t in targets for _ in range(self._weight(t[1]))]
        if not targets:
            return Drawn((), ())
        cls, routine = rng.pick(targets)
        steps = list(self._on_instance(cls, routine) if cls else self._of_function(routine))
        return Drawn(*map(tuple, zip(*steps, strict=True)))

    def _weight(self, routine: Routine) -> int:
        return 1 if routine.syntax in self._untouched else _CHANGED

    def _of_function(self, routine: Routine) -> Iterator[tuple[str, frozenset[Guess]]]:
        arguments = self._arguments(routine.name, routine.parameters, 0)
        guesses = frozenset(self._guesses.items())
        if arguments and arguments[0][0] in "[{" and self._rng.chance(0.3):  # it may work in place
            yield f"x = {arguments[0]}", frozenset()
            yield f"{routine.name}({', '.join(['x', *arguments[1:]])})", guesses
            yield "x", frozenset()
        else:
            yield f"{routine.name}({', '.join(arguments)})", guesses

    def _on_instance(self, cls: Class, last: Routine) -> Iterator[tuple[str, frozenset[Guess]]]:
        rng, name = self._rng, "x"
        starts = [(s, n) for s in self._shown if (n := _instance_in(s, cls.name))]
        if starts and rng.chance(0.7):
            session, name = rng.pick(starts)
            yield from ((s.source, frozenset()) for s in session if s.expected is None)
        else:
            yield f"x = {self._instance(cls, 0)}", frozenset()
        # A constructor takes anything, so its guesses are judged by the calls after it.
        first, methods = set(self._guesses.items()), list(filter(_can_call, cls.methods))
        changing = [method for method in methods if method.parameters] or methods
        earlier = [rng.pick(changing) for _ in range(rng.pick((0, 1, 2, 3, 5)))]
        for method in (*earlier, last, *([rng.pick(methods)] if rng.chance(0.5) else [])):
            place = f"{method.owner}.{method.name}"
            arguments = ", ".join(self._arguments(place, method.parameters, 0))
            usual = f"{{0}}.{method.name}" + ("" if method.is_property else "({1})")
            own = {guess for guess in self._guesses.items() if guess[0].startswith(f"{place}(")}
            yield _SPECIAL.get(method.name, usual).format(name, arguments), frozenset(first | own)
        yield name, frozenset()

    def _instance(self, cls: Class, depth: int) -> str:
        if cls.members:
            return f"{cls.name}.{self._rng.pick(cls.members)}"
        return f"{cls.name}({', '.join(self._arguments(cls.name, cls.parameters, depth + 1))})"

    def _arguments(self, place: str, parameters: Sequence[Parameter], depth: int) -> list[str]:
        written, by_keyword = [], False
        for parameter in parameters:
            by_keyword |= parameter.by_keyword
            if parameter.default and (depth > 2 or self._rng.chance(0.4)):
                by_keyword = True
            else:
                value = self._argument(f"{place}({parameter.name})", parameter, depth)
                written.append(f"{parameter.name}={value}" if by_keyword else value)
        return written

    def _argument(self, place: str, parameter: Parameter, depth: int) -> str:
        rng = self._rng
        if shown := self._examples.get(parameter.name):
            node = rng.pick(shown)
            return self._changed(node) if rng.chance(0.5) else unparse(node) or "None"
        default = literal(parameter.default)
        if parameter.annotation is None and type(default) in (bool, int, float, str):
            return self._value(ast.Name(type(default).__name__), place, depth)
        return self._value(parameter.annotation, place, depth)

    def _changed(self, node: ast.expr) -> str:
        value = literal(node)
        if any(isinstance(part, ast.Set) for part in ast.walk(node)):  # its `repr` varies
            return unparse(node) or "None"
        signature = Signature(["x"], [observe([value])], [1])
        return repr(Mutator(signature, self._constants, self._rng).mutate((value,))[0])

    def _guess(self, place: str) -> ast.expr | None:
        rng, name = self._rng, place.partition("(")[2].replace("_", "").lower()
        classes = list(self._interface.classes)

        def merit(kind: str) -> float:
            is_named = any(cls in kind and cls.lower() in name for cls in classes)
            chance = (self._returned[place, kind] + 0.3 + is_named) / (self._tried[place, kind] + 1)
            return chance * rng.random()

        if place not in self._guesses:
            kinds = [*_GUESSES, *classes, *(f"list[{cls}]" for cls in classes)]
            # Parameters often have one type, and all must fit before any call returns.
            alike = self._guesses and rng.chance(0.25)
            self._guesses[place] = [*self._guesses.values()][-1] if alike else max(kinds, key=merit)
        return expression(self._guesses[place])

    def _value(self, hint: ast.expr | None, place: str, depth: int) -> str:
        """The source of a value of this type."""
        rng, name = self._rng, last_name(hint)
        inner = hint.slice if isinstance(hint, ast.Subscript) else None
        parts: list[Any] = inner.elts if isinstance(inner, ast.Tuple) else [inner]

        def made(part: ast.expr | None, at: int = 0) -> str:
            return self._value(part, f"{place}[{at}]", depth + 1)

        def several() -> range:
            return range(rng.pick((0, 1, 2, 3, 3, 4, 6)) if depth < 2 else rng.below(3))

        match hint, name.lower():
            case ast.Constant(value=str(text)), _ if expression(text) and depth <= _DEEPEST:
                return self._value(expression(text), place, depth + 1)
            case ast.Constant(value=None), _:
                return "None"
            case ast.BinOp(left=left, right=right), _:
                return self._value(left if rng.chance(0.6) else right, place, depth)
            case _, "optional":
                is_none = depth > 1 or rng.chance(0.3)
                return "None" if is_none else self._value(parts[0], place, depth)
            case _, "union":
                return self._value(rng.pick(parts), place, depth)
            case _, "literal":
                return unparse(rng.pick(parts)) or "None"
            case _, "int" | "float" | "bool" | "str" | "bytes" as kind:
                return repr(self._scalar(kind))
            case _, "callable":
                return rng.pick(_FUNCTIONS)
            case _ if depth > _DEEPEST:
                return "None"
            case _ if name in self._interface.classes:
                every = self._interface.classes.values()
                kinds = [c for c in every if name in (c.name, *c.bases) and not c.is_abstract]
                # The deeper it is, the likelier a leaf, so that a tree of objects ends.
                kinds = [rng.pick(kinds) for _ in range(1 + depth) if kinds]
                leaf = min(kinds, key=lambda cls: len(cls.parameters), default=None)
                return self._instance(leaf, depth) if leaf else "None"
            case _, "tuple" if len(parts) > 1 and literal(parts[-1]) is not ...:
                return f"({', '.join(made(part, at) for at, part in enumerate(parts))})"
            case _, kind if kind in (*_LISTS, "tuple", "set", "frozenset"):
                items = f"[{', '.join(made(parts[0]) for _ in several())}]"
                return items if kind in _LISTS else f"{kind}({items})"
            case _, "dict" | "mapping":
                keys, values = parts if len(parts) == 2 else (ast.Name("str"), None)
                return "{" + ", ".join(f"{made(keys)}: {made(values, 1)}" for _ in several()) + "}"
            case _, "ndarray":
                rows = [[rng.between(-4, 9) / 2 for _ in range(3)] for _ in range(3)]
                return f"__import__('numpy').array({rng.pick((rows, rows[0]))})"
        return self._value(self._guess(place), place, depth)

    def _scalar(self, kind: str) -> object:
        rng = self._rng
        if kind in ("str", "bytes"):
            word = (
                rng.pick(self._words) if rng.chance(0.85) else " ".join(rng.shuffled(self._words))
            )
            return word if kind == "str" else word.encode(errors="replace")
        if kind == "bool":
            return rng.chance(0.5)
        known = [value for value in self._interface.constants if isinstance(value, int)]
        number = rng.pick((-1, 0, 0, 1, 1, 2, 2, 3, 3, 4, 5, 7, 10, 25))
        if known and rng.chance(0.2):
            number = rng.pick(known) + rng.pick((-1, 0, 1))
        return number if kind == "int" else number + rng.pick((0.0, 0.0, 0.5, 0.25))


def _routines(interface: Interface) -> list[Routine]:
    return [*interface.functions, *(m for cls in interface.classes.values() for m in cls.methods)]


def _can_call(method: Routine) -> bool:
    return method.name[0] != "_" or method.name in _SPECIAL


def _instance_in(session: Session, cls: str) -> str | None:
    """The variable in which the session keeps an instance of the class."""
    halves = (step.source.partition(f" = {cls}(") for step in session)
    return next((name for name, found, _ in halves if found and name.isidentifier()), None)
