"""What starting scg asks of the interpreter and of the packages around it."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import scg

HEAVY = r"numpy|scipy|openai|pydantic|jinja2|loky|rich\.console|pyarrow|torch|ray|fastapi|uvicorn"
WORKFLOWS = r"scg\.(pipeline|gate|fuzzing|judging|execution|formats|inputs|strategies)"


def python(*arguments):
    ended = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended


def test_help_loads_no_heavy_package_and_no_workflow():
    code = (
        "import atexit, sys, scg.cli\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
        "scg.cli.main()"
    )
    ended = python("-c", code, "--help")
    loaded = ended.stderr.split()
    assert ("calibrate" in ended.stdout, "typer" in loaded) == (True, True)
    assert [name for name in loaded if re.fullmatch(f"{HEAVY}|{WORKFLOWS}", name)] == []


def test_the_base_install_brings_no_torch_ray_or_web_framework():
    # Not the installed metadata, which in a checkout can be older than this file.
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
    seen, pending = set(), [(text, "") for text in project["project"]["dependencies"]]
    while pending:
        text, chosen = pending.pop()
        needed = Requirement(text)
        if not needed.marker or needed.marker.evaluate({"extra": chosen}):
            name = canonicalize_name(needed.name)
            for extra in ("", *needed.extras):
                if (name, extra) not in seen:
                    seen.add((name, extra))
                    pending += [(text, extra) for text in requires(name) or ()]
    names = {name for name, _ in seen}
    assert "markupsafe" in names, "the walk must reach the dependencies of dependencies"
    assert not names & {"torch", "ray", "fastapi", "starlette", "uvicorn", "flask", "django"}


def test_the_sandbox_needs_no_call_that_condas_python_lacks():
    """The source is searched too, since the sandbox's own processes cannot be patched."""
    lacking = r"\b(os|signal)\.(memfd_create|pidfd_\w+|copy_file_range)\("
    code = (
        "import os; vars(os).pop('memfd_create', None)\n"
        "from scg.execution.startup import open_runner; print(open_runner().backend)"
    )
    assert python("-c", code).stdout.strip() in ("landlock", "bubblewrap", "namespaces")
    package = Path(scg.__file__).parent
    assert [p for p in package.rglob("*.py") if re.search(lacking, p.read_text("utf-8"))] == []
