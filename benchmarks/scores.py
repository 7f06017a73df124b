"""How well the scores that run code tell right from wrong, with no reference.

    python benchmarks/scores.py DATA functions|scripts|edits [NAME ...] [--python PATH]

functions  the AUROC of `agreement` in version 1 and now, at the default meaning of right
scripts    the same on every fourth problem, against the published verdicts
edits      AUROCs on CanItEdit, descriptive, with each sample served in turn, against the published
           verdicts; then held-out risk / answered for `auto` on the first samples
"""

import argparse
import gzip
import json
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from heldout import cell
from msgspec import UNSET

import scg
from scg.datasets.task_ids import task_key
from scg.execution.startup import open_runner
from scg.pipeline.loading import load_problems
from scg.pipeline.served import read_answers
from scg.scores import recipe
from scg.scores.behaviour import VERSION, observe, observe_sessions
from scg.scores.sessions import Played
from scg.stats import auroc, heldout
from scg.stats.search import RiskTarget
from scg.strategies.choice import to_front

FUNCTIONS = {
    "humaneval_codellama-34b-instruct_x10": "HumanEval",
    "humaneval_gpt-4_x10": "HumanEval",
    "mbpp_deepseek-v3_x10": "mbpp",
}
SCRIPTS = ("apps_gpt-4-turbo_x6", "apps_gpt-3.5_x11")
EDITS = ("qwen2.5-coder-14b-instruct", "deepseek-coder-6.7b-base", "starcoder2-3b")
AUTO = recipe.Recipe(name="auto", parts=("examples", "agreement"))


def answers(problems, samples):
    return read_answers(problems, load_problems(problems, {}, samples), samples)


def functions(data, names, runner):
    print("| Samples | Problems | Version 1 | Now |")
    for name in names or FUNCTIONS:
        problems = data / "problems" / f"{FUNCTIONS[name]}.jsonl.gz"
        samples = data / "samples" / f"{name}.jsonl.gz"
        results = scg.run(problems, samples=samples, score="agreement", workers=1).results
        served = {row.task_id: row for row in results if row.score is not UNSET}
        old = [
            observe(task, [one.code for one in own], (), runner, VERSION - 1).agreement or 0
            for task, own in answers(problems, samples).groups(list(served))
        ]
        right, new = zip(*((row.entailed, row.score) for row in served.values()), strict=True)
        print(f"| `{name}` | {len(old)} | {auroc(old, right):.3f} | {auroc(new, right):.3f} |")


def published(samples, verdict):
    found = defaultdict(list)
    for row in map(json.loads, gzip.decompress(samples.read_bytes()).splitlines()):
        if row.get("instruction", "descriptive") == "descriptive":
            found[task_key(str(row["task_id"]))].append(verdict(row))
    return found


def scripts(data, names, runner):
    print("| Samples | Problems | Version 1 | Now |")
    for name in names or SCRIPTS:
        samples, rows = data / "samples" / f"{name}.jsonl.gz", []
        verdicts = published(samples, lambda row: row["published_pass_rate"] == 1)
        read = answers(data / "problems" / "apps_test_subset.jsonl.gz", samples)
        for task, own in read.groups(list(read.tasks)[::4]):
            codes = [one.code for one in own]
            both = (observe(task, codes, (), runner, v).agreement or 0 for v in (1, VERSION))
            rows.append((*both, verdicts[task_key(own[0].task_id)][0]))
        old, new, right = zip(*rows, strict=True)
        print(f"| `{name}` | {len(old)} | {auroc(old, right):.3f} | {auroc(new, right):.3f} |")


def edits(data, names, runner):
    print("| Model | `auto` | `examples` | `agreement` | Same syntax | Lone patch | 0.3 | 0.2 |")
    for name in names or EDITS:
        samples = data / "edits" / f"canitedit_{name}_x20.jsonl.gz"
        verdicts, rows = published(samples, lambda row: row["published_pass"]), []
        for task, own in answers(data / "edits" / "CanItEdit.jsonl.gz", samples).groups():
            played = Played(task, [one.code for one in own], runner)
            scores = (each_served(played, own, at) for at in range(len(own)))
            rows.append([*zip(scores, verdicts[task_key(own[0].task_id)], strict=True)])
            rows[-1].append((observe(task, [own[0].code], (), runner).examples, rows[-1][0][1]))
        print(f"| {name} | {' | '.join(edit_cells(rows))} |", flush=True)


def each_served(played, own, at):
    served, *others = (one.code for one in to_front(own, at))
    if served is None:
        return recipe.NO_CODE, 0, 0, 0
    seen = observe_sessions(played, served, others)
    same = fmean(played.syntax.get(other) == played.syntax[served] for other in others)
    auto = recipe.value(AUTO, played.task, [own[at]], seen)
    return auto, 0.5 if seen.examples is None else seen.examples, seen.agreement, same


def edit_cells(rows):
    """A row has each sample's scores and verdict, and then the first sample's on its own."""
    scores, right = zip(*(pair for row in rows for pair in row[:-1]), strict=True)
    yield from (f"{auroc(column, right):.3f}" for column in zip(*scores, strict=True))
    alone, right = zip(*(row[-1] for row in rows), strict=True)
    yield f"{auroc([0.5 if score is None else score for score in alone], right):.3f}"
    for risk in (0.3, 0.2):
        target = RiskTarget.checked(risk, 0.9, 0, "default", AUTO.cap)
        yield cell(heldout([row[0][0][0] for row in rows], right, right, target, splits=2000))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (functions, scripts, edits)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--python", help="one that has the problems' packages")
    args = parser.parse_args()
    limits = {"python": args.python, "memory_limit": 6000} if args.python else {}
    parts[args.part](args.data, args.names, open_runner(**limits))
