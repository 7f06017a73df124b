"""Asking a problem's own asserts about results unlike the reference's."""

import re
from collections.abc import Sequence

from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.targets.target import Target
from scg.values.encoding import decode, encode
from scg.values.objects import OPAQUE, Object
from scg.values.parts import leaves

# Results to put in the place of the reference's, by test. The tests come from one piece of source.
Substitution = tuple[tuple[int, bytes], ...]

_LARGEST_REPLAYED = 1 << 20
_TYPE_TEST = re.compile(r"\bis (not )?(True|False)\b|\b(isinstance|type|str|repr)\(")
# Asserts that accept both of these for a call do not look at its result.
_NONSENSE = (encode(None), encode(Object(OPAQUE, ("nonsense", True))))


def _types(outcome: bytes) -> set[type]:
    return {type(leaf) for leaf in leaves(decode(outcome))}


def asserts_program(reference: Program, setup: str) -> Program:
    return reference.under("scg.targets.asserts_harness", setup=setup)


class Asserts:
    def __init__(
        self,
        target: Target,
        reference: str,
        origins: Sequence[tuple[int, int]],
        runner: Runner,
        seconds: float,
    ) -> None:
        self._program = asserts_program(target.program(reference), target.problem.setup)
        self._sources, self._origins = target.problem.tests, origins
        self._runner, self._seconds = runner, seconds
        self._replayed: dict[tuple[Substitution, ...], list[Substitution]] = {(): []}

    def accepted(self, results: dict[int, bytes]) -> list[int]:
        """The given tests, among these, whose asserts look at the result and hold for it."""
        alone = self._holding(
            [
                ((i, result),)
                for i, result in results.items()
                if outcomes.returned(result) and len(result) <= _LARGEST_REPLAYED
            ]
        )
        blind = self._holding([((i, nonsense),) for ((i, _),) in alone for nonsense in _NONSENSE])
        by_source: dict[int, list[tuple[int, bytes]]] = {}
        for ((i, result),) in alone:
            if not all(((i, nonsense),) in blind for nonsense in _NONSENSE):
                by_source.setdefault(self._origins[i][0], []).append((i, result))
        # `assert f(1) < f(2)` may hold for each result beside the reference's other, but not both.
        cases = [tuple(case) for case in by_source.values()]
        together = self._holding([case for case in cases if len(case) > 1])
        return [i for case in cases if len(case) == 1 or case in together for i, _ in case]

    def refused(self, results: dict[int, bytes], expected: Sequence[bytes]) -> list[int]:
        """Of tests whose result equals the reference's, those whose asserts want another type."""
        cases: list[Substitution] = [
            ((i, result),)
            for i, result in results.items()
            if _TYPE_TEST.search(self._sources[self._origins[i][0]])
            and outcomes.returned(result)
            and _types(result) != _types(expected[i])
        ]
        holding = self._holding(cases)
        return [case[0][0] for case in cases if case not in holding]

    def _holding(self, cases: list[Substitution]) -> list[Substitution]:
        """Remembered only as a whole. They share a process and its time-outs, so an answer to one
        program's case must not stand for another's: verdicts would depend on their company."""
        if (key := tuple(cases)) not in self._replayed:
            asked = requests(map(self._request, cases))
            answers = self._runner.run(self._program, asked, seconds=self._seconds).outcomes
            self._replayed[key] = [c for c, a in zip(cases, answers, strict=True) if a == b"true"]
        return self._replayed[key]

    def _request(self, case: Substitution) -> tuple[str, str, dict[int, bytes]]:
        source = self._sources[self._origins[case[0][0]][0]]
        return "replay", source, {self._origins[i][1]: result for i, result in case}
