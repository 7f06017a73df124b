"""One line of OpenAI Batch output."""

from typing import Annotated, Any

import msgspec

from scg.files.row import Row
from scg.replies.tokens import align_tokens, utf8


class Reply(msgspec.Struct, frozen=True):
    text: str
    logprobs: list[float] | None
    token_lengths: list[int] | None


class _Token(msgspec.Struct):
    logprob: Any
    token: str | None = None
    # A token may hold part of a character, which its text cannot show.
    raw: list[int] | None = msgspec.field(default=None, name="bytes")


class _Logprobs(msgspec.Struct):
    content: list[_Token] | None = None  # chat
    tokens: list[str] | None = None  # completions
    token_logprobs: list[Any] | None = None


class _Message(msgspec.Struct):
    content: str | None = None


class _Choice(msgspec.Struct):
    index: int = 0
    message: _Message | None = None
    text: str | None = None
    logprobs: _Logprobs | None = None


class _Body(msgspec.Struct):
    choices: list[_Choice] | None = None
    error: Any = None


class _Response(msgspec.Struct):
    status_code: Annotated[int, msgspec.Meta(ge=-999, le=9999)] = 200
    body: Any = None


def batch_replies(row: Row) -> list[Reply] | str:
    """Return the line's replies, or the reason that its request failed."""
    response = row.get("response", _Response)
    if response is None or row.get("error"):
        return f"the request failed: {_message(row.get('error'))}"
    if response.status_code != 200:
        return f"the request failed with status {response.status_code}: {_message(response.body)}"
    body = Row(row.where, {"body": response.body}).require("body", _Body)
    if body.choices is None and not body.error:
        raise row.error("the response has no `choices`. Send the batch to /v1/chat/completions.")
    if not body.choices:
        return f"the response has no choices: {_message(body.error)}"
    try:
        return [_reply(choice) for choice in sorted(body.choices, key=lambda each: each.index)]
    except ValueError:
        raise row.error("a token's `bytes` are not from 0 to 255. Download it again.") from None


def _reply(choice: _Choice) -> Reply:
    text = (choice.message.content if choice.message else choice.text) or ""
    given = choice.logprobs or _Logprobs()
    if given.content:
        pieces = [bytes(each.raw) if each.raw else utf8(each.token or "") for each in given.content]
        return Reply(text, [each.logprob for each in given.content], align_tokens(text, pieces))
    return Reply(text, given.token_logprobs or None, align_tokens(text, given.tokens or []))


def _message(error: Any) -> str:
    while isinstance(error, dict):
        error = error.get("error") or error.get("message") or error.get("code")
    return f"{error or 'no reason given'!s:.200}"
