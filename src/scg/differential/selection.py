"""What to compare: the two versions, the modules that fail to import, the targets asked for."""

import difflib
import re
from collections.abc import Iterator
from pathlib import Path

from scg.cases.members import Member
from scg.differential.evidence import INSTALL
from scg.differential.findings import Finding
from scg.differential.plan import Plan, Target
from scg.differential.versions import Version, is_public_module
from scg.errors import EnvironmentFault, InputError, Unusable
from scg.execution.runner import Runner
from scg.records import Snapshot
from scg.repository import layout
from scg.repository.changes import Change
from scg.repository.reach import GUESS
from scg.store import key

_MISSING = re.compile(r"ModuleNotFoundError: No module named '(\w+)")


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
            f"{where} has no function {qualname!r}. Its functions: {', '.join(near) or 'none'}"
            + (f", and {len(known) - len(near):,} more." if len(known) > len(near) else ".")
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
    reached = {name.partition(":")[0] for name, far in old.side.affected.items() if far < GUESS}
    for name in names:
        own = new.code.own_name(name)
        cause = before.get(name) or after.get(own, "")
        if name in before:
            is_news = name in reached
            reason = f"the old version does not import: {cause}"
        elif own in new.side.files:
            is_news = bool(cause) and cause not in told  # one fault breaks all that import it
            reason = f"the new version does not import: {cause}"
        else:
            is_news, cause = name.rpartition(".")[0] not in told, name
            reason = "the module is gone"
        told.add(cause)
        is_missing = _lacks(new, cause)
        differs = name not in before and not is_missing
        if is_news:
            yield Finding(
                function=name,
                file=new.side.files.get(own),
                same=False if differs else None,
                reason=reason,
                advice=INSTALL if is_missing else None,
                breaks=differs,
                test=(f"import {name}",) if differs else (),
                fingerprint=key(name, reason, new.side.content(own))[:16],
            )


def broken_additions(plan: Plan) -> Iterator[Finding]:
    """A new module has nothing to be compared with, but one that does not import is no pass."""
    old, new = plan.versions
    added = [name for name in new.code.modules if name not in old.side.files]
    failures = new.code.imports().failures if added else {}
    for name in filter(failures.__contains__, added):
        reason = f"it is new, and does not import: {failures[name]}"
        yield Finding(
            function=name,
            file=new.side.files[name],
            same=None,
            reason=reason,
            advice=INSTALL if _lacks(new, failures[name]) else "Mend it.",
            fingerprint=key(name, reason, new.side.content(name))[:16],
        )


def out_of_reach(change: Change) -> tuple[list[Finding], list[str]]:
    """Findings for changed code that cannot be called; and the changed tools, which are not."""
    compiled = "it is the source of a compiled module, which scg does not build"
    cure = "Install each version with `pip install --target`, and compare the two folders."
    reasons = dict.fromkeys(change.untraced, (compiled, cure))
    has_product, tools = bool(layout.modules(change.new.snapshot)), set()
    for name, changed in change.new.changed.items():
        module = name.partition(":")[0]
        if changed.on_call and layout.is_auxiliary(module) and not layout.is_test(module):
            if module.endswith("__main__") or not has_product:
                reasons[changed.file] = (
                    "it is a script",
                    f"Name a function in it: --function {name}.",
                )
            else:
                tools.add(changed.file)
    findings = [
        Finding(
            function=file,
            same=None,
            reason=reason,
            advice=advice,
            file=file,
            fingerprint=key(file, _content(change.new.snapshot, file))[:16],
        )
        for file, (reason, advice) in reasons.items()
    ]
    return findings, sorted(tools)


def _content(snapshot: Snapshot, file: str) -> bytes:
    path = Path(snapshot.folder, file)
    return path.read_bytes() if path.is_file() else b""


def _lacks(version: Version, failure: str) -> bool:
    found = _MISSING.match(failure)
    return found is not None and not version.code.has_package(found[1])
