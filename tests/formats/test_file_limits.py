"""Past a limit comes a refusal that names it. The limits are lowered here, to keep this quick."""

import gzip
import io
import json
from itertools import islice
from pathlib import Path

import pytest

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.datasets.tables import read_table
from scg.errors import InputError
from scg.files import limits
from scg.files.json_reader import JsonReader
from scg.files.reading import read_records
from scg.values.encoding import decode

PROBLEM = {"task_id": "t", "prompt": "def f(x):\n", "canonical_solution": "    return x\n"}
SAMPLE = {"task_id": "t", "completion": "    return x\n"}
STATED = {name: each for name, each in vars(limits).items() if isinstance(each, limits.Limit)}


@pytest.fixture
def lower(monkeypatch):
    return lambda name, most: monkeypatch.setattr(limits, name, STATED[name]._replace(most=most))


def text_file(text):
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def test_the_manual_states_each_limit():
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text("utf-8")
    for name, limit in STATED.items():
        assert f"| {limit.most:,} |" in page, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start", "unit"),
    [
        ("BLANK", "", "\n"),
        ("RECORD", '{"a": "', 'x,\\"'),
        ("VALUES", '{"a": [', "[],"),
        ("NESTING", "", "["),
        ("DIGITS", '{"a": ', "99"),
        ("EMPTY_ARRAYS", "", "[]\n"),
    ],
)
def test_an_endless_file_is_refused_early(lower, name, start, unit):
    lower(name, 150 if name == "NESTING" else 9000)
    file = text_file(start + unit * 3_000_000)
    with pytest.raises(InputError, match=f"over the limit of .* {STATED[name].unit}"):
        list(JsonReader("f", file).records())
    assert file.read(1)


def test_an_array_is_read_an_item_at_a_time():
    file = text_file("[" + '{"a": 1},' * 1_000_000)
    assert [value for _, value in islice(JsonReader("f", file).records(), 2)] == [{"a": 1}] * 2
    assert len(file.read()) > 7_000_000


def test_nesting_counts_brackets_only_outside_strings(jsonl):
    deepest = json.loads("[" * 199 + '"\\"[[[[\\\\"' + "]" * 199)
    assert [row for _, row in read_records(jsonl({"a": deepest}))] == [{"a": deepest}]
    with pytest.raises(InputError, match="line 1 is over the limit of 200 levels"):
        list(read_records(jsonl({"a": [deepest]})))


def test_unpacked_size_counts_only_where_it_packs_unusually_well(tmp_path, lower):
    lower("UNPACKED", 1000)
    path = tmp_path / "f.gz"
    path.write_bytes(gzip.compress(json.dumps({"a": list(range(999))}).encode()))
    assert len(list(read_records(path))) == 1
    path.write_bytes(gzip.compress(b"{}\n" * 9999))
    with pytest.raises(InputError, match="1,000 bytes when unpacked"):
        list(read_records(path))


@pytest.mark.parametrize("name", ["UNPACKED", "RECORD", "VALUES"])
def test_parquet(tmp_path, lower, name):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    parquet.write_table(arrow.table({"a": [["x" * 100] * 2000] * 3}), tmp_path / "f")
    assert len(list(read_records(tmp_path / "f"))) == 3
    lower(name, 1000)
    with pytest.raises(InputError, match=f"f is over the limit of 1,000 {STATED[name].unit}"):
        list(read_records(tmp_path / "f"))


@pytest.mark.parametrize(
    "name", ["PROBLEMS", "TESTS", "SAMPLES", "SAMPLES_OF_TASK", "TABLE_ROWS", "FILES"]
)
def test_counts(tmp_path, jsonl, lower, name):
    rows = [PROBLEM | {"task_id": task, "base_input": [[1], [2], [3]]} for task in "tuv"]
    (tmp_path / "t.csv").write_text("score,correct\n1,1\n\n\n")
    for task in "tuv":
        (tmp_path / f"{task}.py").write_text('def f(x):\n    """Same."""\n')

    def read_all():
        read_samples(jsonl(*[SAMPLE] * 3, name="s"), read_problems(jsonl(*rows)))
        read_table(tmp_path / "t.csv")
        read_problems(tmp_path)

    lower(name, 3)
    read_all()
    lower(name, 2)
    with pytest.raises(InputError, match=f"over the limit of 2 {STATED[name].unit}"):
        read_all()


def test_a_long_row_of_a_table_and_a_large_source_file(tmp_path, lower):
    lower("TABLE_ROW", 50)
    lower("SOURCE", 50)
    (tmp_path / "t.py").write_text("score,correct\n1,1" + ',"\n"' * 50)
    with pytest.raises(InputError, match="50 characters in a CSV row"):
        read_table(tmp_path / "t.py")
    with pytest.raises(InputError, match="50 characters in a source"):
        read_problems(tmp_path / "t.py")


def test_integers_longer_than_python_prints(jsonl):
    digits = "9" * 9000
    row = {"question": "Say it.", "solutions": ["def f(x):\n    return x\n"]}
    script = row | {"id": 1, "input_output": f'{{"inputs": [[{digits}]], "outputs": ["1"]}}'}
    tests = f'{{"fn_name": "f", "inputs": [[1]], "outputs": [[{digits}]]}}'
    first, second = read_problems(jsonl(script, row | {"id": 2, "input_output": tests})).problems
    assert decode(first.cases.inputs[0]) == (digits + "\n",)
    assert hex(10**9000 - 1) in second.tests[0]
