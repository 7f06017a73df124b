from importlib.util import find_spec

import msgspec
import pytest

from scg.errors import EnvironmentFault
from scg.fuzzing import atheris_engine
from scg.fuzzing.pool import Job
from scg.fuzzing.suite import FuzzSettings, build_suite
from scg.inputs.constants import Constants
from scg.inputs.rules import parse_rule
from scg.inputs.signature import read_signature
from scg.records import Given, Problem, Task, Tests
from scg.targets import target_of
from scg.values.comparison import Comparison

needs_atheris = pytest.mark.skipif(not find_spec("atheris"), reason="needs the extra `atheris`")


def problem_of(reference, **fields):
    return Problem(
        task_id="t", task=Task(prompt=""), entry_point="f", references=(reference,), **fields
    )


def explore(runner, reference, *, roots=(), rules=(), seed=0, count=200, **fields):
    signature = read_signature(reference, "f", list(roots))
    given = Given(reference=reference, comparison=Comparison(), tests=Tests())
    job = Job(target_of(problem_of(reference, **fields)), given, FuzzSettings(seed=seed), runner)
    rules = [parse_rule(text, signature) for text in rules]
    constants = Constants([], [], [])
    pairs = atheris_engine.atheris_inputs(job, signature, constants, rules, list(roots), count)
    assert len(dict(pairs)) == len(pairs) <= count
    return [arguments for _, arguments in pairs]


@needs_atheris
def test_inputs_are_typed_keep_the_rules_and_follow_the_seed(runner):
    reference = "def f(xs: list[int], s: str):\n    return s * 2 if len(xs) > 2 else s\n"
    first, again, other = (
        explore(runner, reference, rules=["xs: sorted"], seed=seed) for seed in (0, 0, 1)
    )
    assert len(first) == 200
    assert all(xs == sorted(xs) and type(s) is str for xs, s in first)
    assert first == again != other


@needs_atheris
def test_coverage_finds_what_chance_would_not(runner):
    reference = "def f(n):\n    if n == 0x5CA1AB1E:\n        return 1\n    return 0\n"
    generator = (
        "import atheris\n@atheris.instrument_func\ndef TestOneInput(data):\n"
        "    f(atheris.FuzzedDataProvider(data).ConsumeUInt(4))\n"
        "atheris.Setup([], TestOneInput)\natheris.Fuzz()\n"
    )
    assert (0x5CA1AB1E,) in explore(runner, reference, generator=generator, count=2400)


@needs_atheris
def test_exceptions_exits_and_endless_loops_are_survived(runner):
    reference = (
        "def f(n):\n    while n % 50 == 0: pass\n    if n % 5 == 1: raise SystemExit\n"
        "    return 1 // (n % 5 - 2)\n"
    )
    generator = "def generator(rng): return rng.randrange(10**6)"
    inputs = explore(runner, reference, generator=generator, count=1000)
    assert len(inputs) > 200
    assert not any(n % 50 == 0 for (n,) in inputs)
    assert {n % 5 for (n,) in inputs} == set(range(5))


@pytest.mark.slow
@needs_atheris
@pytest.mark.parametrize("end", ["sum(itertools.repeat(0))", "os._exit(1)"])
def test_a_hang_in_c_or_a_crash_restarts_the_fuzzer(runner, end):
    reference = (
        "import itertools, os\ncalls = []\n"
        f"def f(n: int, s: str):\n    calls.append(n)\n    if len(calls) == 250: {end}\n"
    )
    quick = msgspec.structs.replace(runner, time_limit=0.15)
    assert len(explore(quick, reference, count=300)) == 300


@needs_atheris
def test_its_finds_become_a_suite_that_obeys_the_contract(runner):
    problem = problem_of(
        "def f(n):\n    return 'even' if n % 2 == 0 else 'odd'\n",
        tests=("assert f(30) == 'even'",),
        contract="assert n > 5",
    )
    given = target_of(problem).own_tests(runner)
    suite = build_suite(target_of(problem), given, FuzzSettings(engine="atheris"), runner)
    assert suite.health.branch_coverage == 1
    assert suite.health.distinct > 10
    assert all(msgspec.json.decode(data)["t"][0] > 5 for data in suite.tests.inputs)
    assert (
        suite.distribution
        != build_suite(target_of(problem), given, FuzzSettings(), runner).distribution
    )


def test_without_the_extra_the_install_command_is_named(runner, monkeypatch):
    monkeypatch.setattr(atheris_engine, "find_spec", lambda _: None)
    with pytest.raises(EnvironmentFault, match=r'pip install "selective-codegen\[atheris\]"'):
        explore(runner, "def f(n: int): return n")
