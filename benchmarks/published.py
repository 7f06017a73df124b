"""Our verdicts on the benchmarks' own tests, beside those that the samples' publishers gave.

python benchmarks/published.py DATA [--details]
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

import scg

FILES = {
    "humaneval_gpt-4_x10": "HumanEval",
    "humaneval_codellama-34b-instruct_x10": "HumanEval",
    "mbpp_deepseek-v3_x10": "mbpp",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--details", action="store_true", help="list the differences")
    args = parser.parse_args()
    for name, benchmark in FILES.items():
        samples = args.data / "samples" / f"{name}.jsonl.gz"
        problems = args.data / "problems" / f"{benchmark}.jsonl.gz"
        results = scg.evaluate(problems, samples=samples, suite="given").results
        with gzip.open(samples, "rt") as file:
            published = [json.loads(line)["published_pass"] for line in file]
        differences = Counter(
            (row.task_id, row.status, row.reason or row.counterexample)
            for row, passed in zip(results, published, strict=True)
            if (row.status == "pass") != passed
        )
        agree = len(results) - differences.total()
        print(f"{name}: {agree} of {len(results)} agree ({agree / len(results):.2%})")
        for (task, status, why), times in differences.items() if args.details else ():
            print(f"    {task} x{times}: ours is {status} {why or ''!s:.200}")


if __name__ == "__main__":
    main()
