"""New strings from old ones: as characters, as words, and as numbers within text."""

import re
import string
from typing import Any

from scg.inputs.constants import Constants
from scg.values.rng import Rng

TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_DIGITS = re.compile(r"[0-9]{1,18}")
_CLASSES = ("aeiou", "AEIOU", string.ascii_lowercase, string.ascii_uppercase, string.digits)
_EDGES = "azAZ09yY"
_ODD = "   \n\t.,!?-_'+*/@#$:;()[]é"
_DEFAULT = ["a", "abc", "Hello World", "one two three", "x1", "42", "a,b"]


class Texts:
    """Makes the strings for one place in an input, near the size of those `seen` there."""

    def __init__(self, seen: list[str], constants: Constants, rng: Rng) -> None:
        self.seen = [*(seen or _DEFAULT), *constants.matches]
        self.constants, self.rng = constants, rng
        self.letters = "".join(self.seen) or "ab"
        self.tokens = [token for text in self.seen for token in TOKEN.findall(text)] or ["a"]
        self.words = [word for text in self.seen for word in text.split()] or ["a"]
        longest = max(map(len, self.seen))
        self.reach = max(longest + longest // 2, longest + 8)

    def text(self, value: str | None, peers: list[Any], stretch: int = 1) -> str:
        rng = self.rng
        if value is None:
            value = rng.pick(self.seen)
            if rng.chance(0.4):
                return value
        if stretch > 1 and rng.chance(0.5):
            return "".join(self.text(None, peers) for _ in range(rng.between(2, stretch)))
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
