"""Time and the parent's memory for `scg run` at 1,000 and 10,000 problems.

    python benchmarks/scale.py [--sizes 1000 10000] [--samples 10]

The problems are generated here, all different, with about as much text as HumanEval's. Each size
runs twice: on an empty cache, and again on the full one, where nearly all the time is the parent's.
The smallest size is the peer of the others.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# The peak of the process itself. `ru_maxrss` would be that of its largest child.
MEASURED = """
import atexit, sys
from pathlib import Path
from scg.cli import main

peak = Path(sys.argv.pop(1))
atexit.register(lambda: peak.write_text(Path("/proc/self/status").read_text()))
main()
"""
# The parameter, an example, the right result, and two wrong ones.
KINDS = (
    ("x: int", "7", "x * {a} + {b}", "x * {a} - {b}", "abs(x) * {a} + {b}"),
    ("x: int", "9", "max(x, {a}) + {b}", "min(x, {a}) + {b}", "x + {b}"),
    ("x: int", "12", "(x + {b}) % {a}", "x % {a}", "(abs(x) + {b}) % {a}"),
    ("x: list[int]", "[1, 2]", "sum(x) * {a} + {b}", "len(x) + {b}", "sum(set(x)) * {a} + {b}"),
)
PROSE = "    The function is pure, and its callers rely on the result alone.\n" * 6
COMMENTS = "    # Work the result out in one step, as the description says.\n" * 4


def write_files(folder, size, samples):
    rng = random.Random(0)
    with open(folder / "p.jsonl", "w") as problems, open(folder / "s.jsonl", "w") as replies:
        for number in range(size):
            parameter, example, *forms = KINDS[number % len(KINDS)]
            constants = {"a": rng.randint(2, 9), "b": rng.randint(1, 99)}
            right, *wrong = (form.format(**constants) for form in forms)
            name = f"compute_{number}"
            prompt = f'def {name}({parameter}) -> int:\n    """Return {right}.\n{PROSE}    """\n'
            problem = {
                "task_id": f"scale/{number}",
                "prompt": prompt,
                "entry_point": name,
                "canonical_solution": f"{COMMENTS}    return {right}\n",
                "test": f"def check(f):\n    x = {example}\n    assert f({example}) == {right}\n",
            }
            print(json.dumps(problem), file=problems)
            for _ in range(samples):
                body = rng.choices([right, *wrong], [8, 1, 1])[0]
                sample = {
                    "task_id": problem["task_id"],
                    "completion": f"{COMMENTS}    return {body}\n",
                    "logprobs": [round(-rng.expovariate(5), 4) for _ in range(100)],
                }
                print(json.dumps(sample), file=replies)


def measure(folder, size):
    """Seconds, and the parent's peak in megabytes."""
    command = [sys.executable, "-c", MEASURED, "peak", "run", "p.jsonl", "--samples", "s.jsonl"]
    environment = os.environ | {"SCG_CACHE_DIR": str(folder / "cache")}
    start = time.perf_counter()
    done = subprocess.run([*command, "--json"], cwd=folder, env=environment, capture_output=True)
    seconds = time.perf_counter() - start
    if done.returncode > 1 or json.loads(done.stdout)["certificate"]["problems"] != size:
        sys.exit(f"The run did not calibrate on all {size:,} problems:\n{done.stderr.decode()}")
    return seconds, int((folder / "peak").read_text().split("VmHWM:")[1].split()[0]) / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10000])
    parser.add_argument("--samples", type=int, default=10)
    arguments = parser.parse_args()
    print("| Problems | Cache | Seconds | Ratio | Parent's peak, MB | Ratio |\n" + "|---" * 6 + "|")
    peers = {}
    for size in sorted(arguments.sizes):
        with tempfile.TemporaryDirectory() as name:
            write_files(Path(name), size, arguments.samples)
            for cache in ("empty", "full"):
                found = measure(Path(name), size)
                pairs = zip(found, peers.setdefault(cache, found), strict=True)
                cells = " | ".join(f"{ours:,.1f} | {ours / peer:.2f}" for ours, peer in pairs)
                print(f"| {size:,} | {cache} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
