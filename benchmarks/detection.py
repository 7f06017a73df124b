"""What the fuzzed tests catch, beside EvalPlus's extra tests.

    python benchmarks/detection.py DATA [caught] [false] [contracts] [other-models] [--details]

DATA holds problems/, evalplus/ and samples/. Only samples that pass the base tests take part, and
only the fuzzed tests decide: `plus_input` is removed before anything else is done.

caught        of the samples that EvalPlus's extra tests fail, the share that ours fail
false         of those that EvalPlus passes, the share that ours fail on plain HumanEval
contracts     the same on HumanEval+ and MBPP+, with their contracts
other-models  `caught` and `false` on samples with no published EvalPlus verdicts, which are
              made here by running EvalPlus's inputs in the sandbox
"""

import argparse
import gzip
import json
from pathlib import Path

from msgspec.structs import replace

from scg.datasets.problems import read_problems
from scg.datasets.samples import read_samples
from scg.pipeline.suites import prepare
from scg.pipeline.verdicts import by_task, judge_all
from scg.pipeline.workbench import open_workbench
from scg.records import Candidate

PLUS = {"humaneval": "HumanEvalPlus-v0.1.9.jsonl.gz", "mbpp": "MbppPlus-v0.1.0.jsonl.gz"}
PLAIN = "HumanEval.jsonl.gz"
OTHER_MODELS = {
    "humaneval": ["humaneval_gpt-4_x10", "humaneval_codellama-34b-instruct_x10"],
    "mbpp": ["mbpp_gpt-3.5_x1", "mbpp_smollm2-1.7b_batch"],
}


def published(data, benchmark):
    """(candidate, passes the extra tests, an input that it fails) for those that pass the base."""
    for path in sorted(data.glob(f"evalplus/*_{benchmark}_eval_results.json*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            results = json.load(file)["eval"]
        for task, rows in results.items():
            for row in rows:
                if row["base_status"] == "pass":
                    candidate = Candidate(task_id=task, code=row["solution"])
                    yield candidate, row["plus_status"] == "pass", row["plus_fail_tests"][:1]


def judged_here(bench, data, benchmark):
    problems = read_problems(data / "problems" / PLUS[benchmark])
    files = [data / "samples" / f"{name}.jsonl.gz" for name in OTHER_MODELS[benchmark]]
    every = [c for file in files for c in read_samples(file, problems).candidates]
    distinct = list({(c.task_id, c.code): c for c in every}.values())
    base = [replace(problem, extra_inputs=()) for problem in problems.problems]
    passing = [c for c, v in verdicts(bench, base, distinct, fuzzed=False) if v.status == "pass"]
    for candidate, verdict in verdicts(bench, problems.problems, passing, fuzzed=False):
        yield candidate, verdict.status == "pass", (verdict.status, verdict.counterexample)


def verdicts(bench, problems, candidates, *, fuzzed):
    wanted = {candidate.task_id for candidate in candidates}
    prepared = prepare(bench, [p for p in problems if p.task_id in wanted], fuzzed=fuzzed)
    for one in judge_all(bench, prepared.ready, by_task(candidates)).values():
        yield from zip(one.candidates, one.verdicts, strict=True)


def failed_by_ours(bench, path, samples, title, *, expected, details):
    """A sample whose problem got no suite counts as not failed."""
    problems = [replace(p, extra_inputs=()) for p in read_problems(path).problems]
    found = dict(verdicts(bench, problems, [sample[0] for sample in samples], fuzzed=True))
    failed = on_drawn = slow = 0
    for candidate, _, theirs in samples:
        verdict = found.get(candidate)
        fails = verdict is not None and 0 in verdict.drawn + verdict.corners
        failed += fails
        on_drawn += fails and 0 in verdict.drawn
        is_slow = verdict is not None and verdict.slow and not fails
        slow += is_slow
        if details and fails != expected:
            ours = verdict and (sum(verdict.drawn), verdict.counterexample or verdict.reason)
            why = ours if fails or not ours else theirs
            print(f"    {candidate.task_id}{' (slow)' * is_slow}: {why!s:.260}")
    share = failed / len(samples)
    print(
        f"{title}: {failed} of {len(samples)} = {share:.1%} fail ({on_drawn} on the drawn tests); "
        f"{slow} more pass and are marked slow"
    )


def measure(bench, data, sections, samples_of, details):
    for benchmark, name in PLUS.items():
        samples = list(samples_of(benchmark))
        wrong, right = ([s for s in samples if s[1] == passes] for passes in (False, True))
        for section, path, chosen, expected in (
            ("caught", name, wrong, True),
            ("false", PLAIN if benchmark == "humaneval" else None, right, False),
            ("contracts", name, right, False),
        ):
            if section in sections and path:
                problems, title = data / "problems" / path, f"{section}, {path}"
                failed_by_ours(bench, problems, chosen, title, expected=expected, details=details)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=["caught", "false"])
    parser.add_argument("--details", action="store_true", help="list the misses and false alarms")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slow", default="pass", choices=["pass", "fail"])
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    data = args.data
    with open_workbench({"seed": args.seed, "slow": args.slow, "workers": args.workers}) as bench:
        measure(bench, data, args.sections, lambda name: published(data, name), args.details)
        if "other-models" in args.sections:
            print("Other models:")
            sections = ["caught", "false"]
            measure(bench, data, sections, lambda n: judged_here(bench, data, n), args.details)


if __name__ == "__main__":
    main()
