"""What every back end takes, returns and raises."""

from typing import Any, Literal, Protocol

import msgspec
from msgspec import UNSET, UnsetType

from scg.errors import EnvironmentFault


class Usage(msgspec.Struct, frozen=True, kw_only=True):
    """Answered requests, and their tokens as the server counted them."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0  # with any thinking

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
        )


class Reply(msgspec.Struct, frozen=True, kw_only=True):
    text: str
    logprobs: tuple[float, ...] | None = None  # one a token; -9999 stands for "not reported"
    token_lengths: tuple[int, ...] | None = None  # in UTF-8 bytes; they add up to the text's
    truncated: bool = False  # cut off at max_tokens
    blocked: str | None = None  # the provider's reason for withholding it

    @property
    def finish_reason(self) -> str | None:
        return "length" if self.truncated else self.blocked


class Request(msgspec.Struct, frozen=True, kw_only=True):
    turns: tuple[str, ...]  # the user's and the model's in turn; the user's are first and last
    n: int
    temperature: float | None
    top_p: float | None
    max_tokens: int
    seed: int | None
    logprobs: bool
    # As in `ModelSetup`. A request is the key of its replies in the cache, and these are left out
    # of it while unset.
    system: str | UnsetType = UNSET
    reasoning_effort: str | UnsetType = UNSET
    thinking_budget: int | UnsetType = UNSET
    extra_body: str | UnsetType = UNSET

    @property
    def messages(self) -> list[dict[str, str]]:
        """The turns as OpenAI's API and transformers' chat templates take them."""
        messages = [{"role": "system", "content": self.system}] if self.system else []
        for index, turn in enumerate(self.turns):
            messages.append({"role": "assistant" if index % 2 else "user", "content": turn})
        return messages

    @property
    def extra_fields(self) -> dict[str, Any]:
        return msgspec.json.decode(self.extra_body or "{}", type=dict[str, Any])


class Response(msgspec.Struct, frozen=True, kw_only=True):
    replies: tuple[Reply, ...]
    usage: Usage = Usage(requests=1)


class Model(Protocol):
    @property
    def identity(self) -> str:
        """Tells this model from any other, for the cache. It may hold a secret: only hash it."""

    def complete(self, request: Request) -> Response:
        """Give from 1 to `request.n` replies, or raise EnvironmentFault. Safe across threads."""


class Unavailable(EnvironmentFault):
    """No other request would fare better: a bad key, an unknown model, no server."""


class BadPrompt(EnvironmentFault):
    """This request was turned down, as too long or by a filter. Others may well be taken."""


class Refused(EnvironmentFault):
    """The model does not take a setting that shapes its replies, so it is not quietly left out."""

    def __init__(self, setting: Literal["temperature", "top_p"], message: str) -> None:
        super().__init__(message)
        self.setting = setting
