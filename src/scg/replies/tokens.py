"""Log-probabilities: checking them, and keeping those of the code's tokens."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from scg.errors import InputError

# APIs write -9999 for a token that is too unlikely to report, and one of those would decide a mean.
LOGPROB_FLOOR = -20.0
_ROUNDING = 1e-6  # single-precision servers report a certain token as slightly above zero
UNINFORMATIVE = (
    "every log-probability is 0 or not reported, so the scores norm, seq and min cannot tell "
    "right code from wrong. Use another score, or another server."
)


def is_informative(logprobs: Sequence[float]) -> bool:
    return any(LOGPROB_FLOOR < value < 0 for value in logprobs)


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def checked(logprobs: Sequence[float]) -> tuple[float, ...]:
    # Nearly always there is nothing to refuse or clamp, which is far quicker to see in bulk.
    is_plain = {*map(type, logprobs)} == {float} and math.isfinite(sum(logprobs))
    if is_plain and min(logprobs) >= LOGPROB_FLOOR and max(logprobs) <= 0:
        return tuple(logprobs)
    for index, value in enumerate(logprobs):
        if isinstance(value, bool) or not isinstance(value, int | float) or not value <= _ROUNDING:
            raise InputError(
                f"log-probability {index + 1} is {value!r:.40}, and must be a number that is at "
                "most 0. Give the natural logarithm of each token's probability."
            )
    return tuple(float(min(max(value, LOGPROB_FLOOR), 0.0)) for value in logprobs)


def align_tokens(reply: str, tokens: Sequence[str | bytes]) -> list[int] | None:
    """Return how many bytes of the reply each token holds, or None if they do not spell it.

    Tokens outside the reply (thinking that the server took out, a stop sequence) hold none.
    """
    pieces = [utf8(token) if isinstance(token, str) else token for token in tokens]
    target = utf8(reply)
    start = b"".join(pieces).rfind(target)
    if start < 0:
        return None
    edges = accumulate(map(len, pieces), initial=-start)
    return [b - a for a, b in pairwise(min(max(edge, 0), len(target)) for edge in edges)]


def of_code(
    reply: str,
    spans: Sequence[tuple[int, int]],
    logprobs: Sequence[float] | None,
    lengths: Sequence[int] | None,
) -> tuple[float, ...] | None:
    """Keep the tokens that overlap `spans`; all of them where their positions are not known."""
    values = checked(() if logprobs is None else logprobs)
    if not values or lengths is None:
        return values or None
    if len(lengths) != len(values) or min(lengths) < 0:
        raise InputError(
            f"there are {len(values)} log-probabilities and {len(lengths)} tokens. Give one token, "
            "or its length in bytes (0 or more), for each log-probability."
        )
    if sum(lengths) != len(utf8(reply)):
        return values
    ranges = [(len(utf8(reply[:start])), len(utf8(reply[:end]))) for start, end in spans]
    kept = tuple(
        value
        for value, (first, last) in zip(
            values, pairwise(accumulate(lengths, initial=0)), strict=True
        )
        if any(max(first, start) < min(last, end) for start, end in ranges)
    )
    return kept or values
