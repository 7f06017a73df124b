"""A function's parameters as shapes, from its examples and its annotations."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scg.source.functions import function_in, method, parse
from scg.values.nodes import LINKED_LIST, NODES_IMPORT, TREE
from scg.values.objects import ARRAY, KEYWORDS, MEMBER, NAMED_TUPLE, Object
from scg.values.parsing import REFUSALS, without_warnings
from scg.values.parts import (
    ITEMS,
    KEYS,
    LINKED,
    SEQUENCES,
    VALUES,
    Path,
    listed,
    values_of,
)

_SCALARS = {t.__name__: t for t in (int, float, str, bool, bytes, complex)}
_COLLECTIONS: dict[str, type] = {
    **dict.fromkeys(("list", "sequence", "iterable", "collection", "mutablesequence"), list),
    **dict.fromkeys(("set", "abstractset", "mutableset"), set),
    **dict.fromkeys(("dict", "mapping", "mutablemapping"), dict),
    "frozenset": frozenset,
    "tuple": tuple,
}
_NODES = {"ListNode": LINKED_LIST, "TreeNode": TREE}
_DEEPEST = 6
# A value to start from, for a parameter that has only its annotation.
_LIBRARY_TYPES = {
    "date": Object("datetime.date", "2024-02-28"),
    "datetime": Object("datetime.datetime", "2024-02-28T23:30:00"),
    "timedelta": Object("datetime.timedelta", (1, 0, 0)),
    "Decimal": Object("decimal.Decimal", "2.5"),
    "Fraction": Object("fractions.Fraction", "1/2"),
}


@dataclass
class Shape:
    """One type. A container has `items` (and `keys`) if its size varies, and `fields` if not."""

    kind: type
    seen: list[Any] = field(default_factory=list)
    items: "Slot" = field(default_factory=list)
    keys: "Slot" = field(default_factory=list)
    fields: "dict[Any, Slot] | None" = None
    name: str = ""  # an object's kind
    closed: bool = False  # the values seen are the only ones


Slot = list[Shape]  # the types that may stand in one place


def observe(values: list[Any], *, nested: bool = False) -> Slot:
    groups: dict[tuple[type, str], list[Any]] = {}
    for value in values:
        groups.setdefault((type(value), getattr(value, "kind", "")), []).append(value)
    slot = [_shape(kind, name, group, nested) for (kind, name), group in groups.items()]
    for shape in slot:
        # A lone [] among strings stands for "nothing", and says nothing of what a list may hold.
        shape.closed = len(slot) > 1 and shape.kind in (dict, *SEQUENCES) and not any(shape.seen)
    return slot


def _shape(kind: type, name: str, values: list[Any], nested: bool) -> Shape:
    shape = Shape(kind, values, name=name)
    if kind is Object:
        if name == KEYWORDS or "." not in name:
            shape.fields = _fields([value.state for value in values])
        elif name in LINKED:
            rows = [values_of(value) for value in values]
            items = observe([item for row in rows for item in row], nested=True) or [Shape(int)]
            shape.fields = {VALUES: [Shape(list, rows, items)]}
        elif name == ARRAY:
            shape.fields = {0: observe([value.state[0] for value in values])}
    elif kind is dict:
        if _is_record([{key: type(v) for key, v in value.items()} for value in values]):
            shape.fields = _fields(values)
        else:
            shape.keys = observe([key for value in values for key in value], nested=True)
            shape.items = observe([v for value in values for v in value.values()], nested=True)
    elif kind in (list, tuple) and _is_row(kind, values, nested):
        shape.fields = _fields([dict(enumerate(value)) for value in values])
    elif kind in SEQUENCES:
        shape.items = observe([item for value in values for item in listed(value)], nested=True)
    return shape


def _fields(records: list[dict[Any, Any]]) -> dict[Any, Slot]:
    names = dict.fromkeys(name for record in records for name in record)
    return {n: observe([r[n] for r in records if n in r], nested=True) for n in names}


def _is_record(layouts: list[dict[Any, type]]) -> bool:
    """Whether the keys are names, rather than data."""
    first = layouts[0]
    if not first or any(layout.keys() != first.keys() for layout in layouts):
        return False
    named = all(isinstance(key, str) for key in first)
    return named and (len(layouts) >= 4 or len(set(first.values())) > 1)


def _is_row(kind: type, values: list[Any], nested: bool) -> bool:
    """Whether each position has a meaning of its own, as in (name, age) or (x, y)."""
    layouts = {tuple(float if type(v) is int else type(v) for v in value) for value in values}
    if len(layouts) != 1 or not 1 < len(values[0]) <= 6:
        return False
    if len(set(*layouts)) > 1:
        return len(values) > 1 or kind is tuple
    return kind is tuple and nested and len(values[0]) <= 3 and len(values) >= 4


def places(slot: Slot, path: Path, label: str) -> Iterator[tuple[Path, str, Shape]]:
    """Every shape in the slot at any depth, with its path and its name as rules write it."""
    for shape in slot:
        yield path, label, shape
        yield from places(shape.items, (*path, ITEMS), f"{label}[*]")
        yield from places(shape.keys, (*path, KEYS), f"{label}.keys")
        for name, inner in (shape.fields or {}).items():
            suffix = f".{name}" if shape.kind is Object else f"[{name!r}]"
            yield from places(inner, (*path, name), label + suffix)


class Signature(NamedTuple):
    """An empty slot is a parameter of which nothing is known."""

    names: list[str]
    slots: list[Slot]
    counts: list[int]  # how many arguments a call may pass


def read_signature(source: str, entry: str, examples: list[tuple[Any, ...]]) -> Signature | None:
    """None if the source has no such function. Raises `Unusable` if it is not Python."""
    tree = parse(source)
    function = function_in(tree, entry)
    if function is None:
        return None
    reader = _Annotations(tree, linked=NODES_IMPORT in source or bool(method(tree, entry)))
    spec = function.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [None] * (len(positional) - len(spec.defaults)) + spec.defaults
    width = max([len(positional), *map(len, examples)])
    names, slots = [], []
    for index in range(width):
        slot = observe([example[index] for example in examples if index < len(example)])
        if index < len(positional):
            slot = _merge(slot, reader.parameter(positional[index], defaults[index]))
        names.append(positional[index].arg if index < len(positional) else f"argument{index + 1}")
        slots.append(slot)
    counts = sorted({len(example) for example in examples})
    if counts:
        # A parameter that no example passes may be the reference's own, such as a memo.
        return Signature(names[: counts[-1]], slots[: counts[-1]], counts)
    counts = list(range(len(positional) - len(spec.defaults), width + 1))
    if spec.kwonlyargs:
        pairs = zip(spec.kwonlyargs, spec.kw_defaults, strict=True)
        fields = {arg.arg: reader.parameter(arg, default) or [Shape(int)] for arg, default in pairs}
        names.append("keywords")
        slots.append([Shape(Object, fields=fields, name=KEYWORDS)])
        counts = [width + 1] if None in spec.kw_defaults else [*counts, width + 1]
    elif spec.vararg:
        names += [f"{spec.vararg.arg}{n}" for n in (1, 2, 3)]
        slots += [reader.parameter(spec.vararg, None) for _ in range(3)]
        counts += [width + 1, width + 2, width + 3]
    return Signature(names, slots, counts)


def _merge(seen: Slot, declared: Slot) -> Slot:
    """Examples outrank an annotation that they contradict; one that they fit may add types."""
    if not seen:
        return declared
    for shape in seen:
        twin = next((d for d in declared if (d.kind, d.name) == (shape.kind, shape.name)), None)
        if twin is None:
            is_empty = shape.kind is type(None) and any(d.name in LINKED for d in declared)
            if not (is_empty or (shape.kind is int and any(d.kind is float for d in declared))):
                return seen
        elif twin.closed or (twin.fields is not None and shape.fields is None):
            seen[seen.index(shape)] = twin
        elif shape.fields is None:
            shape.items, shape.keys = _merge(shape.items, twin.items), _merge(shape.keys, twin.keys)
    known = {(shape.kind, shape.name) for shape in seen}
    return seen + [shape for shape in declared if (shape.kind, shape.name) not in known]


class _Annotations:
    def __init__(self, tree: ast.Module, *, linked: bool) -> None:
        self.nodes = _NODES if linked else {}
        self.classes = {node.name: node for node in tree.body if isinstance(node, ast.ClassDef)}
        self.aliases: dict[str, ast.expr] = {}
        for node in tree.body:
            target = getattr(node, "target", None) or getattr(node, "name", None)
            target = node.targets[0] if isinstance(node, ast.Assign) else target
            if isinstance(target, ast.Name) and (value := getattr(node, "value", None)):
                self.aliases[target.id] = value

    def parameter(self, argument: ast.arg, default: ast.expr | None) -> Slot:
        slot = self.slot(argument.annotation, 0)
        if not slot and isinstance(default, ast.Constant) and default.value is not None:
            return observe([default.value])
        return slot

    def slot(self, node: ast.expr | None, depth: int) -> Slot:
        if node is None or depth > _DEEPEST:
            return []
        if isinstance(node, ast.Constant):
            if isinstance(node.value, str):
                return self.slot(_expression(node.value), depth + 1)
            return [Shape(type(None))] if node.value is None else []
        if isinstance(node, ast.BinOp):
            return _union(self.slot(node.left, depth) + self.slot(node.right, depth))
        inner: list[ast.expr] = []
        if isinstance(node, ast.Subscript):
            inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            node = node.value
        return self._named(_name(node), inner, depth)

    def _named(self, name: str, inner: list[ast.expr], depth: int) -> Slot:
        if name in self.nodes:
            fields = {VALUES: [Shape(list, items=[Shape(int)])]}
            return [Shape(Object, fields=fields, name=self.nodes[name])]
        if name in self.classes:
            return self._class(self.classes[name], depth + 1)
        if name in self.aliases:
            return self.slot(self.aliases[name], depth + 1)
        if name in _SCALARS:
            return [Shape(_SCALARS[name])]
        if name in _LIBRARY_TYPES:
            return observe([_LIBRARY_TYPES[name]])
        if name in ("ndarray", "NDArray"):
            item = Shape(int if inner and "int" in ast.unparse(inner[0]) else float)
            return [Shape(Object, fields={0: [Shape(list, items=[item])]}, name=ARRAY)]
        if name == "Literal":
            return _closed([value for node in inner for value in _literal(node)])
        slots = [self.slot(node, depth) for node in inner]
        if name in ("Union", "Optional"):
            nothing = [Shape(type(None))] if name == "Optional" else []
            return _union([shape for slot in slots for shape in slot] + nothing)
        if name in ("Annotated", "Final", "Required", "NotRequired") and slots:
            return slots[0]
        kind = _COLLECTIONS.get(name.lower())
        if kind is dict and len(slots) == 2:
            return [Shape(dict, keys=slots[0], items=slots[1])]
        if kind is tuple and slots and getattr(inner[-1], "value", None) is not Ellipsis:
            return [Shape(tuple, fields=dict(enumerate(slots)))]
        return [Shape(kind, items=slots[0] if slots else [])] if kind else []

    def _class(self, node: ast.ClassDef, depth: int) -> Slot:
        bases = [_name(base) for base in node.bases]
        if any(base.endswith(("Enum", "Flag")) for base in bases):
            targets = [line.targets[0] for line in node.body if isinstance(line, ast.Assign)]
            return _closed([Object(MEMBER, (node.name, _name(target))) for target in targets])
        lines = [line for c in self._lineage(node) for line in c.body]
        fields = {
            _name(line.target): self.slot(line.annotation, depth)
            for line in lines
            if isinstance(line, ast.AnnAssign) and "ClassVar" not in ast.unparse(line.annotation)
        }
        for line in lines if not fields else ():
            if isinstance(line, ast.FunctionDef) and _only_stores_arguments(line):
                fields = {arg.arg: self.slot(arg.annotation, depth) for arg in line.args.args[1:]}
        if not fields or not all(fields.values()):
            return []
        if "TypedDict" in bases:
            return [Shape(dict, fields=fields)]
        if "NamedTuple" in bases:
            row = Shape(tuple, fields=dict(enumerate(fields.values())))
            return [Shape(Object, fields={0: _closed([node.name]), 1: [row]}, name=NAMED_TUPLE)]
        return [Shape(Object, fields=fields, name=node.name)]

    def _lineage(self, node: ast.ClassDef) -> list[ast.ClassDef]:
        parents = [self.classes.get(_name(base)) for base in node.bases]
        older = [p for p in parents if p is not None and p.lineno < node.lineno]
        return [c for parent in older for c in self._lineage(parent)] + [node]


def _union(slot: Slot) -> Slot:
    """None is the empty list or tree, which a rule on its length must be able to refuse."""
    linked = any(shape.name in LINKED for shape in slot)
    return [shape for shape in slot if not (linked and shape.kind is type(None))]


def _only_stores_arguments(init: ast.FunctionDef) -> bool:
    """Whether it is an `__init__` after which an instance's fields are its arguments."""
    body = {ast.unparse(line) for line in init.body[ast.get_docstring(init) is not None :]}
    stores = {f"self.{arg.arg} = {arg.arg}" for arg in init.args.args[1:]}
    return init.name == "__init__" and body == stores


def _name(node: ast.expr) -> str:
    return str(getattr(node, "id", None) or getattr(node, "attr", ""))


def _closed(values: list[Any]) -> Slot:
    slot = observe(values)
    for shape in slot:
        shape.closed = True
    return slot


def _literal(node: ast.expr) -> list[Any]:
    try:
        return [ast.literal_eval(node)]
    except (*REFUSALS, TypeError):
        return []


def _expression(text: str) -> ast.expr | None:
    try:
        with without_warnings():
            return ast.parse(text, mode="eval").body
    except REFUSALS:
        return None
