"""`gemini:NAME`: Google's own API, which gives log-probabilities for some models."""

import re
from typing import Any

from google import genai
from google.genai import errors, types

from scg.models import remote
from scg.models.protocol import Model, Reply, Request, Response, Unavailable, Usage
from scg.models.tokens import make_reply

_OFFICIAL_URL = "https://generativelanguage.googleapis.com/"
_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")  # in the order of Google's client


def connect(name: str, base_url: str | None, timeout: float) -> Model:
    url = remote.check_url(base_url or _OFFICIAL_URL)
    key = remote.read_key(*_VARIABLES)
    if not key and base_url is None:
        raise Unavailable(f"gemini:{name} needs GEMINI_API_KEY.")
    options = types.HttpOptions(
        base_url=url,
        timeout=max(round(timeout * 1000), 1),
        client_args={"event_hooks": remote.EVENT_HOOKS},
    )
    version = re.search(r"/v\d\w*(?=/?$)", url)
    client = genai.Client(vertexai=False, api_key=key or "none", http_options=options)
    return remote.RemoteModel(
        f"gemini:{name}",
        url,
        lambda request: _response(_post(client, name, request)),
        variable=" or ".join(_VARIABLES),
        key=key,
        doubt=f"Take {version[0]} off --base-url: scg adds the version itself." if version else "",
    )


def _post(client: genai.Client, name: str, request: Request) -> types.GenerateContentResponse:
    contents = [
        types.Content(role="model" if index % 2 else "user", parts=[types.Part(text=turn)])
        for index, turn in enumerate(request.turns)
    ]
    config = types.GenerateContentConfig(
        candidate_count=request.n if request.n > 1 else None,
        temperature=request.temperature,
        top_p=request.top_p,
        max_output_tokens=request.max_tokens,
        seed=request.seed,
        response_logprobs=request.logprobs or None,
        system_instruction=request.system or None,
        thinking_config=_thinking(request),
        http_options=types.HttpOptions(extra_body=request.extra_fields or None),
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
    )
    try:
        return client.models.generate_content(model=name, contents=contents, config=config)
    except errors.APIError as error:
        headers = getattr(error.response, "headers", {})
        raise remote.failure_of(error.code, error.details, headers) from None
    except (ValueError, TypeError, AttributeError):
        raise remote.Malformed("its answer was not in Gemini's format") from None
    except Exception as error:
        # The client lets its HTTP library's errors through, and that library varies by version.
        kinds = {kind.__name__ for kind in type(error).__mro__}
        if "TimeoutException" in kinds:
            raise remote.TimedOut("timed out") from None
        if "RequestError" in kinds:
            raise remote.NoConnection("no connection") from None
        raise


def _thinking(request: Request) -> types.ThinkingConfig | None:
    settings: dict[str, Any] = {}
    if request.reasoning_effort == "none":  # Gemini has no such level
        settings["thinking_budget"] = 0
    elif request.reasoning_effort:
        settings["thinking_level"] = request.reasoning_effort.upper()
    if isinstance(request.thinking_budget, int):
        settings["thinking_budget"] = request.thinking_budget
    return types.ThinkingConfig(**settings) if settings else None


def _response(answer: types.GenerateContentResponse) -> Response:
    if answer.prompt_feedback and (reason := answer.prompt_feedback.block_reason):
        raise remote.Rejected(f"it blocked the prompt ({reason.name})")
    usage = answer.usage_metadata or types.GenerateContentResponseUsageMetadata()
    written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
    return Response(
        replies=tuple(map(_reply, answer.candidates or ())),
        usage=Usage(
            requests=1, prompt_tokens=usage.prompt_token_count or 0, completion_tokens=written
        ),
    )


def _reply(candidate: types.Candidate) -> Reply:
    parts = (candidate.content.parts if candidate.content else None) or ()
    chosen = candidate.logprobs_result.chosen_candidates if candidate.logprobs_result else None
    # Google's JSON leaves out a number that is zero, so here a missing one means certainty.
    tokens = [
        ((token.token or "").encode(errors="replace"), token.log_probability or 0.0)
        for token in chosen or ()
    ]
    text = "".join(part.text or "" for part in parts if not part.thought)
    return make_reply(text, tokens, candidate.finish_reason and candidate.finish_reason.value)
