"""What a client may ask, in OpenAI's chat and Responses formats, for the certificate to cover it.

All that is not known to be harmless is outside it, as servers keep adding settings.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec

from scg.prompts.edits import edit_prompt
from scg.records import ModelSetup
from scg.server.errors import ApiError, NotCertified

Allowed = dict[str, tuple[object, ...]]

# These cannot change a reply. They are not passed on.
_IGNORED = (
    *("user", "safety_identifier", "metadata", "store", "service_tier", "parallel_tool_calls"),
    *("prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"),
    *("stream", "stream_options"),
)
# Frameworks send these values unasked, and they mean the same as leaving the setting out.
_NEUTRAL: Allowed = {
    **dict.fromkeys(("frequency_penalty", "presence_penalty", "top_logprobs"), (0,)),
    **dict.fromkeys(("stop", "tools", "functions", "include"), ([],)),
    **dict.fromkeys(("tool_choice", "function_call"), ("none", "auto")),
    **dict.fromkeys(("logprobs", "background"), (False,)),
    "n": (1,),
    "logit_bias": ({},),
    "response_format": ({"type": "text"},),
    "text": ({"format": {"type": "text"}}, {}),
    "modalities": (["text"],),
    "truncation": ("disabled",),
}


class Question(NamedTuple):
    prompt: str
    stream: bool
    stream_usage: bool


class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    role: str = ""  # a tool's call or result has none in the Responses format
    content: str | list[_Part] | None = None


class _StreamOptions(msgspec.Struct):
    include_usage: bool | None = None


def model_name(setup: ModelSetup) -> str:
    """What a client called the model before the gate stood in front of it."""
    return setup.model.partition(":")[2]


def field(body: Mapping[str, Any], name: str, kind: Any) -> Any:
    try:
        return msgspec.convert(body.get(name), kind)
    except msgspec.ValidationError as error:
        raise ApiError(400, "invalid_value", f"`{name}`: {error}.", param=name) from None


def from_chat(body: Mapping[str, Any], setup: ModelSetup) -> Question:
    return _question(body, setup, field(body, "messages", list[_Message]), "messages")


def from_responses(body: Mapping[str, Any], setup: ModelSetup) -> Question:
    given = field(body, "input", str | list[_Message] | None) or []
    messages = [_Message("user", given)] if isinstance(given, str) else given
    if instructions := field(body, "instructions", str | None):
        _require_system(instructions, setup.system or "", "instructions")
        messages.insert(0, _Message("system", instructions))
    return _question(body, setup, messages, "input", "instructions")


def _question(
    body: Mapping[str, Any], setup: ModelSetup, messages: list[_Message], *read: str
) -> Question:
    stream = field(body, "stream", bool | None)
    options = field(body, "stream_options", _StreamOptions | None)
    calibrated = _calibrated(setup)
    for name, value in body.items():
        allowed = calibrated.get(name) or _NEUTRAL.get(name) or (None,)
        if value is not None and name not in (*_IGNORED, *read, "before") and value not in allowed:
            other = f", or send {msgspec.json.encode(allowed[0]).decode()}"
            advice = "Leave it out" if allowed[0] is None else f"Leave it out{other}"
            raise NotCertified(f"this `{name}`", advice, name)
    prompt = _prompt(messages, setup.system or "", read[0])
    if (before := field(body, "before", str | None)) is not None:  # the message is an instruction
        prompt = edit_prompt(before, prompt)
    return Question(prompt, bool(stream), bool(options and options.include_usage))


def _calibrated(setup: ModelSetup) -> Allowed:
    """The gate sends these itself, so a client may leave them out."""
    limits = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    found: Allowed = dict.fromkeys(limits, (setup.max_tokens,))
    found["model"] = (model_name(setup), setup.model)
    found |= {"temperature": (setup.temperature,), "top_p": (setup.top_p,)}
    if effort := setup.reasoning_effort:
        # Clients ask for a summary of the thinking by default. That is not passed on.
        summaries = ({"effort": effort, "summary": s} for s in ("auto", "concise", "detailed"))
        found |= {"reasoning_effort": (effort,), "reasoning": ({"effort": effort}, *summaries)}
    extra = msgspec.json.decode(setup.extra_body or "{}", type=dict[str, object])
    return found | {name: (value,) for name, value in extra.items()}


def _require_system(given: str, calibrated: str, name: str) -> None:
    if given.strip() != calibrated.strip():
        advice = "Leave it out, or calibrate the gate with it, as --model and --system"
        raise NotCertified(f"this system message in `{name}`", advice, name)


def _prompt(messages: list[_Message], system: str, name: str) -> str:
    if messages and messages[0].role in ("system", "developer"):
        _require_system(_text(messages[0], name), system, name)
        messages = messages[1:]
    if [message.role for message in messages] != ["user"]:
        raise NotCertified(
            f"`{name}` with other turns than one user's", "Send the task alone", name
        )
    if not (prompt := _text(messages[0], name)).strip():
        message = f"The prompt in `{name}` is empty. Describe the function, or give its stub."
        raise ApiError(400, "invalid_value", message, param=name)
    return prompt


def _text(message: _Message, name: str) -> str:
    if not isinstance(message.content, list):
        return message.content or ""
    if any(part.type not in ("text", "input_text") for part in message.content):
        raise NotCertified(f"`{name}` with more than text", "Send text alone", name)
    return "\n".join(part.text for part in message.content)
