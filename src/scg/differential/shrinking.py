"""A shorter and plainer case that still shows the same thing."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.exploration import Explorer
from scg.cases.parts import parts, replaced, scalars
from scg.fuzzing.shrinking import simpler
from scg.values.encoding import encode
from scg.values.objects import Object

_ROUNDS, _BATCH, _MOST_VARIANTS = 60, 60, 1500


def shrunk(
    case: Case, explorer: Explorer, first_failing: Callable[[list[Case]], Case | None]
) -> Case:
    is_typed = explorer.is_well_typed(case)
    tried: set[bytes] = set()
    for _ in range(_ROUNDS):
        limit = size(case)
        variants = {
            (rank := size(v))[-1]: (rank, v)
            for v in islice(_variants(case, explorer), _MOST_VARIANTS)
        }
        ranked = sorted(
            pair for data, pair in variants.items() if pair[0] < limit and data not in tried
        )
        usable = (v for _, v in ranked if not is_typed or explorer.is_well_typed(v))
        batch = list(islice(usable, _BATCH))
        if not batch:
            break
        found = first_failing(batch)
        tried.update(map(encode, batch[: batch.index(found)] if found else batch))
        case = found or case
    return case


def size(case: Case) -> tuple[int, int, float, bytes]:
    data = encode(case)
    numbers = [
        abs(leaf) for _, leaf in scalars(case) if type(leaf) in (int, float) and leaf == leaf
    ]
    return len(case), len(data), sum(min(number, 1e300) for number in numbers), data


def _variants(case: Case, explorer: Explorer) -> Iterator[Case]:
    for start in range(len(case)):
        for span in dict.fromkeys((len(case) - start, 2, 1)):
            if shorter := calls.without(case, range(start, start + span)):
                yield shorter
    for path, domain, value in explorer.sequences.given(case):
        call = next(part for at, part in parts(case) if at == path[:-1])
        key = path[-1]
        is_needed = type(key) is int and (key + 1 in call.state or call.state.get("*"))
        if domain.parameter.optional and not is_needed:
            rest = {other: item for other, item in call.state.items() if other != key}
            yield replaced(case, path[:-1], Object(call.kind, rest))
        for plainer in _plainer(value):
            yield replaced(case, path, plainer)
    # The key that one call stores is the one that the next looks up.
    leaves = scalars(case)
    for value in dict.fromkeys(leaf for _, leaf in leaves):
        paths = [path for path, leaf in leaves if type(leaf) is type(value) and leaf == value]
        for plainer in islice(simpler(value, []), 12) if len(paths) > 1 else ():
            variant = case
            for path in paths:
                variant = replaced(variant, path, plainer)
            yield variant


def _plainer(value: Any) -> Iterator[Any]:
    kind = getattr(value, "kind", "")
    if kind == calls.FILE:
        yield from (replaced(value, ("text",), text) for text in simpler(value.state["text"], []))
    elif kind == "datetime.timedelta":
        yield from (Object(kind, state) for state in simpler(value.state, []) if len(state) == 3)
    elif kind == calls.LAMBDA:
        yield Object(kind, "lambda x: x")
    else:
        yield from simpler(value, [])
    if type(value) is int and 9 < abs(value) < 10**20:  # what matters may be one of its digits
        digits = str(value)
        for at in range(value < 0, len(digits)):
            yield from (int(digits[:at] + new + digits[at + 1 :]) for new in ("", "0", "1"))
