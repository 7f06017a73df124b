"""What holds of a field that is not an integer, and drawing values that keep to it."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from scg.probes.v1.stdin.numbers import ENOUGH, Number, Stuck, Style
from scg.probes.v1.stdin.statement import Statement
from scg.probes.v1.stdin.terms import Known

_CLASSES = (
    (string.ascii_lowercase, r"(lower.?case|small|строчн)"),
    (string.ascii_uppercase, r"(upper.?case|capital|заглавн)"),
    (string.digits, r"(digit|integer|number|цифр)"),
)
_REAL = re.compile(r"-?[0-9]{1,15}(\.[0-9]+)?")
_DIGITS = re.compile(r"([0-9]{1,9})")
_EDGE = "\n"  # stands before a word's first character and after its last
_SMALL_ALPHABET, _LONG_ENOUGH = 4, 200


@dataclass
class Vocabulary:
    words: list[str]

    def draw(self, _known: Known, style: Style, old: object) -> str:
        keep = old in self.words and not style.rng.chance(style.change)
        return str(old) if keep else style.rng.pick(self.words)


@dataclass
class Real:
    low: float
    high: float
    places: int
    padded: bool

    def draw(self, _known: Known, style: Style, old: object) -> str:
        if old is not None and not style.rng.chance(style.change):
            return str(old)
        centre = min(max(0.0, self.low), self.high)
        low, high = max(self.low, centre - style.scale), min(self.high, centre + style.scale)
        text = f"{low + style.rng.random() * (high - low):.{self.places}f}"
        text = text.removeprefix("-") if float(text) == 0 else text
        return text if self.padded else text.rstrip("0").rstrip(".")


@dataclass
class Template:
    """Numbers among fixed characters, such as 07:45. Each slot is (least, most, width)."""

    parts: list[str]
    slots: list[tuple[int, int, int]]

    def draw(self, _known: Known, style: Style, old: object) -> str:
        rng, olds = style.rng, _DIGITS.findall(str(old or ""))
        text = self.parts[0]
        for i, (least, most, width) in enumerate(self.slots):
            new = str(rng.between(least, min(most, least + max(style.scale, 60)))).zfill(width)
            keep = len(olds) == len(self.slots) and not rng.chance(style.change)
            text += (olds[i] if keep else new) + self.parts[i + 1]
        return text


@dataclass
class Word:
    length: Number
    alphabet: str
    usual: str  # the alphabet, with the characters that are common in the examples repeated
    places: list[str] = field(default_factory=list)  # an alphabet for each, if they differ
    kinds: dict[str, str] = field(default_factory=dict)  # each character's class
    banned: set[tuple[str, str]] = field(default_factory=set)  # classes that are never neighbours
    distinct: bool = False
    balanced: bool = False

    def draw(self, known: Known, style: Style, old: object) -> str:
        rng, before = style.rng, "" if old is None else str(old)
        length = self.length.draw(known, style, len(before) or None)
        if self.balanced:
            return _brackets(length // 2, style)
        # A few letters make the repeats and the palindromes that many problems turn on.
        start, few = rng.below(len(self.alphabet)) * rng.below(2), rng.between(2, 5)
        palette = rng.pick(
            (
                (self.alphabet * 2)[start : start + few],
                "".join(rng.pick(self.usual) for _ in range(few + 1)),
                self.usual,
            )
        )
        cut = rng.below(len(before) + 1)
        if len(before) != length:
            before = (
                before[:cut]
                + _EDGE * (length - len(before))
                + before[cut + max(0, len(before) - length) :]
            )
        text = _EDGE
        for at in range(length):
            letters = self.places[at] if self.places else self.alphabet
            new = before[at] if at < len(before) and not rng.chance(style.change) else _EDGE
            for attempt in range(12):
                if new in letters and self._may_follow(text, new, at == length - 1):
                    break
                new = rng.pick(palette if attempt < 3 and not self.places else letters)
            else:
                raise Stuck
            text += new
        return text[1:]

    def _may_follow(self, text: str, new: str, last: bool) -> bool:
        if self.distinct and new in text:
            return False
        kind, previous = self.kinds.get(new, new), self.kinds.get(text[-1], text[-1])
        return (previous, kind) not in self.banned and not (last and (kind, _EDGE) in self.banned)


Form = Vocabulary | Real | Template | Word


def _brackets(pairs: int, style: Style) -> str:
    text = ""
    for _ in range(max(pairs, 1)):
        at = style.rng.below(len(text) + 1)
        text = f"{text[:at]}(){text[at:]}" if style.rng.chance(0.7) else f"({text})"
    return text


def _is_balanced(word: str) -> bool:
    depth = 0
    for character in word:
        depth += 1 if character == "(" else -1
        if depth < 0:
            return False
    return depth == 0


def learn_form(words: Sequence[str], length: Number, statement: Statement) -> Form:
    distinct = sorted(set(words))
    is_sized = any(term in length.highs for term in length.lows)
    if all(map(_REAL.fullmatch, words)) and any("." in word for word in words):
        places = {len(word.partition(".")[2]) for word in words}
        numbers = sorted(map(float, words))
        return Real(numbers[0], numbers[-1], min(max(places), 6), len(places) == 1)
    quoted = set(re.findall(r"""["'«“`](\w+)["'»”`]""", statement.whole))
    is_named = all(len(w) > 1 and w.isalpha() and w in statement.about_input for w in distinct)
    is_sized &= not (is_named and len(distinct) == 1)  # two fixed words may be as long by chance
    if not is_sized and len(distinct) <= 12 and (len(words) >= 4 * len(distinct) + 4 or is_named):
        return Vocabulary(distinct)
    if (
        not is_sized
        and set(distinct) <= quoted
        and all(len(word) > 2 for word in distinct)
        and len(words) > ENOUGH
    ):
        return Vocabulary(distinct)
    pieces = [_DIGITS.split(word) for word in distinct]
    parts = pieces[0][::2]
    if len(parts) > 1 and any(parts) and all(piece[::2] == parts for piece in pieces):
        return Template(
            parts, [_slot(column) for column in zip(*(p[1::2] for p in pieces), strict=True)]
        )
    return _word(distinct, length, statement)


def _slot(column: Sequence[str]) -> tuple[int, int, int]:
    padded = len(set(map(len, column))) == 1
    return min(map(int, column)), max(map(int, column)), len(column[0]) if padded else 0


def _word(words: Sequence[str], length: Number, statement: Statement) -> Word:
    seen, total = set("".join(words)), sum(map(len, words))
    alphabet = set(seen)
    for letters, phrase in _CLASSES:
        has = len(seen & set(letters))
        listed = statement.says(r"""['"«][^\s'"]['"»]""") and has <= _SMALL_ALPHABET + 2
        if total < _LONG_ENOUGH and has > 2 and statement.says(phrase) and not listed:
            alphabet |= set(letters)
    tally = Counter(character for text in words for character in set(text))
    usual = "".join(c * (1 + 12 * tally[c] // len(words)) for c in sorted(alphabet))
    word = Word(length, "".join(sorted(alphabet)), usual)
    if len(alphabet) > _SMALL_ALPHABET:
        word.kinds = {c: letters[1] for letters, _ in _CLASSES for c in letters if c != "0"}
    edged = ([word.kinds.get(c, c) for c in f"{_EDGE}{text}{_EDGE}"] for text in words)
    neighbours = {pair for kinds in edged for pair in pairwise(kinds)}
    kinds = {word.kinds.get(c, c) for c in alphabet} | {_EDGE}
    word.banned = {(a, b) for a in kinds for b in kinds} - neighbours
    if total < _LONG_ENOUGH or len(words) < 2 * ENOUGH:  # too few to tell, but for the usual rules
        is_number = alphabet <= set(string.digits) and len(alphabet) > 2
        word.banned = {p for p in word.banned if " " in p or (is_number and p == (_EDGE, "0"))}
        if len(words) > 2 and all(text.istitle() for text in words):
            word.banned |= {(_EDGE, kind) for kind in kinds if kind.islower()}
    if length.low == length.high and length.high <= 12:
        columns = ["".join(sorted(set(column))) for column in zip(*words, strict=True)]
        classes = [{word.kinds.get(c, c) for c in column} for column in columns]
        if any(not a & b for a, b in pairwise(classes)) and len(alphabet) > _SMALL_ALPHABET:
            word.places = columns
    long = [text for text in words if len(text) > 2]
    word.distinct = len(long) >= 2 * ENOUGH and all(len(set(text)) == len(text) for text in words)
    said = len(words) >= ENOUGH or statement.says("regular|correct|balanced")
    word.balanced = alphabet == set("()") and said and all(map(_is_balanced, words))
    return word
