"""Input rules that hold in every example, and are unlikely to do so by chance.

Where the examples are too few to tell, the prompt's words decide. A rule that is wrongly inferred
costs some bugs missed; a precondition that is overlooked fails right code. So the rules that
authors seldom state (sign, emptiness, alphabet) need little evidence, and those that would blind a
suite (order, uniqueness) need much.
"""

import json
import math
import re
import string
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import pairwise, permutations
from typing import Any

from scg.inputs.rules import BRACKETS, Rule, balance, parse_rule
from scg.inputs.shapes import Shape, Slot, places
from scg.inputs.signature import Signature
from scg.inputs.text import TOKEN
from scg.values.parts import SEQUENCES, Arguments, spelling

STATED = "the prompt"  # as a rule's source
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_WORDS = {"zero": 0, "one": 1, "two": 2, "three": 3}
_NUMBER = rf"(?<![\w^.])(-?\d{{1,18}}|{'|'.join(_WORDS)})(?![\w^*]|\.\d)"
_PHRASES = {
    **{order: order for order in ("<=", ">=", "<", ">")},
    "less than": "<",
    "greater than": ">",
    "at least": ">=",
    "at most": "<=",
}

_Says = Callable[[str], bool]  # whether the prompt matches a regular expression
_SIZED = (str, list, tuple)

_DISTINCT = r"(?:distinct|unique)\b"
_COLLECTION = r"\b(?:array|list|tuple|set|sequence|collection|string|input)s?"
_DESCRIBED = re.compile(
    rf"(?i){_COLLECTION}(?: \w+){{0,4}}? (?:of|with|has|contain\w*) (?:[\w-]+,? ){{0,2}}{_DISTINCT}"
    rf"|\b(?:given(?: an?)?(?: sorted)?|(?<!most )(?<!least )n(?: pairwise)?) {_DISTINCT}"
    r"|\b(?:no|without|not (?:contain|have)(?: any)?) (?:duplicate|repe)"
    r"|\b(?:is|be|given) a permutation of"
    r"|\b(?:each|every) \w+ (?:occurs|appears) at most once"
)
_ASSERTED = re.compile(
    r"(?i)(?<!that )(?<!which )\b(?:are|is|be) "
    rf"(?:(?:all|also|always|pairwise|mutually|sorted and) )*{_DISTINCT}"
)
_NOT_THE_INPUT = re.compile(
    r"(?i)\b(if|whether|check\w*|answers?|results?|output|solution|make|until|so that)\b"
)
_VERB = re.compile(r"(?i)\b(?:return|find|count|remove|print|compute|get|extract|create)s?\b")
_DENIED = re.compile(
    r"(?i)(?:\bnot|n't|\bcannot)\s+(?:assume\b[^.;\n]*|"
    r"(?:(?:be|been|necessarily|always|guaranteed|assumed|required|have|need|to|all|in|an?|form)\s+)*"
    r"(?:sorted(?: in [\w-]+ order)?|[\w-]+ing order|distinct|unique|prime|permutation|tree"
    r"|positive|non-?negative|non-?empty))"
)
_COUNTED = re.compile(r"(?i)\b(number|count|sum|most|least|exactly)( of| \w)? (the )?(dist|uniq)")


def likely_rules(signature: Signature, examples: list[tuple[Any, ...]], prompt: str) -> list[Rule]:
    """The inferred rules that every example keeps."""
    texts = infer_rules(signature, examples, prompt)
    words, seen = _Prompt(prompt), f"{len(examples)} example{'' if len(examples) == 1 else 's'}"
    pairs = zip(signature.names, signature.slots, strict=True)
    stated = {text for name, slot in pairs for text in _stated(name, slot, words)}
    rules = (parse_rule(text, signature, STATED if text in stated else seen) for text in texts)
    return [rule for rule in rules if all(map(rule.holds, examples))]


def infer_rules(signature: Signature, examples: list[tuple[Any, ...]], prompt: str) -> list[str]:
    rules = []
    words = _Prompt(prompt)
    for index, (name, slot) in enumerate(zip(signature.names, signature.slots, strict=True)):
        found = list(places(slot, (index,), name))
        numbers: dict[str, list[Any]] = {}
        for _, label, shape in found:
            if shape.kind in (int, float) and not shape.closed:
                numbers.setdefault(label, []).extend(shape.seen)
            elif shape.seen and not shape.closed:
                rules += [f"{label}: {text}" for text in _conditions(shape, words)]
        # The items of one example say nothing of the sign, and a sign rule hides every negative.
        if len(examples) > 1 or words.says(r"positive|non.?negative|natural number"):
            rules += [f"{k}: {text}" for k, seen in numbers.items() for text in _range(seen, words)]
        rules += _stated(name, slot, words)
    rules += _relations(signature.names, examples, words.says)
    return list(dict.fromkeys(rules))


def without_denials(prompt: str) -> str:
    """So that "xs need not be sorted" is not taken for a promise that it is."""
    return _DENIED.sub("", prompt)


class _Prompt:
    def __init__(self, text: str) -> None:
        self.text = text = without_denials(text)
        mentioned = self.says(r"distinct|unique|no (duplicate|repe)")
        self.distinct = mentioned and promises_distinct(text)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text, re.IGNORECASE) is not None


def _stated(name: str, slot: Slot, prompt: _Prompt) -> Iterator[str]:
    """Bounds that the prompt spells out. The caller drops any that an example breaks."""
    text = re.sub(r"[`$]", "", prompt.text).replace("≤", "<=").replace("≥", ">=")
    # In a sentence with "if", a comparison picks a case of the answer and bounds nothing.
    text = re.sub(r"(?im)\b(if|when|unless|whether|for (?=\w+ [<>]))\b[^.\n]*|^\s*>>>.*", "", text)
    word = re.escape(name)
    kinds = {shape.kind for shape in slot}
    if kinds <= {int, float}:
        subject, what = rf"\(?\b{word}\b\)?", ""
    elif kinds <= {str, list, tuple}:
        subject, what = rf"(?:len\({word}\)|\b{word}\.length|\blength(?: of {word})?)", "length "
    else:
        return
    for number, order in re.findall(rf"{_NUMBER} *(<=?) *{subject}", text):
        yield f"{name}: {what}{order.replace('<', '>')} {integer(number)}"
    phrases = "|".join(_PHRASES)
    link = "(?: (?:is|are|be|will|must|always|numbers?|values?))*"
    for order, number in re.findall(rf"(?i){subject}{link} *({phrases}) *{_NUMBER}", text):
        yield f"{name}: {what}{_PHRASES[order.lower()]} {integer(number)}"


def integer(text: str) -> int:
    """A prompt may write "two" or "00", and a rule may not."""
    return _WORDS[text.lower()] if text.isalpha() else int(text)


def _range(seen: list[Any], prompt: _Prompt) -> Iterator[str]:
    if len(seen) < 2:
        return
    if len(seen) >= 10 and set(seen) == {0, 1}:
        yield "one of [0, 1]"
    elif min(seen) >= 0 and not prompt.says(r"(?<!non-)(?<!non )\bnegative"):
        positive = min(seen) > 0 and (len(seen) > 2 or prompt.says("positive"))
        yield "> 0" if positive and not prompt.says(r"non.?negative") else ">= 0"


def _conditions(shape: Shape, prompt: _Prompt) -> Iterator[str]:
    if shape.kind not in (str, dict, *SEQUENCES):
        return
    seen = shape.seen
    lengths = {len(value) for value in seen}
    if shape.fields is None:
        if _fixed_length(shape, lengths):
            yield f"length == {min(lengths)}"
        elif (
            min(lengths) > 0 and len(seen) > 1 and not prompt.says(r"(?<!non-)(?<!not be )\bempty")
        ):
            yield "non-empty"
        if len(lengths) > 2 and len(seen) >= 8 and not any(length % 2 for length in lengths):
            yield "even length"
    if shape.kind is str:
        yield from _text(seen, prompt)
    elif shape.kind in (list, tuple):
        yield from _order(seen, prompt)
        yield from _grid(seen)


def _fixed_length(shape: Shape, lengths: set[int]) -> bool:
    distinct = len(set(map(spelling, shape.seen)))
    if len(lengths) > 1 or min(lengths) == 0:
        return False
    short = min(lengths) == 1 if shape.kind is str else shape.kind is tuple and min(lengths) == 2
    return len(shape.seen) >= 2 if short else distinct >= 5


def _order(seen: list[Any], prompt: _Prompt) -> Iterator[str]:
    kinds = {type(item) for value in seen for item in value}
    if not (kinds <= {int, float} or kinds == {str}) or not kinds:
        return
    # People write 1, 2, 3 out of habit, so an even run is no evidence.
    telling = [v for v in seen if str in kinds or len({b - a for a, b in pairwise(v)}) > 1]
    said = prompt.says(r"\bsorted\b|binary search|(in|de)creasing order|(a|de)scending order")
    odds = sum(math.lgamma(len(set(value)) + 1) for value in (seen if said else telling))
    if odds > math.log(5 if said else 1000):
        if all(list(value) == sorted(value) for value in seen):
            yield "sorted"
        elif all(list(value) == sorted(value, reverse=True) for value in seen):
            yield "descending"
    if all(len(set(value)) == len(value) for value in seen):
        pairs = sum(len(value) * (len(value) - 1) / 2 for value in telling)
        choices = len({item for value in seen for item in value})
        if prompt.distinct or pairs > 5 * choices:
            yield "unique"


def _grid(seen: list[Any]) -> Iterator[str]:
    rows = [row for value in seen for row in value]
    if len(rows) < len(seen) + 2 or not all(type(row) in (list, tuple) for row in rows):
        return
    if all(len({len(row) for row in value}) <= 1 for value in seen):
        square = len(seen) > 1 and all(len(row) == len(value) for value in seen for row in value)
        yield "square" if square else "rectangular"


def _text(seen: list[str], prompt: _Prompt) -> Iterator[str]:
    if len(seen) < 2:
        return
    words = [word for text in seen for word in text.split()]
    symbols = not any(character.isalnum() for text in seen for character in text)
    operators = symbols and max(map(len, seen)) <= 2
    if len(seen) >= 6 and (operators or _exhausted(Counter(seen))):
        yield f"one of {json.dumps(sorted(set(seen)))}"
        return
    if pattern := _token_shape(seen):
        yield f"pattern {json.dumps(pattern)}"
    elif len(words) >= max(10, len(seen) * 1.5) and _exhausted(Counter(words)):
        yield f"words {json.dumps(sorted(set(words)))}"
    elif len(words) >= max(10, len(seen) * 1.5) and all(len(w) == 1 and w.islower() for w in words):
        yield f"words {json.dumps([*string.ascii_lowercase])}"
    elif letters := _alphabet("".join(seen), prompt):
        yield f"alphabet {json.dumps(letters)}"
    bracketed = [text for text in seen if any(c in BRACKETS for c in text)]
    if len(bracketed) >= 2 and all(balance(text) == text for text in seen):
        yield "balanced"
    if len(words) > len(seen) and all(" ".join(text.split()) == text for text in seen):
        yield "single spaces"


def _exhausted(counts: Counter[str]) -> bool:
    """Whether a new item is unlikely: by Good and Turing, as likely as one seen only once."""
    once = sum(count == 1 for count in counts.values())
    return once <= 0.1 * counts.total() and counts.total() >= 2.5 * len(counts)


def _alphabet(text: str, prompt: _Prompt) -> str:
    if len(text) < 4:
        return ""
    letters = set(text)
    for members in _CLASSES:
        counts = Counter(c for c in text if c in members)
        closed = len(counts) <= 4 and counts.total() >= 10 and min(counts.values()) > 1
        # The first few of a class and none of the rest, as with hexadecimal digits.
        first = len(counts) >= 4 and set(counts) == set(members[: len(counts)])
        closed |= first and members != string.digits and counts.total() >= 3 * len(counts)
        if counts and not closed:
            letters.update(members)
    if letters & set(string.ascii_letters) and prompt.says(r"upper.?case|lower.?case|\bcase\b"):
        letters.update("" if prompt.says(r"only (of )?lower|lower.?case only") else _CLASSES[1])
    letters.update(re.findall(r"""(?<!\w)['"`]([^\w'"`])['"`](?!\w)""", prompt.text))
    return "".join(sorted(letters))


def _token_shape(seen: list[str]) -> str | None:
    """A regular expression, if the texts are the same run of numbers, words and separators."""
    rows = [TOKEN.findall(text) for text in seen]
    shapes = {tuple("0" if t.isdigit() else "a" if t.isalpha() else t for t in row) for row in rows}
    if len(shapes) > 1 or len(set(seen)) < 2 or set(*shapes) <= {"a", " "}:
        return None
    parts = []
    for kind, column in zip(*shapes, zip(*rows, strict=True), strict=True):
        widths = {len(token) for token in column}
        if kind == "0":
            padded = any(len(token) > 1 and token[0] == "0" for token in column)
            if len(widths) == 1 and min(widths) > 1 and len(rows[0]) > 1:
                parts.append(f"[0-9]{{{min(widths)}}}")
            elif set("".join(column)) <= set("01") and len("".join(column)) >= 8:
                parts.append("[01]+")
            else:
                parts.append("[0-9]+" if padded else "(0|[1-9][0-9]*)")
        elif kind == "a" and (len(set(column)) > 1 or len(seen) < 3):
            parts.append("[a-z]+" if "".join(column).islower() else "[A-Za-z]+")
        else:
            parts.append(re.escape(column[0]))
    return "".join(parts)


def _relations(names: list[str], examples: list[Arguments], says: _Says) -> list[str]:
    """The rules that tie one argument to another, such as "n is the length of xs"."""
    width = min(map(len, examples), default=0)
    if len(examples) < 2:
        return []
    columns = {name: [e[i] for e in examples] for i, name in enumerate(names[:width])}
    sizes = {n: [len(v) for v in c] for n, c in columns.items() if _all_of(c, _SIZED)}
    numbers = {name: column for name, column in columns.items() if _all_of(column, (int,))}
    rules, tied = [], set()
    for a, b in permutations(sizes, 2):
        if names.index(a) < names.index(b) and sizes[a] == sizes[b] and b not in tied:
            texts = isinstance(columns[a][0], str)
            if not texts or len(set(sizes[a])) > 1 or says(r"(same|equal).(length|size)"):
                rules.append(f"{b}: same length as {a}")
                tied.add(b)
        elif len(set(sizes[a])) > 1 and len(examples) > 2 and [n + 1 for n in sizes[a]] == sizes[b]:
            rules.append(f"{a}: length == length of {b} - 1")
    for name, column in numbers.items():
        # Of several lists that fit, the nearest one before the number is the likeliest.
        near = sorted(sizes, key=lambda other: (names.index(name) - names.index(other)) % width)
        bounds = [(fit, other) for other in near if (fit := _bound(column, sizes[other], says))]
        if bounds:
            bound, other = min(bounds, key=lambda found: found[0].startswith("<"))
            rules.append(f"{name}: {bound.format(other)}")
            if not bound.startswith("<"):
                tied.add(name)
    enough = len(examples) >= (2 if says(r"\brange\b|\bbetween\b") else 3)
    for a, b in permutations(numbers, 2):
        pairs = list(zip(numbers[a], numbers[b], strict=True))
        beside = len(numbers) == 2 or len(examples) >= 6 or abs(names.index(a) - names.index(b)) < 2
        ordered = all(x <= y for x, y in pairs) and any(x < y for x, y in pairs)
        if enough and beside and ordered and not tied & {a, b}:
            rules.append(f"{a}: <= {b}")
    return rules


def _bound(numbers: list[int], sizes: list[int], says: _Says) -> str | None:
    gaps = {size - number for number, size in zip(numbers, sizes, strict=True)}
    if gaps == {0}:
        return "length of {}"
    if gaps == {1} and (len(numbers) > 2 or len(set(sizes)) > 1):
        return "length of {} - 1"
    positional = says(r"index|indices|position|\b[kmn]\W?th\b|\b[kn]\b|column|rotat")
    if min(gaps) < 0 or min(numbers) < 0 or len(numbers) < (2 if positional else 5):
        return None
    from_zero = min(numbers) == 0 or says("index")
    return "< length of {}" if min(gaps) > 0 and from_zero else "<= length of {}"


def _all_of(values: list[Any], kinds: tuple[type, ...]) -> bool:
    return all(type(value) in kinds for value in values)


def promises_distinct(text: str) -> bool:
    """True of "the values are distinct", and not of "return the second largest distinct value"."""
    for part in re.split(r"[.;]\s|\n\s*\n|\n(?=[ \t*-]*(?:[A-Z\d]|\w+\[))", text):
        sentence = " ".join(re.sub(r"[`$*]", "", part).split())[:600]
        # After the verb that asks, only these words lead back to what is given.
        for pattern, leads in ((_DESCRIBED, "|in|from"), (_ASSERTED, "")):
            for found in pattern.finditer(sentence):
                before = sentence[: found.start()]
                _, *asked = _VERB.split(before)
                since = f"{asked[-1]} {found[0]}" if asked else "given"
                is_given = re.search(rf"(?i)\b(given|assum\w+|guaranteed{leads})\b", since)
                if is_given and not (_NOT_THE_INPUT.search(before) or _COUNTED.search(found[0])):
                    return True
    return False
