"""Each score on real samples: its AUROC, and the held-out risk and share answered.

    python benchmarks/gates.py DATA [NAME ...]

Each file is run at the default meaning of right, and at a pass rate of 0.65 with the problems' own
tests ignored. The table compares scores; the best of its rows is not thereby certified.
"""

import argparse
from pathlib import Path

import scg

FILES = {
    "humaneval_codellama-34b-instruct_x10": "HumanEval",
    "humaneval_gpt-4_x10": "HumanEval",
    "mbpp_deepseek-v3_x10": "mbpp",
    "mbpp_smollm2-1.7b_batch": "mbpp",
}
SCORES = ("auto", "examples", "agreement", "norm", "seq", "min", "mixed")
SETTINGS = ({"min_pass_rate": 0.65, "ignore_given": True, "max_risk": 0.3}, {})


def cells(summary):
    heldout = summary.heldout
    risk = "none" if heldout.risk is None else f"{heldout.risk:.3f}"
    mark = "" if summary.certified else " (not certified)"
    return f"{summary.base_risk:.2f} | {summary.auroc:.3f} | {risk} / {heldout.answered:.2f}{mark}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=list(FILES))
    args = parser.parse_args()
    print("| Samples | Score" + " | Wrong | AUROC | Risk / answered" * len(SETTINGS) + " |")
    for name in args.names:
        problems = args.data / "problems" / f"{FILES[name]}.jsonl.gz"
        samples = args.data / "samples" / f"{name}.jsonl.gz"
        for score in SCORES:
            try:
                runs = [scg.run(problems, samples=samples, score=score, **s) for s in SETTINGS]
            except scg.InputError as error:
                if "would work" not in str(error):
                    raise
                continue
            row = " | ".join(cells(run.summary) for run in runs)
            print(f"| `{name}` | `{score}` | {row} |", flush=True)


if __name__ == "__main__":
    main()
