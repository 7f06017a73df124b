"""`scg demo`."""

from textwrap import indent

from typer import Exit

from scg.cli import options as o
from scg.cli.summaries import tell_run
from scg.cli.terminal import emit_json, progress_bar, say, warn


def demo(
    out: o.Out = o.DEFAULT_OUT,
    workers: o.Workers = None,
    ray: o.Ray = None,
    sandbox: o.Sandbox = o.SandboxName.auto,
    json: o.Json = False,
) -> None:
    """The whole job, offline, on starter problems and a small model's recorded replies."""
    from scg.pipeline import demo as workflow

    warn(
        "The problems are model-written, and the replies were recorded from SmolLM2-1.7B-Instruct."
        f"\nThis is: scg run {workflow.STARTER / 'problems'} \\\n"
        f"  --samples {workflow.STARTER / 'replies.jsonl.gz'} --max-risk {workflow.MAX_RISK}\n"
    )
    with progress_bar() as progress:
        result = workflow.demo(out, workers=workers, ray=ray, sandbox=sandbox, progress=progress)
    if json:
        emit_json(result.summary)
        raise Exit(0 if result.summary.certified else 1)
    tell_run(result.summary)
    if bug := result.missed_bug:
        example = bug.counterexample
        _section("A bug that the examples missed", bug.prompt)
        say(f"The model's code passes those examples, and {bug.pass_rate:.0%} of the fuzzed tests:")
        _block(bug.code)
        say(f"{example.input} gives {example.got}, and should give {example.expected}.")
    if answered := result.answered:
        _section("A new prompt that the gate answers", answered.prompt)
        say("Its answer:")
        _block(answered.decision.code or "")
        say(answered.decision.reason)
    if abstained := result.abstained:
        _section("A new prompt on which it abstains", abstained.prompt)
        say(f"I don't know. {abstained.decision.reason}")
    say(f"\nThe gate, the verdicts and the summary are in {out}.")
    say(f"Report: {out / 'report.html'}")
    raise Exit(0 if result.summary.certified else 1)


def _section(title: str, prompt: str) -> None:
    say(f"\n== {title} ==")
    _block(prompt)


def _block(code: str) -> None:
    say(f"\n{indent(code.strip(), '    ')}\n")
