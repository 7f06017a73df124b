"""What asking a model will cost, and keeping to the user's caps. A call is one reply."""

import threading
from collections.abc import Mapping

import msgspec

from scg.errors import EnvironmentFault
from scg.models import Model, Request, Response, Unavailable, Usage, needs_proposals, specs
from scg.records import ModelSetup, Task
from scg.stats.arguments import count

_CHARACTERS_A_TOKEN = 3.5  # of code and English
_USUAL_REPLY = 300  # tokens, without thinking


class Estimate(msgspec.Struct, frozen=True, kw_only=True):
    """Of what the cache lacks. A strategy may stop before it has spent its `calls`."""

    tasks: int
    calls: int
    prompt_tokens: int
    completion_tokens: int
    most_completion_tokens: int

    def __str__(self) -> str:
        return (
            f"up to {self.calls:,} model calls for {self.tasks:,} of the problems: about "
            f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens "
            f"({self.most_completion_tokens:,} if every reply reaches --max-tokens)"
        )


def estimate(setup: ModelSetup, missing: Mapping[Task, int], questions: int | None) -> Estimate:
    """`missing` is the first replies that each task lacks, and `questions` those that follow.

    With None, not even example calls are asked for.
    """
    usual = _USUAL_REPLY
    if setup.thinking_budget or setup.reasoning_effort not in (msgspec.UNSET, "none"):
        usual += (setup.thinking_budget or specs.THINKING_TOKENS // 2) // 2
    usual = min(usual, setup.max_tokens)
    budget = dict(setup.strategy.settings).get("budget") if setup.strategy else None
    calls = read = 0
    for task, first in missing.items():
        later = 0 if questions is None else questions + needs_proposals(task)
        later += int(budget or setup.n) - setup.n
        asked = _tokens(setup.system or "", setup.template, task.prompt)
        calls += first + later
        read += first * asked + later * (asked + _USUAL_REPLY)  # a later turn quotes a reply
    return Estimate(
        tasks=len(missing),
        calls=calls,
        prompt_tokens=read,
        completion_tokens=calls * usual,
        most_completion_tokens=calls * setup.max_tokens,
    )


def _tokens(*texts: str) -> int:
    return round(sum(map(len, texts)) / _CHARACTERS_A_TOKEN)


class NotTried(EnvironmentFault):
    def __init__(self, why: str, request: Request) -> None:
        super().__init__(f"Not tried. {why}")
        self.request = request


class Meter:
    """Counts what is spent, on tasks that later fail too, and lets nothing through once stopped.

    A request is sent only if the caps would hold with every reply under way at its longest.
    """

    def __init__(
        self, model: Model, max_calls: int | None = None, max_total_tokens: int | None = None
    ) -> None:
        self.identity = model.identity
        self.usage = Usage()
        self.stopped: str | None = None
        self._model = model
        caps = {"--max-calls": max_calls, "--max-total-tokens": max_total_tokens}
        self._caps = {
            flag: count(flag, cap, least=1) for flag, cap in caps.items() if cap is not None
        }
        self._claimed = dict.fromkeys(caps, 0)  # spent, or held by the requests under way
        self._under_way = 0
        self._changed = threading.Condition()

    def complete(self, request: Request) -> Response:
        read = _tokens(request.system or "", *request.turns)
        calls, tokens = request.n, read + request.n * request.max_tokens
        self._claim(request, calls, tokens)
        response = Response(replies=(), usage=Usage())
        try:
            response = self._model.complete(request)
        finally:
            usage, texts = response.usage, [reply.text for reply in response.replies]
            counted = usage.prompt_tokens + usage.completion_tokens  # some servers give no count
            spent = counted or (read + _tokens(*texts) if texts else 0)
            with self._changed:
                self.usage += usage
                self._add(len(texts) - calls, spent - tokens)
                self._under_way -= 1
                self._changed.notify_all()
        return response

    def _claim(self, request: Request, calls: int, tokens: int) -> None:
        wanted = dict(zip(self._claimed, (calls, tokens), strict=True))
        with self._changed:
            while self.stopped is None:
                over = [f for f, cap in self._caps.items() if self._claimed[f] + wanted[f] > cap]
                if not over:
                    self._add(calls, tokens)
                    self._under_way += 1
                    return
                if not self._under_way:
                    raise Unavailable(self._over(over[0], wanted[over[0]]))
                self._changed.wait()
            raise NotTried(self.stopped, request)

    def _over(self, flag: str, wanted: int) -> str:
        cap, spent = self._caps[flag], self._claimed[flag]
        cure = "or run again to go on" if wanted <= cap else "as no request fits under it"
        lower = " A lower --max-tokens needs less." if flag == "--max-total-tokens" else ""
        return (
            f"The next request could go over {flag} {cap:,}, with {spent:,} spent: it may take "
            f"{wanted:,}. Raise it, {cure}.{lower}"
        )

    def _add(self, *amounts: int) -> None:
        for flag, amount in zip(self._claimed, amounts, strict=True):
            self._claimed[flag] += amount
