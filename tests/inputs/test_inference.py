import pytest

from scg.inputs.constants import harvest
from scg.inputs.inference import infer_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rules import enforce, parse_rule
from scg.inputs.signature import read_signature
from scg.values.rng import Rng


def inferred(examples, prompt=""):
    source = f"def f({', '.join('abc'[: len(examples[0])])}): pass"
    signature = read_signature(source, "f", examples)
    return signature, infer_rules(signature, examples, prompt)


def single(*values):
    return [(value,) for value in values]


FOUND = [
    ("a: > 0", single(1, 5, 9), ""),
    ("a[*]: >= 0", single([0, 4], [7]), ""),
    ("a: non-empty", single([1], [2, 3]), ""),
    ("a: sorted", single([1, 4, 9, 11], [2, 3, 8, 20, 21]), ""),
    ("a: sorted", single([1, 2, 3], [4, 5]), "a sorted list"),
    ("a: unique", single([3, 1], [2, 9, 4]), "a list of distinct numbers"),
    ("a: rectangular", single([[1, 2, 3], [4, 5, 6]], [[1], [2]]), ""),
    ("a: square", single([[1, 2], [4, 5]], [[1, 0, 2], [2, 2, 3], [4, 4, 1]]), ""),
    ("b: same length as a", [([1], [2]), ([3, 4], [5, 6])], ""),
    ("b: length of a", [([1], 1), ([3, 4], 2)], ""),
    ("b: < length of a", [([1, 5], 0), ([3, 4, 9], 2)], "the item at an index"),
    ("a: length == length of b - 1", [([1], [1, 2]), ([], [3]), ([4, 4], [1, 2, 3])], ""),
    ("a: <= b", [(1, 4), (3, 3), (2, 9)], ""),
    ('a: alphabet "GTac"', single("GTGTGTTGGT", "acacaccaca"), ""),
    ("a: balanced", single("(a)[b]", "{()}"), ""),
    ("a: single spaces", single("one two", "to be or not"), ""),
    ('a: pattern "[0-9]{2}:[0-9]{2}"', single("09:30", "23:05"), ""),
    ("a: > 1", single(5, 9), "Assume a > 1."),
    ("a: length >= 2", single([1, 2], [3, 4, 5]), "a list of length at least two"),
]


@pytest.mark.parametrize(("rule", "examples", "prompt"), FOUND, ids=[case[0] for case in FOUND])
def test_a_rule_is_inferred_and_then_kept_by_new_inputs(rule, examples, prompt):
    signature, texts = inferred(examples, prompt)
    assert rule in texts
    rules, rng = [parse_rule(text, signature) for text in texts], Rng(0)
    mutator = Mutator(signature, harvest([], ""), rng)
    before = repr(examples)
    raw = [mutator.mutate(rng.pick(examples)) for _ in range(300)]
    kept = [made for made in (enforce(rules, one, rng) for one in raw) if made is not None]
    target = parse_rule(rule, signature)
    assert len(kept) > 30
    assert all(map(target.holds, kept))
    assert not all(map(target.holds, raw))
    assert repr(examples) == before


@pytest.mark.parametrize(
    ("rule", "examples", "prompt"),
    [
        ("a: sorted", single([1, 2, 3, 4], [2, 4, 6, 8, 10], [5, 6]), ""),
        ("a: unique", single([3, 1], [2, 9, 4]), ""),
        ("a: > 0", single(1, 5, 9), "which may be negative"),
        ("a: > 0", single(4), ""),
        ("a: non-empty", single([1], [2, 3]), "an empty list gives 0"),
        ("a: > 1", single(5, 9), "Return True if a > 1."),
    ],
)
def test_what_may_be_chance_is_not_inferred(rule, examples, prompt):
    assert rule not in inferred(examples, prompt)[1]


@pytest.mark.parametrize(
    "prompt", ["00 <= a <= 23", "a is at least Zero and a <= 023", "\uff10 <= a <= \uff12\uff13"]
)
def test_a_stated_bound_becomes_a_rule_however_its_digits_are_written(prompt):
    signature, texts = inferred(single(7), prompt)
    rules = [parse_rule(text, signature) for text in texts]
    assert [all(rule.holds((n,)) for rule in rules) for n in (-1, 0, 23, 24)] == [0, 1, 1, 0]


@pytest.mark.parametrize(
    "annotation", ["Literal[{[]}]", repr("-" * 100_000 + "1")], ids=["unhashable", "deep"]
)
def test_an_annotation_that_cannot_be_read_states_no_type(annotation):
    assert read_signature(f"def f(a: {annotation}): pass", "f", []).slots == [[]]
