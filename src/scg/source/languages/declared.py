"""The types that a signature declares, and which values they can hold."""

import math
import re
import struct
from typing import Any, NamedTuple


class Type(NamedTuple):
    kind: str  # a key of `_ANNOTATIONS` or `_CONTAINERS`, or "other" for one that scg cannot fill
    parts: tuple["Type", ...] = ()
    bits: int = 0  # of a number; 0 if it has no limit
    signed: bool = True
    nullable: bool = False
    optional: bool = False  # nullable through a wrapper


class Unfit(Exception):
    """A type cannot hold a value. The message says what the value is."""


class OutOfRange(Unfit):
    """The value is of the right kind."""


ANY = Type("any", nullable=True)
_ANNOTATIONS = {"int": "int", "float": "float", "bool": "bool", "str": "str", "char": "str"}
_ANNOTATIONS |= {"number": "int | float", "void": "None", "any": ""}
_CONTAINERS = {
    "list": "vector list deque array span List ArrayList LinkedList Collection Iterable Deque",
    "set": "set unordered_set Set HashSet TreeSet LinkedHashSet SortedSet",
    "dict": "map unordered_map Map HashMap TreeMap LinkedHashMap SortedMap",
    "tuple": "pair tuple Entry",
    "optional": "optional Optional",
}
_CONTAINER = {name: kind for kind, names in _CONTAINERS.items() for name in names.split()}
_SCALARS = {
    name: scalar
    for names, scalar in {
        "byte Byte int8_t": Type("int", bits=8),
        "short Short int16_t": Type("int", bits=16),
        "int Integer int32_t": Type("int", bits=32),
        "long Long int64_t ptrdiff_t ssize_t": Type("int", bits=64),
        "uint8_t": Type("int", bits=8, signed=False),
        "uint16_t": Type("int", bits=16, signed=False),
        "uint32_t": Type("int", bits=32, signed=False),
        "size_t uint64_t": Type("int", bits=64, signed=False),
        "BigInteger": Type("int"),
        "float Float": Type("float", bits=32),
        "double Double": Type("float", bits=64),
        "Number": Type("number"),
        "bool boolean Boolean": Type("bool"),
        "char Character": Type("char"),
        "string string_view String CharSequence": Type("str"),
        "void": Type("void", nullable=True),
        "Object auto ?": ANY,
    }.items()
    for name in names.split()
}
_NOISE = re.compile(r"\b(const|final|signed)\b|&|\bstd::|\b\w+\.(?=\w)|(?<=\?) *extends\b")
# What a language's own values hold where nothing is declared.
_WIDEST_INTEGER = {"javascript": 2**53}
# Beyond these a character is several items of a string, so lengths and positions differ.
_LAST_CHARACTER = {"cpp": "\x7f", "java": "\uffff", "javascript": "\uffff"}
_LARGEST_FLOAT32 = 3.4e38
_DEEPEST = 20


def is_type_name(name: str) -> bool:
    return name in _CONTAINER or name in _SCALARS or name == "unsigned"


def parse_type(text: str | None, language: str) -> Type:
    if text is None:
        return ANY
    if sum(map(text.count, ("<", "[", "..."))) > _DEEPEST:
        return Type("other")
    text = _NOISE.sub(" ", text).strip()
    nullable = language == "java" and (text[:1].isupper() or text.endswith("]"))
    if array := re.fullmatch(r"(.+?)\s*(\[ *\]|\.\.\.)", text):
        item = parse_type(array[1], language)
        return Type("list", (item,), nullable=True) if language == "java" else Type("other")
    name, _, inner = (part.strip() for part in text.partition("<"))
    if kind := _CONTAINER.get(name):
        parts = tuple(parse_type(part, language) for part in _split(inner.removesuffix(">")))
        if kind == "optional":
            return (parts or (ANY,))[0]._replace(nullable=True, optional=True)
        count = {"dict": 2, "tuple": len(parts)}.get(kind, 1)
        return Type(kind, (*parts, ANY, ANY)[:count], nullable=nullable)
    words = [word for word in name.split() if word != "unsigned"] or ["int"]
    scalar = _SCALARS.get("double" if "double" in words else words[0])
    if scalar is None or "*" in text:
        return Type("other")
    signed = scalar.signed and "unsigned" not in name
    return scalar._replace(signed=signed, nullable=nullable or scalar.nullable)


def _split(text: str) -> list[str]:
    parts, depth = [""], 0
    for character in text:
        depth += (character == "<") - (character == ">")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part for part in parts if part.strip()]


def is_known(declared: Type) -> bool:
    return declared.kind != "other" and all(map(is_known, declared.parts))


def has_float32(declared: Type) -> bool:
    return (declared.kind, declared.bits) == ("float", 32) or any(map(has_float32, declared.parts))


def annotation(declared: Type) -> str | None:
    """The nearest Python type, as source."""
    if declared.kind not in _CONTAINERS:
        return _ANNOTATIONS.get(declared.kind) or None
    parts = [annotation(part) or "" for part in declared.parts]
    return f"{declared.kind}[{', '.join(parts)}]" if all(parts) else declared.kind


def fit(value: Any, declared: Type, language: str, *, exact: bool = False) -> Any:
    """The value as that language has it. With `exact`, a `float` may not round it."""
    kind, given = declared.kind, type(value)
    if value is None:
        if declared.nullable:
            return None
    elif given in (int, float, bool):
        return _number(value, declared, language, exact)
    elif given is str and (kind in ("str", "any") or (kind == "char" and len(value) == 1)):
        last = _LAST_CHARACTER.get(language, "\U0010ffff")
        if not value.isascii() and any(c > last or "\ud800" <= c <= "\udfff" for c in value):
            raise OutOfRange("a character that takes several places in a string")
        return value
    elif given in (list, tuple) and kind == "tuple" and len(value) == len(declared.parts):
        return [
            fit(v, t, language, exact=exact) for v, t in zip(value, declared.parts, strict=True)
        ]
    elif given in (list, tuple) and kind in ("list", "any"):
        return [fit(item, (*declared.parts, ANY)[0], language, exact=exact) for item in value]
    elif given in (set, frozenset) and kind in ("set", "any") and language != "perl":
        return {hashable(fit(v, (*declared.parts, ANY)[0], language, exact=exact)) for v in value}
    elif given is dict and kind in ("dict", "any"):
        keys, items = declared.parts or (ANY, ANY)
        fitted = {
            _key(fit(key, keys, language, exact=exact), language): fit(
                item, items, language, exact=exact
            )
            for key, item in value.items()
        }
        if len(fitted) == len(value):
            return fitted
    raise Unfit("None" if value is None else f"a value of type {given.__name__}")


def _number(value: float, declared: Type, language: str, exact: bool) -> Any:
    kind, is_bool = declared.kind, type(value) is bool
    whole = not isinstance(value, float) or value.is_integer()
    if kind == "bool" and value in (0, 1):
        return bool(value)
    if kind == "int" and whole:
        size = 2**declared.bits
        low = -size // 2 if declared.signed else 0
        if declared.bits and not low <= value < low + size:
            raise OutOfRange(f"an integer that does not fit in {declared.bits} bits")
        return int(value)
    if kind == "float" and not is_bool:
        if isinstance(value, int) and abs(value) > 2**53:
            raise OutOfRange("an integer that a float would round")
        if declared.bits == 32 and math.isfinite(value) and _rounds(value, exact):
            raise OutOfRange("a number that `float` would round")
        return float(value)
    if kind == "any" or (kind == "number" and not is_bool):
        if isinstance(value, int) and abs(value) >= _WIDEST_INTEGER.get(language, 2**63):
            raise OutOfRange("an integer beyond the language's own")
        return value
    raise Unfit(f"a value of type {type(value).__name__}")


def _rounds(value: float, exact: bool) -> bool:
    if abs(value) > _LARGEST_FLOAT32:
        return True
    return exact and struct.unpack("f", struct.pack("f", value))[0] != value


def _key(key: Any, language: str) -> Any:
    if language not in ("javascript", "perl"):
        return hashable(key)
    if type(key) not in (str, int):
        raise Unfit(f"a key of type {type(key).__name__}")
    return str(key)


def hashable(value: Any) -> Any:
    if isinstance(value, dict | set):
        raise Unfit("a set or a map as a key")
    return tuple(map(hashable, value)) if isinstance(value, list) else value
