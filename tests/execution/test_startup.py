import json
import shutil
import subprocess
import sys

import pytest

from scg.errors import EnvironmentFault
from scg.execution import runner as runner_module
from scg.execution import startup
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


@pytest.mark.slow
def test_doctor_names_the_sandbox_and_shows_its_controls(cli):
    told, report = cli("doctor"), json.loads(cli("doctor", "--json").stdout)
    assert told.status == 0
    assert "seccomp" in told.stdout and "looping code is stopped" in told.stdout
    assert report["sandbox"] in ("landlock", "bubblewrap", "namespaces")
    assert [control["ok"] for control in report["controls"]] == [True] * 8


@pytest.mark.slow
def test_doctor_is_blunt_about_no_sandbox(cli):
    told = cli("doctor", "--sandbox", "none")
    assert told.status == 0 and "NONE" in told.stdout


def test_bubblewrap_is_used_where_landlock_is_missing(no_landlock):
    try:
        open_runner("bubblewrap")
    except EnvironmentFault as fault:
        pytest.skip(str(fault))
    assert open_runner().backend == "bubblewrap"


@pytest.fixture
def no_namespaces(monkeypatch):
    command = backends.command
    refused = [sys.executable, "-Sc", "raise SystemExit('uid map: Permission denied')"]
    monkeypatch.setattr(
        backends,
        "command",
        lambda kind, *rest: (
            refused if kind in ("bubblewrap", "namespaces") else command(kind, *rest)
        ),
    )


def test_apparmor_is_named_where_it_restricts_namespaces(
    no_landlock, no_namespaces, monkeypatch, tmp_path
):
    """https://ubuntu.com/blog/ubuntu-23-10-restricted-unprivileged-user-namespaces"""
    monkeypatch.setattr(startup, "_APPARMOR", setting := tmp_path / "setting")
    for value in (0, 1):
        setting.write_text(f"{value}\n")
        with pytest.raises(EnvironmentFault, match="uid map") as fault:
            open_runner()
        assert ("AppArmor" in str(fault.value)) == value


def test_namespaces_are_used_where_bubblewrap_fails_too(no_landlock, monkeypatch):
    """As under gVisor: https://github.com/containers/bubblewrap/issues/745"""
    if subprocess.run(["unshare", "-Urm", "true"], check=False).returncode:
        pytest.skip("this machine allows no user namespace")
    monkeypatch.setattr(shutil, "which", lambda _: "/bin/false")
    assert open_runner().backend == "namespaces"


@pytest.mark.slow
def test_packages_that_cannot_be_read_give_no_verdict_and_none_is_cached(
    cli, job, write_jsonl, monkeypatch
):
    write_jsonl("s.jsonl", [{"task_id": "t", "completion": "    import idna\n    return 1\n"}])
    readable = backends.readable
    with monkeypatch.context() as broken:
        broken.setattr(
            backends,
            "readable",
            lambda python: [p for p in readable(python) if not python.packages[0].startswith(p)],
        )
        for command in (job, ["doctor"]):
            status, stdout, stderr = cli(*command)
            assert (status, stdout) == (3, "")
            assert "installed packages can be imported" in stderr and "--sandbox none" not in stderr
    vars(runner_module._local)["sessions"].clear()
    assert json.loads(cli(*job).stdout)["pass_at_k"] == {"1": 1.0}


def test_a_rule_that_landlock_does_not_honour_is_found(tmp_path):
    if not confinement.landlock_version():
        pytest.skip("the kernel has no Landlock")
    source = """if True:
        import sys
        from scg.execution.sandbox import confinement
        call = confinement._call
        confinement._call = lambda *words: 0 if words[1] == 445 else call(*words)  # adds no rule
        try:
            confinement.confine("landlock", [], sys.argv[1])
        except OSError as error:
            print(error)
    """
    said = subprocess.check_output([sys.executable, "-c", source, tmp_path], text=True)
    assert f"a rule for {tmp_path} and does not honour it" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "megabytes", "cure"), [("FSIZE", 10, "-f"), ("AS", 1000, "-v"), ("DATA", 900, "-d")]
)
def test_an_inherited_limit_is_named_and_no_sandbox_is_not_the_advice(kind, megabytes, cure):
    source = (
        f"import resource as r, scg.cli; r.setrlimit(r.RLIMIT_{kind}, ({megabytes} << 20,) * 2)\n"
        "scg.cli.main()"
    )
    ended = subprocess.run([sys.executable, "-c", source, "doctor"], capture_output=True, text=True)
    assert ended.returncode == 3
    assert f"is {megabytes:,} MB" in ended.stderr and f"ulimit {cure}" in ended.stderr
    assert "--sandbox none" not in ended.stderr


def test_with_no_sandbox_nothing_runs_unless_asked(cli, job, no_landlock, no_namespaces):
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
