"""What to compare: the two versions, the modules that fail to import, the targets asked for."""

import difflib
import re
from collections.abc import Iterator

from scg.cases.members import Member
from scg.differential.findings import Finding
from scg.differential.plan import Plan, Target
from scg.differential.versions import Version, is_public_module
from scg.errors import EnvironmentFault, InputError, Unusable
from scg.execution.runner import Runner
from scg.repository import layout
from scg.repository.changes import Change
from scg.repository.reach import GUESS
from scg.store import key

_MISSING = re.compile(r"ModuleNotFoundError: No module named '(\w+)")
INSTALL = "Install it, or name the project's interpreter with --python."


def versions(
    change: Change, runner: Runner, module: str | None, aliases: dict[str, str]
) -> tuple[Version, Version]:
    """With a `module`, only that one's targets will be compared."""
    sides = change.old, change.new
    if module is None:
        modules = {name for side in sides for name in side.modules_affected()}
    else:
        modules = {module}
        for side, own in zip(sides, (module, aliases.get(module, module)), strict=True):
            # A function may import what it needs only when it is called.
            modules.update(
                name.partition(":")[0]
                for name, distance in side.reach(f"{own}:").items()
                if ":" in name and distance < 2 * GUESS
            )
    modules = {name for name in modules if name == module or not layout.is_auxiliary(name)}
    modules -= {*aliases.values()} - {*aliases}
    renamed = [aliases.get(name, name) for name in modules]
    return Version(change.old, runner, modules, {}), Version(change.new, runner, renamed, aliases)


def split_name(change: Change, function: str) -> tuple[str, str]:
    """The module and the qualified name, from any usual spelling of them."""
    modules = layout.all_modules(change.old.snapshot)
    by_file = {file: name for name, file in modules.items()}
    module, _, qualname = function.replace("::", ":").rpartition(":")
    if not module:
        parts = function.split(".")
        end = max((n for n in range(len(parts)) if ".".join(parts[:n]) in modules), default=0)
        module, qualname = ".".join(parts[:end]), ".".join(parts[end:])
    if not module:
        found = [
            name
            for name in modules
            if not layout.is_auxiliary(name)
            and qualname.encode().split(b".")[0] in change.old.content(name)
        ]
        found = [
            name
            for name in found
            if (d := change.old.module(name).definitions.get(qualname))
            and (d.functions or d.classes)
        ]
        if len(found) != 1:
            known = f" It is in {', '.join(found[:5])}." if found else ""
            raise InputError(
                f"--function {function!r} names no module. Write it as MODULE:QUALNAME, such as "
                f"pkg.text:Parser.feed.{known}"
            )
        module = found[0]
    module = by_file.get(module, module)
    if module not in modules:
        near = difflib.get_close_matches(module, modules, 5, 0.4) or list(modules)[:5]
        raise InputError(f"The old version has no module {module!r}. It has: {', '.join(near)}.")
    return module, qualname


def named(plan: Plan, module: str, qualname: str, where: str) -> list[Target]:
    """A class stands for its constructor and all its members."""
    old, new = plan.versions
    name = f"{module}:{qualname}"
    member = old.code.member(name) if re.fullmatch(r"\w+(\.\w+)*", qualname) else None
    if member is None or member.kind == "module":
        known = [t.name.partition(":")[2] for t in plan.offered if t.old.kind != "constant"]
        near = difflib.get_close_matches(qualname, known, 8, 0.5) or known[:8]
        raise InputError(
            f"{where} has no function {qualname!r}. Its functions: {', '.join(near) or 'none'}."
        )
    found = [Target(member, _now(new, name))]
    if member.kind == "class" and member.name == name and found[0].new:
        found += (
            t
            for t in plan.offered
            if t.old.owner == name
            and (t.new is None or plan.is_written(t))
            and t.old.kind != "constant"
        )
    return found


def _now(new: Version, name: str) -> Member | None:
    try:
        return new.code.member(name)
    except Unusable:  # its module is gone
        return None


def import_failures(plan: Plan, module: str | None) -> Iterator[Finding]:
    """Raises if nothing can be compared, for want of the old version."""
    old, new = plan.versions
    try:
        before = old.code.imports().failures
    except Unusable as fault:
        raise InputError(f"The old version cannot be compared: {fault}.") from fault
    names = [module] if module else list(filter(is_public_module, old.code.modules))
    if names and all(name in before for name in names):
        cause = before[names[0]]
        if _lacks(old, cause):
            raise EnvironmentFault(
                f"The old version of {names[0]} needs a package: {cause}. {INSTALL}"
            )
        raise InputError(
            f"The old version of {names[0]} does not import: {cause}. Compare with one that does."
        )
    after, told = new.code.imports().failures, set[str]()
    for name in names:
        own = new.code.own_name(name)
        cause = before.get(name) or after.get(own, "")
        is_changed = any(
            each.partition(":")[0] == name and far < GUESS
            for each, far in old.side.affected.items()
        )
        finding = {"function": name, "file": new.side.files.get(own)}
        if name in before and (is_changed or module):
            reason = f"the old version does not import: {cause}"
            yield _finding(
                finding,
                None,
                reason,
                INSTALL if _lacks(old, cause) else None,
                new.side.content(own),
            )
        elif (
            name not in before
            and own not in new.side.files
            and not any(name.startswith(f"{each}.") for each in told)
        ):
            told.add(name)
            yield _finding(
                finding, False, "the module is gone", None, b"", test=(f"import {name}",)
            )
        elif name not in before and cause and cause not in told:
            told.add(cause)
            same, advice = (None, INSTALL) if _lacks(new, cause) else (False, None)
            yield _finding(
                finding,
                same,
                f"the new version does not import: {cause}",
                advice,
                new.side.content(own),
                test=(f"import {name}",),
            )


def _finding(
    names: dict[str, str | None],
    same: bool | None,
    reason: str,
    advice: str | None,
    content: bytes,
    test: tuple[str, ...] = (),
) -> Finding:
    return Finding(
        function=names["function"] or "",
        file=names["file"],
        same=same,
        reason=reason,
        advice=advice,
        breaks=same is False,
        test=test if same is False else (),
        fingerprint=key(names["function"], reason, content)[:16],
    )


def _lacks(version: Version, failure: str) -> bool:
    found = _MISSING.match(failure)
    return found is not None and not version.code.has_package(found[1])
