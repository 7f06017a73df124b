"""Starting and stopping. Whatever can be found wrong is found before the first request."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

from scg.errors import EnvironmentFault, InputError
from scg.gate.live import Gate
from scg.gate.monitor import Monitor
from scg.server.access import Access, is_loopback
from scg.server.app import build_app
from scg.server.pass_through import Relay
from scg.server.service import Service, open_pool, servable
from scg.server.settings import Limits

_BACKLOG = 2048
_IDLE_SECONDS = 75  # longer than clients keep a connection, so that none is closed as it is reused
_SENDING_SECONDS = 60  # at the exit, for clients that are slow to send or to read


def serve(
    path: Path,
    *,
    host: str,
    port: int,
    limits: Limits,
    base_url: str | None,
    sandbox: str,
    python: str | None,
    log: Path | None,
    log_text: bool,
    on_drift: str,
    false_alarm: float | None,
    pass_through: bool,
    report: Callable[[str], None],
) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the requests that are under way."""
    access, gate = Access(host), Gate.load(path, python=python)
    if servable(gate).model.startswith("openai:"):
        _refuse_loop(base_url or os.environ.get("OPENAI_BASE_URL", ""), host, port)
    elif pass_through:
        raise InputError(
            f"--pass-through sends requests on as they are, which {servable(gate).model} cannot "
            "take. Calibrate with a model openai:NAME, or drop the flag."
        )
    # Named for the certificate, so that calibrating again begins a new log, without an alarm.
    log = log or (path if path.is_dir() else path.parent) / f"decisions-{gate.file.id}.sqlite"
    with ExitStack() as stack:
        listener = stack.enter_context(_listen(host, port))
        pool = stack.enter_context(closing(open_pool(gate, limits, base_url, sandbox, python)))
        monitor = stack.enter_context(
            Monitor(gate, log, false_alarm=false_alarm, on_drift=on_drift, log_text=log_text)
        )
        relay = Relay(base_url, limits.timeout) if pass_through else None
        service = stack.enter_context(closing(Service(gate, pool, monitor, limits, relay)))
        config = uvicorn.Config(
            build_app(service, access),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_IDLE_SECONDS,
            timeout_graceful_shutdown=int(limits.timeout) + _SENDING_SECONDS,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, which would skip the clean-up here.
        for number in (signal.SIGTERM, signal.SIGINT):
            stack.callback(signal.signal, number, signal.signal(number, server.handle_exit))
        if not gate.file.scores:
            report("This gate holds no calibration scores: drift is sought among live ones alone.")
        name = f"[{host}]" if ":" in host else host
        report(f"Logging decisions to {log}")
        report(
            f"Serving certificate {gate.file.id} at http://{name}:{listener.getsockname()[1]}/v1"
        )
        server.run([listener])


def _listen(host: str, port: int) -> socket.socket:
    if not 0 <= port < 1 << 16:
        raise InputError(f"--port is {port}. Give a number from 1 to 65535, or 0 for any free one.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except (OSError, TypeError) as error:
        raise EnvironmentFault(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _refuse_loop(url: str, host: str, port: int) -> None:
    """Clients reach the gate by setting OPENAI_BASE_URL, which is also where it finds its model."""
    try:
        upstream = urlsplit(url)
        name, same_port = upstream.hostname, upstream.port == port
    except ValueError:
        return  # opening the model refuses it
    everywhere = host in ("", "0.0.0.0", "::")
    local = is_loopback(name) and (everywhere or is_loopback(host))
    if same_port and (name == host or local):
        raise InputError(
            f"The model's server is given as port {port} here, which is this gate itself. "
            "Name the model's server with --base-url, or give the gate another --port."
        )
