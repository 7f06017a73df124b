"""What stops a server from starting, and what outlives it."""

import json
import signal
import socket
import sqlite3
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import openai
import pytest

import scg
from tests.models.scripted import HANG
from tests.server.serving import CHAT, STORED, Served, code, model, prompt, until, write_gate

GATE = json.loads(STORED.read_text())


def accepts_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.slow
def test_sigterm_finishes_the_requests_in_flight(tmp_path, upstream):
    go = threading.Event()
    upstream.script = lambda call: go.wait(120) and model(call)
    flags = ("--concurrency", 2, "--log-text", "--log", tmp_path / "log")
    with Served(write_gate(tmp_path), upstream, *flags) as served, ThreadPoolExecutor(3) as clients:
        try:
            replies = [clients.submit(served.ask, prompt(k)) for k in range(3)]
            until(lambda: served.metric("scg_waiting") == 3 and len(upstream.calls) >= 2)
            served.process.send_signal(signal.SIGTERM)
            until(lambda: not accepts_connections(served.port))
            assert len(upstream.calls) == 2
        finally:
            go.set()
        sent = [reply.result().choices[0].message.content for reply in replies]
        assert [text.strip() for text in sent] == [code(k) for k in range(3)]
        assert served.process.wait(120) == 0
    with closing(sqlite3.connect(tmp_path / "log")) as db:
        rows = db.execute("SELECT prompt, code FROM decisions ORDER BY prompt").fetchall()
    assert rows == [(prompt(k), sent[k]) for k in range(3)]


@pytest.mark.slow
def test_without_a_key_and_with_a_silent_model(tmp_path, upstream):
    upstream.script = lambda call: HANG
    with Served(write_gate(tmp_path), upstream, "--timeout", 0.5) as served:
        assert "among live ones alone" in served.stderr
        assert served.send("/v1/models", Host=f"localhost:{served.port}")[0] == 200
        assert served.send("/v1/models", Host="rebound.example")[0] == 403
        assert served.send(CHAT, "{}", Origin="https://page.example")[0] == 403
        assert served.send(CHAT, "{}", Content_Type="text/plain")[0] == 415
        assert served.send(CHAT, "{", Content_Length="100")[0] == 408
        with pytest.raises(openai.InternalServerError) as caught:
            served.ask(prompt(1))
        assert (caught.value.status_code, caught.value.code) == (504, "timeout")
        served.process.terminate()
        assert served.process.wait(120) == 0


@pytest.mark.slow
def test_decisions_and_alarms_survive_kill_9(tmp_path, upstream):
    gate = write_gate(tmp_path, scores=[k / 400 for k in range(200)])  # all below a right answer's
    with Served(gate, upstream) as served:
        replies = [served.ask(prompt(k)) for k in range(12)]
        assert replies[0].scg["alarms"] == []
        assert (replies[-1].scg["alarms"], replies[-1].scg["answered"]) == (["drift"], True)
        assert "lapsed" in replies[-1].scg["reason"]
        assert [served.feedback(r.id, False) for r in replies][-1]["alarms"] == ["drift", "risk"]
        before = served.health()
        served.process.kill()
    with closing(sqlite3.connect(next(tmp_path.glob("decisions-*.sqlite")))) as db:
        assert [row[0] for row in db.execute("SELECT id FROM decisions ORDER BY arrival")] == [
            reply.id for reply in replies
        ]
    upstream.calls.clear()
    with Served(gate, upstream, "--on-drift", "abstain") as served:
        assert served.health() == before
        assert before["status"] == "alarm"
        assert served.metric('scg_alarm{test="drift"}') == 1
        assert served.metric('scg_observations{test="risk"}') == 12
        assert "Alarm (drift)" in served.stderr
        message = served.ask(prompt(99)).choices[0].message
        assert served.metric('scg_decisions_total{outcome="withheld"}') == 1
        assert served.metric('scg_decisions_total{outcome="abstained"}') == 0
        assert message.content == "I don't know."
        assert "lapsed" in message.refusal
        assert not upstream.calls
        with pytest.raises(openai.ConflictError):
            served.feedback(replies[0].id, True)


@pytest.fixture
def start(cli, tmp_path, monkeypatch):
    """Start in this process, and fail if it gets as far as serving."""
    monkeypatch.delenv("SCG_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "upstream-key")
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: pytest.fail("it started"))
    return lambda *flags, **changes: cli("serve", "--gate", write_gate(tmp_path, **changes), *flags)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"certificate": GATE["certificate"] | {"certified": False}}, "not certified"),
        ({"score": GATE["score"] | {"name": "mixed"}}, "`mixed`"),
        ({"score": None}, "table of your own scores"),
        ({"setup": None}, "name no model"),
    ],
)
def test_a_gate_that_cannot_be_served(start, tmp_path, changes, said):
    ended = start("--port", 0, **changes)
    assert (ended.status, said in ended.stderr) == (2, True)
    assert not list(tmp_path.glob("decisions*"))


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--host", "0.0.0.0", "--port", 0), "SCG_API_KEY"),
        (("--host", "", "--port", 0), "SCG_API_KEY"),
        (("--port", 70000), "--port"),
        (("--max-waiting", 0), "--max-waiting"),
        (("--timeout", "nan"), "--timeout"),
    ],
)
def test_bad_flags(start, flags, said):
    ended = start(*flags)
    assert (ended.status, said in ended.stderr) == (2, True)


def test_the_upstreams_key_is_refused_as_the_gates(start, monkeypatch):
    monkeypatch.setenv("SCG_API_KEY", "upstream-key")
    ended = start("--port", 0)
    assert (ended.status, "same as OPENAI_API_KEY" in ended.stderr) == (2, True)
    assert "upstream-key" not in ended.stderr


def test_a_port_in_use_and_a_gate_that_would_call_itself(start, monkeypatch, upstream):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://localhost:{port}/v1")
        assert "this gate itself" in start("--port", port).stderr
        ended = start("--port", port, "--base-url", upstream.url)
    assert (ended.status, "Cannot listen" in ended.stderr) == (3, True)


def test_a_missing_extra_names_the_install_command(start, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    ended = start("--port", 0)
    assert (ended.status, '[serve]"' in ended.stderr) == (3, True)


def test_a_missing_toolchain_is_found_before_the_first_request(start, monkeypatch, upstream):
    def missing(language):
        raise scg.EnvironmentFault(f"{language} is not installed")

    monkeypatch.setattr("scg.execution.languages.load", missing)
    ended = start("--port", 0, "--base-url", upstream.url, "--workers", 1, language="perl")
    assert (ended.status, "perl is not installed" in ended.stderr) == (3, True)
