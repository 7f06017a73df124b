import ast
import gzip
import json

import pytest

from scg.datasets.problems import read_problems
from scg.errors import InputError
from scg.values.comparison import Comparison
from scg.values.encoding import decode

PROMPT = 'from typing import List\n\ndef f(x):\n    """Add one, café."""\n'
NATIVE = {
    "task_id": "a/1",
    "prompt": PROMPT,
    "entry_point": "f",
    "canonical_solution": "    return x + 1\n",
}
MBPP = {"task_id": 7, "text": "Add.", "code": "def f(x): return x", "test_list": ["assert f(1)"]}


@pytest.fixture
def read(jsonl):
    return lambda base=NATIVE, **fields: read_problems(jsonl(base | fields)).problems[0]


def test_humaneval(read):
    test = "def check(candidate):\n    assert candidate(1) == 2\n"
    problem = read(test=test)
    assert problem.references == (PROMPT + "    return x + 1\n",)
    assert [each.split() for each in problem.tests] == [[*test.split(), "check(__candidate__)"]]
    assert read(test="assert f(1) == 2").tests == ("assert f(1) == 2",)
    assert read().tests == ()


def test_whole_programs_and_further_references(read):
    whole = "def f(x: List):\n    return 1\n"
    assert read(prompt="Add one.", canonical_solution=whole).references == (whole,)
    assert read(references=[whole]).references[1] == "from typing import List\n\n" + whole


def test_native_options(read):
    problem = read(
        test="assert set(f(1)) == {2}",
        compare="Unordered",
        atol=0.5,
        rules=["x >= 0"],
        checker="def checker(a, b, c): ...",
        generator="def generator(rng): ...",
    )
    assert problem.comparison == Comparison(mode="unordered", abs_tol=0.5)
    assert problem.rules == ("x >= 0",)
    assert problem.checker.startswith("def checker")
    assert problem.generator.startswith("def generator")


@pytest.mark.parametrize("contract", ["x > 0", " x > 0  # why", "\n    assert x > 0 # mark\n"])
def test_a_contract_becomes_unindented_statements(read, contract):
    assert ast.unparse(ast.parse(read(contract=contract).contract)) == "assert x > 0"


@pytest.mark.parametrize("name", ["sum", "check"])
def test_mbpp(read, name):
    tests = [f"assert int({name}(P(1))) == 2", f"assert {name}(root) == 3"]
    problem = read(
        MBPP,
        code=f"class P: ...\ndef {name}(x): ...\ndef unused(): ...",
        test_list=tests,
        test_imports=["import math"],
        test_setup_code="root = P(2)",
        challenge_test_list=["assert False"],
    )
    assert (problem.task_id, problem.entry_point) == ("Mbpp/7", name)
    assert problem.task.prompt == "Add.\n" + tests[0]
    assert problem.tests == tuple(tests)
    assert problem.setup == "import math\nroot = P(2)"


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        (["set(f(1)) == {1}", "[1] == sorted(f(2))"], {"mode": "elements"}),
        (["f(set([1])) == set([1])"], {}),
        (["f(1)", "not f(2)", "True"], {"mode": "truthy"}),
        (["f(1)", "f(2) == False"], {}),
        (["math.isclose(f(1), 2, rel_tol=0.001)", "f(2) == 1"], {"rel_tol": 0.001}),
        (["math.isclose(f(1), 2, rel_tol=1e-12)"], {}),
        (["abs(f(1) - 2) < 1e-4", "abs(2 - f(1)) <= 10**-3"], {"abs_tol": 0.001}),
        (["abs(f(1)) < 5"], {}),
        (["round(f(1), 2) == 0.33"], {"abs_tol": 0.01}),
    ],
)
def test_the_comparison_follows_the_asserts(read, tests, expected):
    problem = read(MBPP, test_list=[f"assert {test}" for test in tests])
    assert problem.comparison == Comparison(**expected)


@pytest.mark.parametrize(
    ("shown", "base", "plus", "restored"),
    [
        ("[(1, 2)]", [[1, 2]], [[3, 4, 5], []], [(3, 4, 5), ()]),
        ("([1], (2,))", [[1], [2]], [[3], [4]], ([3], (4,))),
        ("{(1, 2)}", [[1, 2]], [[3, 4]], {(3, 4)}),
        ("{1: (2,)}", {"1": [2]}, {"-3": [4], "x": []}, {-3: (4,), "x": ()}),
        ("{'1': 2}", {"1": 2}, {"3": 4}, {"3": 4}),
        ("1j", "1j", "(1+2j)", 1 + 2j),
        ("0", "0", "1e-100", 1e-100),
        ("(1, 2)", [1, 2], [1, "2"], (1, "2")),
    ],
)
def test_evalplus_inputs_get_their_types_back(read, shown, base, plus, restored):
    problem = read(assertion=f"assert f({shown}) == 1", base_input=[[base]], plus_input=[[plus]])
    assert repr(decode(problem.inputs[0])) == repr((ast.literal_eval(shown),))
    assert repr(decode(problem.extra_inputs[0])) == repr((restored,))


def test_evalplus_without_extra_inputs(read):
    assert read(base_input=[[1]]).extra_inputs == read(plus_input={}).extra_inputs == ()


def test_unusable_problems_are_skipped_with_a_reason(jsonl):
    changes = {"none": None, "broken": "    return (", "fine": "    return 1"}
    rows = [NATIVE | {"task_id": key, "canonical_solution": code} for key, code in changes.items()]
    found = read_problems(
        jsonl(
            *rows,
            NATIVE | {"entry_point": "g"},
            NATIVE | {"task_id": "prose", "prompt": "Add one."},
        )
    )
    assert [problem.task_id for problem in found.problems] == ["fine"]
    assert "no `canonical_solution`" in found.skipped["none"]
    assert "not valid Python" in found.skipped["broken"]
    assert "does not define `g`" in found.skipped["a/1"]
    assert "only a body" in found.skipped["prose"]


ROWS = [NATIVE, NATIVE | {"task_id": "a/2"}]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode("utf-8-sig"),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode("utf-16"), mtime=0),
        ("\n" + LINES.replace("\n", "\r\n \r\n")).encode(),
        LINES.replace("task_id", "Task_ID").encode(),
        json.dumps(ROWS).encode(),
        json.dumps(ROWS, indent=2).encode(),
    ],
    ids=["bom", "utf-16", "gzip", "crlf", "case", "array", "indented"],
)
def test_files_as_people_save_them(tmp_path, jsonl, data):
    (tmp_path / "my problems").write_bytes(data)
    assert read_problems(tmp_path / "my problems") == read_problems(jsonl(*ROWS))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b"[]", "holds no problems"),
        (gzip.compress(LINES.encode(), mtime=0)[:-20], "cut off"),
        (b"PK\x03\x04\x15\x00\x00", "an archive"),
        (LINES.encode("latin-1"), "not UTF-8"),
        (LINES.encode()[:-9], "line 2: not valid JSON"),
        (b"[" * 100_000, "nested too deeply"),
        (LINES.encode() + b"3", "line 3: found 3"),
    ],
    ids=range(8),
)
def test_bad_files(tmp_path, data, message):
    (tmp_path / "bad.jsonl").write_bytes(data)
    with pytest.raises(InputError, match=rf"bad\.jsonl.*{message}"):
        read_problems(tmp_path / "bad.jsonl")


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="nothing does not exist"):
        read_problems(tmp_path / "nothing")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (MBPP | {"task_id": "MBPP/7"}, "Mbpp/7 is already at line 1"),
        ({"task_id": "a", "solution": "x"}, "looks like a sample"),
        ({"problem_id": 1, "statement": "x"}, "not a known format.*problem_id"),
        (NATIVE | {"prompt": 3}, "`prompt` is 3"),
        (NATIVE | {"task_id": None}, "`task_id` is missing"),
        (NATIVE | {"language": "cobol"}, "does not know the language"),
        (NATIVE | {"compare": "close"}, "`compare` is 'close'"),
        (NATIVE | {"atol": -1}, "`atol` is -1"),
        (NATIVE | {"contract": "x >"}, "`contract` is not valid Python"),
        (NATIVE | {"rules": "x > 0"}, "`rules` is"),
    ],
)
def test_bad_rows(jsonl, row, message):
    with pytest.raises(InputError, match=rf"rows\.jsonl, line 2: .*{message}"):
        read_problems(jsonl(MBPP, row))
