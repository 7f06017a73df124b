"""The functions that source defines, with their signatures."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scg.source.languages.lexer import CLOSING, Token, lex, partners
from scg.source.languages.names import plain_name

_MODIFIERS = re.compile(
    r"\s*(?:(?:public|private|protected|static|inline|constexpr|final|synchronized|virtual|extern"
    r"|template)\b\s*|<[^<>]*(?:<[^<>]*>[^<>]*)*>\s*|\[\[\w+\]\]\s*)*"
)
_TYPE = re.compile(r"(?!(?:return|new|else|throw)\b)[\w:.<>,\[\]&*? ]+")
_PARAMETER = re.compile(r"([\w:.<>,\[\]&*? ]*[ >&*\].])([^\W\d]\w*)((?: *\[ *\w* *\])*)")
_PERL_ARGUMENTS = re.compile(
    r"\s*my\s*(?:\(([^()]*)\)\s*=\s*@_|(\$\w+)\s*=\s*(?:shift(?: *\(?@?_?\)?)?|\$_\[\d+\]))\s*;"
)
_LONGEST_HEAD = 40  # tokens between the parameters and the body

# A parameter's name, its type if the language states one, and whether a call may leave it out.
Declared = tuple[str, str | None, bool]


class Definition(NamedTuple):
    name: str
    parameters: tuple[Declared, ...] | None  # None: the source does not show them
    returns: str | None
    owner: str
    start: int  # offsets: of the signature, of the body's first character, and after the body
    body: int
    end: int
    closed: bool


def definitions(source: str, language: str) -> list[Definition]:
    """Functions at the top level, and methods of the classes there."""
    return list(_Finder(source, language).find())


def locate(source: str, language: str, name: str | None) -> Definition | None:
    """The function of that name, in snake case or camel case; with no name, the last but `main`."""
    found = definitions(source, language)
    if name is None:
        return next((d for d in reversed(found) if not re.match("main$|test", d.name)), None)
    alike = [each for each in found if plain_name(each.name) == plain_name(name)]
    return min(alike, key=lambda each: each.name != name, default=None)


class _Finder:
    def __init__(self, source: str, language: str) -> None:
        self.source, self.language = source, language
        self.tokens = lex(source, language)
        self.partner = partners(self.tokens)
        self.last = len(self.tokens) - 1

    def text(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index <= self.last else ""

    def find(self) -> Iterator[Definition]:
        read = {"javascript": self._javascript, "perl": self._perl}.get(self.language, self._typed)
        owners: list[tuple[str, int]] = []  # each with the index of its closing brace
        index = first = 0
        while index < self.last:
            token = self.tokens[index]
            while owners and owners[-1][1] <= index:
                owners.pop()
            if found := read(first, index):
                definition, index = found
                yield definition._replace(owner=owners[-1][0] if owners else "")
            elif token.text == "{" and (owner := self._class(first, index)):
                owners.append((owner, self.partner[index]))
            elif token.text in CLOSING:
                index = self.partner[index]
            ends = self.text(index) in (";", "{", "}", ":") or token.kind == "other"
            index += 1
            first = index if ends or found else first

    def _class(self, first: int, brace: int) -> str | None:
        if self.language not in ("cpp", "java"):
            return None
        words = [token.text for token in self.tokens[first:brace]]
        at = next((i for i, word in enumerate(words[:-1]) if word in ("class", "struct")), None)
        return None if at is None else words[at + 1]

    def _made(
        self,
        name: str,
        parameters: tuple[Declared, ...] | None,
        returns: str | None,
        first: int,
        brace: int,
    ) -> tuple[Definition, int]:
        close = self.partner.get(brace, brace)
        start, body, end = self.tokens[first].start, self.tokens[brace].end, self.tokens[close].end
        return Definition(name, parameters, returns, "", start, body, end, close < self.last), close

    def _typed(self, first: int, index: int) -> tuple[Definition, int] | None:
        if self.text(index) != "(" or index - first < 2 or self.tokens[index - 1].kind != "name":
            return None
        close = brace = self.partner[index]
        while (brace := brace + 1) < min(self.last, close + _LONGEST_HEAD):
            if self.text(brace) in ("{", ";", "=", "(", "}"):
                break
        if self.text(brace) != "{":
            return None
        tail = self._joined(self.tokens[close + 1 : brace])
        head = self._joined(self.tokens[first : index - 1])
        returns = tail.partition("->")[2].strip() or _MODIFIERS.sub("", head, count=1)
        if not _TYPE.fullmatch(returns) or not re.match("$|const|noexcept|throws|->|overr", tail):
            return None
        parameters = []
        for piece in self._pieces(index):
            text, _, default = self._joined(piece).partition("=")
            if parts := _PARAMETER.fullmatch(text.strip()):
                parameters.append((parts[2], parts[1].strip() + parts[3].strip(), bool(default)))
            elif text != "void":
                return None
        return self._made(self.text(index - 1), tuple(parameters), returns, first, brace)

    def _javascript(self, first: int, index: int) -> tuple[Definition, int] | None:
        if self.tokens[index + 1].kind != "name":
            return None
        if self.text(index) == "function":
            at = index + 2
        elif self.text(index) in ("const", "let", "var") and self.text(index + 2) == "=":
            at = index + 3
            if self.text(at) == "function":
                at += 1 if self.text(at + 1) == "(" else 2
        else:
            return None
        if self.text(at) == "(":
            after, parameters = self.partner[at] + 1, self._names(at)
        else:
            after, parameters = at + 1, ((self.text(at), None, False),)
        is_arrow = "function" not in (self.text(index), self.text(index + 3))
        if self.text(after) != ("=>" if is_arrow else "{"):
            return None
        brace = after + 1 if is_arrow and self.text(after + 1) == "{" else after
        return self._made(self.text(index + 1), parameters, None, index, brace)

    def _perl(self, first: int, index: int) -> tuple[Definition, int] | None:
        if self.text(index) != "sub" or self.tokens[index + 1].kind != "name":
            return None
        signed = self.text(index + 2) == "("
        brace = self.partner[index + 2] + 1 if signed else index + 2
        if self.text(brace) != "{":
            return None
        names, at = [], self.tokens[brace].end
        while unpacking := _PERL_ARGUMENTS.match(self.source, at):
            names += re.findall(r"[$@%]\w+", unpacking[1] or unpacking[2] or "")
            at = unpacking.end()
        parameters = self._names(index + 2) if signed else None
        if names and all(name.startswith("$") for name in names):
            parameters = tuple((name[1:], None, False) for name in names)
        return self._made(self.text(index + 1), parameters, None, index, brace)

    def _names(self, bracket: int) -> tuple[Declared, ...] | None:
        pieces = self._pieces(bracket)
        if any(piece[0].kind != "name" or piece[0].text[0] in "@%" for piece in pieces):
            return None
        return tuple((piece[0].text.lstrip("$"), None, len(piece) > 1) for piece in pieces)

    def _pieces(self, bracket: int) -> list[list[Token]]:
        pieces: list[list[Token]] = [[]]
        depth = 0
        for token in self.tokens[bracket + 1 : self.partner[bracket]]:
            depth += (token.text in ("<", *CLOSING)) - (token.text in (">", ")", "]", "}"))
            if token.text == "," and not depth:
                pieces.append([])
            elif token.kind != "other":
                pieces[-1].append(token)
        return [piece for piece in pieces if piece]

    @staticmethod
    def _joined(tokens: list[Token]) -> str:
        """With one space wherever the source has any."""
        return "".join(
            f" {token.text}" if i and tokens[i - 1].end < token.start else token.text
            for i, token in enumerate(tokens)
        )
