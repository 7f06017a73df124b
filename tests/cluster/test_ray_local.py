"""`--ray local` keeps to this machine, and leaves nothing behind."""

import ipaddress
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from scg.workers import local_cluster

pytestmark = pytest.mark.slow

LISTENING = "0A"


def sockets(processes):
    """(own address, other address, state) of their TCP and UDP sockets."""
    links = set()
    for process in processes:
        for descriptor in Path(f"/proc/{process.pid}/fd").glob("*"):
            with suppress(OSError):
                links.add(os.readlink(descriptor))
    tables = (Path("/proc/net", name) for name in ("tcp", "tcp6", "udp", "udp6"))
    rows = (row.split() for path in tables if path.exists() for row in path.read_text().split("\n"))
    ours = [row for row in rows if row and f"socket:[{row[9]}]" in links]
    return [(address(row[1]), address(row[2]), row[3]) for row in ours]


def address(text):
    words = [int(text[at : at + 8], 16) for at in range(0, text.index(":"), 8)]
    found = ipaddress.ip_address(b"".join(word.to_bytes(4, sys.byteorder) for word in words))
    return getattr(found, "ipv4_mapped", None) or found


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_it_keeps_to_loopback_and_ends_with_the_run(ray, job, machine, eventually, tmp_path, how):
    problems, samples = job(1, seconds=100)
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "scg", "eval", problems, "--samples", samples, "--json"]
    command += ["--suite", "given", "--time-limit", "200", "--ray", "local", "--workers", "1"]
    run = subprocess.Popen(
        command,
        cwd=tmp_path,
        env=os.environ | machine.variables | {"TMPDIR": str(scratch)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    seen = []

    def a_program_sleeps():
        assert run.poll() is None, run.stderr.read()
        seen.append(machine.programs())
        return len(seen) > 5 and seen[-1] and seen[-1] == seen[-6]

    eventually(a_program_sleeps)
    processes = machine.processes()
    [server] = [p for p in processes if p.command.partition("\0")[0].endswith("gcs_server")]
    folder = Path(os.readlink(f"/proc/{server.pid}/cwd"))
    assert b"RAY_AUTH_MODE=token" in Path(f"/proc/{server.pid}/environ").read_bytes()
    assert folder.name.startswith("scg-ray-")
    found = sockets(processes)
    assert any(state == LISTENING for *_, state in found)
    for own, other, state in found:
        assert own.is_loopback and (other.is_loopback or state == LISTENING)

    os.killpg(run.pid, how)
    stdout, stderr = run.communicate(timeout=60)
    assert run.returncode and not stdout and "Traceback" not in stderr
    eventually(lambda: not machine.processes())
    assert not folder.exists() and not list(scratch.iterdir())


NO_PROBE = """
import os
from ray._common.usage import usage_lib

usage_lib.get_cloud_from_metadata_requests = lambda: "probed"
print(usage_lib.usage_stats_enabled(), repr(usage_lib._usage_stats_report_url()))
for path in ("~/ray_bootstrap_config.yaml", "absent.yaml"):
    print(usage_lib.get_cluster_config_to_report(os.path.expanduser(path)).cloud_provider)
"""


def test_ray_reports_no_usage_and_asks_no_metadata_server(ray, tmp_path):
    variables = os.environ | local_cluster.variables(str(tmp_path))
    variables.pop("KUBERNETES_SERVICE_HOST", None)
    said = subprocess.check_output([sys.executable, "-c", NO_PROBE], env=variables, text=True)
    assert said.split() == ["False", "''", "None", "probed"]
