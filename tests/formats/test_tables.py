import pytest

from scg.errors import InputError
from scg.formats import read_table


@pytest.mark.parametrize(
    "data",
    [
        b"score,correct\n0.5,true\n-1.25,false\n",
        b"Results, March\r\n\r\nCorrect;Name;SCORE\r\nyes;caf\xe9;0,5\r\n;;\r\nno;b;-1,25\r\n",
        "score\tcorrect\n0.5\tTRUE\n-1.25\tFALSE".encode("utf-16"),
        b'\xef\xbb\xbfscore, correct, note\n"0,5", pass, "a\nb"\n"-1,25", fail\n',
        b"score,correct\n5e-1,1.0\n-1.25,0\n",
        b'{"Score": 0.5, "correct": true}\n{"score": "-1.25", "correct": 0}\n',
        b'[\n{"score": 0.5, "correct": "yes"},\n{"score": -1.25, "correct": false}]',
    ],
)
def test_tables_as_people_save_them(tmp_path, data):
    (tmp_path / "table").write_bytes(data)
    assert read_table(tmp_path / "table") == ([0.5, -1.25], [True, False])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("score,correct\n", "has no rows"),
        ("0.5,true\n", "has no header"),
        ("score,correct\n1,1\nNaN,true\n", "line 3: the score is 'NaN'"),
        ("score,correct\n,true\n", "line 2: the score is empty"),
        ("score,correct\n1\n", "line 2: `correct` is empty"),
        ("score,correct\n1,0.5\n", "line 2: `correct` is '0.5'"),
        ("score,correct\n0,1,1\n", "line 2 has 3 cells"),
        ('score,correct\n"1,1\n', "not valid CSV"),
        ("score;correct\n0.5;1\n1,234;1\n", "line 3: the comma"),
        ('{"score": true, "correct": true}', "line 1: the score is True"),
        ('{"score": 1}', "line 1: `correct` is missing"),
    ],
)
def test_bad_tables(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read_table(tmp_path / "t.csv")


def test_a_folder(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
