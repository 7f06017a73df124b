import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.pipeline.demo import STARTER

pytestmark = pytest.mark.slow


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
