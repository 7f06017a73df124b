"""The command line. Each command parses, calls a workflow, and prints.

Typer and the commands are imported late, so that an early Ctrl-C finds its handler in place.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Annotated

from scg.cli.signals import stopping_on_signals
from scg.errors import ScgError

if TYPE_CHECKING:
    import typer

# Each command is the function of the same name in its module.
_COMMANDS = {
    "demo": "demo",
    "run": "run",
    "fuzz": "fuzz",
    "history": "history",
    "generate": "generate",
    "eval": "evaluate",
    "calibrate": "calibrate",
    "plan": "plan",
    "experiment": "experiment",
    "check": "check",
    "ask": "ask",
    "serve": "serve",
    "mcp": "mcp",
    "report": "report",
    "doctor": "doctor",
    "cache": "cache",
}


def build_app() -> "typer.Typer":
    import typer

    from scg.cli.terminal import say

    def show_version(asked: bool) -> None:
        if asked:
            from importlib.metadata import version

            say(f"scg {version('selective-codegen')}")
            raise typer.Exit

    flag = typer.Option("--version", help="Show the version.", callback=show_version)

    def about(_version: Annotated[bool, flag] = False) -> None:
        """Fuzzed tests for model-written code, and a gate with a proven bound on wrong answers.

        Exit status: 0 done, 1 a negative finding, 2 bad input, 3 a fault of the environment.
        """

    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(about)
    for command, name in _COMMANDS.items():
        app.command(command)(getattr(import_module(f"scg.cli.{name}"), name))
    return app


def main() -> None:
    try:
        with stopping_on_signals():
            import logging

            from scg.cli.options import with_empty_values
            from scg.cli.terminal import LogHandler

            logging.lastResort = LogHandler()  # for the libraries' loggers too
            logging.getLogger("scg.pipeline").setLevel(logging.INFO)
            build_app()(with_empty_values(sys.argv[1:]), prog_name="scg")
    except Exception as error:
        import traceback

        from scg.cli.terminal import warn

        if isinstance(error, ScgError):
            warn(f"error: {error}")
            sys.exit(error.exit_status)
        warn(f"{traceback.format_exc()}error: scg failed, and gave no verdict. Please report this.")
        sys.exit(3)  # Python's own would be 1, which scripts read as a finding about their code
