"""`scg check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Exit, Option

from scg.cli import options as o
from scg.cli.terminal import count, emit_json, progress_bar, say, warn
from scg.errors import InputError

if TYPE_CHECKING:
    from scg.pipeline.check import Finding
    from scg.pipeline.workbench import CommonOptions

Function = Annotated[
    str | None,
    Option(
        "--function",
        help="The function to compare, or python_name=portName.",
        show_default="every public one in both",
    ),
]
Contract = Annotated[
    str | None, Option("--contract", help="Try only inputs for which this holds, such as 'n >= 0'.")
]


@o.with_shared_flags(but=("rules", "generators", "reference", "ray"))
def check(
    reference: Annotated[Path, Argument(help="The Python file as it was.")],
    candidate: Annotated[Path, Argument(help="The rewritten file, or its translation.")],
    function: Function = None,
    contract: Contract = None,
    confidence: o.Confidence = 0.99,
    json: o.Json = False,
    **shared: "Unpack[CommonOptions]",
) -> None:
    """Did a rewrite change anything? Shows the smallest input where two files differ."""
    from scg.pipeline import check as workflow

    with progress_bar() as progress:
        shared["progress"] = progress
        result = workflow.check(
            reference,
            candidate,
            function=function,
            contract=contract,
            confidence=confidence,
            **shared,
        )
    for path, names in (
        (reference, result.only_in_reference),
        (candidate, result.only_in_candidate),
    ):
        if names:
            warn(f"Only in {path}, so not compared: {', '.join(names)}")
    if json:
        emit_json(result)
    else:
        for finding in result.functions:
            _tell(finding, reference, candidate, confidence)
    if any(finding.same is False for finding in result.functions):
        raise Exit(1)
    if unchecked := [finding for finding in result.functions if finding.same is None]:
        raise InputError(
            f"{count(len(unchecked), 'function')} could not be checked ({unchecked[0].function}: "
            f"{unchecked[0].reason}). Add a doctest, or pick another with --function."
        )


def _tell(finding: "Finding", reference: Path, candidate: Path, confidence: float) -> None:
    name, example = finding.function, finding.counterexample
    if finding.note:
        warn(f"warning: {name}: {finding.note}")
    if example is not None:
        width = max(len(str(reference)), len(str(candidate))) + 1
        agreed = f"{finding.passed:,} of {finding.total:,} drawn tests agree"
        say(f"{name}: DIFFERENT ({agreed})\n  {example.input}")
        say(f"  {f'{reference}:':<{width}} {example.expected}")
        say(f"  {f'{candidate}:':<{width}} {example.got}")
    elif finding.same is None:
        say(f"{name}: not checked: {finding.reason}. A doctest shows scg what a valid input is.")
    elif not finding.same:
        say(f"{name}: DIFFERENT. It cannot be called in {candidate}: {finding.reason}")
    elif finding.health and finding.agreement_bound is not None:
        say(
            f"{name}: no difference on {count(finding.inputs, 'input')}, which cover "
            f"{finding.health.branch_coverage:.0%} of its branches. With {100 * confidence:g}% "
            f"confidence, the two agree on at least {int(finding.agreement_bound * 1000) / 10}% "
            "of inputs drawn like these."
        )
        for text in finding.health.warnings:
            warn(f"warning: {name}: {text}" + " Add a doctest." * text.startswith("Weak"))
