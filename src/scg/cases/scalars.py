"""Numbers and texts for real code, which meets a far wider range of them than its examples show."""

import math
from typing import Any, NamedTuple

from scg.inputs.constants import Constants
from scg.inputs.numbers import Numbers
from scg.inputs.patterns import spelled
from scg.inputs.text import TOKEN, Texts
from scg.values.rng import Rng

# For a text of which nothing is known: the formats that programs most often read.
_FORMATS = [
    *("a", "abc", "Hello World", "one two three", "fooBar_baz", "x1", "42", "-3.5", "a,b", "a=1"),
    *("1.2.3", "2024-02-29", "10:20:30", "2024-02-29T10:20:30Z", "a/b.txt", "10.0.0.1", "5 kB"),
    *("me@example.com", "https://example.com/a?b=1#c", '{"a": [1]}', "<b>x</b>", "a\nb\n"),
]
_UNUSUAL = [
    *" \t\n\r\0\x7f\xa0\u2028\u200b\u200d\ufeff\\\"'%{}<>&|^~=`",
    *"éÉßİıñøΩяאب中٣²½\u0301\U0001f600",
    *"\ufb01\u2122\uff21\U0001d41a",  # these have plainer forms, by Unicode's NFKC
    *("\r\n", "  ", "..", "--", "__", "//", "00", "%20", "&amp;"),
]
_NOT_FINITE = (math.nan, math.inf, -math.inf)
_EXACT_INTS = 2**53  # beyond it, `/` and `//` part ways, which few programs ever meet


class Vocabulary(NamedTuple):
    """What the code under test mentions."""

    constants: Constants
    patterns: list[tuple[Any, int]]  # each with its flags; -1 marks a date format
    changed: list[Any]  # the numbers and texts that only one version has
    related: list[str]  # the texts in the examples of neighbouring functions
    has_infinity: bool


class Scalars:
    """Makes the scalars for one parameter, of which some values were `seen`."""

    def __init__(self, seen: list[Any], vocabulary: Vocabulary, rng: Rng) -> None:
        self._vocabulary, self._rng = vocabulary, rng
        constants = vocabulary.constants
        numbers = [value for value in seen if type(value) in (int, float)]
        numbers += [0, 1, 2, 3, 5] if len(numbers) < 4 else []
        self._numbers = Numbers([n for n in numbers if abs(n) < 1e6], False, constants, rng)
        self._known: list[float] = [*numbers, *constants.ints, *constants.floats]
        self._changed: list[float] = [
            value for value in vocabulary.changed if type(value) in (int, float)
        ]
        texts = [as_text(value) for value in seen if type(value) in (str, bytes)]
        self._is_known = len(texts) > 2
        self._texts = Texts(texts or _FORMATS[:10], constants, rng)
        self._donors = vocabulary.related or _FORMATS
        self._pieces = [as_text(v) for v in vocabulary.changed if type(v) in (str, bytes)]

    def integer(self, old: int | None, peers: list[Any], wide: float) -> int:
        """`wide` is the chance of a number of any size."""
        rng = self._rng
        if not rng.chance(wide):
            return self._numbers.integer(old, peers)
        number = self._wide(old, rng.chance(wide * 2))
        return int(number) if math.isfinite(number) else 0

    def real(self, old: float | None, peers: list[Any], wide: float) -> float:
        rng = self._rng
        if self._vocabulary.has_infinity and rng.chance(0.05):
            return rng.pick(_NOT_FINITE)
        if not rng.chance(2 * wide):
            return self._numbers.real(old, peers)
        number = float(self._wide(old, True))
        ways = (
            number,
            number + rng.pick((0.5, -0.5, 0.25, -0.04, 0.1, -0.001, 0.005)),
            number * rng.pick((0.9995, 0.99999, 1.0001, 1.5)),
            number / 10 ** rng.between(1, 12),
            rng.between(-999, 9999) / 10 ** rng.between(1, 4),
        )
        return float(f"{rng.pick(ways):.12g}")

    def _wide(self, old: float | None, is_huge: bool) -> float:
        rng = self._rng
        a = rng.pick(self._changed if self._changed and rng.chance(0.5) else self._known)
        b, largest = rng.pick(self._known), 13 if is_huge else 3.3
        base = rng.pick((2, 10, 10, 1000, 1024, 60))
        ways = (a, a, a, a + b, a * b, a * rng.between(2, 12), (old or 0) + a, -a)
        sizes = (
            int(10 ** (largest * rng.random())),
            base ** int(largest * rng.random() / math.log10(base) + 0.5),
            rng.below(300),
        )
        number: float = (
            rng.pick(ways) if rng.chance(0.5) else rng.pick(sizes) * rng.pick((1, 1, 1, -1))
        )
        if is_huge and rng.chance(0.2) and abs(a) > 1e12:  # the code is at home among such numbers
            return a * rng.pick((1, 1, 10, 999, 1000, 10**6)) + rng.pick((0, 0, 1, -1))
        is_exact = abs(number) < _EXACT_INTS or number == a
        return (number if is_exact else b) + rng.pick((0, 0, 0, 1, -1))

    def text(self, old: str | None, peers: list[Any]) -> str:
        rng, patterns = self._rng, self._vocabulary.patterns
        if old and rng.chance(0.08):
            return _respelt(old, rng)
        if rng.chance(0.1):
            return self._in_range(old or rng.pick(self._texts.seen))
        roll = rng.random()
        if roll < (0.55 if old is not None or self._is_known else 0.35):
            return self._texts.text(old, peers)
        if old is None:
            if patterns and rng.chance(0.4):
                return self._spelled()
            if rng.chance(0.3):
                return "".join(self._piece() for _ in range(rng.between(1, 6)))
            old = str(rng.pick(rng.pick((self._donors, self._texts.seen, _FORMATS))))
            if rng.chance(0.6):
                return old
        if rng.chance(0.15):  # lengths at which limits lie
            size = rng.pick([*(n for n in self._known if type(n) is int and 4 < n < 600), 20])
            return str(stretched(old, size + rng.between(-1, 1), rng))
        tokens: list[str] = TOKEN.findall(old)
        at = rng.pick((0, len(tokens), rng.below(len(tokens) + 1), rng.below(len(tokens) + 1)))
        tokens[at : at + rng.below(2)] = [self._piece() for _ in range(rng.pick((1, 1, 2)))]
        return "".join(tokens)

    def _in_range(self, text: str) -> str:
        """In the same form, with a number at one of the code's bounds, or a letter of a table."""
        rng, constants = self._rng, self._vocabulary.constants
        tokens: list[str] = TOKEN.findall(text)
        places = [at for at, token in enumerate(tokens) if token.isdigit() or len(token) == 1]
        if not places:
            return text
        token = tokens[at := rng.pick(places)]
        if token.isdigit():
            bounds = [n for n in constants.ints if 0 <= n < 10**6] or [9]
            tokens[at] = str(abs(rng.pick(bounds) + rng.between(-1, 1))).zfill(len(token))
        elif tables := [each for each in constants.strings if token in each and each[2:]]:
            table = rng.pick(tables)
            tokens[at] = rng.pick((rng.pick(table), table[0], table[-1], _after(table[-1])))
        return "".join(tokens)

    def _spelled(self) -> str:
        pattern, flags = self._rng.pick(self._vocabulary.patterns)
        return spelled(pattern, flags, self._rng, wide=True)

    def _piece(self) -> str:
        rng, vocabulary = self._rng, self._vocabulary
        match rng.below(8):
            case 0 | 1 if self._pieces:
                return rng.pick(self._pieces)
            case 2 | 3:
                return rng.pick(_UNUSUAL)
            case 4:
                digits = "".join(rng.pick("0019") for _ in range(rng.between(1, 9)))
                return rng.pick((str(rng.below(13)), digits, f".{digits}"))
            case 5 if vocabulary.patterns:
                return self._spelled()[:40]
            case 6:
                return str(rng.pick(TOKEN.findall(rng.pick(self._donors)) or [""]))
        return rng.pick(vocabulary.constants.strings or self._texts.tokens)


def _after(character: str) -> str:
    return chr(ord(character) + 1) if character.isascii() else character


def _respelt(text: str, rng: Rng) -> str:
    """In a way that code which normalises its input might take for the same."""
    tokens: list[str] = TOKEN.findall(text) or [text]
    at = rng.below(len(tokens))
    token = tokens[at]
    if token.isdigit():
        ways = ["0" + token, token + ".0", "+" + token, ""]
    elif token.isalnum():
        ways = [token.upper(), token.lower(), token.title(), token.swapcase(), token + " "]
    else:
        ways = [*"-_. ", token * 2, f" {token} ", ""]
    return "".join([*tokens[:at], rng.pick(ways), *tokens[at + 1 :]])


def as_text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")


def as_bytes(text: str) -> bytes:
    return (
        text.encode("latin-1")
        if max(text, default="") < "\u0100"
        else text.encode(errors="replace")
    )


def stretched(value: Any, size: int, rng: Rng) -> Any:
    """A text or a list of another length, by repeating or dropping items at one place."""
    if not value:
        return "a" * size if type(value) is str else value
    at, more = rng.below(len(value)), size - len(value)
    if more >= 0:
        return value[:at] + value[at : at + 1] * more + value[at:]
    at = min(at, max(size, 0))
    return value[:at] + value[at - more :]
