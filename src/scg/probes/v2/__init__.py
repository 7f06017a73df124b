"""The inputs on which gates of version 2 compare samples. Frozen: tests/golden pins them.

A function gets those of version 1, and empty arguments. A class or an edit gets `sessions`.
"""

import re
from collections.abc import Sequence

from scg.probes.v1.constraints import with_constraints
from scg.probes.v1.inference import likely_rules
from scg.probes.v1.rules import enforce
from scg.probes.v1.signature import read_signature
from scg.records import Task
from scg.values.encoding import decode, encode
from scg.values.rng import Rng

_NEVER_EMPTY = re.compile(r"(?i)non.?empty|(not|never) (be )?empty|at least one")


def emptied(task: Task, source: str, entry: str, examples: Sequence[bytes]) -> list[bytes]:
    """The first example with each argument empty, where version 1 infers that it never is."""
    shown = [decode(data) for data in examples]
    signature = read_signature(source, entry, shown) if shown else None
    if signature is None or _NEVER_EMPTY.search(task.prompt):
        return []
    inferred = likely_rules(signature, shown, task.prompt)
    stated, inferred = with_constraints(task, signature, shown, inferred)
    rules = stated + [rule for rule in inferred if not rule.text.endswith(": non-empty")]
    found = []
    for at, value in enumerate(shown[0]):
        if type(value) in (str, list, tuple, set, dict):
            kept = enforce(
                rules, (*shown[0][:at], type(value)(), *shown[0][at + 1 :]), Rng("empty")
            )
            if kept is not None and not all(rule.holds(kept) for rule in inferred):
                found.append(encode(kept))
    return list(dict.fromkeys(found))
