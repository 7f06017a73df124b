"""Read-only copies of source trees, in the cache's folder.

Each distinct file is stored once, as a blob under git's name for it. A tree is made of hard links
to blobs, so one more revision of a large repository takes little time and no room.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from scg.store import cache_dir, key
from scg.store.database import guarded
from scg.store.locks import claim, locked, remove, unclaimed

_TREES_KEPT, _MOST_CLAIMS = 40, 60
_claims: dict[Path, int] = {}
_HEX = "[0-9a-f]"


class Copies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._partial = folder / ".partial"

    def has(self, blob: str) -> bool:
        return (self._folder / blob).exists()

    def read(self, blob: str) -> bytes:
        return (self._folder / blob).read_bytes()

    def add(self, data: bytes) -> str:
        """Returns the blob's name."""
        blob = hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
        if not self.has(blob):
            remove(self._partial)
            self._partial.write_bytes(data)
            self._partial.chmod(0o444)
            self._partial.rename(self._folder / blob)
        return blob

    def tree(self, blobs: Mapping[str, str], *, briefly: bool = False) -> Path:
        """A folder, named by its content, that stays for as long as this process lives.

        One that is needed only `briefly` stays until the process has made many more such.
        """
        tree = self._folder / key(sorted(blobs.items()))
        if not tree.exists():
            remove(self._partial)
            self._partial.mkdir()
            for name, blob in blobs.items():
                file = self._partial / name
                file.parent.mkdir(parents=True, exist_ok=True)
                try:
                    os.link(self._folder / blob, file)
                except OSError:  # not every file system has hard links
                    shutil.copy(self._folder / blob, file)
            self._partial.rename(tree)
        tree.touch()
        (_claim_briefly if briefly else _claim_once)(tree)
        return tree


@contextmanager
def opened() -> Iterator[Copies]:
    """One process at a time, so that no blob is swept away before its tree is made."""
    with guarded(cache_dir()):
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(_folder()):
            yield Copies(_folder())
            if len(_trees()) > 2 * _TREES_KEPT:
                _sweep(keep=_TREES_KEPT)


def blobs() -> list[Path]:
    """All that takes room."""
    return list(_folder().glob(_HEX * 40))


def clear() -> None:
    """Remove the copies, but for those of running processes."""
    if _folder().is_dir():
        with locked(_folder()):
            _sweep(keep=0)


def _sweep(keep: int) -> None:
    for tree in sorted(_trees(), key=os.path.getmtime, reverse=True)[keep:]:
        # A removal that is killed half way must not leave a tree that looks whole.
        with unclaimed(tree) as free:
            if free:
                remove(_folder() / ".partial")
                remove(tree.rename(_folder() / ".partial"))
    for blob in blobs():
        if blob.stat().st_nlink == 1:
            blob.unlink()


def _trees() -> list[Path]:
    return list(_folder().glob(_HEX * 64))


def _folder() -> Path:
    return (cache_dir() / "snapshots").absolute()


_claim_once = cache(claim)


def _claim_briefly(tree: Path) -> None:
    """Each claim is an open file, of which a process may have few. The oldest give way."""
    _claims[tree] = _claims.pop(tree) if tree in _claims else claim(tree)
    for old in list(_claims)[:-_MOST_CLAIMS]:
        os.close(_claims.pop(old))
