"""Windows and macOS, as far as Linux can stand in for them."""

import json
import subprocess
import sys

import pytest

from tests.models.scripted import ScriptedServer, chat
from tests.models.test_setup import CODE, PROBLEM

pytestmark = pytest.mark.slow

WINDOWS = """
import ctypes, enum, os, signal, sys
sys.modules.update(dict.fromkeys(("fcntl", "resource", "pwd", "grp", "termios", "pyseccomp")))
kept = {name: signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGABRT")}
for name in signal.Signals.__members__.keys() - kept.keys():
    delattr(signal, name)
signal.Signals = enum.IntEnum("Signals", kept)
for name in "fork killpg statvfs pread pwrite wait4 O_NONBLOCK O_PATH".split():
    delattr(os, name)
load = ctypes.CDLL.__init__
ctypes.CDLL.__init__ = lambda self, name, *more, **named: load(self, "" + name, *more, **named)
"""
MACOS = "import scg.execution.startup as s, types; s.sys = types.SimpleNamespace(platform='darwin')"


@pytest.fixture
def scg(tmp_path, write_jsonl):
    write_jsonl("p.jsonl", [PROBLEM])
    write_jsonl("s.jsonl", [{"task_id": "f", "solution": CODE}])
    write_jsonl("table.jsonl", [{"score": k, "correct": k > 5} for k in range(100)])
    (tmp_path / "f.py").write_text(CODE)

    def run(system, *arguments):
        command = [sys.executable, "-c", f"{system}\nimport scg.cli; scg.cli.main()", *arguments]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in ended.stderr
        return ended

    return run


def test_what_runs_no_code_works(scg, tmp_path):
    assert scg(WINDOWS, "--version").stdout.startswith("scg ")
    assert json.loads(scg(WINDOWS, "calibrate", "table.jsonl", "--out", "o", "--json").stdout)[
        "certified"
    ]
    (tmp_path / "o/report.html").unlink()
    assert scg(WINDOWS, "report", "o").returncode == 0 and (tmp_path / "o/report.html").exists()
    with ScriptedServer(lambda call: chat([CODE] * call.n)) as server:
        scg(WINDOWS, "generate", "p.jsonl", "--model", "openai:m", "--base-url", server.url)
    assert len((tmp_path / "scg-out/samples.jsonl").read_text().splitlines()) == 5
    assert scg(WINDOWS, "cache").returncode == 0


@pytest.mark.parametrize(
    ("system", "command"),
    [
        (WINDOWS, "doctor"),
        (WINDOWS, "run p.jsonl --samples s.jsonl --sandbox none"),
        (WINDOWS, "check f.py f.py"),
        (MACOS, "doctor"),
    ],
    ids=["doctor", "run", "check", "macos"],
)
def test_the_rest_says_where_to_run_it(scg, system, command):
    ended = scg(system, *command.split())
    assert ended.returncode == 3 and "Use WSL2, or a container" in ended.stderr
