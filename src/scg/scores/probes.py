"""Inputs on which to compare samples, made from the prompt alone.

Gates are calibrated on these inputs. A change to what is made here, `scg.inputs` included, changes
`agreement`: it needs a new `recipe.VERSION`, with the old behaviour kept for older gates.
"""

from collections.abc import Sequence
from typing import Any

from scg.errors import Unusable
from scg.inputs.constants import harvest
from scg.inputs.constraints import with_constraints
from scg.inputs.inference import likely_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rng import Rng
from scg.inputs.rules import enforce
from scg.inputs.scalars import with_exact_floats
from scg.inputs.signature import NODES_IMPORT, Signature, read_signature
from scg.inputs.syntax import function_in, parse
from scg.records import Task
from scg.values.encoding import decode, encode

PROBES = 60


def stub(task: Task, entry: str) -> str:
    """The prompt's preamble and signature, as a program that does nothing."""
    if task.parameters is None:
        return f"{task.preamble}\ndef {entry}(*args, **kwargs): pass"
    parts = []
    for parameter in task.parameters:
        if parameter.keyword_only and "*" not in parts:
            parts.append("*")
        annotation = f": {parameter.annotation!r}" if parameter.annotation else ""
        parts.append(parameter.name + annotation + " = None" * parameter.optional)
    preamble = f"{task.preamble}\n{NODES_IMPORT}" if task.owner else task.preamble
    return f"{preamble}\ndef {entry}({', '.join(parts)}): pass"


def annotated(source: str, entry: str) -> Signature | None:
    """The function's signature, if the type of every parameter is stated."""
    try:
        if function_in(parse(source), entry) is None:
            return None
        signature = read_signature(source, entry, [])
    except Unusable:
        return None
    return signature if all(signature.slots) else None


def vary(task: Task, signature: Signature, examples: Sequence[bytes]) -> list[bytes]:
    """The examples and inputs like them, smallest first, so that a slow one costs the least."""
    rng = Rng("probes", task.prompt.strip())
    shown: list[tuple[Any, ...]] = [decode(data) for data in examples]
    rules = likely_rules(signature, shown, task.prompt)
    stated, rules = with_constraints(task, signature, shown, rules)
    rules = stated + rules
    mutator = Mutator(signature, harvest([], task.prompt), rng)
    parents = [with_exact_floats(arguments) for arguments in shown]
    found = dict.fromkeys(examples)
    for _ in range(10 * PROBES):
        fresh = not parents or rng.chance(0.25)
        made = enforce(rules, mutator.fresh() if fresh else mutator.mutate(rng.pick(parents)), rng)
        if made is not None and (data := encode(made)) not in found:
            found[data] = None
            if len(found) >= PROBES:
                break
    return sorted(found, key=len)
