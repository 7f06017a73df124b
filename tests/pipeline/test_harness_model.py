"""`scg fuzz --harness-model`, and the folder of generators."""

import json

import pytest

import scg
from scg.datasets.overrides import generator_path
from scg.errors import InputError
from tests.models.scripted import ScriptedServer, chat, error

HALF = {
    "task_id": "even/half",
    "prompt": "def half(n: int):\n",
    "canonical_solution": "    assert n > 0\n    return n // 2\n",
    "references": ["def half(n):\n    return (n + 1) // 2\n"],
    "test": "assert half(4) == 2",
}
SUM = {
    "problem_id": 7,
    "question": "Add two numbers.\n\n-----Examples-----\nInput\n1 2\n\nOutput\n3",
    "solutions": json.dumps(["print(sum(map(int, input().split())))"]),
    "input_output": json.dumps({"inputs": ["1 2\n"], "outputs": ["3\n"]}),
}


def generator(value):
    return f"```python\ndef generator(rng):\n    return {value}\n```"


GOOD = generator("(2 * rng.randint(1000, 1100),)")


@pytest.fixture
def fuzz(cli, write_jsonl, monkeypatch):
    """Run the command against a model that gives these replies, one for each turn."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ScriptedServer(lambda _: error(500)) as server:

        def run(problem, *replies):
            def script(call):
                reply = replies[min(len(call.turns) // 2, len(replies) - 1)]
                return chat([reply]) if isinstance(reply, str) else reply

            server.script = script
            model = ("--harness-model", "openai:m", "--base-url", server.url)
            flags = ("--out", "out", "--workers", 1, "--tests", 30, "--json")
            ended = cli("fuzz", write_jsonl("p.jsonl", [problem]), *model, *flags)
            return json.loads(ended.stdout) if ended.status == 0 else ended

        run.calls = server.calls
        yield run


def drawn_inputs(folder):
    suite = json.loads((folder / "out/suites.jsonl").read_text())
    return [suite["inputs"][i]["t"][0] for i in suite["labelling"]]


def test_a_generator_is_repaired_from_each_kind_of_fault(fuzz, tmp_path):
    faulty = [generator(value) for value in ("1 / 0", "(-rng.random(),)", "(rng.randrange(99),)")]
    summary = fuzz(HALF, *faulty, GOOD)
    complaints = fuzz.calls[-1].turns[2::2]
    assert "ZeroDivisionError" in complaints[0]
    assert "the reference fails on 100 of 100 inputs" in complaints[1]
    assert "two accepted solutions disagree" in complaints[2]
    assert (summary["harnesses"]["written"], summary["harnesses"]["repaired"]) == (1, 1)
    assert "2 * rng.randint" in (tmp_path / "out/generators/even+half.py").read_text()
    assert all(n == 4 or 2000 <= n <= 2200 for n in drawn_inputs(tmp_path))


def test_the_built_in_fuzzer_serves_if_no_repair_helps_and_replies_are_cached(fuzz, tmp_path):
    summary = fuzz(HALF, "I cannot.", generator("(2,)"))
    assert len(fuzz.calls) == 4
    assert summary["problems"] == 1
    assert "built-in fuzzer is used: 100 seeds gave only 1" in summary["warnings"]["even/half"][0]
    assert not list((tmp_path / "out/generators").iterdir())
    assert fuzz(HALF, error(500))["harnesses"]["usage"]["requests"] == 0


@pytest.mark.slow
def test_an_edited_file_is_kept_and_eval_uses_it(fuzz, cli, tmp_path, write_jsonl):
    fuzz(HALF, GOOD)
    path = tmp_path / "out/generators/even+half.py"
    path.write_text(edited := path.read_text().replace("1000, 1100", "5000, 5100"))
    assert fuzz(HALF, GOOD)["harnesses"]["kept"] == 1
    assert (path.read_text(), len(fuzz.calls)) == (edited, 1)
    assert max(drawn_inputs(tmp_path)) >= 10_000
    sample = {"task_id": "even/half", "completion": "    return n // 2 % 4000\n"}
    flags = ("--samples", write_jsonl("s.jsonl", [sample]), "--workers", 1, "--tests", 30, "--json")
    ended = cli("eval", "p.jsonl", *flags, "--generators", path.parent)
    assert json.loads(ended.stdout)["pass_at_k"] == {"1": 0}


def test_a_scripts_generator_returns_its_input(fuzz, tmp_path):
    printing = generator("print(1, 2)")
    summary = fuzz(SUM, printing, generator("f'{rng.randint(700, 799)} 1'"))
    assert "return the text, not print it" in fuzz.calls[-1].turns[-1]
    assert summary["not_fuzzed"] == []
    assert {text[0] + text[3:] for text in drawn_inputs(tmp_path)} - {"1\n"} == {"7 1\n"}


def test_a_fault_of_the_server_is_no_fault_of_a_generator(fuzz):
    assert fuzz(HALF, error(401)).status == 3


def test_bad_folders_and_files_are_named(write_jsonl, tmp_path):
    problems = write_jsonl("p.jsonl", [HALF])
    with pytest.raises(InputError, match="nowhere is not a folder"):
        scg.fuzz(problems, generators=tmp_path / "nowhere")
    generator_path(tmp_path, "even/half").write_text("def (")
    with pytest.raises(InputError, match=r"half\.py is not valid Python"):
        scg.fuzz(problems, generators=tmp_path)
    with ScriptedServer(lambda _: error(500)) as server:
        with pytest.raises(InputError, match="need a folder"):
            scg.fuzz(problems, harness_model="openai:m", base_url=server.url)
        assert not server.calls


def test_each_task_has_a_file_of_its_own_inside_the_folder(tmp_path):
    tasks = ["a/b", "a+b", "a%2Bb", "../b", "/b", "..", "x" * 300, "x" * 301]
    paths = {generator_path(tmp_path, task) for task in tasks}
    assert len(paths) == len(tasks)
    assert all(path.parent == tmp_path and len(path.name) < 200 for path in paths)
