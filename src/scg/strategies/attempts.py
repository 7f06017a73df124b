"""What the searches share: a budget of model calls, and programs with their results on tests.

In any language a model's test is written as a Python assert; a script's calls `run(text)`.

A test is dropped if it does not parse, claims no single result, uses unknown names, or hangs: its
values take too long to work out, or some program runs out of time or memory on it and none returns.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scg.execution import outcomes
from scg.models import Dialogue, Reply
from scg.models.questions import after_thinking
from scg.records import Task
from scg.replies.completions import flaw_of
from scg.replies.extraction import candidate_from_reply
from scg.scores.asserts import ask_for_asserts, stated_asserts
from scg.scores.table import Table, Test

WRITE_AGAIN = "Write the corrected code in full. Output only the code."


class Attempt(NamedTuple):
    reply: Reply
    code: str | None
    passed: tuple[bool, ...]
    failed: tuple[Test, bytes] | None  # the test to tell the model of, and the outcome on it

    @property
    def turn(self) -> str:
        """The attempt as the model's turn, without the prose and the thinking around its code."""
        return "I wrote no code." if self.code is None else f"```\n{self.code.strip()}\n```"


def write_tests(dialogue: Dialogue, task: Task, calls: int) -> tuple[str, ...]:
    """Tests written without sight of any program."""
    answers = dialogue.replies((ask_for_asserts(task),), calls, logprobs=False)
    return tuple(test for answer in answers for test in stated_asserts(task, answer.text))


class Search:
    def __init__(self, dialogue: Dialogue, table: Table, budget: int, extraction: int) -> None:
        self._extraction = extraction
        self.dialogue, self.table, self._budget = dialogue, table, budget

    @property
    def calls_left(self) -> int:
        return self._budget - self.dialogue.calls

    def write(self, *turns: str) -> Reply:
        """A reply that may be served, so with its log-probabilities."""
        return self.dialogue.replies(turns)[0]

    def consult(self, *turns: str) -> str:
        return after_thinking(self.dialogue.replies(turns, logprobs=False)[0].text).strip()

    def code(self, reply: Reply) -> str | None:
        task, flaw = self.table.task, flaw_of(reply.finish_reason)
        return candidate_from_reply(task, reply.text, flaw=flaw, version=self._extraction).code

    def attempt(self, reply: Reply, tests: Sequence[Test]) -> Attempt:
        if (code := self.code(reply)) is None:
            return Attempt(reply, None, (False,) * len(tests), None)
        got = self.table.row(code, [test.input for test in tests])
        passed = self.table.passes(got, tests)
        failed = [(test, one) for test, one, ok in zip(tests, got, passed, strict=True) if not ok]
        return Attempt(reply, code, passed, next(iter(failed), None))

    def complaint(self, attempt: Attempt) -> str:
        if attempt.code is None or attempt.failed is None:
            return "The reply holds no code."
        test, outcome = attempt.failed
        asked = self.table.target.expectation(test.input, self.table.entry(attempt.code))
        got = ("gives " if outcomes.returned(outcome) else "") + outcomes.describe(outcome)
        got = re.sub(r" at 0x[0-9a-f]+", "", got)  # or a resumed run would ask something new
        return f"The code fails a test: {asked} {outcomes.describe(test.expected)}, but it {got}."
