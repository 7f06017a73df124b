"""Arguments whose types come from Python's library, NumPy or pandas; functions; and files."""

import datetime
import re
from collections.abc import Callable
from typing import Any

from scg.cases import calls
from scg.cases.members import Hint
from scg.values.objects import ARRAY, Object
from scg.values.rng import Rng

Make = Callable[[Hint], Any]  # a new value of a plain type

COUNTING = -1  # in place of an arity: any, and each call shows how many came before it
_FUNCTIONS = {
    0: ["lambda: 0", "lambda: 0", "lambda: 1", "lambda: []", "iter(range(10**6)).__next__"],
    1: [
        *("lambda x: x", "lambda x: x", "lambda x: x % 2", "lambda x: x > 1", "lambda x: -x"),
        *("lambda x: x + x", "lambda x: x // 2", "lambda x: str(x)", "lambda x: len(str(x))"),
        *("lambda x: True", "lambda x: False", "lambda x: None", "lambda x: 1", "lambda x: [x, x]"),
        "lambda x: 6 // x",
    ],
    2: [
        *("lambda a, b: a + b", "lambda a, b: a + b", "lambda a, b: a - b", "lambda a, b: a * b"),
        *("lambda a, b: a < b", "lambda a, b: a == b", "lambda a, b: (a, b)", "lambda a, b: b"),
    ],
    COUNTING: ["(lambda seen: lambda *a, **k: seen.append((a, k)) or (a, k, len(seen)))([])"],
    None: ["lambda *args: args", "lambda *args, **kwargs: (args, kwargs)", "lambda *args: 1"],
}
_KINDS = {
    **{name: f"datetime.{name}" for name in ("date", "datetime", "time", "timedelta")},
    **{name: f"builtins.{name}" for name in ("range", "bytearray")},
    "Decimal": "decimal.Decimal",
    "Fraction": "fractions.Fraction",
    "UUID": "uuid.UUID",
    "ndarray": ARRAY,
    "path": calls.FILE,
    "Path": calls.CALL + "pathlib:Path",
    "timezone": calls.CALL + "datetime:timezone",
    "slice": calls.CALL + "builtins:slice",
    "Pattern": calls.CALL + "re:compile",
    "StringIO": calls.CALL + "io:StringIO",
    "BytesIO": calls.CALL + "io:BytesIO",
    "Series": calls.CALL + "pandas:Series",
    "DataFrame": calls.CALL + "pandas:DataFrame",
    "type": "builtins.type",
}
_WORDS = {kind: word for word, kind in _KINDS.items()} | {calls.FOLDER: "path"}
_SECONDS = (1, 60, 3600, 86400, 7 * 86400, 30 * 86400, 365 * 86400)
_PATTERNS = (r"\d+", r"\w+", r"\s", "a", "[,;]", r"(\w)(\d)?", "^$")
_FILE_NAMES = ("a.txt", "data.csv", "b.json", "c.py", "D.TXT", ".hidden", "no suffix", "e.tar.gz")


def word_for(value: Object) -> str | None:
    return _WORDS.get(value.kind)


def function(count: int | None, rng: Rng) -> Object:
    """One that takes `count` arguments."""
    if count is None:
        count = rng.pick((1, 1, 1, 2, 0, None))
    return Object(calls.LAMBDA, rng.pick(_FUNCTIONS.get(count, _FUNCTIONS[None])))


def arity(value: Object) -> int | None:
    return next((count for count, texts in _FUNCTIONS.items() if value.state in texts), None)


def value_of(hint: Hint, rng: Rng, make: Make, words: list[str]) -> Object:
    """`words` are the code's own texts, for the names of columns and files."""
    word = hint[0]
    if word == "path":
        return _path(rng, make, words)
    return Object(_KINDS[word], _state(hint, rng, make, words))


def _state(hint: Hint, rng: Rng, make: Make, words: list[str]) -> Any:
    number = rng.pick((0, 1, -1, rng.between(-9, 9), rng.between(-999, 9999)))
    match hint[0]:
        case "date":
            return _moment(rng).date().isoformat()
        case "datetime":
            return _moment(rng).isoformat()
        case "time":
            return _moment(rng).timetz().isoformat()
        case "timedelta":
            return _span(rng)
        case "timezone":
            return {0: Object(_KINDS["timedelta"], (0, rng.pick((0, 3600, -12600, 20700)), 0))}
        case "Decimal":
            return rng.pick((str(number), f"{number}.{rng.pick(('5', '50', '005', '25', '999'))}"))
        case "Fraction":
            return f"{number}/{rng.between(1, 12)}"
        case "UUID":
            return "".join(rng.pick("0123456789abcdef") for _ in range(32))
        case "range":
            return rng.between(-2, 3), rng.between(-3, 9), rng.pick((1, 1, 1, 2, -1, -2))
        case "slice":
            ends = [rng.pick((None, rng.between(-5, 6))) for _ in range(2)]
            return dict(enumerate([*ends, rng.pick((None, None, 2, -1, -2))]))
        case "type":
            return rng.pick(("int", "str", "list", "tuple", "dict", "float", "set"))
        case "bytearray":
            return make(("bytes",))
        case "Pattern":
            return {0: rng.pick(_PATTERNS)}
        case "Path":
            return {0: _path(rng, make, words)}
        case "StringIO":
            return {0: _text(rng, make, words)}
        case "BytesIO":
            return {0: make(("bytes",))}
        case "Series":
            return {0: _column(rng.between(1, 6), rng, make)}
        case "DataFrame":
            names = [word for word in words if word.isidentifier()][:6] or ["a", "b"]
            rows = rng.between(1, 6)
            return {0: {name: _column(rows, rng, make) for name in names}}
    width = rng.between(1, 4)
    rows_ = [[make(hint[1]) for _ in range(width)] for _ in range(rng.between(1, 4))]
    return (rows_ if rng.chance(0.4) else [item for row in rows_ for item in row],)


def _column(rows: int, rng: Rng, make: Make) -> list[Any]:
    kind = rng.pick(("int", "int", "float", "float", "str"))
    few = [make((kind,)) for _ in range(rows)]
    if kind == "float" and rng.chance(0.3):
        few[0] = float("nan")  # a missing value
    return [rng.pick(few) for _ in range(rows)]


def _moment(rng: Rng) -> datetime.datetime:
    """Often the end of a month, a day or a second, in a year that calendar rules turn on."""
    year = rng.pick(
        (rng.between(1990, 2040), 2020, 2024, rng.pick((2, 999, 1900, 1970, 2000, 2100)))
    )
    moment = datetime.datetime(year, rng.pick((1, 3, rng.between(1, 12))), 1)
    moment += datetime.timedelta(
        days=rng.pick((0, -1, -2, 3, rng.below(31))),
        seconds=rng.pick((0, 43200, 86399, 60 * rng.below(1440), rng.below(86400))),
        microseconds=rng.pick((0, 0, 0, 1000, 500_000, 999_999, rng.below(10**6))),
    )
    if rng.chance(0.8):
        return moment
    offset = datetime.timedelta(minutes=rng.pick((0, 0, 60, -210, 345, -30)))
    return moment.replace(tzinfo=datetime.timezone(offset))


def _span(rng: Rng) -> tuple[int, int, int]:
    """Near a whole or a half number of some unit."""
    seconds = rng.pick(_SECONDS) * rng.pick((0, 1, 1, 1.5, 2, rng.below(13), rng.below(400)))
    seconds += rng.pick((0, 0, 0, 1, -1, 0.5, 1e-6, 1e-3, rng.below(rng.pick(_SECONDS))))
    span = datetime.timedelta(seconds=seconds * rng.pick((1, 1, 1, -1)))
    return span.days, span.seconds, span.microseconds


def _text(rng: Rng, make: Make, words: list[str]) -> str:
    """A few lines: free text, a table, settings, or JSON."""
    names = [word for word in words if word.isidentifier()][:5] or ["a", "b"]

    def cell() -> Any:
        return make(rng.pick((("int",), ("int",), ("str",))))

    match rng.below(6):
        case 0:
            rows = ([cell() for _ in names] for _ in range(rng.below(4)))
            lines = [",".join(map(str, row)) for row in (names, *rows)]
        case 1:
            lines = [f"{name}{rng.pick(('=', ' = ', ': '))}{cell()}" for name in names]
        case 2:
            lines = ["{" + ", ".join(f'"{name}": {make(("int",))}' for name in names) + "}"]
        case 3:
            lines = [str(make(("int",))) for _ in range(rng.below(5))]
        case _:
            lines = [rng.pick(("", *[make(("str",))] * 4)) for _ in range(rng.below(5))]
    return "\n".join(lines) + rng.pick(("\n", "\n", ""))


def _path(rng: Rng, make: Make, words: list[str]) -> Object:
    suffixes = [f"f{word}" for word in words if re.fullmatch(r"\.\w{1,5}", word)]

    def file() -> Object:
        name = rng.pick((*_FILE_NAMES, *suffixes, *suffixes))
        return Object(calls.FILE, {"name": name, "text": _text(rng, make, words)})

    if rng.chance(0.75):
        return file()
    return Object(calls.FOLDER, {"files": [file() for _ in range(rng.below(4))]})
