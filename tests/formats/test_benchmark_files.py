"""The published files, which are not part of the project."""

from functools import cache
from pathlib import Path

import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.values.encoding import decode

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="needs ../shared/data")


@cache
def problems(name):
    return read_problems(DATA / "problems" / name)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "count", "with_results"),
    [
        ("HumanEval.jsonl.gz", 164, 156),
        ("mbpp.jsonl.gz", 974, 969),
        ("sanitized-mbpp.json.gz", 427, 402),
        ("MbppPlus-v0.1.0.jsonl.gz", 399, 377),
    ],
)
def test_the_prompt_alone_gives_the_entry_point_and_examples(name, count, with_results):
    found = problems(name).problems
    assert sum(each.task.entry_point == each.entry_point for each in found) == count
    assert sum(any(e.expected for e in each.task.examples) for each in found) >= with_results


def test_mbpp_plus_inputs_have_their_types():
    found = {each.task_id: each for each in problems("MbppPlus-v0.1.0.jsonl.gz").problems}
    assert decode(found["Mbpp/2"].inputs[0]) == ((3, 4, 5, 6), (5, 7, 4, 10))
    assert decode(found["Mbpp/124"].inputs[0]) == (0, 1j)


@pytest.mark.slow
def test_batch_output():
    path = DATA / "samples" / "mbpp_smollm2-1.7b_batch.jsonl.gz"
    samples = read_samples(path, problems("mbpp.jsonl.gz"))
    assert list(samples.failed) == ["Mbpp/493"]
    assert sum(bool(each.code and each.logprobs) for each in samples.candidates) == 973
