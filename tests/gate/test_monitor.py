"""The monitor and its log, from the library."""

import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import product
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import scg
from scg.gate.familiarity import familiarity, profile
from scg.gate.monitor import Monitor
from scg.scores.recipe import NO_CODE
from scg.stats import auroc

STORED = Path(__file__).parent / "stored"
OLD = scg.Gate.load(STORED / "gate-1.json")
GATE = scg.Gate(replace(OLD.file, scores=(NO_CODE,) * 20 + tuple(k / 80 for k in range(80))))


def decision(score, gate=GATE):
    return scg.Decision(
        code="secret code" if score is not None and gate.certificate.accepts(score) else None,
        score=score,
        threshold=gate.certificate.threshold,
        risk_bound=0.3,
        reason="scripted",
        certificate_id=gate.file.id,
    )


def feed(monitor, scores, start=0, gate=GATE):
    return [monitor.record(f"prompt {k}", decision(s, gate)) for k, s in enumerate(scores, start)]


def usual(count):
    rng = random.Random(0)
    return [None if rng.random() < 0.2 else rng.randrange(80) / 80 for _ in range(count)]


def query(path, text):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(text).fetchall()


def test_replies_without_code_rank_as_in_calibration():
    with Monitor(GATE, seed=0) as monitor:
        feed(monitor, usual(500))
        assert (monitor.alarms, monitor.tests["drift"].observations) == ((), 500)
        feed(monitor, [None] * 30, 500)
        assert monitor.alarms == ("drift",)


def test_a_gate_without_scores_is_watched_among_the_live_ones():
    with Monitor(OLD, seed=0) as monitor:
        feed(monitor, [0.9] * 100, gate=OLD)
        assert monitor.alarms == ()
        feed(monitor, [0.1] * 20, 100, OLD)
        assert monitor.alarms == ("drift",)


def prompts(words, count, seed):
    rng = random.Random(seed)
    return [f"{' '.join(rng.choices(words.split(), k=5))} {seed} {k}" for k in range(count)]


CODING = "sort the list of numbers and return a sum for each odd value in this string"
COOKING = "boil the pot of water and stir a spoon of salt into this soup"


def test_unfamiliar_prompts_warn_and_withhold_nothing_across_restarts(tmp_path):
    gate = scg.Gate(replace(GATE.file, prompts=profile(prompts(CODING, 100, 0), seed=0)))
    (tmp_path / "gate.json").write_bytes(msgspec.json.encode(gate.file))
    assert scg.Gate.load(tmp_path / "gate.json").file == gate.file
    asked = list(zip(prompts(CODING, 80, 1) + prompts(COOKING, 40, 2), usual(120), strict=True))
    with Monitor(gate, on_drift="abstain", seed=0) as unbroken:
        recorded = [unbroken.record(text, decision(score, gate)) for text, score in asked]
    assert (recorded[79].alarms, unbroken.alarms, unbroken.withholding) == ((), ("prompts",), False)
    assert [r.decision for r in recorded] == [decision(score, gate) for _, score in asked]
    for part in (asked[:85], asked[80:]):
        with Monitor(gate, tmp_path / "log", seed=0) as monitor:
            for text, score in part:
                monitor.record(text, decision(score, gate))
    assert monitor.tests == unbroken.tests


def test_calibration_prompts_are_no_more_familiar_than_later_ones():
    """They would be if they had a part in the shares, and a long run would take that for drift."""
    words = " ".join(map("".join, product("abcdefghijklmnop", repeat=3)))
    known = profile(prompts(words, 400, 0), seed=0)
    later = [familiarity(known.shares, text) for text in prompts(words, 200, 1)]
    assert auroc([*known.scores, *later], [True] * 200 + [False] * 200) == pytest.approx(
        0.5, abs=0.08
    )


def test_restarts_change_nothing(tmp_path):
    scores = usual(30)
    with Monitor(GATE, seed=1) as unbroken:
        feed(unbroken, scores)
    for start in range(0, 30, 6):
        with Monitor(GATE, tmp_path / "log", seed=1 + start) as monitor:
            feed(monitor, scores[start : start + 6], start)
    assert monitor.tests == unbroken.tests


def test_a_burst_of_one_prompt_counts_once():
    with Monitor(GATE, seed=0) as monitor:
        ids = [monitor.record("same  prompt" + "\n" * k, decision(1.0)).id for k in range(50)]
        assert [monitor.feedback(name, correct=False) for name in ids] == [True] + [False] * 49
        assert [test.observations for test in monitor.tests.values()] == [1, 1]
        assert monitor.alarms == ()


def test_scores_are_tested_in_order_of_arrival_not_of_completion():
    scores = usual(100)
    best_first = sorted(range(100), key=lambda k: -(scores[k] or 0))
    with Monitor(GATE, seed=0) as in_order, Monitor(GATE, seed=0) as naive:
        feed(in_order, scores)
        feed(naive, [scores[k] for k in best_first])
    with Monitor(GATE, seed=0) as monitor, ExitStack() as stack:
        places = [stack.enter_context(monitor.arrival()) for _ in scores]
        for k in best_first:
            monitor.record(f"prompt {k}", decision(scores[k]), arrival=places[k])
    assert monitor.tests == in_order.tests
    assert (monitor.alarms, naive.alarms) == ((), ("drift",))


def test_a_request_that_fails_or_dies_holds_up_no_other(tmp_path):
    (tmp_path / "live").mkdir()
    with Monitor(GATE, tmp_path / "live" / "log") as monitor:
        with monitor.arrival():
            feed(monitor, usual(5))
            assert monitor.tests["drift"].observations == 0
            shutil.copytree(tmp_path / "live", tmp_path / "crashed")
        assert monitor.tests["drift"].observations == 5
    with Monitor(GATE, tmp_path / "crashed" / "log") as restarted:
        assert restarted.tests == monitor.tests


def test_a_failed_write_counts_nothing(tmp_path):
    log, scores = tmp_path / "log", usual(10)
    with Monitor(GATE, seed=0) as unbroken, Monitor(GATE, log, seed=0) as monitor:
        feed(unbroken, scores)
        query(log, "CREATE TRIGGER t BEFORE UPDATE ON monitor BEGIN SELECT RAISE(FAIL, 'no'); END")
        with pytest.raises(scg.EnvironmentFault, match="Cannot write the decision log"):
            monitor.record("lost", decision(0.5))
        query(log, "DROP TRIGGER t")
        feed(monitor, scores)
    assert monitor.tests == unbroken.tests


def test_threads_share_a_monitor():
    with Monitor(GATE) as monitor, ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda start: feed(monitor, usual(20), start), range(0, 160, 20)))
        assert monitor.tests["drift"].observations == 160


def test_abstain_withholds_from_the_decision_that_raises_the_alarm():
    with Monitor(GATE, on_drift="abstain", seed=0) as monitor:
        recorded = feed(monitor, [1 + k for k in range(10)])
        assert [r.decision.code is None for r in recorded] == [bool(r.alarms) for r in recorded]
        assert (recorded[0].alarms, recorded[-1].alarms) == ((), ("drift",))
        assert "lapsed" in monitor.record("not asked", None).decision.reason
        assert monitor.tests["drift"].observations == 10
        with pytest.raises(scg.InputError, match="abstention"):
            monitor.feedback(recorded[-1].id, correct=True)


@pytest.mark.parametrize("log_text", [False, True])
def test_text_is_logged_only_when_asked_for(tmp_path, log_text):
    with Monitor(GATE, tmp_path / "log", log_text=log_text) as monitor:
        monitor.record("secret prompt \ud800", decision(1.0))
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert (b"secret prompt" in stored, b"secret code" in stored) == (log_text, log_text)
    assert (tmp_path / "log").stat().st_mode & 0o077 == 0


def test_logs_that_are_refused(tmp_path):
    log = tmp_path / "log"
    with Monitor(GATE, log, false_alarm=0.05), pytest.raises(scg.InputError, match="Another proc"):
        Monitor(GATE, log)
    with pytest.raises(scg.InputError, match=f"log of certificate {GATE.file.id}"):
        Monitor(OLD, log)
    with pytest.raises(scg.InputError, match=r"begun with --false-alarm 0\.05"):
        Monitor(GATE, log, false_alarm=0.01)
    with Monitor(GATE, log) as monitor:
        assert monitor.false_alarm == 0.05
    query(log, "PRAGMA user_version = 99")
    with pytest.raises(scg.InputError, match="has format 99"):
        Monitor(GATE, log)


def test_another_file_is_left_as_it_is(tmp_path):
    (tmp_path / "notes").write_text("not a database, and longer than a header" * 9)
    query(tmp_path / "other", "CREATE TABLE mine (x)")
    for path in (tmp_path / "notes", tmp_path / "other"):
        before = path.read_bytes()
        with pytest.raises(scg.InputError, match="decision log"):
            Monitor(GATE, path)
        assert path.read_bytes() == before


def test_misuse_is_refused():
    with Monitor(GATE) as monitor:
        with pytest.raises(scg.InputError, match="monitor of its own"):
            monitor.record("p", decision(1.0, OLD))
        with pytest.raises(scg.InputError, match="gate's decision"):
            monitor.record("p", None)
        with pytest.raises(scg.InputError, match="arrival once"):
            monitor.record("p", decision(1.0), arrival=1)
        with pytest.raises(scg.InputError, match="True or False"):
            monitor.feedback(monitor.record("p", decision(1.0)).id, correct="false")
    with pytest.raises(scg.InputError, match="false-alarm"):
        Monitor(GATE, false_alarm=1)


def test_a_log_of_format_1_goes_on_where_it_stopped(tmp_path):
    """It holds the first 10 of these scores, and the feedback that the first answer was wrong."""
    with closing(sqlite3.connect(tmp_path / "log")) as db:
        db.executescript((STORED / "decisions-1.sql").read_text())
    scores = [0.9, None, 0.3, 0.9, 0.7] * 4
    with Monitor(OLD, seed=0) as unbroken, Monitor(OLD, tmp_path / "log") as monitor:
        unbroken.feedback(feed(unbroken, scores, gate=OLD)[0].id, correct=False)
        feed(monitor, scores[:10], gate=OLD)  # known prompts, which count for nothing
        feed(monitor, scores[10:], 10, OLD)
    for name, test in monitor.tests.items():
        assert test.stakes == pytest.approx(unbroken.tests[name].stakes)
