"""New strings from old ones: as characters, as words, and as numbers within text."""

import re
import string
from typing import Any

from scg.inputs.constants import Constants
from scg.inputs.dice import Dice

TOKEN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_DIGITS = re.compile(r"[0-9]{1,18}")
_CLASSES = ("aeiou", "AEIOU", string.ascii_lowercase, string.ascii_uppercase, string.digits)
_EDGES = "azAZ09yY"
_ODD = "   \n\t.,!?-_'+*/@#$:;()[]é"
_DEFAULT = ["a", "abc", "Hello World", "one two three", "x1", "42", "a,b"]


class Texts:
    """Makes the strings for one place in an input, near the size of those `seen` there."""

    def __init__(self, seen: list[str], constants: Constants, dice: Dice) -> None:
        self.seen = [*(seen or _DEFAULT), *constants.matches]
        self.constants, self.dice = constants, dice
        self.letters = "".join(self.seen) or "ab"
        self.tokens = [token for text in self.seen for token in TOKEN.findall(text)] or ["a"]
        self.words = [word for text in self.seen for word in text.split()] or ["a"]
        longest = max(map(len, self.seen))
        self.reach = max(longest + longest // 2, longest + 8)

    def text(self, value: str | None, peers: list[Any], stretch: int = 1) -> str:
        dice = self.dice
        if value is None:
            value = dice.pick(self.seen)
            if dice.chance(0.4):
                return value
        if stretch > 1 and dice.chance(0.5):
            return "".join(self.text(None, peers) for _ in range(dice.between(2, stretch)))
        match dice.below(12):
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
                new = self._borrow(value, dice.pick(others or self.seen))
            case 10:
                new = self._number(value)
            case _:
                few = [self._letter() for _ in range(dice.pick((1, 2, 2, 3, 5)))]
                size = dice.below(dice.pick((4, 8, self.reach)))
                new = "".join(dice.pick(few) for _ in range(size))
        return new[: max(self.reach, len(value))]

    def _letter(self) -> str:
        dice = self.dice
        roll = dice.random()
        if roll < 0.55:
            return dice.pick(self.letters)
        if roll < 0.7 and self.constants.strings:
            return dice.pick(dice.pick(self.constants.strings))
        return dice.pick(_ODD if roll < 0.82 else _EDGES if roll < 0.87 else dice.pick(_CLASSES))

    def _like(self, letter: str) -> str:
        members = next((c for c in _CLASSES[2:] if letter in c), None)
        return self.dice.pick(members) if members else letter

    def _piece(self) -> str:
        dice = self.dice
        return dice.pick(dice.pick((self.constants.strings or self.tokens, self.tokens)))

    def _characters(self, value: str) -> str:
        dice = self.dice
        at = dice.pick((0, len(value), dice.below(len(value) + 1), dice.below(len(value) + 1)))
        head, tail = value[:at], value[at:]
        match dice.below(8):
            case 0 | 1:
                return head + self._letter() * dice.pick((1, 1, 1, 2, 3)) + tail
            case 2:
                return head + self._letter() + tail[1:]
            case 3 if tail:
                return head + self._like(tail[0]) + tail[1:]
            case 4:
                return head + tail[:1].swapcase() + tail[1:]
            case 5:
                return head + tail[: dice.between(1, 3)] + tail
            case 6:
                return head + self._piece() + tail
        return head + tail[dice.between(1, 3) :] if tail else head[:-1]

    def _tokens(self, value: str) -> str:
        dice, tokens = self.dice, TOKEN.findall(value) or [""]
        at = dice.below(len(tokens))
        match dice.below(5):
            case 0:
                tokens[at] = "".join(map(self._like, tokens[at]))
            case 1:
                tokens[at] = dice.pick(tokens)
            case 2:
                del tokens[at : at + dice.between(1, 2)]
            case _:
                tokens[at] = self._piece()
        return "".join(tokens)

    def _words(self, value: str) -> str:
        dice, words = self.dice, value.split(" ")
        at = dice.below(len(words))
        match dice.below(7):
            case 0:
                words.insert(at, dice.pick((dice.pick(words), self._piece(), "")))
            case 1:
                words.insert(at + dice.below(2), dice.pick(self.words))
            case 2:
                del words[at]
            case 3:
                words = words[at : at + dice.between(1, 3)]
            case 4:
                words = dice.shuffled(words)
            case 5:
                words[at] = self._whole(words[at])
            case _:
                words[at] = dice.pick((dice.pick(self.words), self._piece()))
        return " ".join(words)

    def _whole(self, value: str) -> str:
        dice = self.dice
        at = dice.below(len(value) + 1)
        match dice.below(10):
            case 0:
                return dice.pick(("", self._letter(), self._piece()))
            case 1:
                return dice.pick((value.lower(), value.upper(), value.title(), value.swapcase()))
            case 2:
                half = value[: at // 2 + 1]
                return half + half[::-1][dice.below(2) :]
            case 3:
                return value[at:] + value[:at]
            case 4:
                return dice.pick((value[::-1], "".join(sorted(value))))
            case 5:
                return "".join(dice.shuffled(value))
            case 6:
                return value[: at // 2 + 1] * dice.between(2, 3)
            case 7:
                return value[:at]
        return value[at : at + dice.between(1, 6)]

    def _borrow(self, value: str, other: str) -> str:
        dice = self.dice
        at, cut = dice.below(len(value) + 1), dice.below(len(other) + 1)
        ways = (
            other,
            self._whole(other),
            value[:at] + other[cut:],
            value[:at] + other + value[at:],
        )
        return dice.pick(ways)

    def _number(self, value: str) -> str:
        dice, numbers = self.dice, list(_DIGITS.finditer(value))
        if not numbers:
            return self._characters(value)
        found = dice.pick(numbers)
        old, width = int(found[0]), len(found[0])
        known = abs(dice.pick(self.constants.ints or [old])) + dice.pick((0, 0, 1, -1))
        ways = (
            old + 1,
            old - 1,
            0,
            1,
            known,
            known,
            dice.below(10**width),
            dice.below(13),
            old * 2,
        )
        new = str(abs(dice.pick((*ways, int(dice.pick(numbers)[0])))))
        new = new.zfill(width) if dice.chance(0.6) else new
        return value[: found.start()] + new + value[found.end() :]
