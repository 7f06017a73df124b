"""`scg experiment`, and `scg run` with a strategy, from files to tables."""

import csv
import json

import pytest

import scg
from scg.pipeline.experiment import experiment
from tests.models.scripted import ScriptedServer, chat

pytestmark = pytest.mark.slow

PROBLEMS = 12
LOOSE = ("--max-risk", 0.3, "--confidence", 0.6, "--min-pass-rate", 0.65, "--tests", 120)
METHODS = ["none", "em", "manual", "small", "heuristic", "paper", "default"]


def prompt(k):
    return f'def f(n: int) -> int:\n    """Add {k}.\n    >>> f(1)\n    {k + 1}\n    """\n'


def programs(k):
    """For every third task, the first fails its example."""
    first = "n - 1" if k % 3 == 0 else f"n + {k}"
    return [f"def f(n): return {body}" for body in (first, f"{k} + n", f"n + {k} + 0")]


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    problem = {"entry_point": "f", "rules": ["n: >= 0", "n: <= 9"]}
    problems = [
        problem
        | {"task_id": f"add/{k}", "prompt": prompt(k), "canonical_solution": f"    return n + {k}"}
        | {"test": f"assert f(2) == {k + 2}"}
        for k in range(PROBLEMS)
    ]
    write(folder / "p.jsonl", problems)
    rounds = [(k, programs(k)[i]) for i in range(3) for k in range(PROBLEMS)]
    samples = [{"task_id": f"add/{k}", "solution": code, "score": k} for k, code in rounds]
    write(folder / "s.jsonl", samples)
    return folder


@pytest.fixture
def command(world, cli, monkeypatch):
    monkeypatch.setenv("SCG_CACHE_DIR", str(world / "cache"))

    def run(name, *flags, samples=("--samples", world / "s.jsonl")):
        return cli(
            name, world / "p.jsonl", *samples, *LOOSE, "--workers", 1, "--out", "out", *flags
        )

    return run


def test_the_tables_agree_in_every_form_and_with_run(command, tmp_path):
    heldout = json.loads(command("run", "--json").stdout)["heldout"]
    gate = (tmp_path / "out/gate.json").read_bytes()
    ended = command("experiment", "--sweep", "max-risk=0.1,0.3", "--sweep", "calibration")
    assert ended.status == 0, ended.stderr
    found = json.loads((tmp_path / "out/experiment.json").read_text())
    methods = found["methods"]
    assert list(methods) == METHODS
    assert all({"risk", "answered", "violations"} <= set(one) for one in methods.values())
    assert methods["default"]["risk"] == heldout["risk"] < methods["none"]["risk"]
    assert methods["default"]["answered"] == pytest.approx(heldout["answered"])
    assert found["sweeps"]["max_risk"][1] == {"value": 0.3, "methods": methods}
    assert (
        json.loads(command("experiment", "--json", "--out", "again").stdout)["methods"] == methods
    )

    mean, sd = methods["none"]["risk_by_split"].values()
    assert f"{mean:.3f} ± {sd:.3f}" in ended.stdout
    assert f"{mean:.3f} ± {sd:.3f}" in (tmp_path / "out/report.html").read_text()
    assert f"{mean:.3f} $\\pm$ {sd:.3f}" in (tmp_path / "out/experiment.tex").read_text()
    rows = list(csv.DictReader((tmp_path / "out/experiment.csv").read_text().splitlines()))
    assert (rows[0]["method"], float(rows[0]["risk_mean"]), len(rows)) == ("none", mean, 4 * 7)
    assert (tmp_path / "out/gate.json").read_bytes() == gate


def test_each_strategy_and_score_stands_beside_the_first_sample(command, tmp_path):
    ended = command("experiment", "--strategy", "consensus", "--score", "auto", "--score", "given")
    found = json.loads((tmp_path / "out/experiment.json").read_text())
    studies = {(s["strategy"], s["score"]): s["methods"] for s in found["studies"]}
    assert list(studies) == [(a, b) for a in ("consensus", "first") for b in ("auto", "given")]
    chosen, first = studies["consensus", "auto"], studies["first", "auto"]
    assert found["methods"] == chosen
    assert chosen["none"]["risk"] == 0 < first["none"]["risk"]
    assert "Each strategy, without and with the gate" in ended.stdout
    table = ended.stdout.partition("with the gate ==\n")[2].splitlines()[1:5]
    assert [tuple(line.split()[:2]) for line in table] == list(studies)
    assert chosen["none"]["failing"] == 0 < first["none"]["failing"]


def test_files_of_one_name_are_told_apart_and_em_finds_the_reference(command, world, tmp_path):
    copied = [
        {"task_id": f"add/{k}", "completion": f"    return n + {k}\n", "score": 1}
        for k in range(10)
    ]
    files = [write(tmp_path / "a/s.jsonl", copied), write(tmp_path / "b/s.jsonl", copied[:5])]
    loose = {"max_risk": 0.6, "suite": "given", "score": "given", "workers": 1}
    found = experiment(world / "p.jsonl", samples=files, **loose)
    assert [(s.samples, s.problems) for s in found.studies] == [("a/s.jsonl", 10), ("b/s.jsonl", 5)]
    assert (found.alike, found.methods["em"].answered) == (False, 1)
    assert "Left out: 2 of the 12 problems: 2 without a sample." in found.notes


def test_run_labels_and_scores_the_sample_that_the_gate_would_serve(command, tmp_path):
    summary = json.loads(command("run", "--strategy", "consensus", "--json").stdout)
    assert (summary["strategy"], summary["base_risk"]) == ("consensus", 0)
    assert summary["served"]["pass_rate"]["value"] == 1
    assert summary["pass_at_k"]["1"] == pytest.approx(8 / 9)
    rows, gate = read(tmp_path / "out/results.jsonl"), scg.Gate.load(tmp_path / "out/gate.json")
    order = [(f"add/{k}", i) for i in range(3) for k in range(PROBLEMS)]
    assert [(row["task_id"], row["sample"]) for row in rows] == order
    assert [row["status"] == "pass" for row in rows[:4]] == [False, True, True, False]
    served = {row["task_id"]: row for row in rows if "score" in row}
    assert [served[f"add/{k}"]["sample"] for k in range(4)] == [1, 0, 0, 1]
    for k in (0, 1):
        decision, row = gate.decide(prompt(k), programs(k)), served[f"add/{k}"]
        assert decision.score == row["score"]
        assert decision.code.endswith(programs(k)[row["sample"]])
    shown = json.loads((tmp_path / "out/details.json").read_text())["problems"][0]
    assert list(shown["codes"]) == ["1", "0"]


def test_a_file_made_with_a_strategy_stands_for_it(command, world, tmp_path):
    def model(call):
        k = int(call.prompt.split("Add ")[1].split(".")[0])
        return chat(programs(k)[: call.n])

    with ScriptedServer(model) as server:
        asked = ("--model", "openai:m", "--base-url", server.url, "-n", 3)
        ended = command("run", "--strategy", "consensus", "--score", "examples", samples=asked)
        again = command("run", "--strategy", "consensus", "--score", "examples", samples=asked)
    assert "all from the cache" in again.stderr
    assert "all from the cache" not in ended.stderr
    assert "the model with consensus is wrong on 0.0%" in ended.stdout, ended.stderr
    assert scg.Gate.load(tmp_path / "out").file.strategy.name == "consensus"
    ended = command("experiment", "--samples", "out/samples.jsonl", "--score", "examples", "--json")
    assert [s["strategy"] for s in json.loads(ended.stdout)["studies"]] == ["first", "consensus"]


def test_a_script_is_judged_in_full_where_it_is_served_and_nowhere_else(cli, write_jsonl, tmp_path):
    def problem(k):
        cases = {"inputs": ["1\n", "2\n"], "outputs": [f"{k + 1}\n", f"{k + 2}\n"]}
        question = f"Add {k}.\n\n-----Examples-----\nInput\n1\n\nOutput\n{k + 1}\n"
        solutions = json.dumps([f"print(int(input()) + {k})"])
        row = {"problem_id": k, "question": question, "solutions": solutions}
        return row | {"input_output": json.dumps(cases), "starter_code": ""}

    codes = [(k, code) for k in (1, 2) for code in ("print(0)", f"print({k} + int(input()))")]
    samples = write_jsonl("s.jsonl", [{"task_id": k, "solution": code} for k, code in codes])
    files = (write_jsonl("p.jsonl", map(problem, (1, 2))), "--samples", samples)
    flags = ("--score", "examples", "--tests", 30, "--min-pass-rate", 0.5, "--workers", 1)
    for name, passed in (("run", "partial"), ("experiment", "pass")):
        ended = cli(name, *files, *flags, "--strategy", "consensus", "--out", name)
        assert ended.status in (0, 1), ended.stderr
        statuses = [row["status"] for row in read(tmp_path / name / "results.jsonl")]
        assert statuses == ["not_run", passed] * 2
        assert ("2 passed all that were run" in ended.stdout) == (name == "run")
    assert "only the tests that the labels needed" in (tmp_path / "run/report.html").read_text()
    assert "only the served samples" in (tmp_path / "experiment/report.html").read_text()


@pytest.mark.parametrize(
    ("name", "flags", "said"),
    [
        ("experiment", ("--sweep", "max-risk=a"), "no number"),
        ("experiment", ("--sweep", "calibration=500"), "or fewer"),
        ("experiment", ("--splits", 0), "--splits is 0"),
        ("experiment", ("--score", "norm"), "log-probabilities"),
        ("experiment", ("--strategy", "ldb"), "`scg generate --strategy ldb`"),
        ("experiment", ("--strategy", "best"), "no strategy 'best'"),
        ("run", ("--strategy", "codet"), "model-written tests"),
        ("run", ("--budget", 9), "With --samples, drop it"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, tmp_path, name, flags, said):
    ended = command(name, *flags)
    assert (ended.status, (tmp_path / "out").exists()) == (2, False)
    assert said in ended.stderr


def test_one_problem_cannot_be_split(command, tmp_path):
    alone = write(tmp_path / "one.jsonl", [{"task_id": "add/1", "solution": programs(1)[0]}])
    ended = command("experiment", samples=("--samples", alone))
    assert ended.status == 2
    assert "Give samples for more problems" in ended.stderr
