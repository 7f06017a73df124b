"""`scg report` on whatever a folder of results may hold."""

import csv
import html
import json
import re
import shutil

import pytest

from scg.reporting import charts, findings, tables
from scg.scores.recipe import NO_CODE


def words(folder):
    """The page's own text, without its data."""
    page = re.sub(r"<(script|style).*?</\1>", "", (folder / "report.html").read_text(), flags=re.S)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def test_the_page_is_rebuilt_as_it_was_written(cli, reported, tmp_path):
    folder = shutil.copytree(reported, tmp_path / "moved")
    (folder / "report.html").unlink()
    assert cli("report", folder).status == 0
    assert (folder / "report.html").read_bytes() == (reported / "report.html").read_bytes()
    said = words(folder)
    assert "With 55% confidence, at most 80% of the gate's answers are wrong." in said
    assert "75% of 4 answers are wrong" in said
    assert "Left out: 1 of the 5 problems (20%): 1 skipped. " in said
    assert "right = shown to reach a pass rate of 50% on the labelling tests" in said
    assert "1 pass their problem's own tests, and fail a fuzzed one" in said
    assert "Not drawn: 1 answer without code" in said


def test_a_folder_without_details_says_what_it_lacks(cli, stored):
    folder = stored("run-without-details")
    assert cli("report", folder).status == 0
    assert "lacks prompts, code, suite health" in words(folder)
    assert "Risk against share answered" in words(folder)


def test_a_stored_experiment_is_still_read(cli, stored):
    folder = stored("experiment-format-1")
    assert cli("report", folder).status == 0
    for part in ("Held-out risk by method", "By max_risk", "estimated pass rate", "saves no gate"):
        assert part in words(folder)
    assert "lacks" not in words(folder)


def test_files_of_another_run_are_not_mixed_in(cli, stored):
    folder = stored("experiment-format-1")
    shutil.copytree(stored("run-without-details"), folder, dirs_exist_ok=True)
    cli("report", folder)
    assert "experiment.json is from another run" in words(folder)
    assert "heuristic" not in words(folder)
    assert "def f(n)" not in (folder / "report.html").read_text()


def test_problems_that_were_not_fuzzed_are_a_condition(cli, stored):
    path = stored("run-without-details") / "summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"not_fuzzed": ["add/1"]}))
    cli("report", path.parent)
    assert "1 problem could not be fuzzed" in words(path.parent)


def test_coverage_that_was_not_measured_is_not_shown_as_a_figure(cli, stored):
    path = stored("experiment-format-1") / "details.json"
    path.write_text(re.sub(r'(?<="branch_coverage": )[\d.]+', "null", path.read_text()))
    cli("report", path.parent)
    assert "not measured of a reference's branches" in words(path.parent)


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        (range(60), "at most 20% of the gate's answers"),
        ([7] * 60, "cannot certify a risk of 20%"),
        ([1.7e308 * (-1) ** (i < 20) for i in range(60)], "That keeps 40"),
        ([5e-324 * i for i in range(60)], "at most 20%"),
        ([1 + 2.3e-16 * i for i in range(60)], "at most 20%"),
        ([NO_CODE] * 60, "cannot certify"),
        ([3], "100% of 1 answer"),
    ],
)
def test_a_calibrated_table_with_any_scores(cli, stored, tmp_path, scores, said):
    folder = stored("experiment-format-1")
    rows = "".join(f"{score!r},{i >= 20}\n" for i, score in enumerate(scores))
    (tmp_path / "t.csv").write_text(f"score,correct\n{rows}")
    ended = cli("calibrate", "t.csv", "--out", folder)
    assert ended.status in (0, 1), ended.stderr
    assert said in words(folder)
    assert not re.search(r'"-?(nan|inf)|add/1', (folder / "report.html").read_text())


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("summary.json", None, "has no summary.json"),
        ("summary.json", '{"problems": 3}', "nothing to report"),
        ("summary.json", '{"format": 2}', "format 2"),
        ("details.json", '{"format": 2, "source": []}', "format 2"),
        ("experiment.json", '{"format": 2}', "format 2"),
        ("results.jsonl", None, "Cannot read"),
        ("results.jsonl", "", "does not have the 12 samples"),
        ("results.jsonl", '{"task_id": "a", "sta', "line 1"),
    ],
)
def test_a_folder_that_cannot_be_reported(cli, stored, name, text, said):
    folder = stored("experiment-format-1")
    (folder / name).unlink()
    if text is not None:
        (folder / name).write_text(text)
    ended = cli("report", folder)
    assert ended.status == 2
    assert said in ended.stderr


def test_no_cell_of_the_spreadsheet_is_a_formula(reported, hostile):
    with (reported / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        first = next(csv.DictReader(file))
    assert (first["task_id"], first["score"]) == (f"'=1+1 {hostile}", "-2.0")
    assert first["prompt"].startswith("'@SUM")
    assert first["code"].startswith("'+1\n")
    cells = ["-1+2", " =1", "\t1", "\r1", "\n=1", "\uff1d1"]
    text = tables.as_csv([[*cells, "a=1", "\0=1"]])
    assert next(csv.reader([text])) == [*(f"'{cell}" for cell in cells), "a=1", "\ufffd=1"]


def test_latex_takes_names_as_text():
    name = "[a_b] & \\input{x} 5% #$^~<\n"
    text = tables.as_latex(tables.Table("T_1", ["file", "risk"], [[name, "1 ± 2"]]))
    assert r"\caption{T\_1.}" in text
    assert (
        r"{[}a\_b{]} \& \textbackslash{}input\{x\} 5\% \#\$\textasciicircum{}\textasciitilde{}"
        r"\textless{}  & 1 $\pm$ 2 \\"
    ) in text


def test_no_bar_lies_across_the_threshold():
    scores = [i / 100 for i in range(100)]
    chart = charts.histogram(scores, [score >= 0.37 for score in scores], 0.37)
    assert all((right == 0) == (low < 0.37) != (wrong == 0) for low, _, right, wrong in chart.bins)
    assert sum(right + wrong for *_, right, wrong in chart.bins) == 100


def test_a_few_wrong_answers_are_never_shown_as_none():
    assert [findings.percent(s) for s in (0, 0.0001, 0.9999, 1)] == [
        "0%",
        "<0.1%",
        ">99.9%",
        "100%",
    ]


def test_problems_left_out_are_split_by_cause():
    said = findings.why_left_out(11, skipped=3, uncalibrated=1)
    assert said == "3 skipped, 7 without a sample, 1 judged but not calibrated on"
