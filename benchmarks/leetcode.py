"""`--slow fail` on LeetCodeDataset, beside the verdicts of LiveCodeBench's hidden tests.

    python benchmarks/leetcode.py DATA [caught] [false] [--every N] [--details]

Only o1-mini's samples that pass the data set's own asserts take part.

caught  of those that the hidden tests fail, the share that ours fail
false   of those that the hidden tests pass, the share that ours fail
"""

import argparse
import gzip
import json
from pathlib import Path

from detection import verdicts

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.pipeline.workbench import open_workbench

FILES = ("LeetCodeDataset-v0.3.1_subset", "LeetCodeDataset-older_subset")


def measure(bench, folder, tasks, details):
    failed = total = 0
    for name in FILES:
        problems = read_problems(folder / f"{name}.jsonl.gz")
        every = read_samples(folder / "leetcode_o1-mini_x1.jsonl.gz", problems).candidates
        chosen = [candidate for candidate in every if candidate.task_id in tasks]
        given = verdicts(bench, problems.problems, chosen, fuzzed=False)
        for candidate in [candidate for candidate, verdict in given if verdict.status == "pass"]:
            total += 1  # one whose problem gets no suite counts as not failed
            for _, verdict in verdicts(bench, problems.problems, [candidate], fuzzed=True):
                failed += verdict.status != "pass"
                if details:
                    why = verdict.counterexample or ""
                    print(f"    {candidate.task_id}: {verdict.status} {why!s:.200}", flush=True)
    return f"{failed} of {total} = {failed / total:.1%} fail"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=["caught", "false"])
    parser.add_argument("--every", type=int, default=1, help="take only every Nth sample")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--details", action="store_true", help="list the verdicts")
    args = parser.parse_args()
    folder = args.data / "livecodebench"
    with gzip.open(folder / "leetcode_o1-mini_x1.jsonl.gz", "rt") as file:
        rows = [*map(json.loads, file)]
    with open_workbench({"slow": "fail", "workers": args.workers}) as bench:
        for part in args.parts:
            tasks = [row["task_id"] for row in rows if row["published_pass"] == (part == "false")]
            print(f"{part}: {measure(bench, folder, tasks[:: args.every], args.details)}")


if __name__ == "__main__":
    main()
