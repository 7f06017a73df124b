"""A scripted model on loopback, for any test that needs one.

    with ScriptedServer(lambda call: chat(["reply"] * call.n)) as server:
        open_model("openai:m", base_url=server.url)

The script gets each `Call` and returns an `Answer`; `server.calls` keeps what was asked.
"""

import json
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Call:
    number: int  # from 0, in order of arrival
    time: float
    path: str
    headers: dict[str, str]  # names in lower case
    body: dict[str, Any]

    @property
    def turns(self) -> list[str]:
        if "contents" in self.body:  # Gemini
            return [content["parts"][0]["text"] for content in self.body["contents"]]
        return [
            message["content"] for message in self.body["messages"] if message["role"] != "system"
        ]

    @property
    def prompt(self) -> str:
        return self.turns[0]

    @property
    def n(self) -> int:
        gemini = self.body.get("generationConfig", {})
        return int(self.body.get("n") or gemini.get("candidateCount") or 1)


@dataclass(frozen=True)
class Answer:
    body: object = None  # text is sent as it is, anything else as JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


HANG = Answer(status=-1)  # say nothing until the server stops
DROP = Answer(status=-2)  # close the connection


def choice(
    text: str | None,
    *,
    logprob: float | None = -0.25,
    tokens: Sequence[tuple[bytes, float]] | None = None,
    finish: str = "stop",
) -> dict[str, Any]:
    """One of OpenAI's choices. Unless given, its tokens are 3 bytes long, and split characters."""
    if tokens is None and logprob is not None:
        data = (text or "").encode(errors="replace")
        tokens = [(data[at : at + 3], logprob) for at in range(0, len(data), 3)]
    content = [
        {"token": piece.decode(errors="replace"), "bytes": list(piece), "logprob": value}
        for piece, value in tokens or ()
    ]
    return {
        "message": {"role": "assistant", "content": text},
        "logprobs": None if tokens is None else {"content": content},
        "finish_reason": finish,
    }


def chat(replies: Sequence[str | dict[str, Any]], *, logprob: float | None = -0.25) -> Answer:
    """A chat completion that counts 10 prompt tokens, and 7 tokens a reply."""
    choices = [choice(r, logprob=logprob) if isinstance(r, str) else r for r in replies]
    return Answer(
        {
            "choices": [{"index": index, **one} for index, one in enumerate(choices)],
            "usage": {"prompt_tokens": 10, "completion_tokens": 7 * len(choices)},
        }
    )


def error(status: int, message: str = "scripted", *, retry_after: str | None = None) -> Answer:
    headers = {} if retry_after is None else {"Retry-After": retry_after}
    return Answer({"error": {"code": status, "message": message}}, status, headers)


class ScriptedServer:
    def __init__(self, script: Callable[[Call], Answer]) -> None:
        self.script = script  # may be replaced between runs
        self.calls: list[Call] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                serve(self)

            def log_message(self, *_: object) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 128

        self._http = Server(("127.0.0.1", 0), Handler)
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.root}/v1"

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._http.shutdown()
        self._http.server_close()

    def _serve(self, handler: BaseHTTPRequestHandler) -> None:
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in handler.headers.items()}
        with self._lock:
            call = Call(len(self.calls), time.monotonic(), handler.path, headers, body)
            self.calls.append(call)
        answer = self.script(call)
        if answer is HANG:
            self._stopping.wait()
        if answer is HANG or answer is DROP:
            return
        data = (answer.body if isinstance(answer.body, str) else json.dumps(answer.body)).encode()
        handler.send_response(answer.status)
        sent = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (sent | answer.headers).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)
