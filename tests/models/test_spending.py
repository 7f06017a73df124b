"""What a run will cost, its caps, and the request file of a batch."""

import json
import logging

import pytest

import scg
from tests.models.scripted import Answer, chat
from tests.models.test_setup import CODE, PROBLEM


@pytest.fixture
def problems(write_jsonl):
    prompts = (PROBLEM["prompt"].replace("Add one.", f"Add one ({k}).") for k in range(6))
    rows = [PROBLEM | {"task_id": f"t/{k}", "prompt": text} for k, text in enumerate(prompts)]
    return write_jsonl("problems.jsonl", rows)


@pytest.fixture
def server(serve):
    return serve(lambda call: chat([CODE] * call.n))


@pytest.fixture
def generate(problems, server, tmp_path):
    usual = {"model": "openai:m", "base_url": server.url, "out": tmp_path / "out", "n": 2}
    return lambda **options: scg.generate(problems, **usual | options)


def calls(server):
    return sum(call.n for call in server.calls)


def test_the_estimate_is_of_what_the_cache_lacks(generate, server):
    for options, expected in (({}, 12), ({}, 0), ({"n": 3}, 6), ({"n": 3, "verbal": True}, 6)):
        before = calls(server)
        estimate = generate(dry_run=True, **options).estimate
        assert calls(server) == before
        assert generate(**options).estimate == estimate
        assert calls(server) - before == estimate.calls == expected
        assert estimate.most_completion_tokens == expected * 2048


def test_it_is_said_before_the_first_request(generate, server, caplog):
    caplog.set_level(logging.INFO, "scg.pipeline")
    server.script = lambda call: chat([CODE if "up to 12 model calls" in caplog.text else ""] * 2)
    with open(generate().path) as rows:
        assert {json.loads(row)["response"] for row in rows} == {CODE}


def test_a_cap_on_calls_holds_and_the_next_run_goes_on(generate, server):
    made = generate(max_calls=7)
    assert (calls(server), made.tasks, len(made.failed)) == (6, 3, 3)
    assert all("--max-calls 7, with 6 spent" in why for why in made.failed.values())
    assert (generate(max_calls=6).tasks, calls(server)) == (6, 12)


@pytest.mark.parametrize("counted", [True, False])
def test_a_cap_on_tokens_holds_even_if_every_reply_is_at_its_longest(generate, server, counted):
    body = chat(["x" * 350] * 2).body
    usage = {"prompt_tokens": 50, "completion_tokens": 200} if counted else None
    server.script = lambda call: Answer(body | {"usage": usage})
    assert generate(max_tokens=100, max_total_tokens=1100).tasks == len(server.calls) == 4
    with pytest.raises(scg.EnvironmentFault, match="--max-total-tokens 99, with 0 spent"):
        generate(max_tokens=100, max_total_tokens=99, seed=1)


def test_short_replies_leave_room_for_more(generate):
    assert generate(max_total_tokens=4500).tasks == 6  # one request alone might take 4,150


def test_logprobs_that_are_all_zero_get_a_warning(generate, server, caplog):
    """https://github.com/deepseek-ai/DeepSeek-V3.2-Exp/issues/49"""
    generate()
    assert "every log-probability is 0" not in caplog.text
    server.script = lambda call: chat([CODE] * call.n, logprob=0.0)
    generate(seed=1)
    assert "every log-probability is 0" in caplog.text


def test_a_batchs_output_makes_a_gate_that_knows_its_setup(cli, problems, write_jsonl, tmp_path):
    """https://learn.microsoft.com/en-us/azure/foundry/reference/rest/batches-create-batch"""
    flags = ("--model", "openai:m", "-n", 2, "--system", "Be brief.", "--out", "out")
    assert "up to 12 model calls" in cli("generate", problems, "--batch", *flags).stdout
    lines = list(map(json.loads, (tmp_path / "out/requests.jsonl").read_text().splitlines()))
    assert len({line["custom_id"] for line in lines}) == len(lines) == 12
    assert len({line["body"]["seed"] for line in lines}) == 12
    assert (lines[0]["method"], lines[0]["url"]) == ("POST", "/v1/chat/completions")
    body = lines[0]["body"]
    assert (body["model"], body["max_completion_tokens"], body["logprobs"]) == ("m", 2048, True)
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    response = {"status_code": 200, "body": chat([CODE]).body}
    rows = [{"custom_id": line["custom_id"], "response": response} for line in reversed(lines)]
    flags = ("--setup", "out/setup.json", "--score", "norm", "--tests", 200, "--workers", 1)
    output = write_jsonl("output.jsonl", rows)
    ended = cli("run", problems, "--samples", output, *flags, "--out", "gate")
    assert ended.status == 1, ended.stderr  # too few problems to certify
    assert len((tmp_path / "gate/results.jsonl").read_text().splitlines()) == 12
    assert json.loads((tmp_path / "gate/gate.json").read_text())["setup"]["system"] == "Be brief."


def test_a_thinking_models_batch_asks_for_nothing_that_it_refuses(generate):
    made = generate(batch=True, reasoning_effort="low")
    with open(made.path) as lines:
        assert not {"temperature", "top_p", "logprobs"} & json.loads(next(lines))["body"].keys()
    assert made.setup.temperature is None
    with pytest.raises(scg.InputError, match="Drop --strategy, --verbal"):
        generate(batch=True, verbal=True)
