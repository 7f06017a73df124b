"""From a spec such as "openai:NAME" to a model, and to the set-up that its samples record."""

import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import UNSET, UnsetType

from scg.errors import InputError, require_extra
from scg.models.protocol import Model
from scg.records import ModelSetup

N = 5
TEMPERATURE = 0.5  # enough variety for `agreement`, at little cost to the reply that is served
TOP_P = 0.95
MAX_TOKENS = 2048  # for the answer
THINKING_TOKENS = 14_336  # on top of that, where a reasoning effort is set and no budget
CONCURRENCY = 8  # requests at once
TIMEOUT = 600.0
# Without "`def`", small models reply with a lambda or a bare expression.
TEMPLATE = (
    "```python\n{prompt}\n```\n\n"
    "Write the whole function, using `def`, with no docstring. Output only the code."
)
# Fields of a request that scg fills in itself.
_OWN_FIELDS = (
    *("model", "messages", "contents", "n", "temperature", "top_p", "seed", "stream", "logprobs"),
    *("max_tokens", "max_completion_tokens", "reasoning_effort"),
)


def open_model(spec: str, *, base_url: str | None = None, timeout: float = TIMEOUT) -> Model:
    """Open `openai:NAME`, `gemini:NAME` or `hf:NAME_OR_FOLDER`. Nothing is sent or loaded yet."""
    kind, name = _split(spec)
    if not 0 < timeout < math.inf:
        raise InputError(f"The time-out must be a positive number of seconds, not {timeout}.")
    if kind == "openai":
        from scg.models import openai_chat

        return openai_chat.connect(name, base_url, timeout)
    if kind == "gemini":
        require_extra(spec, "gemini", "google.genai")
        from scg.models import gemini

        return gemini.connect(name, base_url, timeout)
    if base_url is not None:
        raise InputError(f"{spec} runs in this process. For a server, use openai:NAME.")
    require_extra(spec, "local", "torch", "transformers")
    from scg.models import local

    return local.LocalModel(name)


def default_setup(
    spec: str,
    *,
    n: int = N,
    temperature: float | None = TEMPERATURE,
    top_p: float | None = TOP_P,
    max_tokens: int | None = None,
    template: str = TEMPLATE,
    system: str | UnsetType | None = None,
    reasoning_effort: str | UnsetType | None = None,
    thinking_budget: int | UnsetType | None = None,
    extra_body: Mapping[str, Any] | str | UnsetType | None = None,
) -> ModelSetup:
    """A checked set-up, whose `model` is a spec that `open_model` takes."""
    kind, name = _split(spec)
    effort = (reasoning_effort or "").strip().lower()
    thinking = thinking_budget or 0
    if max_tokens is None:
        room = thinking or (0 if effort in ("", "none") else THINKING_TOKENS)
        max_tokens = MAX_TOKENS + room
    if thinking < 0:
        raise InputError(f"--thinking-budget must be 0 or more, not {thinking}.")
    if n < 1:
        raise InputError(f"-n must be 1 or more, not {n}.")
    if max_tokens < 1:
        raise InputError(f"--max-tokens must be 1 or more, not {max_tokens}.")
    if max_tokens <= thinking:
        raise InputError(
            f"--max-tokens {max_tokens} includes the thinking, so --thinking-budget {thinking} "
            "leaves nothing for the answer. Raise the one, or lower the other."
        )
    if temperature is not None and not 0 <= temperature <= 2:
        raise InputError(f"--temperature must be from 0 to 2, not {temperature}.")
    if top_p is not None and not 0 < top_p <= 1:
        raise InputError(f"--top-p must be above 0 and at most 1, not {top_p}.")
    if "{prompt}" not in template:
        raise InputError("The template must hold {prompt}, where each problem's prompt goes.")
    extra = _extra_fields(extra_body or {})
    has_budget = isinstance(thinking_budget, int)
    if kind == "hf" and (effort or has_budget or extra.keys() - {"chat_template_kwargs"}):
        raise InputError(
            f"{spec} takes only its chat template's own switches, as in --extra-body "
            """'{"chat_template_kwargs": {"enable_thinking": false}}'. Drop the other settings."""
        )
    return ModelSetup(
        model=f"{kind}:{_short_path(name) if kind == 'hf' else name}",
        template=template,
        temperature=None if temperature is None else float(temperature),
        top_p=None if top_p is None else float(top_p),
        max_tokens=max_tokens,
        n=n,
        system=system or UNSET,
        reasoning_effort=effort or UNSET,
        thinking_budget=thinking if has_budget else UNSET,
        extra_body=msgspec.json.encode(extra, order="sorted").decode() if extra else UNSET,
    )


def _extra_fields(given: Mapping[str, Any] | str) -> dict[str, Any]:
    try:
        text = given if isinstance(given, str) else msgspec.json.encode(dict(given))
        fields = msgspec.json.decode(text, type=dict[str, Any])
    except (ValueError, TypeError) as error:
        raise InputError(
            f"""--extra-body must be a JSON object, such as '{{"top_k": 20}}': {error}."""
        ) from None
    if taken := [name for name in _OWN_FIELDS if name in fields]:
        raise InputError(f"--extra-body has `{taken[0]}`, which scg sets itself. Take it out.")
    return fields


def _split(spec: str) -> tuple[str, str]:
    kind, _, name = spec.partition(":")
    if kind not in ("openai", "gemini", "hf") or not name.strip():
        raise InputError(
            f"{spec!r} does not name a model. Use openai:NAME (with --base-url for another "
            "server), gemini:NAME or hf:NAME_OR_FOLDER."
        )
    return kind, name


def _short_path(name: str) -> str:
    """Samples and gates get shared, so name a folder by the least that still finds it."""
    if not os.path.isdir(os.path.expanduser(name)):
        return name
    folder = Path(os.path.abspath(os.path.expanduser(name)))
    for base, sign in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder.is_relative_to(base):
            return f"{sign}/{folder.relative_to(base).as_posix()}"
    return Path(name).as_posix()
