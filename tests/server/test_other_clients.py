"""The Responses format, system messages, headers, and requests that are passed through."""

import json
import socket
import sqlite3
from contextlib import closing

import openai
import pytest

from tests.models.scripted import Answer, error
from tests.server.serving import (
    CHAT,
    MODEL,
    NO_RUNS,
    STORED,
    UPSTREAM_KEY,
    Served,
    code,
    prompt,
    until,
    write_gate,
)

pytestmark = pytest.mark.slow

SYSTEM = {"role": "system", "content": "Be brief."}
USER = {"role": "user", "content": prompt(1)}
BOUND = "x-scg-risk-bound"


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    setup = json.loads(STORED.read_text())["setup"]
    setup |= {"system": "Be brief.", "reasoning_effort": "low", "extra_body": '{"top_k":5}'}
    return write_gate(tmp_path_factory.mktemp("gate"), setup=setup)


@pytest.fixture(scope="module")
def served(gate, scripted):
    with Served(gate, scripted, "--pass-through") as running:
        yield running


@pytest.fixture
def client(served, upstream):
    return served.client


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("how", "outcome"), [("right", "answered"), ("wrong", "abstained")])
def test_responses_give_an_answer_or_an_abstention(client, how, outcome, stream):
    """https://platform.openai.com/docs/api-reference/responses"""
    request = {"model": MODEL, "input": prompt(2, how), "instructions": "Be brief."}
    if stream:
        with client.responses.stream(**request) as events:
            said = [e.delta for e in events if e.type == "response.output_text.delta"]
            reply = events.get_final_response()
        assert said == [reply.output_text]
    else:
        reply = client.responses.create(**request)
    assert reply.output_text.strip() == (code(2) if how == "right" else "I don't know.")
    assert (reply.scg["outcome"], reply.scg["decision_id"]) == (outcome, reply.id)
    assert reply.usage.output_tokens == 21
    refusals = [part.refusal for part in reply.output[0].content if part.type == "refusal"]
    assert [reply.scg["reason"] in text for text in refusals] == ([] if how == "right" else [True])


@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [USER]},
        {"messages": [SYSTEM, USER], "reasoning_effort": "low", "top_k": 5, "stream": True},
        {"messages": [{"role": "developer", "content": "Be brief.\n"}, USER]},
        {"input": [SYSTEM, {**USER, "content": [{"type": "input_text", "text": prompt(1)}]}]},
        {"input": prompt(1), "reasoning": {"effort": "low"}, "max_output_tokens": 256},
    ],
)
def test_what_was_calibrated_is_certified_and_the_headers_say_so(client, upstream, request_):
    headers = post(client, request_).headers
    assert (headers["x-scg-outcome"], headers[BOUND]) == ("answered", "0.3")
    assert headers["x-scg-decision-id"].startswith("scg-")
    [call] = upstream.calls
    assert (call.body["messages"][0], call.body["top_k"]) == (SYSTEM, 5)


def post(client, request):
    if "messages" in request:
        create = client.chat.completions.with_raw_response.create
        return create(model=MODEL, messages=[], extra_body=request).http_response
    return client.responses.with_raw_response.create(model=MODEL, extra_body=request).http_response


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "request_",
    [
        {"messages": [{"role": "system", "content": "Be long."}, USER]},
        {"messages": [{"role": "system", "content": ""}, USER]},
        {"messages": [SYSTEM, SYSTEM, USER]},
        {"messages": [USER, SYSTEM]},
        {"messages": [USER, {"role": "assistant", "content": "x"}, USER]},
        {"messages": [USER], "temperature": 0},
        {"messages": [USER], "model": "another"},
        {"messages": [USER], "reasoning_effort": "high"},
        {"messages": [USER], "top_k": 6},
        {"messages": [USER], "instructions": "Be long."},
        {"messages": [USER], "tools": [{"type": "function", "function": {"name": "f"}}]},
        {"input": prompt(1), "instructions": "Be long."},
        {"input": prompt(1), "previous_response_id": "r"},
        {"input": [USER, {"type": "function_call_output", "output": "x"}]},
        {"input": [{**USER, "content": [{"type": "input_image"}]}]},
    ],
)
def test_what_is_not_covered_never_carries_a_bound(client, gate, upstream, request_, stream):
    theirs = {
        "text": "a\u2028b",
        "scg": {"risk_bound": 0.1},
        "response": {"scg": {"risk_bound": 0.1}},
    }
    data = json.dumps(theirs, ensure_ascii=False)
    sent = f"event: x\ndata: {data}\n\ndata: [DONE]\n\n" if stream else data
    upstream.script = lambda call: Answer(sent, headers={BOUND: "0.1"})
    before = decisions(gate)
    reply = post(client, request_ | {"stream": stream})
    ours = json.loads(reply.text.split("\n")[1].removeprefix("data:") if stream else reply.text)
    assert (reply.headers["x-scg-outcome"], reply.headers.get(BOUND)) == ("not_certified", None)
    assert ours["text"] == theirs["text"] and ours["response"]["scg"] == ours["scg"]
    assert ours["scg"].pop("reason").startswith("Not certified")
    assert {name for name, value in ours["scg"].items() if value} == {"outcome"}
    [call] = upstream.calls
    assert call.body == {"model": MODEL} | request_ | {"stream": stream}
    assert call.path == (CHAT if "messages" in request_ else "/v1/responses")
    assert decisions(gate) == before


def decisions(gate):
    with closing(sqlite3.connect(next(gate.parent.glob("decisions-*.sqlite")))) as db:
        return db.execute("SELECT count(*) FROM decisions").fetchone()


@pytest.mark.parametrize(
    ("answer", "status", "said"),
    [
        (error(400, f"Too long for {UPSTREAM_KEY}"), 400, "Too long for [hidden]"),
        (error(401, f"Bad key {UPSTREAM_KEY[:9]}"), 502, "server failed"),
        (Answer("<html>"), 502, "server failed"),
    ],
)
def test_a_fault_behind_a_passed_request(served, upstream, answer, status, said):
    upstream.script = lambda call: answer
    with pytest.raises(openai.APIStatusError) as caught:
        served.ask(prompt(1), seed=1)
    assert caught.value.status_code == status and said in caught.value.message
    assert UPSTREAM_KEY[:9] not in caught.value.message + served.stderr


def test_a_passed_stream_comes_as_it_is_written_and_ends_with_its_client(tmp_path, upstream):
    chunk = b'data: {"choices": [{"delta": {"content": "so far"}}]}\n\n'
    body = json.dumps({"messages": [USER], "seed": 1, "stream": True})
    head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_server(("127.0.0.1", 0)) as slow:
        slow.settimeout(60)
        flags = ("--pass-through", "--base-url", f"http://127.0.0.1:{slow.getsockname()[1]}")
        with Served(write_gate(tmp_path, score=NO_RUNS), upstream, *flags) as served:
            with socket.create_connection(("127.0.0.1", served.port), 60) as client:
                client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                call, _ = slow.accept()
                call.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + chunk)
                heard = b""
                while b"so far" not in heard:
                    heard += client.recv(1 << 16) or pytest.fail(heard)
            with call:
                call.settimeout(60)
                while call.recv(1 << 16):  # the request, and then the end of the connection
                    pass
            until(lambda: served.metric("scg_waiting") == 0)
