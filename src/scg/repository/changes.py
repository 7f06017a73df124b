"""Which definitions differ between two snapshots, and on which lines."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from scg.records import Snapshot
from scg.repository import layout
from scg.repository.definitions import Definition, Module
from scg.repository.reach import Changed, Side
from scg.repository.statements import (
    ATTRIBUTE,
    TEXT,
    VARIABLE,
    Statement,
    Token,
    renamed,
    statements,
    with_numbered_locals,
)
from scg.store import key

_NATIVE_SOURCE = re.compile(r".*\.(c|cc|cpp|cxx|h|hpp|pyx|pxd|pxi|rs|f|f90)")
_NOT_DATA = re.compile(r".*(\.pyi|py\.typed|\.(dist|egg)-info/.*)")
_PRIVATE = re.compile(r"\b_\w*[^\W_]\b")

_Pair = tuple[Module, Module]


@dataclass(frozen=True)
class Change:
    old: Side
    new: Side
    untraced: tuple[str, ...]  # changed sources of compiled modules, which scg does not build

    def fingerprint(self, old_name: str, new_name: str | None = None) -> str:
        """A hash of the changed code that a target reaches, on both sides.

        It outlasts reformatting, and edits to code that the target cannot reach.
        """
        sides = (self.old, old_name), (self.new, new_name or old_name)
        reached = [
            [(n, _content(side, n)) for n in sorted(side.reach(name))] for side, name in sides
        ]
        return key(reached)[:16]


def _content(side: Side, name: str) -> object:
    module, _, qualname = name.partition(":")
    if name == side.changed[name].file or side.module(module).is_opaque:
        file = Path(side.snapshot.folder, side.changed[name].file)
        return file.read_bytes() if file.is_file() else None
    definition = side.module(module).definitions.get(qualname)
    return definition and _tokens(with_numbered_locals(definition, statements(definition)))


def compare(old: Snapshot, new: Snapshot, rename: Mapping[str, str] | None = None) -> Change:
    """`rename` pairs a module of `old` with one of another name in `new`."""
    rename = rename or {}
    parsed = cache(Module)  # most files are the same on both sides, and are parsed once
    before, after = Side(old, parsed), Side(new, parsed)
    names = sorted({*before.files, *after.files} - {*rename, *rename.values()})
    pairs = [
        (before.module(one), after.module(other))
        for one, other in [*rename.items(), *zip(names, names, strict=True)]
        if before.content(one) != after.content(other)
    ]
    private = _renamed_privately(pairs, before, after)
    for pair in pairs:
        _compare_modules(pair, private, before.changed, after.changed)
    untraced = []
    for file in _changed_files(old, new):
        if _NATIVE_SOURCE.fullmatch(file):
            untraced.append(file)
        else:
            before.changed[file] = after.changed[file] = Changed(file)
    return Change(before, after, tuple(untraced))


def _changed_files(old: Snapshot, new: Snapshot) -> list[str]:
    files = {*layout.files(old), *layout.files(new)}
    data = [name for name in files if not (layout.is_module(name) or _NOT_DATA.fullmatch(name))]
    return [n for n in sorted(data) if not _is_same(Path(old.folder, n), Path(new.folder, n))]


def _is_same(one: Path, other: Path) -> bool:
    if not (one.is_file() and other.is_file()):
        return False
    return one.samefile(other) or filecmp.cmp(one, other, shallow=False)


def _compare_modules(
    pair: _Pair,
    private: Mapping[str, str],
    in_old: dict[str, Changed],
    in_new: dict[str, Changed],
) -> None:
    old, new = pair
    if old.is_opaque or new.is_opaque:
        for module, changed in (old, in_old), (new, in_new):
            changed.update({d.name: Changed(module.file) for d in module.definitions.values()})
        return
    tokens = {(k, a): (k, b) for a, b in private.items() for k in (VARIABLE, ATTRIBUTE)}
    olds = {
        ".".join(private.get(part, part) for part in qualname.split(".")): definition
        for qualname, definition in old.definitions.items()
    }
    for qualname in olds | new.definitions:
        # What one side lacks is an empty definition there, so that its users still reach it.
        one = olds.get(qualname) or Definition(old, qualname)
        other = new.definitions.get(qualname) or Definition(new, qualname)
        first, second = renamed(statements(one), tokens), statements(other)
        if _tokens(first) == _tokens(second):
            continue
        numbered = with_numbered_locals(one, first), with_numbered_locals(other, second)
        if _tokens(numbered[0]) == _tokens(numbered[1]):
            continue
        # A new variable shifts the numbers of all the others; then the names match up better.
        lines = min(_lines(first, second), _lines(*numbered), key=lambda x: len(x[0]) + len(x[1]))
        in_old[one.name] = Changed(old.file, lines[0], on_call=bool(one.functions))
        in_new[other.name] = Changed(new.file, lines[1], on_call=bool(other.functions))


def _tokens(found: list[Statement]) -> list[tuple[Token, ...]]:
    return [statement.tokens for statement in found]


def _lines(old: list[Statement], new: list[Statement]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    in_old: set[int] = set()
    in_new: set[int] = set()
    matcher = SequenceMatcher(None, _tokens(old), _tokens(new), autojunk=len(old) > 500)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            in_old.update(_lines_at(old, old_start, old_end))
            in_new.update(_lines_at(new, new_start, new_end))
    return tuple(sorted(in_old)), tuple(sorted(in_new))


def _lines_at(found: list[Statement], start: int, end: int) -> list[int]:
    """The lines of a span; if it has none, the line that comes next, or else the one before."""
    inside = [line for _, line in found[start:end] if line]
    neighbours = [line for _, line in [*found[end:], *reversed(found[:start])] if line]
    return inside or neighbours[:1]


def _renamed_privately(pairs: list[_Pair], old: Side, new: Side) -> dict[str, str]:
    """Pair private names that vanish with those that appear in their places.

    The comparison that follows is exact, so a wrong pair can only show more changes.
    """
    olds, news = [one for one, _ in pairs], [other for _, other in pairs]
    vanished, appeared = _renameable(olds), _renameable(news)
    if not (vanished - appeared and appeared - vanished):
        return {}
    vanished -= _private_words(new, news)
    appeared -= _private_words(old, olds)
    votes: Counter[tuple[str, str]] = Counter()
    for pair in pairs:
        sides = [[s.tokens for d in m.definitions.values() for s in statements(d)] for m in pair]
        either = vanished | appeared
        blanked = [[tuple(t for t in row if t[1] not in either) for row in rows] for rows in sides]
        matcher = SequenceMatcher(None, blanked[0], blanked[1])
        for start, other, size in matcher.get_matching_blocks():
            for first, second in zip(sides[0][start:][:size], sides[1][other:], strict=False):
                votes.update((a, b) for (_, a), (_, b) in zip(first, second, strict=False))
    found: dict[str, str] = {}
    for (before, after), _ in votes.most_common():
        if before in vanished and after in appeared:
            found[before] = after
            vanished.remove(before)
            appeared.remove(after)
    return found


def _renameable(modules: list[Module]) -> set[str]:
    """Private names that the code both defines and reads; others may belong to a library."""
    defined, read = set[str](), set[str]()
    for definition in _definitions(modules):
        defined.update(definition.qualname.split("."), definition.uses.variables)
        defined.update(written[-1] for written in definition.uses.writes)
        read.update(*definition.uses.reads)
    # A class's name shows in `repr` and in the type of an exception.
    classes = {node.name for definition in _definitions(modules) for node in definition.classes}
    return {name for name in (defined & read) - classes if _PRIVATE.fullmatch(name)}


def _private_words(side: Side, changed: list[Module]) -> set[str]:
    """Those that a side's code may still use, be it only in a string for `getattr`."""
    own = (module for module in changed if not layout.is_test(module.name))
    tokens = {t for d in _definitions(own) for s in statements(d) for t in s.tokens}
    texts = [spelling for kind, spelling in tokens if kind in (VARIABLE, ATTRIBUTE, TEXT)]
    others = side.files.keys() - {module.name for module in changed if not module.is_opaque}
    used = (name for name in others if not layout.is_test(name))
    texts += (side.content(name).decode(errors="replace") for name in used)
    return set(_PRIVATE.findall(" ".join(texts)))


def _definitions(modules: Iterable[Module]) -> Iterator[Definition]:
    return (definition for module in modules for definition in module.definitions.values())
