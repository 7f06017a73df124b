"""A stored gate scores and decides as it did under the release that calibrated it.

A failure here means that a change has moved the scores under users' thresholds, which voids their
bounds. Keep the old behaviour for the old version. Never record version-1.json with newer code.
"""

import json
import shutil

import pytest

from tests.golden import cases

pytestmark = pytest.mark.slow

GOLDEN = json.loads((cases.HERE / "version-1.json").read_text())
PROMPTS = cases.written_prompts()
TOOLS = {"javascript": "node", "perl": "perl", "cpp": "g++", "java": "javac"}


def marks(case):
    if tool := TOOLS.get(case.get("language")):
        return [pytest.mark.slow, pytest.mark.skipif(not shutil.which(tool), reason=f"no {tool}")]
    return [pytest.mark.slow] if case.get("scripts") else []


@pytest.mark.parametrize("name", PROMPTS)
def test_probe_inputs(runner, name):
    assert cases.probe_digest(PROMPTS[name], runner) == GOLDEN["probes"][name]


def test_probe_inputs_for_real_prompts(runner, shared_data):
    for name, prompts in cases.benchmark_prompts(shared_data).items():
        made = [cases.probe_digest(prompt, runner) for prompt in prompts]
        assert made == GOLDEN["benchmarks"][name].split(), name


@pytest.mark.parametrize(
    ("name", "gate"),
    [
        pytest.param(name, gate, marks=marks(case))
        for name, case in cases.DECISIONS.items()
        for gate in case["gates"]
    ],
)
def test_decision(tmp_path, name, gate):
    assert cases.decide(name, gate, tmp_path) == GOLDEN["decisions"][name][gate]


@pytest.mark.parametrize(("strategy", "name"), cases.SEARCHES)
def test_search(tmp_path, strategy, name):
    assert cases.search(strategy, name, tmp_path) == GOLDEN["searches"][f"{strategy} {name}"]
