import collections
import datetime
import decimal
import fractions
import json
import math
import sys
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from scg.execution import outcomes
from scg.targets.matching import same
from scg.values import objects
from scg.values.comparison import Comparison
from scg.values.encoding import Undecodable, decode, decode_with, encode

seeded = settings(
    derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)


def typed(value):
    """Equal only for values that have the same types at every depth."""
    if isinstance(value, dict):
        return dict, [(typed(k), typed(v)) for k, v in value.items()]
    if isinstance(value, list | tuple):
        return type(value), [typed(item) for item in value]
    if isinstance(value, set | frozenset):
        return type(value), sorted(repr(typed(item)) for item in value)
    return type(value), hex(value) if isinstance(value, int) else repr(value)


@pytest.mark.slow
@seeded
@given(st.data())
def test_plain_data_comes_back_with_its_types_from_one_line(plain_values, data):
    value = data.draw(plain_values(st.floats(allow_nan=False)))
    line = encode(value)
    assert typed(decode(line)) == typed(value)
    assert not set(line) & set(b"\n\t\0")


@pytest.mark.parametrize(
    "source",
    [
        "([1, 2],)",
        "{1: 'a', '1': 'b', (1,): None}",
        "[set(), frozenset(), b'x', 1j, -0.0, True]",
        "{'t': [1]}",
        "10**17 + 1",
        "[-math.factorial(2000), {10**5000: 2**12000}]",
        "[math.nan, {math.inf}, complex(math.nan, -math.inf)]",
        r"'\ud800 \ud83d\ude00 \n\0'",
    ],
)
def test_what_json_would_lose(source):
    value = eval(source, {"math": math})
    assert typed(decode(encode(value))) == typed(value)


def test_a_long_integer_from_a_program_that_lifted_the_limit_on_digits():
    value, limit = [-(7**9000), 10**5000], sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        line = encode(value)
    finally:
        sys.set_int_max_str_digits(limit)
    assert b'"i"' not in line
    assert typed(decode(line)) == typed(value)


@pytest.mark.parametrize(
    "value",
    [
        decimal.Decimal("1.50"),
        fractions.Fraction(1, 3),
        datetime.datetime(2020, 2, 29, 1, 2, 3),
        datetime.timedelta(1, 2, 3),
        datetime.timedelta(0),
        collections.deque([1, (2,)]),
        collections.deque(),
        range(1, 9, 2),
        range(0),
        bytearray(b"ab"),
        int,
    ],
    ids=repr,
)
def test_library_objects_are_inert_outside_and_revived_inside(value):
    line = encode(value)
    assert type(decode(line)) is objects.Object
    assert bool(decode(line)) == bool(value)
    assert decode_with(line, lambda kind, state: objects.revive(kind, state, {})) == value


def test_a_set_is_written_alike_in_any_order():
    assert list({0, 8}) != list({8, 0})
    assert encode({0, 8}) == encode({8, 0})


def test_a_list_that_holds_itself_is_opaque():
    loop = []
    loop += [loop, loop]
    assert decode(encode(loop)).kind == objects.OPAQUE


def test_objects_of_one_kind_do_not_all_collide_in_a_set():
    points = [objects.Object("Point", {"x": [x], "y": {1}}) for x in range(100)]
    assert len(set(map(hash, points))) == 100
    assert objects.Object("Point", {"y": frozenset({1}), "x": [5.0]}) in set(points)


def test_a_forged_kind_names_no_code_to_call(tmp_path):
    made = tmp_path / "made"
    assert type(objects.revive("os.mkdir", str(made), {})) is objects.Object
    assert not made.exists()


KINDS = [objects.OPAQUE, objects.KEYWORDS, objects.ITERATOR, objects.MEMBER, objects.NAMED_TUPLE]
KINDS += ["decimal.Decimal", "fractions.Fraction", "collections.deque", "datetime.timedelta"]
KINDS += ["builtins.type", "builtins.range", "builtins.bytearray", "Point"]
HUGE = {"i": "f" * 5000}
forgeries = st.recursive(
    st.sampled_from([None, 0, 1, 1.5, "", "1/0", "sNaN", "1e999999", "ff", HUGE]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from("tsfdbcniox"), inner | st.lists(inner), max_size=1)
        | st.tuples(st.sampled_from(KINDS), inner).map(lambda pair: {"o": pair})
    ),
    max_leaves=6,
)


@settings(seeded, max_examples=300)
@given(st.binary(max_size=20) | forgeries.map(lambda tree: json.dumps(tree).encode()))
@example(b"[" * 100_000)
@example(b'{"t":[],"s":[]}')
@example(json.dumps({"o": ["builtins.type", HUGE]}).encode())
def test_hostile_bytes_can_be_read_compared_and_shown_without_a_fault(line):
    with suppress(Undecodable):
        decode(line)
    outcomes.describe(line, b"").encode()
    outcomes.describe(b"!R" + line).encode()
    for mode in ("exact", "unordered", "elements", "arguments"):
        for expected in (0.125, [0.125, "right"], ("right", (7,)), fractions.Fraction(1, 7)):
            assert not same(line, encode(expected), Comparison(mode=mode))
    assert same(line, b"true", Comparison(mode="truthy")) in (True, False)
