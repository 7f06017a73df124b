"""`scg serve`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from scg.cli import options as o
from scg.cli.ask import GateFile
from scg.cli.terminal import warn
from scg.errors import require_extra
from scg.server.settings import Limits


class Response(StrEnum):
    warn = "warn"
    abstain = "abstain"


Host = Annotated[str, Option("--host", help="Any but loopback needs a key in SCG_API_KEY.")]
Port = Annotated[int, Option("--port", help="0 takes any free one.")]
Log = Annotated[
    Path | None,
    Option("--log", help="The decision log.", metavar="FILE", show_default="beside the gate"),
]
LogText = Annotated[bool, Option("--log-text", help="Also log prompts and the code served.")]
OnDrift = Annotated[Response, Option("--on-drift", help="What to do after either alarm.")]
FalseAlarm = Annotated[
    float | None,
    o.share(
        "--false-alarm",
        help="Chance that a test ever raises a false alarm.",
        show_default="the log's, or 0.01",
    ),
]
PassThrough = Annotated[
    bool,
    Option(
        "--pass-through",
        help="Send what the certificate does not cover to the model, marked as not certified.",
    ),
]
MaxBody = Annotated[int, Option("--max-body", help="Bytes in a request; more gets a 413.")]
MaxWaiting = Annotated[int, Option("--max-waiting", help="Requests at once; more get a 429.")]
Concurrency = Annotated[int, Option("--concurrency", help="Calls to the model at once.")]
Timeout = Annotated[float, Option("--timeout", help="Seconds to a decision; longer gets a 504.")]

_USUAL = Limits()


def serve(
    gate: GateFile,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    base_url: o.BaseUrl = None,
    log: Log = None,
    log_text: LogText = False,
    on_drift: OnDrift = Response.warn,
    false_alarm: FalseAlarm = None,
    pass_through: PassThrough = False,
    max_body: MaxBody = _USUAL.max_body,
    max_waiting: MaxWaiting = _USUAL.max_waiting,
    concurrency: Concurrency = _USUAL.concurrency,
    timeout: Timeout = _USUAL.timeout,
    workers: o.Workers = None,
    sandbox: o.Sandbox = o.SandboxName.auto,
    python: o.Python = None,
) -> None:
    """Put a gate behind the OpenAI API, and watch for its guarantee lapsing."""
    require_extra("scg serve", "serve", "fastapi", "uvicorn", "prometheus_client")
    limits = Limits(
        max_body=max_body,
        max_waiting=max_waiting,
        concurrency=concurrency,
        workers=workers,
        timeout=timeout,
    )
    from scg.server import process

    process.serve(
        gate,
        host=host,
        port=port,
        limits=limits,
        base_url=base_url,
        sandbox=sandbox,
        python=python,
        log=log,
        log_text=log_text,
        on_drift=on_drift,
        false_alarm=false_alarm,
        pass_through=pass_through,
        report=warn,
    )
