import json
import shutil
import subprocess
import sys

import pytest

from scg.errors import EnvironmentFault
from scg.execution import runner as runner_module
from scg.execution.sandbox import backends, confinement
from scg.execution.startup import open_runner


@pytest.fixture(autouse=True)
def no_warm_zygotes(monkeypatch):
    monkeypatch.setitem(vars(runner_module._local), "sessions", {})


@pytest.fixture
def no_landlock(monkeypatch):
    monkeypatch.setattr(confinement, "landlock_version", lambda: 0)


@pytest.fixture
def job(write_jsonl):
    problem = {"task_id": "t", "prompt": "def f():\n", "canonical_solution": "    return 1\n"}
    problems = write_jsonl("p.jsonl", [{**problem, "test": "assert f() == 1"}])
    samples = write_jsonl("s.jsonl", [{"task_id": "t", "completion": "    return 1\n"}])
    return "eval", problems, "--samples", samples, "--suite", "given", "--workers", 1, "--json"


def test_doctor_names_the_sandbox_and_shows_its_controls(cli):
    told, report = cli("doctor"), json.loads(cli("doctor", "--json").stdout)
    assert told.status == 0
    assert "seccomp" in told.stdout and "looping code is stopped" in told.stdout
    assert report["sandbox"] in ("landlock", "bubblewrap")
    assert [control["ok"] for control in report["controls"]] == [True] * 6


def test_doctor_is_blunt_about_no_sandbox(cli):
    told = cli("doctor", "--sandbox", "none")
    assert told.status == 0 and "NONE" in told.stdout


def test_bubblewrap_is_used_where_landlock_is_missing(no_landlock):
    try:
        open_runner("bubblewrap")
    except EnvironmentFault as fault:
        pytest.skip(str(fault))
    assert open_runner().backend == "bubblewrap"


def test_with_neither_nothing_runs_unless_asked(cli, job, no_landlock, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    for command in (job, ["doctor"]):
        status, stdout, stderr = cli(*command)
        assert (status, stdout) == (3, "")
        assert "no Landlock" in stderr and "bubblewrap" in stderr and "--sandbox none" in stderr
    assert json.loads(cli(*job, "--sandbox", "none").stdout)["pass_at_k"] == {"1": 1.0}


def test_a_child_that_cannot_start_gives_no_score_even_from_the_cache(
    cli, job, monkeypatch, tmp_path
):
    assert cli(*job).status == 0
    vars(runner_module._local)["sessions"].clear()
    broken = [sys.executable, "-Sc", "raise SystemExit('a library is missing')"]
    monkeypatch.setattr(backends, "command", lambda *_: broken)
    status, stdout, stderr = cli(*job, "--out", "second")
    assert (status, stdout) == (3, "")
    assert "a library is missing" in stderr and "Traceback" not in stderr
    assert not list((tmp_path / "second").iterdir())


def test_a_sandbox_that_starts_but_guards_nothing_is_refused(monkeypatch):
    session = runner_module.Session
    monkeypatch.setattr(
        runner_module, "Session", lambda setup: session(setup._replace(backend="none"))
    )
    with pytest.raises(EnvironmentFault, match="the control 'files cannot be read'"):
        open_runner()


def test_the_sandbox_starts_with_standard_streams_closed():
    source = (
        "import os; from scg.execution.startup import open_runner\n"
        "os.close(0); os.close(2); open_runner()"
    )
    assert subprocess.run([sys.executable, "-c", source], check=False).returncode == 0
