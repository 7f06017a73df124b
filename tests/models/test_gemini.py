import traceback

import pytest

from scg.errors import EnvironmentFault
from scg.models import BadPrompt, Reply, Unavailable, Usage, default_setup, open_model, sample
from scg.records import Task
from tests.models.scripted import DROP, HANG, Answer, error

pytest.importorskip("google.genai")

KEY = "made-up-0123456789"


def answer(*texts):
    candidates = [{"content": {"parts": [{"text": text}]}} for text in texts]
    return Answer({"candidates": candidates})


def ask(server, *, n=1, timeout=30.0, verbal=False):
    model = open_model("gemini:g", base_url=server.root, timeout=timeout)
    return sample(model, default_setup("gemini:g", n=n), Task(prompt="p"), seed=0, verbal=verbal)


def test_thoughts_are_left_out_of_the_text_and_counted_in_the_use(serve, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    tokens = [{"token": "hm", "logProbability": -5}, {"token": "é", "logProbability": -1}]
    candidate = {
        "content": {"parts": [{"text": "hm", "thought": True}, {"text": "é!"}]},
        "logprobsResult": {"chosenCandidates": [*tokens, {"token": "!"}]},
        "finishReason": "MAX_TOKENS",
    }
    usage = {"promptTokenCount": 4, "candidatesTokenCount": 2, "thoughtsTokenCount": 30}
    server = serve(lambda call: Answer({"candidates": [candidate], "usageMetadata": usage}))
    sampled = ask(server)
    assert sampled.replies == (
        Reply(text="é!", logprobs=(-1.0, 0.0), token_lengths=(2, 1), truncated=True),
    )
    assert sampled.usage == Usage(requests=1, prompt_tokens=4, completion_tokens=32)
    (call,) = server.calls
    assert call.path.endswith("/models/g:generateContent")
    assert call.headers["x-goog-api-key"] == KEY
    sent = {"temperature": 0.5, "topP": 0.95, "maxOutputTokens": 2048, "responseLogprobs": True}
    assert sent.items() <= call.body["generationConfig"].items()


def test_a_model_with_no_logprobs_and_one_candidate(serve):
    def script(call):
        if call.n > 1:
            return error(400, "Multiple candidates is not enabled for this model")
        if call.body["generationConfig"].get("responseLogprobs"):
            return error(400, "Logprobs is not enabled for models/g")
        return answer("Probability: 0.7" if len(call.turns) > 1 else "code")

    server = serve(script)
    sampled = ask(server, n=2, verbal=True)
    assert (sampled.replies, sampled.verbal) == ((Reply(text="code"),) * 2, 0.7)
    assert [turn["role"] for turn in server.calls[-1].body["contents"]] == ["user", "model", "user"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", [error(503), DROP, HANG, Answer("<html>"), answer()])
def test_a_fault_is_retried(serve, fault):
    server = serve(lambda call: fault if call.number == 0 else answer("ok"))
    assert ask(server, timeout=0.5).replies[0].text == "ok"


def test_the_wait_in_the_body_of_a_429_is_kept(serve):
    limited = Answer({"error": {"message": "slow down", "details": [{"retryDelay": "0.3s"}]}}, 429)
    server = serve(lambda call: limited if call.number == 0 else answer("ok"))
    ask(server)
    assert server.calls[1].time - server.calls[0].time >= 0.3


def test_a_blocked_prompt_is_not_a_reply(serve):
    server = serve(lambda call: Answer({"promptFeedback": {"blockReason": "SAFETY"}}))
    with pytest.raises(BadPrompt, match="SAFETY"):
        ask(server)
    assert len(server.calls) == 1


def test_the_key_is_named_and_never_shown(serve, monkeypatch):
    with pytest.raises(EnvironmentFault, match="needs GEMINI_API_KEY"):
        open_model("gemini:g")
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with pytest.raises(Unavailable, match="GEMINI_API_KEY") as caught:
        ask(serve(lambda call: error(400, f"API key not valid: {KEY}")))
    assert KEY not in "".join(traceback.format_exception(caught.value))
