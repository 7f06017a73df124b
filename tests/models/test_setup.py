"""The system message, and the settings of reasoning models."""

import json

import pytest

import scg
from scg.gate.file import read_setup
from tests.models.scripted import Answer, chat

CODE = "def f(x):\n    return x + 1\n"
PROBLEM = {
    "task_id": "f",
    "prompt": 'def f(x: int):\n    """Add one.\n    >>> f(1)\n    2\n    """\n',
    "canonical_solution": "    return x + 1\n",
}


@pytest.fixture
def generate(cli, serve, write_jsonl, tmp_path):
    """Run `scg generate`, and return the one request and the set-up that the samples record."""

    def run(*flags, model="openai:m", answer=None):
        server = serve(lambda call: answer or chat([CODE]))
        url = server.url if model.startswith("openai") else server.root
        problems = write_jsonl("problems.jsonl", [PROBLEM])
        flags = ("--model", model, "--base-url", url, "-n", 1, "--out", "out", *flags)
        ended = cli("generate", problems, *flags)
        assert ended.status == 0, ended.stderr
        (call,) = server.calls
        return call.body, json.loads((tmp_path / "out/samples.jsonl").read_text())["setup"]

    return run


def test_unset_settings_are_neither_sent_nor_recorded(generate):
    body, setup = generate()
    assert set(setup) == {"model", "template", "temperature", "top_p", "max_tokens", "n"}
    assert not {"reasoning_effort", "reasoning", "thinking_token_budget"} & set(body)
    assert body["max_tokens"] == 2048


def test_the_settings_are_sent_and_recorded(generate, tmp_path):
    extra = '{"top_k": 20, "chat_template_kwargs": {"enable_thinking": true}}'
    body, setup = generate(
        "--system", "Be brief.", "--reasoning-effort", "High", "--extra-body", extra
    )
    assert body["messages"][0] == {"role": "system", "content": "Be brief."}
    assert (body["reasoning_effort"], body["top_k"], body["max_tokens"]) == ("high", 20, 16384)
    assert (setup["system"], setup["reasoning_effort"]) == ("Be brief.", "high")
    assert json.loads(setup["extra_body"]) == json.loads(extra)
    (declared := tmp_path / "setup.json").write_text(json.dumps(setup))
    assert read_setup(declared).extra_body == setup["extra_body"]


def test_effort_none_needs_no_room_to_think(generate):
    body, _ = generate("--reasoning-effort", "none")
    assert (body["reasoning_effort"], body["max_tokens"], body["logprobs"]) == ("none", 2048, True)


@pytest.mark.parametrize("budget", [0, 3000])
def test_a_thinking_budget_in_each_servers_spelling(generate, budget):
    """https://www.openrouter.ai/docs/use-cases/reasoning-tokens
    https://docs.nvidia.com/nemo/labs-voice-agent/build-voice-agents/model-serving/v-llm-plugins
    https://github.com/ggml-org/llama.cpp/pull/23673
    """
    body, setup = generate("--thinking-budget", budget)
    assert body["thinking_token_budget"] == body["thinking_budget_tokens"] == budget
    assert body["reasoning"] == {"max_tokens": budget}
    assert (setup["thinking_budget"], setup["max_tokens"]) == (budget, budget + 2048)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "thinking"),
    [
        (("--reasoning-effort", "low"), "LOW"),
        (("--reasoning-effort", "none"), 0),
        (("--thinking-budget", 512), 512),
    ],
)
def test_the_settings_reach_gemini(generate, flags, thinking):
    pytest.importorskip("google.genai")
    answer = Answer({"candidates": [{"content": {"parts": [{"text": CODE}]}}]})
    flags += ("--system", "Be brief.", "--extra-body", '{"generationConfig": {"topK": 7}}')
    body, _ = generate(*flags, model="gemini:g", answer=answer)
    assert body["systemInstruction"]["parts"] == [{"text": "Be brief."}]
    config = body["generationConfig"]
    assert (config["topK"], config["temperature"]) == (7, 0.5)
    assert list(config["thinkingConfig"].values()) == [thinking]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"extra_body": "top_k=20"}, "must be a JSON object"),
        ({"extra_body": "[1]"}, "must be a JSON object"),
        ({"extra_body": {"temperature": 2}}, "`temperature`, which scg sets"),
        ({"thinking_budget": -5}, "0 or more"),
        ({"thinking_budget": 4096, "max_tokens": 2048}, "leaves nothing for the answer"),
        ({"model": "hf:org/name", "reasoning_effort": "low"}, "chat template's own switches"),
    ],
)
def test_bad_settings(write_jsonl, tmp_path, settings, message):
    problems = write_jsonl("problems.jsonl", [PROBLEM])
    with pytest.raises(scg.InputError, match=message):
        scg.generate(problems, out=tmp_path / "out", **{"model": "openai:m"} | settings)
