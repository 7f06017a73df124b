"""What can be called, and with what, by the word of one or more versions of the code."""

from collections.abc import Sequence

from scg.cases import calls
from scg.cases.live import LiveCode
from scg.cases.members import ANY, Class, Hint, Member, Parameter, union
from scg.errors import Unusable

_ANY_ARGUMENTS = (Parameter("args", "VAR_POSITIONAL", calls.MORE_ARGUMENTS, True),)
_FOREIGN_OPERANDS = [("one of", None, 1, "a")]
_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__", "__hash__")
_NOT_OPERANDS = ("item__", "attr__", "__contains__", "__format__", "__missing__")


class Catalogue:
    """The first version says which parameters there are. The others may add to their types."""

    def __init__(self, versions: Sequence[LiveCode]) -> None:
        self._versions = versions
        self._members: dict[str, Member | None] = {}
        self._classes: dict[str, Class] = {}

    def member(self, name: str) -> Member | None:
        if name not in self._members:
            try:
                first = self._versions[0].member(name)
            except Unusable:
                first = None
            others = []
            for version in self._versions[1:] if first else ():
                try:
                    others.append(version.member(name))
                except Unusable:
                    continue
            self._members[name] = first and _merged(first, list(filter(None, others)))
        return self._members[name]

    def class_named(self, name: str) -> Class:
        if name not in self._classes:
            try:
                makers, members = self._versions[0].class_named(name)
            except Unusable:
                makers = members = ()
            self._classes[name] = Class(
                tuple(self.member(maker.name) or maker for maker in makers),
                tuple(_merged(member, []) for member in members),
            )
        return self._classes[name]


def callee_for(member: Member) -> str:
    if member.kind in ("method", "property", "field"):
        return ("." if member.kind == "method" else "@") + member.last_name
    return "@" + member.name if member.kind == "constant" else member.name


def _merged(member: Member, others: list[Member]) -> Member:
    parameters = member.parameters
    if parameters is None:
        parameters = next((each.parameters for each in others if each.parameters), None)
    if parameters is None:
        is_called = member.kind in ("function", "class", "factory", "method")
        parameters = _ANY_ARGUMENTS if is_called else ()
    merged = []
    for parameter in parameters:
        twins = [p for each in others for p in each.parameters or () if p.key == parameter.key]
        hints = [parameter.hint, *(twin.hint for twin in twins)]
        # Where one version states a type, the other's guesses are not needed.
        stated = [hint for hint in hints if hint != ANY and ANY not in hint]
        merged.append(parameter._replace(hint=union(stated or hints)))
    count = calls.operands(callee_for(member))
    return member._replace(
        parameters=tuple(merged) if count is None else _operands(member, merged, count)
    )


def _operands(member: Member, declared: list[Parameter], count: int) -> tuple[Parameter, ...]:
    """An operator takes its operands by position, and the usual one is of the receiver's class."""
    name, own = member.last_name, ("class", member.owner)
    found = []
    for position in range(count):
        parameter = Parameter("other", "POSITIONAL_ONLY", position, False)
        if position < len(declared) and declared[position].key == position:
            parameter = parameter._replace(
                name=declared[position].name, hint=declared[position].hint
            )
        hint: Hint = parameter.hint
        is_unknown = hint == ANY or ANY in hint
        if name == "__hash__":
            hint = own
        elif name in _COMPARISONS:
            known = [part for part in hint[1:] if part != ANY] if hint[0] == "union" else []
            hint = union([own, *(known if is_unknown else [hint]), *_FOREIGN_OPERANDS])
        elif name == "__format__":
            hint = union([("like", ""), ("like", ">10"), ("like", ".2f")])
        elif is_unknown and not name.endswith(_NOT_OPERANDS):
            hint = union([hint, ("guess", own), ("guess", ("int",)), ("guess", ("float",))])
        found.append(parameter._replace(hint=hint))
    return tuple(found)
