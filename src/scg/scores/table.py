"""The outcomes of a task's programs, on inputs that come from its prompt or from the model.

Every score and strategy that runs code reads them here. A test is data: an input and the result
that is claimed for it. Results are compared outside the program's process.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.probes import v1, v2
from scg.records import Example, Task
from scg.scores.asserts import read_assert
from scg.targets import target_of
from scg.targets.matching import same

Row = tuple[bytes, ...]  # a program's outcome on each input

_LARGEST_RESULT = 1 << 20  # bytes; a longer one is not compared
_LARGEST_TEST = 1 << 16


class Test(NamedTuple):
    input: bytes
    expected: bytes


class Table:
    def __init__(self, task: Task, runner: Runner, entry: str | None = None) -> None:
        """`entry` is what to call where neither the prompt nor the code says."""
        self.task, self.target, self.runner = task, target_of(task), runner
        self._entry = self.target.tested_name if entry is None else entry
        self._rows: dict[tuple[str, tuple[bytes, ...], bool], Row] = {}
        self._shown = self._tests(task.examples, self._entry)
        self.examples = [test for test in self._shown if outcomes.returned(test.expected)]

    def entry(self, code: str) -> str:
        found = self.target.entry_in(code)
        return self._entry if found is None else found

    def program(self, code: str, *, watch: bool = False) -> Program:
        return self.target.program(code, self.entry(code), watch=watch)

    def row(
        self, code: str, inputs: Iterable[bytes], *, watch: bool = False, whole: bool = False
    ) -> Row:
        """The inputs after a time-out are not run. With `watch`, an outcome includes the arguments
        afterwards. With `whole`, it may be of any length.
        """
        key = code, tuple(inputs), watch
        if not key[1]:
            return ()
        if (row := self._rows.get(key)) is None:
            program = self.program(code, watch=watch)
            row = tuple(self.runner.run(program, pack(key[1]), overruns=1).outcomes)
            if sum(map(len, row)) <= _LARGEST_RESULT:
                self._rows[key] = row
        return tuple(
            one if whole or len(one) <= _LARGEST_RESULT else outcomes.NOT_RUN for one in row
        )

    def passes(self, row: Sequence[bytes], tests: Sequence[Test]) -> tuple[bool, ...]:
        pairs = zip(row, tests, strict=True)
        return tuple(same(one, test.expected, self.task.comparison) for one, test in pairs)

    def agreed(self, ours: Row, theirs: Row, *, watch: bool) -> list[bool]:
        """On which inputs they return the same. A failure agrees with nothing."""
        comparison = self.task.comparison
        if watch:
            comparison = replace(comparison, mode="arguments")
        pairs = zip(ours, theirs, strict=True)
        return [outcomes.returned(one) and same(other, one, comparison) for one, other in pairs]

    def probes(self, version: int, code: str, proposed: Sequence[str]) -> list[bytes]:
        """Inputs like the prompt's examples; failing those, of the types that the prompt or the
        code states; failing those, like the calls that the model proposed.
        """
        if self.target.takes_text:
            return v1.texts(self.task)
        # Last, since a program that hangs on an empty argument runs no more.
        return self._fitting(self._calls(code, proposed)) + (
            self.emptied(code) if version > 1 else []
        )

    def emptied(self, code: str) -> list[bytes]:
        """Inputs with an empty argument, which the examples give no reason to think valid."""
        entry, shown = self.entry(code), [test.input for test in self._shown]
        with suppress(Unusable):
            return self._fitting(v2.emptied(self.task, self.target.stub(entry), entry, shown))
        return []

    def _fitting(self, made: Iterable[bytes]) -> list[bytes]:
        return list(dict(self.target.fitting((data, outcomes.NOT_RUN) for data in made)))

    def _calls(self, code: str, proposed: Sequence[str]) -> list[bytes]:
        entry = self.entry(code)

        def made(source: str, shown: list[bytes]) -> list[bytes] | None:
            with suppress(Unusable):
                return v1.calls(self.task, source, entry, shown)
            return None

        stub, shown = self.target.stub(entry), self._shown
        if not shown:
            stated = [] if self.task.parameters is None else [stub]
            for source in (*stated, self.target.typed_source(code, entry)):
                if (found := made(source, [])) is not None:
                    return found
            shown = self._tests([Example(call=call) for call in proposed], entry)
        inputs = [test.input for test in shown]
        return (made(stub, inputs) or inputs) if inputs else []

    def written(
        self, asserts: Sequence[str], codes: Iterable[str | None]
    ) -> tuple[list[Test], dict[str, list[bytes]]]:
        """The model's tests that can be used, and each distinct program's outcomes on them.

        A test is dropped if it cannot be read, if working out its values fails, or if it hangs:
        some program runs out of time or memory on it, and none returns.
        """
        # One at a time, so that a test which hangs takes no other with it.
        read = {source: self._written(source) for source in dict.fromkeys(asserts)}
        tests = [test for source in asserts for test in read[source]]
        inputs = list(dict.fromkeys(test.input for test in tests))
        got = {code: [*self.row(code, inputs)] for code in dict.fromkeys(codes) if code is not None}
        places: dict[bytes, int] = {}
        for at, data in enumerate(inputs):
            stuck = [code for code in got if got[code][at].startswith(outcomes.OVERRAN)]
            if not stuck or any(outcomes.returned(each[at]) for each in got.values()):
                places[data] = at
                continue
            for code in stuck:
                got[code][at + 1 :] = self.row(code, inputs[at + 1 :])
        tests = [test for test in tests if test.input in places]
        return tests, {code: [got[code][places[test.input]] for test in tests] for code in got}

    def _written(self, source: str) -> list[Test]:
        example = read_assert(self.task, source)
        return [
            test
            for test in self._tests([example] if example else [], self._entry)
            if outcomes.returned(test.expected) and sum(map(len, test)) <= _LARGEST_TEST
        ]

    def _tests(self, examples: Sequence[Example], entry: str) -> list[Test]:
        return [Test(*pair) for pair in self.target.cases(examples, entry, self.runner)]


def works_in_place(rows: Iterable[Row]) -> bool:
    """Whether programs return only None, so that their work must show in their arguments."""
    return {one for row in rows for one in row if outcomes.returned(one)} == {b"null"}
