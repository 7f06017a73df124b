"""`scg check`."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Exit, Option

from scg.cli import options as o
from scg.cli.terminal import count, emit_json, progress_bar, say, warn
from scg.errors import InputError

if TYPE_CHECKING:
    from scg.pipeline.workbench import CommonOptions

_TEST_FILE = "test_differences.py"


class FormatName(StrEnum):
    text = "text"
    markdown = "markdown"
    github = "github"


class ExportName(StrEnum):
    pytest = "pytest"


Git = Annotated[
    str | None,
    Option("--git", help="Compare a revision with the working tree, or two.", metavar="REV[..REV]"),
]
Function = Annotated[
    str | None,
    Option(
        "--function",
        help="One function, method or class, as MODULE:QUALNAME; for two files its name, or "
        "python_name=portName.",
        show_default="all that the change can reach",
    ),
]
Contract = Annotated[
    str | None, Option("--contract", help="Try only inputs for which this holds, such as 'n >= 0'.")
]
Messages = Annotated[bool, Option("--messages", help="Compare the messages of exceptions too.")]
Budget = Annotated[
    float | None,
    Option(
        "--budget", help="Stop after about so long; the rest is not checked.", metavar="SECONDS"
    ),
]
Accept = Annotated[bool, Option("--accept", help="Record what is found as intended.")]
Accepted = Annotated[
    Path | None,
    Option("--accepted", help="The file of intended changes.", show_default=".scg-accepted"),
]
Format = Annotated[
    FormatName, Option("--format", help="'github' gives annotations for a pull request.")
]
Export = Annotated[
    ExportName | None,
    Option("--export", help=f"Write a test for each difference, as {_TEST_FILE} in --out."),
]


@o.with_shared_flags(
    but=("slow", "rules", "generators", "reference", "ray", "instruction", "from_tests")
)
def check(
    reference: Annotated[Path | None, Argument(help="The file or folder as it was.")] = None,
    candidate: Annotated[Path | None, Argument(help="As it is now, or a translation.")] = None,
    git: Git = None,
    function: Function = None,
    contract: Contract = None,
    from_tests: o.FromTests = None,
    messages: Messages = False,
    budget: Budget = None,
    accept: Accept = False,
    accepted: Accepted = None,
    format: Format = FormatName.text,
    export: Export = None,
    out: o.Out = o.DEFAULT_OUT,
    confidence: o.Confidence = 0.99,
    json: o.Json = False,
    **shared: "Unpack[CommonOptions]",
) -> None:
    """What did a change do? Shows the smallest call on which two versions differ."""
    from scg.differential import report
    from scg.pipeline import check as workflow
    from scg.pipeline.output import make_folder, write_file

    if export:
        make_folder(out)
    with progress_bar() as progress:
        shared["progress"] = progress
        result = workflow.check(
            reference,
            candidate,
            git=git,
            function=function,
            contract=contract,
            confidence=confidence,
            from_tests=from_tests,
            messages=messages,
            budget=budget,
            accepted=accepted,
            accept=accept,
            **shared,
        )
    is_files = git is None and not (reference and reference.is_dir())
    if json:
        emit_json(result)
    elif format == FormatName.text:
        for line in report.as_text(
            result, (str(reference), str(candidate)) if is_files else ("old", "new")
        ):
            say(line)
    else:
        for line in (
            report.as_markdown if format == FormatName.markdown else report.as_annotations
        )(result):
            say(line)
    told = {finding.function.partition(".")[0] for finding in result.functions}
    for path, names in (reference, result.only_in_reference), (candidate, result.only_in_candidate):
        if is_files and (untold := [name for name in names if name.partition(".")[0] not in told]):
            warn(f"Only in {path}, so not compared: {', '.join(untold)}")
    for finding in (each for each in result.functions if each.same):
        for text in filter(
            None, (finding.note, *(finding.health.warnings if finding.health else ()))
        ):
            warn(f"warning: {finding.function}: {text}")
    if export and (tests := sum(bool(f.test) and not f.accepted for f in result.functions)):
        write_file(out / _TEST_FILE, [report.as_tests(result).encode(errors="backslashreplace")])
        warn(f"Wrote {count(tests, 'test')} of the old behaviour to {out / _TEST_FILE}.")
    if result.exit_status == 1:
        raise Exit(1)
    if result.exit_status:
        unchecked = [each for each in result.functions if each.same is None and not each.accepted]
        raise InputError(
            f"{count(len(unchecked), 'target')} could not be checked ({unchecked[0].function}: "
            f"{unchecked[0].reason}). {unchecked[0].advice or 'Review it by hand.'}"
        )
