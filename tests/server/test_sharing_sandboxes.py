"""How requests take turns at the sandboxes."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import scg
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.gate.monitor import Monitor
from scg.models import Response
from scg.models.cancellation import Cancelled
from scg.server.pool import Lease, Pool
from scg.server.service import Service, open_pool
from scg.server.settings import Limits
from scg.strategies.settings import strategy_with
from scg.values.encoding import encode
from tests.models.scripted import chat
from tests.server.serving import code, prompt, until, write_gate


@pytest.fixture
def pool(runner):
    model = SimpleNamespace(identity="m", complete=lambda request: Response(replies=()))
    with closing(Pool(model, lambda: runner, concurrency=1, workers=1)) as opened:
        yield opened


def test_a_request_keeps_its_sandbox_until_it_calls_the_model_again(pool):
    first = Lease(pool)
    warm = first.in_sandbox(threading.get_ident)
    second = Lease(pool)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(second.in_sandbox, threading.get_ident)
        until(lambda: second.last_used)
        assert first.in_sandbox(waiting.done) is False
        first.complete(SimpleNamespace(n=1, max_tokens=1))
        assert waiting.result() == warm != threading.get_ident()


def test_a_cancelled_request_neither_runs_code_nor_calls_the_model(pool):
    lease = Lease(pool)
    lease.cancellation.cancel()
    for use in (lease.in_sandbox, lease.call_model):
        with pytest.raises(Cancelled):
            use(pytest.fail)


def test_a_strategys_own_limits_are_kept(pool):
    runner = replace(Lease(pool).runner, time_limit=0.03)
    [outcome] = runner.run(Program("def f():\n    while True: pass", "f"), pack([encode(())]))[0]
    assert "0.03 s" in outcomes.describe(outcome)


def test_a_search_goes_back_and_forth_between_the_model_and_the_sandbox(tmp_path, upstream):
    upstream.script = lambda call: chat([code(7 if call.number else 0)] * call.n)
    stored = scg.Gate.load(write_gate(tmp_path)).file
    search = strategy_with("ldb", n=1, budget=None, time_limit=0.5, memory_limit=512)
    score = replace(stored.score, parts=("examples",), samples=1)
    gate = scg.Gate(replace(stored, score=score, setup=replace(stored.setup, n=1, strategy=search)))
    limits = Limits(workers=1, concurrency=1)
    with (
        closing(open_pool(gate, limits, upstream.url, "auto")) as pool,
        Monitor(gate) as monitor,
        closing(Service(gate, pool, monitor, limits)) as service,
    ):
        recorded, usage = asyncio.run(service.answer(prompt(7)))
    assert recorded.decision.code.strip() == code(7)
    assert usage.requests == len(upstream.calls) > 1
