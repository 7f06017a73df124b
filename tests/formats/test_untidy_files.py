"""What is wrong with a file is said, and nothing in it is dropped in silence."""

import json
import math
import os
import unicodedata

import pytest

from scg.datasets.overrides import read_rules
from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.datasets.tables import read_table
from scg.errors import InputError

PROBLEM = {"task_id": "t", "prompt": "def f(x):\n", "canonical_solution": "    return x\n"}
PROBLEM["test"] = "assert f(1) == 1"
SAMPLE = {"task_id": "t", "completion": "    return x  # é\n", "score": 1}
LINE = json.dumps(SAMPLE, ensure_ascii=False).encode() + b"\n"
SOURCE = 'def f(x):\n    """Same, café."""\n    return x\n'
QUICK = "--workers", 1, "--suite", "given"
OWN = "--score", "given"


@pytest.fixture
def samples(tmp_path, jsonl):
    def read(data):
        (tmp_path / "s").write_bytes(data)
        return read_samples(tmp_path / "s", read_problems(jsonl(PROBLEM)))

    return read


def test_a_torn_last_line_is_left_out_with_a_warning(samples):
    for end in (1, 20, LINE.index("é".encode()) + 1, -2):
        found = samples(LINE * 2 + LINE[:end])
        assert len(found.candidates) == 2 and "line 3 is cut off" in found.warnings[0]
    assert samples(LINE * 2).warnings == ()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LINE[:20], "line 1.*cut off"),
        (LINE + LINE[:20] + b"\n" + LINE, "line 2: not valid JSON"),
        (b"[" + LINE + b"," + LINE, "the array at line 1 is cut off"),
        (LINE + LINE.decode().encode("latin-1"), "line 2 is not UTF-8"),
        (LINE.replace(b"{", b'{"score": 0, '), "line 1: the key 'score' is there twice"),
        (LINE.replace(b"{", b'{"Score": 0, '), "'Score' and 'score' are both `score`"),
        (b'{"eval": {"t": [], "t": [{"solution": ""}]}}', "the key 't' is there twice"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\x28\xb5\x2f\xfd\x00", "an archive or a spreadsheet, unpack"),
    ],
    ids=range(9),
)
def test_the_cause_is_named(samples, data, message):
    with pytest.raises(InputError, match=message):
        samples(data)


def test_a_repeat_that_loses_nothing_is_no_fault(samples):
    extra = b'{"score": 1, "SCORE": 1, "Task ID": null, "note": 1, "Note": 2, '
    assert samples(LINE.replace(b"{", extra)) == samples(LINE)


def test_a_table_knows_a_task_under_another_spelling(tmp_path):
    (tmp_path / "t").write_text("Task ID,score,correct\nMbpp/7,1,1\n,1,1\n,1,1\n7,1,1\n")
    with pytest.raises(InputError, match="line 5: the task '7' has an earlier row"):
        read_table(tmp_path / "t")


def test_rules(tmp_path):
    (path := tmp_path / "r").write_text('{"7": ["x >= 0"]}', "utf-16")
    assert read_rules(path, ["Mbpp/7"]) == {"Mbpp/7": ("x >= 0",)}
    path.write_text('{"7": ["x >= 0"], "Mbpp/7": []}')
    with pytest.raises(InputError, match="two sets of rules for Mbpp/7"):
        read_rules(path, ["Mbpp/7"])


def test_a_python_file_is_decoded_as_python_does(tmp_path):
    (path := tmp_path / "a.py").write_text("# coding: cp1252\n" + SOURCE, "cp1252")
    assert "café" in read_problems(path).problems[0].task.prompt
    for encoding in ("utf-16", "cp1252"):
        path.write_text(SOURCE, encoding)
        with pytest.raises(InputError, match=r"a\.py.*Save it as UTF-8"):
            read_problems(path)


def test_python_files_under_any_name(tmp_path, jsonl):
    (tmp_path / unicodedata.normalize("NFD", "é a.py")).write_text(SOURCE, newline="\r\n")
    (tmp_path / os.fsdecode(b"\xe9.py")).write_text(SOURCE, "utf-8-sig")
    os.mkfifo(tmp_path / "pipe.py")
    problems = read_problems(tmp_path)
    assert [problem.references for problem in problems.problems] == [(SOURCE,)] * 2
    rows = [SAMPLE | {"task_id": task} for task in ("é a.py::f", "\\xe9.py::f")]
    assert len(read_samples(jsonl(*rows), problems).candidates) == 2


@pytest.mark.parametrize("command", ["run", "eval", "experiment", "fuzz", "generate"])
def test_every_command_refuses_a_repeated_problem_and_a_nan(cli, tmp_path, jsonl, command):
    twice, once = jsonl(PROBLEM, PROBLEM, name="twice"), jsonl(PROBLEM, name="once")
    flags = {"fuzz": [], "generate": ["--model", f"local:{tmp_path}"]}
    nan = ["--samples", jsonl(SAMPLE, SAMPLE | {"score": math.nan})]
    status, _, stderr = cli(command, twice, *flags.get(command, nan))
    assert status == 2 and "already at line 1" in stderr
    if command not in flags:
        status, _, stderr = cli(command, once, *nan)
        assert status == 2 and "line 2: `score` is nan" in stderr


@pytest.mark.parametrize("command", ["run", "eval", "experiment"])
def test_every_command_tells_of_samples_left_out(cli, tmp_path, jsonl, monkeypatch, command):
    (folder := tmp_path / "dé ja\u0300").mkdir()
    monkeypatch.setenv("SCG_CACHE_DIR", str(folder / "cä che"))
    tasks = [str(number) for number in range(3)]
    path = jsonl(*(SAMPLE | {"task_id": task} for task in [*tasks, "stray"]), name=folder / "s ä")
    path.write_bytes(path.read_bytes() + LINE[:20])
    rows = (PROBLEM | {"task_id": task, "prompt": f"# {task}\ndef f(x):\n"} for task in tasks)
    problems = jsonl(*rows, name=folder / "p ö")
    flags = {"eval": QUICK, "run": (*QUICK, *OWN)}.get(command, (*QUICK[:2], *OWN))
    status, _, stderr = cli(command, problems, "--samples", path, "--out", folder / "ü t", *flags)
    assert status in (0, 1) and "stray" in stderr and "line 5 is cut off" in stderr, stderr
    assert "line 5 is cut off" in (folder / "ü t/summary.json").read_text("utf-8")
