"""`scg doctor`."""

from typer import Exit

from scg.cli import options as o
from scg.cli.terminal import emit_json, say

_PROTECTION = {
    "landlock": "Landlock and seccomp",
    "bubblewrap": "bubblewrap and seccomp",
    "none": "NONE: programs run with your own access to files and the network",
}


def doctor(sandbox: o.Sandbox = o.SandboxName.auto, json: o.Json = False) -> None:
    """Show which sandbox this machine gives, and run programs whose outcome is known."""
    import platform

    from scg.execution.startup import controls, open_runner
    from scg.store import cache_dir

    runner = open_runner(sandbox)
    results = list(controls(runner))
    if json:
        emit_json(
            {
                "python": platform.python_version(),
                "sandbox": runner.backend,
                "cache": str(cache_dir()),
                "controls": [control._asdict() for control in results],
            }
        )
    else:
        say(f"Python   {platform.python_version()} on {platform.system()} {platform.release()}")
        say(f"Sandbox  {_PROTECTION[runner.backend]}")
        say(f"Limits   {runner.time_limit:g} s of CPU a test, {runner.memory_limit} MB of memory")
        say(f"Cache    {cache_dir()}")
        for control in results:
            say(f"  {'ok    ' if control.ok else 'FAILED'} {control.name}: {control.outcome}")
    raise Exit(0 if all(control.ok for control in results) else 3)
