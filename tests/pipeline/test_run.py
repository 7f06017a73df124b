"""From problems and samples to a certificate."""

import json

import pytest

import scg
from scg.fuzzing.distribution import blocks
from scg.pipeline.labelling import Labeller, target_for
from scg.records import Verdict

pytestmark = pytest.mark.slow

PROBLEMS, WRONG = 40, 14


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Wrong code passes its problem's one test, and has lower log-probabilities."""
    folder = tmp_path_factory.mktemp("world")
    problems, samples = [], []
    for k in range(PROBLEMS):
        problems.append(
            {
                "task_id": f"add/{k}",
                "prompt": f"Add {k} to n.",
                "entry_point": "f",
                "canonical_solution": f"def f(n): return n + {k}",
                "test": f"assert f(1) == {k + 1}",
                "rules": ["n: >= 0", "n: <= 9"],
            }
        )
        wrong = k < WRONG
        code = f"def f(n): return {'1' if wrong else 'n'} + {k}"
        logprobs = [-0.1, -2.0 if wrong else -0.3]
        samples.append({"task_id": f"add/{k}", "solution": code, "logprobs": logprobs, "score": -k})
    for name, rows in (("p.jsonl", problems), ("s.jsonl", samples)):
        (folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return folder


@pytest.fixture
def run(world, cli, monkeypatch):
    monkeypatch.setenv("SCG_CACHE_DIR", str(world / "cache"))
    return lambda *flags: cli("run", world / "p.jsonl", "--samples", world / "s.jsonl", *flags)


@pytest.mark.parametrize(
    ("score", "threshold"), [("norm", -0.2), ("seq", -0.4), ("min", -0.3), ("mixed", 0.4)]
)
def test_a_threshold_is_certified_between_right_and_wrong(run, tmp_path, score, threshold):
    ended = run("--score", score, "--out", "out", "--json", "--max-risk", 0.15)
    summary = json.loads(ended.stdout)
    assert ended.status == 0
    assert summary == json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["threshold"] == pytest.approx(threshold)
    assert (summary["risk_bound"], summary["auroc"]) == (0.15, 1.0)
    assert summary["base_risk"] == WRONG / PROBLEMS
    assert (summary["heldout"]["risk"], summary["heldout"]["splits"]) == (0.0, 50)
    assert (summary["given_pass_at_k"], summary["pass_at_k"]) == ({"1": 1.0}, {"1": 0.65})
    rows = [json.loads(line) for line in (tmp_path / "out" / "results.jsonl").open()]
    assert [row["entailed"] for row in rows] == [k >= WRONG for k in range(PROBLEMS)]
    assert (
        scg.Gate.load(tmp_path / "out" / "gate.json").certificate.threshold == summary["threshold"]
    )


def test_the_finding_is_told_in_sentences(run):
    said = run("--score", "norm").stdout
    assert "the model is wrong on 35.0% of the problems" in said
    assert "with 90% confidence at most 20% of the answers are wrong" in said
    assert "over 50 splits" in said


def test_a_misleading_score_is_not_certified(run, tmp_path):
    ended = run("--score", "given", "--out", "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert ended.status == 1
    assert "Not certified" in ended.stdout
    assert "--max-risk" in ended.stdout
    assert (summary["certified"], summary["threshold"], summary["risk_bound"]) == (
        False,
        None,
        None,
    )


def test_the_given_tests_alone_miss_the_bugs_and_label_exactly(run):
    summary = json.loads(run("--suite", "given", "--score", "norm", "--json").stdout)
    assert (summary["base_risk"], summary["certificate"]["label_error"]) == (0.0, 0.0)


def test_the_papers_preset(run):
    summary = json.loads(run("--preset", "paper", "--score", "norm", "--json").stdout)
    certificate, right = summary["certificate"], summary["right"]
    assert (certificate["method"], certificate["label_error"]) == ("paper", 0.05)
    assert (right["min_pass_rate"], right["passes_given"]) == (0.65, False)


def test_too_few_tests_for_the_pass_rate_names_a_number_that_does(run):
    ended = run("--min-pass-rate", 0.99)
    assert ended.status == 2
    assert "459 tests" in ended.stderr
    enough = int(ended.stderr.split("Use --tests ")[1].split(",")[0])
    assert min(blocks(enough)[1:]) >= 459 > min(blocks(enough - 1)[1:])


def test_missing_logprobs_name_the_scores_that_would_work(world, write_jsonl, cli):
    samples = write_jsonl("s.jsonl", [{"task_id": "add/0", "solution": "def f(n): 0", "score": 1}])
    ended = cli("run", world / "p.jsonl", "--samples", samples, "--score", "mixed")
    assert ended.status == 2
    assert "log-probabilities" in ended.stderr
    assert "would work here: given" in ended.stderr


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_score_label_and_evaluation_each_read_only_their_own_block(preset):
    labeller = Labeller(target_for(preset, None, 0.9, None), 0.9, True, blocks(600))

    def readings(scoring, labelling, evaluation, given=1):
        drawn = bytes([scoring] * 20 + [labelling] * 300 + [evaluation] * 280)
        verdict = Verdict(status="wrong_answer", drawn=drawn, given=bytes([given]), corners=b"\0")
        reads = labeller.scoring_rate, labeller.for_calibration, labeller.for_evaluation
        return tuple(read(verdict) for read in reads)

    for flags in [(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]:
        assert readings(*flags) == flags
    assert readings(1, 1, 1, given=0) == (1, False, False)
