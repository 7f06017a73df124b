"""Changes that break callers before any call runs: a name that is gone, or other parameters."""

from scg.cases import calls
from scg.cases.members import Member, Parameter

_POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
_NAMED = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")
_CALLED = ("function", "class", "factory", "method")


def breakage(old: Member, new: Member | None, *, is_own: bool = True) -> str | None:
    """`is_own` is false if the new one is a library's, whose parameters' names are no choice."""
    if new is None:
        return "it is gone"
    if (old.kind in _CALLED) != (new.kind in _CALLED) and "constant" not in (old.kind, new.kind):
        return f"it was a {old.kind}, and is now a {new.kind}"
    if old.settable and new.kind == "property" and not new.settable:
        return "it can no longer be set"
    is_operator = old.kind == "method" and old.last_name in calls.OPERATORS
    if old.parameters is None or new.parameters is None or is_operator or old.kind not in _CALLED:
        return None
    fault = _broken_call(old.parameters, new.parameters, is_own)
    return fault and f"its parameters changed from ({_text(old)}) to ({_text(new)}): {fault}"


def interface_test(old: Member, new: Member | None) -> tuple[str, ...]:
    """Statements that hold of the old version alone."""
    module, _, qualname = old.name.partition(":")
    outer, _, last = f"{module}.{qualname}".rpartition(".")
    if new is None:
        return f"import {module}", f"assert hasattr({outer}, {last!r})"
    if old.parameters is None or old.kind not in _CALLED:
        return ()
    names = [(p.name, p.kind, not p.optional or p.kind.startswith("VAR")) for p in old.parameters]
    skipped = "[1:]" if old.kind == "method" else ""
    return (
        f"import inspect, {module}",
        f"found = list(inspect.signature({outer}.{last}).parameters.values()){skipped}",
        f"assert [(p.name, p.kind.name, p.default is p.empty) for p in found] == {names}",
    )


def _broken_call(
    old: tuple[Parameter, ...], new: tuple[Parameter, ...], is_own: bool
) -> str | None:
    keys = {parameter.key for parameter in new}
    before, after = ([p for p in side if p.kind in _POSITIONAL] for side in (old, new))
    named = {parameter.name: parameter for parameter in new if parameter.kind in _NAMED}
    for parameter in old:
        name = parameter.name
        if parameter.key in (calls.MORE_ARGUMENTS, calls.MORE_KEYWORDS):
            continue  # what they took may now be spelt out; the calls will tell
        is_keyword = parameter.kind in _NAMED and is_own and not name.startswith("_")
        if is_keyword and name not in named and calls.MORE_KEYWORDS not in keys:
            return f"`{name}=` is refused"
        twin = named.get(name)
        if parameter in before:
            at = before.index(parameter)
            if at >= len(after) and calls.MORE_ARGUMENTS not in keys:
                return f"`{name}` cannot be given by position"
            if twin in after and after.index(twin) != at:
                return f"`{name}` has moved"
            twin = after[at] if at < len(after) else None
        if parameter.optional and twin and not twin.optional:
            return f"`{name}` is now required"
    is_open = any(p.key in (calls.MORE_ARGUMENTS, calls.MORE_KEYWORDS) for p in old)
    known = {parameter.name for parameter in (*old, *after[: len(before)])}
    added = [p.name for p in new if not (p.optional or p.name in known or is_open)]
    return f"`{added[0]}` is required" if added else None


def _text(member: Member) -> str:
    words: list[str] = []
    for parameter in member.parameters or ():
        if parameter.kind == "KEYWORD_ONLY" and not any(word[0] == "*" for word in words):
            words.append("*")
        is_starred = parameter.key in (calls.MORE_ARGUMENTS, calls.MORE_KEYWORDS)
        stars = str(parameter.key) if is_starred else ""
        words.append(stars + parameter.name + ("=..." if parameter.optional and not stars else ""))
    return ", ".join(words)
