"""Large files of problems and samples are read once: what they came to is kept in the cache.

Reading parses every program, which is most of the work of a run whose results are all cached.
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from scg.datasets.problems import ProblemSet
from scg.datasets.samples import SampleSet, read_samples
from scg.pipeline.workbench import FilePath
from scg.records import Candidate, Problem
from scg.store import Store, key, source_digest
from scg.store.shelf import Shelf

Read = TypeVar("Read", ProblemSet, SampleSet)

SMALLEST, _LARGEST = 1 << 18, 1 << 28  # bytes of a file that is worth it, and worth the room
_CHUNK_BYTES = 1 << 18


class _Entry(NamedTuple):
    chunks: int
    rest: bytes  # the set without its records


def remembered_problems(path: FilePath, wording: str, read: Callable[[], ProblemSet]) -> ProblemSet:
    return _remembered(path, lambda: wording, read, ProblemSet, "problems", Problem)


def remembered_samples(
    path: FilePath, problems: ProblemSet, *, as_served: bool = False
) -> SampleSet:
    def context() -> object:
        tasks = hashlib.sha256()
        for problem in problems.problems:
            tasks.update(key(problem.task_id, problem.task, problem.entry_point).encode())
        return tasks.digest(), msgspec.structs.replace(problems, problems=()), as_served

    def read() -> SampleSet:
        return read_samples(Path(path), problems, as_served=as_served)

    return _remembered(path, context, read, SampleSet, "candidates", Candidate)


def _remembered(
    path: FilePath,
    context: Callable[[], object],
    read: Callable[[], Read],
    kind: type[Read],
    field: str,
    record: Any,
) -> Read:
    file = Path(path)
    if file.suffix == ".py" or not (file.is_file() and SMALLEST <= file.stat().st_size <= _LARGEST):
        return read()
    with file.open("rb") as stream:
        content = hashlib.file_digest(stream, "sha256").digest()
    name = key(field, source_digest(""), str(path), content, context())
    with Store.open() as store:
        if entry := store.get(name, _Entry):
            shelf, whole = Shelf[Any](), True
            for number in range(entry.chunks):
                chunk = store.get(f"{name} {number}", list[record])
                whole = whole and chunk is not None
                for each in chunk or ():
                    shelf.add(each)
            if whole:
                rest = msgspec.msgpack.decode(entry.rest, type=kind)
                return msgspec.structs.replace(rest, **{field: shelf})
        found, chunks = read(), 0
        try:
            for chunk in _chunks(getattr(found, field)):
                store.put(f"{name} {chunks}", chunk)
                chunks += 1
            rest_data = msgspec.msgpack.encode(msgspec.structs.replace(found, **{field: ()}))
        except UnicodeEncodeError:  # a lone surrogate, which the cache cannot hold
            return found
        store.put(name, _Entry(chunks, rest_data))
        return found


def _chunks(records: Sequence[object]) -> Iterator[list[msgspec.Raw]]:
    chunk, size = [], 0
    for data in map(msgspec.msgpack.encode, records):
        chunk.append(msgspec.Raw(data))
        if (size := size + len(data)) >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    yield chunk
