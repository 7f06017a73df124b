"""eval, run, the gate and check on code in C++, Java, JavaScript and Perl."""

import json
import re

import pytest

import scg
from scg.errors import EnvironmentFault
from scg.execution import languages
from scg.pipeline.loading import load_problems
from scg.pipeline.suites import prepare
from scg.pipeline.workbench import open_workbench
from scg.prompts.tasks import parse_task
from scg.scores.behaviour import observe
from scg.values.encoding import decode

PYTHON = {
    "task_id": "Own/1",
    "prompt": 'def any_over(sizes: list[int], limit: int) -> bool:\n    """\n'
    '    >>> any_over([1, 5], 2)\n    True\n    >>> any_over([1], 7)\n    False\n    """\n',
    "canonical_solution": "    return any(size > limit for size in sizes)\n",
    "test": "assert any_over([1, 5], 2) == True\nassert any_over([1, 3, 2], 7) == False",
}
# The prompt, the body with its comparison left open, and the test.
PROBLEMS = {
    "cpp": (
        "// > anyOver({1, 5}, 2)\n// true\nusing namespace std;\n"
        "bool anyOver(vector<int> sizes, int limit) {\n",
        "    for (int size : sizes) if (size OP limit) return true;\n    return false;\n}\n",
        "int main() { assert(anyOver({1, 5}, 2)); assert(!anyOver({1, 3, 2}, 7)); }",
    ),
    "java": (
        "import java.util.*;\nclass Own {\n    // > anyOver([1, 5], 2)\n    // true\n"
        "    boolean anyOver(List<Integer> sizes, int limit) {\n",
        "        for (int size : sizes) if (size OP limit) return true;\n"
        "        return false;\n    }\n}\n",
        "class Main { public static void main(String[] a) { Own o = new Own();"
        " assert o.anyOver(List.of(1, 5), 2); assert !o.anyOver(List.of(1, 3, 2), 7); } }",
    ),
    "javascript": (
        "// > anyOver([1, 5], 2)\n// true\nfunction anyOver(sizes, limit) {\n",
        "  return sizes.some((size) => size OP limit);\n}\n",
        "assert.equal(anyOver([1, 5], 2), true); assert.equal(anyOver([1, 3, 2], 7), false);",
    ),
    "perl": (
        "# > anyOver([1, 5], 2)\n# 1\nsub anyOver {\n  my ($sizes, $limit) = @_;\n",
        "  return grep({ $_ OP $limit } @$sizes) > 0;\n}\n",
        "is(anyOver([1, 5], 2), 1); is(anyOver([1, 3, 2], 7), 0);",
    ),
}
SMALL = {"workers": 1, "tests": 90}


def problem(language, **changes):
    prompt, body, test = PROBLEMS[language]
    row = {"task_id": "T/1", "language": language, "prompt": prompt, "test": test}
    return row | {"canonical_solution": body.replace("OP", ">")} | changes


def bodies(language, *comparisons):
    return [PROBLEMS[language][1].replace("OP", each) for each in comparisons]


@pytest.fixture
def judge(write_jsonl):
    def run(row, completions, language=None, **options):
        samples = [{"task_id": row["task_id"], "completion": text} for text in completions]
        samples = [sample | {"language": language} for sample in samples]
        files = write_jsonl("problems.jsonl", [row]), write_jsonl("samples.jsonl", samples)
        return scg.evaluate(files[0], samples=files[1], **SMALL | options)

    return run


@pytest.fixture
def suite_of(write_jsonl):
    def make(row, original=None, **options):
        if original:
            options["reference"] = write_jsonl("python.jsonl", [original])
        options = SMALL | options
        problems = load_problems(write_jsonl("problems.jsonl", [row]), options).problems
        with open_workbench(options) as bench:
            made = prepare(bench, problems, fuzzed=True)
            return made.skipped.get("T/1") or made.ready["T/1"].load(bench)[1]

    return make


def statuses(evaluation):
    return [result.status for result in evaluation.results]


@pytest.mark.slow
@pytest.mark.parametrize("language", PROBLEMS)
def test_a_python_reference_finds_what_the_given_tests_miss(language, judge, write_jsonl):
    row, codes = problem(language, canonical_solution=None), bodies(language, ">", ">=", "<")
    assert statuses(judge(row, codes, suite="given")) == ["pass", "pass", "wrong_answer"]
    fuzzed = judge(row, codes, reference=write_jsonl("python.jsonl", [PYTHON]))
    assert statuses(fuzzed) == ["pass", "wrong_answer", "wrong_answer"]
    assert fuzzed.results[1].counterexample.input.startswith("anyOver([")


@pytest.mark.slow
@pytest.mark.parametrize("language", PROBLEMS)
def test_the_scores_come_from_the_prompt_alone(language, runner):
    prompt = PROBLEMS[language][0]
    right, near, wrong = (prompt + body for body in bodies(language, ">", ">=", "=="))
    task = parse_task(prompt, language)
    assert observe(task, [wrong], (), runner).examples == 0
    seen = observe(task, [right, near], (), runner)
    assert seen.examples == 1
    assert 0.5 < seen.agreement < 1


@pytest.mark.slow
@pytest.mark.parametrize("language", ["java", "javascript", "perl"])
def test_a_reference_in_the_problems_own_language_is_fuzzed(language, judge):
    found = judge(problem(language), bodies(language, ">", ">="))
    assert statuses(found) == ["pass", "wrong_answer"]
    assert found.results[0].total == 90


@pytest.mark.slow
def test_an_input_on_which_a_cpp_reference_is_undefined_is_no_test(suite_of):
    row = {
        "task_id": "T/1",
        "language": "cpp",
        "prompt": "int scaled(std::vector<int> items, int at) {\n",
        "canonical_solution": "    return items[at] * 300000000;\n}\n",
        "test": "int main() { assert(scaled({9, 1, 8}, 1) == 300000000); }",
        "rules": [],
    }
    tests = suite_of(row).tests
    assert len(tests.inputs) > 20
    for (items, at), result in zip(
        *(map(decode, part) for part in (tests.inputs, tests.expected)), strict=True
    ):
        assert 0 <= at < len(items)
        assert result == items[at] * 300000000


@pytest.mark.slow
def test_a_reference_is_trusted_only_if_it_passes_the_problems_tests(suite_of):
    unlike = PYTHON | {"canonical_solution": "    return sum(sizes)\n", "test": "any_over([1], 2)"}
    health = suite_of(problem("perl"), unlike).health
    assert health.branch_coverage is None
    assert "fails the problem's test anyOver([1, 5], 2)" in health.warnings[0]
    reason = suite_of(problem("perl", canonical_solution=bodies("perl", "<")[0]), unlike)
    assert "the reference fails the problem's own tests at anyOver([1, 3, 2], 7)" in reason
    assert "--reference" in suite_of(problem("perl", canonical_solution=None))


def test_tests_that_the_signature_cannot_hold_are_left_out_and_the_blocks_stay_full(suite_of):
    original = {
        "task_id": "Own/1",
        "prompt": "def power(n: int):\n",
        "canonical_solution": "    return 3 ** abs(n)\n",
        "test": "assert power(2) == 9\nassert power(30) == 3**30",
    }

    def suite(kind):
        row = {"task_id": "T/1", "language": "cpp", "prompt": f"{kind} power(int n) {{\n"}
        return suite_of(row | {"test": "int main() { assert(power(2) == 9); }"}, original)

    narrow, wide = suite("int"), suite("long long")
    assert max(map(decode, narrow.tests.expected)) < 2**31 < max(map(decode, wide.tests.expected))
    assert [len(narrow.scoring), len(narrow.labelling), len(narrow.evaluation)] == [3, 45, 42]
    assert narrow.health.left_out > wide.health.left_out
    assert f"{narrow.health.left_out} of" in narrow.health.warnings[-1]
    assert "32 bits" in narrow.health.warnings[-1]


LOOPS = {
    "cpp": "int main() { for (int i = 0; i < 3; i++) assert(!anyOver({i}, i)); return 0; }",
    "java": "class Main { public static void main(String[] a) { for (int i = 0; i < 3; i++)"
    ' assert !new Own().anyOver(List.of(i), i) : "at " + i; } }',
    "javascript": "for (const i of [1, 2]) console.assert(!anyOver([i], i))",
    "perl": "for my $i (1, 2) { die if anyOver([$i], $i) }",
}


@pytest.mark.slow
@pytest.mark.parametrize("language", PROBLEMS)
def test_a_test_that_is_not_data_is_run_as_it_is(language, judge):
    found = judge(
        problem(language, test=LOOPS[language]), bodies(language, ">", ">="), suite="given"
    )
    assert [(r.given_passed, r.given_total) for r in found.results] == [(1, 1), (0, 1)]
    assert "test program failed" in found.results[1].reason
    assert "not calls on literals" in found.summary.warnings["T/1"][0]


def test_leaving_early_does_not_pass_a_test_program(judge):
    found = judge(problem("perl", test=LOOPS["perl"]), ["  exit 0;\n}\n", ""], suite="given")
    assert statuses(found) == ["error", "no_code"]


def test_a_function_of_another_name_is_a_verdict_with_that_reason(judge):
    reply = "```js\nfunction solve(sizes, limit) { return true; }\n```"
    (result,) = judge(problem("javascript"), [reply], suite="given").results
    assert result.status != "pass"
    assert "anyOver" in result.reason


def test_a_python_problem_judges_samples_in_the_language_that_they_name(judge):
    replies = [f"```java\n{PROBLEMS['java'][0]}{body}```" for body in bodies("java", ">", ">=")]
    assert statuses(judge(PYTHON, replies, language="java")) == ["pass", "wrong_answer"]


def test_a_python_script_judges_another_language(write_jsonl):
    row = {
        "problem_id": 1,
        "question": "Double n.\n\n-----Examples-----\nInput\n4\n\nOutput\n8\n",
        "solutions": json.dumps(["print(2 * int(input()))"]),
        "input_output": json.dumps({"inputs": ["4\n", "9\n"], "outputs": ["8\n", "18\n"]}),
    }
    replies = [f"```perl\nmy $n = <STDIN>;\nprint {result};\n```" for result in ("2 * $n", "8")]
    samples = write_jsonl("s.jsonl", [{"task_id": 1, "response": reply} for reply in replies])
    found = scg.evaluate(write_jsonl("p.jsonl", [row]), samples=samples, language="pl", **SMALL)
    assert statuses(found) == ["pass", "wrong_answer"]


@pytest.mark.slow
def test_a_gate_serves_the_language_that_it_was_calibrated_on(write_jsonl, tmp_path):
    right, wrong = bodies("perl", ">", "==")
    rows = [problem("perl", task_id=f"T/{n}") for n in range(30)]
    rows = [row | {"prompt": f"# Task {n}.\n{row['prompt']}"} for n, row in enumerate(rows)]
    samples = [{"task_id": f"T/{n}", "completion": right if n % 3 else wrong} for n in range(30)]
    scg.run(
        write_jsonl("p.jsonl", rows),
        samples=write_jsonl("s.jsonl", samples),
        suite="given",
        score="examples",
        max_risk=0.3,
        out=tmp_path / "out",
        workers=1,
    )
    gate, prompt = scg.Gate.load(tmp_path / "out/gate.json"), PROBLEMS["perl"][0]
    assert gate.decide(prompt, [right]).code == prompt + right
    assert gate.decide(prompt, [wrong]).code is None


def test_a_missing_toolchain_is_exit_3_before_any_work(cli, write_jsonl, monkeypatch, tmp_path):
    def missing(language):
        raise EnvironmentFault("Install perl.")

    monkeypatch.setattr(languages, "load", missing)
    samples = write_jsonl("s.jsonl", [{"task_id": "T/1", "completion": "}"}])
    ended = cli(
        "eval", write_jsonl("p.jsonl", [problem("perl")]), "--samples", samples, "--out", "o"
    )
    assert (ended.status, "Install perl" in ended.stderr) == (3, True)
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("flags", "languages_", "said"),
    [
        ([], ["perl", "java"], "Keep one language to a file"),
        (["--language", "java"], [None], "cannot judge code in Java"),
        (["--language", "cobol"], [None], "does not know the language 'cobol'"),
    ],
)
def test_languages_that_do_not_match_are_refused(cli, write_jsonl, flags, languages_, said):
    samples = [{"task_id": "T/1", "completion": "}", "language": each} for each in languages_]
    files = write_jsonl("p.jsonl", [problem("perl")]), write_jsonl("s.jsonl", samples)
    ended = cli("eval", files[0], "--samples", files[1], *flags)
    assert ended.status == 2
    assert said in " ".join(ended.stderr.split())


SUFFIXES = {"cpp": "cpp", "java": "java", "javascript": "js", "perl": "pl"}


@pytest.mark.slow
@pytest.mark.parametrize("language", PROBLEMS)
def test_check_compares_a_translation(language, cli, tmp_path):
    (tmp_path / "ref.py").write_text(PYTHON["prompt"] + PYTHON["canonical_solution"])
    port = tmp_path / f"port.{SUFFIXES[language]}"
    for body, status in zip(bodies(language, ">", ">="), (0, 1), strict=True):
        port.write_text(PROBLEMS[language][0] + body)
        ended = cli("check", "ref.py", port.name, "--function", "any_over", "--tests", 60)
        assert ended.status == status, ended
    assert re.search(r"anyOver\(\[(\d)\], \1\)", ended.stdout)


def test_check_shrinks_a_difference_in_a_translation(tmp_path):
    (tmp_path / "ref.py").write_text("def count(items: list[int]):\n    return len(items)\n")
    (tmp_path / "port.pl").write_text("sub count { my $n = @{$_[0]}; $n > 4 ? 4 : $n }\n")
    found = scg.check(tmp_path / "ref.py", tmp_path / "port.pl", tests=60)
    assert found.functions[0].counterexample.input == "count([0, 0, 0, 0, 0])"


@pytest.mark.slow
def test_check_takes_types_from_the_translation_and_sees_a_lost_fraction(tmp_path):
    (tmp_path / "ref.py").write_text("def mean(a, b):\n    return (a + b) / 2\n")
    (tmp_path / "Port.java").write_text(
        "class P { int middle(int a, int b) { return (a + b) / 2; } }"
    )
    found = scg.check(tmp_path / "ref.py", tmp_path / "Port.java", function="mean", tests=60)
    assert found.functions[0].counterexample.expected.endswith(".5")


def test_check_leaves_out_the_inputs_on_which_python_raises(tmp_path):
    (tmp_path / "ref.py").write_text("def share(n: int):\n    return 60 / n\n")
    (tmp_path / "port.js").write_text("const share = (n) => 60 / n;\n")
    found = scg.check(tmp_path / "ref.py", tmp_path / "port.js", tests=60)
    assert found.same
    assert "the reference raises" in found.functions[0].health.warnings[-1]


@pytest.mark.parametrize(
    ("files", "source", "said"),
    [
        (["ref.py", "p.cpp"], "int a(int n) {} int b(int n) {}", "p.cpp has: a, b"),
        (["ref.py", "p.cpp"], "int f(int n, int m) {}", "Give them the same parameters"),
        (["ref.py", "p.cpp"], "int f(Node* n) {}", "cannot make values"),
        (["p.cpp", "ref.py"], "int f(int n) {}", "Give the Python file first"),
    ],
)
def test_check_says_why_it_cannot_pair_two_files(cli, tmp_path, files, source, said):
    (tmp_path / "ref.py").write_text("def f(n):\n    return n\n")
    (tmp_path / "p.cpp").write_text(source)
    ended = cli("check", *files)
    assert ended.status == 2
    assert said in " ".join(ended.stderr.split())
