"""New numbers, strings, dates and decimals, from old ones and from the prompt's constants."""

import datetime
import math
import re
import string
from typing import Any, NamedTuple

from scg.probes.v1.signature import Shape
from scg.values.objects import Object
from scg.values.rng import Rng

_QUOTED = re.compile(r"""(?<![\w'"])(['"`])([^'"`\n]{1,24})\1(?![\w'"])""")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,18}(?![\w]|\.\d)")

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 97, 101, 113)
_FLOAT_GRIDS = (1, 1, 2, 2, 4, 4, 8, 64)

TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_DIGITS = re.compile(r"[0-9]{1,18}")
_CLASSES = ("aeiou", "AEIOU", string.ascii_lowercase, string.ascii_uppercase, string.digits)
_EDGES = "azAZ09yY"
_ODD = "   \n\t.,!?-_'+*/@#$:;()[]é"
_DEFAULT = ["a", "abc", "Hello World", "one two three", "x1", "42", "a,b"]


class Constants(NamedTuple):
    ints: list[int]
    strings: list[str]


def harvest(prompt: str) -> Constants:
    strings = [match[2] for match in _QUOTED.finditer(prompt)]
    strings += [part for text in strings for part in re.findall(r"\w+|\S", text)]
    ints = map(int, _NUMBER.findall(prompt))
    return Constants(list(dict.fromkeys(ints)), list(dict.fromkeys(strings)))


class Numbers:
    """Makes the numbers for one place in an input, near the size of those `seen` there."""

    def __init__(self, seen: list[Any], nested: bool, constants: Constants, rng: Rng) -> None:
        self.seen = [value for value in seen if value - value == 0] or [0, 1, 2, 5, 10]
        self.constants, self.rng = constants, rng
        self.top = max(math.ceil(min(abs(value), 10**30)) for value in self.seen)
        # A lone number often sets the amount of work, and an item of a list seldom does.
        self.reach = max(2 * self.top, 130) if nested else max(self.top * 3 // 2, self.top + 10)

    def integer(self, value: int | None, peers: list[Any]) -> int:
        """`peers` are the other scalars in the input."""
        reach = max(self.reach, abs(value or 0))
        if value is None:
            value = int(self.rng.pick(self.seen))
        for _ in range(4):
            new = self._integer(value, peers, reach)
            if abs(new) <= reach:
                return new
        return value

    def _integer(self, value: int, peers: list[Any], reach: int) -> int:
        rng = self.rng
        match rng.below(16):
            case 0 | 1:
                return value + rng.pick((-1, 1, -1, 1, -2, 2, 3, -3))
            case 2:
                return rng.pick((0, 0, 1, 1, -1, 2))
            case 3:
                return rng.between(-3, 10)
            case 4 | 5:
                return rng.between(0, min(self.top + 1, reach))
            case 6:
                return rng.between(0, reach)
            case 7:
                return int(min(reach + 1, 10**30) ** rng.random()) * rng.pick((1, 1, -1))
            case 8:
                return -value
            case 9 if self.constants.ints:
                return rng.pick(self.constants.ints) + rng.pick((0, 0, 0, 1, -1))
            case 10 | 11 | 12:
                return self._related(value, peers)
            case 13:
                return self._special(reach)
            case 14:
                return self._digits(value)
        return int(rng.pick(self.seen)) + rng.pick((0, 0, 1, -1))

    def _related(self, value: int, peers: list[Any]) -> int:
        rng = self.rng
        a, b = (rng.pick(peers or [value]) for _ in range(2))
        a, b = (n if type(n) is int else len(n) if type(n) is str else value for n in (a, b))
        power = a ** rng.between(2, 4) if abs(a) < 1000 else a
        ways = (a, a, a, a + 1, a - 1, -a, a + b, a - b, -a - b, a * b, a * 2, a // 2, power)
        return int(rng.pick(ways))

    def _special(self, reach: int) -> int:
        rng, size = self.rng, min(reach, 10**30)
        match rng.below(5):
            case 0:
                exponent = rng.pick((2, 2, 3))
                return int(rng.between(0, int(size ** (1 / exponent))) ** exponent)
            case 1 | 2:
                base = rng.pick((2, 2, 10, 10, 3, 5))
                power = base ** rng.between(0, int(math.log(size + 1, base)))
                return int(power) + rng.pick((0, 0, -1, 1))
            case 3:
                return rng.pick(_PRIMES)
        return math.prod(rng.pick(_PRIMES[:6]) for _ in range(rng.between(2, 4)))

    def _digits(self, value: int) -> int:
        rng, digits = self.rng, str(abs(value) % 10**30)
        at, digit = rng.below(len(digits)), rng.pick("00123456789")
        ways = (
            digits[:at] + digit + digits[at + 1 :],
            digits + digit,
            digits[: at + 1] + digits[: at + rng.below(2)][::-1],
            digits[at] * len(digits),
        )
        return int(rng.pick(ways)) * (-1 if value < 0 else 1)

    def real(self, value: float | None, peers: list[Any]) -> float:
        """Nearly always a float that is exact in binary, so that no test hinges on rounding."""
        rng, grid = self.rng, self.rng.pick(_FLOAT_GRIDS)
        if value is None or value - value != 0:
            value = float(rng.pick(self.seen))
        other = rng.pick([p for p in peers if type(p) is float and p - p == 0] or [value])
        match rng.below(10):
            case 0:
                return rng.pick((0.0, 1.0, -1.0, 0.5, 2.0))
            case 2:
                return -value + 0.0
            case 3:
                return exact(rng.pick((other, other, abs(other - value), other + value)))
            case 4 | 5:
                return exact(value) + rng.between(-3, 3) / grid
            case 6:
                return float(self.integer(int(value), peers))
        return rng.between(-grid * self.top // 4, grid * (self.top + 1)) / grid


def exact(value: float) -> float:
    """The nearest float with few binary digits."""
    if value - value != 0 or abs(value) > 2**40:
        return value
    scale = 2.0 ** min(max(4, 3 - math.frexp(value)[1]), 60)
    return round(value * scale) / scale


class Texts:
    """Makes the strings for one place in an input, near the size of those `seen` there."""

    def __init__(self, seen: list[str], constants: Constants, rng: Rng) -> None:
        self.seen = seen or _DEFAULT
        self.constants, self.rng = constants, rng
        self.letters = "".join(self.seen) or "ab"
        self.tokens = [token for text in self.seen for token in TOKEN.findall(text)] or ["a"]
        self.words = [word for text in self.seen for word in text.split()] or ["a"]
        longest = max(map(len, self.seen))
        self.reach = max(longest + longest // 2, longest + 8)

    def text(self, value: str | None, peers: list[Any]) -> str:
        rng = self.rng
        if value is None:
            value = rng.pick(self.seen)
            if rng.chance(0.4):
                return value
        match rng.below(12):
            case 0 | 1 | 2:
                new = self._characters(value)
            case 3 | 4:
                new = self._tokens(value)
            case 5 | 6:
                new = self._words(value) if " " in value else self._characters(value)
            case 7 | 8:
                new = self._whole(value)
            case 9:
                others = [peer for peer in peers if type(peer) is str and peer != value]
                new = self._borrow(value, rng.pick(others or self.seen))
            case 10:
                new = self._number(value)
            case _:
                few = [self._letter() for _ in range(rng.pick((1, 2, 2, 3, 5)))]
                size = rng.below(rng.pick((4, 8, self.reach)))
                new = "".join(rng.pick(few) for _ in range(size))
        return new[: max(self.reach, len(value))]

    def _letter(self) -> str:
        rng = self.rng
        roll = rng.random()
        if roll < 0.55:
            return rng.pick(self.letters)
        if roll < 0.7 and self.constants.strings:
            return rng.pick(rng.pick(self.constants.strings))
        return rng.pick(_ODD if roll < 0.82 else _EDGES if roll < 0.87 else rng.pick(_CLASSES))

    def _like(self, letter: str) -> str:
        members = next((c for c in _CLASSES[2:] if letter in c), None)
        return self.rng.pick(members) if members else letter

    def _piece(self) -> str:
        rng = self.rng
        return rng.pick(rng.pick((self.constants.strings or self.tokens, self.tokens)))

    def _characters(self, value: str) -> str:
        rng = self.rng
        at = rng.pick((0, len(value), rng.below(len(value) + 1), rng.below(len(value) + 1)))
        head, tail = value[:at], value[at:]
        match rng.below(8):
            case 0 | 1:
                return head + self._letter() * rng.pick((1, 1, 1, 2, 3)) + tail
            case 2:
                return head + self._letter() + tail[1:]
            case 3 if tail:
                return head + self._like(tail[0]) + tail[1:]
            case 4:
                return head + tail[:1].swapcase() + tail[1:]
            case 5:
                return head + tail[: rng.between(1, 3)] + tail
            case 6:
                return head + self._piece() + tail
        return head + tail[rng.between(1, 3) :] if tail else head[:-1]

    def _tokens(self, value: str) -> str:
        rng, tokens = self.rng, TOKEN.findall(value) or [""]
        at = rng.below(len(tokens))
        match rng.below(5):
            case 0:
                tokens[at] = "".join(map(self._like, tokens[at]))
            case 1:
                tokens[at] = rng.pick(tokens)
            case 2:
                del tokens[at : at + rng.between(1, 2)]
            case _:
                tokens[at] = self._piece()
        return "".join(tokens)

    def _words(self, value: str) -> str:
        rng, words = self.rng, value.split(" ")
        at = rng.below(len(words))
        match rng.below(7):
            case 0:
                words.insert(at, rng.pick((rng.pick(words), self._piece(), "")))
            case 1:
                words.insert(at + rng.below(2), rng.pick(self.words))
            case 2:
                del words[at]
            case 3:
                words = words[at : at + rng.between(1, 3)]
            case 4:
                words = rng.shuffled(words)
            case 5:
                words[at] = self._whole(words[at])
            case _:
                words[at] = rng.pick((rng.pick(self.words), self._piece()))
        return " ".join(words)

    def _whole(self, value: str) -> str:
        rng = self.rng
        at = rng.below(len(value) + 1)
        match rng.below(10):
            case 0:
                return rng.pick(("", self._letter(), self._piece()))
            case 1:
                return rng.pick((value.lower(), value.upper(), value.title(), value.swapcase()))
            case 2:
                half = value[: at // 2 + 1]
                return half + half[::-1][rng.below(2) :]
            case 3:
                return value[at:] + value[:at]
            case 4:
                return rng.pick((value[::-1], "".join(sorted(value))))
            case 5:
                return "".join(rng.shuffled(value))
            case 6:
                return value[: at // 2 + 1] * rng.between(2, 3)
            case 7:
                return value[:at]
        return value[at : at + rng.between(1, 6)]

    def _borrow(self, value: str, other: str) -> str:
        rng = self.rng
        at, cut = rng.below(len(value) + 1), rng.below(len(other) + 1)
        ways = (
            other,
            self._whole(other),
            value[:at] + other[cut:],
            value[:at] + other + value[at:],
        )
        return rng.pick(ways)

    def _number(self, value: str) -> str:
        rng, numbers = self.rng, list(_DIGITS.finditer(value))
        if not numbers:
            return self._characters(value)
        found = rng.pick(numbers)
        old, width = int(found[0]), len(found[0])
        known = abs(rng.pick(self.constants.ints or [old])) + rng.pick((0, 0, 1, -1))
        ways = (
            old + 1,
            old - 1,
            0,
            1,
            known,
            known,
            rng.below(10**width),
            rng.below(13),
            old * 2,
        )
        new = str(abs(rng.pick((*ways, int(rng.pick(numbers)[0])))))
        new = new.zfill(width) if rng.chance(0.6) else new
        return value[: found.start()] + new + value[found.end() :]


def library_value(old: Object, shape: Shape, rng: Rng) -> Object:
    amount = rng.pick((1, -1, rng.between(-40, 40), rng.between(-800, 800)))
    if old.kind in ("datetime.date", "datetime.datetime"):
        clock, minutes = old.kind.endswith("time"), rng.below(1440)
        shift = datetime.timedelta(days=amount, minutes=minutes if clock else 0)
        try:
            moved = datetime.datetime.fromisoformat(old.state) + shift
            if rng.chance(0.3):  # the ends of months, in the years that leap-year rules turn on
                year = rng.pick((moved.year, moved.year, 1900, 1970, 2000, 2100))
                moved = moved.replace(year, rng.pick((1, 3, moved.month)), 1)
                moved -= datetime.timedelta(days=rng.below(3))
        except OverflowError:
            return old
        return Object(old.kind, (moved if clock else moved.date()).isoformat())
    if old.kind == "datetime.timedelta":
        return Object(old.kind, (amount // 10, rng.pick((0, rng.below(86400))), 0))
    if old.kind == "decimal.Decimal":
        return Object(old.kind, str(amount / rng.pick((1, 10, 100, 1000))))
    if old.kind == "fractions.Fraction":
        return Object(old.kind, f"{amount}/{rng.between(1, 12)}")
    other: Object = rng.pick(shape.seen)
    return other
