"""Which public functions and methods a change reaches, and how hard to look at each."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import filterfalse
from typing import NamedTuple

from scg.cases.members import Member
from scg.differential.versions import Version, is_public_module
from scg.repository.definitions import MODULE
from scg.repository.reach import GUESS

# How many cases a target gets before the draws. More draws, by --tests, buy more of these too.
USUAL_DRAWS = 600
THOROUGH, LIGHT, LEAST = 5000, 1000, 300
_ALL_THOROUGH, _ALL_LIGHT = 40_000, 30_000  # shared out, where there are many targets
_NEAREST = 2  # targets of each change that are searched thoroughly
_MOST_WITH_INDIRECT = 6  # targets in all, up to which those that add nothing new are tried too
_MOST_GUESSES = 12
CONSTRUCTORS = ("__init__", "__new__", "__post_init__")


class Target(NamedTuple):
    old: Member
    new: Member | None  # None: it is gone
    cases: int = THOROUGH
    sought: tuple[str, ...] = ()  # the changes that it is only guessed to reach
    is_indirect: bool = False  # it reaches the change only by way of other targets

    @property
    def name(self) -> str:
        return self.old.name

    @property
    def is_guess(self) -> bool:
        return bool(self.sought)

    @property
    def has_verdict(self) -> bool:
        """Whether it gets a finding, whatever its search shows."""
        return not (self.is_guess or self.is_indirect)

    def own(self, side: int) -> list[str]:
        """The definitions for which its verdict speaks."""
        name = self.starts(side)[0]
        return [name, *(f"{name}.{each}" for each in CONSTRUCTORS if self.old.kind == "class")]

    def starts(self, side: int) -> list[str]:
        """The definitions from which it reaches others."""
        member = (self.old, self.new or self.old)[side]
        is_member = "." in member.name.partition(":")[2]
        return [member.definition] if is_member else [member.definition, member.name]


class Plan:
    def __init__(self, old: Version, new: Version, modules: Iterable[str] | None = None) -> None:
        """`modules` are those whose names count. By default, every public one."""
        self.versions = old, new
        chosen = filter(is_public_module, old.code.modules) if modules is None else modules
        self._modules = list(chosen)
        self.added: list[str] = []  # the names that only the new version offers
        self.left_over = 0  # targets that reach the change only by way of others

    @cached_property
    def offered(self) -> list[Target]:
        """All that the old version offers, and what has become of it."""
        found = []
        old, new = self.versions
        for module in self._modules:
            if not all(version.imports(module) for version in self.versions):
                continue
            after = {member.name: member for member in new.code.interface(module)}
            gone: set[str] = set()
            for member in old.code.interface(module):
                twin = after.pop(member.name, None)
                if member.kind in ("field", "module") or member.owner in gone:
                    continue
                twin = twin or new.code.member(member.name)
                gone.update([] if twin else [member.name])
                found.append(Target(member, twin))
            # A new `__eq__`, say, takes the place of one that was inherited.
            for member in after.values():
                if not (inherited := old.code.member(member.name)):
                    self.added += [member.name] if member.owner not in after else []
                elif member.kind == "method":
                    found.append(Target(inherited, member))
        return found

    @cached_property
    def _distinct(self) -> list[Target]:
        """Each under one of its names: where it is defined if that is public, else the shortest."""
        classes = self._classes
        found: dict[object, Target] = {}
        for target in sorted(self.offered, key=_remoteness):
            old, new = target.old, target.new
            if new and not (old.kind == "constant" and old.owner in classes):
                found.setdefault(
                    (old.definition, new.definition, old.last_name, classes.get(old.owner)), target
                )
        return list(found.values())

    def every(self) -> list[Target]:
        return [
            t
            for t in self._distinct
            if self.is_written(t) and (t.old.kind != "constant" or self._is_affected(t))
        ]

    def _is_affected(self, target: Target) -> bool:
        return any(
            v.side.affected.get(v.own_name(target.name), GUESS) < GUESS for v in self.versions
        )

    def is_written(self, target: Target) -> bool:
        """Not so a method that `dataclass` makes, or that a library's base class gives."""
        pairs = zip(self.versions, (target.old, target.new), strict=True)
        is_member = target.old.kind in ("method", "property", "factory")
        return not is_member or any(
            member and v.definition(member.definition) for v, member in pairs
        )

    def reached(self) -> list[Target]:
        """Those that surely reach a change."""
        direct, thorough = set[str](), set[str]()
        indirect: dict[str, int] = {}
        for side, version in enumerate(self.versions):
            by_start = self._by_start(side)
            # If a public function is the same, then so are those that reach a change through it.
            functions = (t for t in self._distinct if t.old.kind != "constant")
            stops = {version.own_name(name) for target in functions for name in target.own(side)}
            for change in version.side.changed:
                users = version.side.users(change, stops=stops)
                nearest = list({t.name: 0 for name in users for t in by_start.get(name, ())})
                direct.update(nearest)
                thorough.update(nearest[:_NEAREST])
                most = GUESS if change.endswith(MODULE) else GUESS - 1
                for name, distance in version.side.users(change, most=most).items():
                    indirect |= dict.fromkeys((t.name for t in by_start.get(name, ())), distance)
        # Another base class or another import may put other code under an unchanged name.
        rebound = (t for t in self._distinct if t.new and t.new.definition != t.old.definition)
        direct.update(target.name for target in rebound if self.is_written(target))
        others = sorted(indirect.keys() - direct, key=lambda name: (indirect[name], name))
        effort = dict.fromkeys(others[: max(0, _MOST_WITH_INDIRECT - len(direct))], LEAST)
        self.left_over = len(others) - len(effort)
        effort |= dict.fromkeys(direct, _share(_ALL_LIGHT, len(direct - thorough), LEAST, LIGHT))
        effort |= dict.fromkeys(thorough, _share(_ALL_THOROUGH, len(thorough), LIGHT, THOROUGH))
        chosen = (target for target in self._distinct if target.name in effort)
        return [t._replace(cases=effort[t.name], is_indirect=t.name not in direct) for t in chosen]

    def guessed(self, side: int, change: str) -> Iterator[Target]:
        """Those that may reach a change, as `x.parse()` may call any method of that name."""
        version, by_start = self.versions[side], self._by_start(side)
        users = version.side.users(change, most=4 * GUESS)
        module = change.partition(":")[0]
        ranked = sorted(
            users.keys() & by_start.keys(),
            key=lambda n: (users[n] // GUESS, not n.startswith(f"{module}:"), users[n], n),
        )
        targets = [t for name in ranked for t in by_start[name] if t.old.kind != "constant"]
        return (t._replace(cases=2 * LIGHT, sought=(change,)) for t in targets[:_MOST_GUESSES])

    def _by_start(self, side: int) -> dict[str, list[Target]]:
        found: dict[str, list[Target]] = {}
        for target in filterfalse(self._is_inherited, self._distinct):
            for name in dict.fromkeys([*target.own(side), *target.starts(side)]):
                found.setdefault(self.versions[side].own_name(name), []).append(target)
        return found

    def _is_inherited(self, target: Target) -> bool:
        """From a public class, whose cases make instances of its subclasses too."""
        owner = target.old.definition.rpartition(".")[0]
        return (
            owner in self._classes.values() and self._classes.get(target.old.owner, owner) != owner
        )

    @cached_property
    def _classes(self) -> dict[str, str]:
        return {t.name: t.old.definition for t in self.offered if t.old.kind == "class"}


def _share(cases: int, targets: int, least: int, most: int) -> int:
    return max(least, min(most, cases // max(1, targets)))


def _remoteness(target: Target) -> tuple[bool, bool, int]:
    name, definition = target.name, target.old.definition
    return name != definition, name.partition(":")[0] != definition.partition(":")[0], len(name)
