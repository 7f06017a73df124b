"""Running samples on the same inputs, and how often they give the same results."""

from collections.abc import Callable, Sequence

from scg.execution import outcomes
from scg.execution.program import Program
from scg.execution.runner import Runner
from scg.targets.matching import same
from scg.values.comparison import Comparison

_LARGEST = 1 << 20  # bytes of a result that is still compared


def results_of(program: Program, packed: list[bytes], runner: Runner) -> list[bytes]:
    """An outcome for each input. Those after a time-out are not run."""
    got = runner.run(program, packed, strikes=1).outcomes
    return [outcome if len(outcome) <= _LARGEST else outcomes.NOT_RUN for outcome in got]


def agreement_with(
    served: str,
    ours: Sequence[bytes],
    others: Sequence[str | None],
    run: Callable[[str], Sequence[bytes]],
    comparison: Comparison,
) -> float:
    """The share of the others' outcomes that equal `ours`, which are those of `served`.

    A failure agrees with nothing. Each distinct program is run once, and counts each time.
    """
    agreed: dict[str | None, int] = {None: 0}
    for code in others:
        if code is not None and code not in agreed:
            pairs = zip(ours if code == served else run(code), ours, strict=True)
            agreed[code] = sum(outcomes.returned(b) and same(a, b, comparison) for a, b in pairs)
    return sum(agreed[code] for code in others) / (len(others) * len(ours))
