import json
import subprocess
import sys
import threading
import time

import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.errors import EnvironmentFault
from scg.models import Usage
from scg.pipeline.generate import generate
from scg.replies.tokens import LOGPROB_FLOOR
from tests.models.scripted import HANG, chat, choice, error

KEY = "sk-made-up-0123456789"


@pytest.fixture
def run(tmp_path):
    def run(server, *, tasks=4, signature="x: int", **options):
        write_problems(tmp_path, tasks, signature)
        options = {"model": "openai:m", "n": 2, "out": tmp_path / "out"} | options
        return generate(tmp_path / "problems.jsonl", base_url=server.url, **options)

    return run


def write_problems(folder, tasks, signature="x: int"):
    rows = (
        {
            "task_id": f"t{i}",
            "prompt": f'def f({signature}):\n    """Add <{i}>."""\n',
            "entry_point": "f",
            "canonical_solution": f"    return x + {i}  # hidden\n",
            "test": f"def check(f):\n    assert f(0) == {i}, 'hidden'\n",
        }
        for i in range(tasks)
    )
    (folder / "problems.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def command(folder, server, *flags):
    main = "from scg.cli import main; main()"
    return [
        *(sys.executable, "-c", main, "generate", folder / "problems.jsonl", "--model", "openai:m"),
        *("--base-url", server.url, "--out", folder / "out", *flags),
    ]


def number(call):
    return int(call.prompt.partition("<")[2].partition(">")[0])


def good(call):
    return chat([f"def f(x): return x + {number(call)}  # {call.number}"] * call.n)


def rows(folder):
    return list(map(json.loads, (folder / "out/samples.jsonl").read_bytes().splitlines()))


def test_rows_are_in_problem_order_and_the_model_sees_only_prompts(serve, run, tmp_path, capfd):
    server = serve(lambda call: time.sleep(0.1 * (number(call) == 1)) or good(call))
    steps = []
    result = run(server, progress=lambda *step: steps.append(step))
    written = rows(tmp_path)
    assert [row["task_id"] for row in written] == [f"t{i // 2}" for i in range(8)]
    assert all(f"x + {row['task_id'][1]}" in row["response"] for row in written)
    assert set(written[0]) == {"task_id", "response", "logprobs", "tokens", "setup", "format"}
    assert written[0]["setup"]["model"] == "openai:m"
    assert result.usage == Usage(requests=4, prompt_tokens=40, completion_tokens=56)
    assert steps[-1] == ("generate", 4, 4)
    assert not any("hidden" in call.prompt for call in server.calls)
    assert capfd.readouterr() == ("", "")


def test_one_request_goes_alone_and_the_rest_go_together(serve, run):
    together = threading.Barrier(3, timeout=10)

    def script(call):
        time.sleep(0.2) if call.number == 0 else together.wait()
        return good(call)

    server = serve(script)
    assert run(server, concurrency=3).tasks == len(server.calls) == 4
    assert server.calls[1].time - server.calls[0].time >= 0.2


def test_nothing_is_paid_for_twice(serve, run, tmp_path):
    server = serve(good)
    run(server)
    first = rows(tmp_path)
    again = run(server)
    assert (again.cached, again.usage, rows(tmp_path)) == (8, Usage(), first)
    assert run(server, n=3).cached == 8
    assert [call.n for call in server.calls[4:]] == [1] * 4
    assert rows(tmp_path)[0]["response"] == first[0]["response"]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"temperature": 0.9},
        {"top_p": 1},
        {"max_tokens": 9},
        {"model": "openai:other"},
        {"template": "Do: {prompt}"},
        {"signature": "y: int"},
    ],
)
def test_another_setup_gets_new_replies(serve, run, change):
    server = serve(good)
    run(server, tasks=1)
    assert run(server, tasks=1, **change).cached == 0


def test_another_server_gets_new_replies(serve, run):
    run(serve(good), tasks=1)
    assert run(serve(good), tasks=1).cached == 0


def test_a_failed_task_has_no_rows_and_keeps_what_it_was_sent(serve, run, tmp_path):
    def script(call):
        if number(call) != 0:
            return good(call)
        return chat(["the first half"]) if call.n == 2 else error(500, "boom")

    server = serve(script)
    result = run(server)
    assert list(result.failed) == ["t0"]
    assert "boom" in result.failed["t0"]
    assert result.usage.requests == 4
    assert {row["task_id"] for row in rows(tmp_path)} == {"t1", "t2", "t3"}
    server.script = good
    result = run(server)
    assert (result.failed, result.cached, result.usage.requests) == ({}, 7, 1)
    assert rows(tmp_path)[0]["response"] == "the first half"


@pytest.mark.parametrize(("fault", "most"), [(error(401), 1), (error(500), 15), (error(400), 16)])
def test_a_failed_probe_stops_the_run_and_spares_the_old_file(serve, run, tmp_path, fault, most):
    run(serve(good))
    before = rows(tmp_path)
    server = serve(lambda call: fault)
    with pytest.raises(EnvironmentFault):
        run(server, tasks=50)
    assert len(server.calls) <= most
    assert rows(tmp_path) == before


def test_a_server_that_dies_stops_the_run_and_bad_prompts_do_not(serve, run):
    server = serve(lambda call: good(call) if call.number == 0 else error(500))
    result = run(server, tasks=60, concurrency=2)
    assert (result.tasks, len(result.failed)) == (1, 59)
    assert len({number(call) for call in server.calls}) < 20
    server = serve(lambda call: error(400) if 0 < number(call) < 15 else good(call))
    assert run(server, tasks=20, concurrency=1).tasks == 6


def test_the_setup_records_what_was_really_sent(serve, run, tmp_path):
    def script(call):
        for setting in ("temperature", "top_p", "logprobs"):
            if setting in call.body:
                return error(400, f"Unsupported parameter: '{setting}'")
        return chat(["Probability: 0.5"] * call.n, logprob=None)

    server = serve(script)
    result = run(server, verbal=True)
    assert (result.tasks, result.with_logprobs) == (4, 0)
    for row in rows(tmp_path):
        assert (row["setup"]["temperature"], row["setup"]["top_p"]) == (None, None)
        assert "logprobs" not in row
    calls = len(server.calls)
    assert run(server, verbal=True).setup == result.setup
    assert len(server.calls) == calls


def test_verbal_and_proposed_go_on_the_first_row(serve, run, tmp_path):
    server = serve(lambda call: good(call) if len(call.turns) == 1 else chat(["f(x=True) 80%"]))
    run(server, tasks=1, signature="x", verbal=True)
    assert [(row.get("verbal"), row.get("proposed")) for row in rows(tmp_path)] == [
        (0.8, ["f(x=True)"]),
        (None, None),
    ]
    assert run(server, tasks=1, signature="x", verbal=True).usage == Usage()


def test_only_the_codes_tokens_are_scored(serve, run, tmp_path):
    shown = [("<think>Größe 😀</think>Voilà:\n```python\n", -5.0), ("def f(x):\n", -1.0)]
    shown += [("    return", -9999.0), (" x  # 漢字\n", -2.0), ("```\nFertig ✓", -6.0)]
    tokens = [(text.encode(), value) for text, value in [("unshown thought", -7.0), *shown]]
    text = "".join(text for text, _ in shown)
    result = run(serve(lambda call: chat([choice(text, tokens=tokens)])), tasks=1, n=1)
    assert rows(tmp_path)[0]["response"] == text
    problems = read_problems(tmp_path / "problems.jsonl")
    (candidate,) = read_samples(tmp_path / "out/samples.jsonl", problems).candidates
    assert (candidate.logprobs, candidate.setup) == ((-1.0, LOGPROB_FLOOR, -2.0), result.setup)


@pytest.mark.slow
def test_a_killed_run_goes_on_from_where_it_was(serve, run, tmp_path):
    server = serve(lambda call: chat(["early"]) if call.number < 3 else HANG)
    write_problems(tmp_path, 4)
    with subprocess.Popen(command(tmp_path, server, "-n", "2", "--concurrency", "1")) as process:
        while len(server.calls) < 4 and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "out/samples.jsonl").exists()
    server.script = good
    assert run(server).cached == 3
    assert sum(call.n for call in server.calls[4:]) == 5


@pytest.mark.slow
def test_the_command_saves_the_rest_exits_3_and_shows_no_key(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = serve(lambda call: error(400, f"no: {KEY}") if number(call) == 2 else good(call))
    write_problems(tmp_path, 4)
    done = subprocess.run(command(tmp_path, server, "--json"), capture_output=True, text=True)
    assert done.returncode == 3
    summary = json.loads(done.stdout)
    assert (summary["tasks"], list(summary["failed"])) == (3, ["t2"])
    assert "t2: openai:m" in done.stderr
    assert len(rows(tmp_path)) == 15
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    assert KEY.encode() not in b"".join([*files, (done.stdout + done.stderr).encode()])
