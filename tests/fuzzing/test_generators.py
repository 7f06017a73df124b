import json
import random
import textwrap

import pytest

from scg.errors import Unusable
from scg.fuzzing.generators import generated_inputs
from scg.fuzzing.pool import FuzzSettings, Job
from scg.fuzzing.provider import FuzzedDataProvider
from scg.records import Given, Problem, Task, Tests
from scg.targets import target_of
from scg.values.comparison import Comparison
from scg.values.encoding import encode
from scg.values.objects import KEYWORDS, Object

PAIR = "def f(xs, n):\n    return xs[:n]\n"
ONE = "def f(x):\n    return x\n"


@pytest.fixture
def generate(runner):
    def run(generator, reference=PAIR, seed=0, count=60):
        problem = Problem(
            task_id="t",
            task=Task(prompt=""),
            entry_point="f",
            references=(reference,),
            generator=textwrap.dedent(generator),
        )
        given = Given(reference=reference, comparison=Comparison(), tests=Tests())
        pairs = generated_inputs(
            Job(target_of(problem), given, FuzzSettings(seed=seed), runner), count
        )
        assert [data for data, _ in pairs] == list(dict.fromkeys(encode(a) for _, a in pairs))
        return [arguments for _, arguments in pairs]

    return run


FORMS = {
    "rng": "def generator(rng): return [7] * rng.randint(0, 5), rng.randint(10, 99)",
    "a list": "def make(r): return [[7] * r.randint(0, 5), r.randint(10, 99)]",
    "the random module": """
        import random
        def generator(): return [7], random.randint(10, 99)""",
    "bytes": "def generator(data): return [7], 10 + sum(data) % 90",
    "provider": "def generator(p): return [7], p.ConsumeIntInRange(10, 99)",
    "provider without an import": """
        def generator(raw): return [7], FuzzedDataProvider(raw).ConsumeIntInRange(10, 99)""",
    "harness": """
        import sys
        import atheris
        with atheris.instrument_imports():
            from solution import f

        @atheris.instrument_func
        def TestOneInput(data):
            if len(data) < 2:
                return -1
            fdp = atheris.FuzzedDataProvider(data)
            try:
                f(n=fdp.ConsumeIntInRange(10, 99), xs=[7])
            except:
                pass

        atheris.Setup(sys.argv, TestOneInput)
        atheris.Fuzz()""",
    "harness with a copy of the function": """
        import atheris, sys
        def f(xs, n): raise AssertionError
        def one(b):
            xs = [7]
            f(xs, atheris.FuzzedDataProvider(b).ConsumeIntInRange(10, 99))
            xs.append(8)
        def main(argv):
            atheris.Setup(argv, one)
            atheris.Fuzz()
        if __name__ == "__main__":
            main(sys.argv)""",
    "asks the reference": """
        def generator(rng):
            return f([7, 7, 8], rng.randint(0, 2)), rng.randint(10, 99)""",
}


@pytest.mark.parametrize("source", FORMS.values(), ids=FORMS)
def test_each_form_gives_its_inputs(generate, source):
    inputs = generate(source)
    assert len(inputs) > 15
    assert all(type(xs) is list and set(xs) <= {7} and 10 <= n <= 99 for xs, n in inputs)


@pytest.mark.parametrize("form", ["rng", "the random module", "harness"])
def test_each_input_depends_on_its_own_seed_alone(generate, form):
    few, many = generate(FORMS[form], count=20), generate(FORMS[form], count=260)
    assert few == many[: len(few)]
    assert few != generate(FORMS[form], count=20, seed=1)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("5", [(5,)]),
        ("(5,)", [(5,)]),
        ("[5]", [([5],)]),
        ("((5, 6),)", [((5, 6),)]),
        ("(5,) * rng.randint(1, 2)", [((5,),), ((5, 5),)]),
    ],
)
def test_a_lone_argument_may_come_bare(generate, value, expected):
    assert sorted(generate(f"def generator(rng): return {value}", ONE)) == expected


def test_a_recorded_call_keeps_keywords_and_objects(generate):
    reference = "class P:\n    def __init__(self): self.v = 1\ndef f(p, *, k): return k\n"
    inputs = generate("def TestOneInput(data): f(P(), k=2)", reference)
    assert inputs == [(Object("P", {"v": 1}), Object(KEYWORDS, {"k": 2}))]


def test_failures_and_hangs_on_some_seeds_are_passed_over(generate):
    source = """
        def generator(rng):
            n = rng.randrange(5)
            while n == 1: pass
            return 12 // n"""
    assert sorted(generate(source, ONE)) == [(3,), (4,), (6,)]


def test_an_installed_atheris_is_not_used(generate):
    source = "import atheris\ndef generator(rng): return hasattr(atheris, 'patch_code')"
    assert generate(source, ONE) == [(False,)]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def generator(rng:", "not valid Python"),
        ("x = 1", "defines no function"),
        ("def generator(rng): yield [], 1", "without `yield`"),
        ("1 / 0\ndef generator(rng): pass", "does not load.*ZeroDivisionError.*mend"),
        ("def generator(rng): return rng.nope()", "10 of 10 seeds.*AttributeError.*mend"),
        ("def generator(rng): return 1, 2, 3", r"not a tuple of arguments for f\(xs, n\)"),
        ("def TestOneInput(data): pass", "gave no input"),
        ("def generator(rng): return len, 1", "cannot be stored"),
        ("def generator(rng):\n  while 1: pass", "loop rounds"),
        ("def generator(rng): return open('/etc/passwd').read(), 1", "PermissionError|NotFound"),
    ],
)
def test_a_broken_generator_is_explained(generate, source, reason):
    with pytest.raises(Unusable, match=reason):
        generate(source, count=10)


def test_the_provider_has_the_methods_of_atheris_and_reads_numbers_alike():
    real = pytest.importorskip("atheris").FuzzedDataProvider
    assert {name for name in dir(real) if name[0] != "_"} <= set(dir(FuzzedDataProvider))
    rng = random.Random(0)
    for size in range(40):
        data = rng.randbytes(size)
        ours, theirs = (
            (
                p.ConsumeIntInRange(-5, 1000),
                p.ConsumeInt(1),
                p.ConsumeBool(),
                p.PickValueInList([1, 2, 3]),
                p.ConsumeIntListInRange(3, 0, 9),
                p.ConsumeBytes(2),
                p.remaining_bytes(),
            )
            for p in (FuzzedDataProvider(data), real(data))
        )
        assert ours == theirs


def test_a_suite_holds_only_generated_inputs_and_examples(cli, write_jsonl, tmp_path):
    row = {
        "task_id": "half",
        "prompt": "def half(n):\n",
        "canonical_solution": "    return n // 2\n",
        "test": "assert half(4) == 2",
        "generator": "def generator(rng): return 1000 + 2 * rng.randrange(50)",
    }
    ended = cli("fuzz", write_jsonl("p.jsonl", [row]), "--out", "out", "--workers", 1)
    assert ended.status == 0, ended.stderr
    suite = json.loads((tmp_path / "out" / "suites.jsonl").read_text())
    assert {data["t"][0] for data in suite["inputs"]} == {4, *range(1000, 1100, 2)}
