"""A gate, a scripted model for it, and `scg serve` as a real process."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import openai

from tests.models.scripted import chat

STORED = Path(__file__).parents[1] / "gate" / "stored" / "gate-1.json"
MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
UPSTREAM_KEY = "upstream-key-0123456789"
CHAT = "/v1/chat/completions"
NO_RUNS = {"name": "norm", "parts": ["norm"]}  # a score that needs no sandbox, so is quick


def write_gate(folder, **changes):
    """The stored gate: three samples a prompt, a threshold of 0.62 and a bound of 0.3."""
    path = folder / "gate.json"
    path.write_text(json.dumps(json.loads(STORED.read_text()) | changes))
    return path


def prompt(k, how="right"):
    return f'def f(n: int) -> int:\n    """Add {k} ({how}).\n    >>> f(1)\n    {k + 1}\n    """\n'


def code(k):
    return f"def f(n):\n    return n + {k}"


def model(call):
    k, how = re.search(r"Add (\d+) \((\w+)\)", call.prompt).groups()
    if how == "split":
        return chat([f"def f(n):\n    return {body}" for body in ("-1", "1 // n", "1 // n")])
    reply = {
        "wrong": "def f(n):\n    return -1",
        "hang": "def f(n):\n    while True: pass",
        "hog": "def f(n):\n    return len(bytearray(1 << 34))",
        "prose": "I would rather not.",
    }.get(how, code(k))
    return chat([reply] * call.n)


def until(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


class Served:
    def __init__(self, gate, upstream, *flags, key=None):
        self._said = gate.with_name("stderr.txt")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        command = [sys.executable, "-m", "scg", "serve", "--gate", gate, "--port", "0"]
        with self._said.open("w") as said:
            self.process = subprocess.Popen(
                [*command, "--base-url", upstream.url, "--workers", "1", *map(str, flags)],
                stderr=said,
                env=os.environ | {"SCG_API_KEY": key or "", "OPENAI_API_KEY": UPSTREAM_KEY},
            )
        self._key = key

    def __enter__(self):
        def announced():
            assert self.process.poll() is None, self.stderr
            return re.search(r"http://127\.0\.0\.1:(\d+)/v1\n", self.stderr)

        try:
            self.port = int(until(announced)[1])
        except BaseException:
            self.process.kill()
            raise
        url = f"http://127.0.0.1:{self.port}/v1"
        self.client = openai.OpenAI(base_url=url, api_key=self._key or "unused", max_retries=0)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.process.kill()
        self.process.wait()

    @property
    def stderr(self):
        return self._said.read_text()

    def ask(self, text, **settings):
        request = {"model": MODEL, "messages": [{"role": "user", "content": text}]}
        return self.client.chat.completions.create(**request | settings)

    def feedback(self, decision_id, correct):
        body = {"decision_id": decision_id, "correct": correct}
        return self.client.post("/feedback", body=body, cast_to=object)

    def send(self, path, body=None, **headers):
        """The status and the text, for requests that OpenAI's client would not make."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        sent = self._headers | {"Content-Type": "application/json"}
        sent |= {name.replace("_", "-"): value for name, value in headers.items()}
        try:
            connection.request("GET" if body is None else "POST", path, body, sent)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def health(self):
        return json.loads(self.send("/healthz")[1])

    def metric(self, name):
        found = re.search(rf"(?m)^{re.escape(name)} (\S+)$", self.send("/metrics")[1])
        return float(found[1]) if found else 0.0
