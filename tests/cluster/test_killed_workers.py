"""A worker process that is killed costs time, and no result."""

import os
import signal
import subprocess

import pytest

import scg
from scg.workers import Workers

pytestmark = pytest.mark.slow


def test_a_run_goes_on_after_a_worker_is_killed(job, machine, eventually, tmp_path, monkeypatch):
    problems, samples = job(10, seconds=0.2)
    killed = []

    def a_busy_worker():
        every = {process.pid: process for process in machine.processes()}
        for process in machine.programs():
            while process and process.parent != os.getpid():
                process = every.get(process.parent)
            if process:
                return process.pid
        return None

    def progress(stage, done, total):
        if stage == "Judging" and not killed:
            killed.append(total - done)
            os.kill(eventually(a_busy_worker), signal.SIGKILL)

    options = {"samples": samples, "suite": "given"}
    alone = scg.evaluate(problems, workers=2, **options)
    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path / "another cache"))
    for name, value in machine.variables.items():
        monkeypatch.setenv(name, value)
    assert scg.evaluate(problems, workers=2, progress=progress, **options).results == alone.results
    assert killed[0] > 10


def test_a_call_that_kills_every_worker_is_given_up(tmp_path):
    tries = tmp_path / "tries"
    command = ["sh", "-c", 'echo >> "$0"; kill -9 $PPID', tries]
    with pytest.raises(scg.EnvironmentFault, match="worker process was killed"), Workers(2) as two:
        list(two.map(subprocess.call, [(None, (command,))]))
    assert len(tries.read_text()) == 4
