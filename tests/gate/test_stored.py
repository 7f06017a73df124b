"""A gate that a user stored keeps deciding as it did. The files in stored/ are never rewritten."""

from pathlib import Path

import pytest

import scg

PROMPT = 'def double(n: int) -> int:\n    """Twice n.\n    >>> double(2)\n    4\n    """\n'


def test_a_gate_of_format_1():
    gate = scg.Gate.load(Path(__file__).parent / "stored" / "gate-1.json")

    def decide(*bodies):
        rows = [{"response": f"def double(n): return {b}", "logprobs": [0.0]} for b in bodies]
        return gate.decide(PROMPT, rows)

    answered, abstained = decide("n + n", "2 * n", "n * 2"), decide("n", "2 * n", "None")
    assert (answered.code.strip(), answered.score) == ("def double(n): return n + n", 1.0)
    assert abstained.code is None
    assert (gate.certificate.problems, gate.certificate.risk_bound) == (180, pytest.approx(0.3))
