"""Tables as R writes them, where the header has no cell for the rows' names."""

import json

import pytest

CLEAN = "score,correct\n" + "".join(f"0.{99 - n},{n < 70}\n" for n in range(80))


def written(header, row):
    rows = (row.format(n=n + 1, score=99 - n, correct=str(n < 70).upper()) for n in range(80))
    return "\n".join([header, *rows]) + "\n"


@pytest.fixture
def calibrate(cli, tmp_path):
    def run(text):
        (tmp_path / "t.txt").write_text(text)
        return cli("calibrate", tmp_path / "t.txt", "--max-risk", 0.2, "--json")

    return run


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ('"score" "correct"', '"{n}" 0.{score} {correct}'),
        ('"score" "correct"', '"{n}" 0,{score} {correct}'),
        ('"score" "correct"', "0.{score} {correct}"),
        ('"" "score" "correct"', '"{n}" 0.{score} {correct}'),
        ('"note" "score" "correct"', '"Mbpp/{n}" "a \\"b\\" c" 0.{score} {correct}'),
        ("score correct", "{n} 0.{score} {correct}"),
        ('"score"\t"correct"', '"{n}"\t0.{score}\t{correct}'),
        ('"score","correct"', '"{n}",0.{score},{correct}'),
        ("score,correct", "{n},0.{score},{correct}"),
        ('Table of score by correct\n"correct";"score"', '"{n}";{correct};0,{score}'),
    ],
)
def test_rs_tables_give_the_clean_tables_certificate(calibrate, header, row):
    ended = calibrate(written(header, row))
    assert ended.status == 0, ended.stderr
    assert json.loads(ended.stdout) == json.loads(calibrate(CLEAN).stdout)


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("score,correct", "0,{score},{correct}"),
        ("score,correct", "{n},{score},{correct}"),
        ("score,correct", "0.{score},1,0"),
        ("score correct", "0.{score} 1 {correct}"),
    ],
    ids=["decimal comma", "or a row's number", "last column", "or a row's name"],
)
def test_an_extra_cell_that_may_be_something_else_is_refused(calibrate, header, row):
    ended = calibrate(written(header, row))
    assert ended.status == 2 and "give it a heading" in " ".join(ended.stderr.split())


def test_a_row_without_its_name_is_not_shifted(calibrate):
    rows = "".join(f'"{n}" 0.5 1 1\n' for n in range(1500))
    ended = calibrate(f'"score" "correct" "other"\n{rows}0.5 1 1\n')
    assert ended.status == 2 and "line 1502 has 3 of 4 cells" in " ".join(ended.stderr.split())
