"""A user's file as text, however it was packed and encoded."""

import codecs
import gzip
import io
import json
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from scg.errors import InputError
from scg.files import limits
from scg.files.limits import Limit

FilePath = str | os.PathLike[str]

_BLOCK = 2**20
_NOT_TEXT = {
    b"PK\x03\x04": "a binary zip file or spreadsheet. Unpack it, or export it as CSV",
    b"\x28\xb5\x2f\xfd": "packed with zstd. Unpack it",
    b"\xfd7zXZ": "packed with xz. Unpack it",
    b"BZh91AY": "packed with bzip2. Unpack it",
    b"PAR1\x15": "Parquet, which is read only as a plain file of records. Unpack it, or save it",
    b"version https://git-lfs.": "a Git LFS pointer, and not the data. Run `git lfs pull`",
}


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


def check_unpacked(path: FilePath, size: int, packed: int) -> None:
    if size > limits.USUAL_PACKING * packed:
        limits.UNPACKED.check(size, path)


def read_pieces(path: FilePath, *, errors: str = "strict") -> Iterator[str]:
    """Yield a plain or gzipped file's text in pieces, with every line ending made a newline."""
    return _decoded(path, _blocks(path), errors)


def _decoded(path: FilePath, blocks: Iterator[bytes], errors: str = "strict") -> Iterator[str]:
    block = next(blocks, b"")
    for mark, what in _NOT_TEXT.items():
        if block.startswith(mark):
            raise InputError(f"{path} is {what}.")
    characters = codecs.getincrementaldecoder(json.detect_encoding(block[:4]))(errors)
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    line = 1
    while block:
        try:
            piece = decoder.decode(block)
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{path}, line {line} is not UTF-8 text ({error.reason}). Save the file as UTF-8."
            ) from None
        if "\0" in piece:
            raise InputError(f"{path} is a binary file. Export it as text, in UTF-8.")
        line += piece.count("\n")
        yield piece
        block = next(blocks, b"")
    characters.errors = "replace"  # a writer that was killed may have left half a character
    yield decoder.decode(b"", final=True)


def _blocks(path: FilePath) -> Iterator[bytes]:
    with reading(path), open(path, "rb") as raw:
        is_packed = raw.peek(2).startswith(b"\x1f\x8b")
        data = gzip.GzipFile(fileobj=raw) if is_packed else raw
        size = 0
        while block := data.read(_BLOCK):
            size += len(block)
            if is_packed:
                check_unpacked(path, size, os.fstat(raw.fileno()).st_size)
            yield block


def read_text(path: FilePath, limit: Limit = limits.SOURCE) -> str:
    pieces, size = [], 0
    for piece in read_pieces(path):
        limit.check(size := size + len(piece), path)
        pieces.append(piece)
    return "".join(pieces)


def read_standard_input() -> str:
    name = "Standard input"
    if not hasattr(sys.stdin, "buffer"):  # closed, or replaced by a program that embeds scg
        return sys.stdin.read() if sys.stdin else ""
    data = sys.stdin.buffer.read(limits.SOURCE.most + 1)
    limits.SOURCE.check(len(data), name)
    return "".join(_decoded(name, iter([data])))


def split_lines(path: FilePath, pieces: Iterable[str], limit: Limit) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        *lines, rest = (rest + piece).split("\n")
        yield from (line + "\n" for line in lines)
        limit.check(len(rest), path)
    if rest:
        yield rest


def empty(path: FilePath) -> InputError:
    return InputError(f"{path} is empty. Check that whatever wrote it has finished.")
