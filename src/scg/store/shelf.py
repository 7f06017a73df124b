"""Records that wait on disk, so that a large run needs little more memory than a small one."""

import copyreg
import pickle
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any, TypeVar, overload

from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import astuple

from scg.errors import DiskFault

K = TypeVar("K")
T = TypeVar("T")

_IN_MEMORY = 2**20  # bytes. A smaller shelf never touches the disk.


def _unset() -> UnsetType:
    return UNSET


# `UNSET` names no module, so pickle would search every loaded one for it, for each record.
copyreg.pickle(UnsetType, lambda _: (_unset, ()))


class _Records(Sequence[T]):
    """Compares and prints as the tuple that it stands in for."""

    __slots__ = ()

    def _item(self, index: int) -> T:
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> list[T]: ...

    def __getitem__(self, index: int | slice) -> T | list[T]:
        found = range(len(self))[index]
        return self._item(found) if isinstance(found, int) else list(map(self._item, found))

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Records | tuple | list) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(tuple(self))


class Lazy(_Records[T]):
    """`function` of each of `keys`, worked out again at every use."""

    __slots__ = ("_function", "_keys")

    def __init__(self, function: Callable[[Any], T], keys: Sequence[Any]) -> None:
        self._function, self._keys = function, keys

    def __len__(self) -> int:
        return len(self._keys)

    def _item(self, index: int) -> T:
        return self._function(self._keys[index])


class Shelf(_Records[T]):
    """A list in a file that has no name, so that it goes with the process however that ends.

    Only this process writes the file, which is why pickle is safe here.
    """

    def __init__(self, records: Iterable[T] = ()) -> None:
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._ends = array("Q", [0])
        self._lock = threading.Lock()
        weakref.finalize(self, _close, self._file)
        for record in records:
            self.add(record)

    def __len__(self) -> int:
        return len(self._ends) - 1

    def add(self, record: T) -> int:
        """Returns its position."""
        # A struct pickles its fields' names with it, and is several times slower to rebuild so.
        parts = (type(record), astuple(record)) if isinstance(record, Struct) else (None, record)
        data = pickle.dumps(parts, pickle.HIGHEST_PROTOCOL)
        with self._lock:
            try:
                self._file.seek(self._ends[-1])
                self._file.write(data)
                self._file.flush()
            except OSError as error:
                raise DiskFault(
                    f"Cannot write a temporary file: {error.strerror}. Free some space or set "
                    "TMPDIR to another folder, and run again: finished work is cached."
                ) from error
            self._ends.append(self._ends[-1] + len(data))
            return len(self) - 1

    def _item(self, index: int) -> T:
        with self._lock:
            self._file.seek(self._ends[index])
            data = self._file.read(self._ends[index + 1] - self._ends[index])
        kind, body = pickle.loads(data)
        record: T = kind(**dict(zip(kind.__struct_fields__, body, strict=True))) if kind else body
        return record


def _close(file: IO[bytes]) -> None:
    with suppress(OSError):  # a write that failed has been reported
        file.close()


class ShelfMap(Mapping[K, T]):
    """A dictionary whose keys are in memory, and whose values are on a shelf."""

    def __init__(self, pairs: Iterable[tuple[K, T]] = ()) -> None:
        self._shelf = Shelf[T]()
        self._positions = {key: self._shelf.add(value) for key, value in pairs}

    def __setitem__(self, key: K, value: T) -> None:
        self._positions[key] = self._shelf.add(value)

    def __getitem__(self, key: K) -> T:
        return self._shelf[self._positions[key]]

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def __iter__(self) -> Iterator[K]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)
