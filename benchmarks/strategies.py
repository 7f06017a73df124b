"""Each strategy on a real model: pass@1 of the reply that is served, and the model calls spent.

    python benchmarks/strategies.py --model SPEC [--base-url URL] [--out DIR] [STRATEGY ...]

The problems are a seeded draw from the starter set. Replies are cached, so a run can be resumed,
and strategies that ask the same question get the same reply. So few problems cannot rank them.
"""

import argparse
import json
import random
from pathlib import Path

import scg
from scg.datasets.problems import read_problems
from scg.pipeline.demo import STARTER

# Model calls beyond the first replies. They are small so that a model on one core can finish.
EXTRA_CALLS = {"plain": None, "consensus": None, "codet": 1, "ldb": 2, "sfs": 3}


def write_problems(path, count, seed):
    problems = random.Random(seed).sample(read_problems(STARTER / "problems").problems, count)
    rows = [
        {
            "task_id": problem.task_id,
            "prompt": problem.task.prompt,
            "entry_point": problem.entry_point,
            "canonical_solution": problem.references[0],
            "test": "\n".join(problem.tests),
        }
        for problem in problems
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("strategies", nargs="*", default=list(EXTRA_CALLS))
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url")
    parser.add_argument("--out", type=Path, default=Path("scg-out"))
    parser.add_argument("--problems", type=int, default=20)
    parser.add_argument("-n", type=int, default=3)
    parser.add_argument("--scale", type=int, default=1, help="multiplies the extra calls")
    parser.add_argument("--max-tokens", type=int, default=160)
    parser.add_argument("--concurrency", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    problems = args.out / "problems.jsonl"
    write_problems(problems, args.problems, args.seed)
    print("| Strategy | Budget | Calls a problem | Served and right | pass@1 | Mended | Broken |")
    print("|---|---|---|---|---|---|---|")
    plain = None
    for name in dict.fromkeys(["plain", *args.strategies]):
        budget = EXTRA_CALLS[name] and args.n + args.scale * EXTRA_CALLS[name]
        made = scg.generate(
            problems,
            model=args.model,
            base_url=args.base_url,
            out=args.out / name,
            n=args.n,
            strategy=None if name == "plain" else name,
            budget=budget,
            max_tokens=args.max_tokens,
            concurrency=args.concurrency,
            timeout=3000,
            seed=args.seed,
        )
        if made.failed:
            raise SystemExit(f"{name}: {made.failed}. Run again to go on.")
        results = scg.evaluate(problems, samples=made.path, workers=1).results
        served = [row for row in results if row.sample == 0 and row.status != "skipped"]
        right = {row.task_id for row in served if row.status == "pass"}
        plain = right if plain is None else plain
        calls = (made.calls or made.replies) / made.tasks
        print(
            f"| {name} | {budget or args.n} | {calls:.2f} | {len(right)} of {len(served)} "
            f"| {len(right) / len(served):.2f} | {len(right - plain)} | {len(plain - right)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
