"""The inputs on which gates of version 2 compare samples. Frozen: tests/golden pins them.

A function gets those of version 1, and empty arguments. A class or an edit gets `sessions`.
"""

import re
from collections.abc import Sequence

from scg.probes import v1
from scg.probes.v1.constraints import with_constraints
from scg.probes.v1.inference import likely_rules
from scg.probes.v1.rules import enforce
from scg.probes.v1.signature import read_signature
from scg.records import Task
from scg.values.encoding import decode, encode
from scg.values.rng import Rng

_NEVER_EMPTY = re.compile(r"(?i)non.?empty|(not|never) (be )?empty|at least one")


def calls(task: Task, source: str, entry: str, examples: Sequence[bytes]) -> list[bytes] | None:
    """Examples seldom show an empty argument, so version 1 infers that there is none."""
    found, shown = v1.calls(task, source, entry, examples), [decode(data) for data in examples]
    signature = read_signature(source, entry, shown)
    if not (found and shown and signature) or _NEVER_EMPTY.search(task.prompt):
        return found
    inferred = likely_rules(signature, shown, task.prompt)
    stated, inferred = with_constraints(task, signature, shown, inferred)
    rules = stated + [rule for rule in inferred if not rule.text.endswith(": non-empty")]
    for at, (value, slot) in enumerate(zip(shown[0], signature.slots, strict=False)):
        if type(value) in (str, list, tuple, set, dict) and all(s.fields is None for s in slot):
            emptied = (*shown[0][:at], type(value)(), *shown[0][at + 1 :])
            if (kept := enforce(rules, emptied, Rng("empty"))) is not None:
                found.append(encode(kept))  # last, since a program that hangs there runs no more
    return list(dict.fromkeys(found))
