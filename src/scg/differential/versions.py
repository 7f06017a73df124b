"""One side of a change, imported in the sandbox, with a mark on each line that must be seen to run.

Those are the changed lines, and the lines that use changed data or call a changed function.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from scg.cases.live import LiveCode
from scg.execution.runner import Runner
from scg.repository import layout
from scg.repository.definitions import Definition
from scg.repository.reach import GUESS, Side

Way = dict[str, int]  # the definitions that lead from a target to the changes, with their distances
Place = tuple[str, int, int]  # a definition, a line counted from its first, and which mark on it


class Version:
    def __init__(
        self, side: Side, runner: Runner, modules: Iterable[str], aliases: dict[str, str]
    ) -> None:
        self.side, self._aliases = side, aliases
        lines: dict[str, set[int]] = defaultdict(set)
        for name, changed in side.changed.items():
            lines[changed.file].update(changed.lines)
            # A data file has no lines that run, so the functions that read it stand in.
            for reader in side.users(name, most=1) if ":" not in name else ():
                if (found := self.definition(reader)) and found.functions:
                    lines[found.module.file].add(found.functions[-1].body[-1].lineno)
        self._words = {
            name: words
            for name, distance in side.affected.items()
            if distance < GUESS and (words := self._words_for(name))
        }
        self.code = LiveCode(
            side.snapshot,
            runner,
            tuple(sorted(name for name in set(modules) if name in side.files)),
            tuple(sorted((file, tuple(sorted(each))) for file, each in lines.items() if each)),
            tuple(sorted({word for words in self._words.values() for word in words})),
            tuple(aliases.items()),
            tuple(side.imported_late()),
        )

    def definition(self, name: str) -> Definition | None:
        module, _, qualname = self.own_name(name).partition(":")
        is_here = module in self.side.files
        return self.side.module(module).definitions.get(qualname) if is_here else None

    def is_changed_or_data(self, name: str) -> bool:
        found = self.definition(name)
        return found is not None and (name in self.side.changed or not _is_code(found))

    def imports(self, module: str) -> bool:
        own = self.code.own_name(module)
        return own in self.code.modules and own not in self.code.imports().failures

    def own_name(self, name: str) -> str:
        module, colon, qualname = name.partition(":")
        return self._aliases.get(module, module) + colon + qualname

    def shared_name(self, name: str) -> str:
        """As the old version has it."""
        module, colon, qualname = name.partition(":")
        return (
            next((old for old, own in self._aliases.items() if own == module), module)
            + colon
            + qualname
        )

    def _words_for(self, name: str) -> set[str]:
        """Those by which code uses a definition that is changed, or is data made from a change."""
        found, last = self.definition(name), name.replace(":", ".").rpartition(".")[2]
        if found and name in self.side.changed:
            return {last, *(found.uses.variables if found.classes else ())}
        origins = (
            [self.definition(":".join(each)) for each in found.uses.imports.get(last, ())]
            if found
            else []
        )
        return set() if any(each and _is_code(each) for each in (found, *origins)) else {last}

    @cached_property
    def places(self) -> list[Place]:
        """By the number of the mark. A place outlasts edits to other definitions."""
        modules = {file: name for name, file in self.side.files.items()}
        owners: dict[str, dict[int, tuple[str, int]]] = {}
        counts: Counter[tuple[str, int]] = Counter()
        found = []
        for mark in self.code.imports().marks:
            if mark.file not in owners:
                module = self.side.module(modules.get(mark.file, ""))
                # A class comes before its methods, which then take their own lines from it.
                owners[mark.file] = {
                    line: (definition.name, line - definition.spans[0].start)
                    for definition in module.definitions.values()
                    for span in definition.spans
                    for line in span
                }
            place = owners[mark.file].get(mark.line, (mark.file, mark.line))
            found.append((*place, counts[place]))
            counts[place] += 1
        return found

    @cached_property
    def _by_definition(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number, (name, _, _) in enumerate(self.places):
            found[name].append(number)
        return found

    def mentions(self, name: str) -> set[int]:
        marks, words = self.code.imports().marks, self._words.get(name, set())
        return {number for number, mark in enumerate(marks) if not words.isdisjoint(mark.words)}

    def way(self, names: Iterable[str]) -> Way:
        found: Way = {}
        for name in names:
            # That a method uses `self` does not make it call its class's constructor.
            owner = self.own_name(name).rpartition(".")[0] if "." in name.partition(":")[2] else ""
            for each, distance in self.side.on_the_way(self.own_name(name), owner).items():
                found[each] = min(distance, found.get(each, distance))
        return found

    def required(self, way: Way, entered: Collection[int] = ()) -> set[int]:
        """The marks that must run before a target is called the same.

        They lie in what it surely reaches, and in whatever else its calls have `entered`.
        """
        marks, at_import, _ = self.code.imports()
        visited = {self.places[number][0] for number in entered}
        near = visited | {name for name, distance in way.items() if distance < GUESS}
        words = {word for name in way.keys() - visited for word in self._words.get(name, ())}
        return {
            number
            for name in near
            for number in self._by_definition.get(name, ())
            if marks[number].is_changed or not words.isdisjoint(marks[number].words)
            # What only the import calls, such as a decorator, has had its turn.
            if marks[number].function in entered or marks[number].function not in at_import
        }

    def signs(self, changes: Iterable[str]) -> set[int]:
        """The marks that show that a target has met one of these changes."""
        found: set[int] = set()
        for name in map(self.own_name, changes):
            is_function = name in self.side.changed and self.side.changed[name].on_call
            found.update(self._by_definition.get(name, ()) if is_function else self.mentions(name))
        return found

    def lines(self, marks: Iterable[int]) -> set[tuple[str, int]]:
        every = self.code.imports().marks
        return {(every[number].file, every[number].line) for number in marks}


def _is_code(definition: Definition) -> bool:
    return bool(definition.functions or definition.classes)


def is_public_module(name: str) -> bool:
    return not (layout.is_auxiliary(name) or any(part[0] == "_" for part in name.split(".")))
