"""Passing a request that the certificate does not cover to the model, and marking its reply."""

from collections.abc import Callable
from typing import Any

import msgspec
import openai

from scg.errors import EnvironmentFault
from scg.models import bodies, openai_chat, remote
from scg.replies.completions import error_text
from scg.server.errors import ApiError
from scg.server.replies import Marks

_CLIENTS_FAULTS = (400, 404, 413, 422, 429)  # with any other status, the fault is the operator's
_DATA = b"data:"


class Relay:
    """One attempt a request: the client has retries of its own."""

    def __init__(self, base_url: str | None, timeout: float) -> None:
        self._client = openai_chat.client_for(base_url, timeout, streams=True)

    def send(
        self, route: str, body: dict[str, Any], marks: Marks, emit: Callable[[bytes], None]
    ) -> None:
        """Emit the whole reply, or a stream's events as they come."""
        api: Any = self._client.responses if route == "responses" else self._client.chat.completions
        named = {name: body.get(name) for name in ("model", "messages") if route != "responses"}
        try:
            with api.with_streaming_response.create(**named, extra_body=body) as reply:
                if not body.get("stream"):
                    emit(_marked(reply.read(), marks))
                    return
                rest = b""
                for chunk in reply.iter_bytes():
                    # Not `iter_lines`, which also splits at Unicode's line breaks.
                    *lines, rest = (rest + chunk).split(b"\n")
                    emit(b"".join(_marked_line(line, marks) + b"\n" for line in lines))
        except openai.APIStatusError as error:
            said = error_text(error.body)[:1000]
            if key := remote.read_key("OPENAI_API_KEY"):
                said = said.replace(key, "[hidden]")
            if error.status_code in _CLIENTS_FAULTS:
                raise ApiError(error.status_code, "upstream_refused", said) from None
            raise EnvironmentFault(f"The model's server answered {error.status_code}.") from None
        except EnvironmentFault:
            raise
        except Exception as error:  # in a stream, the client lets its HTTP library's errors through
            raise EnvironmentFault(f"The model's server failed: {type(error).__name__}.") from None


def _marked_line(line: bytes, marks: Marks) -> bytes:
    data = line.removeprefix(_DATA).strip()
    return b"data: " + _marked(data, marks) if line.startswith(_DATA) and data[:1] == b"{" else line


def _marked(data: bytes, marks: Marks) -> bytes:
    """Any `scg` that it has is replaced: the model's server may be another gate."""
    if bodies.too_deep(data):
        raise EnvironmentFault("The model's server sent JSON that is nested too deeply.")
    reply = msgspec.json.decode(data, type=dict[str, Any])
    if isinstance(reply.get("response"), dict):  # an event of the Responses format
        reply["response"]["scg"] = marks
    return msgspec.json.encode(reply | {"scg": marks})
