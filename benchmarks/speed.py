"""Judging time beside EvalPlus, on the same candidates, inputs and workers, in one run.

    python benchmarks/speed.py DATA [right] [file] [--samples NAME] [--workers 2]

Needs bubblewrap, and `pip install ".[benchmarks]"`. Both sides run every test of every candidate,
with a limit of one second a test. The inputs are the distinct ones among HumanEval's drawn tests
and corner cases, cut to 600. Making the suites and starting the workers are outside both timings.

right  right candidates: each HumanEval reference, ten times over with a different comment
file   a whole sample file, where ours also runs identical programs once and shrinks
"""

import argparse
import pickle
import statistics
import subprocess
import sys
import time
from itertools import compress
from pathlib import Path

from detection import PLAIN
from msgspec.structs import replace

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.judging.judge import Judge
from scg.pipeline.suites import prepare
from scg.pipeline.verdicts import by_task
from scg.pipeline.workbench import open_workbench
from scg.records import Tests
from scg.targets import target_of
from scg.values.encoding import decode

TESTS = 600


def workload(bench, problems):
    for task, one in prepare(bench, problems, fuzzed=True).ready.items():
        given, suite = one.load(bench)
        tests = Tests(inputs=suite.tests.inputs[:TESTS], expected=suite.tests.expected[:TESTS])
        every = tuple(range(len(tests.inputs)))
        suite = replace(suite, tests=tests, scoring=(), labelling=every, evaluation=(), corners=())
        yield task, (one.problem, replace(given, tests=Tests(), origins=()), suite)


def judge(problem, given, suite, codes, runner):
    """(status, seconds) for each distinct program; each bears its share of the set-up."""
    start = time.perf_counter()
    one = Judge(target_of(problem), given, suite, runner)
    share, results = (time.perf_counter() - start) / len(codes), {}
    for code in dict.fromkeys(codes):
        start = time.perf_counter()
        status = one.verdict(code).status
        results[code] = status, time.perf_counter() - start + share
    return [results[code] for code in codes]


def ours(bench, work, codes):
    calls = [(task, (*work[task], codes[task], bench.runner)) for task in codes]
    list(bench.workers.map(judge, calls[:8]))
    start = time.perf_counter()
    results = dict(bench.workers.map(judge, calls))
    return time.perf_counter() - start, [result for task in codes for result in results[task]]


def theirs(work, codes, workers):
    jobs = []
    for task, programs in codes.items():
        problem, _, suite = work[task]
        tests = [[*map(decode, suite.tests.inputs)], [*map(decode, suite.tests.expected)]]
        packed = pickle.dumps(tests)
        jobs += [(code, problem.entry_point, packed) for code in programs]
    peer = Path(__file__).resolve().with_name("evalplus_peer.py")
    visible = ("/usr", "/lib", "/lib64", sys.base_prefix, sys.prefix, peer)
    command = ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--dev", "/dev"]
    command += ["--proc", "/proc", "--tmpfs", "/tmp"]
    command += [word for path in visible for word in ("--ro-bind-try", path, path)]
    done = subprocess.run(
        [*command, sys.executable, "-Wignore", peer],
        input=pickle.dumps((workers, jobs)),
        stdout=subprocess.PIPE,
        check=True,
    )
    seconds, *results = done.stdout.decode().splitlines()[-1].split()
    return float(seconds), [(r.split(":")[0], float(r.split(":")[1])) for r in results]


def compare(title, bench, work, codes, workers):
    (our_time, our), (their_time, their) = ours(bench, work, codes), theirs(work, codes, workers)
    agree = sum((a == "pass") == (b == "pass") for (a, _), (b, _) in zip(our, their, strict=True))
    full = [len(work[task][2].tests.inputs) == TESTS for task in codes for _ in codes[task]]
    a, b = (1000 * statistics.median(t for _, t in compress(side, full)) for side in (our, their))
    print(
        f"{title}: {len(our)} candidates, {agree} with the same verdict\n"
        f"  in all: scg {our_time:.1f} s, EvalPlus {their_time:.1f} s: "
        f"{their_time / our_time:.1f} times as fast\n"
        f"  median of the {sum(full)} with {TESTS} inputs: scg {a:.1f} ms, EvalPlus {b:.1f} ms: "
        f"{b / a:.1f} times as fast"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=["right", "file"])
    parser.add_argument("--samples", default="humaneval_codellama-34b-instruct_x10")
    parser.add_argument("--workers", type=int, default=2)
    args = parser.parse_args()
    problems = read_problems(args.data / "problems" / PLAIN)
    with open_workbench({"workers": args.workers, "tests": 900}) as bench:
        work = dict(workload(bench, problems.problems))
        sizes = [len(suite.tests.inputs) for _, _, suite in work.values()]
        print(f"Sandbox: {bench.runner.backend}. {statistics.fmean(sizes):.0f} inputs a problem.")
        if "right" in args.sections:
            codes = {t: [f"{w[1].reference}\n# {n}" for n in range(10)] for t, w in work.items()}
            compare("Right candidates", bench, work, codes, args.workers)
        if "file" in args.sections:
            samples = read_samples(args.data / "samples" / f"{args.samples}.jsonl.gz", problems)
            groups = by_task(samples.candidates)
            codes = {task: [c.code or "" for c in groups[task]] for task in work}
            compare(args.samples, bench, work, codes, args.workers)


if __name__ == "__main__":
    main()
