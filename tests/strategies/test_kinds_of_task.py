"""`generate` and `ask` for scripts, methods and other languages."""

import json
import re
import shutil
from pathlib import Path

import pytest
from msgspec import UNSET

import scg
from scg.datasets.problems import read_problems
from scg.execution import languages
from scg.models import needs_proposals, specs, template_for
from scg.prompts.tasks import parse_task
from scg.records import Task
from tests.models.scripted import ScriptedServer, chat

LOOSE = {"suite": "given", "max_risk": 0.9, "confidence": 0.5, "workers": 1}
SCRIPT = "Print n + {k}.\n\n-----Examples-----\nInput\n1\n\nOutput\n{result}\n"
JAVASCRIPT = "/* Return n + {k}.\n  >>> add(1)\n  {result}\n  */\nconst add = (n) => {{\n"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


def script(k):
    cases = json.dumps({"inputs": ["5\n"], "outputs": [f"{5 + k}\n"]})
    solutions = json.dumps([f"print(int(input()) + {k})"])
    question = SCRIPT.format(k=k, result=k + 1)
    return {"problem_id": k, "question": question, "solutions": solutions, "input_output": cases}


def method(k):
    starter = "class Solution:\n    def add(self, n: int) -> int:\n        "
    return {
        "problem_id": k,
        "question": f"Return n + {k}.\n\nExample 1:\nInput: n = 1\nOutput: {k + 1}\n",
        "starter_code": starter,
        "solutions": json.dumps([f"{starter}return n + {k}"]),
        "input_output": json.dumps({"fn_name": "add", "inputs": [[5]], "outputs": [5 + k]}),
    }


def javascript(k):
    return {
        "task_id": f"JavaScript/{k}",
        "prompt": JAVASCRIPT.format(k=k, result=k + 1),
        "declaration": "const add = (n) => {\n",
        "canonical_solution": f"  return n + {k};\n}}\n",
        "test": f"const testAdd = () => {{\n  console.assert(add(5) === {5 + k})\n}}\ntestAdd()\n",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "asked", "reply"),
    [
        (script, "reads standard input", "```python\nn = int(input())\nprint(n + {})\n```"),
        (method, "whole class", "class Solution:\n    def add(self, n):\n        return n + {}"),
        pytest.param(
            javascript,
            "this JavaScript code",
            "```js\nconst add = (n) => {{\n  return n + {};\n}}\n```",
            marks=needs_node,
        ),
    ],
)
def test_from_generating_to_asking(row, asked, reply, write_jsonl, tmp_path):
    def model(call):
        k = int(re.search(r"n \+ (\d+)", call.prompt)[1])
        return chat([reply.format(k + 1), reply.format(k)] if asked in call.prompt else ["What?"])

    problems = write_jsonl("p.jsonl", [row(k) for k in range(2)])
    with ScriptedServer(model) as server:
        options = {"model": "openai:m", "sampling": {"base_url": server.url, "n": 2}, **LOOSE}
        result = scg.run(problems, out=tmp_path, strategy="consensus", score="examples", **options)
        assert (result.summary.base_risk, len(server.calls)) == (0, 2)
        (new,) = read_problems(write_jsonl("new.jsonl", [row(40)])).problems
        gate = scg.Gate.load(tmp_path / "gate.json", base_url=server.url)
        assert "n + 40" in gate.ask(new.task.prompt).code


def test_the_default_message_suits_the_whole_set():
    function, program = Task(prompt="f"), Task(prompt="p", script=True)
    assert template_for([function]) == specs.TEMPLATE
    assert "starter code" not in template_for([program])
    assert "starter code" in template_for([program, function])
    assert "if it is a method" in template_for([Task(prompt="m", owner="Solution"), function])
    assert "Java program, in a class Main," in template_for(
        [Task(prompt="p", script=True, language="java")]
    )
    with pytest.raises(scg.InputError, match="cpp and python"):
        template_for([function, Task(prompt="c", language="cpp")])


def test_a_script_is_not_asked_for_example_calls():
    assert needs_proposals(parse_task("Print the sum."))
    assert not needs_proposals(parse_task("Print the sum.", scripts=True))


@needs_node
@pytest.mark.parametrize("strategy", ["codet", "sfs"])
def test_written_tests_in_another_language(follow, strategy):
    task = parse_task(JAVASCRIPT.format(k=1, result=2), "javascript")
    wrong, right = (f"const add = (n) => {{\n  return {b};\n}}" for b in ("n * 2", "n + 1"))

    def model(turns, seen):
        if "tests that" in turns[0]:
            return "assert add(5) == 6"
        return right if seen or "add(5) should return 6" in turns[-1] else wrong

    assert follow(strategy, task, model, n=2, seconds=1)[0].replies[0].text == right


def test_what_cannot_work_is_found_before_any_call(write_jsonl, tmp_path, monkeypatch):
    def missing(language):
        raise scg.EnvironmentFault(f"no {language}")

    problems = write_jsonl("p.jsonl", [javascript(1)])
    with ScriptedServer(lambda _: chat([""])) as server:
        options = {"model": "openai:m", "base_url": server.url, "out": tmp_path}
        monkeypatch.setattr(languages, "load", lambda _: None)
        with pytest.raises(scg.InputError, match="ldb traces Python"):
            scg.generate(problems, strategy="ldb", **options)
        monkeypatch.setattr(languages, "load", missing)
        with pytest.raises(scg.EnvironmentFault, match="no javascript"):
            scg.generate(problems, strategy="consensus", **options)
        assert not server.calls


def test_the_manuals_conversion_of_codets_files(write_jsonl, tmp_path, monkeypatch):
    prompt = 'def f(n):\n    """Twice n."""\n'
    problem = {"task_id": "a", "prompt": prompt, "entry_point": "f", "test": "assert f(4) == 8"}
    problems = write_jsonl(
        "code_source.jsonl", [problem | {"canonical_solution": "    return 2*n"}]
    )
    programs = ["    return n * n\n\ndef other():\n    pass", "    return n + n\n"]
    write_jsonl("code_predictions.jsonl", [{"prompt": prompt, "samples": programs}])
    write_jsonl("test_source.jsonl", [problem | {"prompt": "assert "}])
    tests = ["f(2) == 4\nassert f(3) == 6\nassert f(", "f(1) == 2\n# more"]
    write_jsonl("test_predictions.jsonl", [{"prompt": "assert ", "samples": tests}])
    manual = (Path(__file__).parents[2] / "docs" / "strategies.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"(?s)```python\n(.*?)```", manual)[-1], {})
    result = scg.run(problems, samples="codet.jsonl", strategy="codet", score="codet", **LOOSE)
    assert [row.score for row in result.results] == [UNSET, pytest.approx(0.5**0.5)]
