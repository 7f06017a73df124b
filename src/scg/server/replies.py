"""A decision as a reply, in OpenAI's chat and Responses formats.

A stream is sent whole, after the decision, so that a fault still gets its HTTP status.
"""

import time
from typing import Any, NamedTuple

import msgspec

from scg.gate.decision import advice
from scg.gate.monitor import Recorded
from scg.models import Usage
from scg.scores.disagreement import Disagreement

ABSTENTION = "I don't know."

Json = dict[str, Any]


class Marks(msgspec.Struct, frozen=True, kw_only=True):
    """A reply's `scg`. For a request that the certificate does not cover, most of it is null."""

    outcome: str  # answered, abstained, withheld or not_certified
    decision_id: str | None = None
    answered: bool | None = None
    score: float | None = None
    threshold: float | None = None
    risk_bound: float | None = None
    certificate_id: str | None = None
    alarms: tuple[str, ...] = ()
    reason: str
    disagreement: Disagreement | None = None

    @property
    def headers(self) -> dict[str, str]:
        """For frameworks that drop the fields that they do not know."""
        values = msgspec.structs.asdict(self) | {"alarms": ",".join(self.alarms) or None}
        if self.alarms:
            del values["risk_bound"]  # a header has no `reason` beside it to say that it has lapsed
        return {
            f"x-scg-{name.replace('_', '-')}": str(value)
            for name, value in values.items()
            if value is not None and name not in ("answered", "reason", "disagreement")
        }


def marks_of(recorded: Recorded, withholding: bool) -> Marks:
    decision, outcome, reason = recorded.decision, "answered", recorded.decision.reason
    if decision.code is None:
        outcome = "withheld" if withholding and recorded.alarms else "abstained"
    elif recorded.alarms:  # its own reason quotes the bound
        reason = (
            "The score passed the threshold, but the guarantee has lapsed "
            f"(alarm: {', '.join(recorded.alarms)}). The bound cannot be relied on."
        )
    return Marks(
        outcome=outcome,
        decision_id=recorded.id,
        answered=decision.code is not None,
        score=decision.score,
        threshold=decision.threshold,
        risk_bound=decision.risk_bound,
        certificate_id=decision.certificate_id,
        alarms=recorded.alarms,
        reason=reason,
        disagreement=decision.disagreement,
    )


class Answer(NamedTuple):
    code: str | None
    marks: Marks
    model: str
    usage: Usage

    @property
    def text(self) -> str:
        return ABSTENTION if self.code is None else self.code

    @property
    def refusal(self) -> str | None:
        if self.code is not None:
            return None
        said, disagreement = f"{ABSTENTION} {self.marks.reason}", self.marks.disagreement
        return f"{said} {advice(disagreement)}" if disagreement else said

    def head(self, kind: str, created: str = "created") -> Json:
        named = {"id": self.marks.decision_id, "object": kind, "model": self.model}
        return named | {created: int(time.time()), "scg": self.marks}

    def tokens(self, read: str = "prompt_tokens", written: str = "completion_tokens") -> Json:
        counts = {read: self.usage.prompt_tokens, written: self.usage.completion_tokens}
        return counts | {"total_tokens": sum(counts.values())}


def completion(answer: Answer) -> Json:
    message = {"role": "assistant", "content": answer.text, "refusal": answer.refusal}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return answer.head("chat.completion") | {"choices": [choice], "usage": answer.tokens()}


def completion_events(answer: Answer, with_usage: bool) -> bytes:
    head, message = (
        answer.head("chat.completion.chunk"),
        completion(answer)["choices"][0]["message"],
    )
    chunks: list[Json] = [
        head | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": end}]}
        for delta, end in ((message, None), ({}, "stop"))
    ]
    if with_usage:
        chunks.append(head | {"choices": [], "usage": answer.tokens()})
    return b"".join(
        b"data: %b\n\n" % data for data in (*map(msgspec.json.encode, chunks), b"[DONE]")
    )


def response(answer: Answer) -> Json:
    parts: list[Json] = [{"type": "output_text", "text": answer.text, "annotations": []}]
    if answer.refusal:
        parts.append({"type": "refusal", "refusal": answer.refusal})
    message = {"type": "message", "id": f"msg_{answer.marks.decision_id}", "role": "assistant"}
    details = {
        "input_tokens_details": {"cached_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    return answer.head("response", "created_at") | {
        "status": "completed",
        "output": [message | {"status": "completed", "content": parts}],
        "usage": answer.tokens("input_tokens", "output_tokens") | details,
        "parallel_tool_calls": False,
        "tool_choice": "none",
        "tools": [],
    }


def response_events(answer: Answer, _with_usage: bool) -> bytes:
    whole = response(answer)
    [item] = whole["output"]
    begun = {"status": "in_progress"}
    events: list[tuple[str, Json]] = [
        ("created", {"response": whole | begun | {"output": [], "usage": None}}),
        ("output_item.added", {"output_index": 0, "item": item | begun | {"content": []}}),
    ]
    for index, part in enumerate(item["content"]):
        at = {"item_id": item["id"], "output_index": 0, "content_index": index}
        kind, key = part["type"], "text" if "text" in part else "refusal"
        events += [
            ("content_part.added", at | {"part": part | {key: ""}}),
            (f"{kind}.delta", at | {"delta": part[key], "logprobs": []}),
            (f"{kind}.done", at | {key: part[key], "logprobs": []}),
            ("content_part.done", at | {"part": part}),
        ]
    events.append(("output_item.done", {"output_index": 0, "item": item}))
    events.append(("completed", {"response": whole}))
    lines = []
    for number, (name, fields) in enumerate(events):
        data = msgspec.json.encode({"type": f"response.{name}", "sequence_number": number} | fields)
        lines.append(b"event: response.%b\ndata: %b\n\n" % (name.encode(), data))
    return b"".join(lines)
