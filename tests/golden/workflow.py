"""A user's work with a release: a gate is calibrated on a model, and its decisions are logged.

`tools/golden.py` does it under the release, and keeps the files that it leaves in `stored/`.
"""

import json
import re
from pathlib import Path

import scg
from tests.models.scripted import chat

FOLDER = Path(__file__).parent / "stored"
_PROBLEMS = 24


def prompt(k):
    return (
        f'def times(n: int) -> int:\n    """n times {k}.\n    >>> times(2)\n    {2 * k}\n    """\n'
    )


def replies(k):
    """Every fourth served reply is right on the example, and wrong elsewhere."""
    first = f"n * {k}" if k % 4 else f"n * {k} if n < 3 else {k}"
    return [f"def times(n): return {body}" for body in (first, f"{k} * n")]


def model(call):
    return chat(replies(int(re.search(r"n times (\d+)", call.prompt)[1])))


def calibrate(folder, url):
    rows = [
        {
            "task_id": str(k),
            "prompt": prompt(k),
            "entry_point": "times",
            "canonical_solution": f"def times(n): return n * {k}",
            "test": f"assert times(7) == {7 * k}",
        }
        for k in range(1, _PROBLEMS + 1)
    ]
    (folder / "problems.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return scg.run(
        folder / "problems.jsonl",
        model="openai:m",
        sampling={"n": 2, "base_url": url},
        suite="given",
        max_risk=0.3,
        workers=1,
        out=folder / "out",
    )


def serve(gate_file, log, ks):
    """The decisions on these prompts, and what the monitor then knows."""
    gate = scg.Gate.load(gate_file)
    with scg.Monitor(gate, log, seed=0) as monitor:
        decided = []
        for k in ks:
            decision = gate.decide(
                prompt(k), [{"response": r, "logprobs": [-0.25]} for r in replies(k)]
            )
            recorded = monitor.record(prompt(k), decision)
            if decision.code is not None:
                monitor.feedback(recorded.id, correct=bool(k % 3))
            decided.append([decision.certificate_id, decision.score, decision.code])
        tests = {name: monitor.tests[name] for name in ("drift", "risk")}
        return {"decided": decided, **{n: [t.observations, t.value] for n, t in tests.items()}}
