"""Held-out risk and share answered at the defaults, by the exact search and by the bets.

    python benchmarks/heldout.py DATA [NAME ...] [--suite given] [--python PATH]

The first column is what `scg run` reports, from 50 splits. The others take 2,000.
"""

import argparse
from pathlib import Path

from msgspec import UNSET

import scg
from scg import stats
from scg.stats.search import RiskTarget

FILES = {
    "samples/humaneval_codellama-34b-instruct_x10": ("problems/HumanEval", 0.2),
    "samples/humaneval_gpt-4_x10": ("problems/HumanEval", 0.2, 0.15),
    "samples/mbpp_deepseek-v3_x10": ("problems/mbpp", 0.25, 0.2),
    "samples/apps_gpt-4-turbo_x6": ("problems/apps_test_subset", 0.2, 0.1, 0.05),
    "classes/classeval_gpt-4_chat_replies_x5": ("classes/ClassEval", 0.3, 0.2),
    "livecodebench/leetcode_o1-mini_x1": ("livecodebench/LeetCodeDataset-v0.3.1_subset", 0.3, 0.2),
}


def cell(heldout):
    risk = "none" if heldout.risk is None else f"{heldout.risk:.3f}"
    return f"{risk} / {heldout.answered:.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="parts of the sample files' names")
    parser.add_argument("--suite", default="fuzzed")
    parser.add_argument("--python", help="one that has the problems' packages")
    args = parser.parse_args()
    options = {"python": args.python, "memory_limit": 6000} if args.python else {}
    print("| Samples | Problems | Wrong | AUROC | Target | Reported | Exact search | Bets |")
    for name, (problems, *risks) in FILES.items():
        if args.names and not any(part in name for part in args.names):
            continue
        problems, samples = (args.data / f"{path}.jsonl.gz" for path in (problems, name))
        for risk in risks:
            run = scg.run(
                problems, samples=samples, max_risk=risk, suite=args.suite, workers=1, **options
            )
            served = ((row.score, row.entailed) for row in run.results if row.score is not UNSET)
            (scores, right), summary = zip(*served, strict=True), run.summary
            error, cap = summary.certificate.label_error, summary.certificate.cap
            cells = [len(scores), f"{summary.base_risk:.2f}", f"{summary.auroc:.3f}", risk]
            cells.append(cell(summary.heldout))
            for method, top in (("default", cap), ("bets", None)):
                target = RiskTarget(
                    max_risk=risk, confidence=0.9, label_error=error, method=method, cap=top
                )
                cells.append(cell(stats.heldout(scores, right, right, target, splits=2000)))
            print(f"| `{Path(name).name}` |", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
