"""Writing results. A file appears whole or not at all."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec

from scg.errors import EnvironmentFault, InputError


def make_folder(out: Path) -> None:
    """Called before the work, so that a bad `--out` costs nothing."""
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {out} as a folder for results: {error.strerror}. Pass another --out."
        ) from error


def write_file(path: Path, chunks: Iterable[bytes]) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(chunks)
        partial.replace(path)
    except OSError as error:
        raise EnvironmentFault(
            f"Cannot write {path}: {error.strerror}. Free some space or pass another --out, "
            "and run again: finished work is cached."
        ) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_json(path: Path, record: object) -> None:
    write_file(path, [msgspec.json.format(msgspec.json.encode(record)), b"\n"])


def write_lines(path: Path, records: Iterable[object]) -> None:
    write_file(path, (msgspec.json.encode(record) + b"\n" for record in records))
