"""Whether an outcome passes a test. Decided outside the candidate's process."""

from collections.abc import Sequence
from typing import NamedTuple

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.records import Tests
from scg.values.comparison import Comparison
from scg.values.encoding import Undecodable, decode
from scg.values.objects import OPAQUE

_OPAQUE = f'{{"o":["{OPAQUE}"'.encode()
_LARGEST_CHECKED = 4 << 20
_TRIED = 50


class Failure(NamedTuple):
    input: bytes
    expected: bytes
    got: bytes


def picked(tests: Tests, positions: Sequence[int]) -> Tests:
    return Tests(
        inputs=tuple(tests.inputs[i] for i in positions),
        expected=tuple(tests.expected[i] for i in positions),
    )


def comparable(outcome: bytes, comparison: Comparison) -> bool:
    """Whether the outcome says enough about the value for it to be an expected one."""
    return comparison.mode == "truthy" or _OPAQUE not in outcome


def same(got: bytes, expected: bytes, comparison: Comparison) -> bool:
    """Compare two outcomes. Exceptions are the same if their types are."""
    if not (outcomes.returned(got) and outcomes.returned(expected)):
        raised = outcomes.exception_name(expected)
        return raised is not None and raised == outcomes.exception_name(got)
    if got == expected:
        return comparable(expected, comparison)
    # Decoding takes many times the memory of the text, and a value this much longer cannot match.
    if len(got) > (_LARGEST_CHECKED if comparison.mode == "truthy" else 65536) + 25 * len(expected):
        return False
    try:
        return comparison.same(decode(got), decode(expected))
    except Undecodable:
        return False


class Matcher:
    """`checker` is the problem's, under its harness. It has the last word on unequal results."""

    def __init__(self, comparison: Comparison, checker: Program | None, runner: Runner) -> None:
        self._comparison, self._checker, self._runner = comparison, checker, runner

    def passes(self, tests: Tests, got: Sequence[bytes]) -> list[bool]:
        if tuple(got) == tests.expected and _OPAQUE not in b"".join(got):
            return [True] * len(got)
        passed = [a == b and _OPAQUE not in b for a, b in zip(got, tests.expected, strict=True)]
        doubtful = []
        for i, ok in enumerate(passed):
            if ok:
                continue
            if self._checker and outcomes.returned(got[i]) and outcomes.returned(tests.expected[i]):
                doubtful.append(i)
            else:
                passed[i] = same(got[i], tests.expected[i], self._comparison)
        asked = [i for i in doubtful if len(got[i]) <= _LARGEST_CHECKED]
        answers = self._ask([(tests.inputs[i], got[i], tests.expected[i]) for i in asked])
        for i, answer in zip(asked, answers, strict=True):
            passed[i] = answer == b"true"
        return passed

    def try_checker(self, tests: Tests) -> None:
        """A broken checker would fail every candidate, and that must not pass for a verdict."""
        pairs = zip(tests.inputs[:_TRIED], tests.expected, strict=False)
        cases = [(data, result, result) for data, result in pairs if outcomes.returned(result)]
        for (data, _, _), answer in zip(cases, self._ask(cases), strict=False):
            if answer != b"true":
                raise Unusable(
                    f"the checker refuses the reference's own result on {outcomes.describe(data)} "
                    f"({outcomes.describe(answer)}); it is called as "
                    "checker(arguments, output, expected), and must return True for a right output"
                )

    def _ask(self, cases: list[tuple[bytes, bytes, bytes]]) -> list[bytes]:
        """The checker's outcome on each (input, output, expected)."""
        if not (self._checker and cases):
            return []
        return self._runner.run(self._checker, requests(cases)).outcomes
