"""APPS's problems on standard input, from the file to the gate."""

import json

import pytest

import scg
from scg.datasets.problems import read_problems
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.probes.v1.stdin.writer import writers
from scg.prompts.tasks import parse_task
from scg.replies.extraction import candidate_from_reply
from scg.targets import target_of
from scg.values.encoding import decode
from scg.values.rng import Rng

RIGHT = "n = int(input())\nprint(max(int(x) for x in input().split()))"
FROM_ZERO = "input()\nprint(max([0, *map(int, input().split())]))"  # passes the given tests
FIRST = "input()\nprint(input().split()[0])"


def samples(*groups):
    return [
        {"task_id": f"APPS/{number}", "solution": code}
        for number, codes in enumerate(groups, 1)
        for code in codes
    ]


def test_rows_folders_and_parquet_give_one_problem(largest, write_jsonl, tmp_path):
    row = largest()
    (problem,) = read_problems(write_jsonl("apps.jsonl", [row])).problems
    assert [(e.call, e.expected) for e in problem.task.examples] == [
        ("3\n1 5 2\n", "5\n"),
        ("2\n7 4\n", "7\n"),
    ]
    folder = tmp_path / "test" / "0001"
    folder.mkdir(parents=True)
    for name in ("question.txt", "solutions.json", "input_output.json"):
        (folder / name).write_text(row[name.partition(".")[0]], encoding="utf-8")
    assert read_problems(folder.parent).problems == read_problems(folder).problems == (problem,)

    arrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.Table.from_pylist([row]), tmp_path / "apps.parquet")
    assert read_problems(tmp_path / "apps.parquet").problems == (problem,)


def test_tests_as_lists_of_lines(largest, write_jsonl):
    tests = {"inputs": [["2", "1 3"]], "outputs": [["3"]]}
    (problem,) = read_problems(write_jsonl("a.jsonl", [largest(input_output=tests)])).problems
    assert (decode(problem.cases.inputs[0]), decode(problem.cases.expected[0])) == (
        ("2\n1 3\n",),
        "3\n",
    )


@pytest.mark.parametrize(
    "examples",
    [
        "-----Sample Input-----\n1 2\n\n-----Sample Output-----\n3\n\nBecause 1 + 2 = 3.",
        "## Example\n### Input\n```\n1 2\n```\n### Output\n```text\n3\n```\nThat is all.",
        "Sample Input 1:\r\n1 2\r\nSample Output 1:\r\n3\r\n",
    ],
)
def test_examples_in_a_statement(examples):
    task = parse_task(f"Add.\n\nInput\nTwo numbers.\n\nOutput\nOne.\n\n{examples}", scripts=True)
    assert [(e.call, e.expected) for e in task.examples] == [("1 2\n", "3\n")]


def test_a_statement_sets_the_tolerance_and_the_case():
    text = "Print YES in any case, with an absolute error of at most 10^{ - 4}."
    rule = parse_task(text, scripts=True).comparison
    assert rule.same("yes 0.50009", "YES 0.5")
    assert not rule.same("yes 0.5002", "YES 0.5")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("print(input())", "print(input())"),
        (
            "Here:\n```python\nprint(input())\n```\nFor\n```\n1 2\n```\nit prints it.",
            "print(input())",
        ),
        (
            "```py\ndef f(x): return x\n```\n```py\nprint(f(input()))\n```",
            "def f(x): return x\n\nprint(f(input()))",
        ),
        ("```py\ndef go(): input()\n```\nThen\n```py\ngo()\n```", "def go(): input()\n\ngo()"),
        ("I cannot solve this.", None),
    ],
)
def test_the_program_in_a_reply(reply, code):
    found = candidate_from_reply(parse_task("Echo.", scripts=True), reply).code
    assert (found and found.strip()) == code


def test_fuzzed_tests_find_what_the_given_ones_miss(largest, write_jsonl):
    problems = write_jsonl("apps.jsonl", [largest()])
    answers = write_jsonl("s.jsonl", samples([RIGHT, FROM_ZERO]))
    right, wrong = scg.evaluate(problems, samples=answers, tests=90, workers=1).results
    assert (right.status, right.total) == ("pass", 90)
    assert (wrong.status, wrong.given_passed, wrong.given_total) == ("wrong_answer", 3, 3)
    assert wrong.counterexample.input.startswith("'1\\n-")
    assert wrong.counterexample.got == "'0\\n'"


def test_references(largest, apps_row, write_jsonl):
    old = "from fractions import gcd\n" + RIGHT
    rewritten = (
        "input()\nfor x in sorted(map(int, input().split()))[::-1]:\n    print(x)\n    return"
    )
    split = ["n = int(input())\nprint(1, n - 1)", "n = int(input())\nprint(n - 1, 1)"]
    tests = [("5\n", "1 4\n"), ("9\n", "1 8\n")]
    checker = (
        "def checker(arguments, output, expected):\n"
        "    return sum(map(int, output.split())) == int(arguments[0])"
    )
    rows = [
        largest(1, solutions=[old, rewritten]),
        largest(2, solutions=[RIGHT, FROM_ZERO]),
        apps_row(3, "n (2 ≤ n ≤ 99)", split, tests),
        apps_row(4, "n (2 ≤ n ≤ 99)", split, tests, checker=checker),
        apps_row(5, "n (1 ≤ n ≤ 4)", ["print(input())"], [(f"{n}\n",) * 2 for n in range(1, 5)]),
        apps_row(8, "n (1 ≤ n ≤ 9)", [], tests),
        largest(6, solutions=[]),
        largest(7, generator="def generator(rng): return f'1\\n{rng.randint(1000, 2000)}\\n'"),
    ]
    made = scg.fuzz(write_jsonl("apps.jsonl", rows), tests=120, workers=1)
    warnings = {task: " ".join(said) for task, said in made.summary.warnings.items()}
    assert "Reference 1 was passed over: it raised ImportError" in warnings["APPS/1"]
    assert "references disagree" in warnings["APPS/2"]
    assert list(made.summary.skipped) == ["APPS/3", "APPS/8"]
    assert "no tests but its statement's examples" in made.summary.skipped["APPS/8"]
    assert "several right answers" in made.summary.skipped["APPS/3"]
    assert [task for task, one in made.health.items() if not one.fuzzed] == ["APPS/5", "APPS/6"]
    assert made.health["APPS/5"].branch_coverage is None
    assert "drawn from 2 given ones" in warnings["APPS/5"]
    assert made.health["APPS/7"].constant_pass_rate < 0.1


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_run_stops_early_and_labels_as_the_full_verdicts_do(largest, write_jsonl, preset):
    from scg.datasets.samples import read_samples
    from scg.pipeline.evaluate import judge_samples
    from scg.pipeline.labelling import labeller_for, target_for
    from scg.pipeline.workbench import open_workbench

    path = write_jsonl("apps.jsonl", [largest(n) for n in (1, 2, 3)])
    problems = read_problems(path)
    rows = samples([RIGHT, FIRST], [FROM_ZERO], [FIRST])
    answers = read_samples(write_jsonl("s.jsonl", rows), problems)
    labeller = labeller_for(target_for(preset, None, 0.9, None), 120, "fuzzed", 0.65, False)
    first = dict.fromkeys(problems.order, 0)
    with open_workbench({"tests": 120, "workers": 1}) as bench:
        full, lazy = (
            judge_samples(bench, path, problems, answers, "fuzzed", served=first, labeller=one)
            for one in (None, labeller)
        )
    for task, one in lazy.judged.items():
        whole, part = full.judged[task].verdicts[0], one.verdicts[0]
        assert labeller.for_calibration(part) == labeller.for_calibration(whole)
        assert labeller.for_evaluation(part) == labeller.for_evaluation(whole)
        assert all(flag in (2, true) for flag, true in zip(part.drawn, whole.drawn, strict=True))
        # Code near the pass rate may need every test.
        assert part.drawn.count(2) > 10 or task == "APPS/2"
    assert [v.status for v in lazy.judged["APPS/1"].verdicts] == ["partial", "not_run"]
    assert lazy.judged["APPS/3"].verdicts[0].status == "wrong_answer"


@pytest.mark.slow
def test_a_gate_for_scripts(largest, write_jsonl, tmp_path):
    rows = [largest(n) for n in range(1, 10)] + [largest(10, solutions=[])]
    groups = [[RIGHT, RIGHT]] * 9 + [[FIRST, RIGHT]]
    made = scg.run(
        write_jsonl("apps.jsonl", rows),
        samples=write_jsonl("s.jsonl", samples(*groups)),
        out=tmp_path / "gate",
        max_risk=0.35,
        min_pass_rate=0.5,
        tests=30,
        workers=1,
    )
    assert (made.summary.not_fuzzed, made.summary.pass_at_k) == (("APPS/10",), {})
    assert json.loads((tmp_path / "gate" / "gate.json").read_text())["scope"]["not_fuzzed"] == 1
    gate = scg.Gate.load(tmp_path / "gate")
    answered = gate.decide(rows[0]["question"], [RIGHT, RIGHT])
    assert (answered.code, answered.score) == (RIGHT, made.results[0].score)
    assert gate.decide(rows[9]["question"], [FIRST, RIGHT]).score == made.results[18].score
    assert gate.decide(rows[0]["question"], [FIRST, RIGHT]).score < answered.score


def test_a_gate_cannot_mix_scripts_with_functions_in_prose(largest, write_jsonl):
    prose = {
        "task_id": "two",
        "prompt": "Write two().",
        "canonical_solution": "def two(): return 2",
    }
    problems = write_jsonl("mixed.jsonl", [largest(), prose | {"entry_point": "two"}])
    with pytest.raises(scg.InputError, match="two asks for a function without starter code"):
        scg.run(problems, samples=write_jsonl("s.jsonl", samples([RIGHT])))


def test_rare_hangs_do_not_fail_the_whole_evaluation_block(apps_row, write_jsonl):
    from scg.execution.startup import open_runner
    from scg.fuzzing.suite import FuzzSettings, build_suite
    from scg.judging.judge import Judge
    from scg.targets import target_of

    row = apps_row(1, "n (1 ≤ n ≤ 9999)", ["print(input())"], [("1\n", "1\n"), ("2\n", "2\n")])
    (problem,) = read_problems(write_jsonl("apps.jsonl", [row])).problems
    runner = open_runner(time_limit=0.1)
    given = target_of(problem).own_tests(runner)
    suite = build_suite(target_of(problem), given, FuzzSettings(tests=120), runner)
    late = sorted(set(suite.labelling) - set(suite.evaluation))[-2:]
    hangs = [int(decode(suite.tests.inputs[i])[0]) for i in late]
    judge = Judge(target_of(problem), given, suite, runner)
    verdict = judge.verdict(f"n = int(input())\nwhile n in {hangs}: pass\nprint(n)")
    assert (verdict.status, verdict.cut_short) == ("timeout", True)
    assert set(verdict.drawn[-len(suite.evaluation) :]) == {1}


def test_the_share_rejected_counts_the_trial_of_the_chosen_layout(
    apps_row, write_jsonl, runner, monkeypatch
):
    monkeypatch.setattr("scg.fuzzing.stdin._ROUNDS", 0)  # so the trial is all that is tried
    picky = "input()\na = list(map(int, input().split()))\nassert sum(a) % 5\nprint(a)"
    tests = [("3\n1 5 2\n", "[1, 5, 2]\n"), ("3\n7 4 1\n", "[7, 4, 1]\n")]
    row = apps_row(1, "n (1 ≤ n ≤ 9), and a_i (1 ≤ a_i ≤ 50)", [picky], tests)
    texts = [text for text, _ in tests]
    assert len(writers(texts, texts, row["question"], Rng())) > 1
    (problem,) = read_problems(write_jsonl("apps.jsonl", [row])).problems
    health = build_suite(
        target_of(problem), target_of(problem).own_tests(runner), FuzzSettings(), runner
    ).health
    assert 0 < health.rejected == (24 - health.pool) / 24
