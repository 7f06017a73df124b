"""A script's references, as the judges of which input texts are valid."""

import re
from collections.abc import Sequence

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.runner import Runner
from scg.fuzzing.oracle import DISPUTED, NOT_DETERMINISTIC, Trace, as_tests
from scg.fuzzing.script_budget import Witness
from scg.records import Given, Problem, Tests
from scg.targets import target_of
from scg.targets.matching import picked
from scg.targets.script import DIFFERS, Script
from scg.values.encoding import decode

SEVERAL_ANSWERS = (
    "it has several right answers (its references {}); give it a `checker` to judge them"
)
_ALLOWS_SEVERAL = re.compile(
    r"(?i)(print|output|choose|выведите) (out )?(any|любо|an arbitrary)"
    r"|(print|output)[^.]*(any of them|in (any|arbitrary) order)"
    r"|(multiple|several|many|more than one) (\w+ ){0,2}(answer|solution)[^.]*\bany\b"
)
_WITNESSES = 3  # the reference, and two that check it
_CHECKED_ON = 25  # given tests, for the references after the first
_CHEAP, _DEAREST = 5000, 600_000  # steps on the first example
_LEAST_STEPS = 30_000
_QUICK_SECONDS = 0.06  # on the first example, with loading
_LEAST_CHECKED = 30
_UNLIKE_GIVEN = "gives an output unlike those of the given tests"
_NUMBER = re.compile(r"[-+]?[0-9.]+(e[-+]?[0-9]+)?")


class Panel:
    """Up to three references that pass the given tests. The quickest one guides the fuzzer."""

    def __init__(self, problem: Problem, given: Given, runner: Runner) -> None:
        self._problem, self._given, self._runner = problem, given, runner
        self._cases = problem.cases or Tests()
        self.may_be_several = not problem.checker and bool(
            _ALLOWS_SEVERAL.search(problem.task.prompt)
        )
        self.witnesses = self._choose()
        printed = {token for text in self._cases.expected for token in decode(text).split()}
        self._words = {token.casefold() for token in printed if not _NUMBER.fullmatch(token)}
        self._few_words = len(self._words) <= min(5, len(self._cases.inputs) // 5)
        self._negative = any(token[0] == "-" for token in printed) or len(self._cases.inputs) < 10
        self._silent = not all(decode(text).strip() for text in self._cases.expected)

    def _choose(self) -> list[Witness]:
        problem, given, cases = self._problem, self._given, self._cases
        if not given.reference:
            if sum(DIFFERS in warning for warning in given.warnings) and not problem.checker:
                raise Unusable(SEVERAL_ANSWERS.format("all differ from its tests' outputs"))
            return []
        smallest = sorted(range(len(cases.inputs)), key=lambda i: len(cases.inputs[i]))
        some = picked(cases, sorted({0, *smallest[:_CHECKED_ON]}))
        dissent = sum(DIFFERS in warning for warning in given.warnings)
        costed = []
        for source in problem.references[problem.references.index(given.reference) :]:
            if found := self._costed(source):
                costed.append(found)
            if sum(steps <= _CHEAP for steps, _ in costed) > _WITNESSES and not self.may_be_several:
                break
        sound: list[Witness] = []
        for steps, witness in sorted(costed, key=lambda pair: max(pair[0], _CHEAP)):
            enough = len(sound) >= _WITNESSES and not self.may_be_several
            if enough or (sound and steps > 20 * sound[0].oracle.step_limit):
                break
            source, fault = witness.source, None
            if source != given.reference:
                fault = Script(problem).try_reference(source, some, self._runner)[0]
            dissent += fault is not None and fault.startswith(DIFFERS)
            sound += [witness] * (fault is None)
        # One that differs where three agree, and the statement allows one answer, is just wrong.
        if dissent and not problem.checker and (self.may_be_several or dissent >= len(sound)):
            raise Unusable(SEVERAL_ANSWERS.format("disagree on its own tests"))
        return sound[:_WITNESSES]

    def _costed(self, source: str) -> tuple[int, Witness] | None:
        """A reference's cost on the first test, in steps. None if it cannot be used to fuzz."""
        try:
            witness = Witness(self._problem, self._given, source, self._runner)
            witness.oracle.step_limit = _DEAREST
            traces = witness.trace([decode(self._cases.inputs[0])[0]])
        except (Unusable, RecursionError):
            return None
        if not traces:
            return None
        witness.oracle.step_limit = max(_LEAST_STEPS, 2 * traces[0].steps)
        return max(traces[0].steps, 2 * _CHEAP * (witness.seconds > _QUICK_SECONDS)), witness

    def trace(self, texts: Sequence[str]) -> list[Trace]:
        """The inputs that the first reference takes, and answers as it does the given ones."""
        first = self.witnesses[0]
        traces = first.trace(list(texts))
        kept = [trace for trace in traces if self._is_usual(decode(trace.outcome))]
        first.oracle.rejections[_UNLIKE_GIVEN] += len(traces) - len(kept)
        return kept

    def _is_usual(self, printed: str) -> bool:
        """No output, "None", "inf" or a stray -1 is a reference that lost its footing."""
        prompt = self._problem.task.prompt.casefold()
        for token in set(printed.casefold().split()):
            if _NUMBER.fullmatch(token):
                if (
                    token[0] == "-"
                    and not self._negative
                    and not re.search(r"-\s?1\b|negat", prompt)
                ):
                    return False
            elif self._few_words and token not in self._words and token not in prompt:
                return False
        return self._silent or bool(printed.strip())

    def confirm(self, traces: list[Trace]) -> list[Trace]:
        """Keep the inputs on which the others agree; with no others, a second run must."""
        first, *others = self.witnesses
        matcher = target_of(self._problem).matcher(
            first.source, self._problem.comparison, self._runner
        )
        differing = 0
        checks: Sequence[Witness | None] = [*others] or [None]
        for other in checks:
            if other is None:
                program = target_of(self._problem).program(first.source)._replace(fresh=False)
                packed = [trace.packed for trace in reversed(traces)]
                got = self._runner.run(program, packed, seed=1).outcomes[::-1] if traces else []
            else:
                traces, got = _answers(other, traces)
            passed = matcher.passes(as_tests(traces), got)
            differing += sum(
                not ok and outcomes.returned(a) for ok, a in zip(passed, got, strict=True)
            )
            traces = [trace for trace, ok in zip(traces, passed, strict=True) if ok]
            first.oracle.rejections[DISPUTED if other else NOT_DETERMINISTIC] += passed.count(False)
        if self.may_be_several and differing > len(traces) / 10:
            raise Unusable(SEVERAL_ANSWERS.format("often differ, and its statement allows that"))
        return traces


def _answers(other: Witness, traces: list[Trace]) -> tuple[list[Trace], list[bytes]]:
    """As many of the inputs as a reference can afford, and its outcome on each."""
    other.oracle.step_limit *= 3
    answers: dict[bytes, bytes] = {}
    done, count = 0, _LEAST_CHECKED
    while some := traces[done : done + count]:
        answers |= {t.data: t.outcome for t in other.trace([t.arguments[0] for t in some])}
        done += len(some)
        count = other.affordable(len(traces) - done)
        count *= count >= min(_LEAST_CHECKED, len(traces) - done)
    return traces[:done], [answers.get(trace.data, outcomes.NOT_RUN) for trace in traces[:done]]
