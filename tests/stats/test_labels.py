"""The label's error rates, calculated exactly by walking the real code through every state."""

import itertools
from collections import defaultdict
from functools import partial

import numpy as np
import pytest
from scipy.stats import beta, binom

from scg import stats
from scg.errors import InputError


class Undecided(Exception):
    pass


def only(path):
    yield from path
    raise Undecided


def counts(path):
    return len(path), sum(path)


def paper_state(rate, choosing_error, n_max):
    """The counts in the first block or, once n is chosen, n and the counts in the second."""
    allowed = [
        int((binom.cdf(range(n), n, 1 - rate) <= choosing_error).sum()) - 1
        for n in range(n_max + 1)
    ]

    def state(path):
        failed = 0
        for used, passed in enumerate(path, 1):
            failed += not passed
            if failed <= allowed[used]:
                return used, counts(path[used:])
            if used == n_max or failed > allowed[n_max]:
                return n_max, counts(path[used:])
        return None, counts(path)

    return state


def chance_entailed(rule, pass_rate, state=counts):
    """Paths in one state are merged, and one of them is played to `rule` on behalf of all."""
    entailed = 0.0
    paths = {(): 1.0}
    while paths:
        example, mass = {}, defaultdict(float)
        for path, chance in paths.items():
            try:
                label = rule(only(path))
            except Undecided:
                for outcome, step in (True, pass_rate), (False, 1 - pass_rate):
                    longer = (*path, outcome)
                    mass[example.setdefault(state(longer), longer)] += chance * step
            else:
                assert (label.tests_used, label.passed) == counts(path)
                entailed += chance * label.entailed
        paths = mass
    return entailed


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "error", "max_tests"),
    [
        (0.95, 0.01, 300),
        (0.95, 0.01, 280),
        (0.95, 0.01, 90),
        (0.99, 0.01, 459),
        (0.99, 0.05, 700),
        (0.9, 0.001, 200),
        (0.65, 0.05, 100),
        (0.5, 0.25, 2),
        (0.1, 0.4, 30),
    ],
)
def test_borderline_code_is_entailed_within_the_label_error(rate, error, max_tests):
    rule = partial(stats.entails, min_pass_rate=rate, label_error=error, max_tests=max_tests)
    assert 0.7 * error < chance_entailed(rule, rate) <= error * (1 + 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "error", "max_tests"), [(0.95, 0.01, 300), (0.65, 0.05, 100)])
def test_the_papers_label_keeps_its_error_too(rate, error, max_tests):
    rule = partial(
        stats.entails, min_pass_rate=rate, label_error=error, max_tests=max_tests, method="paper"
    )
    assert (
        0.3 * error < chance_entailed(rule, rate, paper_state(rate, error, max_tests // 2)) <= error
    )


def test_the_papers_evaluation_label_keeps_its_error():
    rule = partial(
        stats.paper_label, min_pass_rate=0.65, label_error=0.05, n_max=40, choosing_error=0.01
    )
    assert 0.015 < chance_entailed(rule, 0.65, paper_state(0.65, 0.01, 40)) <= 0.05
    assert rule(itertools.repeat(True)) == stats.Label(True, 11 + 11, 11 + 11)


@pytest.mark.parametrize(
    ("method", "state"), [("default", counts), ("paper", paper_state(0.5, 0.2, 7))]
)
def test_merging_paths_gives_the_same_chance_as_playing_every_one(method, state):
    rule = partial(stats.entails, min_pass_rate=0.5, label_error=0.2, max_tests=14, method=method)
    assert chance_entailed(rule, 0.5, state) == pytest.approx(chance_entailed(rule, 0.5, tuple))


def test_stopping_and_labelling_on_the_same_tests_fails_the_same_calculation():
    def peeking(outcomes):
        passed = 0
        for used, outcome in enumerate(itertools.islice(outcomes, 40), 1):
            passed += outcome
            if stats.lower_bound(passed, used, 0.05) >= 0.65:
                return stats.Label(True, used, passed)
        return stats.Label(False, used, passed)

    assert chance_entailed(peeking, 0.65) > 0.1


def test_good_code_is_entailed_as_often_as_by_the_full_exact_test():
    assert chance_entailed(stats.entails, 0.99) >= binom.cdf(6, 300, 0.01) - 1e-4 > 0.96


@pytest.mark.parametrize(("rate", "error"), [(0.5, 0.2), (0.7, 0.1), (0.9, 0.7)])
def test_turning_a_pass_into_a_failure_never_helps(rate, error):
    entailed = {
        path
        for path in itertools.product([False, True], repeat=12)
        if stats.entails(path, min_pass_rate=rate, label_error=error, max_tests=12).entailed
    }
    assert len(entailed) > 1
    for path in entailed:
        assert all((*path[:i], True, *path[i + 1 :]) in entailed for i in range(12))


@pytest.mark.parametrize(("rate", "clean", "hopeless"), [(0.95, 108, 3), (0.65, 15, 7)])
def test_clear_cases_stop_early_and_read_nothing_more(rate, clean, hopeless):
    rule = partial(stats.entails, min_pass_rate=rate)
    assert rule(only([True] * clean)) == stats.Label(True, clean, clean)
    assert rule(only([False] * hopeless)) == stats.Label(False, hopeless, 0)


@pytest.mark.parametrize("method", ["default", "paper"])
def test_outcomes_that_run_out_are_not_entailed(method):
    assert stats.entails([True] * 95, method=method) == stats.Label(False, 95, 95)
    assert stats.entails([], method=method) == stats.Label(False, 0, 0)


def test_the_papers_label_comes_from_fresh_tests_within_the_budget():
    rule = partial(stats.entails, min_pass_rate=0.65, label_error=0.05, method="paper")
    assert not rule([True] * 7 + [False] + [True] * 300).entailed
    generator = np.random.default_rng(0)
    used = [rule(generator.random(200) < 0.8, max_tests=41).tests_used for _ in range(300)]
    assert max(used) == 40


@pytest.mark.parametrize(
    ("rate", "error", "needed"),
    [(0.99, 0.01, 459), (0.95, 0.01, 90), (0.65, 0.05, 7), (0.5, 0.125, 3), (0.3, 0.5, 1)],
)
@pytest.mark.parametrize(("method", "blocks"), [("default", 1), ("paper", 2)])
def test_the_tests_needed_are_enough_and_one_fewer_is_refused(rate, error, needed, method, blocks):
    rule = partial(
        stats.entails, itertools.repeat(True), min_pass_rate=rate, label_error=error, method=method
    )
    assert stats.tests_needed(rate, error) == needed
    assert rule(max_tests=blocks * needed).entailed
    with pytest.raises(InputError, match=rf"{blocks * needed} or more"):
        rule(max_tests=blocks * needed - 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_pass_rate": 1}, "min_pass_rate is 1"),
        ({"label_error": 0}, "label_error is 0"),
        ({"max_tests": 300.5}, "max_tests is 300.5"),
        ({"method": "sprt"}, "no method 'sprt'"),
        ({"outcomes": [True, "failed"]}, r"outcomes\[1\] is 'failed'"),
        ({"outcomes": None}, "iterable of bools"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        stats.entails(**{"outcomes": [True], **options})


def test_a_choosing_error_that_would_reject_faultless_code_is_refused():
    with pytest.raises(InputError, match="choosing_error"):
        stats.paper_label([], min_pass_rate=0.65, label_error=0.01, n_max=50, choosing_error=0.05)


def test_bounds_are_clopper_pearson():
    assert stats.lower_bound(17, 20, 0.05) == pytest.approx(beta.ppf(0.05, 17, 4))
    assert stats.upper_bound(3, 20, 0.05) == pytest.approx(beta.ppf(0.95, 4, 17))
    assert stats.lower_bound(0, 20, 0.05) == stats.lower_bound(0, 0, 0.05) == 0
    assert stats.upper_bound(20, 20, 0.05) == 1
    with pytest.raises(InputError, match="21 out of 20"):
        stats.lower_bound(21, 20, 0.05)
