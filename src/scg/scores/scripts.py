"""`examples` and `agreement` for whole programs that read standard input.

Gates are calibrated on these inputs. A change to what `scg.inputs.stdin` makes from a statement
changes `agreement`: it needs a new `recipe.VERSION`, with the old behaviour kept for older gates.
"""

from collections.abc import Sequence

from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.inputs.rng import Rng
from scg.inputs.stdin.writer import writers
from scg.records import Task
from scg.scores.comparing import agreement_with
from scg.targets.matching import same
from scg.values.encoding import encode

_PROBES = 24  # each costs a process for each sample


def probe_inputs(task: Task) -> list[bytes]:
    """The statement's examples, and then inputs like them, smallest first."""
    shown = [example.call for example in task.examples]
    found = writers([], shown, task.prompt, Rng("probes", task.prompt.strip()))
    made = sorted(found[0].write(_PROBES), key=len) if found else []
    return [encode((text,)) for text in dict.fromkeys([*shown, *made])]


def observe_script(
    task: Task, codes: Sequence[str | None], runner: Runner
) -> tuple[float | None, float | None]:
    """The first program's pass rate on the examples, and how often the others print the same."""
    served, others = codes[0], codes[1:]
    if served is None or not task.examples:
        return None, None
    shown = [encode((example.call,)) for example in task.examples]
    inputs = probe_inputs(task) if others else list(dict.fromkeys(shown))
    packed = pack(inputs)

    def run(code: str) -> list[bytes]:
        # Not `results_of`: stored gates rest on comparing printed text of any length.
        return runner.run(Program.for_task(task, code, ""), packed, strikes=1).outcomes

    ours = run(served)
    claims = [encode(example.expected or "") for example in task.examples]
    right = [
        same(ours[inputs.index(data)], claim, task.comparison)
        for data, claim in zip(shown, claims, strict=True)
    ]
    agreement = agreement_with(served, ours, others, run, task.comparison) if others else None
    return sum(right) / len(right), agreement
