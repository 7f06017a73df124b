"""The ways into a user's file: as records, as one JSON value, or as text."""

from collections.abc import Iterator
from typing import Any

from scg.files import parquet
from scg.files.folders import shards
from scg.files.json_stream import json_document, json_values
from scg.files.row import Row
from scg.files.text import FilePath, read_pieces, read_text, reading

__all__ = [
    "FilePath",
    "Row",
    "read_json",
    "read_records",
    "read_text",
    "reading",
]


def read_records(path: FilePath) -> Iterator[tuple[str, Any]]:
    """Yield each record of JSON, JSON Lines or Parquet, in one file or several, with its place."""
    for file in shards(path):
        if parquet.is_parquet(file):
            yield from parquet.records(file)
        else:
            yield from json_values(file, read_pieces(file))


def read_json(path: FilePath) -> Any:
    """Read a file that is one JSON value, such as a gate or a set of rules."""
    return json_document(path, read_pieces(path))
