"""Verdicts and suites in C++, Java, JavaScript and Perl, against the published figures.

    python benchmarks/multilang.py DATA [given] [suites] [own] [apps] [--only NAME] [--first N]

DATA holds problems/, samples/ and multilang/. Results are cached, so a run that is stopped goes on
from where it was. Each line is for one file.

    given   `--suite given`: agreement with the published verdicts, or pass@1
    suites  the share of the problems that get a fuzzed suite with `--reference`
    own     the same without it, from the references in the problems' own language
    apps    `scg run` on Java programs for APPS, judged by Python references
"""

import argparse
import gzip
import json
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import scg
from scg.pipeline.loading import load_problems
from scg.pipeline.suites import prepare
from scg.pipeline.workbench import Options, open_workbench


class Benchmark(NamedTuple):
    problems: str
    python: str
    published: float | None = None  # pass@1, in percent


BENCHMARKS = {
    "humaneval_js": Benchmark("humaneval_js", "HumanEval"),
    "humaneval_java": Benchmark("humaneval_java", "HumanEval"),
    "humaneval_cpp": Benchmark("humaneval_cpp", "HumanEval"),
    "mbplp": Benchmark("mbplp_release_v1", "mbpp", 38.41),
    "mbjsp": Benchmark("mbjsp_release_v1.2", "mbpp", 78.67),
    "mbjp": Benchmark("mbjp_release_v1.2", "mbpp", 85.30),
    "mbcpp": Benchmark("mbcpp_release_v1.2", "mbpp", 79.60),
}


def read(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write(path: Path, rows: list[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def given(problems: Path, samples: list[dict], published: float | None, options: Options) -> str:
    file = write(problems.with_name("samples.jsonl"), samples)
    results = scg.evaluate(problems, samples=file, suite="given", **options).results
    statuses = dict(Counter(result.status for result in results).most_common())
    passed = [result.status == "pass" for result in results]
    if published is not None:
        return (
            f"pass@1 {100 * sum(passed) / len(passed):.2f}, published {published:.2f}; {statuses}"
        )
    unlike = [
        f"{result.task_id} ({result.status})"
        for result, sample, ours in zip(results, samples, passed, strict=True)
        if result.status == "skipped" or ours != sample["published_pass"]
    ]
    return f"{1 - len(unlike) / len(results):.1%} of {len(results)} agree; not {', '.join(unlike)}"


def suites(problems: Path, options: Options) -> str:
    every = load_problems(problems, options)
    with open_workbench(options) as bench:
        ready = prepare(bench, every.problems, fuzzed=True).ready
    health = [one.health for one in ready.values() if one.health and one.health.fuzzed]
    own = sum(one.branch_coverage is None for one in health)
    total = len(every.problems) + len(every.skipped)
    return (
        f"{len(health)} of {total} ({len(health) / total:.1%}) have a fuzzed suite: "
        f"{len(health) - own} from Python, {own} from their own reference; "
        f"{sum(one.left_out > 0 for one in health)} have tests left out"
    )


def apps(data: Path, first: int | None, folder: Path, options: Options) -> str:
    samples = read(data / "samples/apps_java_gpt-4_x6.jsonl.gz")
    tasks = list(dict.fromkeys(sample["task_id"] for sample in samples))[:first]
    summary = scg.run(
        data / "problems/apps_test_subset.jsonl.gz",
        samples=write(folder / "java.jsonl", [s for s in samples if s["task_id"] in tasks]),
        score="auto",
        min_pass_rate=0.65,
        ignore_given=True,
        max_risk=0.3,
        **options,
    ).summary
    return (
        f"{summary.problems} of {len(tasks)} problems ({len(summary.not_fuzzed)} not fuzzed), "
        f"wrong {summary.base_risk:.2f}, AUC {summary.auroc}, certified {summary.certified}, "
        f"held out {summary.heldout}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help="given, suites, own, apps; all but own by default")
    parser.add_argument("--only", action="append", choices=list(BENCHMARKS))
    parser.add_argument("--first", type=int, help="problems of each file")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    data, options = arguments.data, Options(workers=arguments.workers)
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or ["given", "suites", "apps"]:
            if part == "apps":
                print(f"apps: {apps(data, arguments.first, Path(scratch), options)}", flush=True)
                continue
            for name in arguments.only or BENCHMARKS:
                benchmark = BENCHMARKS[name]
                rows = read(data / f"multilang/{benchmark.problems}.jsonl.gz")[: arguments.first]
                problems = write(Path(scratch, "problems.jsonl"), rows)
                if part == "given":
                    tasks = {row["task_id"] for row in rows}
                    samples = read(data / f"multilang/{name}_samples.jsonl.gz")
                    samples = [sample for sample in samples if sample["task_id"] in tasks]
                    line = given(problems, samples, benchmark.published, options)
                elif part in ("suites", "own"):
                    python = data / f"problems/{benchmark.python}.jsonl.gz"
                    line = suites(
                        problems, options | {"reference": python if part == "suites" else None}
                    )
                else:
                    parser.error(f"there is no part {part!r}")
                print(f"{part} {name}: {line}", flush=True)


if __name__ == "__main__":
    main()
