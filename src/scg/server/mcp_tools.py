"""`check` and a gate's `decide`, as tools for a coding agent.

The agent chooses what is compared. The sandbox, the interpreter and the gate are the user's choice,
so they are flags of the command, and no tool takes them.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, TypeVar

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from scg.differential.report import as_text
from scg.errors import ScgError
from scg.gate.live import Gate
from scg.pipeline import check as workflow
from scg.pipeline.workbench import CommonOptions
from scg.records import ModelSetup
from scg.server.questions import model_name

T = TypeVar("T")

_BUDGET = 45.0  # seconds; many clients give up on a tool after a minute
_OUTCOMES = ("no_difference", "different", "not_checked")  # by the command's exit status


def _text(meaning: str) -> Any:
    return Field(description=meaning)


def build_server(gate: Gate | None, options: CommonOptions) -> MCPServer:
    server = MCPServer("scg", version=version("selective-codegen"))
    # One call at a time, as code that waits for a core is timed out. Its sandbox stays warm.
    thread = ThreadPoolExecutor(1, "tool")

    async def in_turn(work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(thread.submit(work))
        except ScgError as error:
            raise ToolError(str(error)) from None

    @server.tool(annotations=ToolAnnotations(read_only_hint=True, open_world_hint=False))
    async def check(
        reference: Annotated[
            str | None, _text("The old file or folder; with `git`, a folder in the repository.")
        ] = None,
        candidate: Annotated[str | None, _text("The new file or folder.")] = None,
        git: Annotated[
            str | None, _text("REV, to compare with the working tree, or REV..REV.")
        ] = None,
        function: Annotated[str | None, _text("Only this one, as MODULE:QUALNAME.")] = None,
        contract: Annotated[str | None, _text("Only inputs for which this holds: n >= 0.")] = None,
        from_tests: Annotated[
            str | None, _text("Arguments for pytest, whose calls seed the inputs. May be empty.")
        ] = None,
        budget: Annotated[float, _text("Seconds. Finished work is cached.")] = _BUDGET,
    ) -> dict[str, Any]:
        """Find out whether an edit of Python code changed its behaviour.

        Runs the old and the new code on generated inputs in a sandbox, and shows the smallest call
        on which they differ. With no paths, it compares HEAD with the working tree.
        `outcome` is no_difference, different or not_checked. not_checked is no pass: `report` says
        what would help.
        """
        is_files = candidate is not None
        result = await in_turn(
            partial(
                workflow.check,
                reference,
                candidate,
                git=git or (None if candidate else "HEAD"),
                function=function,
                contract=contract,
                from_tests=from_tests,
                budget=budget,
                **options,
            )
        )
        names = (str(reference), str(candidate)) if is_files else ("old", "new")
        shown = ("function", "same", "accepted", "file", "line")  # the rest is in the report
        return {
            "outcome": _OUTCOMES[result.exit_status],
            "report": "\n".join(as_text(result, names)),
            "functions": [{n: getattr(found, n) for n in shown} for found in result.functions],
        }

    if gate is None:
        return server

    @server.tool()
    async def decide(
        prompt: Annotated[str, _text("The task: a stub, a description, or an edit's instruction.")],
        replies: Annotated[
            list[str | dict[str, Any]] | None,
            _text(f"{gate.file.replies} separate replies, the one to serve first."),
        ] = None,
        model: Annotated[str | None, _text("The model that wrote the replies.")] = None,
        before: Annotated[str | None, _text("For an edit, the code as it is.")] = None,
    ) -> dict[str, Any]:
        """Get code that a calibrated gate accepts, or an abstention, with `code` null.

        Without `replies`, the gate asks its own model. Do not ask again after an abstention: the
        bound is for one attempt. It holds only for replies that were made as in calibration, so
        code from any other model gets a score, no code and no bound: `outcome` is not_certified.
        """
        if replies is None:
            made = await in_turn(partial(gate.ask, prompt, before=before))
        else:
            made = await in_turn(partial(gate.decide, prompt, replies, before=before))
        found: dict[str, Any] = msgspec.to_builtins(made)
        if replies is not None and (why := _doubt(gate.file.setup, replies, model)):
            reason = f"Not certified: {why}. The score is only a hint."
            said = {"outcome": "not_certified", "score": made.score, "reason": reason}
            return dict.fromkeys(found) | said
        return {"outcome": "abstained" if made.code is None else "answered"} | found

    return server


def _doubt(setup: ModelSetup | None, replies: list[Any], model: str | None) -> str | None:
    """An agent is likely to send code of its own, which the gate was not calibrated on."""
    if setup is None:
        return (
            "the gate's samples named no model, so it cannot tell that these replies are like "
            "them. Calibrate with `scg run --setup`"
        )
    # `Gate.decide` has compared any `setup` in the rows with its own.
    if model is None and all(isinstance(row, dict) and row.get("setup") for row in replies):
        return None
    if model in (setup.model, model_name(setup)):
        return None
    return f"the gate was calibrated on {setup.model}, and `model` is {model or 'not given'}"
