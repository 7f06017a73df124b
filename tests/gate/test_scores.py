import pytest

import scg
from scg.prompts.tasks import parse_task
from scg.records import Candidate
from scg.scores import recipe
from scg.scores.behaviour import Behaviour, observe

STUB = '''def f(xs: list[int]) -> int:
    """The largest.
    >>> f([1, 3])
    3
    >>> f([5, 2])
    5
    """
'''
RIGHT, ALSO_RIGHT = "def f(xs): return max(xs)", "def f(xs): return sorted(xs)[-1]"
LAST, CRASH = "def f(xs): return xs[-1]", "def f(xs): raise ValueError"


@pytest.mark.parametrize(
    ("code", "rate"), [(RIGHT, 1.0), (LAST, 0.5), (CRASH, 0.0), ("def f(", 0.0)]
)
def test_examples_is_the_pass_rate_on_the_prompts_examples(runner, code, rate):
    assert observe(parse_task(STUB), [code], (), runner).examples == rate


@pytest.mark.parametrize(
    ("claim", "right", "wrong"),
    [
        ("assert set(f(3)) == set((1, 2))", "[2, 1]", "[1, 3]"),
        ("assert math.isclose(f(1), 3.14, rel_tol=0.01)", "3.1416", "3.2"),
        ("assert not f(1)", "None", "'yes'"),
        ("assert f(1)", "'yes'", "0"),
    ],
)
def test_an_example_is_compared_as_the_prompt_compares_it(runner, claim, right, wrong):
    task = parse_task(f"Write a function.\n{claim}")
    codes = [f"def f(n): return {result}" for result in (right, wrong)]
    assert [observe(task, [code], (), runner).examples for code in codes] == [1.0, 0.0]


def test_agreement_is_the_share_of_equal_results(runner):
    def agreement(*codes):
        return observe(parse_task(STUB), codes, (), runner).agreement

    assert agreement(RIGHT, ALSO_RIGHT, RIGHT) == 1.0
    assert agreement(RIGHT, ALSO_RIGHT, None) == 0.5
    assert 0.2 < agreement(RIGHT, LAST) < 0.9
    assert agreement(CRASH, CRASH, CRASH + " # too") == 0.0


def test_failures_that_all_samples_share_count_only_if_they_are_few(runner):
    def agreement(body, version=2):
        codes = [f"def f(xs): return {body}"] * 2
        return observe(parse_task(STUB), codes, (), runner, version).agreement

    picky = "max(xs) if xs[0] % 2 else 1 / 0"
    assert agreement(picky, version=1) < 0.9 and agreement(picky) == 1
    assert 0.9 <= agreement("max(xs) if xs != [3] else 1 / 0") < 1
    assert agreement("max(xs) if xs != [1, 3] and xs[0] % 2 else 1 / 0") < 1  # an example is valid
    assert (agreement("3", version=1), agreement("3")) == (1, 0.5)


def test_an_empty_argument_counts_where_it_sets_the_samples_apart(runner):
    codes = [RIGHT, "def f(xs): return max(xs, default=0)"]
    assert 0.9 < observe(parse_task(STUB), codes, (), runner).agreement < 1
    promised = parse_task(STUB.replace("largest", "largest of a non-empty list"))
    assert observe(promised, codes, (), runner).agreement == 1


def test_functions_that_work_in_place_agree_by_their_arguments(runner):
    task = parse_task('def f(xs: list[int]) -> None:\n    """Sort in place."""\n')
    codes = ["def f(xs): xs.sort()", "def f(xs): xs.reverse()"]
    assert observe(task, codes, (), runner).agreement < 0.8


def test_inputs_come_from_annotations_in_the_code_or_else_from_proposals(runner):
    task = parse_task("Write a function that finds the largest number.")
    typed, other = "def top(xs: list[int]): return max(xs + [0])", "def g(a): return max([0, *a])"
    assert observe(task, [typed, other], (), runner).agreement == 1.0
    assert observe(task, [RIGHT, ALSO_RIGHT], (), runner).agreement is None
    assert observe(task, [RIGHT, ALSO_RIGHT], ("f([1, 2])", "f([7])"), runner).agreement == 1.0


def test_auto_is_a_fixed_weighted_mean():
    auto = recipe.Recipe(name="auto", parts=("examples", "agreement", "norm", "verbal"), samples=2)
    served = Candidate(task_id="t", code="", logprobs=(0.0,), verbal=0.8)
    task = parse_task(STUB)
    full = recipe.value(auto, task, [served], Behaviour(examples=0.5, agreement=0.25))
    assert full == pytest.approx((2 * 0.5 + 0.25 + 0.5 * 1 + 0.25 * 0.8) / 3.75)
    bare = recipe.value(auto, task, [served], Behaviour())
    assert bare == pytest.approx((2 * 0.5 + 0.5 + 0.5 * 1 + 0.25 * 0.8) / 3.75)


@pytest.mark.slow
@pytest.mark.parametrize("score", ["auto", "examples", "agreement", "verbal"])
def test_no_deployable_score_depends_on_what_the_prompt_does_not_show(write_jsonl, score):
    honest = {"canonical_solution": RIGHT, "test": "assert f([4, 9]) == 9"}
    other = {
        "canonical_solution": LAST,
        "test": "assert f([900, -70, 5]) == 5",
        "contract": "len(xs) % 2",
        "compare": "truthy",
        "generator": "def generator(rng): return ([rng.randrange(99)],)",
        "checker": "def checker(arguments, output, expected): return output == expected",
    }
    samples, runs = [], []
    for task, codes in (("a", [RIGHT, LAST, RIGHT]), ("b", [LAST, RIGHT, CRASH])):
        row = {"task_id": task, "logprobs": [-0.5], "verbal": 0.25 * len(set(codes))}
        samples += [row | {"solution": code} for code in codes]
    for hidden in (honest, other):
        rows = [
            {"task_id": t, "prompt": f"# {t}\n{STUB}", "entry_point": "f", **hidden} for t in "ab"
        ]
        paths = write_jsonl("p.jsonl", rows), write_jsonl("s.jsonl", samples)
        results = scg.run(paths[0], samples=paths[1], score=score, workers=1).results
        runs.append([(row.score, row.entailed) for row in results if row.sample == 0])
    assert [score for score, _ in runs[0]] == [score for score, _ in runs[1]]
    assert runs[0][0][0] != runs[0][1][0]
    assert [right for _, right in runs[0]] != [right for _, right in runs[1]]
