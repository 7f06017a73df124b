"""The official client, unchanged, against a real server process."""

import json
import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import openai
import pytest

import scg
from tests.models.scripted import chat, error
from tests.server.serving import (
    CHAT,
    MODEL,
    UPSTREAM_KEY,
    Served,
    code,
    model,
    prompt,
    until,
    write_gate,
)

pytestmark = pytest.mark.slow

KEY = "client-key-9876543210"
USER = {"role": "user", "content": prompt(1)}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return write_gate(tmp_path_factory.mktemp("gate"), time_limit=0.2)


@pytest.fixture(scope="module")
def served(gate, scripted):
    with Served(gate, scripted, "--max-waiting", 6, "--max-body", 20_000, key=KEY) as running:
        yield running


def logged(gate, query, *values):
    with closing(sqlite3.connect(next(gate.parent.glob("decisions-*.sqlite")))) as db:
        return db.execute(query, values).fetchall()


def refused(served, status, text=USER["content"], **settings):
    with pytest.raises(openai.APIStatusError) as caught:
        served.ask(text, **settings)
    assert caught.value.status_code == status
    return caught.value


def test_an_answer_is_the_librarys_decision(served, gate, upstream):
    reply = served.ask(prompt(2))
    expected = scg.Gate.load(gate, base_url=upstream.url).ask(prompt(2))
    message = reply.choices[0].message
    assert (message.content, message.refusal) == (expected.code, None)
    assert message.content.strip() == code(2)
    assert reply.scg == {
        "outcome": "answered",
        "decision_id": reply.id,
        "answered": True,
        "score": expected.score,
        "threshold": expected.threshold,
        "risk_bound": 0.3,
        "certificate_id": expected.certificate_id,
        "alarms": [],
        "reason": expected.reason,
        "disagreement": None,
    }
    assert upstream.calls[0].body == upstream.calls[1].body
    assert reply.usage.total_tokens == 10 + 3 * 7
    row = logged(gate, "SELECT outcome, score, prompt, code FROM decisions WHERE id = ?", reply.id)
    assert row == [("answered", expected.score, None, None)]


@pytest.mark.parametrize("how", ["wrong", "prose", "hang", "hog"])
def test_an_abstention_is_an_ordinary_reply(served, how):
    reply = served.ask(prompt(3, how))
    choice = reply.choices[0]
    assert (choice.message.content, choice.finish_reason) == ("I don't know.", "stop")
    assert reply.scg["reason"] in choice.message.refusal
    assert reply.scg["answered"] is False
    assert "def f" not in reply.to_json()


def test_an_abstention_asks_where_the_replies_differ_and_logs_none_of_it(served, gate):
    reply = served.ask(prompt(3, "split"))
    question = "For `f(0)`, should it raise, or return -1?"
    assert reply.scg["disagreement"]["question"] == question
    assert question in reply.choices[0].message.refusal
    assert "f(0)" not in str(logged(gate, "SELECT * FROM decisions WHERE id = ?", reply.id))


@pytest.mark.parametrize("how", ["right", "wrong"])
def test_a_stream_holds_the_same_message(served, how):
    whole = served.ask(prompt(4, how)).choices[0].message
    messages = [{"role": "user", "content": [{"type": "text", "text": prompt(4, how)}]}]
    with served.client.chat.completions.stream(
        model=MODEL, messages=messages, stream_options={"include_usage": True}
    ) as stream:
        final = stream.get_final_completion()
    message = final.choices[0].message
    assert (message.content, message.refusal) == (whole.content, whole.refusal)
    assert (final.scg["decision_id"], final.usage.completion_tokens) == (final.id, 21)
    assert all(chunk.choices for chunk in served.ask(prompt(4, how), stream=True))


def test_models(served):
    assert [card.id for card in served.client.models.list()] == [MODEL]
    assert served.client.models.retrieve(MODEL).id == MODEL
    with pytest.raises(openai.NotFoundError):
        served.client.models.retrieve("another")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("model", "another"),
        ("temperature", 0),
        ("top_p", 1),
        ("max_tokens", 100),
        ("max_completion_tokens", 100),
        ("n", 2),
        ("seed", 0),
        ("stop", "\n"),
        ("logprobs", True),
        ("tools", [{"type": "function", "function": {"name": "f"}}]),
        ("response_format", {"type": "json_object"}),
        ("top_k", 5),
        ("stream", "yes"),
        ("messages", []),
        ("messages", [{"role": "system", "content": "Be brief."}, USER]),
        ("messages", [USER, {"role": "assistant", "content": "x"}, USER]),
        ("messages", [{"role": "user", "content": [{"type": "image_url"}]}]),
        ("messages", [{"role": "user", "content": " "}]),
    ],
)
def test_a_setting_outside_the_certificate_is_named(served, upstream, name, value):
    failure = refused(served, 400, extra_body={name: value})
    assert (failure.param, failure.type) == (name, "invalid_request_error")
    assert name in failure.message
    assert not upstream.calls


def test_settings_that_change_nothing_are_taken(served):
    same = {"temperature": 0.5, "top_p": 0.95, "max_tokens": 256, "n": 1, "tools": [], "seed": None}
    assert served.ask(prompt(5), user="u", presence_penalty=0.0, **same).scg["answered"]


@pytest.mark.parametrize("body", [b"{", b"[]", b'{"a": "\xff"}', b'{"a":' + b"[" * 15_000, b"{}"])
def test_a_body_that_is_no_request(served, body):
    status, text = served.send(CHAT, body)
    assert (status, json.loads(text)["error"]["type"]) == (400, "invalid_request_error")


def test_a_body_may_have_100_levels_and_a_byte_order_mark(served):
    def send(levels):
        messages = json.dumps([{"role": "user", "content": prompt(7)}])
        body = f'\ufeff{{"messages": {messages}, "metadata": {"[" * levels}{"]" * levels}}}'
        return served.send(CHAT, body.encode())

    assert send(99)[0] == 200
    status, text = send(100)
    assert (status, "more than 100 levels" in text) == (400, True)


@pytest.mark.parametrize("odd", ["\0", "\u2028 é 😀", "(" * 3000, "'; DROP TABLE decisions; --"])
def test_an_odd_prompt_still_gets_a_decision(served, odd):
    assert served.ask(odd + prompt(6)).scg["decision_id"]


def test_a_large_body(served):
    assert refused(served, 413, "x" * 20_000).code == "body_too_large"
    assert served.send(CHAT, b" " * 8_000_000, Connection="close")[0] == 413
    assert served.send(CHAT, iter([b" " * 20_001]))[0] == 413  # chunked, with no stated length


def test_the_keys_stay_apart(served, upstream):
    for key in (UPSTREAM_KEY, KEY[:-1], KEY + "x"):
        with pytest.raises(openai.AuthenticationError):
            served.client.with_options(api_key=key).models.list()
    for path, body in ((CHAT, "{}"), ("/v1/feedback", "{}"), ("/metrics", None)):
        assert served.send(path, body, Authorization="Bearer é")[0] == 401
    assert json.loads(served.send("/healthz", Authorization="")[1]).keys() == {"status", "alarms"}
    served.ask(prompt(7))
    assert upstream.calls[0].headers["authorization"] == f"Bearer {UPSTREAM_KEY}"
    assert KEY not in repr(upstream.calls) + served.stderr


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (error(401, f"bad key {UPSTREAM_KEY}"), "upstream_fault"),
        (error(404, f"internal-name {UPSTREAM_KEY}"), "upstream_fault"),
        (error(413, "internal-name"), "upstream_refused"),
        (chat([code(1)] * 3, logprob=None), "upstream_fault"),
    ],
)
def test_an_upstream_fault_is_no_decision(served, gate, upstream, answer, expected, stream):
    before = logged(gate, "SELECT count(*) FROM decisions")
    upstream.script = lambda call: answer
    failure = refused(served, 502, stream=stream)
    assert failure.code == expected
    for secret in (UPSTREAM_KEY, "internal-name", "127.0.0.1", "def f"):
        assert secret not in failure.response.text
    assert UPSTREAM_KEY not in served.stderr
    assert logged(gate, "SELECT count(*) FROM decisions") == before
    assert served.metric(f'scg_errors_total{{code="{expected}",status="502"}}') >= 1


@pytest.mark.parametrize(
    ("answer", "retry"),
    [
        (error(402, "no credit left"), "false"),
        (error(401, "bad key"), "false"),
        (chat([code(1)] * 3, logprob=None), None),
    ],
)
def test_a_client_is_told_when_a_retry_cannot_help(served, upstream, answer, retry):
    upstream.script = lambda call: answer
    assert refused(served, 502).response.headers.get("x-should-retry") == retry


def descendants(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


def test_the_sandbox_stays_warm_and_its_death_is_a_503(served):
    warm = descendants(served.process.pid)
    if not warm:
        pytest.skip("this kernel does not list a process's children")
    served.ask(prompt(8))
    assert descendants(served.process.pid) == warm
    os.kill(warm[-1], signal.SIGKILL)
    assert refused(served, 503).code == "sandbox_fault"
    assert served.ask(prompt(8)).scg["answered"]


def test_slow_upstream_calls_hold_no_sandbox_until_the_limit_gives_a_429(served, upstream):
    go = threading.Event()
    upstream.script = lambda call: ("quick" in call.prompt or go.wait(120)) and model(call)
    with ThreadPoolExecutor(6) as clients:
        try:
            slow = [clients.submit(served.ask, prompt(k)) for k in range(5)]
            until(lambda: len(upstream.calls) == 5)
            assert served.ask(prompt(9, "quick")).scg["answered"]
            slow.append(clients.submit(served.ask, prompt(5)))
            until(lambda: len(upstream.calls) == 7)
            assert refused(served, 429).response.headers["retry-after"] == "1"
            assert served.metric("scg_waiting") == 6
        finally:
            go.set()
    answers = [reply.result().choices[0].message.content.strip() for reply in slow]
    assert answers == [code(k) for k in range(6)]


def test_feedback_is_taken_once_and_on_answers_only(served):
    answered, abstained = served.ask(prompt(10)).id, served.ask(prompt(10, "wrong")).id
    before = served.health()["risk"]["observations"]
    for decision, correct, status in (
        (abstained, True, 400),
        ("scg-unknown", True, 404),
        (answered, "false", 400),
        (answered, None, 400),
    ):
        with pytest.raises(openai.APIStatusError) as caught:
            served.feedback(decision, correct)
        assert caught.value.status_code == status
    assert served.feedback(answered, True)["counted"] is True
    with pytest.raises(openai.ConflictError):
        served.feedback(answered, False)
    assert served.health()["risk"]["observations"] == before + 1


def test_a_decision_that_cannot_be_logged_is_not_sent(served, gate):
    with closing(sqlite3.connect(next(gate.parent.glob("decisions-*.sqlite")))) as db:
        db.execute(
            "CREATE TRIGGER full BEFORE INSERT ON decisions BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
        try:
            assert refused(served, 503).code == "log_fault"
        finally:
            db.execute("DROP TRIGGER full")
    assert served.ask(prompt(11)).scg["answered"]


def test_an_unknown_route(served):
    status, text = served.send("/v1/completions", "{}")
    assert (status, json.loads(text)["error"]["code"]) == (404, "unknown_route")
