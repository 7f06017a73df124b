import pytest

from scg.datasets.tables import read_table
from scg.errors import InputError


@pytest.mark.parametrize(
    "data",
    [
        b"score,correct\n0.5,true\n-1.25,false\n",
        b"Results, March\r\n\r\nCorrect;Name;SCORE\r\nyes;caf\xe9;0,5\r\n;;\r\nno;b;-1,25\r\n",
        "score\tcorrect\n0.5\tTRUE\n-1.25\tFALSE".encode("utf-16"),
        b'\xef\xbb\xbfscore, correct, note\n"0,5", pass, "a\nb"\n"-1,25", fail\n',
        b"_score,score,correct,correct_\n9,0.5,1,x\n9,-1.25,0,x\n",
        b"task_id,score,correct\nMbpp/7,0.5,1\nAPPS/7,-1.25,0\n",
        b'code,score,correct\n"a\nb",0.5,1\n"c\nd",-1.25,0\n',
        b'score,correct,code\n0.5,1,"a\nb"\n-1.25,0,"c\nd"\n',
        b'"","score","correct"\n"1",0.5,TRUE\n"2",-1.25,FALSE\n',
        b"score,correct\n0.5,1,\n-1.25,0,\n",
        b"score,correct\n5e-1,1.0\n-1.25,0\n",
        b'{"Score": 0.5, "correct": true}\n{"score": "-1.25", "correct": 0}\n',
        b'[\n{"score": 0.5, "correct": "yes"},\n{"score": -1.25, "correct": false}]',
    ],
)
def test_tables_as_people_save_them(tmp_path, data):
    (tmp_path / "table").write_bytes(data)
    assert read_table(tmp_path / "table")[:2] == ([0.5, -1.25], [True, False])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("score,correct\n", "has no rows"),
        ("0.5,true\n", "has no header"),
        ("problem_id,score,correct\n7,1,1\n7,1,1\n", "line 3: the task '7' has an earlier row"),
        ("task_id,score,correct\nMbpp/7,1,1\n7,1,1\n", "has an earlier row"),
        ("task_id,score,correct\nMbpp/7,1,1\nMBPP/07,1,1\n", "has an earlier row"),
        ('score,correct,note\n1,1,"a\n2,0,b\n3,0,c"\n', "lines 2 to 4 look like rows"),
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
