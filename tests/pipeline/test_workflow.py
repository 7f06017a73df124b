"""The cache and the workers must never change a result."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

import scg
from scg.execution.runner import Runner
from scg.workers import Workers

pytestmark = pytest.mark.slow

RIGHT, WRONG = "def f(a): return sum(a)", "def f(a): return sum(a[:2])"


@pytest.fixture
def evaluate(write_jsonl):
    def run(programs, *, tasks="a", reference=RIGHT, **options):
        row = {"prompt": "def f(a: list[int]):\n", "canonical_solution": reference}
        row["test"] = "assert f([1, 2]) == 3"
        problems = write_jsonl("problems.jsonl", [{"task_id": task, **row} for task in tasks])
        rows = [{"task_id": task, "solution": code} for task in tasks for code in programs]
        options = {"workers": 1, "tests": 30} | options
        return scg.evaluate(problems, samples=write_jsonl("samples.jsonl", rows), **options)

    return run


@pytest.fixture
def ran(monkeypatch):
    """The source of each program that this process runs, but for the sandbox's controls."""
    sources, run = [], Runner.run

    def spy(self, program, *arguments, **options):
        if "socket" not in program.source:
            sources.append(program.source.strip())
        return run(self, program, *arguments, **options)

    monkeypatch.setattr(Runner, "run", spy)
    return sources


def statuses(evaluation):
    return [row.status for row in evaluation.results]


def test_identical_programs_run_once(evaluate, ran):
    assert statuses(evaluate([WRONG] * 30, suite="given")) == ["pass"] * 30
    assert sum(source.endswith(WRONG) for source in ran) == 1


def test_a_second_run_runs_nothing(evaluate, ran):
    first = evaluate([RIGHT, WRONG])
    assert ran
    ran.clear()
    assert evaluate([RIGHT, WRONG]) == first
    assert not ran


def test_one_worker_or_two(evaluate, monkeypatch, tmp_path):
    programs = [RIGHT, WRONG, "def f(a): return a[0] + sum(a[1:])"]
    alone = evaluate(programs, tasks="ab")
    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path / "another cache"))
    assert evaluate(programs, tasks="ab", workers=2) == alone
    assert statuses(alone) == ["pass", "wrong_answer", "error"] * 2


def test_an_edit_gives_the_new_result(evaluate):
    assert statuses(evaluate([RIGHT])) == ["pass"]
    assert statuses(evaluate([WRONG])) == ["wrong_answer"]
    assert statuses(evaluate([WRONG], reference=WRONG)) == ["pass"]
    assert statuses(evaluate([WRONG], suite="given")) == ["pass"]
    assert evaluate([WRONG], tests=40).results[0].total == 40


@pytest.mark.parametrize(
    ("work", "limit", "status"),
    [
        ("bytes(100 << 20)", {"memory_limit": 64}, "limit"),
        ("while time.process_time() < 0.3: sum(range(9999))", {"time_limit": 0.05}, "timeout"),
    ],
)
def test_another_limit_gives_the_new_result(evaluate, work, limit, status):
    program = f"import time\ndef f(a):\n    {work}\n    return sum(a)"
    assert statuses(evaluate([program], suite="given", **limit)) == [status]
    assert statuses(evaluate([program], suite="given")) == ["pass"]


def test_an_interrupted_run_goes_on_from_there(evaluate, ran, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Judging" and done == 2:
            raise KeyboardInterrupt

    options = {"tasks": "abc", "suite": "given", "out": tmp_path / "out"}
    with pytest.raises(KeyboardInterrupt):
        evaluate([WRONG], progress=interrupt, **options)
    assert not list((tmp_path / "out").iterdir())
    (tmp_path / "out/results.jsonl").write_text('{"task_id": "a", "sta')
    ran.clear()
    assert statuses(evaluate([WRONG], **options)) == ["pass"] * 3
    assert len(ran) == 1
    assert len((tmp_path / "out/results.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("which", ["1", "key NOT LIKE '% note'"], ids=["all", "all but notes"])
def test_torn_records_are_made_again(evaluate, cache, which):
    first = evaluate([WRONG])
    with closing(sqlite3.connect(next(cache.glob("*.sqlite")))) as database, database:
        assert database.execute(
            f"UPDATE records SET body = substr(body, 1, 9) WHERE {which}"
        ).rowcount
    assert evaluate([WRONG]) == first


def test_a_cache_that_is_no_database_is_set_aside(evaluate, cache, caplog):
    first = evaluate([RIGHT], suite="given")
    next(cache.glob("*.sqlite")).write_text("not a database" * 100)
    assert evaluate([RIGHT], suite="given") == first
    assert "set aside" in caplog.text


def test_a_killed_worker_is_a_fault_of_the_environment():
    with pytest.raises(scg.EnvironmentFault, match="worker"), Workers(2) as workers:
        [(_, pid)] = workers.map(os.getpid, [(None, ())])
        assert pid != os.getpid()
        list(workers.map(signal.raise_signal, [(None, (signal.SIGKILL,))]))
