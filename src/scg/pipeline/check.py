"""The workflow `check`: what did a change do?"""

import time
from pathlib import Path
from typing import NamedTuple, Unpack

from msgspec.structs import replace

from scg.cases import from_tests as recording
from scg.cases import seeds
from scg.differential import accepted as acceptance
from scg.differential import selection
from scg.differential.comparison import Comparison, Settings
from scg.differential.contracts import read_contract
from scg.differential.findings import Check as Check
from scg.differential.findings import Finding as Finding
from scg.differential.findings import severity
from scg.differential.plan import Plan, Target
from scg.errors import EnvironmentFault, InputError, Unusable
from scg.execution.sandbox.interpreter import active_environment
from scg.pipeline.output import write_file
from scg.pipeline.workbench import CommonOptions, FilePath, Workbench, open_workbench
from scg.repository import git as repositories
from scg.repository import layout, snapshots
from scg.repository.changes import Change, compare
from scg.source.languages.names import language_named, language_of_file, title
from scg.stats.arguments import probability
from scg.store import key
from scg.workers import Workers


class _Subject(NamedTuple):
    change: Change
    folder: Path | None  # of the project, as it now is; None for two files
    aliases: dict[str, str]  # for two files: the old one's module, and the new one's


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
            result = _compare(subject, function, from_tests, settings, bench, str(reference or git))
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
    return _Subject(compare(before, after, {one: other}), None, {one: other})


def _compare(
    subject: _Subject,
    function: str | None,
    from_tests: str | None,
    settings: Settings,
    bench: Workbench,
    where: str,
) -> Check:
    change, is_files = subject.change, subject.folder is None
    module, qualname = next(iter(subject.aliases), None), function
    if function and not is_files:
        module, qualname = selection.split_name(change, function)
    elif function:
        qualname = function.rpartition(":")[2]
    findings = [] if function else list(map(_untraced, change.untraced))
    if not (module or change.old.changed or change.new.changed):
        return Check(same=not findings, confidence=settings.confidence, functions=tuple(findings))
    plan = Plan(
        *selection.versions(change, bench.runner, module, subject.aliases), module and [module]
    )
    findings += (failures := list(selection.import_failures(plan, module)))
    targets: list[Target] = []
    if not module:
        targets = plan.reached()
    elif not failures:
        targets = (
            selection.named(plan, module, qualname, where if is_files else module)
            if qualname
            else plan.every()
        )
    gone = [] if function else [target for target in plan.offered if target.new is None]
    if is_files and not (targets or gone or failures):
        raise InputError(f"{where} has no public function or class. Name one with --function.")
    if settings.contract and targets:
        parameters = [parameter.name for parameter in targets[0].old.parameters or ()]
        source = change.old.content(targets[0].name.partition(":")[0]).decode(errors="replace")
        settings = settings._replace(
            contract=read_contract(settings.contract, len(targets), parameters, source)
        )
    comparison = Comparison(change, plan, settings)
    targets = comparison.keep_unbroken([*gone, *targets])
    if from_tests is not None and targets:
        comparison.recorded = _recorded(change, from_tests, targets, settings, bench)

    def search(these: list[Target]) -> None:
        # Starting the workers, and importing the code in each, takes longer than one search.
        workers = lambda count: bench.workers if count > 1 else Workers(1)  # noqa: E731
        comparison.run(these, bench.store, bench.environment, workers, bench.progress)

    search(targets)
    if not module:
        search(comparison.surveys())
    elif missing := comparison.missing_package():
        raise EnvironmentFault(f"The code needs a package: {missing}. {selection.INSTALL}")
    findings += comparison.findings(is_whole=not module)
    if is_files:
        findings = [replace(each, function=each.function.rpartition(":")[2]) for each in findings]
    notes = []
    if plan.left_over:
        notes.append(
            f"{plan.left_over:,} more reach the change only by way of these, and have no verdict. "
            "Name one with --function."
        )
    return Check(
        same=all(finding.same for finding in findings),
        confidence=settings.confidence,
        functions=tuple(findings),
        only_in_reference=tuple(t.name.rpartition(":")[2] if is_files else t.name for t in gone),
        only_in_candidate=()
        if function
        else tuple(n.rpartition(":")[2] if is_files else n for n in plan.added),
        notes=tuple(notes),
    )


def _untraced(file: str) -> Finding:
    return Finding(
        function=file,
        same=None,
        reason="it is the source of a compiled module, which scg does not build",
        advice="Install each version with `pip install --target`, and compare the two folders.",
        file=file,
        fingerprint=key(file)[:16],
    )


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
