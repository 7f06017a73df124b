"""The manual's pages, and the examples in them.

Every `sh`, `console`, `python` and `pycon` block is run, unless the line above it says otherwise:

    <!-- not run: REASON -->        never executed, but its `scg` commands must parse
    <!-- file: NAME -->             written to that file, for the examples that follow
    <!-- numbers vary: REASON -->   run, and any number matches any other in its output

A `console` block shows what each `$ command` prints, with `...` for any text. A command must exit
with 0, or as a closing comment such as `# exits 1` says.
"""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL, PYTHON = ("sh", "console"), ("python", "pycon")
DATA = ("csv", "json", "text", "toml", "yaml")

_MARKER = re.compile(r"<!-- (not run|file|numbers vary): (\S.*?) -->\s*", re.DOTALL)
_NUMBER = r"\d+(?:[.,]\d+)*"
_SEPARATORS = {"|", "||", "&", "&&", ";", "(", ")"}
_COMMAND_LIKE = re.compile(r"^\s*(\$ |>>> |scg [a-z]+ )", re.MULTILINE)


class Command(NamedTuple):
    line: str
    status: int = 0
    shown: str = ""


class Block(NamedTuple):
    place: str
    language: str
    text: str
    marker: str | None = None
    detail: str = ""  # the marker's reason or file name

    @property
    def commands(self) -> list[Command]:
        text = self.text.replace("\\\n", " ")
        if self.language == "console":
            before, *parts = re.split(r"(?m)^\$ ", text)
            assert not before.strip(), f"{self.place}: a console block begins with `$ command`"
            pairs = [part.partition("\n")[::2] for part in parts]
        elif self.language == "sh":
            pairs = [(line, "") for line in text.splitlines() if words(line)]
        else:  # such as the steps of a CI job
            pairs = [(line, "") for line in re.findall(r"(?m)\brun: (scg .*)", text)]
        return [Command(line.strip(), _status(line), shown) for line, shown in pairs]


def _status(line: str) -> int:
    stated = re.search(r"#.*\bexits (\d+)", line)
    return int(stated[1]) if stated else 0


def tokens(text: str) -> list:
    return MarkdownIt("commonmark").enable("table").parse(text)


def blocks(text: str, name: str) -> list[Block]:
    found, every = [], tokens(text)
    for before, token in zip([None, *every], every, strict=False):
        if token.type not in ("fence", "code_block"):
            continue
        block = Block(f"{name}:{token.map[0] + 1}", token.info.strip(), token.content)
        if before and before.type == "html_block" and before.content.startswith("<!--"):
            marker = _MARKER.fullmatch(before.content)
            assert marker, f"{block.place}: unknown marker.\n{__doc__}"
            block = block._replace(marker=marker[1], detail=marker[2])
        if block.marker in (None, "numbers vary") and block.language not in SHELL + PYTHON:
            assert block.language in DATA, f"{block.place}: name a known language.\n{__doc__}"
            commands = block.commands or _COMMAND_LIKE.search(block.text)
            assert not commands, f"{block.place}: commands in a block that never runs.\n{__doc__}"
        found.append(block)
    return found


def words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)


def programs(line: str) -> list[list[str]]:
    """The arguments of each program on a shell line, without assignments and redirections."""
    found: list[list[str]] = [[]]
    rest = iter(words(re.sub(r"\b\d>", ">", line)))
    for word in rest:
        if word in _SEPARATORS:
            found.append([])
        elif word and set(word) <= set("<>&"):
            next(rest)
        elif found[-1] or not re.match(r"\w+=", word):
            found[-1].append(word)
    return [arguments for arguments in found if arguments]


def matches(shown: str, printed: str, *, any_numbers: bool = False) -> bool:
    """White space is ignored, since a page wraps lines where a terminal would not."""

    def plain(text: str) -> str:
        return "".join((re.sub(_NUMBER, "0", text) if any_numbers else text).split())

    pattern = ".*".join(re.escape(plain(part)) for part in shown.split("..."))
    return re.fullmatch(pattern, plain(printed)) is not None
