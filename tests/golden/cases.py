"""The cases behind the golden files, and what an installed scg makes of each.

`tools/golden.py` runs this under a release, so it keeps to the public API where it can.
"""

import gzip
import hashlib
import json
import random
import re
import tomllib
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import scg
from tests.models.scripted import ScriptedServer, chat

HERE = Path(__file__).parent
DECISIONS = tomllib.loads((HERE / "decisions.toml").read_text("utf-8"))
SEARCHES = [(name, case) for name in ("ldb", "sfs") for case in ("function", "method", "script")]


class Prompt(NamedTuple):
    text: str
    kind: str = "python"  # a language, or "script"
    code: str = ""  # the served sample, whose annotations count where the prompt has none
    proposed: tuple[str, ...] = ()


def digest(parts):
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:12]


def written_prompts():
    _, *parts = re.split(r"(?m)^=== (.*)\n", (HERE / "prompts.txt").read_text("utf-8"))
    found = {}
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        name, _, kind = heading.partition(": ")
        text, *rest = body.rstrip("\n").split("\n--- ")
        found[name] = Prompt(text + "\n", kind or "python", "".join(rest[:1]), tuple(rest[1:]))
    for name, make in _SCRIPT_INPUTS.items():
        rng = random.Random(name).random
        texts = [
            make(lambda low, high, rng=rng: low + int(rng() * (high - low + 1))) for _ in range(24)
        ]
        examples = "".join(f"Input\n{text}\nOutput\n0\n\n" for text in texts)
        found[f"many examples: {name}"] = Prompt(f"Print 0.\n\nExamples\n{examples}", "script")
    return found


def _line(items):
    return " ".join(map(str, items))


def _shares(draw):
    parts = [draw(1, 9) for _ in range(draw(2, 6))]
    return f"{len(parts)} {sum(parts)}\n{_line(parts)}\n{_line(5 * draw(1, 40) for _ in parts)}"


def _pairs(draw):
    n = draw(2, 5)
    return f"{n}\n{_line(sorted([*range(1, n + 1)] * 2, key=lambda _: draw(0, 99)))}"


def _falling(draw):
    n = draw(2, 7)
    falling = sorted((draw(-30, 30) or 1 for _ in range(n)), reverse=True)
    return f"{30 * n + draw(0, 9)} {n}\n{_line(falling)}\n{_line(draw(0, 2) for _ in range(n))}"


def _parents(draw):
    n = draw(3, 7)
    return "\n".join([str(n), *(f"{draw(1, child - 1)} {child}" for child in range(2, n + 1))])


def _marked(draw):
    n, k = draw(4, 9), draw(1, 3)
    row = "".join(sorted("G" + "x" * k + "." * (n - k - 1), key=lambda _: draw(0, 99)))
    name = "".join(chr(97 + (draw(0, 1) + 2 * i) % 26) for i in range(draw(9, 13))).title()
    return f"{n} {k}\n{row}\n{name} {('left', 'right', 'stay')[draw(0, 2)]}"


# Some facts are believed only on the strength of more examples than a person would write out.
_SCRIPT_INPUTS = {f.__name__[1:]: f for f in (_shares, _pairs, _falling, _parents, _marked)}


def benchmark_prompts(data, every=12):
    """Some of the real prompts in ../shared/data, by file."""

    def rows(name):
        with gzip.open(data / name, "rt", encoding="utf-8") as file:
            return [json.loads(line) for line in file.readlines()[::every]]

    def with_starter(statement, starter):
        return [Prompt(f"{statement}\n\n{starter}")] if statement and starter else []

    calls = rows("problems/apps_train_call_based_subset.jsonl.gz")
    leetcode = rows("livecodebench/LiveCodeBench_statements.jsonl.gz")
    return {
        "HumanEval": [Prompt(row["prompt"]) for row in rows("problems/HumanEval.jsonl.gz")],
        "MBPP": [
            Prompt("\n".join([row["text"], *row["test_list"]]))
            for row in rows("problems/mbpp.jsonl.gz")
        ],
        "APPS": [
            Prompt(row["question"], "script") for row in rows("problems/apps_test_subset.jsonl.gz")
        ],
        "APPS calls": [
            p for row in calls for p in with_starter(row["question"], row["starter_code"])
        ],
        "LeetCode": [
            p
            for row in leetcode
            for p in with_starter(row["question_content"], row["starter_code"])
        ],
    }


def probe_digest(prompt, runner, version=1):
    """Of the inputs on which a gate with this version of the scores compares samples."""
    scripts = prompt.kind == "script"
    # The release that version 1 was recorded with has other modules.
    released = find_spec("scg.probes") is None
    tasks = import_module("scg.formats.tasks" if released else "scg.prompts.tasks")
    task = tasks.task_of_version(
        2, prompt.text, "python" if scripts else prompt.kind, scripts=scripts
    )
    if released:
        trials = import_module("scg.scores.trials").Trials(task, runner)
        return digest(trials.probes([prompt.code], prompt.proposed))
    table = import_module("scg.scores.table").Table(task, runner)
    return digest(table.probes(version, prompt.code, prompt.proposed))


def shortest(prompt, codes):
    """A score of the user's own."""
    return 30 / min(len(code or prompt) for code in codes)


def _gate(folder, fields, **options):
    stored = json.loads((HERE.parent / "gate" / "stored" / "gate-1-scripts.json").read_text())
    del stored["scores"]
    stored["certificate"]["threshold"] = (
        -0.4 if fields["score"]["name"] in ("norm", "seq", "min") else 0.55
    )
    stored["score"] |= fields.pop("score")
    (folder / "gate.json").write_text(json.dumps(stored | fields))
    return scg.Gate.load(folder / "gate.json", **options)


def _fields(gate, case):
    """What gate.json holds for this kind of gate."""
    name = (
        gate
        if gate
        in ("examples", "agreement", "verbal", "norm", "seq", "min", "given", "codet", "function")
        else "auto"
    )
    parts = {"auto": ["examples", "agreement", "norm", "verbal"], "function": []}.get(name, [name])
    score = {"name": name, "parts": parts, "samples": 3, "proposals": "proposed" in case}
    fields = {
        "score": score | {"function": "shortest" if name == "function" else None},
        "extraction": 1 if gate == "first extraction" else 2,
        "language": case.get("language", "python"),
        "scripts": case.get("scripts", False),
        "time_limit": case.get("time_limit", 1.0),
    }
    if gate in ("consensus", "codet choice"):
        settings = [["samples", 3], ["proposals", int("proposed" in case)]]
        fields["strategy"] = {"name": gate.split()[0], "version": 1, "settings": settings}
    return fields


def _shown(decision):
    return {"id": decision.certificate_id, "score": decision.score, "code": decision.code}


def decide(name, gate, folder, version=1):
    case = DECISIONS[name]
    rows = [
        {"response": text, "logprobs": [-0.1 * at, -0.25], "verbal": 0.9 / at, "score": 0.7 / at}
        for at, text in enumerate(case["replies"], 1)
    ]
    rows[0] |= {key: case.get(key) for key in ("asserts", "proposed")}
    fields = _fields(gate, case)
    if version == 2:
        fields |= {"extraction": 3, "kinds": [case.get("kind", "function")]}
        fields["score"]["version"] = version
    loaded = _gate(folder, fields, score=shortest if gate == "function" else None)
    return _shown(loaded.decide(case["prompt"], rows))


def search(strategy, name, folder):
    """A gate that searches. What it asks of the model is pinned too, as replies depend on it."""
    case = DECISIONS[name]
    wrong = case["replies"][0].replace("return ", "return 1 + ").replace("print(", "print(1 + ")

    def model(call):
        if "Do not solve this" in call.prompt:
            return chat(["\n".join(case["asserts"])])
        if call.turns[-1].endswith(("why.", "Write no code.")):
            return chat(["1. Look again.\n2. Sort first."])
        texts = [wrong] if call.number < 5 else case["replies"][call.number % 3 :]
        return chat(texts[:1] * call.n, logprob=-call.number / 16)

    settings = [["budget", 9], ["time_limit", 1.0], ["memory_limit", 1024]]
    setup = {"model": "openai:m", "template": "{prompt}", "temperature": 0.5, "top_p": 0.9}
    setup |= {
        "max_tokens": 99,
        "n": 3,
        "strategy": {"name": strategy, "version": 1, "settings": settings},
    }
    fields = _fields("auto", case) | {"setup": setup}
    fields["score"]["parts"].remove("verbal")
    with ScriptedServer(model) as server:
        decision = _gate(folder, fields, base_url=server.url).ask(case["prompt"])
    return _shown(decision) | {"asked": digest(call.turns for call in server.calls)}
