import math

import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.errors import InputError
from scg.records import Candidate, ModelSetup

CODE = "def add1(x):\n    return x\n"
SAMPLE = {"task_id": 1, "solution": CODE}


@pytest.fixture
def read(jsonl):
    rows = [
        {
            "task_id": f"Mbpp/{n}",
            "prompt": f"import os\ndef add{n}(x):\n",
            "canonical_solution": "    return x" if n < 4 else None,
        }
        for n in (1, 2, 3, 4)
    ]
    problems = read_problems(jsonl(*rows, name="problems.jsonl"))
    return lambda *samples: read_samples(jsonl(*samples), problems)


def ids(samples):
    return [candidate.task_id for candidate in samples.candidates]


def test_each_key(read):
    texts = {
        "solution": CODE,
        "completion": "    return x\n",
        "generation": "    return x\n",
        "response": f"Here:\n```python\nimport os\n{CODE}```",
    }
    found = read(*({"task_id": 1, key: text} for key, text in texts.items()))
    assert [each.code for each in found.candidates] == [CODE] + ["import os\n" + CODE] * 3


def test_spellings_skipped_and_unknown_tasks(read):
    found = read(*(SAMPLE | {"task_id": name} for name in ["MBPP/2", 9, "2", 2.0, "Mbpp/4", 1, 9]))
    assert ids(found) == ["Mbpp/2", "Mbpp/2", "Mbpp/2", "Mbpp/4", "Mbpp/1"]
    assert found.unknown == ("9",)


def test_no_sample_matches(read):
    with pytest.raises(InputError, match="line 1: no problem is called 'Other/1'"):
        read(SAMPLE | {"task_id": "Other/1"})


@pytest.mark.parametrize("tokens", [["```\n", CODE, "```"], [4, len(CODE), 3]])
def test_optional_keys(read, tokens):
    setup = {
        "model": "m",
        "template": "t",
        "temperature": None,
        "top_p": 1,
        "max_tokens": 9,
        "n": 1,
    }
    row = {"task_id": 1, "response": f"```\n{CODE}```", "logprobs": [-1, -2, -3], "tokens": tokens}
    row |= {"score": 0, "verbal": 0.5, "proposed": ["add1(2)"], "setup": setup, "other": 1}
    assert read(row).candidates[0] == Candidate(
        task_id="Mbpp/1",
        code="import os\n\n" + CODE,
        logprobs=(-2.0,),
        score=0.0,
        verbal=0.5,
        proposed=("add1(2)",),
        setup=ModelSetup(**setup),
    )


def batch(task_id, *choices, status=200):
    body = {"choices": choices} if status == 200 else {"error": {"message": "Too long"}}
    return {"custom_id": task_id, "response": {"status_code": status, "body": body}, "error": None}


def test_batch_output(read):
    tokens = [
        {"token": "?", "bytes": [0xC3], "logprob": -1},
        {"token": "?", "bytes": [0xA9, 10], "logprob": -2},
        {"token": "```\n", "bytes": None, "logprob": -3},
        {"token": CODE, "bytes": None, "logprob": -4},
        {"token": "```", "logprob": -5},
    ]
    answer = {"message": {"content": f"é\n```\n{CODE}```"}, "logprobs": {"content": tokens}}
    found = read(
        batch("Mbpp/1", status=500),
        batch("Mbpp/2", status=400),
        {"custom_id": "Mbpp/3", "response": None, "error": {"code": "batch_expired"}},
        batch("Mbpp/1", {"index": 1, "message": {"content": None}}, answer),
    )
    assert [(each.code, each.logprobs) for each in found.candidates] == [
        ("import os\n\n" + CODE, (-4.0,)),
        (None, None),
    ]
    assert found.failed == {
        "Mbpp/2": "the request failed with status 400: Too long",
        "Mbpp/3": "the request failed: batch_expired",
    }
    with pytest.raises(InputError, match="no request succeeded"):
        read(batch("Mbpp/1", status=500))


@pytest.mark.parametrize("form", ["Mbpp/{}#{}", "{}-{}", "Mbpp/{}_{}", "Mbpp/{}__sample_{}"])
def test_batch_samples_are_put_in_the_order_of_their_numbers(read, form):
    """https://platform.openai.com/docs/guides/batch"""
    lines = [(1, 10), (2, 0), (1, 2), (1, 0)]
    answers = {key: {"message": {"content": f"{CODE}K = {key[1]}\n"}} for key in lines}
    failure = batch(form.format(2, 1), status=500)
    found = read(*(batch(form.format(*key), answers[key]) for key in lines), failure)
    assert ids(found) == ["Mbpp/2", "Mbpp/1", "Mbpp/1", "Mbpp/1"]
    assert [each.code.split()[-1] for each in found.candidates] == ["0", "0", "2", "10"]
    assert f"1 of the requests failed, such as {form.format(2, 1)}" in found.warnings[0]


def test_beside_plain_ids_only_a_hash_sign_numbers_a_sample(read):
    found = read(*(batch(name, {"text": CODE}) for name in ["Mbpp/1", "Mbpp/1_2", "Mbpp/1#2"]))
    assert (ids(found), found.unknown) == (["Mbpp/1"] * 2, ("Mbpp/1_2",))


def test_batch_output_of_the_responses_route(read):
    """https://platform.openai.com/docs/api-reference/responses/object"""

    def line(task_id, *parts, **fields):
        thinking = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]}
        body = {"status": "completed", "output": [thinking, {"type": "message", "content": parts}]}
        return {"custom_id": task_id, "response": {"status_code": 200, "body": body | fields}}

    tokens = [{"token": "So:\n", "logprob": -1}, {"token": CODE, "logprob": -2}]
    found = read(
        line("1#0", {"type": "output_text", "text": f"So:\n{CODE}", "logprobs": tokens}),
        line("1#1", {"type": "refusal", "refusal": "No."}),
        line("1#2", status="incomplete", incomplete_details={"reason": "max_output_tokens"}),
        line("1#3", status="incomplete", incomplete_details={"reason": "content_filter"}),
        line("2#0", status="failed", error={"code": "server_error", "message": "Oops"}),
    )
    assert [(each.code, each.logprobs, each.flaw) for each in found.candidates] == [
        ("import os\n\n" + CODE, (-2.0,), None),
        (None, None, "blocked"),
        (None, None, "truncated"),
        (None, None, "blocked"),
    ]
    assert found.failed == {"Mbpp/2": "the request failed: Oops (server_error)"}


def test_logprobs_that_are_all_zero_get_a_warning(read):
    """https://github.com/deepseek-ai/DeepSeek-V3.2-Exp/issues/49"""
    zeros = SAMPLE | {"logprobs": [0, -9999, 0]}
    assert "every log-probability is 0" in read(zeros, SAMPLE).warnings[0]
    assert not read(zeros, SAMPLE | {"logprobs": [0, -0.1]}).warnings


def test_mercurys_sample_files(read):
    """https://github.com/Elfsong/Mercury/blob/main/src/evaluator.py"""
    sample = {"task_id": "Mbpp/1", "completion": CODE}
    for each in (sample, {"slug_name": "Mbpp/1", "solution": sample}):
        found = read({"Mbpp/1": [each, each], "Mbpp/2": []})
        assert [candidate.code for candidate in found.candidates] == [CODE, CODE]


def test_evalplus_results(read):
    found = read(
        {"date": "today", "eval": {"Mbpp/2": [{"solution": CODE}] * 2, "Mbpp/1": [SAMPLE]}}
    )
    assert ids(found) == ["Mbpp/2", "Mbpp/2", "Mbpp/1"]


def test_bigcode_generations(read):
    assert ids(read([[CODE, CODE], [], ["x"], ["x"]])) == ["Mbpp/1", "Mbpp/1", "Mbpp/3", "Mbpp/4"]
    assert ids(read([["def add2(x): 1"], ["def add3(x): 1"]])) == ["Mbpp/2", "Mbpp/3"]
    with pytest.raises(InputError, match="2 unnamed tasks"):
        read([["x"], ["y"]])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"task_id": 1, "code": CODE}, "no code found"),
        ({"task_id": 1, "canonical_solution": CODE}, "a problem, not a sample"),
        ({"custom_id": "1", "body": {}}, "Batch request"),
        ({"solution": CODE}, "`task_id` is missing"),
        (SAMPLE | {"task_id": True}, "`task_id` is True"),
        (SAMPLE | {"solution": None}, "the code is null"),
        (SAMPLE | {"solution": [CODE]}, "`solution` is"),
        (SAMPLE | {"score": math.nan}, "`score` is nan"),
        (SAMPLE | {"verbal": 80}, "`verbal` is 80"),
        (SAMPLE | {"logprobs": [-1, 0.9]}, "log-probability 2 is 0.9"),
        (SAMPLE | {"logprobs": [-1], "tokens": [1, 2]}, "1 log-probabilities and 2 tokens"),
        (SAMPLE | {"language": "java"}, "one language to a file"),
        (SAMPLE | {"setup": {"model": "m"}}, "`setup` is"),
    ],
)
def test_bad_rows(read, row, message):
    with pytest.raises(InputError, match=rf"rows\.jsonl, line 2: .*{message}"):
        read(SAMPLE, row)


def test_a_program_gets_the_prompts_imports_only_if_it_needs_them(read):
    needy = "def add1(x):\n    return os.sep\n"
    codes = [needy, "import os\n\n" + needy, CODE]
    found = read(*(SAMPLE | {"solution": code} for code in codes))
    assert [each.code for each in found.candidates] == [codes[1], codes[1], CODE]
