"""`scg ask`."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from scg.cli import options as o
from scg.cli.terminal import emit, emit_json, say, warn
from scg.errors import InputError

Prompt = Annotated[str, Argument(help="The prompt's text, or - to read it from standard input.")]
GateFile = Annotated[Path, Option("--gate", help="A gate.json from `scg run`.", metavar="FILE")]
Replies = Annotated[
    Path | None,
    Option(
        "--replies",
        help="Decide on replies made elsewhere: JSON Lines, or one .diff, .patch or .py file.",
        metavar="FILE",
    ),
]
Before = Annotated[
    Path | None,
    Option("--before", help="The code to edit. The prompt is the instruction.", metavar="FILE"),
]
Model = Annotated[
    str | None, Option("--model", help="Refuse unless the gate is for this model.", metavar="SPEC")
]
Strategy = Annotated[
    str | None, Option("--strategy", help="Refuse unless the gate follows this strategy.")
]


def ask(
    prompt: Prompt,
    gate: GateFile,
    before: Before = None,
    base_url: o.BaseUrl = None,
    model: Model = None,
    strategy: Strategy = None,
    replies: Replies = None,
    sandbox: o.Sandbox = o.SandboxName.auto,
    python: o.Python = None,
    json: o.Json = False,
) -> None:
    """Get code that the gate accepts, or "I don't know"."""
    from scg.files.reading import read_records
    from scg.files.text import read_source, read_standard_input
    from scg.gate.decision import advice
    from scg.gate.live import Gate

    loaded = Gate.load(gate, base_url=base_url, sandbox=sandbox, python=python)
    text = read_standard_input() if prompt == "-" else prompt
    code = read_source(before) if before else None
    expected = {name: value for name, value in (("model", model), ("strategy", strategy)) if value}
    if replies is None:
        decision = loaded.ask(text, before=code, **expected)
    elif expected:
        other = "--model SPEC" if model else "--strategy NAME"
        raise InputError(f"Give one of --replies FILE and {other}.")
    elif replies.suffix.lower() in (".diff", ".patch", ".py"):
        decision = loaded.decide(text, [read_source(replies)], before=code)
    else:
        rows: list[Any] = [row for _, row in read_records(replies)]
        decision = loaded.decide(text, rows, before=code)
    if json:
        emit_json(decision)
    else:
        if decision.code is None or sys.stdout.isatty():
            say("I don't know." if decision.code is None else decision.code)
        else:
            emit(decision.code)  # to a file or a pipe, exactly the code that was scored
        warn(decision.reason)
        if decision.disagreement:
            warn(advice(decision.disagreement))
    raise Exit(1 if decision.code is None else 0)
