"""The drawn tests are independent draws from one frozen distribution."""

import json
import statistics

import pytest
from msgspec.structs import replace

import scg
from scg.datasets.problems import read_problems
from scg.fuzzing.distribution import Distribution, balance, blocks, by_path
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.targets import target_of
from scg.values.rng import Rng

RUNS, DRAWS = 1500, 100


def dispersion(counts, chance):
    return statistics.variance(counts) / (DRAWS * chance * (1 - chance))


@pytest.mark.slow
def test_pass_counts_have_binomial_variance(fuzzed):
    made = fuzzed("def f(xs): return [x for x in xs if x > 3]", "f([1, 5, 3])", "f([9, 2])")
    tests = made.suite.tests
    passes = [3 not in xs for (xs,) in made.inputs]
    weights = balance(by_path([len(xs) for (xs,) in made.inputs]), tests.expected)
    chance = sum(w for w, ok in zip(weights, passes, strict=True) if ok) / sum(weights)
    frozen = Distribution(tests.inputs, weights)

    def count(seed, block):
        return sum(passes[i] for i in frozen.draw(seed, "t", block, DRAWS))

    labels, scores = ([count(s, block) for s in range(RUNS)] for block in ("labelling", "scoring"))
    assert 0.2 < chance < 0.9
    assert statistics.fmean(labels) == pytest.approx(DRAWS * chance, abs=0.5)
    assert dispersion(labels, chance) == pytest.approx(1, abs=0.12)  # 3.3 standard errors
    assert abs(statistics.correlation(labels, scores)) < 0.09

    # A stream in which each input is a child of the last, as a fuzzer's is, fails the same check.
    def stream(seed):
        rng, drawn = Rng(seed), frozen.draw(seed, "t", "stream", DRAWS)
        for i in range(1, DRAWS):
            drawn[i] = drawn[i - 1] if rng.chance(0.3) else drawn[i]
        return sum(passes[i] for i in drawn)

    assert dispersion([stream(seed) for seed in range(RUNS)], chance) > 1.5


def test_a_suites_blocks_vary_as_binomial_counts_do(fuzzed):

    settings = FuzzSettings(tests=6000)
    made = fuzzed("def f(a, b): return a > b", "f(1, 50)", "f(90, -2)", settings=settings)
    drawn = made.verdict("def f(a, b): return True").drawn
    counts = [sum(drawn[start : start + 10]) for start in range(0, len(drawn), 10)]
    assert statistics.variance(counts) == pytest.approx(10 * 0.5 * 0.5, rel=0.2)


def test_a_test_does_not_depend_on_how_many_are_drawn():
    frozen = Distribution([b"1", b"2", b"3"], [1, 2, 3])
    assert frozen.draw(0, "t", "b", 50) == frozen.draw(0, "t", "b", 300)[:50]
    assert frozen.draw(0, "t", "b", 50) != frozen.draw(0, "u", "b", 50)


def test_block_sizes():
    assert blocks(600) == (20, 300, 280)
    assert all(sum(blocks(n)) == n and min(blocks(n)) > 0 for n in range(3, 700))


PROBLEMS = [
    {
        "task_id": name,
        "prompt": "Write f.",
        "entry_point": "f",
        "canonical_solution": code,
        "test": test,
    }
    for name, code, test in [
        ("sets", "def f(a, b): return sorted(a - b)", "f({'x', 'yy', 'z'}, {'z'})"),
        ("dicts", "def f(d): return max(d, key=d.get)", "f({'a': 1.5, 'b': 2.0})"),
        ("broken", "def f(n): return n", "assert f(1) == 2"),
    ]
]


@pytest.mark.slow
def test_one_seed_gives_one_suite_with_any_number_of_workers(write_jsonl, tmp_path, monkeypatch):
    path, written = write_jsonl("p.jsonl", PROBLEMS), []
    for number, (workers, seed) in enumerate([(1, 5), (2, 5), (1, 6)]):
        monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path / f"cache{number}"))
        summary = scg.fuzz(path, out=tmp_path / "out", workers=workers, seed=seed).summary
        written.append((tmp_path / "out" / "suites.jsonl").read_text())
    assert written[0] == written[1] != written[2]
    assert "fails the problem's own tests at f(1)" in summary.skipped["broken"]


def test_extra_inputs_never_seed_a_suite(write_jsonl, runner):

    plain = read_problems(write_jsonl("p.jsonl", PROBLEMS)).problems[1]
    extra = replace(plain, extra_inputs=(b'{"t":[{"d":["secret",123456.0]}]}',))
    a, b = (
        build_suite(target_of(p), target_of(p).own_tests(runner), FuzzSettings(), runner)
        for p in (plain, extra)
    )
    assert a == b


def test_the_rules_that_fuzz_writes_can_be_edited_and_given_back(write_jsonl, cli, tmp_path):
    row = PROBLEMS[2] | {"task_id": "t", "test": "f(1)\nf(5)\nf(9)"}
    path, rules = write_jsonl("p.jsonl", [row]), tmp_path / "out" / "rules.json"
    assert "rule  n: > 0" in cli("fuzz", path, "--out", "out", "--workers", 1).stdout
    assert json.loads(rules.read_text()) == {"t": ["n: > 0"]}
    rules.write_text('{"t": ["n: < 0"]}')
    assert cli("fuzz", path, "--out", "out", "--rules", rules, "--workers", 1).status == 0
    suite = json.loads((tmp_path / "out" / "suites.jsonl").read_text())
    assert all(data["t"][0] < 0 for data in suite["inputs"])
    assert rules.read_text() == '{"t": ["n: < 0"]}'
