"""Replies that were blocked, cut off, or are too long: calibration and serving read them alike."""

import json
from pathlib import Path

import pytest

import scg
from tests.models.scripted import Answer, ScriptedServer, chat, choice

CODE = "def f(x):\n    return x + 1\n"
PROMPT = 'def f(x: int):\n    """Add one."""\n'
PROBLEM = {
    "task_id": "f",
    "prompt": PROMPT,
    "canonical_solution": "    return x + 1\n",
    "test": "assert f(1) == 2",
}
# https://platform.openai.com/docs/api-reference/chat/object
CHOICES = [
    choice(CODE),
    choice(CODE, finish="content_filter"),
    {"message": {"content": None, "refusal": "I cannot."}, "finish_reason": "stop"},
    choice("", finish="length"),
    choice(f"{CODE}\nprint(f(", finish="length"),
]


@pytest.fixture
def gate(tmp_path):
    """A gate that accepts any code."""

    def load(version, base_url=None):
        stored = json.loads((Path(__file__).parents[1] / "gate/stored/gate-1.json").read_text())
        setup = {"model": "openai:m", "template": "{prompt}", "max_tokens": 9, "n": 1}
        stored["setup"] = setup | {"temperature": None, "top_p": None}
        stored |= {"extraction": version, "score": {"name": "seq", "parts": ["seq"], "version": 1}}
        stored["certificate"]["threshold"] = -1e6
        stored.pop("scores", None)
        (tmp_path / "gate.json").write_text(json.dumps(stored))
        return scg.Gate.load(tmp_path / "gate.json", base_url=base_url)

    return load


def generated(cli, problems, answer, model="openai:m"):
    with ScriptedServer(lambda call: answer) as server:
        url = server.url if model == "openai:m" else server.root
        ended = cli("generate", problems, "--model", model, "--base-url", url, "--out", "made")
    return ended.stderr, list(map(json.loads, Path("made/samples.jsonl").read_text().splitlines()))


@pytest.mark.slow
@pytest.mark.parametrize("source", ["generate", "batch"])
def test_they_are_recorded_and_counted(cli, write_jsonl, source):
    problems = write_jsonl("problems.jsonl", [PROBLEM])
    rows = [{"custom_id": "f", "response": {"body": chat(CHOICES).body}}]
    if source == "generate":
        said, rows = generated(cli, problems, chat(CHOICES))
        reasons = [row.get("finish_reason") for row in rows]
        assert reasons == [None, "content_filter", "refusal", "length", "length"]
        assert "2 of 5 samples were blocked" in said
    samples = write_jsonl("samples.jsonl", rows)
    ended = cli("eval", problems, "--samples", samples, "--suite", "given", "--out", "out")
    assert "2 blocked by the provider, 2 cut off at the token limit" in ended.stdout
    assert json.loads(Path("out/summary.json").read_text())["flaws"] == {
        "blocked": 2,
        "truncated": 2,
    }
    results = list(map(json.loads, Path("out/results.jsonl").read_text().splitlines()))
    assert [row["status"] for row in results] == ["pass", *["no_code"] * 3, "pass"]
    assert results[1]["reason"] == "the reply holds no code: it was blocked by the provider"


@pytest.mark.slow
def test_geminis_reasons(cli, write_jsonl):
    """https://ai.google.dev/api/generate-content#FinishReason"""
    pytest.importorskip("google.genai")
    reasons = ["SAFETY", "RECITATION", "PROHIBITED_CONTENT", "BLOCKLIST", "STOP"]
    answer = Answer({"candidates": [{"finishReason": reason} for reason in reasons]})
    said, rows = generated(cli, write_jsonl("problems.jsonl", [PROBLEM]), answer, "gemini:m")
    assert [row.get("finish_reason") for row in rows] == [*reasons[:-1], None]
    assert "4 of 5 samples were blocked" in said


@pytest.mark.parametrize(
    ("sent", "why"), list(zip(CHOICES, [None, "blocked", "blocked", "cut off", None], strict=True))
)
def test_a_gate_reads_them_as_calibration_does(gate, sent, why):
    with ScriptedServer(lambda call: chat([sent])) as server:
        decision = gate(3, server.url).ask(PROMPT)
    if why:
        assert decision.code is None
        assert why in decision.reason
    else:
        assert decision.code.strip() == CODE.strip()


def test_a_blocked_reply_needs_no_logprobs(gate):
    sent = choice(CODE, finish="content_filter", logprob=None)
    with ScriptedServer(lambda call: chat([sent])) as server:
        assert "blocked" in gate(3, server.url).ask(PROMPT).reason


def test_a_stored_gate_takes_the_part_that_came_as_it_did(gate):
    row = {"response": CODE, "logprobs": [-1], "finish_reason": "content_filter"}
    assert gate(2).decide(PROMPT, [row]).code == CODE


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("key", ["response", "solution"])
@pytest.mark.parametrize("lines", [40_000, 650_000])
def test_an_answer_over_the_limit_is_not_parsed(gate, version, key, lines):
    decision = gate(version).decide(PROMPT, [{key: CODE + "y = 1\n" * lines, "logprobs": [-1]}])
    assert decision.code is None
    assert "too long" in decision.reason


def test_thinking_does_not_count_towards_the_limit(gate):
    reply = f"<think>{'Hm. ' * 60_000}</think>{CODE}"
    assert gate(3).decide(PROMPT, [{"response": reply, "logprobs": [-1]}]).code == CODE
