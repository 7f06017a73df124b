"""The cache: records in SQLite, each under the hash of everything that it was made from."""

import hashlib
from functools import cache
from pathlib import Path

from scg.store.database import Store, cache_dir

__all__ = ["Store", "cache_dir", "key", "source_digest"]


def key(*parts: object) -> str:
    """The address of a record. Parts are records, text, numbers, and tuples or lists of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def source_digest(*packages: str) -> str:
    """Of these packages of ours, or of all."""
    root, digest = Path(__file__).parent.parent, hashlib.sha256()
    for path in sorted(path for name in packages or [""] for path in (root / name).rglob("*")):
        name = path.relative_to(root)
        if path.is_file() and not any(part.startswith((".", "__pyc")) for part in name.parts):
            digest.update(bytes(name) + b"\0" + path.read_bytes())
    return digest.hexdigest()
