"""The files in stored/ are as a release wrote them, and are never made again.

Gates, logs, experiments and caches have theirs beside their own tests.
"""

import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored" / "format-1"
EVAL = ("eval", "problems.jsonl", "--samples", "samples.jsonl", "--tests", 6, "--workers", 1)
FUZZ = ("fuzz", "problems.jsonl", "--rules", "fuzz/rules.json", "--tests", 6, "--workers", 1)


@pytest.fixture(autouse=True)
def _stored(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def records(path):
    text = path.read_text()
    return list(map(json.loads, text.splitlines() if path.suffix == ".jsonl" else [text]))


def keys(value, prefix=()):
    items = value.items() if isinstance(value, dict) else ()
    return {prefix}.union(*(keys(inner, (*prefix, key)) for key, inner in items))


def test_stored_samples_get_their_stored_verdicts(cli, tmp_path):
    assert cli(*EVAL, "--out", "new").status == 0
    statuses = [row["status"] for row in records(tmp_path / "new" / "results.jsonl")]
    assert statuses == ["pass", "wrong_answer"]


def test_a_stored_folder_gives_a_whole_report(cli, tmp_path):
    assert cli("report", "eval").status == 0
    page = (tmp_path / "eval" / "report.html").read_text()
    assert "return n + 3" in page
    assert "has no details.json" not in page


@pytest.mark.parametrize("command", [EVAL, FUZZ])
def test_a_format_only_gains_keys(cli, tmp_path, command):
    assert cli(*command, "--out", "new").status == 0
    for old in (STORED / command[0]).iterdir():
        new = records(tmp_path / "new" / old.name)[0]
        assert keys(records(old)[0]) <= keys(new), old.name


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("samples.jsonl", EVAL),
        ("fuzz/rules.json", FUZZ),
        ("eval/results.jsonl", ("report", "eval")),
        ("eval/summary.json", ("report", "eval")),
        ("eval/details.json", ("report", "eval")),
    ],
)
def test_a_newer_format_is_refused_by_name(cli, tmp_path, name, command):
    newer = [json.dumps(record | {"format": 2}) for record in records(tmp_path / name)]
    (tmp_path / name).write_text("\n".join(newer))
    ended = cli(*command)
    assert ended.status == 2
    assert name in ended.stderr
    assert "has format 2, and this scg reads up to 1. Upgrade scg." in ended.stderr


def test_edited_rules_outlive_runs_that_forget_them(cli, tmp_path):
    edited = '{"double": ["n: >= 0"]}'
    (tmp_path / "fuzz" / "rules.json").write_text(edited)
    for _ in range(2):
        assert (
            cli("fuzz", "problems.jsonl", "--tests", 6, "--workers", 1, "--out", "fuzz").status == 0
        )
        assert (tmp_path / "fuzz" / "rules.previous.json").read_text() == edited


def test_a_benchmarks_name_that_is_nearly_right_gets_the_right_one(cli):
    assert "write humaneval+" in cli("fuzz", "HumanEval-Plus").stderr
    assert "write" not in cli("fuzz", "humaneval.jsonl").stderr


def test_format_in_another_tools_samples_is_an_unknown_key(cli, write_jsonl):
    write_jsonl("samples.jsonl", [{"task_id": "double", "completion": "    return 0", "format": 7}])
    assert cli(*EVAL).status == 0
