"""Suites for the documented functions and methods of real packages, and the faults that they catch.

python benchmarks/packages.py [FOLDER ...] [--faults N] [--details]

With no folders, four packages are installed into a temporary one.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from changes import functions, mutants, pip

import scg
from scg.records import WEAK

PACKAGES = {"humanize": "4.17.0", "validators": "0.36.0", "isodate": "0.7.2", "packaging": "24.2"}


def measure(folder, scratch, args):
    options = {"workers": args.workers, "python": args.python}
    made = scg.fuzz(folder, **options)
    said = made.summary.warnings

    def is_function(task):
        file, _, name = task.partition("::")
        return name in functions((folder / file).read_text())

    tasks = list(filter(is_function, [*made.health, *made.summary.skipped]))
    strong = [
        task
        for task in tasks
        if task in made.health and made.health[task].constant_pass_rate < WEAK
        if not any(warning.startswith("Weak") for warning in said.get(task, ()))
    ]
    rows = [{"task_id": t, "solution": (folder / t.partition("::")[0]).read_text()} for t in strong]
    places, each = [], Counter()
    for path, name, source, place in mutants(folder, random.Random(0)):
        task = f"{path.relative_to(folder).as_posix()}::{name}"
        if task in strong and each[task] < args.faults:
            each[task] += 1
            rows.append({"task_id": task, "solution": source})
            places.append(f"{task} {place}")
    samples = scratch / "samples.jsonl"
    samples.write_text("".join(json.dumps(row) + "\n" for row in rows))
    passes = [r.status == "pass" for r in scg.evaluate(folder, samples=samples, **options).results]
    references, faults = passes[: len(strong)], passes[len(strong) :]
    if args.details:
        for task in sorted(set(tasks) - set(strong)):
            print(f"    {task}: {made.summary.skipped.get(task) or said[task][-1]:.200}")
        for place, passed in sorted(zip(places, faults, strict=True)):
            print(f"    missed: {place}\n" * passed, end="")
    found = len(tasks), len(strong), sum(references), len(faults), faults.count(False)
    tell(folder.name, *found)
    return found


def tell(name, tasks, strong, references, faults, caught):
    print(
        f"{name}: {strong} of {tasks} suites are not weak ({strong / tasks:.0%}); {references} "
        f"pass the reference; they catch {caught} of {faults} faults ({caught / faults:.0%})",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, help="each a package's own")
    parser.add_argument("--faults", type=int, default=3, help="at most, in each function")
    parser.add_argument("--python")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--details", action="store_true", help="list what is weak or missed")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if not args.folders:
            pip("install", "--target", scratch, *map("==".join, PACKAGES.items()))
        folders = args.folders or [scratch / package for package in PACKAGES]
        tell("all", *map(sum, zip(*(measure(f, scratch, args) for f in folders), strict=True)))


if __name__ == "__main__":
    main()
