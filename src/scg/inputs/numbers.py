"""New numbers from old ones."""

import math
from typing import Any

from scg.inputs.constants import Constants
from scg.values.rng import Rng

_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 97, 101, 113)
_FLOAT_GRIDS = (1, 1, 2, 2, 4, 4, 8, 64)
_LARGE_PRIMES = (1009, 65537, 1_000_003, 100_000_007, 1_000_000_007)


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

    def huge(self, value: int) -> int:
        """An integer of any size up to about 10**12, with the same sign."""
        rng = self.rng
        size = rng.pick((rng.between(20, 120), int(10 ** (2 + 10 * rng.random()))))
        size = rng.pick(_LARGE_PRIMES) if rng.chance(0.2) else size
        return -size if value < 0 else size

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
            case 1 if self.constants.floats:
                return rng.pick(self.constants.floats)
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
