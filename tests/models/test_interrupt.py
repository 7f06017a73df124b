"""Ctrl-C during `scg generate`, sent to the whole process group as a terminal sends it."""

import os
import signal
import subprocess
import time

import pytest

from scg.pipeline.generate import generate
from tests.models.scripted import HANG
from tests.models.test_generate import command, good, write_problems

pytestmark = pytest.mark.slow


def interrupt(server, folder, *, at, answer, grace):
    """Ctrl-C comes just before the answer to call number `at`. Returns the exit status."""

    def script(call):
        if call.number < at:
            return good(call)
        os.killpg(process.pid, signal.SIGINT)
        time.sleep(0.3)
        return answer(call)

    server.script = script
    write_problems(folder, 4)
    python, flag, main, *rest = command(folder, server, "-n", "2", "--concurrency", "1")
    before = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
        f"import scg.pipeline.asking as g; g._GRACE = {grace}; "
    )
    process = subprocess.Popen([python, flag, before + main, *rest], start_new_session=True)
    try:
        return process.wait(120)
    finally:
        process.kill()


@pytest.mark.parametrize(
    ("at", "answer", "grace", "kept"), [(0, good, 60, 2), (2, lambda call: HANG, 0.1, 4)]
)
def test_ctrl_c_keeps_what_arrives_and_waits_for_no_hung_server(
    serve, tmp_path, at, answer, grace, kept
):
    server = serve(good)
    assert interrupt(server, tmp_path, at=at, answer=answer, grace=grace) == 130
    assert len(server.calls) == at + 1
    server.script = good
    again = generate(
        tmp_path / "problems.jsonl", model="openai:m", base_url=server.url, n=2, out=tmp_path
    )
    assert again.cached == kept
