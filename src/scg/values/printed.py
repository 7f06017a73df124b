"""When two printed texts count as the same: token by token, with a tolerance for floats only."""

import math
import re

_NUMBER = re.compile(r"[+-]?(\d++\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_FLOAT = re.compile(r"[+-]?((\d+\.\d*|\.\d+)([eE][+-]?\d+)?|\d[eE][+-]\d+)", re.ASCII)


def same_tokens(got: object, expected: object, abs_tol: float, rel_tol: float, fold: bool) -> bool:
    if not (isinstance(got, str) and isinstance(expected, str)):
        return False
    ours, theirs = (text.casefold().split() if fold else text.split() for text in (got, expected))
    return len(ours) == len(theirs) and all(
        a == b or _close(a, b, abs_tol, rel_tol) for a, b in zip(ours, theirs, strict=True)
    )


def _close(got: str, expected: str, abs_tol: float, rel_tol: float) -> bool:
    if not (_NUMBER.fullmatch(got) and _NUMBER.fullmatch(expected)):
        return False
    a, b = float(got), float(expected)
    if _FLOAT.fullmatch(expected):
        return math.isfinite(b) and math.isclose(a, b, rel_tol=rel_tol, abs_tol=abs_tol)
    # A reference may print a real answer as "2". A relative tolerance there would forgive the
    # digits that `/` loses, and so would a float too large to hold them.
    return _FLOAT.fullmatch(got) is not None and abs(b) < 2**53 and abs(a - b) <= abs_tol
