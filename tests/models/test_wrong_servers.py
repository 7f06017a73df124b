"""A URL that leads to no API, and answers that are too large or too deep."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scg.errors import EnvironmentFault
from scg.models import Unavailable, bodies, default_setup, open_model, sample
from scg.records import Task
from tests.models.scripted import Answer, chat, error

PAGE = "<!DOCTYPE html><html><title>Chat UI</title><script>var a</script></html>"


@pytest.fixture(params=["openai:m", "gemini:m"])
def spec(request):
    if request.param.startswith("gemini"):
        pytest.importorskip("google.genai")
    return request.param


def ask(url, spec="openai:m", n=1):
    model = open_model(spec, base_url=url)
    return sample(model, default_setup(spec, n=n), Task(prompt="def f():\n"), seed=0)


@pytest.mark.parametrize(
    "answer", [Answer({"detail": "Not Found"}, 404), Answer(PAGE, 404), Answer("", 405)]
)
def test_a_url_without_v1(serve, answer):
    server = serve(lambda call: answer)
    with pytest.raises(Unavailable, match=r"no API at that URL \(40.\)\. --base-url .* Add /v1\.$"):
        ask(server.root)
    assert len(server.calls) == 1


def test_other_mistakes_in_a_url(serve, monkeypatch):
    server = serve(lambda call: Answer(PAGE, 404))
    with pytest.raises(Unavailable, match=r"ends in /chat/completions, .* Take that part off"):
        ask(f"{server.url}/chat/completions/")
    with pytest.raises(
        Unavailable, match=r"404: Chat UI\. Check the model's name and --base-url\.$"
    ):
        ask(server.url)
    monkeypatch.setenv("OPENAI_BASE_URL", server.root)
    with pytest.raises(Unavailable, match="OPENAI_BASE_URL does not end in /v1"):
        ask(None)


def test_a_server_that_needs_no_v1_is_still_heard(serve):
    assert ask(serve(lambda call: chat(["ok"])).root).replies[0].text == "ok"
    with pytest.raises(Unavailable, match="Model m does not exist"):
        ask(serve(lambda call: error(404, "Model m does not exist")).root)


def test_a_web_page_in_place_of_the_api(serve):
    with pytest.raises(EnvironmentFault, match=r"failed: not a chat completion: Chat UI\. .* /v1"):
        ask(serve(lambda call: Answer(PAGE)).root)


def test_gemini_takes_no_version(serve):
    pytest.importorskip("google.genai")
    with pytest.raises(Unavailable, match="Take /v1beta off"):
        ask(serve(lambda call: error(404, "Not Found")).root + "/v1beta/", "gemini:m")


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.parametrize(
    ("body", "cause"),
    [("[" * 50_000, "nested more than 100 levels"), (" " * 100_001, "limit of 100,000 bytes")],
    ids=["deep", "large"],
)
def test_an_answer_past_a_limit_is_refused_at_once(serve, monkeypatch, spec, status, body, cause):
    monkeypatch.setattr(bodies, "LARGEST_ANSWER", 100_000)
    # It claims to go on for ever, so reading it to the end would fail in another way.
    endless = {"Content-Length": str(1 << 40)} if "bytes" in cause else {}
    server = serve(lambda call: Answer(body, status, endless))
    with pytest.raises(EnvironmentFault, match=cause):
        ask(server.url, spec)
    assert len(server.calls) == 1


def test_replies_that_are_too_large_together_are_asked_for_one_by_one(serve, monkeypatch):
    monkeypatch.setattr(bodies, "LARGEST_ANSWER", 2000)
    server = serve(lambda call: chat(["[" * 1000] * call.n, logprob=None))
    assert [reply.text for reply in ask(server.url, n=3).replies] == ["[" * 1000] * 3
    assert [call.n for call in server.calls] == [3, 1, 1, 1]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text('[]{}"\\aé'), st.integers(bodies.DEEPEST - 1, bodies.DEEPEST + 2))
def test_depth_is_counted_outside_strings(text, depth):
    value = text
    for level in range(depth):
        value = {text: value} if level % 2 else [text, value]
    data = json.dumps(value, ensure_ascii=False).encode()
    assert bodies.too_deep(data) == (depth > bodies.DEEPEST)
