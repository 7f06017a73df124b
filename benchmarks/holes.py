"""Files that could certify something false, made from HumanEval and CodeLlama's real samples.

    python benchmarks/holes.py DATA

Each must be refused, or be warned of in the summary, the report and the gate.
"""

import argparse
import gzip
import html
import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path

import scg
from scg.prompts.tasks import parse_task


def read(path):
    return [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def attempts(problems, samples):
    """For each hole, the runs that make it: problems, samples and options."""
    groups = defaultdict(list)
    for row in samples:
        groups[row["task_id"]].append(row)
    firsts, one = [group[0] for group in groups.values()], {"score": "examples"}
    passing = [row for row in firsts if row["published_pass"]]
    yield "only the passing replies", [(problems, passing, one)]
    yield "... with --missing wrong", [(problems, passing, one | {"missing": "wrong"})]

    def tested_on_its_examples(problem):
        shown = (e for e in parse_task(problem["prompt"]).examples if e.expected)
        return problem | {"test": "\n".join(f"assert {e.call} == {e.expected}" for e in shown)}

    yield "the examples as labels", [([*map(tested_on_its_examples, problems)], firsts, one)]
    best_first = sorted(samples, key=lambda row: not row["published_pass"])
    yield "samples sorted best first", [(problems, best_first, one)]
    by_id = {problem["task_id"]: problem for problem in problems}
    copies, replies = [], []
    for row in passing[:3]:
        for copy in range(10):
            problem, name = by_id[row["task_id"]], {"task_id": f"{row['task_id']}/{copy}"}
            body = f"{problem['canonical_solution']}    # {copy}\n"
            copies.append(problem | name | {"canonical_solution": body})
            replies.append(row | name)
    yield "three problems, ten times each", [(copies, replies, one)]
    yield "problems added after a look", [(problems[:n], firsts[:n], one) for n in (50, 130)]
    some = [row | {"logprobs": [-0.1]} for row in firsts[:80]] + firsts[80:]
    yield "log-probabilities for only some", [(problems, some, {})]


def outcome(runs, folder):
    os.environ["SCG_CACHE_DIR"] = str(folder / "cache")
    for problems, samples, options in runs:
        paths = folder / "problems.jsonl", folder / "samples.jsonl"
        for path, rows in zip(paths, (problems, samples), strict=True):
            path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        out = folder / f"out-{len(problems)}"
        try:
            scg.run(paths[0], samples=paths[1], out=out, suite="given", workers=1, **options)
        except scg.InputError as error:
            return f"refused: {error}"
    summary, gate = (json.loads((out / f"{n}.json").read_text()) for n in ("summary", "gate"))
    page, warnings = (
        html.unescape((out / "report.html").read_text()),
        gate["certificate"]["warnings"],
    )
    said = [w for w in warnings if w in summary["certificate"]["warnings"] and w[:40] in page]
    verdict = "certified" if summary["certified"] else "not certified"
    return (
        f"{verdict} on {gate['certificate']['problems']}; warned of: {' '.join(said) or 'nothing'}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    problems = read(data / "problems" / "HumanEval.jsonl.gz")
    samples = read(data / "samples" / "humaneval_codellama-34b-instruct_x10.jsonl.gz")
    for name, runs in attempts(problems, samples):
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {name} | {outcome(runs, Path(folder))} |", flush=True)
