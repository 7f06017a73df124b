"""The gate, the decision log and the cache in stored/ were written by a release."""

import json
import shutil
import socket

import pytest

from tests.golden import workflow

pytestmark = pytest.mark.slow

EXPECTED = json.loads((workflow.FOLDER / "expected.json").read_text())


def test_the_gate_decides_as_it_did_and_its_log_goes_on(tmp_path):
    log = shutil.copy(workflow.FOLDER / "decisions.sqlite", tmp_path)
    got = workflow.serve(workflow.FOLDER / "gate.json", log, range(35, 41))
    assert got["decided"] == EXPECTED["served"]["decided"]
    assert {code is None for _, _, code in got["decided"]} == {True, False}
    for test in ("drift", "risk"):
        assert got[test] == pytest.approx(EXPECTED["served"][test])


def test_no_cached_reply_is_paid_for_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SCG_CACHE_DIR", str(shutil.copytree(workflow.FOLDER, tmp_path / "old")))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("The model was asked."))
    run = workflow.calibrate(tmp_path, EXPECTED["url"])
    assert [row.status for row in run.results] == EXPECTED["statuses"]
    assert not list((tmp_path / "old").glob("*damaged*"))
