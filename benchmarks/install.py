"""Install the committed project as a newcomer would, and use it outside the checkout. Linux only.

    python benchmarks/install.py PYTHON [PYTHON ...] [--ways wheel git user pipx] [--no-demo]

wheel: into a virtual environment, from a wheel built here. git: the same from a git+file URL.
user: `pip install --user`. pipx: through pipx. Each has a new home folder with a space and an
accent in its name. Started as root, it does all this as `nobody`, who must be able to run PYTHON.
Every way runs `scg doctor`, `eval` and `check --git`; the first two also run `scg demo`. The peer
of `scg --help` is the same interpreter doing nothing. Exits 1 if a step fails, if the base install
brings a heavy package, or if `scg --help` takes 0.3 seconds.
"""

import argparse
import json
import os
import pwd
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WAYS = ("wheel", "git", "user", "pipx")
HEAVY = {"torch", "transformers", "ray", "fastapi", "starlette", "uvicorn", "flask", "django"}
HELP_SECONDS = 0.3
PASSED_ON = re.compile(r"PIP_.*|SSL_CERT_.*|.*_CA_BUNDLE|.*_PROXY|OPENBLAS_CORETYPE", re.IGNORECASE)
PROBLEMS = "".join(
    f'def add_{k}(n: int) -> int:\n    """Add {k}.\n    >>> add_{k}(0)\n    {k}\n    """\n'
    f"    return n + {k}\n"
    for k in (1, 2)
)


class Failed(Exception):
    pass


class Newcomer:
    """An ordinary user with an empty home folder."""

    def __init__(self, home):
        self.home, self.identity = home, {}
        home.mkdir()
        if os.geteuid() == 0:
            user = pwd.getpwnam("nobody")
            self.identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        self.own(home)
        self.variables = {k: v for k, v in os.environ.items() if PASSED_ON.fullmatch(k)}
        self.variables |= {"HOME": str(home), "PATH": "/usr/local/bin:/usr/bin:/bin"}

    def own(self, folder):
        if self.identity:
            for path in (folder, *folder.rglob("*")):
                os.lchown(path, self.identity["user"], self.identity["group"])

    def run(self, *command, status=0):
        ended = subprocess.run(
            command, cwd=self.home, env=self.variables, capture_output=True, **self.identity
        )
        if ended.returncode != status:
            said = (ended.stdout + ended.stderr).decode(errors="replace")[-2000:]
            raise Failed(f"{' '.join(map(str, command))} exited {ended.returncode}:\n{said}")
        return ended.stdout.decode()

    def seconds(self, *command):
        start = time.perf_counter()
        self.run(*command)
        return time.perf_counter() - start

    def environment(self, python, name):
        self.run(python, "-m", "venv", name)
        return self.home / name / "bin" / "python"


def build(python, project, folder):
    """A clone of what is committed, and its wheel, which is made from its source archive."""
    builder, clone = Newcomer(folder / "builder"), folder / "builder" / "clone"
    subprocess.run(["git", "clone", "--quiet", "--no-hardlinks", project, clone], check=True)
    builder.own(clone)
    inner = builder.environment(python, "venv")
    builder.run(inner, "-m", "pip", "install", "build")
    builder.run(inner, "-m", "build", "--outdir", "dist", clone)
    return clone, next(builder.home.glob("dist/*.whl"))


def install(user, python, way, clone, wheel):
    """The command, the interpreter behind it, and the folder that holds its packages."""
    local = user.home / ".local"
    if way == "user":
        user.run(python, "-m", "pip", "install", "--user", "--break-system-packages", wheel)
        return local / "bin" / "scg", python, local
    inner = user.environment(python, "venv")
    if way == "pipx":
        user.run(inner, "-m", "pip", "install", "pipx")
        user.run(inner, "-m", "pipx", "install", wheel)
        scg = local / "bin" / "scg"
        return scg, scg.resolve().with_name("python"), scg.resolve().parents[1]
    user.run(inner, "-m", "pip", "install", wheel if way == "wheel" else f"git+{clone.as_uri()}")
    return inner.with_name("scg"), inner, inner.parents[1]


def try_out(user, scg, python, packages, demo):
    """Print what was seen, and return whether the targets were met."""
    names = {path.name.split("-")[0].lower() for path in packages.rglob("*.dist-info")}
    print(f"  {len(names)} packages; heavy ones: {', '.join(sorted(names & HEAVY)) or 'none'}")
    pairs = [(user.seconds(scg, "--help"), user.seconds(python, "-c", "pass")) for _ in range(11)]
    ours, bare = map(statistics.median, zip(*pairs, strict=True))
    print(f"  scg --help: {ours:.3f} s, {ours / bare:.1f} times `python -c pass` ({bare:.3f} s)")
    doctor = json.loads(user.run(scg, "doctor", "--json"))
    tools = ", ".join(tool["language"] for tool in doctor["toolchains"] if tool["ok"]) or "none"
    print(f"  scg doctor: Python {doctor['python']}, {doctor['sandbox']}; toolchains: {tools}")
    (user.home / "problems.py").write_text(PROBLEMS)
    samples = (
        {"task_id": f"problems.py::add_{k}", "solution": f"def add_{k}(n):\n    return n + 1"}
        for k in (1, 2)
    )
    (user.home / "samples.jsonl").write_text("\n".join(map(json.dumps, samples)))
    flags = "--samples", "samples.jsonl", "--workers", "2", "--json"
    found = json.loads(user.run(scg, "eval", "problems.py", *flags))["pass_at_k"]["1"]
    print(f"  scg eval, of one right and one wrong sample: pass@1 {found}")
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-C", "project"
    user.run("mkdir", "project")
    user.run("cp", "problems.py", "project")
    for step in ("init",), ("add", "."), ("commit", "-m", "Add"):
        user.run(*git, *step)
    user.run("sed", "-i", "s/n + 2/abs(n) + 2/", "project/problems.py")
    report = user.run(scg, "check", "project", "--git", "HEAD", status=1)
    print(f"  scg check --git: {report.splitlines()[0]}")
    if demo:
        summary = json.loads(user.run(scg, "demo", "--json"))
        figures = (f"{key} {summary[key]}" for key in ("certified", "threshold", "risk_bound"))
        print(f"  scg demo: {summary['problems']} problems, {', '.join(figures)}")
    return found == 0.5 and ours < HELP_SECONDS and not names & HEAVY


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pythons", nargs="+", metavar="PYTHON")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--no-demo", action="store_true")
    parser.add_argument("--project", type=Path, default=Path(__file__).resolve().parents[1])
    arguments = parser.parse_args()
    pythons = [os.path.abspath(shutil.which(name) or name) for name in arguments.pythons]
    met = True
    with tempfile.TemporaryDirectory(prefix="scg-install-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        clone, wheel = build(pythons[0], arguments.project, folder)
        print(f"{wheel.name}: {wheel.stat().st_size / 1000:,.0f} kB")
        for python in pythons:
            for way in arguments.ways:
                user = Newcomer(folder / "café home")
                print(f"{python}, {way}, as user {user.run('id', '-u').strip()}", flush=True)
                try:
                    installed = install(user, python, way, clone, wheel)
                    met &= try_out(user, *installed, way in WAYS[:2] and not arguments.no_demo)
                except Failed as failure:
                    met = False
                    print(f"  FAILED: {failure}")
                shutil.rmtree(user.home)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
