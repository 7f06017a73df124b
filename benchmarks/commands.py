"""Whole commands with one worker, each beside a peer in the same run.

    python benchmarks/commands.py DATA [evalplus] [mbpp] [demo] [rerun] [--every N]
                                  [--evalplus PYTHON] [--release PYTHON]

evalplus  `scg eval --suite given` from a cold cache beside `evalplus.evaluate`, on six right
          programs a problem. HumanEval+'s inputs with a number over 10,000 are left out, since on
          those both sides only wait for the programs. EvalPlus runs inside bubblewrap.
mbpp      `scg run` on MBPP from a cold cache, beside an earlier scg
demo      `scg demo`, likewise
rerun     `scg run` on 10,000 problems from a full cache, likewise

`--every` takes only every Nth problem. CPU time counts every process that a command starts.
"""

import argparse
import ctypes
import gzip
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import scale

PR_SET_CHILD_SUBREAPER = 36


def timed(command, folder):
    """Seconds by the clock and of CPU, and the megabytes of the largest process."""

    def cpu():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    environment = os.environ | {"SCG_CACHE_DIR": str(folder / "cache")}
    start, before = time.perf_counter(), cpu()
    with open(folder / "log", "w+") as log:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) > 1:
            sys.exit(f"{command} failed:\n{(folder / 'log').read_text()[-2000:]}")
    seconds = time.perf_counter() - start
    with suppress(ChildProcessError):
        while os.wait():  # those that outlived their parent
            pass
    return seconds, cpu() - before, usage.ru_maxrss / 1024


def report(title, ours, theirs):
    sides = (f"{s:.1f} s, {cpu:.1f} s of CPU, {mb:.0f} MB" for s, cpu, mb in (ours, theirs))
    ratios = f"{theirs[0] / ours[0]:.1f} times as fast, {theirs[1] / ours[1]:.1f} by CPU"
    print(f"{title}: {' against '.join(sides)}: {ratios}", flush=True)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    with gzip.open(path, "rt") as file:
        return [*map(json.loads, file)]


def scg(python, *arguments):
    return [python, "-m", "scg", *map(str, arguments), "--workers", "1"]


def evalplus(args, folder):
    rows = read_rows(args.data / "problems" / "HumanEvalPlus-v0.1.9.jsonl.gz")[:: args.every]
    for row in rows:
        inputs = row["plus_input"]
        row["plus_input"] = [i for i in inputs if all(type(n) is not int or n <= 10**4 for n in i)]
    write_rows(folder / "p.jsonl", rows)
    solutions = (
        (r, f"{r['prompt']}{r['canonical_solution']}\n_ = {n}\n") for r in rows for n in range(6)
    )
    write_rows(folder / "s.jsonl", [{"task_id": r["task_id"], "solution": s} for r, s in solutions])
    ours = scg(sys.executable, "eval", "p.jsonl", "--samples", "s.jsonl", "--suite", "given")
    visible = ("/usr", "/lib", "/lib64", sys.base_prefix, Path(args.evalplus).parent.parent)
    peer = [
        "bwrap",
        "--unshare-all",
        "--as-pid-1",
        "--clearenv",
        "--dev",
        "/dev",
        "--proc",
        "/proc",
    ]
    peer += ["--tmpfs", "/tmp", "--bind", folder, folder, "--setenv", "HOME", folder]
    peer += [word for path in visible for word in ("--ro-bind-try", path, path)]
    peer += ["--setenv", "HUMANEVAL_OVERRIDE_PATH", "p.jsonl", args.evalplus, "-m"]
    peer += ["evalplus.evaluate", "humaneval", "--samples", "s.jsonl", "--parallel", "1"]
    report(f"{6 * len(rows)} programs", timed(ours, folder), timed(peer, folder))
    print("    EvalPlus:", *(folder / "log").read_text().splitlines()[-2:])


def beside_release(title, args, folder, *arguments, rerun=False):
    sides = []
    for side, python in (("ours", sys.executable), ("theirs", args.release)):
        (folder / side).mkdir()
        sides.append([timed(scg(python, *arguments), folder / side) for _ in range(1 + rerun)][-1])
    report(title, *sides)


def mbpp(args, folder):
    rows = read_rows(args.data / "problems" / "mbpp.jsonl.gz")[:: args.every]
    wanted = {f"Mbpp/{row['task_id']}" for row in rows}
    replies = read_rows(args.data / "samples" / "mbpp_smollm2-1.7b_batch.jsonl.gz")
    samples = write_rows(folder / "s.jsonl", [r for r in replies if r["custom_id"] in wanted])
    arguments = write_rows(folder / "p.jsonl", rows), "--samples", samples, "--score", "mixed"
    beside_release(f"{len(rows)} of MBPP's problems", args, folder, "run", *arguments)


def demo(args, folder):
    beside_release("scg demo", args, folder, "demo")


def rerun(args, folder):
    scale.write_files(folder, size := 10_000 // args.every, 10)
    arguments = "run", folder / "p.jsonl", "--samples", folder / "s.jsonl"
    beside_release(f"A rerun of {size:,} problems", args, folder, *arguments, rerun=True)


def main():
    parts = {part.__name__: part for part in (evalplus, mbpp, demo, rerun)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--evalplus", default=sys.executable, help="a Python that has EvalPlus")
    parser.add_argument("--release", default=sys.executable, help="a Python with an earlier scg")
    args = parser.parse_args()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in args.parts or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](args, Path(folder))


if __name__ == "__main__":
    main()
