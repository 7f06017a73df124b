"""Parquet files, as the Hugging Face hub gives them. Reading them needs the `parquet` extra."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any

from scg.errors import EnvironmentFault, InputError, install_command
from scg.files import limits
from scg.files.text import FilePath

_ROWS_AT_ONCE = 256
_BYTES_AT_ONCE = 2**26


def is_parquet(path: FilePath) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    try:
        with open(path, "rb") as file:
            return file.read(4) == b"PAR1"
    except OSError:
        return False  # the reader of text meets the same error, and explains it


def require_pyarrow(what: FilePath) -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError:
        raise EnvironmentFault(
            f"{what} is a Parquet file, and pyarrow is not installed. "
            f"Run: {install_command('parquet')}"
        ) from None


def records(path: FilePath) -> Iterator[tuple[str, Any]]:
    require_pyarrow(path)
    import pyarrow.parquet

    try:
        # Python opens it, because pyarrow takes only paths that are valid UTF-8.
        with open(path, "rb") as raw:
            file = pyarrow.parquet.ParquetFile(raw, buffer_size=2**20, pre_buffer=False)
            for number, row in enumerate(_rows(path, file), 1):
                yield f"{path}, row {number}", row
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(
            f"{path}: the Parquet data is cut off or damaged ({error}). Copy or download it again."
        ) from None


def _rows(path: FilePath, file: Any) -> Iterator[dict[str, Any]]:
    for name, count in Counter(file.schema_arrow.names).items():
        if count > 1:
            raise InputError(f"{path} has {count} columns called {name!r:.40}. Keep one.")
    groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    packed, size = os.path.getsize(path), 0
    limits.check_unpacked(path, sum(group.total_byte_size for group in groups), packed)
    for index, group in enumerate(groups):
        rows = max(group.num_rows, 1)
        values = sum(group.column(column).num_values for column in range(group.num_columns))
        limits.RECORD.check(group.total_byte_size // rows, path)
        limits.VALUES.check(values // rows, path)
        # A repeated value is stored once, so any row may be as large as its whole group.
        at_once = min(_BYTES_AT_ONCE // max(group.total_byte_size, values, 1), _ROWS_AT_ONCE)
        for batch in file.iter_batches(max(at_once, 1), row_groups=[index], use_threads=False):
            limits.RECORD.check(batch.nbytes // max(len(batch), 1), path)
            limits.check_unpacked(path, size := size + batch.nbytes, packed)
            yield from batch.to_pylist()
