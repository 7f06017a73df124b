"""`--export evalplus`: a data set file that EvalPlus loads in place of HumanEval+ or MBPP+.

Left out, and why:

- an input with tuples, sets, bytes, objects, or keys that are not text: JSON would change it.
- a test that expects an exception, NaN, an iterator or an object of the program's own: EvalPlus
  pickles results and compares with `==`.
- a problem that loses over half its tests in those ways: the rest would be a weak suite.
- a problem with a `checker`, a `compare` other than `exact`, or an order that comes from a set:
  EvalPlus has no such setting.
- a problem whose reference imports neighbouring files: EvalPlus runs one text.
"""

import json
import shlex
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.pipeline.export.cases import Cases, Export, every_problem
from scg.pipeline.output import write_file
from scg.pipeline.suites import Preparation
from scg.pipeline.workbench import Workbench
from scg.source.functions import definition, parse
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode

_NOT_JSON = "JSON would change the input (tuples, sets, objects, keys that are not text)"
_NOT_EQUAL = "EvalPlus could not store or compare the result (exceptions, NaN, objects)"


def write_evalplus(out: Path, staged: Path, bench: Workbench, prepared: Preparation) -> Export:
    path = out / "evalplus.jsonl"
    left_out: dict[str, str] = {}
    sizes: list[int] = []

    def lines() -> Iterator[bytes]:
        for cases in every_problem(bench, prepared):
            try:
                row, note = _row(cases, bench.runner)
            except Unusable as reason:
                left_out[cases.problem.task_id] = f"all tests: {reason}"
                continue
            if note:
                left_out[cases.problem.task_id] = note
            sizes.append(len(row["base_input"]) + len(row["plus_input"]))
            yield json.dumps(row).encode() + b"\n"

    write_file(staged / path.name, lines())
    command = f"HUMANEVAL_OVERRIDE_PATH={shlex.quote(str(path))} evalplus.evaluate humaneval"
    return Export(
        path=str(path),
        command=f"{command} --samples FILE",
        problems=len(sizes),
        tests=sum(sizes),
        left_out=left_out,
    )


def _row(cases: Cases, runner: Runner) -> tuple[dict[str, Any], str]:
    """The problem's row, and a note of the tests that are not in it."""
    problem, comparison = cases.problem, cases.comparison
    if problem.checker or comparison.any_order or comparison.mode != "exact":
        need = "a checker" if problem.checker else f"the comparison {comparison.mode!r}"
        need = "any order to pass" if comparison.any_order else need
        raise Unusable(f"it needs {need}, and EvalPlus compares with ==")
    prompt, solution = _split(problem.task.prompt, cases.reference, problem.entry_point)
    tests = cases.given | cases.fuzzed
    plain = [data for data in tests if _survives_json(data)]
    if not plain:
        raise Unusable(_NOT_JSON)
    program = Program(prompt + solution, problem.entry_point).under("scg.pipeline.evalplus_harness")
    results = runner.run(program, pack(plain))
    if not results.loaded:
        failure = outcomes.describe(results.outcomes[0])
        raise Unusable(f"the reference does not load as one file: {failure}")
    kept = [
        data
        for data, got in zip(plain, results.outcomes, strict=True)
        if outcomes.returned(got) and same(got, tests[data], comparison)
    ]
    lost = {
        _NOT_JSON: len(tests) - len(plain),
        _NOT_EQUAL: len(plain) - len(kept) + cases.incomparable,
    }
    # What little is left (the empty lists, say) would pass wrong code under the suite's name.
    if 2 * len(kept) < len(tests):
        raise Unusable(f"in most, {max(lost, key=lost.__getitem__)}")
    base = [data for data in kept if data in cases.given] or kept[:1]
    row = {
        "task_id": problem.task_id,
        "entry_point": problem.entry_point,
        "prompt": prompt,
        "canonical_solution": solution,
        "contract": "".join(f"\n    {line}" for line in (problem.contract or "").splitlines()),
        # At 0 EvalPlus has a tolerance for floats alone. Any other value loosens integers too.
        "atol": 0 if comparison.abs_tol == Comparison().abs_tol else comparison.abs_tol,
        "base_input": [decode(data) for data in base],
        "plus_input": [decode(data) for data in kept if data not in base],
    }
    return row, "; ".join(f"{n} of its tests: {why}" for why, n in lost.items() if n)


def _survives_json(data: bytes) -> bool:
    try:
        return encode(tuple(json.loads(json.dumps(decode(data))))) == data
    except (TypeError, ValueError):
        return False


def _split(prompt: str, reference: str, entry: str) -> tuple[str, str]:
    """Two texts that EvalPlus joins to get the reference. A prompt in prose becomes a comment."""
    if reference.startswith(prompt):
        return prompt, reference.removeprefix(prompt)
    for rest in (f"\n\n{reference}", f"    ...\n\n\n{reference}"):
        with suppress(Unusable, SyntaxError), warnings.catch_warnings(action="ignore"):
            compile(parse(prompt + rest), "<prompt>", "exec", dont_inherit=True)
            head = parse(prompt + rest.removesuffix(reference))
            if definition(head, entry) or prompt.lstrip().startswith(('"""', "'''")):
                return prompt, rest
    return "".join(f"# {line}".rstrip() + "\n" for line in prompt.splitlines()), reference
