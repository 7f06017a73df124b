"""`scg serve` under load, on loopback, with an upstream that answers at once. Linux only.

    python benchmarks/serving.py [--requests 5000] [--clients 50]

Every prompt has its own right answer and five different samples, so that each is run. Of each 250
requests, one has a sample that hangs and one a sample that exhausts memory; in every other such
request it is the served one. The peer is the same request sent straight to the upstream.
Exits 1 if a request is lost, gets the wrong decision, or is missing from the log after kill -9.
"""

import argparse
import http.client
import itertools
import json
import os
import re
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import msgspec

import scg
from scg.gate.file import GateFile
from scg.models import default_setup
from scg.replies.extraction import EXTRACTION_VERSION
from scg.scores.recipe import Recipe

PERIOD = 250
HOSTILE = {
    100: "while True: pass",
    200: "kept = []\n    while True: kept.append(b'x' * 10**7)",
}


def prompt(k):
    return (
        f'def shift(items: list[int]) -> list[int]:\n    """Add {k} to each item.\n'
        f'    >>> shift([1, 2])\n    [{k + 1}, {k + 2}]\n    """\n'
    )


def samples(k):
    bodies = [f"return [{name} + {k} for {name} in items]" for name in "abcde"]
    if k % PERIOD in HOSTILE:
        bodies[k // PERIOD % 2] = HOSTILE[k % PERIOD]
    return [f"def shift(items):\n    {body}" for body in bodies]


def expected(k):
    served_is_hostile = k % PERIOD in HOSTILE and k // PERIOD % 2 == 0
    return "I don't know." if served_is_hostile else samples(k)[0]


class Upstream(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        k = int(re.search(r"Add (\d+)", body["messages"][0]["content"])[1])
        choices = [
            {
                "message": {"content": text},
                "logprobs": {
                    "content": [{"token": t, "logprob": -0.1} for t in re.findall(r"\s*\S+", text)]
                },
            }
            for text in samples(k)
        ]
        data = json.dumps({"choices": choices}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class UpstreamServer(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # the gate is killed on purpose
            super().handle_error(request, address)


def write_gate(folder):
    """The certificate is of made-up scores. Only its threshold, 0.7, matters here."""
    gate = GateFile(
        certificate=scg.calibrate([0.7] * 100 + [0.1] * 100, [True] * 100 + [False] * 100),
        score=Recipe(name="auto", parts=("examples", "agreement", "norm"), samples=5),
        setup=default_setup("openai:instant"),
        extraction=EXTRACTION_VERSION,
        time_limit=1.0,
        memory_limit=1024,
    )
    (folder / "gate.json").write_bytes(msgspec.json.encode(gate))


@contextmanager
def serving(folder, upstream_port):
    command = [sys.executable, "-m", "scg", "serve", "--gate", folder, "--log", folder / "log"]
    command += ["--port", "0", "--base-url", f"http://127.0.0.1:{upstream_port}/v1"]
    environment = os.environ | {"SCG_API_KEY": "", "OPENAI_API_KEY": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            for line in process.stderr:
                if address := re.search(r"127\.0\.0\.1:(\d+)/v1$", line):
                    break
            else:
                sys.exit(f"The server did not start: {line}")
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr]).start()
            yield process, int(address[1])
        finally:
            process.kill()


def connect(port):
    return closing(http.client.HTTPConnection("127.0.0.1", port, timeout=600))


def ask(connection, k):
    """The seconds that it took, and the reply."""
    body = json.dumps({"model": "instant", "messages": [{"role": "user", "content": prompt(k)}]})
    began = time.perf_counter()
    connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    reply = json.load(connection.getresponse())
    return time.perf_counter() - began, reply


def load(port, numbers, clients, progress):
    """By number, each decision that came. A client stops when its connection fails."""
    received, waiting = {}, iter(numbers)

    def client(_):
        with connect(port) as connection:
            for k in waiting:
                try:
                    seconds, reply = ask(connection, k)
                except (OSError, http.client.HTTPException):
                    return
                if "scg" in reply:
                    received[k] = seconds, reply
                    progress(len(received))

    with ThreadPoolExecutor(clients) as threads:
        list(threads.map(client, range(clients)))
    return received


def megabytes(pid):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cpu_seconds(pid):
    """Of a process and all that it started, so with the sandboxes. Other load changes it little."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for task in tasks for child in children_of(task)]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") + sum(map(cpu_seconds, children))


def children_of(task):
    try:
        return task.read_text().split()
    except (FileNotFoundError, ProcessLookupError):  # the thread has just ended
        return []


def lone(process, port, upstream_port, count):
    ordinary = (k for k in itertools.count(10**6) if k % PERIOD not in HOSTILE)
    with connect(port) as gate, connect(upstream_port) as upstream:
        ask(gate, next(ordinary))
        before = cpu_seconds(process.pid)
        pairs = [(ask(gate, k), ask(upstream, k)) for k in itertools.islice(ordinary, count)]
    spent = 1000 * (cpu_seconds(process.pid) - before) / count
    if not all(gated[1].get("scg", {}).get("answered") for gated, _ in pairs):
        sys.exit("A lone request was not answered.")
    gated, direct = (1000 * statistics.median(pair[i][0] for pair in pairs) for i in (0, 1))
    print(
        f"Lone request, median of {count}: {gated:.1f} ms through the gate, {direct:.1f} ms "
        f"straight to the upstream; {gated - direct:.1f} ms added ({gated / direct:.0f} times); "
        f"{spent:.1f} ms of CPU time"
    )


def crowd(process, port, requests, clients):
    memory = {}

    def watch(done):
        memory[min(5 * done // requests, 4)] = megabytes(process.pid)

    began = time.perf_counter()
    received = load(port, range(requests), clients, watch)
    took = time.perf_counter() - began
    lost = requests - len(received)
    wrong = sum(
        reply["choices"][0]["message"]["content"].strip() != expected(k)
        for k, (_, reply) in received.items()
    )
    hostile = sum(k % PERIOD in HOSTILE for k in range(requests))
    percentiles = statistics.quantiles((seconds for seconds, _ in received.values()), n=100)
    print(
        f"{requests:,} requests from {clients} clients ({hostile} hang or exhaust memory): "
        f"{lost} lost, {wrong} with the wrong decision or another's answer\n"
        f"{requests / took:.1f} a second; median {percentiles[49]:.2f} s, "
        f"99th percentile {percentiles[98]:.2f} s\n"
        f"Server's memory after each fifth: {', '.join(f'{m:.1f}' for m in memory.values())} MB"
    )
    return received, lost + wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=5000)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--lone", type=int, default=100, help="requests sent one at a time")
    args = parser.parse_args()
    upstream = UpstreamServer(("127.0.0.1", 0), Upstream)
    threading.Thread(target=upstream.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_gate(folder)
        with serving(folder, upstream.server_port) as (process, port):
            lone(process, port, upstream.server_port, args.lone)
            received, faults = crowd(process, port, args.requests, args.clients)
            more = range(args.requests, args.requests + 3 * args.clients)
            received |= load(port, more, args.clients, lambda n: n < args.clients or process.kill())
        with serving(folder, upstream.server_port) as (process, port), connect(port) as connection:
            restarted = "scg" in ask(connection, 0)[1]
        with closing(sqlite3.connect(folder / "log")) as db:
            logged = {name for (name,) in db.execute("SELECT id FROM decisions")}
    missing = len(received) - len({reply["id"] for _, reply in received.values()} & logged)
    print(
        f"After kill -9 under load: {missing} of {len(received):,} received decisions are missing "
        f"from the log; the server {'went on' if restarted else 'could not go on'} with it"
    )
    sys.exit(1 if faults or missing or not restarted else 0)


if __name__ == "__main__":
    main()
