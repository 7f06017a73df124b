"""Parquet, shards and folders as the Hugging Face hub lays them out. The rows are our own."""

import json
import math

import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.datasets.tables import read_table
from scg.errors import InputError
from scg.values.encoding import decode

arrow = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")

CODE = "def f(x):\n    return x\n"
METHOD = "class Solution:\n    def f(self, x: int) -> int:\n        "
HUMANEVAL = {"task_id": "H/0", "prompt": "def f(x):\n", "canonical_solution": "    return x\n"}
HUMANEVAL |= {"test": "def check(candidate):\n    assert candidate(1) == 1\n", "entry_point": "f"}
MBPP = {"task_id": 2, "code": CODE, "test_list": ["assert f((1,)) == (1,)"]}
FULL = MBPP | {"text": "Same.", "test_setup_code": "", "challenge_test_list": []}
SANITIZED = MBPP | {"task_id": 3, "prompt": "Same.", "source_file": "a", "test_imports": []}
APPS = {"problem_id": 4, "question": "Echo.", "solutions": json.dumps(["print(input())"])}
APPS |= {"input_output": '{"inputs": ["1"], "outputs": ["1"]}', "starter_code": "", "url": ""}
MERCURY = {"id": "9", "slug_name": "same", "pretty_content": ["Same."], "prompt": METHOD}
MERCURY |= {"solutions": [{"solution": METHOD + "return x", "runtime": "1ms"}], "entry_point": "f"}
MERCURY |= {"test_cases": '[{"input": [1], "expected": 1}]', "meta_info": {"data": {"a": 1}}}
LOOP = "for inp, exp in zip(inputs, results):\n    assertion(f(*inp), exp, 0.001)\n"


@pytest.fixture
def save(tmp_path):
    def write(name, *rows):
        keys = dict.fromkeys(key for row in rows for key in row)
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        parquet.write_table(arrow.table({k: [row.get(k) for row in rows] for k in keys}), path)
        return path

    return write


def ids(path):
    return [problem.task_id for problem in read_problems(path).problems]


@pytest.mark.parametrize(
    "rows",
    [[HUMANEVAL], [FULL], [SANITIZED], [APPS], [MERCURY], [FULL, SANITIZED, APPS]],
    ids=["humaneval", "full", "sanitized", "apps", "mercury", "nulls"],
)
def test_parquet_gives_what_json_gives(save, jsonl, rows):
    found = read_problems(save("é x.parquet", *rows))
    assert found == read_problems(jsonl(*rows)) and len(found.problems) == len(rows)


def test_evalplus_keeps_its_inputs_and_tolerance_in_a_test_program(save):
    test = "inputs = [[(1,)], [{2: -inf}]]\nresults = []\n" + LOOP
    long = test.replace("results = [", "results = [" + "9" * 5000)
    (problem,) = read_problems(save("mbpp", SANITIZED | {"test": long})).problems
    assert list(map(decode, problem.extra_inputs)) == [((1,),), ({2: -math.inf},)]
    assert (problem.tests, problem.comparison.abs_tol) == (tuple(MBPP["test_list"]), 0.001)
    (problem,) = read_problems(save("humaneval", HUMANEVAL | {"test": test})).problems
    assert (problem.tests, problem.comparison.abs_tol) == ((test,), 0.001)
    unread = SANITIZED | {"task_id": 5, "test": "inputs = make()\n" + LOOP}
    assert "cannot be read" in read_problems(save("odd", SANITIZED, unread)).skipped["Mbpp/5"]


def test_a_snapshot_folder_and_its_shards(tmp_path, save):
    (tmp_path / "README.md").write_text("A data set.")
    (tmp_path / "loader.py").write_text("class Loader:\n    pass\n")
    save("data/test-00001-of-00002-ab12.parquet", FULL | {"task_id": 8})
    with pytest.raises(InputError, match="1 of 2 shards"):
        read_problems(tmp_path)
    save("data/test-00000-of-00002-cd34.parquet", FULL)
    (tmp_path / "test.jsonl").write_text(json.dumps(FULL))  # the same split again
    assert ids(tmp_path) == ["Mbpp/2", "Mbpp/8"]
    save("data/train-00000-of-00001.parquet", FULL)
    with pytest.raises(InputError, match=r"2 data sets or splits.*test-\*\.parquet.*train-00000"):
        read_problems(tmp_path)
    assert ids(tmp_path / "data/test-*.parquet") == ["Mbpp/2", "Mbpp/8"]
    with pytest.raises(InputError, match=r"train.*Mbpp/2 is already at .*test-00000"):
        read_problems(tmp_path / "data/*")


def test_samples_and_tables(save, jsonl):
    problems = read_problems(jsonl(HUMANEVAL))
    rows = [
        {"task_id": "H/0", "solution": CODE, "score": 0.5},
        {"task_id": "H/0", "completion": "    return 1\n", "logprobs": [-1.0]},
    ]
    assert read_samples(save("s", *rows), problems) == read_samples(jsonl(*rows), problems)
    with pytest.raises(InputError, match="row 1: `score` is nan"):
        read_samples(save("s", rows[0] | {"score": math.nan}), problems)
    right = {"Score": 0.5, "correct": True}
    assert read_table(save("t", right, right | {"correct": False}))[:2] == (
        [0.5] * 2,
        [True, False],
    )
    for score, message in ((None, "`score` is missing"), (math.nan, "the score is nan")):
        with pytest.raises(InputError, match=f"row 2: {message}"):
            read_table(save("t", right, right | {"Score": score}))


def test_damaged_parquet(save):
    whole = (path := save("p", FULL)).read_bytes()
    refused = 0
    for at in range(4, len(whole), 17):
        path.write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
        try:
            read_problems(path)
        except InputError:
            refused += 1
    assert refused
    parquet.write_table(arrow.table([[1], [2], [1]], ["score", "score", "correct"]), path)
    with pytest.raises(InputError, match="2 columns called 'score'"):
        read_table(path)
