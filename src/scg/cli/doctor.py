"""`scg doctor`."""

from typer import Exit

from scg.cli import options as o
from scg.cli.terminal import emit_json, say, warn

_PROTECTION = {
    "landlock": "Landlock and seccomp",
    "bubblewrap": "bubblewrap and seccomp",
    "namespaces": "namespaces and seccomp",
    "none": "NONE: programs run with your own access to files and the network",
}


def doctor(
    sandbox: o.Sandbox = o.SandboxName.auto, python: o.Python = None, json: o.Json = False
) -> None:
    """Show this machine's sandbox and toolchains. Run programs whose outcome is known.

    Exits 3 if the sandbox or an installed toolchain fails. A missing toolchain is no fault.
    """
    import platform
    from importlib.metadata import distributions

    from scg.execution.startup import controls, open_runner, toolchains
    from scg.store import cache_dir

    runner = open_runner(sandbox, python=python)
    results = list(controls(runner))
    tools = list(toolchains(runner))
    ray = next((package.version for package in distributions(name="ray")), None)
    if json:
        emit_json(
            {
                "python": runner.interpreter.version,
                "sandbox": runner.backend,
                "cache": str(cache_dir()),
                "ray": ray,
                "controls": [control._asdict() for control in results],
                "toolchains": [tool._asdict() for tool in tools],
            }
        )
    else:
        say(f"Python   {runner.interpreter.version} on {platform.system()} {platform.release()}")
        say(f"Sandbox  {_PROTECTION[runner.backend]}")
        say(f"Limits   {runner.time_limit:g} s of CPU a test, {runner.memory_limit} MB of memory")
        say(f"Cache    {cache_dir()}")
        say(f"Ray      {ray or 'not installed; only --ray needs it'}")
        say("Controls")
        for control in results:
            say(f"  {'ok    ' if control.ok else 'FAILED'} {control.name}: {control.outcome}")
        say("Toolchains")
        for tool in tools:
            state = "ok     " if tool.ok else "FAILED " if tool.installed else "missing"
            say(f"  {state} {tool.language}: {tool.detail}")
    broken = [tool.language for tool in tools if tool.installed and not tool.ok]
    if broken:
        warn(f"error: The toolchain of {' and '.join(broken)} is installed and does not work.")
    raise Exit(0 if all(control.ok for control in results) and not broken else 3)
