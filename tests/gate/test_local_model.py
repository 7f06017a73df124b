"""`scg run --model`, then `scg ask`, with a real model."""

import json

import pytest

pytestmark = pytest.mark.slow

pytest.importorskip("transformers")
torch = pytest.importorskip("torch")


def function(name, operator, word, result):
    return (
        f'def {name}(a: int, b: int) -> int:\n    """Return the {word} of a and b.\n\n'
        f'    >>> {name}(6, 3)\n    {result}\n    """\n',
        f"    return a {operator} b\n",
    )


def test_a_real_model_is_calibrated_and_asked(cli, tmp_path, request):
    threads = torch.get_num_threads()
    request.addfinalizer(lambda: torch.set_num_threads(threads))
    torch.set_num_threads(1)  # more are many times slower beside other busy processes
    problems = [("add", "+", "sum", 9), ("multiply", "*", "product", 18), ("plus", "+", "sum", 9)]
    (tmp_path / "sums.py").write_text("".join("".join(function(*row)) for row in problems))
    flags = "-n", 2, "--max-tokens", 64, "--temperature", 0.2, "--workers", 1, "--out", "gate"
    loose = "--max-risk", 0.95, "--confidence", 0.2
    model = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
    ran = cli("run", "sums.py", "--model", model, *flags, *loose)
    assert ran.status == 0, ran
    gate = json.loads((tmp_path / "gate" / "gate.json").read_text())
    assert gate["setup"]["model"] == model
    assert gate["score"]["parts"] == ["examples", "agreement", "norm"]

    asked = cli("ask", function("total", "+", "sum", 9)[0], "--gate", "gate", "--json")
    decision = json.loads(asked.stdout)
    assert 0 < decision["score"] <= 1
    accepted = gate["certificate"]["answers_all"] or decision["score"] >= decision["threshold"]
    assert (asked.status, decision["code"] is not None) == (0 if accepted else 1, accepted)
