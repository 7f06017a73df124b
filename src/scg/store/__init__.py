"""The cache: records in SQLite, each under the hash of everything that it was made from."""

import hashlib

from scg.store.database import Store, cache_dir

__all__ = ["Store", "cache_dir", "key"]


def key(*parts: object) -> str:
    """The address of a record. Parts are records, text, numbers, and tuples or lists of them."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()
