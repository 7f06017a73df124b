"""Our verdicts on the benchmarks' own tests, beside those that the samples' publishers gave.

python benchmarks/published.py DATA [SAMPLES ...] [--python PATH] [--details]

SAMPLES are parts of the names of sample files; the default is HumanEval's and MBPP's. Verdicts are
cached, so a run that is stopped goes on where it was.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

import scg

# Problems, and the pattern of their sample files.
FILES = {
    "problems/HumanEval": "samples/humaneval_*_x10",
    "problems/mbpp": "samples/mbpp_deepseek-v3_x10",
    "edits/CanItEdit": "edits/canitedit_*",
    "classes/ClassEval": "classes/classeval_*_x1",
    "bigcodebench/BigCodeBench": "bigcodebench/bigcodebench_*",
    "livecodebench/LeetCodeDataset-*": "livecodebench/leetcode_*",
}


def compare(problems, samples, args):
    options = {"instruction": args.instruction, "memory_limit": args.memory_limit}
    options |= {"python": args.python, "workers": args.workers}
    found = scg.evaluate(problems, samples=samples, suite="given", **options)
    with gzip.open(samples, "rt") as file:
        rows = [json.loads(line) for line in file]
    rows = [row for row in rows if row.get("instruction", args.instruction) == args.instruction]
    judged = [
        (ours, row["published_pass"])
        for ours, row in zip(found.results, rows, strict=True)
        if ours.status != "skipped"
    ]
    differences = Counter(
        (ours.task_id, ours.status, ours.reason or ours.counterexample)
        for ours, passed in judged
        if (ours.status == "pass") != passed
    )
    agree, summary = len(judged) - differences.total(), found.summary
    lenient = sum(times for (_, status, _), times in differences.items() if status == "pass")
    print(
        f"{samples.name.removesuffix('.jsonl.gz')}: {agree} of {len(judged)} agree "
        f"({agree / len(judged):.2%}), and {lenient} pass only here; "
        f"{summary.problems} problems, {len(summary.skipped)} skipped",
        flush=True,
    )
    if args.details:
        for (task, status, why), times in differences.items():
            print(f"    {task} x{times}: ours is {status} {why or ''!s:.300}")
        for task, why in summary.skipped.items():
            print(f"    {task} is skipped: {why:.300}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("samples", nargs="*", default=["humaneval", "mbpp"])
    parser.add_argument("--python", help="an interpreter that has the benchmark's packages")
    parser.add_argument("--instruction", default="descriptive")
    parser.add_argument("--memory-limit", type=int, default=1024)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--details", action="store_true", help="list differences and skips")
    args = parser.parse_args()
    for problems, pattern in FILES.items():
        for samples in sorted(args.data.glob(f"{pattern}.jsonl.gz")):
            if any(part in samples.name for part in args.samples):
                compare(args.data / f"{problems}.jsonl.gz", samples, args)


if __name__ == "__main__":
    main()
