"""Properties of the readers: any file gives a result or an InputError, however it was saved."""

import gzip
import io
import json
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scg.errors import InputError
from scg.files.json_reader import JsonReader, TornLine

pytestmark = pytest.mark.slow

TARGET = runpy.run_path(str(Path(__file__).parents[1] / "fuzz" / "readers.py"))
read, replaced, SEEDS, FIELDS = (TARGET[name] for name in ("read", "replaced", "SEEDS", "FIELDS"))
quick = settings(max_examples=100, derandomize=True, database=None, deadline=None)

texts = st.text(st.characters(codec="utf-8") | st.sampled_from('\\"[]{},\n'), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
records = st.lists(st.dictionaries(texts, values, max_size=3), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def records_in(text):
    return list(JsonReader("f", io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")).records())


def assert_read_or_refused(kind, data, folder):
    try:
        assert read(kind, data, folder) is not None
    except InputError as error:
        assert str(folder) in str(error)


@quick
@given(st.sampled_from(FIELDS), st.binary(max_size=6), st.integers(0, 400), st.integers(0, 3))
def test_any_damage(folder, field, junk, at, lost):
    kind, row, *_ = field
    whole = json.dumps(row).encode()
    for data in (junk, whole[:at] + junk + whole[at + lost :], gzip.compress(whole)[:at] + junk):
        for reader in (kind, "table", "python"):
            assert_read_or_refused(reader, data, folder)


@quick
@given(st.sampled_from(FIELDS), values)
def test_any_value_in_any_field(folder, field, value):
    kind, row, path, _ = field
    assert_read_or_refused(kind, json.dumps(replaced(row, path, value)).encode(), folder)


@pytest.mark.parametrize(
    "odd",
    [
        "9" * 5000,
        f'"{"1+" * 400}1"',
        f'"assert f(0x{"f" * 5000}) == 1"',
        '"\\ud800"',
        '"((-(((((((?"',
    ],
    ids=["long integer", "deep sum", "long literal", "half a character", "open cast"],
)
def test_values_that_once_raised_something_else(folder, odd):
    for kind, row, path, _ in FIELDS:
        text = json.dumps(replaced(row, path, "@")).replace('"@"', odd)
        assert_read_or_refused(kind, text.encode(), folder)


@quick
@given(
    kind=st.sampled_from(["problems", "samples", "table"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"]),
    newline=st.sampled_from(["\n", "\r\n", "\r", "\n \n"]),
    spelling=st.sampled_from([str, str.upper, lambda key: key.replace("_", " ").title()]),
    indent=st.sampled_from([None, 2]),
    as_array=st.booleans(),
    packed=st.booleans(),
)
def test_saving_again_changes_nothing(
    folder, kind, encoding, newline, spelling, indent, as_array, packed
):
    rows = [row | {"note": "é😀"} for row in SEEDS[kind][:4]]
    clean = read(kind, "\n".join(map(json.dumps, rows)).encode(), folder)
    rows = [{spelling(key): value for key, value in row.items()} for row in rows]
    parts = [
        json.dumps(x, indent=indent, ensure_ascii=False) for x in ([rows] if as_array else rows)
    ]
    data = "\n".join(parts).replace("\n", newline).encode(encoding)
    assert read(kind, gzip.compress(data) if packed else data, folder) == clean


@quick
@given(records, st.integers(1, 9), st.booleans(), st.booleans())
def test_where_the_pieces_end_changes_nothing(rows, size, as_array, escaped):
    parts = [rows] if as_array else rows
    text = "\n".join(json.dumps(part, ensure_ascii=escaped) for part in parts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("scg.files.json_reader._PIECE", size)
        found = records_in(text)
    assert json.dumps([value for _, value in found]) == json.dumps(rows)
    assert [where for where, _ in found] == [where for where, _ in records_in(text)]


@settings(quick, max_examples=40)
@given(records)
def test_a_last_line_cut_anywhere_is_torn(rows):
    last = json.dumps(rows[-1])
    for end in range(1, len(last)):
        with pytest.raises(TornLine, match="line 2"):
            records_in("{}\n" + last[:end])
        with pytest.raises(InputError) as refusal:
            records_in(last[:end] + "\n{}\n{}")
        assert not isinstance(refusal.value, TornLine)
