"""The ways into a user's file: as records, as one JSON value, or as text."""

from collections.abc import Iterator
from typing import Any

from scg.files import parquet
from scg.files.folders import shards
from scg.files.json_reader import JsonReader
from scg.files.row import Row
from scg.files.text import FilePath, open_text, read_text

__all__ = ["FilePath", "Row", "read_json", "read_records", "read_text"]

# A writer that was killed may have left half a character, which must not hide the lines before it.
_LEAVE_TO_READER = "surrogateescape"


def read_records(path: FilePath) -> Iterator[tuple[str, Any]]:
    """Yield each record of JSON, JSON Lines or Parquet, in one file or several, with its place."""
    for shard in shards(path):
        if parquet.is_parquet(shard):
            yield from parquet.records(shard)
        else:
            with open_text(shard, _LEAVE_TO_READER) as file:
                yield from JsonReader(shard, file).records()


def read_json(path: FilePath) -> Any:
    """Read a file that is one JSON value, such as a gate or a set of rules."""
    with open_text(path) as file:
        return JsonReader(path, file).document()
