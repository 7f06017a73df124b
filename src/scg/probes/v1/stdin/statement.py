"""The bounds that a statement gives, such as "1 ≤ l ≤ r ≤ n", and which fields they are about."""

import ast
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from scg.errors import Unusable
from scg.probes.v1.stdin.terms import Term, field, fields_of, renamed, value
from scg.source.functions import parse

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?m)^[ \t]*[-*] ", ""),
        (r"\\leq?(slant)?|[≤≦⩽]", "<="),
        (r"\\lt\b", "<"),
        (r"\\(cdot|times)(?!s)|[·\u00d7⋅]", "*"),
        (r"[\u2212\u2013]", "-"),
        (r"\\(min|max)", r"\1"),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"(\1)/(\2)"),
        (r"(?<=\d)(\\,|[ ,\u2009\u202f])(?=000)", ""),
        (r"_\s*(\{[^{}]*\}|\w+)(, ?j\b)?", "_"),
        (r"\$|\\[,;!]|\\left|\\right|\\(math|text)[a-z]*", ""),
        (r"[\u2009\u00a0]", " "),
        (r"\{", "("),
        (r"\}", ")"),
        (r"(?<=\d)(?=[a-zA-Z]\b)|(?<=\b[a-zA-Z])(?=\([a-zA-Z] ?[-+])", "*"),
        (r"\|\s*([A-Za-z]+_?)\s*\|", r"\1Length"),
    )
]
_GROUP = r"\([^()<]*(?:\([^()<]*\)[^()<]*)*\)"
_ATOM = rf"(?:(?:min|max)?{_GROUP}|\d+|[A-Za-z]\w*)"
_TERM = rf"(?:- ?)?{_ATOM}(?: ?[-+*/^] ?{_ATOM})*"
_TERMS = rf"{_TERM}(?: ?, ?{_TERM})*"
_CHAIN = re.compile(rf"(?<![\w^]){_TERMS}(?: *<=? *{_TERMS})+")
_START = re.compile(r"(?im)^\W*(inputs?|constraints|входные данные)( format)?\W*$")
_END = re.compile(r"(?im)^\W*(outputs?|выходные данные|examples?|sample.*)( format)?\W*$")
# "The second largest distinct value" promises nothing: outside the input, more is needed.
_DISTINCT = (
    r"distinct|different|unique|permutation|\\neq?\b|≠|!=|exactly once"
    r"|\bno two\b|\b(no|not)\b[^.]{0,40}(same|coincid)"
)
_ALL_DISTINCT = r"\b(are|pairwise) (all )?(distinct|different)|permutation of"
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_LONGEST = 20_000


class Stated(NamedTuple):
    """Inclusive bounds on a field. They are terms over the other fields."""

    lows: tuple[Term, ...] = ()
    highs: tuple[Term, ...] = ()


class Seen(NamedTuple):
    """What the examples show of a field: its values, or a word's lengths."""

    key: int
    low: int
    high: int
    many: bool
    is_word: bool


class Statement:
    def __init__(self, prompt: str) -> None:
        self.whole = prompt
        sections = []
        for start in _START.finditer(prompt):
            ends = (
                found.start() for r in (_START, _END) if (found := r.search(prompt, start.end()))
            )
            sections.append((start[1].lower(), prompt[start.end() : min(ends, default=None)]))
        limits = [text for name, text in sections if name == "constraints"][:1]
        inputs = [text for name, text in sections if name != "constraints"][:1] or [prompt]
        self.about_input = "\n".join([*inputs, *limits])[:_LONGEST]
        text = self.about_input
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
        self.promises_distinct = self.says(_DISTINCT) or self.says(_ALL_DISTINCT, anywhere=True)
        self._bounds: dict[str, Stated] = {}
        for low, strict, high in _inequalities(text):
            self._note(low, strict, high)
        named = [name for name in self._bounds if name not in ("i", "j")]  # these are positions
        self._names = sorted(named, key=lambda name: _first_mention(name, text))

    def says(self, pattern: str, *, anywhere: bool = False) -> bool:
        text = self.whole if anywhere else self.about_input
        return re.search(pattern, text, re.IGNORECASE) is not None

    def _note(self, low: Term, strict: int, high: Term) -> None:
        if isinstance(high, tuple) and high[0] == "field":
            known = self._bounds.get(high[1], Stated())
            self._bounds[high[1]] = known._replace(lows=(*known.lows, ("+", low, strict)))
        if isinstance(low, tuple) and low[0] == "field":
            known = self._bounds.get(low[1], Stated())
            self._bounds[low[1]] = known._replace(highs=(*known.highs, ("-", high, strict)))

    def bounds(self, seen: Sequence[Seen]) -> tuple[float, dict[int, Stated]]:
        """Line the names up with the fields, both in order, so that the examples keep them.

        Returns how well they line up, and the bounds by field. Keeps those, and the names.
        """
        best: list[list[tuple[float, tuple[tuple[str, int], ...]]]] = [
            [(0.0, ())] * (len(seen) + 1) for _ in range(len(self._names) + 1)
        ]
        for i, name in enumerate(self._names):
            for j, one in enumerate(seen):
                merit, pairs = best[i][j]
                matched = (merit + self._merit(name, one), (*pairs, (name, one.key)))
                best[i + 1][j + 1] = max(
                    best[i + 1][j], best[i][j + 1], matched, key=lambda b: b[0]
                )
        keys = dict(best[-1][-1][1])

        def placed(terms: tuple[Term, ...]) -> tuple[Term, ...]:
            return tuple(renamed(term, keys) for term in terms if fields_of(term) <= keys.keys())

        stated = {key: Stated(*map(placed, self._bounds[name])) for name, key in keys.items()}
        self.names, self.stated = {key: name for name, key in keys.items()}, stated
        return best[-1][-1][0], stated

    def _merit(self, name: str, seen: Seen) -> float:
        lows, highs = (
            [value(t, {}) for t in side if not fields_of(t)] for side in self._bounds[name]
        )
        if any(low > seen.low for low in lows) or any(high < seen.high for high in highs):
            return -1.0
        if seen.is_word != name.endswith("Length"):
            return -1.0 if seen.is_word else 0.1
        return 1.0 if ("_" in name) == seen.many else 0.7 if seen.many else 0.3


def _first_mention(name: str, text: str) -> int:
    bare = name.removesuffix("Length")
    # "a" is also an article.
    word = r"(?! (?!and\b)[a-z]{2})" if bare in ("a", "A") else ""
    found = re.search(rf"(?<![\w'-]){re.escape(bare)}(Length)?\b{word}", text)
    return found.start() if found else len(text)


def _inequalities(text: str) -> Iterator[tuple[Term, int, Term]]:
    """Each (low, 1 if strict, high) that a chain implies."""
    for match in _CHAIN.finditer(text):
        parts = re.split(r" *(<=?) *", match[0])
        chain: list[tuple[list[Term], int]] = []
        chains = [chain]
        for sign, part in zip(["<=", *parts[1::2]], parts[::2], strict=True):
            terms = _terms(part)
            is_list = len(chain) < 2 and all(
                isinstance(t, tuple) and t[0] == "field" for t in terms
            )
            if len(terms) > 1 and not is_list:  # the comma ends one chain and starts the next
                chain.append((terms[:1], sign == "<"))
                chains.append(chain := [(terms[1:], 0)])
            else:
                chain.append((terms, sign == "<"))
        for links in chains:
            for start, (lows, _) in enumerate(links):
                gap = 0
                for _, (highs, strict) in pairwise(links[start:]):
                    gap += strict
                    yield from ((low, gap, high) for low in lows for high in highs)


def _terms(text: str) -> list[Term]:
    try:
        match parse(f"[{text.replace('^', '**')}]").body:
            case [ast.Expr(value=ast.List(elts=nodes))]:
                return [_term(node) for node in nodes]
    except (Unusable, ValueError):
        pass  # prose that looked like a formula
    return []


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Constant(value=int(number)):
            return number
        case ast.Name(id=name):
            return field(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return ("-", 0, _term(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _SIGNS:
            return (_SIGNS[type(op)], _term(left), _term(right))
        case ast.Call(func=ast.Name(id="min" | "max" as name), args=[left, right]):
            return (name, _term(left), _term(right))
    raise ValueError("not a bound")
