"""Bad input ends with status 2 and a message that names it: no traceback, and no result."""

import gzip
import json

import pytest

PROBLEM = {"task_id": "t", "prompt": "def f(n):\n", "canonical_solution": "    return n\n"}
PROBLEM["test"] = "assert f(1) == 1"
SAMPLE = {"task_id": "t", "completion": "    return n\n"}
EVAL = "eval", "problems.jsonl", "--samples", "samples.jsonl", "--workers", 1, "--suite", "given"


def lines(*rows):
    return b"".join((r if isinstance(r, bytes) else json.dumps(r).encode()) + b"\n" for r in rows)


@pytest.fixture(autouse=True)
def good_files(write_jsonl):
    write_jsonl("problems.jsonl", [PROBLEM])
    write_jsonl("samples.jsonl", [SAMPLE])


def assert_refused(ended, *words):
    assert (ended.status, ended.stdout) == (2, ""), ended.stderr
    assert "Traceback" not in ended.stderr
    for word in words:
        assert word in ended.stderr


def test_the_good_files_pass(cli):
    assert "1 pass" in cli(*EVAL).stdout


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("problems", lines(PROBLEM, b'{"task_id": "u", "pro'), ["line 2", "JSON"]),
        ("problems", lines(PROBLEM, PROBLEM), ["line 2", "already at line 1"]),
        ("problems", lines(PROBLEM | {"prompt": 7}), ["line 1", "prompt"]),
        ("problems", lines(PROBLEM | {"compare": "roughly"}), ["line 1", "roughly"]),
        ("problems", lines(PROBLEM | {"contract": "n >"}), ["line 1", "contract"]),
        ("problems", lines(SAMPLE), []),
        ("problems", b"", []),
        ("samples", lines(SAMPLE, SAMPLE, b"{'task_id': 't'}"), ["line 3", "JSON"]),
        ("samples", lines(SAMPLE, {"task_id": "t"}), ["line 2", "completion"]),
        ("samples", lines(SAMPLE, {"completion": "x"}), ["line 2", "task_id"]),
        ("samples", lines(SAMPLE | {"logprobs": ["low"]}), ["line 1", "'low'"]),
        ("samples", lines(SAMPLE | {"task_id": "other"}), ["other"]),
        ("samples", gzip.compress(lines(SAMPLE) * 50)[:-12], []),
        ("samples", b"\x89PNG\r\n\x1a\n\xff\xfe\x00", []),
        ("samples", b"[" * 100_000, []),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else str(value),
)
def test_a_bad_file(cli, tmp_path, name, content, words):
    (tmp_path / f"{name}.jsonl").write_bytes(content)
    assert_refused(cli(*EVAL), f"{name}.jsonl", *words)


@pytest.mark.parametrize(
    ("flag", "value", "word"),
    [
        ("--samples", "absent.jsonl", "absent.jsonl"),
        ("--baseline", "absent.jsonl", "absent.jsonl"),
        ("--rules", "absent.json", "absent.json"),
        ("--rules", "samples.jsonl", "samples.jsonl"),
        ("--out", "samples.jsonl", "--out"),
        *[
            (flag, value, flag)
            for flag, values in {
                "--workers": [0, "many"],
                "--tests": [0, 10**9],
                "--seed": [-1],
                "--time-limit": [0, "nan", "inf"],
                "--memory-limit": [1],
                "--fail-under": ["nan"],
                "--suite": ["other"],
                "--sandbox": ["other"],
                "--no-such-flag": [1],
            }.items()
            for value in values
        ],
    ],
)
def test_a_bad_flag(cli, flag, value, word):
    assert_refused(cli(*EVAL, flag, value), word)


@pytest.mark.parametrize("key", ["task_id", "prompt", "canonical_solution", "test", "completion"])
def test_half_a_character_is_no_fault_of_ours(cli, write_jsonl, key):
    for name, row in (("problems.jsonl", PROBLEM), ("samples.jsonl", SAMPLE)):
        write_jsonl(name, [{k: v + "# \ud83d\n" * (k == key) for k, v in row.items()}])
    ended = cli(*EVAL)
    assert ended.status in (0, 2), ended.stderr


def test_results_that_cannot_be_written_are_a_fault_of_the_environment(cli, tmp_path):
    (tmp_path / "out/results.jsonl").mkdir(parents=True)
    status, _, stderr = cli(*EVAL, "--out", "out")
    assert status == 3 and "Cannot write out/results.jsonl" in stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["results.jsonl"]


def test_a_bug_of_ours_is_not_mistaken_for_a_finding(cli, monkeypatch):
    monkeypatch.setattr("scg.pipeline.evaluate.judge_all", None)
    status, stdout, stderr = cli(*EVAL)
    assert (status, stdout) == (3, "")
    assert "gave no verdict" in stderr
