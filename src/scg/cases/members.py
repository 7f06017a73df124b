"""What inspection finds out about live code, in the plain form in which it leaves the sandbox.

A hint is a type, as a tuple of a word and its parts:

    ("any",)                    nothing is known
    ("int",), ("date",), ...    a scalar, or a type from a library
    ("list", item)              also "set", "frozenset", "tuple" and "iterator"
    ("dict", key, value)
    ("row", hint, ...)          a tuple with one hint for each position
    ("record", {key: hint})     a dict with these keys
    ("union", hint, ...)
    ("one of", value, ...)      only these values
    ("like", value)             this value, and others of its type
    ("callable", arity)         None if the arity is unknown
    ("class", name)             an instance; the name is "module:qualname"
    ("guess", hint)             suggested by a name or a use, and perhaps wrong
"""

from __future__ import annotations

from typing import Any, NamedTuple

Hint = tuple[Any, ...]
ANY: Hint = ("any",)


class Parameter(NamedTuple):
    name: str
    kind: str  # the name of its `inspect.Parameter.kind`
    key: int | str  # where it stands in a call's state
    optional: bool
    hint: Hint = ANY
    default: tuple[Any, ...] = ()  # its one default value, if that can be written down


class Member(NamedTuple):
    """Something that a module or a class offers under a name."""

    name: str  # "module:qualname"
    # function, class, constant or module; in a class also factory, method, property or field
    kind: str
    definition: str  # "module:qualname" where it is defined; `name` if that is not known
    parameters: tuple[Parameter, ...] | None = None  # less `self`; None if they are not known
    settable: bool = False

    @property
    def last_name(self) -> str:
        return self.name.replace(":", ".").rpartition(".")[2]

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @classmethod
    def read(cls, fields: tuple[Any, ...]) -> Member:
        member = cls(*fields)
        if member.parameters is None:
            return member
        return member._replace(parameters=tuple(Parameter(*p) for p in member.parameters))


class Class(NamedTuple):
    makers: tuple[Member, ...]  # its constructor, its factories and its subclasses' constructors
    members: tuple[Member, ...]  # what can be done with an instance

    @classmethod
    def read(cls, fields: tuple[Any, ...]) -> Class:
        return cls(*(tuple(map(Member.read, part)) for part in fields))


def union(hints: list[Hint]) -> Hint:
    flat: list[Hint] = []
    for hint in hints:
        for part in hint[1:] if hint[0] == "union" else [hint]:
            if part not in flat:
                flat.append(part)
    return ("union", *flat) if len(flat) > 1 else flat[0] if flat else ANY
