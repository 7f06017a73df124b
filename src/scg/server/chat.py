"""OpenAI's chat format: the requests that a certificate covers, and a decision as a reply."""

import time
from typing import Any, NamedTuple

import msgspec

from scg.gate.decision import advice
from scg.gate.monitor import Recorded
from scg.models import Usage
from scg.prompts.edits import edit_prompt
from scg.records import ModelSetup
from scg.server.errors import ApiError

ABSTENTION = "I don't know."

# These cannot change a reply. They are not passed on.
_IGNORED = (
    *("user", "safety_identifier", "metadata", "store", "service_tier", "parallel_tool_calls"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
)
# Frameworks send these values unasked, and they mean the same as leaving the setting out.
_NEUTRAL: dict[str, tuple[object, ...]] = {
    "n": (1,),
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "stop": ([],),
    "tools": ([],),
    "functions": ([],),
    "tool_choice": ("none", "auto"),
    "function_call": ("none", "auto"),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
}


class Question(NamedTuple):
    prompt: str
    stream: bool
    stream_usage: bool


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    role: str
    content: str | list[_Part] | None = None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


def model_name(setup: ModelSetup) -> str:
    """What a client called the model before the gate stood in front of it."""
    return setup.model.partition(":")[2]


def take(body: dict[str, Any], name: str, kind: Any) -> Any:
    """Remove a field from the body, and check its type."""
    try:
        return msgspec.convert(body.pop(name, None), kind)
    except msgspec.ValidationError as error:
        raise ApiError(400, "invalid_value", f"`{name}`: {error}.", param=name) from None


def read_question(body: dict[str, Any], setup: ModelSetup) -> Question:
    """Refuses all that is not known to be harmless, as servers keep adding settings."""
    stream = take(body, "stream", bool | None)
    options = take(body, "stream_options", _StreamOptions | None)
    messages = take(body, "messages", list[_Message])
    before = take(body, "before", str | None)  # for an edit; the message is then the instruction
    calibrated: dict[str, tuple[object, ...]] = {
        "model": (model_name(setup), setup.model),
        "temperature": (setup.temperature,),
        "top_p": (setup.top_p,),
        **dict.fromkeys(("max_tokens", "max_completion_tokens"), (setup.max_tokens,)),
    }
    for name, value in body.items():
        allowed = calibrated.get(name) or _NEUTRAL.get(name) or (None,)
        if value is not None and name not in _IGNORED and value not in allowed:
            other = "" if allowed[0] is None else f", or send {_json(allowed[0])}"
            message = f"The gate's certificate does not cover this `{name}`. Leave it out{other}."
            raise ApiError(400, "not_certified", message, param=name)
    prompt = _prompt(messages) if before is None else edit_prompt(before, _prompt(messages))
    return Question(prompt, bool(stream), bool(options and options.include_usage))


def _prompt(messages: list[_Message]) -> str:
    if [message.role for message in messages] != ["user"]:
        raise ApiError(
            400,
            "not_certified",
            "The gate's certificate covers `messages` with one user message. A system message or "
            "earlier turns would change what the model is asked: send the task alone.",
            param="messages",
        )
    content = messages[0].content or ""
    if not isinstance(content, str):
        if any(part.type != "text" for part in content):
            message = "The gate's certificate covers `messages` that hold text only."
            raise ApiError(400, "not_certified", message, param="messages")
        content = "\n".join(part.text for part in content)
    if not content.strip():
        message = "The prompt in `messages` is empty. Describe the function, or give its stub."
        raise ApiError(400, "invalid_value", message, param="messages")
    return content


def completion(recorded: Recorded, usage: Usage, model: str) -> dict[str, object]:
    choice = {"index": 0, "message": _message(recorded), "logprobs": None, "finish_reason": "stop"}
    return _head("chat.completion", recorded, model) | {"choices": [choice], "usage": _usage(usage)}


def events(recorded: Recorded, usage: Usage | None, model: str) -> str:
    """The whole stream. It begins after the decision, so a fault still gets its HTTP status."""
    head = _head("chat.completion.chunk", recorded, model)
    chunks = [
        head | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": end}]}
        for delta, end in ((_message(recorded), None), ({}, "stop"))
    ]
    if usage is not None:
        chunks.append(head | {"choices": [], "usage": _usage(usage)})
    return "".join(f"data: {data}\n\n" for data in (*map(_json, chunks), "[DONE]"))


def _head(kind: str, recorded: Recorded, model: str) -> dict[str, object]:
    decision = recorded.decision
    return {
        "id": recorded.id,
        "object": kind,
        "created": int(time.time()),
        "model": model,
        "scg": {
            "decision_id": recorded.id,
            "answered": decision.code is not None,
            "score": decision.score,
            "threshold": decision.threshold,
            "risk_bound": decision.risk_bound,
            "certificate_id": decision.certificate_id,
            "alarms": recorded.alarms,
            "reason": _reason(recorded),
            "disagreement": decision.disagreement,
        },
    }


def _reason(recorded: Recorded) -> str:
    if recorded.alarms and recorded.decision.code is not None:  # its own reason quotes the bound
        return (
            "The score passed the threshold, but the guarantee has lapsed "
            f"(alarm: {', '.join(recorded.alarms)}). The bound cannot be relied on."
        )
    return recorded.decision.reason


def _message(recorded: Recorded) -> dict[str, object]:
    decision = recorded.decision
    if decision.code is not None:
        return {"role": "assistant", "content": decision.code, "refusal": None}
    refusal = f"{ABSTENTION} {decision.reason}"
    if decision.disagreement:
        refusal += f" {advice(decision.disagreement)}"
    return {"role": "assistant", "content": ABSTENTION, "refusal": refusal}


def _usage(usage: Usage) -> dict[str, int]:
    read, written = usage.prompt_tokens, usage.completion_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
