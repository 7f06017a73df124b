"""A prompt in, a logged decision out; or an error that says whose fault it was."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import loky

from scg import models
from scg.errors import InputError, ScgError
from scg.execution import languages
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.gate.file import GateFile
from scg.gate.live import Decision, Gate, runner_for
from scg.gate.log import LogFault
from scg.gate.monitor import Monitor, Recorded, RepeatedFeedback, UnknownDecision
from scg.records import ModelSetup
from scg.server.errors import FINAL, ApiError
from scg.server.pass_through import Relay
from scg.server.pool import Lease, Pool
from scg.server.replies import Json, Marks
from scg.server.settings import Limits
from scg.values.encoding import encode

T = TypeVar("T")

_log = logging.getLogger("scg.server")
_RELAYED_TOKENS = 32_000  # sets the limit on a relayed reply's size
_NO_DECISION = "No decision was made. The server's own log has the cause."


def servable(gate: Gate) -> ModelSetup:
    """How the gate asks its model, or an InputError that says why it cannot be served."""
    if not gate.certificate.certified:
        raise InputError(
            f"This gate is not certified, so it would abstain on everything. "
            f"{gate.certificate.reason}"
        )
    gate.check()
    assert gate.file.setup is not None
    return gate.file.setup


def open_pool(
    gate: Gate, limits: Limits, base_url: str | None, sandbox: str, python: str | None = None
) -> Pool:
    """Open the model, and start and prove every sandbox."""
    file, cores = gate.file, loky.cpu_count()
    if (limits.workers or 0) > cores:
        _log.warning(
            "--workers %d is more than the %d cores. Code that waits for a core can be timed out, "
            "which changes its score.",
            *(limits.workers, cores),
        )
    if sandbox == "none" and gate.runs_code:
        _log.warning("With --sandbox none, any client can run code here, and read your keys.")
    return Pool(
        models.open_model(servable(gate).model, base_url=base_url, timeout=limits.timeout),
        partial(_warm_runner, file, sandbox, python) if gate.runs_code else None,
        concurrency=limits.concurrency,
        workers=limits.workers or cores,
    )


def _warm_runner(file: GateFile, sandbox: str, python: str | None) -> Runner:
    runner = runner_for(file, sandbox, python)
    if file.language and file.language != "python":
        # Running anything finds and proves the toolchain, which the first client would wait for.
        control = languages.load(file.language).controls[False]
        runner.run(Program(control, "f", language=file.language), pack([encode((0,))]))
    return runner


class Service:
    def __init__(
        self, gate: Gate, pool: Pool, monitor: Monitor, limits: Limits, relay: Relay | None = None
    ) -> None:
        self.relay = relay
        self.file: GateFile = gate.file
        self.setup, self.monitor, self.limits = servable(gate), monitor, limits
        self.waiting = 0  # changed only in the event loop
        self._pool = pool
        self._threads = ThreadPoolExecutor(limits.max_waiting, "request")
        self._announced: set[str] = set()
        self._announce()

    def close(self) -> None:
        self._threads.shutdown()

    async def answer(self, prompt: str) -> tuple[Recorded, models.Usage]:
        try:
            return await self._in_turn(partial(self._answer, prompt))
        finally:
            self._announce()

    async def pass_through(
        self, route: str, body: Json, marks: Marks
    ) -> AsyncGenerator[bytes, None]:
        """The model's own reply, as it comes. It is no decision, so the monitor never sees it."""
        pieces: asyncio.Queue[bytes | None] = asyncio.Queue()
        soon = asyncio.get_running_loop().call_soon_threadsafe

        def emit(piece: bytes) -> None:
            soon(pieces.put_nowait, piece)

        def work(lease: Lease) -> None:
            assert self.relay is not None
            lease.call_model(partial(self.relay.send, route, body, marks, emit), _RELAYED_TOKENS)

        working = asyncio.create_task(self._in_turn(work))
        working.add_done_callback(lambda _: pieces.put_nowait(None))
        try:
            while (piece := await pieces.get()) is not None:
                yield piece
            await working
        finally:
            working.cancel()

    async def feedback(self, decision_id: str, correct: bool) -> bool:
        try:
            return await asyncio.to_thread(self.monitor.feedback, decision_id, correct=correct)
        except UnknownDecision as error:
            raise ApiError(404, "unknown_decision", str(error), param="decision_id") from None
        except RepeatedFeedback as error:
            code = "repeated_feedback"
            raise ApiError(409, code, str(error), param="decision_id", headers=FINAL) from None
        except InputError as error:
            raise ApiError(400, "not_answered", str(error), param="decision_id") from None
        except LogFault as fault:
            raise _unlogged(fault) from None
        finally:
            self._announce()

    async def _in_turn(self, work: Callable[[Lease], T]) -> T:
        """Work in a thread, which is told to stop at the deadline, or if this task is cancelled."""
        if self.waiting >= self.limits.max_waiting:
            message = f"{self.waiting} requests are waiting, which is the limit. Try again shortly."
            raise ApiError(429, "too_many_waiting", message, headers={"Retry-After": "1"})
        lease = Lease(self._pool)
        self.waiting += 1
        try:
            async with asyncio.timeout(self.limits.timeout):
                return await asyncio.wrap_future(self._threads.submit(work, lease))
        except TimeoutError:
            awaited = "a sandbox" if lease.last_used == "sandbox" else "the model"
            message = f"No decision in {self.limits.timeout:g} s: it was waiting for {awaited}."
            _log.error("%s", message)
            raise ApiError(504, "timeout", message) from None
        except ScgError as error:
            raise _blame(error, lease) from None
        finally:
            lease.cancellation.cancel()
            self.waiting -= 1

    def _answer(self, prompt: str, lease: Lease) -> tuple[Recorded, models.Usage]:
        with self.monitor.arrival() as arrival:
            decision = None if self.monitor.withholding else self._decide(prompt, lease)
            return self.monitor.record(prompt, decision, arrival=arrival), lease.usage

    def _decide(self, prompt: str, lease: Lease) -> Decision:
        try:
            return Gate(self.file, model=lease, runner=lease.runner).ask(prompt)
        finally:
            lease.release_sandbox()

    def _announce(self) -> None:
        for alarm in set(self.monitor.alarms) - self._announced:
            self._announced.add(alarm)
            _log.warning("Alarm (%s): the guarantee has lapsed. Calibrate the gate again.", alarm)


def _blame(error: ScgError, lease: Lease) -> ApiError:
    if isinstance(error, LogFault):
        return _unlogged(error)
    if isinstance(error, InputError) and lease.last_used is None:
        return ApiError(400, "invalid_value", str(error), param="messages")
    if isinstance(error, models.BadPrompt):
        # Its words stay out of our own log too, because they may quote the prompt.
        message = "The model's server turned the prompt down. It may be too long, or filtered."
        _log.error("%s", message)
        return ApiError(502, "upstream_refused", message, headers=FINAL)
    _log.error("%s", error)
    if lease.last_used == "model" or isinstance(error, InputError):  # a reply lacked something
        message = f"The model's server failed. {_NO_DECISION}"
        incurable = isinstance(error, models.Unavailable | models.Refused)
        return ApiError(502, "upstream_fault", message, headers=FINAL if incurable else None)
    return ApiError(503, "sandbox_fault", f"The sandbox failed. {_NO_DECISION}")


def _unlogged(fault: LogFault) -> ApiError:
    _log.error("%s", fault)
    return ApiError(503, "log_fault", "The decision log cannot be written, so nothing is served.")
