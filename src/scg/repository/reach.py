"""What each definition of a snapshot can reach, through the names that it uses.

The graph errs towards reaching: a target that is checked needlessly costs time, and one that is
missed is a false pass. An edge that rests on a guess, such as `x.parse` for every method called
`parse`, is longer than any path of sure ones, so that callers can tell the two apart.
"""

import builtins
import gc
import heapq
import math
import posixpath
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scg.records import Snapshot
from scg.repository import layout
from scg.repository.definitions import MODULE, STAR, Definition, Dotted, Module, dotted

GUESS = 1000
_LONGEST_PATH = 30  # following `class A(A.B)` would never end

# Beside definitions and data files, the graph has these junctions, which keep its edges few.
# ".name" leads to every attribute of that name, "module:" to all that a module defines, and
# "module:function()" to the definitions that call the function as they are imported.
_OPERATORS, _ANYTHING = ".<operators>", ".<anything>"
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__", "__init_subclass__"}
_OWN_NAMESPACE = {"globals", "eval", "exec"}
_ANY_MODULE = {"import_module", "__import__", "modules", "walk_packages", "iter_modules"}
_BY_NAME = {"getattr", "hasattr", "methodcaller", "attrgetter"}
_OWN_FILES = {"__file__", "__path__", "resources", "files", "get_data", "pkg_resources"}

_Edges = dict[str, dict[str, int]]


class Changed(NamedTuple):
    file: str
    lines: tuple[int, ...] = ()  # where each changed statement starts
    on_call: bool = False  # these lines run when it is called, and not on import


class Side:
    """One snapshot of a comparison. A definition's name is `module:qualname`, or a file's path."""

    def __init__(self, snapshot: Snapshot, parse: Callable[[str, str, bytes], Module]) -> None:
        self.snapshot, self._parse = snapshot, parse
        self.files = layout.all_modules(snapshot)
        self.changed: dict[str, Changed] = {}
        self._modules: dict[str, Module] = {}

    def content(self, module: str) -> bytes:
        file = self.files.get(module)
        return Path(self.snapshot.folder, file).read_bytes() if file else b""

    def module(self, name: str) -> Module:
        """One that the snapshot lacks is empty."""
        if name not in self._modules:
            file = self.files.get(name, name.replace(".", "/") + ".py")
            self._modules[name] = self._parse(name, file, self.content(name))
        return self._modules[name]

    def reach(self, name: str) -> dict[str, int]:
        """The changed definitions that `name` can reach, nearest first, with their distances."""
        return {each: far for each, far in self.on_the_way(name).items() if each in self.changed}

    def on_the_way(self, name: str, doubtful: str = "") -> dict[str, int]:
        """As `reach`, with the definitions that lead to those. Past `doubtful`, all is a guess."""
        edges = self._towards_changes
        if doubtful in edges:
            edges = edges | {doubtful: dict.fromkeys(edges[doubtful], GUESS)}
        return _distances(edges, self._starts(name))

    def needed_by(self, names: Iterable[str]) -> list[Definition]:
        """Every definition that these can reach, changed or not."""
        edges, seen = self._graph.edges, set[str]()
        new = {start for name in names for start in self._starts(name)}
        while new:
            seen |= new
            new = set[str]().union(*(edges.get(name, ()) for name in new)) - seen
        parts = (name.partition(":") for name in sorted(seen))
        found = (self.module(m).definitions.get(q) for m, _, q in parts if m in self.files)
        return list(filter(None, found))

    def users(
        self, name: str, *, most: int = GUESS - 1, stops: Container[str] = ()
    ) -> dict[str, int]:
        """What reaches `name` within a distance of `most`, and not by way of the `stops`."""
        return _distances(self._backwards, {name: 0}, most, stops)

    def imported_late(self) -> list[str]:
        """The modules that functions near a change import only when they are called."""
        callers = _distances(self._backwards, dict.fromkeys(self.changed, 0), most=1)
        near = (name.partition(":") for name in _distances(self._graph.edges, callers, most=2))
        found = (self.module(m).definitions.get(q) for m, _, q in near if m in self.files)
        uses = (each.uses.imports for each in found if each and each.functions)
        return sorted(
            {origin[0] for each in uses for origins in each.values() for origin in origins}
        )

    def _starts(self, name: str) -> dict[str, int]:
        module, _, qualname = name.partition(":")
        path = (module, *qualname.split("."))
        # The class on the way to a method is one step further than the method.
        own = (f":{path[-1]}", f".{path[-1]}")
        starts = {each: 0 if each.endswith(own) else 1 for each in self._graph.resolve(path)}
        return starts | {name: 0}

    @cached_property
    def affected(self) -> dict[str, int]:
        """Every definition that can reach a change, with the distance to its nearest one."""
        names = (name for name in self._to_nearest if ":" in name and name[-1] not in ":)")
        return {name: self._to_nearest[name] for name in names}

    def modules_affected(self, most_guesses: int = 40) -> list[str]:
        """Those that surely reach a change or offer a changed class, and the nearest others."""
        sure = {name for name, distance in self.affected.items() if distance < GUESS}
        for owner in {name.rpartition(".")[0] for name in sure if "." in name.partition(":")[2]}:
            sure.update(self.users(owner, most=1))
        nearest = dict.fromkeys(name.partition(":")[0] for name in self.affected)
        found = {name.partition(":")[0] for name in sure}
        found.update([name for name in nearest if name not in found][:most_guesses])
        packages = {n.rsplit(".", up)[0] for n in found for up in range(n.count(".") + 1)}
        return sorted(packages & self.files.keys())

    @cached_property
    def _graph(self) -> "_Graph":
        return _Graph(self)

    @cached_property
    def _backwards(self) -> _Edges:
        backwards: _Edges = defaultdict(dict)
        for source, targets in self._graph.edges.items():
            for target, length in targets.items():
                backwards[target][source] = length
        return backwards

    @cached_property
    def _to_nearest(self) -> dict[str, int]:
        return _distances(self._backwards, dict.fromkeys(self.changed, 0))

    @cached_property
    def _towards_changes(self) -> _Edges:
        edges, useful = self._graph.edges, self._to_nearest
        return {
            source: {target: length for target, length in edges[source].items() if target in useful}
            for source in useful
        }


class _Graph:
    def __init__(self, side: Side) -> None:
        self._side = side
        self.edges: _Edges = defaultdict(dict)
        self._data = [name for name in side.changed if ":" not in name]
        # A module that is gone still counts, for the sake of those that import it.
        names = {*side.files, *(name.partition(":")[0] for name in side.changed if ":" in name)}
        self._known = {n.rsplit(".", up)[0] for n in names for up in range(n.count(".") + 1)}
        self._resolved: dict[Dotted, set[str]] = {}
        # Tests and scripts are read only if they changed, or if the product imports them.
        changed = {name.partition(":")[0] for name in side.changed}
        self._pending = [n for n in side.files if n in changed or not layout.is_auxiliary(n)]
        self._seen = set(self._pending)
        for name in side.changed:
            self._link(_ANYTHING, [name], 0)
            # What the change adds or removes is no definition on one side, yet may be asked for.
            module, _, qualname = name.partition(":")
            self._link(f"{module}:", [name], GUESS)
            if "." in qualname:
                self._add_member(name)
        while self._pending:
            for definition in side.module(self._pending.pop()).definitions.values():
                self._add(definition)

    def resolve(self, path: Dotted) -> set[str]:
        """What a module's name and its attributes lead through and to. Imports are followed."""
        if path not in self._resolved:
            found = self._resolved[path] = set()
            pending, seen = [path], {path}
            while pending:
                for step in self._follow(*pending.pop()):
                    if isinstance(step, str):
                        found.add(step)
                    elif step not in seen and len(step) < _LONGEST_PATH:
                        seen.add(step)
                        pending.append(step)
        return self._resolved[path]

    def _follow(self, name: str, *attributes: str) -> Iterator[str | Dotted]:
        """Yields the definitions on the way, and the paths that lead further."""
        if name not in self._known:
            return
        if name not in self._seen:
            self._seen.add(name)
            self._pending.append(name)
        if not attributes:
            yield f"{name}:"
            return
        first, *rest = attributes
        module = self._side.module(name)
        if f"{name}.{first}" in self._known:
            yield (f"{name}.{first}", *rest)
        definition = module.definitions.get(first)
        if definition or f"{name}:{first}" in self._side.changed:
            yield f"{name}:{first}"
        elif module.is_opaque:
            yield f"{name}:{MODULE}"
        elif "__getattr__" in module.definitions and not hasattr(builtins, first):
            yield f"{name}:__getattr__"
        if definition:
            yield from self._members(definition, rest)
            for origin in [] if definition.functions else definition.uses.imports.get(first, ()):
                yield (*origin, *rest)
        if stars := module.definitions.get(STAR):
            for origin in stars.uses.imports.get(STAR, ()):
                yield (origin[0], *attributes)
        if not definition and f"{name}:{STAR}" in self._side.changed:
            yield f"{name}:{STAR}"

    def _members(self, definition: Definition, attributes: list[str]) -> Iterator[str | Dotted]:
        """A class's attribute, its own or an inherited one."""
        if not (attributes and definition.classes):
            return
        module = definition.module
        if member := module.definitions.get(f"{definition.qualname}.{attributes[0]}"):
            yield member.name
            yield from self._members(member, attributes[1:])
            return
        for base in definition.bases:
            yield (module.name, *base, *attributes)

    def _add(self, definition: Definition) -> None:
        name, module, uses = definition.name, definition.module, definition.uses
        owner, _, own_name = definition.qualname.rpartition(".")
        self._link(f"{module.name}:", [name], GUESS)
        # What a module does as it is imported may set up anything in it.
        self._link(name, [f"{module.name}:{MODULE}"], GUESS)
        if module.is_opaque and module.file.endswith(".py"):
            self._link(name, [_ANYTHING], GUESS)
        if owner:
            self._add_member(name)
        if definition.classes:
            for attribute in uses.variables:
                self._link(f".{attribute}", [name], 0)
        if definition.functions:
            self._link(name, [_OPERATORS], GUESS)
        elif own_name in uses.imports:  # another name for the same thing
            for origin in uses.imports[own_name]:
                self._link(name, self.resolve(origin[:1] if own_name == STAR else origin), 0)
        variables = uses.variables - {"self", "cls"}
        for path in uses.reads:
            # A variable may hide a global in only a part of the function, so that still counts.
            is_local = definition.functions and path[0] in variables
            self._link(name, self._meanings(definition, path), GUESS if is_local else 1)
        self._link(name, {f".{attribute}" for path in uses.reads for attribute in path[1:]}, GUESS)
        self._add_effects(definition)
        self._add_reflection(definition)

    def _add_member(self, name: str) -> None:
        """Methods share their object's state, and whoever has an object may call any of them."""
        owner, _, own_name = name.rpartition(".")
        self._link(name, [owner], GUESS)
        self._link(owner, [name], 1 if own_name in _CONSTRUCTORS else GUESS)
        self._link(f".{own_name}", [name], 0)
        if own_name.endswith("__") and own_name not in _CONSTRUCTORS:
            self._link(_OPERATORS, [name], 0)

    def _meanings(self, definition: Definition, path: Dotted) -> set[str]:
        module, uses = definition.module.name, definition.uses
        first, *rest = path
        if first in ("self", "cls") and "." in definition.qualname:
            return self.resolve((module, *definition.qualname.split(".")[:-1], *rest))
        found = self.resolve((module, *path))
        if first in uses.imports:
            found = found.union(*(self.resolve((*origin, *rest)) for origin in uses.imports[first]))
        return found

    def _objects(self, definition: Definition, path: Dotted) -> Iterator[str]:
        """Its meanings but for modules and imports: `numpy.append` changes nothing of ours."""
        for name in self._meanings(definition, path):
            module, _, qualname = name.partition(":")
            found = self._side.module(module).definitions.get(qualname)
            if found and (found.functions or qualname not in found.uses.imports):
                yield name

    def _add_effects(self, definition: Definition) -> None:
        """What a definition changes depends on it: a table on the code that fills it in."""
        name, uses = definition.name, definition.uses
        for path in uses.writes:
            if path[1:]:
                self._link(f".{path[-1]}", [name], 0)
            is_local = definition.functions and path[0] in uses.variables
            for target in () if is_local else self._objects(definition, path):
                self._link(target, [name], 1)
                # A function that writes to a global may be called, or used as a decorator, to
                # register something.
                self._link(name, [f"{name}()"], 0)
        is_statement = not (definition.functions or definition.classes)
        called = set(uses.reads if is_statement else ())
        if definition.qualname == MODULE:  # `setattr(Class, ...)`, `configure(table)`
            for target in (each for path in called for each in self._objects(definition, path)):
                self._link(target, [name], 1)
        for node in (*definition.functions, *definition.classes):
            for decorator in node.decorator_list:
                path = dotted(getattr(decorator, "func", decorator))[0]
                called.add(path)
                # `@dispatch.register` and `@app.route(...)` add to the object that they name.
                for target in self._objects(definition, path[:-1]) if path[1:] else ():
                    self._link(target, [name], 1)
        for path in called:
            for target in self._meanings(definition, path):
                self._link(f"{target}()", [name], 1)
        # A base class may find its subclasses, by `__init_subclass__` or `__subclasses__`.
        for base in definition.bases:
            for target in self._objects(definition, base):
                self._link(target, [name], GUESS)

    def _add_reflection(self, definition: Definition) -> None:
        name, module, uses = definition.name, definition.module, definition.uses
        words = {word for path in uses.reads for word in path}
        if words & _OWN_NAMESPACE:
            self._link(name, [f"{module.name}:"], 0)
        if words & _ANY_MODULE:
            self._link(name, [_ANYTHING], GUESS)
        if words & _BY_NAME:
            self._link(name, [f".{text}" for text in uses.strings if text.isidentifier()], GUESS)
        package = posixpath.dirname(module.file)
        for file in self._data if uses.strings or words & _OWN_FILES else ():
            parts = file.split("/")
            is_named = any(text.endswith(parts[-1]) for text in uses.strings)
            # The name may be put together from parts, as in `folder / f"{language}.json"`.
            is_near = file.startswith(f"{package}/") or uses.strings.intersection(parts)
            if is_named or (is_near and words & _OWN_FILES):
                self._link(name, [file], 1)

    def _link(self, source: str, targets: Iterable[str], length: int) -> None:
        edges = self.edges[source]
        for target in targets:
            if edges.get(target, length) >= length:
                edges[target] = length


@contextmanager
def rarely_collected() -> Iterator[None]:
    """Syntax trees hold no cycles, and looking for some among them would double the time."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _distances(
    edges: _Edges, starts: Mapping[str, int], most: float = math.inf, stops: Container[str] = ()
) -> dict[str, int]:
    """Dijkstra's algorithm."""
    found: dict[str, int] = {}
    queue = sorted((distance, name) for name, distance in starts.items())
    while queue:
        distance, name = heapq.heappop(queue)
        if name not in found:
            found[name] = distance
            for target, length in () if name in stops else edges.get(name, {}).items():
                if target not in found and distance + length <= most:
                    heapq.heappush(queue, (distance + length, target))
    return found
