"""Real Ray nodes on this machine. They keep to loopback, by the settings of `--ray local`."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import pytest

from scg.workers import local_cluster

# As Ray's own test clusters do it: `ray start` joins no cluster that keeps to loopback.
NODE = """
import signal, sys
from ray._private import node, parameter, services

folder, port, cpus, role = sys.argv[1:]
place = {"gcs_address": f"127.0.0.1:{port}"}
if role == "head":
    place = {"gcs_server_port": int(port), "include_dashboard": False, "no_monitor": True}
settings = parameter.RayParams(
    num_cpus=int(cpus), num_gpus=0, resources={"TPU": 0}, object_store_memory=10**8,
    min_worker_port=0, max_worker_port=0, node_manager_port=0, dashboard_agent_listen_port=0,
    include_log_monitor=False, temp_dir=folder, **place,
)
started = node.Node(settings, head=role == "head")
services.wait_for_node(started.gcs_address, started.plasma_store_socket_name, 100)
print("runtime started")
signal.pause()
"""


class Process(NamedTuple):
    pid: int
    parent: int
    command: str


class Machine:
    """The processes that carry one mark in their environment, and their descendants."""

    def __init__(self, folder):
        self.folder, self.variables = folder, {"SCG_TEST_MACHINE": str(folder)}
        self._mark = f"SCG_TEST_MACHINE={folder}\0".encode()
        self._seen = set()
        self._older = set(os.listdir("/proc"))

    def processes(self):
        every = {}
        for name in filter(str.isdigit, set(os.listdir("/proc")) - self._older):
            home = Path("/proc", name)
            with suppress(OSError):
                status = (home / "stat").read_bytes().rpartition(b")")[2].split()
                command = (home / "cmdline").read_bytes().decode(errors="replace")
                if status[0] != b"Z":
                    # With its start time, so that a pid that is used again is not taken for ours.
                    identity = int(home.name), status[19]
                    every[identity] = Process(identity[0], int(status[1]), command)
                    if self._mark in (home / "environ").read_bytes():
                        self._seen.add(identity)
        while True:
            ours = {identity[0] for identity in self._seen & every.keys()}
            more = {identity for identity, one in every.items() if one.parent in ours}
            if more <= self._seen:
                return [one for identity, one in every.items() if identity in self._seen]
            self._seen |= more

    def programs(self):
        """The sandboxed programs that are running: the children that zygotes have forked."""
        forks = [p for p in self.processes() if "sandbox.zygote" in p.command]
        forks = [p for p in forks if "python" in p.command.partition("\0")[0]]
        return [p for p in forks if p.parent in {other.pid for other in forks}]

    def signal(self, number):
        for process in self.processes():
            with suppress(ProcessLookupError):
                os.kill(process.pid, number)

    def lose_power(self):
        """Frozen first, so that no process sees another die. Returns the programs cut short."""
        self.signal(signal.SIGSTOP)
        self.signal(signal.SIGSTOP)  # for any that was forked meanwhile
        running = self.programs()
        self.signal(signal.SIGKILL)
        return running


class Nodes:
    def __init__(self, folder):
        self.folder, self.started = Path(folder), []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        variables = local_cluster.variables(folder).items()
        self.variables = dict(variables - local_cluster.SPARE_SANDBOXES.items())

    def add(self, cpus, **variables):
        """The first is the head. Each has a cache folder of its own, as if on its own disk."""
        home = self.folder / f"node{len(self.started)}"
        home.mkdir()
        machine = Machine(home)
        command = [sys.executable, "-c", NODE, self.folder, str(self.port), str(cpus)]
        command += ["worker" if self.started else "head"]
        variables |= self.variables | machine.variables
        variables |= {"SCG_CACHE_DIR": str(home / "cache"), "TMPDIR": str(home)}
        variables |= {"RAY_health_check_period_ms": "500", "PYTHONUNBUFFERED": "1"}
        with open(log := home / "log", "wb") as file:
            process = subprocess.Popen(
                command, stdout=file, stderr=file, cwd=home, env=os.environ | variables
            )
        self.started.append((machine, process))
        wait_until(lambda: "runtime started" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return machine


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@pytest.fixture
def eventually():
    return wait_until


@pytest.fixture
def ray():
    if find_spec("ray") is None:
        assert not os.environ.get("SCG_TEST_ALL"), "SCG_TEST_ALL is set, and Ray is not installed"
        pytest.skip("needs the extra `ray`")


@pytest.fixture
def machine(tmp_path):
    yield (marked := Machine(tmp_path))
    marked.lose_power()


@pytest.fixture
def nodes(ray, monkeypatch):
    for name in [name for name in os.environ if name.startswith("RAY_")]:
        monkeypatch.delenv(name)
    # Not under tmp_path, which is too long for the paths of Ray's sockets.
    cluster = Nodes(tempfile.mkdtemp(prefix="scg-nodes-", dir="/tmp"))
    for name, value in cluster.variables.items():
        if name.startswith("RAY_"):
            monkeypatch.setenv(name, value)
    yield cluster
    for machine, process in cluster.started:
        machine.lose_power()
        process.wait()
    shutil.rmtree(cluster.folder, ignore_errors=True)


@pytest.fixture
def job(write_jsonl):
    """Problems, and for each a right and a wrong sample that take `seconds` to load."""

    def write(count, seconds=0):
        problems, samples = [], []
        for n in range(count):
            task = {"task_id": f"add{n}"}
            problem = {"prompt": "def f(x: int):\n", "canonical_solution": f"    return x + {n}\n"}
            problems.append(task | problem | {"test": f"assert f(-1) == {n - 1}"})
            slow = f"import time\ntime.sleep({seconds})\n"
            samples.append(task | {"solution": f"{slow}def f(x):\n    return {n} + x"})
            samples.append(task | {"solution": f"def f(x):\n    return {n} - abs(x)"})
        return write_jsonl("problems.jsonl", problems), write_jsonl("samples.jsonl", samples)

    return write
