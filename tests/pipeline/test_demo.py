import json

from scg.formats import read_problems, read_samples
from scg.pipeline.demo import MAX_RISK, STARTER


def test_the_recordings_cover_the_starter_problems_with_one_set_up():
    setups, names = set(), []
    for folder, recording in (("problems", "replies"), ("unseen", "unseen_replies")):
        problems = read_problems(STARTER / folder)
        samples = read_samples(STARTER / f"{recording}.jsonl.gz", problems)
        expected = [problem.task_id for problem in problems.problems for _ in range(3)]
        assert [candidate.task_id for candidate in samples.candidates] == expected
        assert all(candidate.logprobs for candidate in samples.candidates)
        setups |= {candidate.setup for candidate in samples.candidates}
        names += [problem.entry_point for problem in problems.problems]
    assert len(setups) == 1
    assert len(set(names)) == len(names) >= 150


def test_the_demo_certifies_and_shows_a_bug_an_answer_and_an_abstention(cli, tmp_path):
    ended = cli("demo", "--out", "out")
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert ended.status == 0
    assert summary["skipped"] == {}
    assert summary["heldout"]["risk"] < MAX_RISK < summary["base_risk"]
    for part in ("A bug that the examples missed", "Its answer:", "I don't know."):
        assert part in ended.stdout
