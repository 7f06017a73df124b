"""APPS: how much of it is fuzzed, and whether the verdicts and the fuzzed tests can be trusted.

    python benchmarks/apps.py DATA [fuzzed] [published] [alarms] [--details]

fuzzed     the share of each file's problems that get a fuzzed suite, with no model
published  our verdicts on the given tests, beside the publishers'
alarms     of the samples that pass every given test, those under 0.65 on 100 fuzzed ones
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path
from statistics import fmean

import scg
from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.judging.judge import Judge
from scg.pipeline.suites import prepare
from scg.pipeline.workbench import open_workbench
from scg.records import UNRUN
from scg.targets import target_of

TEST, TRAIN = "apps_test_subset", "apps_train_call_based_subset"
SAMPLES = "samples/apps_gpt-4-turbo_x6.jsonl.gz"
TESTS = 100


def problem_file(data, name=TEST):
    return data / "problems" / f"{name}.jsonl.gz"


def fuzzed(data, _details):
    for name in (TEST, TRAIN):
        made = scg.fuzz(problem_file(data, name))
        count = sum(health.fuzzed for health in made.health.values())
        total = len(made.health) + len(made.summary.skipped)
        print(f"{name}: {count} of {total} fuzzed ({count / total:.1%})")
        print(f"    {len(made.health) - count} drawn from their given tests")
        kinds = Counter(why.split(" (")[0][:45] for why in made.summary.skipped.values())
        for why, times in kinds.most_common():
            print(f"    {times} skipped: {why}")


def on_given_tests(data):
    return scg.evaluate(problem_file(data), samples=data / SAMPLES, suite="given").results


def published(data, details):
    results = on_given_tests(data)
    with gzip.open(data / SAMPLES, "rt") as file:
        rates = [json.loads(line)["published_pass_rate"] for line in file]
    pairs = zip(results, rates, strict=True)
    differing = [(row, rate) for row, rate in pairs if (row.status == "pass") != (rate == 1)]
    agree = len(results) - len(differing)
    print(f"{agree} of {len(results)} verdicts agree ({agree / len(results):.2%})")
    print("    ours, where they differ:", dict(Counter(row.status for row, _ in differing)))
    for row, rate in differing if details else ():
        print(
            f"    {row.task_id} {row.sample} {row.status} theirs {rate} {row.counterexample!s:.230}"
        )


def try_codes(problem, given, suite, codes, runner):
    """For each program, its pass rate and its smallest failure."""
    judge = Judge(target_of(problem), given, suite, runner)

    def first_needed(verdict):
        at = verdict.drawn.find(UNRUN, -TESTS)
        return None if at < 0 else ("drawn", at)

    verdicts = (judge.partial_verdict(code, first_needed) for code in codes)
    return [(fmean(v.drawn[-TESTS:]), v.counterexample) for v in verdicts]


def alarms(data, details):
    problems = read_problems(problem_file(data))
    candidates = read_samples(data / SAMPLES, problems).candidates
    passing = {}
    for row, candidate in zip(on_given_tests(data), candidates, strict=True):
        if row.status == "pass":
            passing.setdefault(row.task_id, {})[row.sample] = candidate.code
    rates = {}
    with open_workbench({}) as bench:
        wanted = [problem for problem in problems.problems if problem.task_id in passing]
        calls = (
            (task, (one.problem, *one.load(bench), list(passing[task].values()), bench.runner))
            for task, one in prepare(bench, wanted, fuzzed=True).ready.items()
            if not one.not_fuzzed
        )
        for task, found in bench.workers.map(try_codes, calls):
            rates |= {(task, n): one for n, one in zip(passing[task], found, strict=True)}
    for limit in (0.65, 0.95, 1.0):
        under = sum(rate < limit for rate, _ in rates.values())
        print(f"under {limit}: {under} of {len(rates)} ({under / len(rates):.1%})")
    for (task, sample), (rate, example) in sorted(rates.items()) if details else ():
        if rate < 0.95:
            print(f"    {task} {sample} {rate:.2f} {example!s:.300}")


def main():
    parts = {part.__name__: part for part in (fuzzed, published, alarms)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--details", action="store_true", help="list the samples")
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args.data, args.details)


if __name__ == "__main__":
    main()
