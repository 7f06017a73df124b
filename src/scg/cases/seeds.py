"""What a target's surroundings offer to start from: examples, constants and patterns."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from scg.cases.calls import Case
from scg.cases.live import LiveCode
from scg.cases.members import Member
from scg.cases.parts import scalars
from scg.cases.scalars import Vocabulary, as_text
from scg.errors import Unusable
from scg.inputs.constants import Constants, harvest
from scg.inputs.patterns import flags_of, spelled
from scg.records import Snapshot
from scg.repository import layout
from scg.values.parsing import parse_or_error
from scg.values.rng import Rng

Examples = dict[str, list[Case]]  # by the definition that each case ends in

_MANUAL = re.compile(r"(?i)(^|/)(readme[^/]*|metadata)$|(^|/)docs?/.*\.(md|rst|txt)$")
_MOST_TEXTS, _LONGEST_TEXT, _LONGEST_WORD = 12, 60_000, 40
_QUOTED_INPUT = re.compile(r"""(?<![\w'"])(['"])([^'"\n]{12,160})\1(?![\w'"])""")
_INFINITY = re.compile(r"(?i)\b(nan|inf|isnan|isinf|isfinite|is_nan|is_finite)\b")


def examples(code: LiveCode, target: Member) -> Examples:
    """The calls that the examples for the target make."""
    found: Examples = {}
    for text in example_texts(code, target):
        for name, cases in code.examples(target.definition.partition(":")[0], text).items():
            found.setdefault(name, []).extend(cases)
    return found


def example_texts(code: LiveCode, target: Member) -> list[str]:
    """The docstrings and the pages of the manual that have examples, and speak of the target."""
    module, _, qualname = target.definition.partition(":")
    names = {*qualname.split("."), *target.name.partition(":")[2].split(".")}
    mention = re.compile(rf"\b({'|'.join(map(re.escape, names))})\b")
    texts = [*_docstrings(code.snapshot, code.own_name(module)), *_manuals(code.snapshot)]
    texts = [(name, text) for name, text in texts if ">>>" in text or "```" in text or "::" in text]

    def distance(entry: tuple[str, str]) -> tuple[bool, bool, bool]:
        name, text = entry
        return name not in names, target.last_name not in text, not mention.search(text)

    # Its neighbours' examples may call it, and else they still show what its inputs look like.
    chosen = [entry for entry in sorted(texts, key=distance) if not all(distance(entry))]
    chosen = chosen or [entry for entry in texts if entry[0]]
    return [text[:_LONGEST_TEXT] for _, text in chosen[:_MOST_TEXTS]]


@lru_cache(64)
def _source(snapshot: Snapshot, module: str) -> str:
    file = layout.all_modules(snapshot).get(module, "")
    return Path(snapshot.folder, file).read_text(errors="replace") if file.endswith(".py") else ""


@lru_cache(64)
def _definitions(snapshot: Snapshot, module: str) -> list[tuple[str, Any]]:
    tree = parse_or_error(_source(snapshot, module))
    if isinstance(tree, SyntaxError):
        return []
    kinds = ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef
    top = [node for node in tree.body if isinstance(node, kinds)]
    inner = [n for node in top if isinstance(node, ast.ClassDef) for n in node.body]
    return [("<module>", tree), *((n.name, n) for n in (*top, *inner) if isinstance(n, kinds))]


def _docstrings(snapshot: Snapshot, module: str) -> Iterator[tuple[str, str]]:
    for each in dict.fromkeys([module, module.partition(".")[0]]):
        for name, node in _definitions(snapshot, each):
            yield name, ast.get_docstring(node) or ""


@lru_cache(8)
def _manuals(snapshot: Snapshot) -> list[tuple[str, str]]:
    files = sorted(filter(_MANUAL.search, layout.files(snapshot)), key=len)[:100]
    return [("", Path(snapshot.folder, file).read_text(errors="replace")) for file in files]


def vocabulary(
    versions: Sequence[LiveCode],
    target: Member,
    changed: Sequence[str],
    cases: Iterable[Case],
) -> Vocabulary:
    """`changed` names the definitions that differ between the versions."""
    owner = [target.owner] if target.kind in ("method", "property", "field", "factory") else []
    names = (*changed, target.name, *owner)
    each = [_asked(version, "constants", names) for version in versions]
    tables = [
        {tuple(row) for name in changed for row in _asked(version, "table", name)}
        for version in versions
    ]
    rows = sorted(tables[0] ^ tables[-1], key=repr)
    lone = [value for value in (*each[0], *each[-1]) if (value in each[0]) != (value in each[-1])]
    lone += [value for row in rows[:: 1 + len(rows) // 60] for value in row]
    values = list(dict.fromkeys((type(v), v) for found in (lone, *each) for v in found if v == v))
    texts = [as_text(value) for cls, value in values if cls in (str, bytes) and value]
    patterns = [value for cls, value in values if cls is tuple]
    patterns += [(text, flags) for text in texts if (flags := flags_of(text)) is not None]
    module = target.definition.partition(":")[0]
    own = [
        node
        for name, node in _definitions(versions[0].snapshot, module)
        if name == target.last_name
    ]
    said = "\n".join(ast.get_docstring(node) or "" for node in own)
    told = harvest([], said)
    # The literal parts of a regular expression or a message are what an input may contain.
    words = [word for text in texts for word in re.findall(r"\w+|\S", text[:200])]
    rng = Rng(target.name)
    constants = Constants(
        ints=[*(value for cls, value in values if cls is int), *told.ints],
        floats=[value for cls, value in values if cls is float and abs(value) < 1e300],
        strings=[
            t for t in dict.fromkeys([*texts, *told.strings, *words]) if len(t) < _LONGEST_WORD
        ],
        matches=(
            *(spelled(text, flags, rng) for text, flags in patterns[:8] for _ in range(2)),
            *(found[2] for found in islice(_QUOTED_INPUT.finditer(said), 8)),
        ),
    )
    related = {leaf: None for case in cases for _, leaf in scalars(case) if type(leaf) is str}
    sources = (_source(version.snapshot, version.own_name(module)) for version in versions)
    return Vocabulary(
        constants,
        patterns,
        [value for value in lone if type(value) is not tuple and value == value],
        [*related, *told.strings],
        any(map(_INFINITY.search, sources)),
    )


def _asked(code: LiveCode, *question: Any) -> list[Any]:
    try:
        return list(code.ask(*question))
    except Unusable:
        return []
