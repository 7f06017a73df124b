"""What befalls the sandbox, the disk or a kit from outside never counts against a program."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from signal import SIG_IGN, SIGINT, SIGKILL, SIGTERM
from signal import signal as handle

import pytest

from scg.errors import DiskFault
from scg.execution import outcomes
from scg.execution.languages import builds, kits
from scg.execution.program import Program, pack
from scg.store import Store
from scg.values.encoding import encode

needs_perl = pytest.mark.skipif(not shutil.which("perl"), reason="perl is not installed")
# It says who it is, and then waits for the word to go on.
WAITS = """import os, time
open("starting", "w").write(str(os.getpid())); os.rename("starting", "pid")
while not os.path.exists("go"): time.sleep(0.005)
"""


@pytest.mark.parametrize("script", [False, True])
@pytest.mark.parametrize("signal", [SIGKILL, SIGTERM, SIGINT])
def test_a_program_that_is_signalled_from_outside_runs_again(
    runner, tmp_path, monkeypatch, signal, script
):
    if runner.backend != "landlock":
        pytest.skip("bubblewrap gives the program process ids of its own")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    source = WAITS + ("print(5)" if script else "def f(x): return '5\\n'")
    program, pause = Program(source, "" if script else "f", script=script), threading.Event()
    with ThreadPoolExecutor(1) as pool:  # a new thread starts a new sandbox, in this folder
        running = pool.submit(runner.run, program, pack([encode(("",))]), seconds=100)
        victim = None
        while not running.done():
            with suppress(OSError):
                for file in tmp_path.glob("*/pid"):
                    if victim is None:
                        os.kill(victim := int(file.read_text()), signal)
                    elif int(file.read_text()) != victim or not Path(f"/proc/{victim}").exists():
                        file.with_name("go").touch()
            pause.wait(0.005)
    assert victim and running.result().outcomes == [encode("5\n")]


def test_a_program_that_interrupts_itself_is_still_an_error(runner):
    program = Program("def f(): raise KeyboardInterrupt", "f")
    (outcome,) = runner.run(program, pack([encode(())])).outcomes
    assert outcomes.exception_name(outcome) == "KeyboardInterrupt"


def test_a_program_does_not_inherit_an_ignored_signal(runner):
    source = "import signal\ndef f(): return signal.getsignal(signal.SIGINT) == signal.SIG_IGN"
    before = handle(SIGINT, SIG_IGN)  # as in a worker
    try:
        with ThreadPoolExecutor(1) as pool:  # a new thread starts a new sandbox
            ran = pool.submit(runner.run, Program(source, "f"), pack([encode(())])).result()
    finally:
        handle(SIGINT, before)
    assert ran.outcomes == [encode(False)]


@pytest.mark.slow
def test_a_folder_that_a_killed_run_left_is_swept(new_place, commands):
    place = new_place()
    for name in ("scg-box-abcd1234", "scg-notes"):
        (place.temporary / name).mkdir()
        (place.temporary / name / "file").touch()
    assert place.run(commands["eval"]).status == 0
    assert os.listdir(place.temporary) == ["scg-notes"]


FILLS_THE_DISK = """
import contextlib, os, sys
from scg.errors import DiskFault
from scg.execution.program import Program, pack
from scg.execution.startup import open_runner
from scg.values.encoding import encode

runner, program = open_runner(), Program("print(input())", "", script=True)
inputs = pack([encode(("5\\n",))])
with contextlib.suppress(OSError), open(sys.argv[1], "wb", 0) as filler:
    while True:
        filler.write(bytes(1 << 20))
try:
    print(runner.run(program, inputs).outcomes)
except DiskFault as fault:
    print(fault)
os.remove(sys.argv[1])
print(runner.run(program, inputs).outcomes == [encode("5\\n")])
"""


def test_a_full_tmpdir_gives_no_verdict(tmp_path):
    mount = 'mount -t tmpfs -o size=20m tmpfs "$0" && TMPDIR="$0" exec "$@"'
    small = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*small, "true"], check=False).returncode:
        pytest.skip("this user may not mount a small file system")
    command = [*small, sys.executable, "-c", FILLS_THE_DISK, tmp_path / "filler"]
    refusal, afterwards = subprocess.check_output(command, text=True).splitlines()
    assert refusal.startswith(f"{tmp_path} is full, so no verdict was taken")
    assert afterwards == "True"


def test_a_full_cache_stops_the_paying_at_once(cli, commands, model, monkeypatch, tmp_path):
    def full(*_):
        raise DiskFault("The disk is full.")

    monkeypatch.setattr(Store, "put", full)
    assert cli(*commands["generate"]).status == 3
    assert len(model.calls) == 1
    assert not (tmp_path / "out" / "samples.jsonl").exists()


def in_perl(runner):
    return runner.run(Program("sub f { 5 }", "f", language="perl"), pack([encode(())])).outcomes


@needs_perl
@pytest.mark.parametrize("damage", ["flipped", "missing", "checksums"])
def test_a_damaged_kit_is_made_again(runner, monkeypatch, caplog, damage):
    monkeypatch.setattr(kits, "_kits", {})
    kit = kits.kit("perl")
    file = kit / ("checksums.json" if damage == "checksums" else "harness.pl")
    file.write_bytes(file.read_bytes().replace(b"e", b"d"))
    if damage == "missing":
        file.unlink()
    for memory in ("_kits", "_claims"):  # as in the next process
        monkeypatch.setattr(kits, memory, {})
    assert in_perl(runner) == [encode(5)]
    assert caplog.messages == [f"The cache's {kit} was damaged. It is made again."]


@needs_perl
def test_a_run_outlives_its_kit_being_deleted(runner, cache, monkeypatch):
    monkeypatch.setattr(kits, "_kits", {})
    assert in_perl(runner) == [encode(5)]
    shutil.rmtree(cache)
    assert in_perl(runner) == [encode(5)]


def test_a_build_under_another_programs_name_is_not_believed(cache):
    first, second = "ab" + "0" * 62, "ab" + "1" * 62
    builds.put(first, "a compiler's errors")
    shutil.copy(cache / "builds/ab" / first[2:], cache / "builds/ab" / second[2:])
    assert (builds.get(first), builds.get(second)) == ("a compiler's errors", None)


def test_a_build_that_finds_the_disk_full_leaves_nothing(cache, files_limited_to):
    with pytest.raises(DiskFault), files_limited_to(1 << 20):
        builds.put("ab" * 32, {"solution": os.urandom(2 << 20)})
    assert not list(cache.glob("builds/*/*"))
