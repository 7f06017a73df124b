"""The workflow `check`: what did a change do?"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from scg.cases import from_tests as recording
from scg.cases import seeds
from scg.differential import accepted as acceptance
from scg.differential import selection
from scg.differential.caching import Cache
from scg.differential.comparison import Comparison, Settings
from scg.differential.contracts import read_contract
from scg.differential.evidence import INSTALL
from scg.differential.findings import Check as Check
from scg.differential.findings import Finding as Finding
from scg.differential.findings import severity
from scg.differential.plan import Plan, Target
from scg.differential.versions import is_public_module
from scg.errors import EnvironmentFault, InputError, Unusable
from scg.execution.sandbox.interpreter import active_environment
from scg.pipeline.output import write_file
from scg.pipeline.workbench import CommonOptions, FilePath, Workbench, open_workbench
from scg.repository import git as repositories
from scg.repository import layout, snapshots
from scg.repository.changes import Change, compare
from scg.repository.reach import rarely_collected
from scg.source.languages.names import language_named, language_of_file, title
from scg.stats.arguments import probability


class _Subject(NamedTuple):
    change: Change
    folder: Path | None  # of the project, as it now is; None for two files
    aliases: dict[str, str]  # for two files: the old one's module, and the new one's
    title: str = ""  # for two files: the old one's path


@rarely_collected()
def check(
    reference: FilePath | None = None,
    candidate: FilePath | None = None,
    *,
    git: str | None = None,
    function: str | None = None,
    contract: str | None = None,
    confidence: float = 0.99,
    from_tests: str | None = None,
    messages: bool = False,
    budget: float | None = None,
    accepted: FilePath | None = None,
    accept: bool = False,
    **options: Unpack[CommonOptions],
) -> Check:
    """Compare two files, two folders, or the revisions `git`: "REV" or "REV..REV".

    With `git`, `reference` may name a folder in the repository. `function` is "module:qualname";
    without it, all that the change can reach is compared. `contract` is a condition on its
    parameters, such as "n >= 0". `from_tests` holds pytest's arguments, and `budget` is in seconds.
    `accept` adds what is found to the file of `accepted` differences.

    The candidate may be a translation, in the `language` that its suffix names. Then results alone
    are compared, and `function` may be "python_name=portName".
    """
    probability("confidence", confidence)
    if budget is not None and not budget > 0:
        raise InputError(f"--budget is {budget:g}. Give a number of seconds above 0.")
    deadline = time.time() + budget if budget else None
    options["python"] = options.get("python") or active_environment()
    if git is None and (reference is None or candidate is None):
        raise InputError("Name two files or two folders, or a revision: scg check --git HEAD.")
    if git is not None and candidate is not None:
        raise InputError(
            "--git compares revisions, and takes no second path. Leave one of them out."
        )
    old, new = Path(reference or ""), Path(candidate or "")
    if git is None and not (old.is_dir() or new.is_dir()):
        if (theirs := language_of_file(old) or "python") != "python":
            raise InputError(f"{reference} is in {title(theirs)}. Give the Python file first.")
        named = options.get("language")
        if (language := language_named(named) if named else language_of_file(new)) not in (
            None,
            "python",
        ):
            from scg.pipeline.ports import Port, check_port

            return check_port(
                old, Port(new, language or ""), function, contract, confidence, options
            )
    subject = _subject(old, new, git)
    if from_tests is not None and subject.folder is None:
        raise InputError("--from-tests runs a project's tests. Name two folders, or use --git.")
    path = Path(accepted or (subject.folder or Path()) / acceptance.FILE_NAME)
    fingerprints = acceptance.read_accepted(path)
    with open_workbench(options, subject.folder) as bench:
        settings = Settings(
            bench.settings.tests, bench.settings.seed, confidence, contract, messages, deadline
        )
        try:
            result = _compare(subject, function, from_tests, settings, bench)
        except Unusable as fault:
            raise InputError(f"The code cannot be compared: {fault}.") from fault
    if accept and (
        news := [f for f in result.functions if not (f.same or f.fingerprint in fingerprints)]
    ):
        write_file(path, [acceptance.with_accepted(path, news).encode(errors="backslashreplace")])
        fingerprints = acceptance.read_accepted(path)
    findings = [
        replace(f, accepted=not f.same and f.fingerprint in fingerprints) for f in result.functions
    ]
    return replace(result, functions=tuple(sorted(findings, key=severity)))


def _subject(old: Path, new: Path, git: str | None) -> _Subject:
    if git is not None:
        return _Subject(compare(*snapshots.of_git(git, old)), repositories.top(old), {})
    if old.is_dir() or new.is_dir():
        return _Subject(compare(*snapshots.of_folders(old, new)), new, {})
    (before, one), (after, other) = snapshots.of_file(old), snapshots.of_file(new)
    return _Subject(compare(before, after, {one: other}), None, {one: other}, str(old))


def _compare(
    subject: _Subject,
    function: str | None,
    from_tests: str | None,
    settings: Settings,
    bench: Workbench,
) -> Check:
    change, is_files = subject.change, subject.folder is None
    # With a module, only its targets count: all of them, or the one of this name.
    module, qualname = next(iter(subject.aliases), None), function and function.rpartition(":")[2]
    if function and not is_files:
        module, qualname = selection.split_name(change, function)
    findings, tools = ([], []) if module else selection.out_of_reach(change)
    versions = selection.versions(change, bench.runner, module, subject.aliases)
    plan = Plan(*versions, [module] if module else None)
    failures = list(selection.import_failures(plan, module)) if versions[0].code.modules else []
    gone = [] if function else [target for target in plan.offered if target.new is None]
    if not module:
        targets = plan.reached()
    elif failures:
        targets = []
    elif qualname:
        targets = selection.named(plan, module, qualname, subject.title or module)
    elif not ((targets := plan.every()) or gone):
        raise InputError(
            f"{subject.title} has no public function or class. Name one with --function."
        )
    if settings.contract and targets:
        parameters = [parameter.name for parameter in targets[0].old.parameters or ()]
        source = change.old.content(targets[0].name.partition(":")[0]).decode(errors="replace")
        contract = read_contract(settings.contract, len(targets), parameters, source)
        settings = settings._replace(contract=contract)

    comparison = Comparison(change, plan, settings, Cache(bench.store, bench.environment, versions))
    targets = comparison.keep_unbroken([*gone, *targets])
    if from_tests is not None and (targets or comparison.surveys()):
        comparison.recorded = _recorded(change, from_tests, targets, settings, bench)
    comparison.run([t for t in targets if not t.is_indirect], bench.workers, bench.progress)
    unused: list[str] = []
    if not module:
        further = comparison.worth_trying([target for target in targets if target.is_indirect])
        further = list({t.name: t for t in (*further, *comparison.surveys())}.values())
        comparison.run(further, bench.workers, bench.progress)
        unseen, unused = comparison.unseen()
        if not any(each.same is False for each in failures):
            findings += (*unseen, *selection.broken_additions(plan))
    elif missing := comparison.missing_package():
        raise EnvironmentFault(f"The code needs a package: {missing}. {INSTALL}")
    findings += (*failures, *comparison.findings())

    modules = change.new.files.keys() - change.old.files.keys()
    added = [] if module else [*sorted(filter(is_public_module, modules)), *plan.added]

    def named(name: str) -> str:
        return name.rpartition(":")[2] if is_files else name

    return Check(
        same=all(finding.same for finding in findings),
        confidence=settings.confidence,
        functions=tuple(replace(each, function=named(each.function)) for each in findings),
        only_in_reference=tuple(named(target.name) for target in gone),
        only_in_candidate=() if function else tuple(map(named, plan.added)),
        notes=tuple(_notes(plan.left_over, unused, tools, added)),
    )


def _notes(left_over: int, unused: list[str], tools: list[str], added: list[str]) -> Iterator[str]:
    if left_over:
        yield f"{left_over:,} more reach the change only by way of these. Try one with --function."
    for names, cause in (
        (unused, "Changed, and not compared as nothing public uses them"),
        (tools, "Changed, and not compared as they are no part of a package"),
        (added, "New, with nothing to be compared with"),
    ):
        if names:
            more = f" and {len(names) - 5:,} more" if names[5:] else ""
            yield f"{cause}: {', '.join(names[:5])}{more}."


def _recorded(
    change: Change, arguments: str, targets: list[Target], settings: Settings, bench: Workbench
) -> seeds.Examples:
    """The old tests, and the new ones too if the change has added to them."""
    modules = (name.partition(":")[0] for name in change.new.changed if ":" in name)
    sides = [change.old, *([change.new] if any(map(layout.is_auxiliary, modules)) else [])]
    left = settings.deadline - time.time() if settings.deadline else 2 * recording.SECONDS
    found: seeds.Examples = {}
    faults = []
    for side in sides:
        bench.progress("Running the tests", sides.index(side), len(sides))
        try:
            recorded = recording.record(
                side.snapshot,
                arguments,
                bench.runner,
                first=[target.old.definition for target in targets],
                seconds=max(1.0, min(recording.SECONDS, left / 2 / len(sides))),
                store=bench.store,
                world=bench.environment,
            )
        except InputError as fault:  # the change may be the one that adds the tests
            faults.append(fault)
            continue
        for name, cases in recorded.items():
            found.setdefault(name, []).extend(cases)
    if len(faults) == len(sides):
        raise faults[-1]
    return found
