"""The scores that run the code: `examples` and `agreement`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import msgspec

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack, requests
from scg.execution.runner import Runner
from scg.inputs.signature import read_signature
from scg.inputs.syntax import main_function
from scg.judging.foreign import fitted_arguments, fitted_result, is_foreign, program_for
from scg.judging.given import recorded_calls
from scg.judging.matching import same
from scg.prompts.languages import interface
from scg.records import Example, Task
from scg.scores.comparing import agreement_with, results_of
from scg.scores.probes import annotated, stub, vary
from scg.scores.scripts import observe_script
from scg.source.languages.declared import Unfit
from scg.source.languages.definitions import locate
from scg.values.encoding import decode, encode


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
    entry = entry_of(task, served) if served is not None else None
    if served is None or entry is None:
        return Behaviour()
    cases = read_examples(task, entry, task.examples, runner)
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


def entry_of(task: Task, code: str) -> str | None:
    """The function to call: the one that the prompt names, or else the code's main one."""
    if task.entry_point or not is_foreign(task):
        return task.entry_point or main_function(code)
    return program_for(task, code, None).entry or None


def _program(task: Task, code: str, entry: str, *, watch: bool = False) -> Program:
    return program_for(task, code, entry)._replace(watch_arguments=watch)


def read_examples(
    task: Task, entry: str, examples: Sequence[Example], runner: Runner
) -> list[tuple[bytes, bytes]]:
    """Each example's input and claimed result. They are source, so the sandbox reads them."""
    if not examples:
        return []
    program = Program(stub(task, entry), entry).under("scg.judging.asserts_harness", setup="")
    asked = [r for e in examples for r in (("record", e.call), ("evaluate", e.expected or ""))]
    answers = runner.run(program, requests(asked)).outcomes
    cases = []
    for recording, claim in zip(answers[::2], answers[1::2], strict=True):
        calls, error = recorded_calls(recording)
        if len(calls) == 1 and not error:
            cases.append((calls[0][0], claim))
    return list(_fitting(task, cases)) if is_foreign(task) else cases


def _fitting(task: Task, cases: Iterable[tuple[bytes, bytes]]) -> Iterator[tuple[bytes, bytes]]:
    """The cases as the task's language has them, less those that its signature cannot hold."""
    for data, claim in cases:
        with suppress(Unfit):
            arguments = encode(fitted_arguments(task, decode(data), exact=False))
            yield arguments, fitted_result(task, claim, task.comparison)


def probe_inputs_for(
    task: Task, entry: str, served: str, shown: list[bytes], proposed: Sequence[str], runner: Runner
) -> list[bytes]:
    inputs = _inputs(task, entry, served, shown, proposed, runner)
    if not is_foreign(task):
        return inputs
    return list(dict(_fitting(task, ((data, outcomes.NOT_RUN) for data in inputs))))


def _inputs(
    task: Task, entry: str, served: str, shown: list[bytes], proposed: Sequence[str], runner: Runner
) -> list[bytes]:
    source = stub(task, entry)
    if not shown:
        stated = annotated(source, entry) if task.parameters is not None else None
        if is_foreign(task):
            found = locate(served, task.language, entry)
            served = stub(interface(found, task.language), entry) if found else ""
        if signature := stated or annotated(served, entry):
            return vary(task, signature, [])
        calls = [Example(call=call) for call in proposed]
        shown = [data for data, _ in read_examples(task, entry, calls, runner)]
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
        name = entry_of(task, code) or entry
        return results_of(_program(task, code, name, watch=in_place), packed, runner)

    return agreement_with(served, ours, others, run, comparison)
