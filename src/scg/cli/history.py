"""`scg history`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Unpack

from typer import Argument, Exit, Option

from scg.cli import options as o
from scg.cli.terminal import count, emit_json, progress_bar, say

if TYPE_CHECKING:
    from scg.pipeline.workbench import CommonOptions

Repository = Annotated[Path, Argument(help="A folder in a git repository.")]
Revisions = Annotated[
    str, Option("--git", help="The commits to use, as for `git log`.", metavar="REV[..REV]")
]
_NOT_HERE = (
    "engine",
    "rules",
    "generators",
    "language",
    "reference",
    "instruction",
    "ray",
    "from_tests",
)


@o.with_shared_flags(but=_NOT_HERE)
def history(
    repository: Repository = Path(),
    git: Revisions = "HEAD",
    out: o.Out = o.DEFAULT_OUT,
    json: o.Json = False,
    **shared: "Unpack[CommonOptions]",
) -> None:
    """Turn a repository's commits into edit problems."""
    from scg.pipeline import history as workflow

    with progress_bar() as progress:
        shared["progress"] = progress
        summary = workflow.history(repository, revisions=git, out=out, **shared)
    if json:
        emit_json(summary)
    else:
        say(f"Made {count(summary.problems, 'problem')} from {count(summary.commits, 'commit')}.")
        for why, commits in summary.left_out.items():
            say(f"  {len(commits):,} left out: {why}")
        if summary.details:
            task, why = next(iter(summary.details.items()))
            say(f"For example, {task}: {why}.")
        say(f"The problems are in {out / 'problems.jsonl'}, and the reasons in history.json there.")
    raise Exit(0 if summary.problems else 1)
