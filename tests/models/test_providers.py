"""The faults of hosted providers, sent as the page that each test names shows them."""

import pytest

from scg.errors import EnvironmentFault
from scg.models import BadPrompt, Unavailable, default_setup, open_model, sample
from scg.pipeline.generate import generate
from scg.records import Task
from tests.models.scripted import Answer, chat
from tests.models.test_generate import good, number, write_problems

OPENROUTER_FLAG = {
    "code": 403,
    "message": 'm requires moderation on P. Your input was flagged for "violence"',
    "metadata": {"reasons": ["violence"], "flagged_input": "temperature", "provider_name": "P"},
}


def ask(server, spec="openai:m", n=2):
    model = open_model(spec, base_url=server.url if spec == "openai:m" else server.root)
    return sample(model, default_setup(spec, n=n), Task(prompt="p"), seed=0).replies


@pytest.mark.parametrize(
    "code",
    [
        "credit_balance_exhausted",
        "organization_spend_limit_exceeded",
        "project_spend_limit_exceeded",
        "api_key_spend_limit_exceeded",
        "organization_usage_limit_exceeded",
    ],
)
def test_openais_billing_faults_stop_the_run_at_once(serve, code):
    """https://help.openai.com/en/articles/6614457-troubleshooting-api-usage-and-spend-limits"""
    server = serve(lambda call: Answer({"error": {"message": "No more.", "code": code}}, 429))
    with pytest.raises(Unavailable, match=f"{code}.*quota or credit"):
        ask(server)
    assert len(server.calls) == 1


def test_a_request_too_large_for_a_minutes_tokens(serve):
    """https://github.com/Aider-AI/aider/issues/1880"""
    said = "Request too large for m on tokens per min (TPM): Limit 3000, Requested 4100."
    refusal = Answer({"error": {"message": said, "code": "rate_limit_exceeded"}}, 429)
    assert len(ask(serve(lambda call: refusal if call.n > 1 else chat(["ok"])))) == 2
    server = serve(lambda call: refusal)
    with pytest.raises(BadPrompt, match=r"Requested 4100.*Lower --max-tokens"):
        ask(server)
    assert [call.n for call in server.calls] == [2, 1]


@pytest.mark.parametrize("spec", [pytest.param("gemini:m", marks=pytest.mark.slow), "openai:m"])
@pytest.mark.parametrize(("period", "attempts"), [("Day", 1), ("Minute", 8)])
def test_geminis_daily_quota_is_not_waited_for(serve, spec, period, attempts):
    """https://ai.google.dev/gemini-api/docs/rate-limits
    https://github.com/google-gemini/gemini-cli/issues/8437
    """
    if spec == "gemini:m":
        pytest.importorskip("google.genai")
    quota = f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "0.001s"}]
    body = {"error": {"code": 429, "message": "Over your quota.", "details": details}}
    server = serve(lambda call: Answer(body if spec == "gemini:m" else [body], 429))
    with pytest.raises(EnvironmentFault, match=quota) as caught:
        ask(server, spec)
    assert (len(server.calls), caught.type is Unavailable) == (attempts, period == "Day")


@pytest.mark.parametrize("status", [403, 200])
def test_a_prompt_that_openrouter_flags_fails_alone(serve, tmp_path, status):
    """https://openrouter.ai/docs/api/reference/errors-and-debugging"""
    flagged = Answer({"error": OPENROUTER_FLAG}, status)
    server = serve(lambda call: flagged if number(call) in (0, 2) else good(call))
    write_problems(tmp_path, 4)
    made = generate(
        tmp_path / "problems.jsonl", model="openai:m", base_url=server.url, out=tmp_path / "out"
    )
    assert (made.tasks, list(made.failed), len(server.calls)) == (2, ["t0", "t2"], 4)
    assert "violence" in made.failed["t0"]


def test_another_403_still_stops_the_run(serve):
    """https://developers.openai.com/api/docs/guides/error-codes"""
    body = {"error": {"message": "Country, region, or territory not supported"}}
    with pytest.raises(Unavailable, match="territory"):
        ask(serve(lambda call: Answer(body, 403)))


def test_openrouters_402_is_temporary_only_with_retry_after(serve):
    """https://openrouter.ai/docs/projects/docs/api_reference/errors-and-debugging"""
    body = {"error": {"code": 402, "message": "Insufficient credits"}}
    busy = Answer(body, 402, {"Retry-After": "0"})
    assert len(ask(serve(lambda call: busy if call.number < 6 else chat(["a", "b"])))) == 2
    server = serve(lambda call: Answer(body, 402))
    with pytest.raises(Unavailable, match="Insufficient credits"):
        ask(server)
    assert len(server.calls) == 1


def test_openrouters_cause_is_in_the_metadata(serve):
    """https://openrouter.ai/docs/api/reference/errors-and-debugging"""

    def failing(raw):
        error = {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}
        return Answer({"error": error}, 400)

    with pytest.raises(BadPrompt, match="longer than the context"):
        ask(serve(lambda call: failing('{"message": "longer than the context"}')))
    refusal = failing({"message": "logprobs is not supported"})
    assert ask(serve(lambda call: refusal if "logprobs" in call.body else chat(["a", "b"])))


@pytest.mark.parametrize("in_choice", [False, True])
@pytest.mark.parametrize(
    ("code", "kind", "attempts"),
    [(502, EnvironmentFault, 5), (429, EnvironmentFault, 8), (402, Unavailable, 1)],
)
def test_an_error_inside_a_200(serve, in_choice, code, kind, attempts):
    """https://openrouter.ai/docs/errors"""
    body = {"error": {"code": code, "message": "The cause"}}
    if in_choice:
        body = {"choices": [body | {"message": {"content": "def"}, "finish_reason": "error"}]}
    server = serve(lambda call: Answer(body))
    with pytest.raises(kind, match=f"answered {code}: The cause"):
        ask(server)
    assert len(server.calls) == attempts
