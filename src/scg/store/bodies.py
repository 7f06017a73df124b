"""A record as it is stored: msgpack, compressed, and then a checksum that ties it to its key.

A file of format 0 has no checksums. Its replies were paid for, and are still used.
"""

import zlib

import msgspec

# How a reply of format 0 begins, and its list of the settings that a model refused.
_PAID = (b"\x84\xa4text", *(n + s for n in (b"\x91", b"\x92") for s in (b"\xabtemp", b"\xa5top_")))


def pack(key: str, record: object) -> bytes:
    stream = zlib.compress(msgspec.msgpack.encode(record), 1)
    return stream + _checksum(key.encode(), stream)


def unpack(key: str, body: bytes | None) -> bytes | None:
    """The msgpack, or None if the body is damaged, is another key's, or is a result of format 0."""
    return zlib.decompress(body) if body and is_sound(key.encode(), body) else None


def is_sound(key: bytes, body: bytes) -> bool:
    if len(body) > 4 and body[-4:] == _checksum(key, body[:-4]):
        return True
    reader = zlib.decompressobj()
    try:
        return reader.decompress(body).startswith(_PAID) and reader.eof and not reader.unused_data
    except zlib.error:
        return False


def _checksum(key: bytes, stream: bytes) -> bytes:
    return zlib.crc32(stream, zlib.crc32(key)).to_bytes(4)
