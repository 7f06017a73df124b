"""The scores that run the code: `examples` and `agreement`."""

from collections.abc import Sequence

import msgspec

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.inputs.signature import read_signature
from scg.records import Example, Task
from scg.scores.comparing import agreement_with, results_of
from scg.scores.probes import annotated, stub, vary
from scg.scores.scripts import observe_script
from scg.targets import target_of
from scg.targets.matching import same
from scg.values.encoding import decode


class Behaviour(msgspec.Struct, frozen=True, kw_only=True):
    """None where the prompt offers nothing to measure with."""

    examples: float | None = None
    agreement: float | None = None


def observe(
    task: Task, codes: Sequence[str | None], proposed: Sequence[str], runner: Runner
) -> Behaviour:
    """Run the first program on the prompt's examples, and beside the others on inputs like them."""
    if task.script:
        examples, agreement = observe_script(task, codes, runner)
        return Behaviour(examples=examples, agreement=agreement)
    served = codes[0]
    entry = target_of(task).entry_in(served) if served is not None else None
    if served is None or entry is None:
        return Behaviour()
    cases = target_of(task).cases(task.examples, entry, runner)
    claims = [(data, claim) for data, claim in cases if outcomes.returned(claim)]
    examples = None
    if claims:
        got = results_of(_program(task, served, entry), pack(data for data, _ in claims), runner)
        right = [same(a, b, task.comparison) for a, (_, b) in zip(got, claims, strict=True)]
        examples = sum(right) / len(right)
    if len(codes) < 2:
        return Behaviour(examples=examples)
    shown = [data for data, _ in cases]
    inputs = probe_inputs_for(task, entry, served, shown, proposed, runner)
    agreement = _agreement(task, entry, served, codes[1:], inputs, runner) if inputs else None
    return Behaviour(examples=examples, agreement=agreement)


def _program(task: Task, code: str, entry: str, *, watch: bool = False) -> Program:
    return target_of(task).program(code, entry, watch=watch)


def probe_inputs_for(
    task: Task, entry: str, served: str, shown: list[bytes], proposed: Sequence[str], runner: Runner
) -> list[bytes]:
    inputs = _inputs(task, entry, served, shown, proposed, runner)
    return list(dict(target_of(task).fitting((data, outcomes.NOT_RUN) for data in inputs)))


def _inputs(
    task: Task, entry: str, served: str, shown: list[bytes], proposed: Sequence[str], runner: Runner
) -> list[bytes]:
    source = stub(task, entry)
    if not shown:
        stated = annotated(source, entry) if task.parameters is not None else None
        served = target_of(task).typed_source(served, entry)
        if signature := stated or annotated(served, entry):
            return vary(task, signature, [])
        calls = [Example(call=call) for call in proposed]
        shown = [data for data, _ in target_of(task).cases(calls, entry, runner)]
    if not shown:
        return []
    try:
        return vary(task, read_signature(source, entry, [*map(decode, shown)]), shown)
    except Unusable:
        return shown


def _agreement(
    task: Task,
    entry: str,
    served: str,
    others: Sequence[str | None],
    inputs: list[bytes],
    runner: Runner,
) -> float:
    packed, comparison = pack(inputs), task.comparison
    ours = results_of(_program(task, served, entry), packed, runner)
    in_place = {outcome for outcome in ours if outcomes.returned(outcome)} == {b"null"}
    if in_place:
        comparison = msgspec.structs.replace(comparison, mode="arguments")
        ours = results_of(_program(task, served, entry, watch=True), packed, runner)

    def run(code: str) -> list[bytes]:
        name = target_of(task).entry_in(code) or entry
        return results_of(_program(task, code, name, watch=in_place), packed, runner)

    return agreement_with(served, ours, others, run, comparison)
