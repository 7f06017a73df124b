"""One request that hangs, is given up or gets a monstrous reply must not cost the others."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.models.scripted import HANG, chat, error
from tests.server.serving import CHAT, NO_RUNS, Served, model, prompt, write_gate

pytestmark = pytest.mark.slow


def hanging(call):
    return HANG if "silent" in call.prompt else model(call)


def test_a_504_frees_its_slot_and_is_not_retried(tmp_path, upstream):
    upstream.script = hanging
    flags = ("--timeout", 4, "--concurrency", 2)
    gate = write_gate(tmp_path, score=NO_RUNS)
    with Served(gate, upstream, *flags) as served, ThreadPoolExecutor(2) as clients:
        stuck = [clients.submit(served.ask, prompt(k, "silent")) for k in range(2)]
        assert [request.exception().status_code for request in stuck] == [504, 504]
        assert served.ask(prompt(3)).scg["decision_id"]
        served.process.terminate()
        assert served.process.wait(120) == 0
    assert len(upstream.calls) == 3


def test_a_client_that_leaves_frees_its_place_and_the_model_is_hung_up_on(tmp_path, upstream):
    body = json.dumps({"messages": [{"role": "user", "content": prompt(1)}]})
    head = f"POST {CHAT} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(30)
        flags = ("--max-waiting", 1, "--base-url", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with Served(write_gate(tmp_path, score=NO_RUNS), upstream, *flags) as served:
            for _ in range(2):  # the second needs the place of the first
                with socket.create_connection(("127.0.0.1", served.port)) as client:
                    client.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
                    call, _ = silent.accept()
                with call:
                    call.settimeout(30)
                    while call.recv(1 << 16):  # the request, and then the end of the connection
                        pass
                assert served.metric("scg_waiting") == 0
            assert served.metric('scg_errors_total{code="client_gone",status="499"}') == 2


def test_the_upstreams_terminal_escapes_are_shown_and_not_obeyed(tmp_path, upstream):
    upstream.script = lambda call: error(404, "\x1b]0;title\x07\x1b[2J\x9b31m\u202egone")
    with Served(write_gate(tmp_path, score=NO_RUNS), upstream) as served:
        with pytest.raises(openai.InternalServerError):
            served.ask(prompt(1))
        assert "gone" in served.stderr
        assert served.stderr.replace("\n", "").isprintable()


def test_an_answer_that_the_token_limit_cannot_explain_is_not_read(tmp_path, upstream):
    upstream.script = lambda call: chat(["#" * 10_000_000], logprob=None)
    with Served(write_gate(tmp_path, score=NO_RUNS), upstream) as served:
        with pytest.raises(openai.InternalServerError):
            served.ask(prompt(1))
        assert "over the limit of 8,644,608 bytes" in served.stderr
