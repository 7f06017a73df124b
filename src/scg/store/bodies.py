"""A record as it is stored: msgpack, compressed, and then a checksum that ties it to its key.

The first release wrote no checksum, and zlib ignores one, so each can read the other's replies.
"""

import zlib

import msgspec

# How the first release's replies begin, and its lists of the settings that a model refused.
_PAID = (b"\x84\xa4text", *(n + s for n in (b"\x91", b"\x92") for s in (b"\xabtemp", b"\xa5top_")))


def pack(key: str, record: object) -> bytes:
    stream = zlib.compress(msgspec.msgpack.encode(record), 1)
    return stream + _seal(key, stream)


def unpack(key: str, body: object) -> bytes | None:
    """The msgpack, or None if the body is damaged, is another key's, or is a result unsealed."""
    if not isinstance(body, bytes):
        return None
    reader = zlib.decompressobj()
    try:
        data = reader.decompress(body)
    except zlib.error:
        return None
    unsealed = reader.eof and not reader.unused_data
    return data if _is_sealed(key, body) or (unsealed and data.startswith(_PAID)) else None


def is_sound(key: str, body: bytes) -> bool:
    """Whether `unpack` takes it. Quicker, since most bodies need not be decompressed."""
    if _is_sealed(key, body):
        return True
    try:
        start = zlib.decompressobj().decompress(body, len(_PAID[0]))
    except zlib.error:
        return False
    return start in _PAID and unpack(key, body) is not None


def _is_sealed(key: str, body: bytes) -> bool:
    return len(body) > 4 and body[-4:] == _seal(key, body[:-4])


def _seal(key: str, stream: bytes) -> bytes:
    return zlib.crc32(stream, zlib.crc32(key.encode())).to_bytes(4)
