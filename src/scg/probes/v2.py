"""The inputs on which new gates compare samples. They come from the fuzzer in `scg.inputs`.

A gate records their `fingerprint`, and is refused by an scg that would make others. Before the
fuzzer of a release changes, freeze what is used here, as in `v1`, and start a new version.
"""

import hashlib
from collections.abc import Sequence
from functools import cache

from scg.inputs.constants import harvest
from scg.inputs.constraints import with_constraints
from scg.inputs.inference import likely_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rules import enforce
from scg.inputs.scalars import with_exact_floats
from scg.inputs.signature import read_signature
from scg.records import Task
from scg.source.functions import function_in, parse
from scg.values.encoding import decode, encode
from scg.values.nodes import NODES_IMPORT
from scg.values.parts import Arguments
from scg.values.rng import Rng

_CALLS = 60
# Between them they reach each kind of value, and both stated and inferred rules.
_SPECIMENS: Sequence[tuple[str, list[Arguments]]] = (
    ("a: int, b: float, c: str, d: bool, e: bytes, f: complex, g: date, h: Decimal", []),
    ("a: dict[str, list[int]], b: set[int], c: tuple[int, str] | None, d: TreeNode", []),
    ("a, b, c", [([1, 4, 9], 2, "one, two 3"), ([0, 7], 1, "Red (fox)"), ([3, 5, 30], 0, "a-b")]),
    ("a, b", [([[0.5, 2.0], [1.0, 3.25]], "09:30"), ([[4.0]], "23:05")]),
)


def calls(task: Task, source: str, entry: str, examples: Sequence[bytes]) -> list[bytes] | None:
    """The examples and inputs like them, smallest first, so that a slow one costs the least.

    None if there are no examples, and the source does not state the type of every parameter.
    Raises `Unusable` if the source is not Python.
    """
    if function_in(parse(source), entry) is None:
        return None
    shown = [decode(data) for data in examples]
    signature = read_signature(source, entry, shown)
    if not (shown or all(signature.slots)):
        return None
    rng = Rng("probes", task.prompt.strip())
    inferred = likely_rules(signature, shown, task.prompt)
    stated, inferred = with_constraints(task, signature, shown, inferred)
    mutator = Mutator(signature, harvest([], task.prompt), rng)
    parents = [with_exact_floats(arguments) for arguments in shown]
    found = dict.fromkeys(examples)
    for _ in range(10 * _CALLS):
        fresh = not parents or rng.chance(0.25)
        made = mutator.fresh() if fresh else mutator.mutate(rng.pick(parents))
        if (kept := enforce(stated + inferred, made, rng)) is not None:
            found[encode(kept)] = None
        if len(found) >= _CALLS:
            break
    return sorted(found, key=len)


@cache
def fingerprint() -> str:
    """A digest of the inputs that are made for a few fixed tasks."""
    task = Task(prompt="The k-th 'word' of 12.\n1 <= a.length <= 9", owner="Solution")
    made = [
        calls(task, f"{NODES_IMPORT}\ndef f({parameters}): pass", "f", [*map(encode, examples)])
        for parameters, examples in _SPECIMENS
    ]
    return hashlib.sha256(repr(made).encode()).hexdigest()[:16]
