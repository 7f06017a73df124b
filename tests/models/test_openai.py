import email.utils
import socket
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from scg.errors import EnvironmentFault, InputError
from scg.models import BadPrompt, Refused, Unavailable, Usage, default_setup, open_model, sample
from scg.models.remote import retry_after
from scg.records import Task
from tests.models.scripted import DROP, HANG, Answer, chat, choice, error

TASK = Task(prompt="def f(x: dict = {}):\n", entry_point="f")
KEY = "sk-made-up-0123456789"


def ask(server, *, n=1, timeout=30.0):
    model = open_model("openai:m", base_url=server.url, timeout=timeout)
    return sample(model, default_setup("openai:m", n=n), TASK, seed=0)


def test_sends_the_setup_and_counts_tokens(serve):
    server = serve(lambda call: chat(["a", "b"]))
    setup = default_setup("openai:org/m:7b", n=2, max_tokens=99, template="{x} {prompt}!")
    sampled = sample(open_model(setup.model, base_url=server.url), setup, TASK, seed=0)
    (call,) = server.calls
    assert isinstance(call.body.pop("seed"), int)
    assert call.body == {
        "model": "org/m:7b",
        "messages": [{"role": "user", "content": "{x} def f(x: dict = {}):!"}],
        "n": 2,
        "temperature": 0.5,
        "top_p": 0.95,
        "max_tokens": 99,
        "logprobs": True,
        "top_logprobs": 1,
    }
    assert [reply.text for reply in sampled.replies] == ["a", "b"]
    assert sampled.usage == Usage(requests=1, prompt_tokens=10, completion_tokens=14)


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [
        error(500),
        error(429),
        DROP,
        Answer("<html>busy</html>"),
        Answer({"error": {"message": "upstream"}}),
        chat([]),
        chat([choice("half a rep", finish="error")]),
    ],
)
def test_a_fault_is_retried_a_bounded_number_of_times_and_is_never_a_reply(serve, fault):
    server = serve(lambda call: fault if call.number < 2 else chat(["ok"]))
    assert ask(server).replies[0].text == "ok"
    server = serve(lambda call: fault)
    with pytest.raises(EnvironmentFault):
        ask(server)
    assert 3 <= len(server.calls) <= 8


def test_a_hang_times_out(serve):
    server = serve(lambda call: HANG if call.number == 0 else chat(["ok"]))
    assert ask(server, timeout=0.5).replies[0].text == "ok"
    with pytest.raises(EnvironmentFault, match="--timeout"):
        ask(serve(lambda call: HANG), timeout=0.05)


@pytest.mark.slow
def test_retry_after_holds_back_every_thread(serve):
    server = serve(lambda call: error(429, retry_after="1") if call.number == 0 else chat(["ok"]))
    model = open_model("openai:m", base_url=server.url)
    setup = default_setup("openai:m", n=1)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(sample, model, setup, TASK, seed=0)
        while not server.calls:
            time.sleep(0.01)
        time.sleep(0.5)
        sample(model, setup, TASK, seed=1)
        first.result()
    assert [call.time - server.calls[0].time >= 1 for call in server.calls[1:]] == [True, True]


def test_the_forms_of_retry_after():
    date = email.utils.formatdate(time.time() + 30, usegmt=True)
    assert retry_after({"retry-after": date}) == pytest.approx(30, abs=3)
    assert retry_after({"retry-after": "2", "retry-after-ms": "1500"}) == 1.5
    assert retry_after({"retry-after": "nan"}) is retry_after({"retry-after": "soon"}) is None


@pytest.mark.parametrize(
    ("answer", "kind", "advice"),
    [
        (error(429, retry_after="86400"), Unavailable, "86400 s"),
        (
            Answer({"error": {"message": "no", "code": "insufficient_quota"}}, 429),
            Unavailable,
            "quota",
        ),
        (error(404, "no such model"), Unavailable, "model's name"),
        (error(400, "context length exceeded"), BadPrompt, "context length"),
    ],
)
def test_what_cannot_get_better_is_not_retried(serve, answer, kind, advice):
    server = serve(lambda call: answer)
    with pytest.raises(kind, match=advice):
        ask(server)
    assert len(server.calls) == 1


def test_no_server():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        model = open_model("openai:m", base_url=f"http://me:hunter2@{address}/v1")
        with pytest.raises(Unavailable, match=f"Cannot reach openai:m at {address}"):
            sample(model, default_setup("openai:m"), TASK, seed=0)


def test_too_few_choices_are_topped_up_with_new_seeds(serve):
    server = serve(lambda call: chat([str(call.body["seed"])]))
    sampled = ask(server, n=3)
    assert [call.n for call in server.calls] == [3, 2, 1]
    assert len({reply.text for reply in sampled.replies}) == 3
    assert sampled.usage.requests == 3


def test_too_many_choices_are_dropped(serve):
    assert len(ask(serve(lambda call: chat(["a"] * 4)), n=2).replies) == 2


@pytest.mark.parametrize(
    ("setting", "answer"),
    [
        ("n", error(400, "Invalid n value (currently only n = 1 is supported)")),
        ("logprobs", error(403, "You are not allowed to request logprobs from this model")),
        ("seed", error(422, "Extra inputs are not permitted: seed")),
        ("max_tokens", error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'.")),
    ],
)
def test_a_harmless_refusal_is_worked_round_once(serve, setting, answer):
    server = serve(lambda call: answer if setting in call.body else chat(["ok"]))
    assert len(ask(server, n=3).replies) == 3
    assert sum(setting in call.body for call in server.calls) == 1
    last = server.calls[-1].body
    assert (last["temperature"], last.get("max_tokens") or last["max_completion_tokens"]) == (
        0.5,
        2048,
    )


def test_one_bad_prompt_does_not_cost_later_ones_their_logprobs(serve):
    server = serve(lambda call: error(400, "too long: ...logprobs..."))
    model, setup = open_model("openai:m", base_url=server.url), default_setup("openai:m", n=2)
    with pytest.raises(BadPrompt):
        sample(model, setup, TASK, seed=0)
    server.script = lambda call: chat(["ok"] * call.n)
    sample(model, setup, TASK, seed=0)
    assert (server.calls[-1].body["logprobs"], server.calls[-1].n) == (True, 2)


def test_sample_never_changes_the_temperature(serve):
    refusal = error(400, "Unsupported value: 'temperature' does not support 0.5")
    with pytest.raises(Refused, match="temperature"):
        ask(serve(lambda call: refusal if "temperature" in call.body else chat(["ok"])), n=2)


@pytest.mark.parametrize(
    ("sent", "text", "logprobs"),
    [
        (choice("ok", logprob=None), "ok", None),
        (choice(None, finish="length"), "", None),
        (choice("a\ud83d"), "a?", (-0.25,)),
        (
            {"message": {"content": [{"type": "thinking"}, {"type": "text", "text": "a"}]}},
            "a",
            None,
        ),
        (
            {
                "message": {"content": "ab", "reasoning_content": "hm"},
                "logprobs": {"content": [{"token": "ab", "bytes": None, "logprob": -1}]},
            },
            "ab",
            (-1.0,),
        ),
    ],
)
def test_the_shapes_of_a_reply(serve, sent, text, logprobs):
    (reply,) = ask(serve(lambda call: chat([sent]))).replies
    assert (reply.text, reply.logprobs) == (text, logprobs)
    assert reply.truncated == (sent.get("finish_reason") == "length")


@pytest.mark.parametrize(
    "answer",
    [
        error(401, f"Incorrect key: {KEY[:12]}***"),
        error(400, f"bad header Bearer {KEY}"),
        error(500, "x" * 285 + KEY),
        Answer(f"echo {KEY}"),
    ],
)
def test_the_key_is_sent_and_never_shown(serve, monkeypatch, answer):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server = serve(lambda call: answer)
    with pytest.raises(EnvironmentFault) as caught:
        ask(server)
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert KEY[:10] not in "".join(traceback.format_exception(caught.value))


def test_a_stand_in_key_does_not_garble_the_reason(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "x")
    with pytest.raises(BadPrompt, match=r"context exceeded for \[hidden\]"):
        ask(serve(lambda call: error(400, "context exceeded for x")))


def test_a_missing_or_mangled_key_is_named(monkeypatch):
    with pytest.raises(EnvironmentFault, match="OPENAI_API_KEY"):
        open_model("openai:m")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-one\ntwo")
    with pytest.raises(InputError, match="OPENAI_API_KEY holds"):
        open_model("openai:m")
