"""Lay a server's tokens over the text of its reply.

Servers also list tokens that are not in the text (thinking before it, an end marker after it), and
some garble a token that holds part of a character.
"""

import itertools
import math
import re
from collections.abc import Sequence

from scg.models.protocol import Reply
from scg.replies.completions import flaw_of

NOT_REPORTED = -9999.0
# How part of a character is printed: as U+FFFD, or as an escape such as "bytes:\xe2" or "<0xE2>".
_GARBLED = re.compile(rb"\xef\xbf\xbd|\\x[89a-f][0-9a-f]|<0x[89A-F][0-9A-F]>")


def make_reply(
    text: str, tokens: Sequence[tuple[bytes, float | None]], finish_reason: str | None = None
) -> Reply:
    """Keep the tokens that spell `text`. If none do, the reply has no log-probabilities."""
    data = text.encode(errors="replace")  # JSON can carry half of a surrogate pair; UTF-8 cannot
    text = data.decode()
    pieces = [piece for piece, _ in tokens]
    spans = _exact_spans(data, pieces) or _garbled_spans(data, pieces)
    kept = [
        (min(end, len(data)) - max(start, 0), logprob)
        for (start, end), (_, logprob) in zip(spans, tokens, strict=False)
        if max(start, 0) < len(data) and (end > 0 or start == 0)
    ]
    flaw = flaw_of(finish_reason)
    return Reply(
        text=text,
        logprobs=tuple(_finite(logprob) for _, logprob in kept) or None,
        token_lengths=tuple(length for length, _ in kept) or None,
        truncated=flaw == "truncated",
        blocked=finish_reason if flaw == "blocked" else None,
    )


def _finite(logprob: float | None) -> float:
    if logprob is None or not math.isfinite(logprob):
        return NOT_REPORTED
    return min(max(logprob, NOT_REPORTED), 0.0)  # rounding can leave a certain token above zero


def _exact_spans(data: bytes, pieces: Sequence[bytes]) -> list[tuple[int, int]]:
    # From the right, because thinking often holds a draft of the very same text.
    start = b"".join(pieces).rfind(data)
    if start < 0:
        return []
    return list(itertools.pairwise(itertools.accumulate(map(len, pieces), initial=-start)))


def _garbled_spans(data: bytes, pieces: Sequence[bytes]) -> list[tuple[int, int]]:
    """Give each run of garbled tokens the bytes up to where the readable ones go on."""
    spans: list[tuple[int, int]] = []
    position, waiting = 0, 0
    for garbled, group in itertools.groupby(pieces, key=lambda p: bool(_GARBLED.search(p))):
        run = list(group)
        if garbled:
            waiting += len(run)
            continue
        spelled = b"".join(run)
        if not spelled:
            waiting += len(run)
            continue
        start = position
        if waiting:
            wide = re.compile(rb"[\x80-\xff]+").search(data, position)
            start = data.find(spelled, wide.start() + 1) if wide else -1
        if start < 0 or not data.startswith(spelled, start):
            return []
        spans += _shared(position, start, waiting)
        spans += itertools.pairwise(itertools.accumulate(map(len, run), initial=start))
        position, waiting = start + len(spelled), 0
    if position < len(data) and (not waiting or data[position:].isascii()):
        return []
    return spans + _shared(position, len(data), waiting)


def _shared(start: int, end: int, count: int) -> list[tuple[int, int]]:
    size = end - start
    return [(start + size * i // count, start + size * (i + 1) // count) for i in range(count)]
