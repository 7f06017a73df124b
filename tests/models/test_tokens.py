import itertools
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scg.models.tokens import make_reply


def laid(text, *pieces):
    """The kept tokens, as (position among the pieces, length in bytes)."""
    reply = make_reply(text, [(piece.encode(), -float(i)) for i, piece in enumerate(pieces)])
    if reply.logprobs is None:
        return None
    return [
        (-int(p), length) for p, length in zip(reply.logprobs, reply.token_lengths, strict=True)
    ]


def test_thinking_and_the_end_marker_are_dropped_even_when_thinking_drafts_the_reply():
    pieces = ("<think>", "x", "=1", "</think>", "\nx", "=1", "<|end|>", "")
    assert laid("x=1", *pieces) == [(4, 1), (5, 2)]


def test_thinking_that_is_part_of_the_text_keeps_its_tokens():
    assert laid("<think>a</think>b", "<think>a", "</think>", "b") == [(0, 8), (1, 8), (2, 1)]


@pytest.mark.parametrize("halves", [("\ufffd", "\ufffd"), (r"bytes:\xf0\x9f", r"bytes:\x98\x80")])
def test_garbled_parts_of_a_character_share_its_bytes(halves):
    assert laid("a😀b", "a", *halves, "b") == [(0, 1), (1, 2), (2, 2), (3, 1)]
    assert laid("a😀", "a", *halves) == [(0, 1), (1, 2), (2, 2)]


@pytest.mark.parametrize("pieces", [(), ("ret",), ("other", " text"), ("ret", "\ufffd")])
def test_tokens_that_do_not_spell_the_text_give_no_logprobs(pieces):
    assert laid("return", *pieces) is None


def test_every_mark_of_an_unreported_value_becomes_one_that_json_can_hold():
    values = (-9999.0, -3.4e38, -math.inf, math.nan, None, -2.0)
    assert make_reply(
        "abcdef", list(zip(map(str.encode, "abcdef"), values, strict=True))
    ).logprobs == ((-9999.0,) * 5 + (-2.0,))


@given(st.text("a \né😀€", min_size=1), st.sets(st.integers(1, 40)), st.booleans())
def test_lengths_add_up_to_the_text_wherever_it_is_cut(text, cuts, garbled):
    data = text.encode()
    edges = sorted({0, len(data)} | {cut for cut in cuts if cut < len(data)})
    pieces = [data[a:b] for a, b in itertools.pairwise(edges)]
    sent = [piece.decode(errors="replace").encode() for piece in pieces] if garbled else pieces
    lengths = make_reply(text, [(piece, -1.0) for piece in sent]).token_lengths
    if not garbled:
        assert lengths == tuple(map(len, pieces))
    elif lengths is not None:
        assert sum(lengths) == len(data)
        assert min(lengths) >= 0
