"""`scg mcp`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from scg.cli import options as o
from scg.errors import require_extra

if TYPE_CHECKING:
    from scg.pipeline.workbench import CommonOptions

GateFile = Annotated[
    Path | None, Option("--gate", help="Also offer this gate's `decide`.", metavar="FILE")
]


def mcp(
    gate: GateFile = None,
    base_url: o.BaseUrl = None,
    workers: o.Workers = None,
    sandbox: o.Sandbox = o.SandboxName.auto,
    python: o.Python = None,
    time_limit: o.TimeLimit = 1.0,
    memory_limit: o.MemoryLimit = 1024,
) -> None:
    """Offer `check` and a gate to a coding agent, as MCP tools on standard input and output."""
    require_extra("scg mcp", "mcp", "mcp.server.mcpserver")
    from scg.gate.live import Gate
    from scg.server.mcp_tools import build_server

    loaded = Gate.load(gate, base_url=base_url, sandbox=sandbox, python=python) if gate else None
    options: CommonOptions = {"workers": workers, "sandbox": sandbox, "python": python}
    options |= {"time_limit": time_limit, "memory_limit": memory_limit}
    build_server(loaded, options).run()
