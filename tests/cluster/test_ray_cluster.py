"""Clusters of real nodes, which fail in the middle of the work."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import scg
from scg.execution.program import Program, pack
from scg.execution.startup import open_runner
from scg.values.encoding import encode
from scg.workers import Workers

pytestmark = pytest.mark.slow


def test_two_nodes_give_the_local_result_though_one_is_killed(
    nodes, job, eventually, tmp_path, monkeypatch, capfd
):
    problems, samples = job(14, seconds=0.5)
    head = nodes.add(cpus=1)
    doomed = nodes.add(cpus=1)
    killed = {}

    def progress(stage, done, total):
        """Kill the node when it is caught running a sample."""
        if stage == "Judging" and not killed and doomed.programs():
            doomed.signal(signal.SIGSTOP)
            if doomed.programs():
                killed.update(programs=doomed.lose_power(), left=total - done)
            doomed.signal(signal.SIGCONT)

    options = {"samples": samples, "tests": 30}
    scg.evaluate(problems, out=tmp_path / "ray", ray=nodes.address, progress=progress, **options)
    assert killed["programs"] and killed["left"] > 0
    assert not doomed.processes()
    assert capfd.readouterr() == ("", "")
    eventually(lambda: not list(head.folder.glob("scg-*")))  # no sandbox is left on a node

    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path / "another cache"))
    local = scg.evaluate(problems, out=tmp_path / "local", workers=1, **options)
    assert [row.status for row in local.results] == ["pass", "wrong_answer"] * 14
    for name in ("results.jsonl", "summary.json"):
        assert (tmp_path / "ray" / name).read_bytes() == (tmp_path / "local" / name).read_bytes()


def test_faults_on_a_node_and_the_loss_of_the_head(nodes, eventually, runner, monkeypatch):
    head = nodes.add(cpus=1)
    with Workers(ray=nodes.address) as workers:
        with pytest.raises(scg.InputError, match=r"^There is no sandbox 'moat'") as raised:
            list(workers.map(open_runner, [(None, ("moat",))]))
        assert type(raised.value) is scg.InputError

        # The program's zygote is killed under it, and the worker lives.
        zygotes = []

        def kill_zygote():
            zygotes.append(eventually(head.programs)[0].parent)
            os.kill(zygotes[0], signal.SIGKILL)

        (killer := threading.Thread(target=kill_zygote)).start()
        slow = Program("import time\ntime.sleep(2)\ndef f(x):\n    return x + 1", "f")
        [(_, results)] = workers.map(runner.run, [(None, (slow, pack([encode((1,))])))])
        killer.join()
        assert zygotes and results.outcomes == [encode(2)]

        # Four calls are taken for the one CPU, however many there are.
        calls = ((n, (n,)) for n in range(1000))
        next(workers.map(abs, calls))
        assert next(calls)[0] == 4

        monkeypatch.setattr("scg.workers.cluster._SILENT_SECONDS", 5)
        list(workers.map(abs, [(None, (1,))]))
        head.lose_power()
        with pytest.raises(scg.EnvironmentFault, match=f"cluster at {nodes.address} failed"):
            list(workers.map(time.sleep, [(None, (1,))]))


CALLER = """
import sys, time, ray, scg
from scg.workers import Workers

def fault(function, *arguments):
    try:
        list(workers.map(function, [(None, arguments)]))
    except scg.EnvironmentFault as error:
        print(error, flush=True)

ray.init(sys.argv[1], log_to_driver=False)
with Workers(ray="auto") as workers:
    fault(abs, 1)
    input()
    fault(abs, 1)
print(ray.is_initialized(), ray.get(ray.put("still connected")))
"""


def test_another_version_is_refused_and_the_callers_own_ray_is_left_alone(nodes, tmp_path):
    other = tmp_path / "other" / "scg"
    shutil.copytree(Path(scg.__file__).parent, other)
    with open(other / "records.py", "a") as file:
        file.write("# changed\n")
    nodes.add(cpus=0)
    stranger = nodes.add(cpus=1, PYTHONPATH=str(other.parent))
    command = [sys.executable, "-c", CALLER, nodes.address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, cwd=tmp_path, **pipes) as caller:
        try:
            refusal = caller.stdout.readline()
            stranger.lose_power()
            rest, _ = caller.communicate("\n", timeout=120)
        finally:
            caller.kill()
    assert f"node {os.uname().nodename} (127.0.0.1, id " in refusal
    assert "has another version of scg" in refusal
    assert "no node with a CPU" in rest
    assert rest.endswith("True still connected\n")
