"""Flags as people type them, and what a command says before and after its work."""

import json
import subprocess
import sys

import pytest


@pytest.fixture
def table(write_jsonl):
    return write_jsonl("table.jsonl", [{"score": k, "correct": k > 5} for k in range(100)])


def test_a_share_may_be_a_percentage(cli, table):
    typed = cli("calibrate", table, "--json", "--max-risk", "7%", "--confidence", "57.3 %")
    assert typed == cli("calibrate", table, "--json", "--max-risk", 0.07, "--confidence", 0.573)
    assert json.loads(typed.stdout)["certificate"]["max_risk"] == 0.07


@pytest.mark.parametrize("typed", ["0,2", "%", "20", "120%"])
def test_what_is_no_share_gets_an_example(cli, table, typed):
    status, _, stderr = cli("calibrate", table, "--max-risk", typed)
    assert status == 2 and "0.2" in stderr and "20%" in stderr


def test_results_are_not_replaced_without_a_word(cli, table, write_jsonl, caplog):
    for _ in range(2):
        assert cli("calibrate", table, "--out", "o").status == 0
    assert "Replacing" not in caplog.text
    cli("calibrate", table, "--out", "o", "--max-risk", 0.1)
    assert "gate.json, summary.json of an earlier command in o." in caplog.text
    problem = {"task_id": "t", "prompt": "def f():\n", "canonical_solution": "    return 1\n"}
    problems = write_jsonl("p.jsonl", [{**problem, "test": "assert f() == 1"}])
    samples = write_jsonl("s.jsonl", [{"task_id": "t", "completion": "    return 1\n"}])
    cli("eval", problems, "--samples", samples, "--suite", "given", "--workers", 1, "--out", "o")
    assert "Its gate.json stays" in caplog.text


@pytest.mark.parametrize("module", ["logging", "msgspec", "typer", "scg.cli.run"])
def test_ctrl_c_while_the_command_is_loading(module):
    source = f"""if True:
        import signal, sys
        def interrupt(event, details):
            if event == "exec" and {module.replace(".", "/")!r} in details[0].co_filename:
                signal.raise_signal(signal.SIGINT)
        sys.addaudithook(interrupt)
        from scg.cli import main
        main()
    """
    ended = subprocess.run([sys.executable, "-c", source, "doctor"], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr[:18]) == (130, "Stopped by SIGINT.")
