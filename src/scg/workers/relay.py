"""The process that is Ray's driver. It passes pickled calls and answers on without reading them.

It sends ("size", CPUs) every second, ("done", number, answer) for each call, and ("fault", why).
"""

import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from scg.errors import EnvironmentFault
from scg.workers import local_cluster

_RETRIES = 3  # of a call whose worker or node has died
_EMPTY_SECONDS = 10  # for which a cluster may have no CPU
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or `uv run scg` would upload the working folder
}
# Ray would wait minutes for a port that is open and is not its own.
_IMPATIENT = {"RAY_NUM_REDIS_GET_RETRIES": "1", "RAY_py_gcs_connect_timeout_s": "5"}


def serve(
    caller: Connection,
    folder: str,
    address: str,
    runtime: dict[str, Any],
    most: int | None,
    digest: str,
) -> None:
    news: queue.SimpleQueue[tuple[object, ...]] = queue.SimpleQueue()

    def start(job: Callable[..., object], *arguments: object) -> None:
        def guarded() -> None:
            try:
                job(*arguments)
            except Exception as error:
                news.put(("fault", _gist(error)))

        threading.Thread(target=guarded, daemon=True).start()

    try:
        ray, environment = _connect(address, runtime, most, folder)
    except Exception as error:
        news.put(("fault", _gist(error)))
    else:
        start(_report_size, ray, most, news.put)
        start(_pass_calls, ray, most, partial(_task(), digest, environment), caller, news.put)
    with suppress(OSError):
        while True:
            caller.send(news.get())


def _connect(
    address: str, runtime: dict[str, Any], most: int | None, folder: str
) -> tuple[Any, dict[str, str]]:
    """Ray, and the variables that a worker must set."""
    if address == "local":
        environment = local_cluster.seclude(folder)
        options = local_cluster.options(folder, most)
    else:
        variables = runtime.get("env_vars", {}) | local_cluster.SPARE_SANDBOXES
        environment, options = {}, {"runtime_env": runtime | {"env_vars": variables}}
        os.environ.update(_IMPATIENT | os.environ)
    os.environ.update(_SETTINGS)
    os.chdir(folder)  # Ray puts the working folder on the workers' import path
    import ray

    try:
        ray.init(address, log_to_driver=False, **options)
    except ConnectionError as error:
        raise EnvironmentFault(
            f"{_gist(error)}. The address must be the one that `ray start --head` printed, and "
            "this machine must be a node: `ray start --address ADDRESS --num-cpus 0` makes it one"
        ) from error
    return ray, environment


def _task() -> Callable[[str, dict[str, str], bytes], bytes | str]:
    """Ray sends a nested function whole, so that this one runs on a node without scg too."""

    def scg_call(digest: str, environment: dict[str, str], call: bytes) -> bytes | str:
        ray = sys.modules["ray"]
        os.environ.update(environment)
        here = ray.get_runtime_context().get_node_id()[:8]
        name = f"{os.uname().nodename} ({ray.util.get_node_ip_address()}, id {here})"
        try:
            from scg.store import source_digest
            from scg.workers import node
        except ImportError as error:
            return f"The Ray node {name} cannot import scg ({error})."
        if source_digest() != digest:
            return f"The Ray node {name} has another version of scg than this machine."
        return node.perform(call, name)

    return scg_call


def _pass_calls(
    ray: Any,
    most: int | None,
    task: Callable[[bytes], bytes | str],
    caller: Connection,
    tell: Callable[[tuple[object, ...]], None],
) -> None:
    remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(lambda call: task(call))
    turns = threading.Semaphore(most or sys.maxsize)

    def finish(number: int, _reference: object, future: Future[bytes | str]) -> None:
        turns.release()
        if error := future.exception():
            answer: bytes | str = (
                f"Ray gave up on a call, as its workers keep dying ({_gist(error)}). Check the "
                "nodes' memory, and run the same command again: finished work is cached."
            )
        elif isinstance(answer := future.result(), str):
            answer += " Install the same scg on every node."
        if isinstance(answer, str):
            answer = pickle.dumps((None, EnvironmentFault(answer)))
        tell(("done", number, answer))

    while True:
        number, call = caller.recv()
        turns.acquire()
        reference = remote.remote(call)
        reference.future().add_done_callback(partial(finish, number, reference))


def _report_size(ray: Any, most: int | None, tell: Callable[[tuple[object, ...]], None]) -> None:
    empty = 0
    while empty <= _EMPTY_SECONDS:
        size = sum(int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"])
        empty = 0 if size else empty + 1
        tell(("size", min(size, most or size)))
        time.sleep(1)
    tell(("fault", f"it has had no node with a CPU for {_EMPTY_SECONDS} seconds"))


def _gist(error: BaseException) -> str:
    return " ".join(str(error).split())[:400].rstrip(".") or type(error).__name__
