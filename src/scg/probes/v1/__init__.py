"""The inputs on which gates of version 1 compare samples. Frozen: tests/golden pins them.

A gate's threshold means something only with the very inputs that scored it. So nothing here may
change what it makes, nor import the fuzzer in `scg.inputs`, which is free to change.
"""

from collections.abc import Sequence

from scg.probes.v1.constraints import with_constraints
from scg.probes.v1.inference import likely_rules
from scg.probes.v1.mutation import Mutator
from scg.probes.v1.rules import enforce
from scg.probes.v1.scalars import exact, harvest
from scg.probes.v1.signature import read_signature
from scg.probes.v1.stdin.writer import writers
from scg.records import Task
from scg.values.encoding import decode, encode
from scg.values.parts import map_leaves
from scg.values.rng import Rng

_CALLS = 60
_TEXTS = 24  # each costs a process for each sample


def calls(task: Task, source: str, entry: str, examples: Sequence[bytes]) -> list[bytes] | None:
    shown = [decode(data) for data in examples]
    signature = read_signature(source, entry, shown)
    if signature is None or not (shown or all(signature.slots)):
        return None
    rng = Rng("probes", task.prompt.strip())
    inferred = likely_rules(signature, shown, task.prompt)
    stated, inferred = with_constraints(task, signature, shown, inferred)
    mutator = Mutator(signature, harvest(task.prompt), rng)
    parents = [map_leaves(one, lambda v: exact(v) if type(v) is float else v) for one in shown]
    found = dict.fromkeys(examples)
    for _ in range(10 * _CALLS):
        fresh = not parents or rng.chance(0.25)
        made = mutator.fresh() if fresh else mutator.mutate(rng.pick(parents))
        kept = enforce(stated + inferred, made, rng)
        if kept is not None and (data := encode(kept)) not in found:
            found[data] = None
            if len(found) >= _CALLS:
                break
    return sorted(found, key=len)


def texts(task: Task) -> list[bytes]:
    """For a script: the statement's examples, and then inputs like them, smallest first."""
    shown = [example.call for example in task.examples]
    found = writers([], shown, task.prompt, Rng("probes", task.prompt.strip()))
    made = sorted(found[0].write(_TEXTS), key=len) if found else []
    return [encode((text,)) for text in dict.fromkeys([*shown, *made])]
