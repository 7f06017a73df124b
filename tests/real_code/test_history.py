"""A repository's commits as edit problems."""

import json

import pytest

import scg
from scg.pipeline.assumptions import held_out_by_time
from scg.reporting.stored import Labels
from scg.stats.search import RiskTarget

pytestmark = pytest.mark.slow

CODE = "from .unit import UNIT\n\ndef size(n: int) -> int:\n    return {}\n"
TEST = "from box.sizes import size\n\ndef test_it():\n    assert size(7_654_321) == 0\n"


def test_commits_become_problems_or_are_counted(cli, commit, git, write_jsonl, tmp_path):
    def made(message, files):
        folder = commit(files)
        git(folder, "commit", "-q", "--amend", "-m", message)
        return git(folder, "rev-parse", "HEAD")[:12]

    def sizes(body):
        return {"box/sizes.py": CODE.format(body)}

    first = {"box/__init__.py": "", "box/unit.py": "UNIT = 2\n"} | sizes("n * UNIT")
    made("Start the box", first)
    fuzzed = made("Take the size's magnitude\n\nSigned-off-by: test", sizes("abs(n) * UNIT"))
    made("Swap the factors", sizes("UNIT * abs(n)"))
    made("Explain the size", sizes("UNIT * abs(n)  # in cells"))
    made("Add a page", {"README.md": "Boxes."})
    made("Change two things", {"box/unit.py": "UNIT = 3\n"} | sizes("UNIT * n"))
    rare = "UNIT * n * (str(n)[::-1].encode().hex() != '31323334353637')"
    tested = made("Give 0 for 7654321", sizes(rare) | {"tests/test_sizes.py": TEST})
    ended = cli("history", "repo", "--tests", 60, "--workers", 1, "--json")
    assert {why: len(names) for why, names in json.loads(ended.stdout)["left_out"].items()} == {
        "it has no parent": 1,
        "no test tells the code before it from the code after": 1,
        "it changes only comments, layout or private names": 1,
        "it changes no module of the product": 1,
        "it changes several modules": 1,
    }
    problems = tmp_path / "scg-out" / "problems.jsonl"
    rows = list(map(json.loads, problems.read_text().splitlines()))
    assert [row["task_id"] for row in rows] == [fuzzed, tested]
    assert rows[0]["instruction"] == "Take the size's magnitude"
    patch = "@@ -4 +4 @@\n-    return n * UNIT\n+    return max(n, -n) * UNIT\n"
    samples = [
        {"task_id": r["task_id"], "solution": r[k]} for r in rows for k in ("after", "before")
    ]
    samples.append({"task_id": fuzzed, "response": patch})
    samples = write_jsonl("s", [each | {"score": 1} for each in samples])
    found = scg.run(problems, samples=samples, tests=200, workers=1, score="given")
    assert [each.status == "pass" for each in found.results] == [True, False, True, False, True]
    assert "Held out by time" in found.summary.certificate.assumptions[-1]


def test_a_drift_shows_only_by_time():
    right = (True,) * 160 + (False,) * 40
    labels = Labels(scores=(1.0,) * 200, correct=right, evaluated=right, seed=0)
    target = RiskTarget(max_risk=0.3, confidence=0.9, label_error=0.0, method="default")
    said, warnings = held_out_by_time(range(200), labels, target)
    assert "answers 40 of the newest 40, 40 of them wrongly" in said and warnings
    assert not held_out_by_time(range(200, 0, -1), labels, target)[1]
