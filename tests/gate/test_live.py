"""A gate calibrated against a scripted model, asked about prompts that it has not seen."""

import json
import re

import pytest

import scg
from tests.models.scripted import ScriptedServer, chat, error

pytestmark = pytest.mark.slow


def prompt(k):
    return f'def f(n: int) -> int:\n    """Add {k}.\n    >>> f(1)\n    {k + 1}\n    """\n'


def replies(k, n=3):
    """Right unless k is a multiple of 3; then they pass the example and differ elsewhere."""
    bodies = [f"n + {k}" if k % 3 else f"n ** {i + 2} + {k}" for i in range(n)]
    return [f"Here:\n```python\ndef f(n):\n    return {body}\n```" for body in bodies]


def model(call):
    return chat(replies(int(re.search(r"Add (\d+)", call.prompt)[1]), call.n))


@pytest.fixture(scope="module")
def server():
    with ScriptedServer(model) as running:
        yield running


@pytest.fixture(scope="module")
def made(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    rows = [
        {
            "task_id": f"add/{k}",
            "prompt": prompt(k),
            "entry_point": "f",
            "canonical_solution": f"    return n + {k}",
            "rules": ["n: >= 0", "n: <= 9"],
        }
        for k in range(36)
    ]
    (folder / "p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sampling = {"base_url": server.url, "n": 3}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCG_CACHE_DIR", str(folder / "cache"))
        result = scg.run(
            folder / "p.jsonl", model="openai:m", sampling=sampling, out=folder, max_risk=0.12
        )
    assert result.summary.certified
    return folder


@pytest.fixture
def recalibrate(made, tmp_path, monkeypatch):
    monkeypatch.setenv("SCG_CACHE_DIR", str(made / "cache"))

    def run(without=(), **options):
        rows = [json.loads(line) for line in (made / "samples.jsonl").open()]
        kept = ({k: v for k, v in row.items() if k not in without} for row in rows)
        (tmp_path / "s.jsonl").write_text("".join(json.dumps(row) + "\n" for row in kept))
        options = {"max_risk": 0.12, "workers": 1} | options
        scg.run(made / "p.jsonl", samples=tmp_path / "s.jsonl", out=tmp_path, **options)
        return tmp_path / "gate.json"

    return run


def test_it_answers_where_the_model_is_right_and_abstains_where_not(made, server):
    gate = scg.Gate.load(made / "gate.json", base_url=server.url)
    answered, abstained = gate.ask(prompt(100)), gate.ask(prompt(102))
    assert answered.code.strip() == "def f(n):\n    return n + 100"
    assert "on average" in answered.reason
    assert abstained.code is None
    assert "below the threshold" in abstained.reason


def test_an_answer_that_fails_the_prompts_examples_says_so(recalibrate):
    gate = scg.Gate.load(recalibrate(without=("logprobs", "tokens"), max_risk=0.7))
    assert gate.certificate.answers_all
    failing, passing = (gate.decide(prompt(100), replies(k)) for k in (101, 100))
    assert failing.code is not None
    assert "fails the prompt's own examples" in failing.reason
    assert "fails" not in passing.reason


def test_serving_gives_the_scores_that_calibration_gave(made, server):
    gate = scg.Gate.load(made / "gate.json", base_url=server.url)
    rows = [json.loads(line) for line in (made / "results.jsonl").open()]
    calibrated = [row["score"] for row in rows if row["sample"] == 0][:7]
    assert [gate.ask(prompt(k)).score for k in range(7)] == calibrated
    assert len(set(calibrated)) > 1


def test_the_command(made, server, cli):
    flags = "--gate", made / "gate.json", "--base-url", server.url
    answered, abstained = cli("ask", prompt(100), *flags), cli("ask", prompt(102), *flags)
    assert (answered.status, answered.stdout.strip()) == (0, "def f(n):\n    return n + 100")
    assert (abstained.status, abstained.stdout) == (1, "I don't know.\n")
    other = cli("ask", prompt(100), *flags, "--model", "openai:other")
    assert other.status == 2
    assert "model is 'openai:other', not 'openai:m'" in other.stderr


@pytest.mark.parametrize(
    "script", [lambda _: error(401), lambda call: chat(replies(100, call.n), logprob=None)]
)
def test_a_fault_of_the_server_is_no_abstention(made, script):
    with ScriptedServer(script) as broken, pytest.raises(scg.EnvironmentFault):
        scg.Gate.load(made / "gate.json", base_url=broken.url).ask(prompt(100))


def test_another_set_up_is_refused_by_name(made, server):
    gate = scg.Gate.load(made / "gate.json", base_url=server.url)
    with pytest.raises(scg.InputError, match=r"temperature is 1\.0, not 0\.5"):
        gate.ask(prompt(100), temperature=1.0)
    with pytest.raises(scg.InputError, match="number of replies is 2, not 3"):
        gate.decide(prompt(100), replies(100, 2))
    with pytest.raises(scg.InputError, match="log-probabilities"):
        gate.decide(prompt(100), replies(100))


def test_samples_that_name_no_model_give_a_gate_that_only_decides(
    recalibrate, server, made, tmp_path
):
    gate = scg.Gate.load(recalibrate(without=("setup", "logprobs")), base_url=server.url)
    assert "n + 100" in gate.decide(prompt(100), replies(100)).code
    assert gate.decide(prompt(102), replies(102)).code is None
    assert gate.decide(prompt(100), ["I cannot help.", *replies(100, 2)]).code is None
    with pytest.raises(scg.InputError, match="name no model"):
        gate.ask(prompt(100))

    setup = json.loads((made / "gate.json").read_text())["setup"]
    (tmp_path / "setup.json").write_text(json.dumps(setup))
    declared = recalibrate(without=("setup",), setup=tmp_path / "setup.json")
    assert scg.Gate.load(declared, base_url=server.url).ask(prompt(100)).code


def test_a_gate_on_mixed_says_that_it_needs_a_reference(recalibrate):
    with pytest.raises(scg.InputError, match="reference solution"):
        scg.Gate.load(recalibrate(score="mixed")).ask(prompt(100))


def test_an_uncertified_gate_abstains_without_asking_the_model(recalibrate, server):
    gate, before = scg.Gate.load(recalibrate(max_risk=0.02), base_url=server.url), len(server.calls)
    for decision in (gate.ask(prompt(100)), gate.decide(prompt(100), replies(100))):
        assert decision.code is None
        assert "not certified" in decision.reason
    assert len(server.calls) == before


def test_the_users_own_score(recalibrate):
    def alike(prompt, codes):
        return codes.count(codes[0])

    path = recalibrate(score=alike)
    gate = scg.Gate.load(path, score=alike)
    assert [bool(gate.decide(prompt(k), replies(k)).code) for k in (100, 102)] == [True, False]
    with pytest.raises(scg.InputError, match="alike"):
        scg.Gate.load(path).decide(prompt(100), replies(100))


def test_a_newer_or_damaged_gate_is_refused(made, tmp_path):
    gate, path = json.loads((made / "gate.json").read_text()), tmp_path / "gate.json"
    for text, message in ((json.dumps(gate | {"format": 2}), "format 2"), ("{", "not valid JSON")):
        path.write_text(text)
        with pytest.raises(scg.InputError, match=message):
            scg.Gate.load(path)


def test_a_script_has_no_score_at_a_gate_for_functions(recalibrate):
    gate = scg.Gate.load(recalibrate(without=["logprobs"]))
    decision = gate.decide("Read a number, and print its double.", ["print(7 * int(input()))"] * 3)
    assert decision.code is None and not decision.score


def test_an_answer_says_if_its_prompt_alone_lacks_examples(recalibrate):
    gate = scg.Gate.load(recalibrate(without=["logprobs"], max_risk=0.6))
    bare = 'def f(n: int) -> int:\n    """Add 100."""\n'
    assert "it shows none" in gate.decide(bare, replies(100)).reason
    assert "it shows none" not in gate.decide(prompt(100), replies(100)).reason
