"""Several programs for one task, tried on tests that come from its prompt or from the model.

A test is data: an input and the result that is claimed for it. Results are compared here, outside
the program's process.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.records import Example, Task
from scg.scores import scripts
from scg.scores.asserts import read_assert, tested_name
from scg.scores.behaviour import probe_inputs_for
from scg.scores.comparing import results_of
from scg.targets import target_of
from scg.targets.matching import same
from scg.values.comparison import Comparison
from scg.values.encoding import encode

_LARGEST_TEST = 1 << 16


class Case(NamedTuple):
    input: bytes
    expected: bytes


class Trials:
    def __init__(self, task: Task, runner: Runner) -> None:
        self.task, self.runner = task, runner
        self._shown = self._cases(task.examples)
        self.examples = [case for case in self._shown if outcomes.returned(case.expected)]

    def program(self, code: str) -> Program:
        return target_of(self.task).program(code, self.entry(code))

    def entry(self, code: str) -> str:
        if self.task.script:
            return ""
        return target_of(self.task).entry_in(code) or tested_name(self.task)

    def run(self, code: str, inputs: Sequence[bytes], *, watch: bool = False) -> list[bytes]:
        """An outcome for each input. Those after a time-out are not run."""
        if not inputs:
            return []
        program = self.program(code)._replace(watch_arguments=watch)
        return results_of(program, pack(inputs), self.runner)

    def passes(self, got: Sequence[bytes], cases: Sequence[Case]) -> tuple[bool, ...]:
        pairs = zip(got, cases, strict=True)
        return tuple(same(one, case.expected, self.task.comparison) for one, case in pairs)

    def written(
        self, asserts: Sequence[str], codes: Iterable[str | None]
    ) -> tuple[list[Case], dict[str, list[bytes]]]:
        """The model's tests that can be used, and each distinct program's outcomes on them.

        A test is dropped if it cannot be read, if working out its values fails, or if it hangs:
        some program runs out of time or memory on it, and none returns.
        """
        # One at a time, so that a test which hangs takes no other with it.
        read = {source: self._written(source) for source in dict.fromkeys(asserts)}
        cases = [case for source in asserts for case in read[source]]
        inputs = list(dict.fromkeys(case.input for case in cases))
        got = {code: self.run(code, inputs) for code in dict.fromkeys(codes) if code is not None}
        places: dict[bytes, int] = {}
        for at, data in enumerate(inputs):
            stuck = [code for code in got if got[code][at].startswith(outcomes.STRIKES)]
            if not stuck or any(outcomes.returned(each[at]) for each in got.values()):
                places[data] = at
                continue
            for code in stuck:
                got[code][at + 1 :] = self.run(code, inputs[at + 1 :])
        cases = [case for case in cases if case.input in places]
        return cases, {code: [got[code][places[case.input]] for case in cases] for code in got}

    def probes(self, codes: Iterable[str], proposed: Sequence[str]) -> list[bytes]:
        """Inputs to compare programs on. They do not depend on the order of `codes`."""
        if self.task.script:
            return scripts.probe_inputs(self.task)
        shown = [case.input for case in self._shown]
        for code in sorted(codes):
            entry = self.entry(code)
            calls = [call for call in proposed if call.startswith(f"{entry}(")]
            if found := probe_inputs_for(self.task, entry, code, shown, calls, self.runner):
                return found
        return []

    def comparison(self, *, watch: bool) -> Comparison:
        return replace(self.task.comparison, mode="arguments") if watch else self.task.comparison

    def _written(self, source: str) -> list[Case]:
        example = read_assert(self.task, source)
        return [
            case
            for case in self._cases([example] if example else [])
            if outcomes.returned(case.expected) and sum(map(len, case)) <= _LARGEST_TEST
        ]

    def _cases(self, examples: Sequence[Example]) -> list[Case]:
        if self.task.script:
            return [
                Case(encode((e.call,)), encode(e.expected) if e.expected else outcomes.NOT_RUN)
                for e in examples
            ]
        found = target_of(self.task).cases(examples, tested_name(self.task), self.runner)
        return [Case(*pair) for pair in found]
