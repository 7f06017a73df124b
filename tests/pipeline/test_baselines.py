"""Each method of an experiment, on simulated outcomes of code whose pass rate is known."""

import numpy as np
import pytest
from msgspec.structs import replace

from scg.errors import InputError
from scg.pipeline.baselines import Observed, Protocol, compare, estimates, plan_sweeps, sweep
from scg.pipeline.labelling import labeller_for, target_for
from scg.records import Verdict

CALIBRATED = ("small", "heuristic", "paper", "default")


def protocol(preset="paper", suite="fuzzed", max_risk=None, min_pass_rate=None, label_error=None):
    target = target_for(preset, max_risk, 0.9, label_error)
    labeller = labeller_for(target, 600, suite, min_pass_rate, False)
    return Protocol(labeller, labeller, splits=20, seed=0)


def verdict(drawn, given=b"\1"):
    return Verdict(
        status="wrong_answer" if 0 in drawn + given else "pass", drawn=drawn, given=given
    )


def by_block(labelling, evaluation, given=b"\1"):
    drawn = bytes([1] * 20 + [labelling] * 300 + [evaluation] * 280)
    return Observed(range(100), [verdict(drawn, given)] * 100, [False] * 100)


@pytest.fixture(scope="module")
def world():
    """Code with the score s passes every test with probability s, and else 30% of them."""
    random = np.random.default_rng(0)
    scores = random.random(1500)
    rates = np.where(random.random(1500) < scores, 1.0, 0.3)
    verdicts = [verdict(bytes(random.random(600) < rate)) for rate in rates]
    return Observed(scores, verdicts, [False] * 1500)


def test_the_methods_in_a_world_of_known_risk(world):
    found = compare(world, protocol())
    assert list(found) == ["none", "em", "manual", *CALIBRATED]
    assert (found["em"].risk, found["em"].answered, found["em"].silent) == (None, 0, 1)
    assert (found["none"].answered, found["manual"].answered) == pytest.approx((1, 0.5), abs=0.02)
    wrong = [world.verdicts[i].status != "pass" for i in np.argsort(-world.scores)]
    for name in ("none", "manual", *CALIBRATED):
        answered = wrong[: round(found[name].answered * len(wrong))]
        assert found[name].risk == pytest.approx(np.mean(answered), abs=0.02)
    assert all(found[name].risk < 0.3 for name in CALIBRATED)
    assert found["paper"].answered < min(found["heuristic"].answered, found["default"].answered)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_labels_read_their_block_and_risk_reads_the_other(preset):
    misled = compare(by_block(1, 0), protocol(preset))
    assert (misled["default"].risk, misled["default"].violations) == (1, 1)
    assert misled["paper"].risk == misled["none"].risk == 1
    modest = compare(by_block(0, 1), protocol(preset))
    assert all(modest[name].answered == 0 for name in CALIBRATED)
    assert (modest["none"].risk, modest["none"].failing) == (0, 1)


def test_every_method_has_the_presets_meaning_of_right():
    failing_its_own_test = by_block(1, 1, given=b"\0")
    lenient = compare(failing_its_own_test, protocol("paper"))
    assert all(lenient[name].risk == 0 for name in ("none", *CALIBRATED))
    strict = compare(failing_its_own_test, protocol("default", min_pass_rate=0.65))
    assert strict["none"].risk == 1
    assert all(strict[name].answered == 0 for name in CALIBRATED)


def test_em_labels_by_the_text_alone():
    found = compare(by_block(0, 0)._replace(exact=[True] * 100), protocol())
    assert (found["em"].risk, found["paper"].answered) == (1, 0)


def test_small_rejects_code_that_more_tests_would_show_to_be_right():
    slow_start = bytes([1] * 20 + [0] * 4 + [1, 1, 1, 0] * 7 + [1] * 548)
    found = compare(Observed(range(100), [verdict(slow_start)] * 100, [False] * 100), protocol())
    assert found["small"].answered == 0 < found["paper"].answered


def test_a_label_that_cannot_show_the_pass_rate_is_marked():
    found = compare(by_block(1, 1), protocol("default"))
    assert [name for name in found if found[name].unable] == ["small"]
    assert "takes 90 tests" in found["small"].unable
    assert found["small"].answered == 0 < found["paper"].answered


def test_a_sweep_varies_one_thing(world):
    few = Observed(*(column[:400] for column in world[:3]))
    asked = {"max-risk": [0.2, 0.3], "calibration": [20, 320], "tests": [10, 600]}
    asked |= {"confidence": [0.999, 0.9], "label_error": [0.5, 0.05]}
    found, base = sweep(few, plan_sweeps(asked, protocol(), 400)), compare(few, protocol())
    assert len(found) == 5
    for stricter, usual in found.values():
        assert usual.methods == base
        assert stricter.methods["default"].answered < base["default"].answered
        assert stricter.methods["none"].risks == base["none"].risks
    assert found["tests"][0].methods["default"].unable


def test_a_sweep_of_the_pass_rate_changes_what_is_right(world):
    planned = plan_sweeps({"min_pass_rate": [0.05, 0.9]}, protocol("default"), 200)
    [(low, high)] = sweep(Observed(*(c[:200] for c in world[:3])), planned).values()
    assert low.methods["none"].risk < 0.1 < 0.4 < high.methods["none"].risk


def test_usual_values_that_cannot_work_are_left_out():
    planned = plan_sweeps({"all": None}, protocol("default", "given"), 100)
    assert list(planned) == ["max_risk", "confidence", "calibration"]
    assert list(planned["calibration"]) == [25, 50, 80]


def test_a_sweep_includes_the_value_that_the_experiment_has():
    base = protocol("default")
    target = replace(base.labeller.target, max_risk=0.17, confidence=0.85, label_error=0.03)
    labeller = base.labeller._replace(target=target, min_pass_rate=0.6)
    planned = plan_sweeps({"all": None}, base._replace(labeller=labeller), 100)
    own = {"max_risk": 0.17, "confidence": 0.85, "label_error": 0.03, "min_pass_rate": 0.6}
    assert all(value in planned[name] for name, value in own.items())


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"risk": None}, "names no parameter"),
        ({"all": [1]}, "takes no values"),
        ({"max_risk": [30]}, "max_risk is 30.*0.2 for 20%"),
        ({"confidence": [90]}, "0.9 for 90%"),
        ({"label_error": [0]}, "label_error is 0.*0.01 for 1%"),
        ({"min_pass_rate": [0.999]}, "Use --tests"),
        ({"calibration": [81]}, "Give 80 or fewer"),
        ({"tests": [900]}, "Add --tests 900"),
        ({"tests": [50.5]}, "whole number"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused(asked, said):
    with pytest.raises(InputError, match=said):
        plan_sweeps(asked, protocol(), 100)


def test_the_error_of_an_estimate_is_against_tests_that_it_did_not_use():
    random = np.random.default_rng(1)
    verdicts = [verdict(bytes(random.random(600) < 0.5), b"\1\1\1\1") for _ in range(1000)]
    found = estimates(verdicts, protocol().labeller)
    between_blocks = (2 / np.pi * (0.25 / 300 + 0.25 / 280)) ** 0.5
    assert found.fuzzed.value == pytest.approx(between_blocks, rel=0.07)
    assert found.fuzzed_same_number.value == pytest.approx(0.197, abs=0.015)
    assert found.own.value == pytest.approx(0.5, abs=0.005)
    assert estimates([verdict(b"")], protocol().labeller) is None
