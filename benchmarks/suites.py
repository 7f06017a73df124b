"""The suites' health, the time to make them, and the planted bugs that they catch.

    python benchmarks/suites.py DATA [health] [planted]

health   fuzzes HumanEval from a cold cache: time, branch coverage and constant answers
planted  makes one small change at a time to each HumanEval+ reference, and counts the changed
         programs that fail our fuzzed tests, and those that fail HumanEval+'s base and extra tests
"""

import argparse
import ast
import copy
import os
import random
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from detection import PLAIN, PLUS, verdicts
from msgspec.structs import replace

import scg
from scg.datasets.problems import read_problems
from scg.pipeline.workbench import open_workbench
from scg.records import Candidate

SWAPS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.FloorDiv: ast.Mod,
}


def change(node):
    """Make one small change in place, if the node has one to make."""
    if isinstance(node, ast.Compare) and type(node.ops[0]) in SWAPS:
        node.ops[0] = SWAPS[type(node.ops[0])]()
    elif isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in SWAPS:
        node.op = SWAPS[type(node.op)]()
    elif isinstance(node, ast.Constant) and type(node.value) in (int, bool):
        node.value = (not node.value) if type(node.value) is bool else node.value + 1
    else:
        return False
    return True


def mutants(problem, most):
    tree = ast.parse(problem.references[0])
    places = [i for i, node in enumerate(ast.walk(copy.deepcopy(tree))) if change(node)]
    for place in random.Random(problem.task_id).sample(places, min(most, len(places))):
        changed = copy.deepcopy(tree)
        change(list(ast.walk(changed))[place])
        yield Candidate(task_id=problem.task_id, code=ast.unparse(changed))


def planted(data, most):
    problems = read_problems(data / "problems" / PLUS["humaneval"]).problems
    bugs = [bug for problem in problems for bug in mutants(problem, most)]
    lean = [replace(problem, extra_inputs=()) for problem in problems]
    with open_workbench({"time_limit": 0.25}) as bench:
        fuzzed = dict(verdicts(bench, lean, bugs, fuzzed=True))
        ours = {bug for bug, verdict in fuzzed.items() if 0 in verdict.drawn + verdict.corners}
        base = {bug for bug, verdict in fuzzed.items() if 0 in verdict.given}
        rest = verdicts(bench, problems, [bug for bug in bugs if bug not in base], fuzzed=False)
        theirs = base | {bug for bug, verdict in rest if verdict.status != "pass"}
    print(
        f"Of {len(bugs)} changed programs, some of them still right: the base tests catch "
        f"{len(base)}, HumanEval+ {len(theirs)}, and the fuzzed tests alone {len(ours)}."
    )
    for title, only in (("HumanEval+", theirs - ours), ("the fuzzed tests", ours - theirs)):
        print(f"  only {title}: {len(only)} {sorted(bug.task_id for bug in only)}")


def health(data):
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, SCG_CACHE_DIR=cache):
        start = time.perf_counter()
        summary = scg.fuzz(data / "problems" / PLAIN).summary
        seconds = time.perf_counter() - start
    print(
        f"{summary.problems} suites in {seconds:.0f} s on {os.cpu_count()} cores; mean branch "
        f"coverage {summary.branch_coverage:.1%}; one constant answer passes 65% on "
        f"{summary.weak} ({summary.weak / summary.problems:.1%})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("sections", nargs="*", default=["health", "planted"])
    parser.add_argument("--bugs", type=int, default=8, help="most changes to each reference")
    args = parser.parse_args()
    if "health" in args.sections:
        health(args.data)
    if "planted" in args.sections:
        planted(args.data, args.bugs)


if __name__ == "__main__":
    main()
