"""OpenAI's completions, as a server sends them and as a Batch file holds them.

The client library checks nothing that a server sends, so the parts that are used are checked here.
"""

import re
from itertools import zip_longest
from typing import Any

import msgspec

from scg.records import Flaw
from scg.replies.tokens import utf8

# Why a reply ended, in the words of OpenAI, Gemini, Anthropic, Mistral and Z.ai.
_TRUNCATED = re.compile(r"(?i)(model_)?length|max_(output_)?tokens")
_BLOCKED = re.compile(
    r"(?i)content_filter|refusal|sensitive|safety|recitation|blocklist|prohibited|spii|language"
    r"|escalation|model_armor"
)
# The server gave up on this choice. That is a failed request, not something the model wrote.
_ABANDONED = ("error", "abort", "insufficient_system_resource")


def flaw_of(finish_reason: str | None) -> Flaw | None:
    if _TRUNCATED.fullmatch(finish_reason or ""):
        return "truncated"
    return "blocked" if _BLOCKED.match(finish_reason or "") else None


class Token(msgspec.Struct):
    token: str | None = None
    logprob: float | None = None
    # A token may hold part of a character, which its text cannot show.
    raw: list[int] | None = msgspec.field(default=None, name="bytes")

    @property
    def piece(self) -> bytes:
        return bytes(self.raw) if self.raw else utf8(self.token or "")


class Part(msgspec.Struct):
    type: str
    text: str = ""
    logprobs: list[Token] | None = None


class _Logprobs(msgspec.Struct):
    content: list[Token] | None = None  # chat
    tokens: list[str] | None = None  # completions
    token_logprobs: list[float | None] | None = None


class _Message(msgspec.Struct):
    content: str | list[Part] | None = None
    refusal: str | None = None


class Choice(msgspec.Struct):
    index: int | None = None
    message: _Message | None = None
    text: str | None = None
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None
    error: Any = None

    @property
    def failed(self) -> bool:
        is_empty = self.message is None and self.text is None and not flaw_of(self.finish_reason)
        return is_empty or self.finish_reason in _ABANDONED

    @property
    def content(self) -> str:
        text = (self.message.content if self.message else self.text) or ""
        return text if isinstance(text, str) else "".join(p.text for p in text if p.type == "text")

    @property
    def tokens(self) -> list[Token]:
        given = self.logprobs or _Logprobs()
        pairs = (
            zip_longest(given.tokens or (), given.token_logprobs) if given.token_logprobs else ()
        )
        return given.content or [Token(*pair) for pair in pairs]

    @property
    def ending(self) -> str | None:
        return "refusal" if self.message and self.message.refusal else self.finish_reason


def error_of(body: Any) -> dict[str, Any]:
    """The error in a failed request's body. Gemini's OpenAI-style route puts it in a list."""
    body = body[0] if isinstance(body, list) and body else body
    while isinstance(body, dict) and body.get("error"):
        body = body["error"]
    return body if isinstance(body, dict) else {"message": body}


def error_text(body: Any) -> str:
    """An error's message, with the codes that tell its kind."""
    error = error_of(body)
    more = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    codes = [error.get("param"), error.get("code") or error.get("type"), more.get("error_type")]
    codes += [more.get("reasons"), *re.findall(r"quotaId\W+([\w-]+)", str(error.get("details")))]
    named = ", ".join(str(code) for code in codes if code and not isinstance(code, int))
    text = str(error.get("message") or error.get("detail") or "")
    if raw := more.get("raw"):  # OpenRouter's own message says only that the provider failed
        text += f": {raw}"
    return (
        f"{text} ({named})" if text and named else text or named or str(body or "no reason given")
    )
