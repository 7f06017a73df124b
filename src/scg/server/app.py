"""The routes."""

import asyncio
import time
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable
from contextlib import aclosing, suppress
from typing import Any, TypeVar

import msgspec
import prometheus_client
from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from scg.models.bodies import DEEPEST, too_deep
from scg.server import questions, replies
from scg.server.access import Access
from scg.server.errors import ApiError, NotCertified
from scg.server.metrics import Metrics
from scg.server.service import Service

T = TypeVar("T")

_BODY_SECONDS = 30.0  # so that a client that stalls cannot hold up the server's exit
_DISCARD_SECONDS = 3.0
_EVENTS = "text/event-stream"
_FORMATS = {
    "chat": (questions.from_chat, replies.completion, replies.completion_events),
    "responses": (questions.from_responses, replies.response, replies.response_events),
}


def build_app(service: Service, access: Access) -> FastAPI:
    metrics, monitor, limits = Metrics(service), service.monitor, service.limits
    model = questions.model_name(service.setup)
    card = {"id": model, "object": "model", "created": int(time.time()), "owned_by": "scg"}

    async def admit(request: Request) -> None:
        if refusal := access.refusal(request.headers):
            raise refusal

    async def body_of(request: Request) -> dict[str, Any]:
        return await _read_object(request, limits.max_body, min(_BODY_SECONDS, limits.timeout))

    app = FastAPI(openapi_url=None, redirect_slashes=False)
    guarded = APIRouter(dependencies=[Depends(admit)])

    async def answer(request: Request, route: str) -> Response:
        body, (read, whole, events) = await body_of(request), _FORMATS[route]
        try:
            question = read(body, service.setup)
        except NotCertified as refusal:
            if service.relay is None:
                raise
            return await pass_through(request, route, body, refusal.reason)
        began = time.monotonic()
        recorded, usage = await _while_connected(request, service.answer(question.prompt))
        metrics.seconds.observe(time.monotonic() - began)
        marks = replies.marks_of(recorded, monitor.withholding)
        metrics.decisions.labels(marks.outcome).inc()
        reply = replies.Answer(recorded.decision.code, marks, model, usage)
        if not question.stream:
            return _json(whole(reply), headers=marks.headers)
        return Response(events(reply, question.stream_usage), 200, marks.headers, _EVENTS)

    async def pass_through(request: Request, route: str, body: replies.Json, why: str) -> Response:
        reason = f"Not certified: this is the model's own reply, unchecked. {why}"
        marks = replies.Marks(outcome="not_certified", reason=reason)
        pieces = service.pass_through(route, body, marks)
        # Awaited here, so that a fault before the first piece still gets its HTTP status.
        first = await _while_connected(request, anext(pieces, b""))
        metrics.decisions.labels(marks.outcome).inc()
        kind = _EVENTS if body.get("stream") else "application/json"
        return StreamingResponse(_continued(first, pieces), 200, marks.headers, kind)

    @guarded.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        return await answer(request, "chat")

    @guarded.post("/v1/responses")
    async def respond(request: Request) -> Response:
        return await answer(request, "responses")

    @guarded.post("/v1/feedback")
    async def feedback(request: Request) -> Response:
        body = await body_of(request)
        decision_id = questions.field(body, "decision_id", str)
        correct = questions.field(body, "correct", bool)
        counted = await service.feedback(decision_id, correct)
        metrics.feedback.labels("correct" if correct else "wrong").inc()
        return _json({"decision_id": decision_id, "counted": counted, "alarms": monitor.alarms})

    @guarded.get("/v1/models")
    async def list_models() -> Response:
        return _json({"object": "list", "data": [card]})

    @guarded.get("/v1/models/{name:path}")
    async def show_model(name: str) -> Response:
        if name not in (model, service.setup.model):
            raise ApiError(404, "model_not_found", f"This gate serves {model}.", param="model")
        return _json(card)

    @guarded.get("/metrics")
    async def scrape() -> Response:
        text = prometheus_client.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus_client.CONTENT_TYPE_LATEST)

    @app.get("/healthz")
    async def health(request: Request) -> Response:
        # Still 200 under an alarm: a probe that restarted the server would mend nothing.
        alarms = monitor.alarms
        report: dict[str, object] = {"status": "alarm" if alarms else "ok", "alarms": alarms}
        if access.refusal(request.headers) is None:
            report |= {"certificate_id": service.file.id, "false_alarm": monitor.false_alarm}
            for name, test in monitor.tests.items():
                report[name] = {
                    "observations": test.observations,
                    "evidence": test.value,
                    "alarm_at": test.alarm_at,
                }
        return _json(report)

    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            message = f"{error.detail}. POST to /v1/chat/completions or /v1/responses."
            error = ApiError(error.status_code, "unknown_route", message)
        elif not isinstance(error, ApiError):
            error = ApiError(500, "internal_error", "scg failed, and gave no decision.")
        metrics.errors.labels(error.status, error.code).inc()
        return _json(error.body, error.status, error.headers)

    for kind in (ApiError, HTTPException, Exception):
        app.add_exception_handler(kind, refuse)
    app.include_router(guarded)
    return app


async def _while_connected(request: Request, work: Awaitable[T]) -> T:
    """The body has been read, so all that the request can still say is that its client has gone."""
    working, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait((working, gone), return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ApiError(499, "client_gone", "The client hung up.")  # for the metrics alone
        return working.result()
    finally:
        working.cancel()
        gone.cancel()


async def _continued(first: bytes, rest: AsyncGenerator[bytes, None]) -> AsyncIterator[bytes]:
    async with aclosing(rest):
        yield first
        try:
            async for piece in rest:
                yield piece
        except ApiError as error:  # too late for a status. OpenAI's clients raise this event.
            yield b"\n\ndata: %b\n\n" % msgspec.json.encode(error.body)


async def _read_object(request: Request, most: int, seconds: float) -> dict[str, Any]:
    # A web page may send other types to any address without asking first.
    if request.headers.get("content-type", "").split(";")[0].strip().lower() != "application/json":
        raise ApiError(415, "not_json", "Send the header Content-Type: application/json.")
    data, chunks = bytearray(), request.stream()
    if int(request.headers.get("content-length", 0)) > most:
        raise await _too_large(chunks, most)
    try:
        async with asyncio.timeout(seconds):
            async for chunk in chunks:
                data += chunk
                if len(data) > most:
                    raise await _too_large(chunks, most)
    except (TimeoutError, ClientDisconnect):
        message = f"The whole body did not come in {seconds:g} s."
        raise ApiError(408, "body_incomplete", message, headers={"Connection": "close"}) from None
    if too_deep(data):
        raise ApiError(400, "invalid_json", f"The body is nested more than {DEEPEST} levels deep.")
    try:
        # A file that PowerShell saved, sent by curl, has a byte order mark.
        return msgspec.json.decode(data.removeprefix(BOM_UTF8), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ApiError(400, "invalid_json", f"The body is not a JSON object: {error}.") from None


async def _too_large(rest: AsyncIterator[bytes], most: int) -> ApiError:
    # A client that is cut off while it sends sees a broken pipe, and not the status.
    with suppress(TimeoutError, ClientDisconnect):
        async with asyncio.timeout(_DISCARD_SECONDS):
            async for _ in rest:
                pass
    return ApiError(413, "body_too_large", f"The body is over the limit of {most:,} bytes.")


def _json(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value), status, headers, "application/json")
