"""As test_version_1, for the gates that are made now. Once released, never record it again."""

import json

import pytest

from tests.golden import cases

pytestmark = pytest.mark.slow

GOLDEN = json.loads((cases.HERE / "version-2.json").read_text())


def test_probe_inputs(runner):
    prompts = cases.written_prompts()
    made = {name: cases.probe_digest(prompts[name], runner, version=2) for name in GOLDEN["probes"]}
    assert made == GOLDEN["probes"]


@pytest.mark.parametrize("name", GOLDEN["decisions"])
def test_decision(tmp_path, name):
    assert cases.decide(name, "auto", tmp_path, version=2) == GOLDEN["decisions"][name]
