"""A Python function, called with arguments."""

import re
from collections.abc import Sequence

from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.records import Example, Given
from scg.source.asserts import BUILTINS
from scg.source.functions import main_function
from scg.source.names import used
from scg.source.syntax import expression
from scg.targets.asserts import asserts_program
from scg.targets.recording import record_given, recorded_calls
from scg.targets.target import Case, Target
from scg.values.display import show_call
from scg.values.encoding import decode
from scg.values.nodes import NODES_IMPORT


class Function(Target):
    exportable = True

    def entry_in(self, code: str) -> str | None:
        return self.task.entry_point or main_function(code)

    def show(self, data: bytes) -> str:
        return show_call(self.problem.entry_point, decode(data))

    def expectation(self, data: bytes, entry: str) -> str:
        return f"{show_call(entry, decode(data))} should return"

    def own_tests(self, runner: Runner, source: Given | None = None) -> Given:
        return record_given(self, runner)

    def cases(self, examples: Sequence[Example], entry: str, runner: Runner) -> list[Case]:
        if not examples:
            return []
        # An example is source, so only the sandbox may work out its values.
        program = asserts_program(Program(self.stub(entry), entry), setup="")
        asked = [r for e in examples for r in (("record", e.call), ("evaluate", e.expected or ""))]
        answers = runner.run(program, requests(asked)).outcomes
        cases = []
        for recording, claim in zip(answers[::2], answers[1::2], strict=True):
            calls, error = recorded_calls(recording)
            if len(calls) == 1 and not error:
                cases.append((calls[0][0], claim))
        return self.fitting(cases)

    def stub(self, entry: str) -> str:
        task = self.task
        if task.parameters is None:
            return super().stub(entry)
        parts = []
        for parameter in task.parameters:
            if parameter.keyword_only and "*" not in parts:
                parts.append("*")
            annotation = f": {parameter.annotation!r}" if parameter.annotation else ""
            parts.append(parameter.name + annotation + (" = None" if parameter.optional else ""))
        # Starter code names ListNode and TreeNode without defining them, in every language.
        preamble = f"{task.preamble}\n{NODES_IMPORT}" if task.owner else task.preamble
        return f"{preamble}\ndef {entry}({', '.join(parts)}): pass"

    @property
    def tested_name(self) -> str:
        return self.task.entry_point or "solution"

    def assert_form(self) -> str:
        form = f"assert {self.tested_name}(arguments) == result"
        if not self.builders():
            return form
        shown = self.task.examples[0]  # the prompt writes a tree as a list, and a test may not
        return f"{form}\nsuch as\nassert {shown.call} == {shown.expected or '...'}"

    def builders(self) -> set[str]:
        sources = (source for e in self.task.examples for source in (e.call, e.expected or ""))
        return used(filter(None, map(expression, sources))) - BUILTINS - {self.tested_name}

    def plain_calls(self, text: str) -> str:
        if not self.task.owner:
            return text
        return re.sub(rf"(?<!\w)\w+(?:\(\))?\.(?={re.escape(self.tested_name)}\()", "", text)
