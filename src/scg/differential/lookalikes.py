"""Results that are equal, and that a caller could still tell apart. They get a warning.

Most such changes are harmless, so they do not fail a check. But they are also a model's typical
slips: `/` for `//`, a reversed sort into a dict, a dropped copy.
"""

from collections.abc import Iterator, Sequence

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside.running import RESULT
from scg.cases.printing import Code
from scg.cases.sequences import Sequences
from scg.differential.pairs import Pair, Pairs
from scg.differential.shrinking import size
from scg.differential.witness import witness
from scg.values.encoding import decode

_MOST_TRIED = 40


def shown_differently(
    agreeing: Sequence[Pair], pairs: Pairs, sequences: Sequences
) -> Iterator[str]:
    """Such as 2 and 2.0, or a dict in another order."""
    rules = pairs.rules._replace(as_shown=True)
    for pair in sorted(agreeing, key=lambda pair: size(pair.old.case)):
        assert pair.new
        every = rules.differences(case := pair.old.case, pair.old.outcome, pair.new.outcome)
        if found := [each for each in every if sequences.is_target(case[each.position])]:
            example = witness(pair._replace(differences=found)).example
            yield (
                f"equal results show differently: `{'; '.join(example.input.splitlines())}` "
                f"gave {example.expected}, and now gives {example.got}"
            )
            return


def shared(agreeing: Sequence[Pair], pairs: Pairs, sequences: Sequences) -> Iterator[str]:
    """Each result is scribbled on, and the call made again. A copy shows nothing of that."""
    spread = agreeing[:: 1 + len(agreeing) // (3 * _MOST_TRIED)]
    cases = [case for pair in spread if (case := _up_to_a_collection(pair, sequences))]
    cases = sorted(cases[:_MOST_TRIED], key=size)
    twice = [(*case, case[-1]) for case in cases]
    old, new = (each.on(each.code, scribble=True).run(twice) for each in (pairs.old, pairs.new))
    for case, one, other in zip(cases, old, new, strict=True):
        if not (one.finished and other.finished):
            continue
        if pairs.rules.differences(one.case, one.outcome, other.outcome):
            if not pairs.run([one.case])[0].differs:
                yield (
                    "one version shares a list, dict or set where the other makes a new one, "
                    f"which shows if a caller changes the result of `{'; '.join(Code(case).lines)}`"
                )
            return


def _up_to_a_collection(pair: Pair, sequences: Sequences) -> Case:
    """The case as far as a call of the target that returns a list, a dict or a set."""
    case, outcome = pair.old.case, decode(pair.old.outcome)
    for at, step in enumerate(case[: pair.valid]):
        is_collection = type(outcome[at, RESULT]) in (list, dict, set)
        if is_collection and sequences.is_target(step) and at not in calls.needed(case):
            return case[: at + 1]
    return ()
