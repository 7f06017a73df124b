"""A user's file as text."""

import gzip
import importlib.util
import io
import json
import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from scg.errors import InputError
from scg.files import limits

FilePath = str | os.PathLike[str]


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """Turn every failure to read `path` into an error that names it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path}: the gzip data is cut off or damaged ({error}). Copy or download it again."
        ) from None
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}. Check the path and its permissions."
        ) from None


@contextmanager
def open_text(path: FilePath, errors: str = "strict") -> Iterator[io.TextIOWrapper]:
    """Open a plain or gzipped file. It may be a pipe, so neither its name nor a seek can help."""
    with reading(path), open(path, "rb") as raw:
        data = gzip.GzipFile(fileobj=raw) if raw.peek().startswith(b"\x1f\x8b") else raw
        with _as_text(data, errors) as text:
            yield text


def _as_text(data: Any, errors: str) -> io.TextIOWrapper:
    # The encodings that `json.loads` takes: Notepad writes a BOM, and PowerShell's `>` UTF-16.
    return io.TextIOWrapper(data, json.detect_encoding(data.peek(4)[:4]), errors)


def read_text(path: FilePath, limit: limits.Limit = limits.SOURCE) -> str:
    with open_text(path) as file:
        text = file.read(limit.most + 1)
    limit.check(len(text), path)
    return text


def read_standard_input() -> str:
    if not hasattr(sys.stdin, "buffer"):  # closed, or replaced by a program that embeds scg
        return sys.stdin.read() if sys.stdin else ""
    data = sys.stdin.buffer.read(limits.SOURCE.most + 1)
    limits.SOURCE.check(len(data), "Standard input")
    with reading("Standard input"):
        return _as_text(io.BufferedReader(io.BytesIO(data)), "strict").read()


def read_source(path: FilePath) -> str:
    """Decode a Python file as Python does, by its byte order mark or coding line."""
    with reading(path), open(path, "rb") as file:
        data = file.read(limits.SOURCE.most + 1)
        limits.SOURCE.check(len(data), path)
        try:
            return importlib.util.decode_source(data)
        except (SyntaxError, LookupError) as error:
            raise InputError(f"Python cannot decode {path} ({error}). Save it as UTF-8.") from None


def empty(path: FilePath) -> InputError:
    return InputError(f"{path} is empty. Check that whatever wrote it has finished.")
