"""Reading the rows out of a SQLite file that SQLite refuses.

SQLite gives up at a bad header, a short file or a bad page above the rows, and Python has no
binding for its `.recover`. So every page that looks like a table's leaf is read by itself, as
https://www.sqlite.org/fileformat.html lays it out. The caller checks each row.
"""

import os
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

_PAGE = 4096  # the store sets it, so that the header need not be trusted
_LEAF = b"\x0d"
_LOG_HEADER, _FRAME_HEADER = 32, 24


def rows(path: Path) -> Iterator[tuple[str, bytes]]:
    """Every (key, body) in the file and its write-ahead log. Some are repeated, or damaged."""
    with ExitStack() as files:
        main = files.enter_context(path.open("rb")).fileno()
        starts = range(0, os.fstat(main).st_size, _PAGE)
        first = {number: (main, start) for number, start in enumerate(starts, 1)}
        places, logged = list(first.values()), {}
        with suppress(FileNotFoundError):
            log = files.enter_context(open(f"{path}-wal", "rb")).fileno()
            for start in range(_LOG_HEADER, os.fstat(log).st_size, _FRAME_HEADER + _PAGE):
                place = log, start + _FRAME_HEADER
                logged[int.from_bytes(os.pread(log, 4, start))] = place
                places.append(place)
        # A long row goes on in other pages, and the log's copy of one may be the newer or not.
        for pages in (first, first | logged) if logged else (first,):

            def page(number: int, pages: dict[int, tuple[int, int]] = pages) -> bytes:
                return os.pread(pages[number][0], _PAGE, pages[number][1])

            for file, start in places:
                yield from _leaf(os.pread(file, _PAGE, start), page)


def _leaf(data: bytes, page: Callable[[int], bytes]) -> Iterator[tuple[str, bytes]]:
    if not data.startswith(_LEAF):
        return
    for cell in range(min(int.from_bytes(data[3:5]), _PAGE // 8)):
        with suppress(LookupError, ValueError, struct.error):
            (start,) = struct.unpack_from(">H", data, 8 + 2 * cell)
            payload = _payload(data, start, page)
            header, at = _varint(payload, 0)
            end_of_key = header + (_varint(payload, at)[0] - 13) // 2
            yield payload[header:end_of_key].decode(), payload[end_of_key:]


def _payload(data: bytes, at: int, page: Callable[[int], bytes]) -> bytes:
    size, at = _varint(data, at)
    _, at = _varint(data, at)
    most, least = _PAGE - 35, (_PAGE - 12) * 32 // 255 - 23
    if size <= most:
        return data[at : at + size]
    here = least + (size - least) % (_PAGE - 4)
    here = here if here <= most else least
    (number,) = struct.unpack_from(">I", data, at + here)
    parts = {0: data[at : at + here]}
    while len(parts) <= (size - here + _PAGE - 5) // (_PAGE - 4):
        if number in parts:
            raise ValueError("the chain of pages ends early, or runs in a circle")
        more = page(number)
        parts[number], number = more[4:], int.from_bytes(more[:4])
    return b"".join(parts.values())[:size]


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for end in range(at, at + 8):
        value = value << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return value, end + 1
    raise ValueError("no row is that long")
