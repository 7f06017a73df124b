"""How well the scores that run code tell right from wrong, with no reference.

    python benchmarks/scores.py DATA agreement [NAME ...]
    python benchmarks/scores.py DATA edits [NAME ...] [--python PATH]

agreement  its AUROC in version 1 and now, for the first samples, at the default meaning of right
edits      the AUROC of `auto` on CanItEdit, descriptive, against the published verdicts
"""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import scg
from scg.execution.startup import open_runner
from scg.pipeline.loading import load_problems
from scg.pipeline.served import read_answers
from scg.probes.v2.interface import syntax_of
from scg.scores import recipe
from scg.scores.behaviour import VERSION, observe
from scg.stats import auroc

FUNCTIONS = {
    "humaneval_codellama-34b-instruct_x10": "HumanEval",  # version 2 was chosen on this one
    "humaneval_gpt-4_x10": "HumanEval",
    "mbpp_deepseek-v3_x10": "mbpp",
    "apps_gpt-4-turbo_x6": "apps_test_subset",
    "apps_gpt-3.5_x11": "apps_test_subset",
}
EDITS = ("qwen2.5-coder-14b-instruct", "deepseek-coder-6.7b-base", "starcoder2-3b")


def answers(problems, samples):
    return read_answers(problems, load_problems(problems, {}, samples), samples)


def agreement(data, names, runner):
    print("| Samples | Problems | Version 1 | Now |")
    for name in names or FUNCTIONS:
        problems = data / "problems" / f"{FUNCTIONS[name]}.jsonl.gz"
        samples = data / "samples" / f"{name}.jsonl.gz"
        results = scg.run(problems, samples=samples, score="agreement", workers=1).results
        served = {row.task_id: row for row in results if row.score is not None}
        old = [
            observe(task, [one.code for one in own], (), runner, VERSION - 1).agreement or 0
            for task, own in answers(problems, samples).groups(list(served))
        ]
        right, new = zip(*((row.entailed, row.score) for row in served.values()), strict=True)
        print(f"| `{name}` | {len(old)} | {auroc(old, right):.3f} | {auroc(new, right):.3f} |")


def edits(data, names, runner):
    print("| Model | `auto` | `examples` | `agreement` | Same syntax | `auto`, one sample |")
    auto = recipe.Recipe(name="auto", parts=("examples", "agreement"))
    for name in names or EDITS:
        samples, published = data / "edits" / f"canitedit_{name}_x20.jsonl.gz", defaultdict(list)
        for row in map(json.loads, gzip.decompress(samples.read_bytes()).splitlines()):
            if row["instruction"] == "descriptive":
                published[row["task_id"]].append(row["published_pass"])
        rows, right = [], []
        for task, own in answers(data / "edits" / "CanItEdit.jsonl.gz", samples).groups():
            codes = [one.code for one in own]
            seen, alone = (observe(task, some, (), runner) for some in (codes, codes[:1]))
            first, *others = (code and syntax_of(code) for code in codes)
            rows.append(
                (
                    recipe.value(auto, task, own, seen),
                    seen.examples or 0,
                    seen.agreement or 0,
                    fmean(other == first for other in others),
                    recipe.value(auto, task, own, alone),
                )
            )
            right.append(published[own[0].task_id][0])
        cells = (f"{auroc(column, right):.3f}" for column in zip(*rows, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=("agreement", "edits"))
    parser.add_argument("names", nargs="*")
    parser.add_argument("--python", help="one that has the problems' packages")
    args = parser.parse_args()
    limits = {"python": args.python, "memory_limit": 6000} if args.python else {}
    {"agreement": agreement, "edits": edits}[args.part](
        args.data, args.names, open_runner(**limits)
    )
