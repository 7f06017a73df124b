"""The files in `--out` change together, or not at all."""

import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest

from scg.errors import DiskFault
from scg.pipeline.output import make_folder, together, write_file

NAMES = ("summary.json", "gate.json", "results.jsonl", "pytest/suites.jsonl")
KILLED_AT_EACH_STEP = """
import itertools, os, sys
from pathlib import Path
from scg.pipeline.output import make_folder, together, write_file

for moment in itertools.count():
    out = Path(sys.argv[1], str(moment))
    (out / "pytest").mkdir(parents=True)
    for name in sys.argv[2:]:
        (out / name).write_text("old")
    if os.fork() == 0:
        steps = itertools.count()
        sys.addaudithook(lambda *_: next(steps) == moment and os.kill(os.getpid(), 9))
        with together(out) as folder:
            make_folder(folder / "pytest")
            for name in sys.argv[2:]:
                write_file(folder / name, [b"n", b"ew"])
        os._exit(0)
    if os.wait()[1] == 0:
        break
"""


def write_all(out, text):
    with together(out) as folder:
        make_folder(folder / "pytest")
        for name in NAMES:
            write_file(folder / name, [text])


def held(out):
    return {str(p.relative_to(out)): p.read_bytes() for p in out.rglob("*") if p.is_file()}


def test_after_a_kill_at_any_step_a_summary_stands_only_beside_its_own_files(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_AT_EACH_STEP, tmp_path, *NAMES], check=True)
    seen = set()
    for out in tmp_path.iterdir():
        make_folder(out)  # as the next run does first
        files = held(out)
        assert files.keys() | {"summary.json"} == set(NAMES) and not list(out.glob(".*"))
        assert set(files.values()) <= {b"old", b"new"}
        if "summary.json" in files:
            assert set(files.values()) == {files["summary.json"]}
        seen.add(files.get("summary.json"))
    assert seen == {b"old", None, b"new"}


@pytest.mark.parametrize("moment", range(len(NAMES)))
def test_ctrl_c_among_the_renames_finishes_them(tmp_path, monkeypatch, moment):
    write_all(tmp_path, b"old")
    replace, moves = Path.replace, itertools.count()

    def interrupted(source, target):
        replace(source, target)
        if ".partial" not in str(target) and next(moves) == moment:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_all(tmp_path, b"new")
    assert held(tmp_path) == dict.fromkeys(NAMES, b"new")


def test_a_full_disk_leaves_the_earlier_files(tmp_path, files_limited_to):
    write_all(tmp_path, b"old")
    with pytest.raises(DiskFault) as fault, together(tmp_path) as folder:
        write_file(folder / "gate.json", [b"new"])
        with files_limited_to(1 << 20):
            write_file(folder / "results.jsonl", [bytes(2 << 20)])
    assert f"Cannot write {tmp_path / 'results.jsonl'}: " in str(fault.value)
    assert held(tmp_path) == dict.fromkeys(NAMES, b"old")


def test_a_folder_in_a_files_place_is_named_before_anything_moves(tmp_path):
    (tmp_path / "summary.json").write_text("old")
    (tmp_path / "results.jsonl").mkdir()
    with pytest.raises(DiskFault, match=r"results\.jsonl: Is a directory"):
        write_all(tmp_path, b"new")
    assert held(tmp_path) == {"summary.json": b"old"}


def test_another_run_sweeps_neither_what_is_being_written_nor_the_users_files(tmp_path):
    (tmp_path / ".notes.partial").write_text("mine")
    with together(tmp_path) as folder:
        write_file(folder / "summary.json", [b"last"])
        make_folder(tmp_path)
        write_all(tmp_path, b"first")
    assert (tmp_path / "summary.json").read_text() == "last"
    assert [name for name in os.listdir(tmp_path) if name[0] == "."] == [".notes.partial"]


@pytest.mark.slow
@pytest.mark.parametrize("workflow", ["run", "eval", "fuzz", "experiment"])
def test_a_run_whose_last_file_cannot_be_written_changes_none(cli, commands, tmp_path, workflow):
    out = tmp_path / "out"
    last = "rules.json" if workflow == "fuzz" else "report.csv"
    (out / last).mkdir(parents=True)
    write_all(out, b"old")
    ended = cli(*commands[workflow])
    assert ended.status == 3 and f"Cannot write out/{last}" in ended.stderr
    assert held(out) == dict.fromkeys(NAMES, b"old")
