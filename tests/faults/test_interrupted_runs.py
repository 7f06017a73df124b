"""A run that is stopped at any step, or shares its cache, ends as an undisturbed one does."""

import os
import random
import subprocess
import sys
from signal import SIGHUP, SIGINT, SIGKILL, SIGTERM

import pytest

pytestmark = pytest.mark.slow

MOMENTS = int(os.environ.get("SCG_TEST_MOMENTS", "1"))  # for each workflow and signal


@pytest.mark.parametrize("workflow", ["run", "eval", "fuzz", "generate", "experiment"])
def test_a_stopped_run_goes_on_to_the_same_bytes(new_place, commands, model, workflow):
    calm, command, rng = new_place(), commands[workflow], random.Random(workflow)
    expected = calm.run(command)
    assert expected.status in (0, 1) and calm.files(), expected.stderr
    requests = len(model.calls)
    for _ in range(MOMENTS):
        for signal in (SIGKILL, rng.choice([SIGINT, SIGTERM, SIGHUP])):
            place, step = new_place(), rng.randrange(expected.steps * 9 // 10)
            model.calls.clear()
            stopped = place.run(command, signal=signal, step=step)
            assert stopped.status == (-9 if signal == SIGKILL else 128 + signal), stopped
            assert "Traceback" not in stopped.stderr
            shown = {name: data for name, data in place.files().items() if name[0] != "."}
            assert shown.items() <= calm.files().items()
            assert "summary.json" not in shown or shown == calm.files()
            place.wait_for_its_processes()

            assert place.run(command).status == expected.status
            assert place.files() == calm.files(), (signal, step)
            assert not [*place.temporary.iterdir(), *place.folder.rglob("*.partial")]
            assert len(model.calls) <= requests + 1  # the one that was under way


def test_two_runs_start_on_one_empty_cache_and_one_out(new_place, commands):
    calm, place = new_place(), new_place()
    expected = calm.run(commands["eval"])
    for finished in place.run_together(commands["eval"], commands["eval"]):
        assert finished[:3] == expected[:3]
    assert place.files() == calm.files()


def scg(*arguments, **streams):
    return subprocess.run([sys.executable, "-m", "scg", *arguments], check=False, **streams)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_reader_that_has_left_changes_no_exit_status(closed_pipe):
    ended = scg("cache", stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert scg("cache", "--all", stderr=closed_pipe).returncode == 2


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_under_standard_output_is_named():
    with open("/dev/full", "wb") as full:
        ended = scg("cache", "--json", stdout=full, stderr=subprocess.PIPE, text=True)
    assert ended.returncode == 3
    assert ended.stderr.startswith("error: Cannot write to standard output: No space left")


def test_a_terminal_without_utf8_gets_escapes_and_json_stays_utf8(tmp_path):
    variables = os.environ | {"PYTHONIOENCODING": "ascii", "SCG_CACHE_DIR": f"{tmp_path}/é"}
    assert rb"/\xe9" in scg("cache", env=variables, capture_output=True).stdout
    assert "/é".encode() in scg("cache", "--json", env=variables, capture_output=True).stdout
