"""A search's result, kept under a key of the code that its target can reach and of no other."""

import hashlib
import re
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scg.cases import seeds
from scg.differential.plan import Target
from scg.differential.search import Job, Result
from scg.differential.versions import Place, Version
from scg.repository import layout
from scg.store import Store, key

_MARKS = ("entered", "marks", "excused")
_PROSE = re.compile(r"(?i)(^|/)(readme|change|licen[cs]e|docs?/)|\.(md|rst|pyi)$|-info/")


class _Stored(msgspec.Struct, frozen=True):
    """Edits elsewhere renumber the marks, so their places are kept."""

    result: Result
    places: dict[str, list[list[Place]]]


class Cache:
    def __init__(self, store: Store, environment: str, versions: tuple[Version, Version]) -> None:
        self._store, self._environment, self._versions = store, environment, versions

    def key(self, target: Target, job: Job) -> str:
        code = []
        for side, version in enumerate(self._versions):
            digest = hashlib.sha256()
            for definition in version.side.needed_by(map(version.own_name, target.starts(side))):
                digest.update(definition.name.encode() + definition.digest)
            code.append(digest.hexdigest())
        settings = (
            job.name,
            job.cases,
            job.draws,
            job.seed,
            target.sought,
            job.contract,
            job.messages,
        )
        examples = (
            [seeds.example_texts(each, target.old) for each in job.versions],
            repr(job.recorded),
        )
        return key(self._environment, settings, sorted(job.avoided), code, self._data, examples)

    @cached_property
    def _data(self) -> list[str]:
        """A hash of the files in each version's packages that are not Python."""
        found = []
        for version in self._versions:
            snapshot, digest = version.side.snapshot, hashlib.sha256()
            folders = {Path(file).parent for file in layout.modules(snapshot).values()}
            for file in layout.files(snapshot):
                is_data = not (file.endswith(".py") or _PROSE.search(file))
                if is_data and not folders.isdisjoint(Path(file).parents):
                    digest.update(file.encode() + Path(snapshot.folder, file).read_bytes())
            found.append(digest.hexdigest())
        return found

    def put(self, name: str, result: Result) -> None:
        places = {
            field: [
                [version.places[number] for number in marks]
                for version, marks in zip(self._versions, getattr(result, field), strict=True)
            ]
            for field in _MARKS
        }
        self._store.put(name, _Stored(replace(result, **dict.fromkeys(_MARKS, ())), places))

    def get(self, name: str) -> Result | None:
        if (stored := self._store.get(name, _Stored)) is None:
            return None
        marks = {
            field: tuple(
                frozenset(number for number, place in enumerate(version.places) if place in each)
                for version, each in zip(self._versions, map(set, places), strict=True)
            )
            for field, places in stored.places.items()
        }
        return replace(stored.result, **marks)
