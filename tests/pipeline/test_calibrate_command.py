import json

import pytest

import scg

SEPARATE = [(0.9, True)] * 200 + [(0.1, False)] * 200


@pytest.fixture
def calibrate(cli, tmp_path):
    def run(rows, *flags):
        table = "score,correct\n" + "".join(f"{score},{right}\n" for score, right in rows)
        (tmp_path / "table.csv").write_text(table)
        return cli("calibrate", "table.csv", *flags)

    return run


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_a_certificate_is_the_librarys_and_is_saved(calibrate, tmp_path):
    status, stdout, _ = calibrate(SEPARATE, "--json", "--out", "out", "--max-risk", 0.1)
    summary = strict(stdout)
    certificate = scg.calibrate(*zip(*SEPARATE, strict=True), max_risk=0.1)
    assert (status, summary["base_risk"], summary["auroc"]) == (0, 0.5, 1)
    assert summary["threshold"] == certificate.threshold == 0.9
    assert summary["risk_bound"] == certificate.risk_bound <= 0.1
    assert strict((tmp_path / "out/summary.json").read_text()) == summary
    assert strict((tmp_path / "out/gate.json").read_text())["certificate"]["threshold"] == 0.9


def test_it_speaks_plainly(calibrate):
    stdout = calibrate(SEPARATE).stdout
    assert "50.0% of 400 rows are wrong" in stdout
    assert "score is at least 0.9" in stdout and "answers 50.0%" in stdout


@pytest.mark.parametrize("rows", [[(0.5, True)], [(0.5, False)] * 50, [(1, True), (1, False)] * 99])
def test_not_certified_is_status_1_with_nulls(calibrate, rows):
    status, stdout, _ = calibrate(rows, "--json")
    summary = strict(stdout)
    assert (status, summary["certified"]) == (1, False)
    assert summary["threshold"] is None and summary["risk_bound"] is None
    assert "Not certified." in calibrate(rows).stdout


def test_ties_stay_together_and_a_wrong_top_score_does_not_end_the_search(calibrate):
    rows = [(1.0, False)] + [(0.9, True)] * 150 + [(0.5, True)] * 140 + [(0.5, False)] * 10
    rows += [(0.2, True)] * 20 + [(0.2, False)] * 200
    certificate = strict(calibrate(rows, "--json").stdout)["certificate"]
    assert (certificate["threshold"], certificate["answered"]) == (0.5, 301)


def test_the_papers_preset(calibrate):
    certificate = strict(calibrate(SEPARATE, "--json", "--preset", "paper").stdout)["certificate"]
    assert (certificate["method"], certificate["max_risk"]) == ("paper", 0.3)


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        ([(0.5, True), ("nan", True)], [], ["table.csv", "line 3", "score"]),
        ([(0.5, "perhaps")], [], ["table.csv", "line 2", "perhaps"]),
        ([], [], ["table.csv"]),
        (SEPARATE, ["--max-risk", 20], ["risk"]),
        (SEPARATE, ["--confidence", 1], ["confidence"]),
        (SEPARATE, ["--seed", -1], ["seed"]),
    ],
)
def test_bad_input(calibrate, rows, flags, words):
    status, stdout, stderr = calibrate(rows, *flags)
    assert (status, stdout) == (2, "")
    assert all(word in stderr for word in words) and "Traceback" not in stderr
