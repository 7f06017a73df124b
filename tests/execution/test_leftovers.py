"""However a run ends, it leaves no process and no scratch folder."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROBLEM = {"task_id": "t", "prompt": "def f():\n", "canonical_solution": "    return 1\n"}
PROBLEM["test"] = "assert f() == 1"


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def processes_under(folder):
    """The run works in this folder, and its sandboxes in folders inside it."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            found += [link.parent.name] * os.readlink(link).startswith(str(folder))
    return found


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "temporary").mkdir()
    return tmp_path / "temporary"


@pytest.fixture
def start(write_jsonl, tmp_path, folder):
    started = []

    def launch(body, *flags):
        samples = [{"task_id": "t", "solution": f"import os, time\ndef f():\n    {body}"}]
        command = [sys.executable, "-m", "scg", "eval", write_jsonl("p.jsonl", [PROBLEM])]
        command += ["--samples", write_jsonl("s.jsonl", samples), "--suite", "given"]
        started.append(
            subprocess.Popen(
                [*command, "--time-limit", "100", "--out", tmp_path / "out", *map(str, flags)],
                cwd=folder,
                env={**os.environ, "TMPDIR": str(folder)},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
                start_new_session=True,
                # A shell's background jobs inherit an ignored Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        )
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()


@pytest.mark.parametrize("workers", [1, 2])
def test_after_a_normal_run(start, folder, workers):
    process = start("open('note', 'w'); return 1", "--workers", workers)
    stdout, stderr = process.communicate(timeout=120)
    assert (process.returncode, stderr) == (0, "")
    assert "1 pass" in stdout
    assert not list(folder.iterdir())
    eventually(lambda: not processes_under(folder))


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_after_an_interruption(start, folder, confined, how, workers):
    body = "os.mkdir('running'); time.sleep(1000)"
    process = start(body, "--workers", workers, "--sandbox", confined.backend)
    eventually(lambda: list(folder.glob("*/running")))
    assert len(processes_under(folder)) >= 2
    if how == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        process.kill()
    stdout, stderr = process.communicate(timeout=120)
    assert process.returncode == (130 if how == "ctrl-c" else -9)
    assert stdout == "" and "Traceback" not in stderr
    eventually(lambda: not processes_under(folder) and not list(folder.iterdir()))


def test_without_a_sandbox_a_programs_own_children_are_ended(start, folder):
    body = "os.fork() or os.mkdir('running'); time.sleep(200)"
    process = start(body, "--workers", 1, "--sandbox", "none")
    eventually(lambda: list(folder.glob("*/running")))
    os.killpg(process.pid, signal.SIGINT)
    eventually(lambda: not processes_under(folder) and not list(folder.iterdir()))
