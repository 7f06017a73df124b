import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

import scg

pytestmark = pytest.mark.slow

# name -> (parameters, reference, a test, other keys, another right body, a wrong body)
PROBLEMS = {
    "total": ("xs", "sum(xs)", "total([1, -2, 3]) == 2", {}, "sum(xs[::-1])", "sum(xs[:4])"),
    "third": ("x", "x / 3", "third(1.5) == 0.5", {}, "x * (1 / 3)", "round(x / 3, 2)"),
    "swap": ("p", "p[::-1]", "swap((1, 'a')) == ('a', 1)", {}, "(*p[::-1],)", "list(p[::-1])"),
    "evens": (
        "xs",
        "[x for x in xs if x % 2 == 0]",
        "evens([4, 1, 2]) == [4, 2]",
        {"compare": "unordered"},
        "[x for x in xs[::-1] if x % 2 == 0]",
        "list({x for x in xs if x % 2 == 0})",
    ),
    "top": (
        "xs",
        "xs.index(max(xs))",
        "top([1, 5, 2]) == 1",
        {"checker": "def checker(a, out, want): return a[0][out] == a[0][top(a[0])]"},
        "len(xs) - 1 - xs[::-1].index(max(xs))",
        "xs.index(min(xs))",
    ),
    "grow": ("xs", "xs.append(0)", "grow([1]) is None", {}, "xs.extend([0])", "None"),
    "lazy": ("xs", "iter(xs)", "list(lazy([1])) == [1]", {}, "(x for x in xs)", "iter(xs[1:])"),
}
ODD_ID = "a\"''' {b}"
# Importing any of these fails, as it would where they are not installed.
WITHOUT_SCG = "import sys, pytest; sys.modules.update(scg=None, msgspec=None); exit(pytest.main())"


def program(name, column):
    return f"def {name}({PROBLEMS[name][0]}):\n    return {PROBLEMS[name][column]}\n"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    rows = [
        {
            "task_id": f"Mbpp/{9000 + number}",
            "entry_point": name,
            "prompt": f"Write `{name}`." if number else f'def {name}(xs):\n    """Add."""\n',
            "canonical_solution": program(name, 1),
            "test": f"assert {test}",
            **keys,
        }
        for number, (name, (_, _, test, keys, _, _)) in enumerate(PROBLEMS.items())
    ]
    rows[-1]["task_id"] = ODD_ID
    (folder / "p.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    summaries = {
        kind: scg.fuzz(folder / "p.jsonl", out=folder, export=kind, tests=60, workers=1).summary
        for kind in ("pytest", "evalplus")
    }
    assert summaries["pytest"].skipped == {}
    return folder, summaries["evalplus"].export


def run_pytest(folder, *arguments, **variables):
    command = [sys.executable, "-c", WITHOUT_SCG, "-q", str(folder / "pytest"), *arguments]
    variables = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize(("column", "result"), [(1, "7 passed"), (4, "7 passed"), (5, "7 failed")])
def test_pytest_tells_right_from_wrong_without_scg(exported, tmp_path, column, result):
    solution = tmp_path / "mine.py"
    solution.write_text("".join(program(name, column) for name in PROBLEMS))
    ended = run_pytest(exported[0], f"--solution={solution}")
    assert result in ended.stdout, ended.stdout + ended.stderr
    assert ("The smallest:\n  total([" in ended.stdout) == (column == 5)


def test_pytest_finds_files_in_a_folder_and_fails_the_missing(exported, tmp_path):
    (tmp_path / "Mbpp_9000.py").write_text(program("total", 4))
    ended = run_pytest(exported[0], SCG_SOLUTION=str(tmp_path))
    assert "6 failed, 1 passed" in ended.stdout
    assert "Mbpp_9001.py does not exist" in ended.stdout


def test_pytest_does_not_pass_with_nothing_to_test(exported):
    ended = run_pytest(exported[0])
    assert ended.returncode == 4
    assert "--solution" in ended.stdout + ended.stderr


def test_pytest_tests_a_package_and_ends_a_hang(cli, tmp_path):
    package = tmp_path / "code" / "shop"
    package.mkdir(parents=True)
    (package / "__init__.py").write_text("")
    (package / "kinds.py").write_text("class Box:\n    def __init__(self, n): self.n = n\n")
    source = 'from .kinds import Box\ndef box(n: int):\n    """Box it."""\n    return Box(n)\n'
    (package / "pack.py").write_text(source)
    ended = cli("fuzz", "code", "--out", ".", "--export", "pytest", "--time-limit", 0.1)
    assert "pytest pytest --solution=" in ended.stdout, ended.stderr
    assert "1 passed" in run_pytest(tmp_path, "--solution=code").stdout
    (package / "pack.py").write_text(source.replace("return Box(n)", "while True: pass"))
    assert "timed out" in run_pytest(tmp_path, "--solution=code").stdout


def test_evalplus_leaves_out_and_reports_what_it_would_misjudge(exported):
    folder, export = exported
    rows = [json.loads(line) for line in (folder / "evalplus.jsonl").read_text().splitlines()]
    assert [row["entry_point"] for row in rows] == ["total", "third"]
    assert rows[0]["base_input"] == [[[1, -2, 3]]]
    assert export.tests == sum(len(row["base_input"] + row["plus_input"]) for row in rows) > 100
    reasons = ["tuples", "'unordered'", "checker", "'arguments'", "compare the result"]
    assert all(word in why for word, why in zip(reasons, export.left_out.values(), strict=True))


@pytest.mark.parametrize("dataset", ["humaneval", "mbpp"])
def test_real_evalplus_evaluates_the_file(exported, tmp_path, dataset):
    python = os.environ.get("SCG_EVALPLUS_PYTHON") or (find_spec("evalplus") and sys.executable)
    if not python:
        pytest.skip("needs EvalPlus here, or SCG_EVALPLUS_PYTHON naming a Python that has it")
    samples = [
        {"task_id": f"Mbpp/{9000 + number}", "solution": program(name, column)}
        for number, name in enumerate(("total", "third"))
        for column in (4, 5)
    ]
    (tmp_path / "s.jsonl").write_text("".join(json.dumps(row) + "\n" for row in samples))
    variables = {f"{dataset.upper()}_OVERRIDE_PATH": str(exported[0] / "evalplus.jsonl")}
    variables["XDG_CACHE_HOME"] = str(tmp_path)
    # `_exit`, because a thread of EvalPlus's sleeps for 20 seconds after the work is done.
    script = (
        "import os; from evalplus.evaluate import evaluate; "
        f"evaluate({dataset!r}, 's.jsonl'); os._exit(0)"
    )
    subprocess.run([python, "-c", script], cwd=tmp_path, env=os.environ | variables, check=True)
    results = json.loads((tmp_path / "s_eval_results.json").read_text())["eval"]
    statuses = [[(s["base_status"], s["plus_status"]) for s in task] for task in results.values()]
    assert statuses == [[("pass", "pass"), ("pass", "fail")]] * 2


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"export": "junit", "out": "x"}, "no export"), ({"export": "pytest"}, "Pass `out`")],
)
def test_a_bad_request_is_refused_before_any_work(options, reason):
    with pytest.raises(scg.InputError, match=reason):
        scg.fuzz("no such file", **options)


STACK = (
    "class Stack:\n    def __init__(self):\n        self.items = []\n\n"
    '    def push(self, x: int):\n        """Add x."""\n{}\n\n'
    '    def top(self) -> int:\n        """The last one added."""\n{}\n'
)
PUSH = "        self.items.append(x)"
METHOD = "class Solution:\n    def most(self, xs: List[int]) -> int:\n"
KINDS = {
    "script": (
        {
            "problem_id": 1,
            "question": "Print a + b.\n\nInput\nTwo integers a and b (1 ≤ a, b ≤ 50).",
            "solutions": [SUM := "print(sum(map(int, input().split())))"],
            "input_output": {"inputs": ["1 2\n", "30 4\n"], "outputs": ["3\n", "34\n"]},
        },
        SUM,
        "print(max(3, *map(int, input().split())))",
    ),
    "method": (
        {
            "task_id": "most",
            "prompt": METHOD,
            "canonical_solution": "        return max(xs)\n",
            "test": "assert Solution().most([1, 4, 2]) == 4",
        },
        METHOD + "        return nlargest(1, xs)[0]\n",
        METHOD + "        return max(xs[:3])\n",
    ),
    "class": (
        {
            "task_id": "stack",
            "prompt": STACK.format("", ""),
            "canonical_solution": STACK.format(PUSH, "        return self.items[-1]"),
        },
        STACK.format("        self.items += [x]", "        return self.items[::-1][0]"),
        STACK.format(PUSH, "        return self.items[0]"),
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_pytest_takes_every_kind_of_python_program(kind, write_jsonl, tmp_path):
    row, right, wrong = KINDS[kind]
    options = {"out": tmp_path, "export": "pytest", "tests": 20, "workers": 1}
    assert scg.fuzz(write_jsonl("p.jsonl", [row]), **options).summary.export.problems == 1
    for code, result in ((right, "1 passed"), (wrong, "1 failed")):
        (tmp_path / "mine.py").write_text(code)
        output = run_pytest(tmp_path, "--solution=mine.py").stdout
        assert result in output, output
    assert "expected" in output
