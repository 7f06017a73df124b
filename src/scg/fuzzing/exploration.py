"""Explore: grow a pool of valid inputs, guided by the reference's branches and comparisons.

No candidate is ever seen here. Budgets are counts of inputs and steps, never seconds, so the pool
depends on the seed alone.
"""

import json
from collections import Counter
from collections.abc import Callable
from typing import Any

from scg.execution.tracing import RELATIONS
from scg.fuzzing.oracle import Oracle, Trace
from scg.inputs.mutation import Mutator
from scg.inputs.rules import Rule, enforce
from scg.inputs.scalars import toward, with_exact_floats, with_leaf
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments, leaves
from scg.values.rng import Rng

_ROUNDS, _MOST_ROUNDS = 16, 32
_IDLE_ROUNDS, _ENOUGH = 2, 0.3  # with this share of the pool, the search ends when it finds nothing
_STEPS_AN_INPUT = 500  # the budget, on average; a costly reference gets fewer inputs
_LEAST_BATCH = 30
_MOST_OVERRUNS = 4
_FARTHEST_CONSTANT = 1000
_SPANNING = 120
_STEPS_A_VERDICT, _TESTS_RUN, _LEAST_KEPT = 200_000, 600, 25
_LARGE, _STRETCH = 60, 8


class Corpus:
    """Valid inputs, and the smallest that shows each behaviour."""

    def __init__(self) -> None:
        self.traces: list[Trace] = []
        self.witnesses: dict[object, Trace] = {}
        self.by_path: dict[bytes, list[Trace]] = {}
        self.outputs: Counter[bytes] = Counter()
        self._parsed: dict[tuple[bytes, bytes], list[object]] = {}

    def features(self, trace: Trace) -> list[object]:
        key = (trace.path, trace.relations)
        if key not in self._parsed:
            hits, relations = (_numbers(text) for text in key)
            self._parsed[key] = [
                *(("probe", n) for n in hits),
                *(("relation", n) for n in relations),
            ]
        return self._parsed[key]

    @property
    def feature_count(self) -> int:
        return sum(isinstance(feature, tuple) for feature in self.witnesses)

    def is_new(self, trace: Trace) -> bool:
        return any(feature not in self.witnesses for feature in self.features(trace))

    def affordable(self) -> list[Trace]:
        """The pool without its costliest inputs, if they would make every verdict slow."""
        total, limit = 0, 0
        for count, trace in enumerate(sorted(self.traces, key=lambda trace: trace.steps), 1):
            total += trace.steps
            if count > _LEAST_KEPT and total * min(1, _TESTS_RUN / count) > _STEPS_A_VERDICT:
                break
            limit = trace.steps
        needed = {t.data for feature, t in self.witnesses.items() if isinstance(feature, tuple)}
        return [trace for trace in self.traces if trace.steps <= limit or trace.data in needed]

    def add(self, trace: Trace) -> None:
        self.traces.append(trace)
        self.by_path.setdefault(trace.path, []).append(trace)
        self.outputs[trace.outcome] += 1
        size = len(trace.data)
        for feature in (*self.features(trace), trace.path, trace.steps.bit_length()):
            known = self.witnesses.get(feature)
            if known is None or size < len(known.data):
                self.witnesses[feature] = trace


def _magnitude(arguments: Arguments) -> int:
    return max((abs(leaf) for leaf in leaves(arguments) if type(leaf) is int), default=0)


def _numbers(text: bytes) -> list[int]:
    try:
        return [int(number) for number in json.loads(text)]
    except (ValueError, TypeError):
        return []


class Explorer:
    """`rules` bind every input. Half of the inputs keep `preferred` too, to please a contract."""

    def __init__(
        self, oracle: Oracle, mutator: Mutator, rules: list[Rule], preferred: list[Rule], rng: Rng
    ) -> None:
        self.oracle, self.mutator, self.rng = oracle, mutator, rng
        self.rules, self.preferred = rules, rules + preferred
        self.pool = Corpus()
        self._tried: set[bytes] = set()
        self._repeats = 0  # proposals in this round that had been tried
        self._closest: dict[int, tuple[Any, Trace, Any, Any]] = {}

    def explore(self, examples: list[Trace], size: int) -> Corpus:
        self._tried.update(trace.data for trace in examples)
        for trace in examples:
            self.pool.add(trace)
        roots = [with_exact_floats(trace.arguments) for trace in examples]
        budget = size * _STEPS_AN_INPUT
        batch = max(_LEAST_BATCH, min(budget // self.oracle.step_limit, 100))
        idle = 0  # rounds since the reference last did something new
        for number in range(_MOST_ROUNDS):
            known, tried, self._repeats = self.pool.feature_count, len(self._tried), 0
            self._admit(self._run(self._proposer(roots), batch))
            is_drained = self._repeats > 7 * (len(self._tried) - tried)
            self._chase()
            if number == 0:
                self._try_constants()
            pool = self.pool.traces
            idle = idle + 1 if self.pool.feature_count == known else 0
            cost = sum(trace.steps for trace in pool) + self.oracle.wasted_steps
            settled = idle >= _IDLE_ROUNDS and (is_drained or len(pool) >= _ENOUGH * size)
            spent = number >= 2 and cost > budget
            if settled or spent or len(pool) >= size or self.oracle.overruns >= _MOST_OVERRUNS:
                break
            affordable = budget // _ROUNDS * len(self._tried) // max(cost, 1)
            batch = max(_LEAST_BATCH, min(size // _ROUNDS, affordable))
        return self.pool

    def span(self, at: int, limit: int) -> None:
        """Spread an argument over its stated range, if size costs the reference next to nothing.

        Where it does cost, right code may be far slower, and such inputs are left to `large`.
        """
        rng, pool, top = self.rng, self.pool.traces, min(limit, _FARTHEST_CONSTANT)
        usable = [t.arguments for t in pool if t.arguments[at:] and type(t.arguments[at]) is int]
        reached = max((arguments[at] for arguments in usable), default=top)
        if reached >= top:
            return

        def propose() -> Arguments:
            values = list(with_exact_floats(rng.pick(usable)))
            values[at] = top if rng.chance(0.1) else rng.between(reached, top)
            return tuple(values)

        steps, size = max(t.steps for t in pool), max(len(t.outcome) for t in pool)
        for trace in self._run(propose, _SPANNING):
            # Twice the work for four times the number allows for a loop over its digits.
            allowed = 2 * steps if trace.arguments[at] >= 4 * reached > 0 else steps
            if trace.steps <= allowed and len(trace.outcome) <= 2 * size + 8:
                self.pool.add(trace)

    def adopt(self, examples: list[Trace], inputs: list[tuple[bytes, Arguments]]) -> Corpus:
        """A pool of inputs that were found elsewhere."""
        known = {trace.data for trace in examples}
        new = [
            (data, arguments)
            for data, arguments in inputs
            if data not in known and all(rule.holds(arguments) for rule in self.rules)
        ]
        # Their author chose their size, so the examples' size is no limit on them.
        self.oracle.fit_limits([(t.data, t.arguments) for t in examples] + new[:50])
        for trace in examples + self.oracle.trace(new):
            self.pool.add(trace)
        return self.pool

    def large(self) -> list[Trace]:
        """Valid inputs far beyond the examples' size on which the reference is still quick."""
        rng, mutator, oracle = self.rng, self.mutator, self.oracle

        def propose() -> Arguments:
            parent = with_exact_floats(rng.pick(self.pool.traces).arguments)
            return mutator.fresh() if rng.chance(0.6) else mutator.mutate(parent)

        # Work in C grows with the numbers and counts no steps, so the sizes are tried in turn,
        # and the search ends at the first that overruns.
        mutator.stretch = _STRETCH
        proposals = sorted(self._proposals(propose, _LARGE), key=lambda case: _magnitude(case[1]))
        mutator.stretch = 1
        return oracle.trace_until_costly(proposals)

    def _proposer(self, roots: list[Arguments]) -> Callable[[], Arguments]:
        rng, pool, mutator = self.rng, self.pool, self.mutator
        if not pool.traces:
            return lambda: mutator.mutate(rng.pick(roots)) if roots else mutator.fresh()
        commonest = pool.outputs.most_common(1)[0][0]
        rare = [trace for trace in pool.traces if trace.outcome != commonest] or pool.traces
        witnesses, paths = list(pool.witnesses.values()), list(pool.by_path.values())
        examples = {id(trace) for trace in pool.traces[: len(roots)]}

        def propose() -> Arguments:
            roll = rng.random()
            if roll < 0.15:
                return mutator.fresh()
            if roll < 0.35 and roots:
                return mutator.mutate(rng.pick(roots))
            parent = rng.pick(witnesses if roll < 0.5 else rare if roll < 0.8 else rng.pick(paths))
            arguments = parent.arguments
            return mutator.mutate(
                with_exact_floats(arguments) if id(parent) in examples else arguments
            )

        return propose

    def _run(self, propose: Callable[[], Arguments], count: int) -> list[Trace]:
        return self.oracle.trace(self._proposals(propose, count), self._never_equal())

    def _proposals(
        self, propose: Callable[[], Arguments], count: int
    ) -> list[tuple[bytes, Arguments]]:
        batch: list[tuple[bytes, Arguments]] = []
        for _ in range(2 * count):
            rules = self.preferred if self.rng.chance(0.5) else self.rules
            arguments = enforce(rules, propose(), self.rng)
            if arguments is None:
                continue
            if (data := encode(arguments)) in self._tried:
                self._repeats += 1
            else:
                self._tried.add(data)
                batch.append((data, arguments))
                if len(batch) == count:
                    break
        return batch

    def _never_equal(self) -> list[int]:
        sites = range(self.oracle.instrumented.comparisons)
        return [s for s in sites if ("relation", s * RELATIONS + 2) not in self.pool.witnesses]

    def _admit(self, traces: list[Trace]) -> None:
        for trace in traces:
            self.pool.add(trace)
        for trace in traces[:60]:
            self._note_misses(trace)

    def _note_misses(self, trace: Trace) -> None:
        for site, distance, left, right in decode(trace.misses) if trace.misses else ():
            if site not in self._closest or distance <= self._closest[site][0]:
                self._closest[site] = (distance, trace, left, right)

    def _try_constants(self) -> None:
        """The code's own numbers, whatever the examples' size, if they add no work."""
        rng, pool = self.rng, self.pool.traces
        numbers = [n for n in self.mutator.constants.coded if 10 < n <= _FARTHEST_CONSTANT]
        usable = [t for t in pool if any(type(leaf) is int for leaf in leaves(t.arguments))]
        if not (numbers and usable):
            return

        def propose() -> Arguments:
            arguments = with_exact_floats(rng.pick(usable).arguments)
            old = rng.pick([leaf for leaf in leaves(arguments) if type(leaf) is int])
            return with_leaf(arguments, old, rng.pick(numbers) + rng.between(-1, 2))

        steps, size = max(t.steps for t in pool), max(len(t.outcome) for t in pool)
        for trace in self._run(propose, min(10 * len(numbers), 60)):
            if trace.steps <= steps and len(trace.outcome) <= 2 * size + 8:
                self.pool.add(trace)

    def _chase(self) -> None:
        """Aim at the comparisons whose sides were never equal. This may leave the examples' size,
        so an input is kept only if it does something new."""
        targets = [self._closest[site] for site in self._never_equal() if site in self._closest]
        if not targets:
            return

        def propose() -> Arguments:
            _, trace, left, right = self.rng.pick(targets)
            return toward(trace.arguments, left, right, self.rng)

        for trace in self._run(propose, min(8 * len(targets), 40)):
            self._note_misses(trace)
            if self.pool.is_new(trace):
                self.pool.add(trace)
