"""`openai:NAME`: any server with OpenAI's chat API."""

import json
import os
import re
from typing import Any
from urllib.parse import urlsplit

import msgspec
import openai

from scg.models import bodies, remote
from scg.models.protocol import Model, Reply, Request, Response, Unavailable, Usage
from scg.models.tokens import make_reply
from scg.replies.completions import Choice

_OFFICIAL_URL = "https://api.openai.com/v1"


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[Choice] | None = None
    error: Any = None
    usage: _Usage | None = None


def connect(name: str, base_url: str | None, timeout: float) -> Model:
    url = _url(base_url)
    key = remote.read_key("OPENAI_API_KEY")
    if not key and url == _OFFICIAL_URL:
        raise Unavailable(f"openai:{name} needs OPENAI_API_KEY, or --base-url for another server.")
    return remote.RemoteModel(
        f"openai:{name}",
        url,
        _Sender(client_for(base_url, timeout), name),
        variable="OPENAI_API_KEY",
        key=key,
        doubt=_doubt(url, "--base-url" if base_url else "OPENAI_BASE_URL"),
    )


def client_for(base_url: str | None, timeout: float, *, streams: bool = False) -> openai.OpenAI:
    """It makes one attempt a request: its own retries cannot tell which faults waiting cures."""
    hooks = remote.EVENT_HOOKS | ({"response": [bodies.limit_size]} if streams else {})
    return openai.OpenAI(
        base_url=_url(base_url),
        api_key=remote.read_key("OPENAI_API_KEY") or "none",
        timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
        max_retries=0,
        http_client=openai.DefaultHttpxClient(event_hooks=hooks),
    )


def request_body(name: str, request: Request, limit: str) -> dict[str, Any]:
    """`limit` is the server's name for `max_tokens`."""
    body: dict[str, Any] = {
        "model": name,
        "messages": request.messages,
        "n": request.n if request.n > 1 else None,
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
        limit: request.max_tokens,
        "reasoning_effort": request.reasoning_effort or None,
    }
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": 1}  # llama.cpp gives none with 0
    if isinstance(budget := request.thinking_budget, int):
        # OpenAI's API has no such field. vLLM, llama.cpp and OpenRouter each added their own.
        body |= {"thinking_token_budget": budget, "thinking_budget_tokens": budget}
        body |= {"reasoning": {"max_tokens": budget}}
    # So null in `extra_body` takes a field out.
    return {key: value for key, value in (body | request.extra_fields).items() if value is not None}


def _url(base_url: str | None) -> str:
    return remote.check_url(base_url or os.environ.get("OPENAI_BASE_URL") or _OFFICIAL_URL)


def _doubt(url: str, source: str) -> str:
    path = urlsplit(url).path.rstrip("/")
    if route := re.search(r"(/chat)?/completions$", path):
        return f"{source} ends in {route[0]}, and scg adds the route itself. Take that part off."
    if not re.search(r"/v\d", path):
        return f"{source} does not end in /v1, where most servers have their chat API. Add /v1."
    return ""


class _Sender:
    def __init__(self, client: openai.OpenAI, name: str) -> None:
        self._client = client
        self._name = name
        # The old name comes first: a server that knows only it ignores the new one in silence.
        self._limit = "max_tokens"

    def __call__(self, request: Request) -> Response:
        limit = self._limit
        try:
            return self._post(request, limit)
        except remote.Failure as failure:
            renamed = failure.status == 400 and "max_completion_tokens" in str(failure)
            if limit != "max_tokens" or not renamed:
                raise
        response = self._post(request, "max_completion_tokens")
        self._limit = "max_completion_tokens"
        return response

    def _post(self, request: Request, limit: str) -> Response:
        body = request_body(self._name, request, limit)
        try:
            answer = self._client.chat.completions.with_raw_response.create(
                model=body.pop("model"), messages=body.pop("messages"), extra_body=body
            )
        except openai.APITimeoutError:
            raise remote.TimedOut("timed out") from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, bodies.OverLimit):  # some releases wrap every error
                raise error.__cause__ from None
            raise remote.NoConnection("no connection") from None
        except openai.APIStatusError as error:
            raise remote.failure_of(error.status_code, error.body, error.response.headers) from None
        try:
            completion = msgspec.convert(json.loads(answer.text), _Completion)
            response = _response(completion)
        except ValueError:
            completion, response = _Completion(), Response(replies=())
        errors = [completion.error, *(choice.error for choice in completion.choices or ())]
        if any(errors) and not response.replies:
            raise remote.failure_of(200, next(filter(None, errors)), answer.headers)
        if completion.choices is None:
            raise remote.Malformed(f"not a chat completion: {answer.text}")
        return response


def _response(completion: _Completion) -> Response:
    usage = completion.usage or _Usage()
    return Response(
        replies=tuple(_reply(choice) for choice in completion.choices or () if not choice.failed),
        usage=Usage(
            requests=1,
            prompt_tokens=usage.prompt_tokens or 0,
            completion_tokens=usage.completion_tokens or 0,
        ),
    )


def _reply(choice: Choice) -> Reply:
    return make_reply(choice.content, [(t.piece, t.logprob) for t in choice.tokens], choice.ending)
