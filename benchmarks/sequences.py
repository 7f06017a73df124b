"""Fuzzed suites for classes and edits: how many there are, and what they fail beyond the own tests.

python benchmarks/sequences.py DATA [classes|edits ...] [--python PATH] [--read N]
"""

import argparse
import gzip
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

import scg

FILES = {
    "classes": ("classes/ClassEval", "classes/classeval_gpt-4_chat_replies_x5"),
    "edits": ("edits/CanItEdit", "edits/canitedit_qwen2.5-coder-14b-instruct_x20"),
}
SAMPLES = 5  # of each problem


def first_samples(path):
    counts = Counter()
    with gzip.open(path, "rt") as file:
        for row in map(json.loads, file):
            if row.get("instruction", "descriptive") == "descriptive":
                counts[row["task_id"]] += 1
                yield from [row] if counts[row["task_id"]] <= SAMPLES else []


def measure(name, args, scratch):
    problems, samples = (args.data / f"{stem}.jsonl.gz" for stem in FILES[name])
    chosen = scratch / "samples.jsonl"
    chosen.write_text("".join(json.dumps(row) + "\n" for row in first_samples(samples)))
    found = scg.evaluate(problems, samples=chosen, python=args.python, workers=args.workers)
    judged = [row for row in found.results if row.status != "skipped"]
    given = [row for row in judged if row.given_passed == row.given_total]
    caught = [row for row in given if row.status != "pass"]
    summary = found.summary
    print(
        f"{name}: {summary.problems - len(summary.not_fuzzed)} fuzzed, {len(summary.not_fuzzed)} "
        f"not, {len(summary.skipped)} skipped. Of {len(judged)} samples, {len(given)} pass the own "
        f"tests ({len(given) / len(judged):.1%}), and {len(caught)} of those, in "
        f"{len({row.task_id for row in caught})} problems, fail ours, which leaves "
        f"{(len(given) - len(caught)) / len(judged):.1%}",
        flush=True,
    )
    return caught


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("kinds", nargs="*", default=list(FILES))
    parser.add_argument("--python", help="an interpreter that has the benchmarks' packages")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--read", type=int, default=0, help="show this many failures, at random")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        caught = [row for name in args.kinds for row in measure(name, args, Path(scratch))]
    shown = random.Random(0).sample(caught, min(args.read, len(caught)))
    for row in sorted(shown, key=lambda row: (row.task_id, row.sample)):
        print(f"{row.task_id}, sample {row.sample}: {row.counterexample or row.reason}")


if __name__ == "__main__":
    main()
