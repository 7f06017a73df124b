import math
import re
from collections import Counter, deque
from decimal import Decimal
from fractions import Fraction
from unittest.mock import ANY

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.objects import Object

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def same(got, expected, **rule):
    return Comparison(**rule).same(decode(encode(got)), decode(encode(expected)))


def near(value):
    """A strategy for values that differ from this one a little, or only in type."""
    if isinstance(value, list | tuple):
        items = st.tuples(*map(near, value))
        return items.map(type(value)) | items.map(list) | st.just(value[::-1])
    if isinstance(value, dict):
        return st.fixed_dictionaries({key: near(item) for key, item in value.items()})
    if isinstance(value, set | frozenset):
        return st.sampled_from([frozenset(value), list(value), value | {0}])
    if isinstance(value, int) and abs(value) < 1000:
        return st.sampled_from([value, float(value), bool(value), value + 1])
    return st.sampled_from([value, value, None])


@pytest.mark.slow
@settings(seeded, max_examples=200)
@given(st.data())
def test_it_is_pythons_equality_where_no_floats_are_close(plain_values, data):
    a = data.draw(plain_values(st.integers(-8, 8).map(lambda n: n / 4)))
    b = data.draw(near(a))
    assert same(a, b) == same(b, a) == (a == b)


@seeded
@given(st.data())
def test_unordered_is_equality_of_multisets(data):
    items = st.sampled_from([0, 1, True, 1.0, "a", None, (1, 2), (2, 1)])
    a = data.draw(st.lists(items, max_size=4))
    b = data.draw(st.permutations(a) | st.lists(items, min_size=len(a), max_size=len(a)))
    assert same(a, b, mode="unordered") == (Counter(a) == Counter(b))


class Agreeable(int):
    def __eq__(self, other):
        return True


@pytest.mark.parametrize(
    ("got", "expected", "rule", "equal"),
    [
        ({"m": [(0.1 + 0.2,)]}, {"m": [(0.3,)]}, {}, True),
        ({0.1 + 0.2: {0.1 + 0.2}}, {0.3: {0.3}}, {}, True),
        ([{"m": math.nan}], [{"m": math.nan}], {}, True),
        (math.nan, 0.0, {}, False),
        (math.inf, 1e308, {}, False),
        (0.301, 0.3, {}, False),
        (0.301, 0.3, {"abs_tol": 0.01}, True),
        (10**17 + 1, 10**17, {}, False),
        (1e17, 10**17 + 1, {}, False),
        (1e9 + 1, 10**9, {}, False),
        (Fraction(1, 2), 0.5, {}, True),
        (Decimal("1.50"), Decimal("1.5"), {}, True),
        (Counter("aab"), {"a": 2, "b": 1}, {}, True),
        (ANY, 1, {}, False),
        ([ANY], [1], {}, False),
        (ANY, ANY, {}, False),
        (Agreeable(0), 1, {}, False),
        ([2, 1], (1, 2), {"mode": "unordered"}, False),
        ([[2, 1]], [[1, 2]], {"mode": "unordered"}, False),
        ([0.1 + 0.2, None, 2**1100], [2**1100, 0.3, None], {"mode": "unordered"}, True),
        ([2**1100, "a", 0.3], [0.1 + 0.2, "a", 2**1100], {"mode": "unordered"}, True),
        (deque([2, 1]), (1, 2), {"mode": "elements"}, True),
        ({1}, [1, 1], {"mode": "elements"}, False),
        (True, re.search("a", "a"), {"mode": "truthy"}, True),
        (False, re.search("a", "a"), {"mode": "truthy"}, False),
        ((None, ([1],)), (None, ([1],)), {"mode": "arguments"}, True),
        ((None, ([2],)), (None, ([1],)), {"mode": "arguments"}, False),
    ],
)
def test_cases(got, expected, rule, equal):
    assert same(got, expected, **rule) is equal


def test_a_long_run_of_digits_that_is_no_number():
    assert not Comparison(mode="tokens").same("1" * 400_000 + ",", "1.5")


def test_a_decimal_is_made_only_of_text():
    assert not Comparison(mode="truthy").same(Object("decimal.Decimal", 7), True)
