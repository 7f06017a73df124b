"""Serving must see what calibration saw, and calibration must count each problem once."""

import json

import pytest

import scg
from tests.models.scripted import ScriptedServer, chat

LOOSE = {"suite": "given", "max_risk": 0.9, "confidence": 0.5, "workers": 1}


def problem(k, prompt=None):
    return {
        "task_id": str(k),
        "prompt": prompt or f"Add {k}.\nassert add(1) == {k + 1}",
        "entry_point": "add",
        "canonical_solution": f"def add(n): return n + {k}",
        "test": f"assert add(2) == {k + 2}",
    }


def right(k, **keys):
    return {"task_id": str(k), "response": f"def add(n): return n + {k}", **keys}


@pytest.fixture
def run(write_jsonl, tmp_path):
    def calibrate(problems, samples, **options):
        paths = write_jsonl("p.jsonl", problems), write_jsonl("s.jsonl", samples)
        return scg.run(paths[0], samples=paths[1], out=tmp_path, **LOOSE | options)

    return calibrate


def test_a_reply_without_the_stated_probability_that_calibration_had_is_refused(run, tmp_path):
    run([problem(k) for k in range(4)], [right(k, verbal=0.9) for k in range(4)])
    gate, prompt = scg.Gate.load(tmp_path / "gate.json"), problem(7)["prompt"]
    assert gate.decide(prompt, [right(7, verbal=None)]).code
    with pytest.raises(scg.InputError, match="no `verbal`"):
        gate.decide(prompt, [right(7)["response"]])


def test_proposed_calls_are_not_used_unless_calibration_had_them(run, tmp_path):
    setup = {"model": "openai:m", "template": "{prompt}", "max_tokens": 9, "n": 2}
    setup |= {"temperature": 1, "top_p": 1}
    problems = [problem(k, f"Add {k} to a number.") for k in range(4)]
    result = run(problems, [right(k, setup=setup) for k in range(4)] * 2, score="agreement")

    def model(call):
        return chat(["add(1)\nadd(5)" if call.turns[1:] else right(0)["response"]] * call.n)

    with ScriptedServer(model) as server:
        gate = scg.Gate.load(tmp_path / "gate.json", base_url=server.url)
        assert gate.ask(problems[0]["prompt"]).score == result.results[0].score == 0
    proposing = [right(0, proposed=["add(1)"]), right(0)]
    assert gate.decide(problems[0]["prompt"], proposing).score == 0


def test_the_code_that_is_labelled_is_the_code_that_would_be_served(run):
    reply = "```\ndef add(n): return n + 3\n```\nA mistake is:\n```\ndef plus(n): return n\n```"
    row = {"task_id": "3", "response": reply, "score": 1}
    result = run([problem(3, "Add 3 to a number.")], [row], score="given")
    assert result.results[0].entailed is False


def test_copies_of_a_problem_count_once_and_the_scope_counts_all_that_was_left_out(run, tmp_path):
    copies = [problem(1) | {"task_id": name} for name in "abc"]
    summary = run([*copies, problem(2)], [right(1, task_id=name) for name in "abc"]).summary
    assert summary.certificate.problems == 1
    assert summary.uncalibrated == {"b": "it repeats a", "c": "it repeats a"}
    assert json.loads((tmp_path / "gate.json").read_text())["scope"]["skipped_share"] == 0.75


@pytest.mark.slow
def test_problems_that_lost_their_bad_replies_are_not_just_left_out(run):
    """Without the short ones all are right, and the gate would answer everything."""
    problems, full = list(map(problem, range(14))), [right(k) for k in range(8)] * 3
    wrong = [right(99, task_id=str(k)) for k in range(8, 14)]
    with pytest.raises(scg.InputError, match="100% of them are wrong, against 0% of the others"):
        run(problems, full + wrong * 2, score="agreement")
    assert run(problems, full + wrong * 2, score="examples").summary.certificate.problems == 14
    summary = run(problems, [*full, right(8)], score="agreement").summary
    assert list(summary.uncalibrated) == ["8"]
    assert "a matter of chance" in summary.sample_warnings[0]


def test_a_table_with_several_rows_for_a_problem_is_refused(cli, tmp_path):
    (tmp_path / "t.csv").write_text("task_id,score,correct\na,1,1\nb,1,1\na,1,1\n")
    ended = cli("calibrate", "t.csv")
    assert ended.status == 2
    assert "line 4" in ended.stderr


def test_a_score_without_a_name_is_refused(run):
    with pytest.raises(scg.InputError, match="by name"):
        run([problem(1)], [right(1)], score=lambda prompt, codes: 1.0)
