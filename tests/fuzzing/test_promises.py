"""What a prompt promises is kept, and no verdict rests on chance."""

import math

import pytest

import scg
from scg.inputs.constraints import unread_promises, with_constraints
from scg.inputs.rules import parse_rule
from scg.inputs.signature import read_signature
from scg.prompts.tasks import parse_task

EDGES = [(3, [[0, 1], [1, 2]])]


@pytest.mark.parametrize(
    ("parameters", "text", "shown", "rules"),
    [
        (
            "a: list[int]",
            "The second largest of n numbers (2 <= n <= 100, 1 <= a_i <= 50).",
            [],
            {"a: length >= 2", "a: length <= 100", "a[*]: >= 1", "a[*]: <= 50"},
        ),
        (
            "s: str, k: int",
            r"Cut it, where $1 \le k \leq |s| \le 2 \cdot 10^{5}$.",
            [],
            {
                "k: >= 1",
                "k: <= length of s",
                "k: <= 200000",
                "s: length >= 1",
                "s: length <= 200000",
            },
        ),
        ("xs: list[int]", "Assume len(xs) >= 2.", [], {"xs: length >= 2"}),
        ("n: int", "n is between 3 and 10⁴.", [], {"n: >= 3", "n: <= 10000"}),
        ("n: int", "Return 0 if 3 <= n <= 9.", [], set()),
        ("n: int", "Constraints:\n-109 <= n <= 105", [], {"n: >= -1000000000", "n: <= 100000"}),
        ("n: int", "Constraints:\n-10^2 <= n <= 105", [], {"n: >= -100", "n: <= 105"}),
        ("n: int, k: int", "n is divisible by k.", [], {"n: divisible by k"}),
        ("n: int, k: int", "Assume k <= 2 * n - 1.", [], {"k: <= 2 * n - 1"}),
        ("n: int", "Assume 2 * n <= 10.", [], set()),
        (
            "a: list[int], b: list[int]",
            "Constraints:\nn == a.length\nb.length == 4 * n",
            [],
            {"b: length == 4 * length of a"},
        ),
        ("a: list[int]", "Constraints:\na.length == 3 * n", [], {"a: length divisible by 3"}),
        ("s: str", "s has an even length.", [], {"s: length divisible by 2"}),
        ("s: str", "Return the parts of s with even length.", [], set()),
        ("s: str, t: str", "t is an anagram of s.", [], {"t: a rearrangement of s"}),
        (
            "a: list[int], b: list[int]",
            "b is a permutation of a.",
            [([1, 2], [2, 1])],
            {"b: a rearrangement of a"},
        ),
        ("s: str, t: str", "Say if t is an anagram of s.", [], set()),
        ("a: list[int], p: int", "p is a prime number.", [], {"p: prime"}),
        ("p: int", "True if p is prime.", [], set()),
        ("p: list[int]", "p is a permutation.", [([2, 1, 3],)], {"p: permutation from 1"}),
        ("p: int", "Given a prime number p, return p + 1.", [], {"p: prime"}),
        ("xs: list[int]", "xs has at least two items.", [], {"xs: length >= 2"}),
        (
            "n: int, edges: list",
            "The edges form a tree.",
            EDGES,
            {"edges: tree from 0", "edges[*]: length == 2", "n: == length of edges + 1"},
        ),
        (
            "n: int, q: list",
            "q[i] = [l_i, r_i].\nConstraints:\nl_i <= r_i < n",
            EDGES,
            {"q[*]: [0] <= [1]", "q[*][0]: < n", "q[*][1]: < n"},
        ),
    ],
)
def test_promises_become_rules(parameters, text, shown, rules):
    source = f'def f({parameters}):\n    """{text}\n    """\n'
    signature = read_signature(source.partition("\n")[0] + " pass", "f", shown)
    stated, _ = with_constraints(parse_task(source), signature, shown, [])
    assert {rule.text for rule in stated if "unique" not in rule.text} == rules


def test_trees_are_made_and_each_rule_names_its_source(fuzzed):
    made = fuzzed(
        "def f(n, edges): return sum(n - 1 in edge for edge in edges)",
        "f(3, [[0, 1], [1, 2]])",
        "f(4, [[0, 3], [1, 3], [2, 1]])",
        prompt="The edges form a tree.\nConstraints:\n2 <= n <= 30\nedges.length == n - 1",
    )
    assert len(made.inputs) > 100
    for n, edges in made.inputs:
        reached = {0}
        for _ in range(n):
            reached |= {node for edge in edges if reached & {*edge[:2]} for node in edge[:2]}
        assert (reached, len(edges)) == (set(range(n)), n - 1)
    sources = made.suite.health.rule_sources
    assert sources["edges: tree from 0"] == "the prompt"
    assert sources["edges[*][*]: >= 0"] == "2 examples"


def test_rearrangements_and_primes_are_made(fuzzed):
    made = fuzzed(
        "def f(s, t, p): return sum(a != b for a, b in zip(s, t)) % p",
        "f('abc', 'bca', 5)",
        prompt="Each character occurs at most once in s.\nt is a permutation of s.\np is prime.",
    )
    assert len({(s, t) for s, t, _ in made.inputs if s != t}) > 50
    assert len({p for *_, p in made.inputs}) > 5
    for s, t, p in made.inputs:
        assert sorted(t) == sorted(set(s)) == sorted(s)
        assert p > 1
        assert all(p % d for d in range(2, math.isqrt(p) + 1))


def test_the_prime_rule_is_exact():
    rule = parse_rule("p: prime", read_signature("def f(p: int): pass", "f", []))
    primes = [n for n in range(2, 3000) if all(n % d for d in range(2, n))]
    assert [n for n in range(-9, 3000) if rule.holds((n,))] == primes
    assert rule.holds((2**61 - 1,))
    assert not rule.holds((151 * 751 * 28351,))  # a strong pseudoprime to 2, 3, 5 and 7


@pytest.mark.parametrize(
    "denial",
    [
        "xs is not sorted.",
        "xs is not necessarily sorted in ascending order.",
        "xs may not be in increasing order.",
        "The items of xs need not be distinct.",
        "Don't assume that xs is sorted, or that its items are distinct.",
    ],
)
def test_what_a_prompt_denies_is_no_rule(fuzzed, denial):
    made = fuzzed("def f(xs): return max(xs), len({*xs})", "f([1, 2, 4, 9])", prompt=denial)
    assert made.verdict("def f(xs): return xs[-1], len({*xs})").status == "wrong_answer"
    assert made.verdict("def f(xs): return max(xs), len(xs)").status == "wrong_answer"


@pytest.mark.parametrize(
    "reference",
    ["def f(n): return sum(map(int, str(n)))", "def f(n): return n and n % 10 + f(n // 10)"],
)
def test_the_drawn_tests_span_a_stated_range(fuzzed, reference):
    made = fuzzed(reference, "f(42)", prompt="Add up the digits of n (1 <= n <= 1000).")
    drawn = made.verdict("def f(n): return n // 10 + n % 10").drawn
    assert sum(drawn) < 0.8 * len(drawn)
    assert max(made.inputs) == (1000,)


def test_a_wrong_answer_near_a_far_limit_is_caught(fuzzed):
    made = fuzzed("def f(n): return n // 3", "f(42)", prompt="A third of n (0 <= n <= 10^9).")
    assert made.verdict("def f(n): return n % 10**6 // 3").status == "wrong_answer"


def test_a_stated_range_does_not_make_slow_code_wrong(fuzzed):
    made = fuzzed(
        "def f(n):\n    a, b = 0, 1\n    for _ in range(n): a, b = b, a + b\n    return a",
        "f(10)",
        prompt="The nth Fibonacci number (0 <= n <= 90).",
    )
    verdict = made.verdict("def f(n): return n if n < 2 else f(n - 1) + f(n - 2)")
    assert (verdict.status, verdict.slow) == ("pass", True)


def test_only_promises_that_no_rule_keeps_are_warned_of():
    single = "You may assume that each input has exactly one solution"
    assert unread_promises(f"Find the pair. {single}.") == [single]
    assert unread_promises("It is guaranteed that p is prime.") == []


def test_one_example_gives_no_sign_rule(fuzzed):
    made = fuzzed("def f(xs): return max(xs)", "assert f([1, 2, 4]) == 4")
    assert made.verdict("def f(xs): return max([0, *xs])").status == "wrong_answer"


def test_an_input_with_no_answer_is_not_a_test_where_one_is_promised(fuzzed):
    made = fuzzed(
        "def f(xs): return next((i for i, x in enumerate(xs) if x % 2), -1)",
        "f([2, 3])",
        prompt="Give the place of the first odd number. It is guaranteed that an answer exists.",
    )
    assert made.verdict("def f(xs): return [x % 2 for x in xs].index(1)").status == "pass"


@pytest.fixture
def judged(write_jsonl):
    """The summary, and the status of the reference's own code."""

    def judge(reference, test, suite="fuzzed", **keys):
        row = {"prompt": "Write f.", "entry_point": "f", "canonical_solution": reference}
        other = row | {"task_id": "other", "canonical_solution": "f = abs", "test": "f(-3)"}
        rows = [row | {"task_id": "t", "test": test} | keys, other]
        samples = [{"task_id": r["task_id"], "solution": r["canonical_solution"]} for r in rows]
        files = write_jsonl("p.jsonl", rows), write_jsonl("s.jsonl", samples)
        found = scg.evaluate(files[0], samples=files[1], suite=suite, tests=60, workers=1)
        return " ".join(found.summary.warnings.get("t", [])), found.results[0]

    return judge


SHUFFLE = "import random\ndef f(xs): return random.sample(xs, len(xs))"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reference", "test", "suite"),
    [
        ("import random\ndef f(n): return random.randint(0, n)", "assert f(3) <= 3", "fuzzed"),
        (SHUFFLE, "assert len(f([1, 2, 3])) == 3", "fuzzed"),
        (SHUFFLE, "f([1, 2, 3])", "given"),
        ("import os\ndef f(n): return n + os.urandom(1)[0] % 2", "f(3)", "given"),
    ],
)
def test_a_reference_that_rests_on_chance_gives_no_verdict(judged, reference, test, suite):
    _, result = judged(reference, test, suite)
    assert result.status == "skipped"
    assert "not deterministic" in result.reason


@pytest.mark.slow
def test_chance_is_no_bar_where_it_decides_nothing(judged):
    checker = "def checker(arguments, output, expected): return sorted(output) == sorted(expected)"
    warnings, result = judged(SHUFFLE, "f([1, 2, 3])", checker=checker)
    assert (result.status, result.total) == ("pass", 60)
    assert "from a set" not in warnings
    pivot = "import random\ndef f(xs): return sorted(random.sample(xs, len(xs)))"
    assert judged(pivot, "f([3, 1, 2])")[1].status == "pass"


def test_several_answers_and_tests_out_of_range_are_warned_of(judged):
    prompt = (
        "Give the index of the largest of xs (1 <= len(xs) <= 3). On a tie, return any of them."
    )
    reference, tests = "def f(xs): return xs.index(max(xs))", "f([1, 2])\nf([4])\nf([1, 2, 3, 4])"
    warnings, _ = judged(reference, tests, "given", prompt=prompt)
    assert "'return any of them'" in warnings
    assert "f([1, 2, 3, 4]) is outside the stated range `xs: length <= 3`" in warnings


def test_a_tie_that_the_prompt_does_not_break_is_no_test(fuzzed):
    calls = "f(['a', 'bcd', 'ef'])", "f(['wxyz', 'g'])"
    reference, other = (f"def f(ws): return max({ws}, key=len)" for ws in ("ws", "ws[::-1]"))
    assert fuzzed(reference, *calls, prompt="The longest.").verdict(other).status == "pass"
    assert fuzzed(reference, *calls, prompt="The first longest.").verdict(other).status != "pass"


@pytest.mark.parametrize(
    "promise", ["It is guaranteed that the sum is a square", "There is exactly one 0 in xs"]
)
def test_a_promise_that_no_rule_keeps_is_named(fuzzed, promise):
    made = fuzzed("def f(xs): return sum(xs)", "f([0, 4])", prompt=f"Constraints:\n{promise}")
    assert any(f"No rule keeps the promise {promise!r}" in w for w in made.suite.health.warnings)
