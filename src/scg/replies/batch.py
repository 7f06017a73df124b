"""One line of OpenAI Batch output, as rows of a samples file."""

from typing import Annotated, Any

import msgspec

from scg.files.row import Row
from scg.replies.completions import Choice, Token, error_text
from scg.replies.tokens import align_tokens


class _Body(msgspec.Struct):
    choices: list[Choice] | None = None
    error: Any = None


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
    if body.choices is None and not body.error:
        raise row.error("the response has no `choices`. Send the batch to /v1/chat/completions.")
    choices = sorted(body.choices or (), key=lambda choice: choice.index or 0)
    samples = [_sample(row, c.content, c.tokens, c.ending) for c in choices if not c.failed]
    return samples or f"the response has no choices: {error_text(body.error):.200}"


def _sample(row: Row, text: str, tokens: list[Token], finish_reason: str | None) -> Row:
    try:
        lengths = align_tokens(text, [token.piece for token in tokens])
    except ValueError:
        raise row.error("a token's `bytes` are not from 0 to 255. Download it again.") from None
    fields = {"response": text, "logprobs": [token.logprob for token in tokens], "tokens": lengths}
    return Row(row.where, fields | {"finish_reason": finish_reason})
