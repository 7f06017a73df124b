"""A gate with a strategy serves what calibration labelled, and refuses anything else."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import UNSET

import scg
from scg.strategies import ldb, sfs
from tests.models.scripted import ScriptedServer, chat

pytestmark = pytest.mark.slow

LOOSE = {"suite": "given", "max_risk": 0.9, "confidence": 0.5, "workers": 1}
COUNT = 4


def prompt(k):
    return f'def f(n: int) -> int:\n    """Add {k}.\n    >>> f(1)\n    {k + 1}\n    """\n'


def programs(k):
    """The first fails the example. Every other task has a third that passes it by luck."""
    third = f"n * n + {k}" if k % 2 else f"{k} + n"
    return [f"def f(n): return {body}" for body in ("n - 1", f"n + {k}", third)]


def asserts(k):
    return [f"assert f({n}) == {n + k}" for n in (2, 5)]


def model(call):
    k, last = int(re.search(r"Add (\d+)", call.prompt)[1]), call.turns[-1]
    if "tests that" in call.prompt:
        return chat(["\n".join(asserts(k))] * call.n)
    if last.endswith((ldb.JUDGE, sfs.SCATTER)):
        return chat(["1. Add it."])
    if call.turns[1:]:
        return chat([programs(k)[1]], logprob=-k / 50)
    return chat(programs(k)[: call.n], logprob=-1.0)


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(model) as running:
        yield running


@pytest.fixture
def problems(write_jsonl):
    rows = [
        {
            "task_id": str(k),
            "prompt": prompt(k),
            "entry_point": "f",
            "canonical_solution": f"    return n + {k}",
            "test": f"assert f(7) == {k + 7}",
        }
        for k in range(COUNT)
    ]
    return write_jsonl("p.jsonl", rows)


@pytest.fixture
def calibrate(problems, server, tmp_path):
    def run(samples=None, **options):
        source = {"model": "openai:m", "sampling": {"base_url": server.url, "n": 3}}
        source = {"samples": samples} if samples else source
        result = scg.run(problems, out=tmp_path, **source, **LOOSE, **options)
        scores = [row.score for row in result.results if row.score is not UNSET]
        return scg.Gate.load(tmp_path / "gate.json", base_url=server.url), result, scores

    return run


@pytest.mark.parametrize(
    ("strategy", "score"),
    [("consensus", "auto"), ("codet", "codet"), ("ldb", "auto"), ("sfs", "norm")],
)
def test_asking_repeats_the_calibration(calibrate, strategy, score):
    gate, result, scores = calibrate(strategy=strategy, score=score)
    assert result.summary.base_risk == 0
    with ThreadPoolExecutor(2) as pool:
        decisions = list(pool.map(gate.ask, map(prompt, range(COUNT))))
    assert [decision.score for decision in decisions] == scores
    assert len(set(scores)) > 1
    assert [decision.code.strip() for decision in decisions] == [programs(k)[1] for k in range(4)]
    with pytest.raises(scg.InputError, match=f"strategy is None, not '{strategy}'"):
        gate.ask(prompt(0), strategy=None)


def test_the_score_codet_needs_no_strategy(calibrate):
    gate, result, scores = calibrate(score="codet")
    assert (result.summary.base_risk, scores) == (1, [0] * COUNT)
    assert not gate.file.strategy


def test_a_choice_on_a_file_of_samples_is_made_again_by_decide(calibrate, write_jsonl):
    rows = [{"task_id": str(k), "response": code} for k in range(COUNT) for code in programs(k)]
    samples = write_jsonl("s.jsonl", rows)
    gate, result, scores = calibrate(samples, strategy="consensus", score="examples")
    assert [row.sample for row in result.results if row.score is not UNSET] == [1] * COUNT
    assert gate.decide(prompt(2), programs(2)).code.strip() == programs(2)[1]
    assert [gate.decide(prompt(k), programs(k)).score for k in range(COUNT)] == scores
    with pytest.raises(scg.InputError, match="number of replies is 2, not 3"):
        gate.decide(prompt(2), programs(2)[:2])
    for strategy, message in (("codet", "model-written tests"), ("ldb", "calls the model")):
        with pytest.raises(scg.InputError, match=message):
            calibrate(samples, strategy=strategy)

    tested = [row | {"asserts": asserts(int(row["task_id"]))} for row in rows]
    gate, *_ = calibrate(write_jsonl("t.jsonl", tested), strategy="codet")
    assert gate.decide(prompt(0), tested[:3]).code.strip() == programs(0)[1]
    with pytest.raises(scg.InputError, match="no `asserts`"):
        gate.decide(prompt(0), programs(0))


def test_only_a_probability_that_a_live_gate_would_have_counts(calibrate, write_jsonl):
    # Odd tasks have the right program first, and even ones second.
    codes = {k: programs(k)[:2][:: -1 if k % 2 else 1] for k in range(COUNT)}
    rows = [{"task_id": str(k), "response": c, "verbal": 0.9} for k in codes for c in codes[k]]
    gate, _, scores = calibrate(write_jsonl("s.jsonl", rows), strategy="consensus", score="verbal")
    live = [[{"response": first, "verbal": 0.9}, second] for first, second in codes.values()]
    assert [gate.decide(prompt(k), live[k]).score for k in codes] == scores == [0, 0.9, 0, 0.9]


def test_a_search_is_part_of_the_gate(calibrate, tmp_path):
    gate, *_ = calibrate(strategy="ldb", score="examples")
    first = json.loads((tmp_path / "samples.jsonl").read_text().splitlines()[0])
    assert gate.decide(prompt(0), [first]).code
    with pytest.raises(scg.InputError, match="no `setup` to show that ldb made it"):
        gate.decide(prompt(0), [first["response"]])
    with pytest.raises(scg.InputError, match="budget is 5, not 13"):
        gate.ask(prompt(0), budget=5)
    other = json.loads(json.dumps(first).replace('["budget", 13]', '["budget", 5]'))
    with pytest.raises(scg.InputError, match=r"strategy is ldb \(version 1, budget 5"):
        gate.decide(prompt(0), [other])

    stored = json.loads((tmp_path / "gate.json").read_text())
    stored["setup"]["strategy"]["version"] = 2
    (tmp_path / "newer.json").write_text(json.dumps(stored))
    newer = scg.Gate.load(tmp_path / "newer.json")
    assert newer.file.id != gate.file.id
    with pytest.raises(scg.InputError, match="version 2"):
        newer.ask(prompt(0))


def test_the_command_reports_the_calls_and_resumes(cli, problems, server):
    flags = "--model", "openai:m", "--base-url", server.url, "-n", 2, "--strategy", "sfs"
    assert "sfs spent 20 model calls, 5.0 a problem" in cli("generate", problems, *flags).stdout
    before = len(server.calls)
    again = json.loads(cli("generate", problems, *flags, "--json").stdout)
    assert (again["calls"], again["cached"], len(server.calls)) == (20, 8, before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "best"}, "no strategy 'best'"),
        ({"budget": 9}, "Give --strategy too"),
        ({"strategy": "consensus", "budget": 9}, "Drop --budget"),
        ({"strategy": "consensus", "n": 1}, "-n 2 or more"),
        ({"strategy": "ldb", "budget": 6}, "needs 7 or more"),
    ],
)
def test_bad_settings_cost_no_call(problems, server, tmp_path, options, message):
    before = len(server.calls)
    with pytest.raises(scg.InputError, match=message):
        scg.generate(problems, model="openai:m", base_url=server.url, out=tmp_path, **options)
    assert len(server.calls) == before
