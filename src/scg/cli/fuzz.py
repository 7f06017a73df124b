"""`scg fuzz`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Option

from scg.cli import options as o
from scg.cli.summaries import warn_of_problems
from scg.cli.terminal import count, emit_json, progress_bar, say

if TYPE_CHECKING:
    from scg.pipeline.workbench import Options

_SHOWN = 10


class ExportName(StrEnum):
    evalplus = "evalplus"
    pytest = "pytest"


Export = Annotated[
    ExportName | None,
    Option("--export", help="Also write the suites in a form that runs without scg."),
]
HarnessModel = Annotated[
    str | None,
    Option(
        "--harness-model",
        help="A model that writes each problem's input generator, such as openai:NAME.",
        metavar="SPEC",
    ),
]


@o.with_shared_flags()
def fuzz(
    problems: o.Problems,
    out: o.Out = o.DEFAULT_OUT,
    export: Export = None,
    harness_model: HarnessModel = None,
    base_url: o.BaseUrl = None,
    json: o.Json = False,
    **shared: "Unpack[Options]",
) -> None:
    """Make a test suite for each problem from its reference solution."""
    from scg.pipeline import fuzz as workflow

    with progress_bar() as progress:
        shared["progress"] = progress
        result = workflow.fuzz(
            problems,
            out=out,
            export=export,
            harness_model=harness_model,
            base_url=base_url,
            **shared,
        )
    summary = result.summary
    warn_of_problems(summary.skipped, summary.warnings, out)
    if json:
        emit_json(summary)
        return
    if len(result.health) <= _SHOWN:
        for task, health in result.health.items():
            share = health.branch_coverage
            covered = "" if share is None else f"{share:.0%} of branches, "
            say(
                f"{task}: {covered}{health.distinct} distinct "
                f"inputs, {health.rejected:.0%} rejected, best constant answer "
                f"{health.constant_pass_rate:.0%}"
            )
            for rule in health.rules:
                say(f"  rule  {rule}")
    say(
        f"Made {count(summary.problems, 'suite')} of {summary.tests:,} tests; "
        f"{len(summary.skipped):,} skipped, {summary.weak:,} weak."
    )
    if drawn := len(summary.not_fuzzed):
        say(
            f"{summary.problems - drawn:,} are fuzzed. For {drawn:,}, too few valid inputs were "
            "made, so the tests are drawn from the given ones; see `not_fuzzed` in summary.json."
        )
    if made := summary.harnesses:
        say(
            f"The model wrote {count(made.written, 'generator')} ({made.repaired:,} after repairs) "
            f"in {count(made.usage.requests, 'new request')}; {made.kept:,} were there already, "
            f"and {len(made.failed):,} failed.\nRead and edit them in {made.folder}, and pass that "
            "folder to `eval` and `run` as --generators."
        )
    share = summary.branch_coverage
    covered = "" if share is None else f"{share:.1%} of branches covered, "
    say(
        f"On average: {covered}{summary.distinct:.0f} "
        f"distinct inputs drawn, {summary.rejected:.0%} of the inputs tried rejected."
    )
    say(f"Suites, health and input rules are in {out}. To change rules, see --rules.")
    if done := summary.export:
        say(
            f"Exported {count(done.tests, 'test')} of {count(done.problems, 'problem')} "
            f"to {done.path}. Nothing sandboxes the code that they run:\n  {done.command}"
        )
        for task, reason in list(done.left_out.items())[:_SHOWN]:
            say(f"  left out of {task}: {reason}")
        if len(done.left_out) > _SHOWN:
            say(f"  and of {len(done.left_out) - _SHOWN:,} more problems; see summary.json")
