"""One line of OpenAI Batch output, as rows of a samples file."""

from typing import Annotated, Any

import msgspec

from scg.files.row import Row
from scg.replies.completions import Choice, Part, Token, error_text
from scg.replies.tokens import align_tokens


class _Item(msgspec.Struct):
    type: str
    content: list[Part] | None = None


class _Body(msgspec.Struct):
    choices: list[Choice] | None = None
    error: Any = None
    # From /v1/responses.
    output: list[_Item] | None = None
    status: str | None = None
    incomplete_details: dict[str, Any] | None = None


class _Response(msgspec.Struct):
    status_code: Annotated[int, msgspec.Meta(ge=-999, le=9999)] = 200
    body: Any = None


def batch_samples(row: Row) -> list[Row] | str:
    """Return the line's replies, or the reason that its request failed."""
    response = row.get("response", _Response)
    if response is None or row.get("error"):
        return f"the request failed: {error_text(row.get('error')):.200}"
    if (status := response.status_code) != 200:
        return f"the request failed with status {status}: {error_text(response.body):.200}"
    body = Row(row.where, {"body": response.body}).require("body", _Body)
    if body.error or body.status not in (None, "completed", "incomplete"):
        return f"the request failed: {error_text(body.error or body.status):.200}"
    if body.output is not None:
        return [_from_responses(row, body)]
    if body.choices is None:
        raise row.error(
            "the response has neither `choices` nor `output`. Send the batch to "
            "/v1/chat/completions or /v1/responses."
        )
    choices = sorted(body.choices or (), key=lambda choice: choice.index or 0)
    samples = [_sample(row, c.content, c.tokens, c.ending) for c in choices if not c.failed]
    return samples or "the response has no finished choice"


def batch_model(row: Row) -> str:
    """The model that answered a line which has replies. Empty if it does not say."""
    return str(row.require("response", _Response).body.get("model") or "")


def _from_responses(row: Row, body: _Body) -> Row:
    messages = [item for item in body.output or () if item.type == "message"]
    parts = [part for message in messages for part in message.content or ()]
    refused = any(part.type == "refusal" for part in parts)
    ending = "refusal" if refused else (body.incomplete_details or {}).get("reason")
    tokens = [token for part in parts for token in part.logprobs or ()]
    return _sample(row, "".join(part.text for part in parts), tokens, ending)


def _sample(row: Row, text: str, tokens: list[Token], finish_reason: str | None) -> Row:
    try:
        lengths = align_tokens(text, [token.piece for token in tokens])
    except ValueError:
        raise row.error("a token's `bytes` are not from 0 to 255. Download it again.") from None
    fields = {"response": text, "logprobs": [token.logprob for token in tokens], "tokens": lengths}
    return Row(row.where, fields | {"finish_reason": finish_reason})
