import itertools
import json
import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.models.scripted import ScriptedServer, chat


class Finished(NamedTuple):
    status: int
    stdout: str
    stderr: str
    steps: int | None


class Place:
    """A working folder with a cache, a TMPDIR and an `out` of its own."""

    _numbers = itertools.count()

    def __init__(self, folder, forker):
        self.folder, self._forker = folder, forker
        self.cache, self.out, self.temporary = (folder / n for n in ("cache", "out", "tmp"))
        self.temporary.mkdir(parents=True)

    def run(self, arguments, *, signal=None, step=None):
        return self.run_together(arguments, signal=signal, step=step)[0]

    def run_together(self, *commands, signal=None, step=None):
        runs = [
            {name: f"{self.folder}/{name}-{next(self._numbers)}" for name in Finished._fields[1:]}
            | {"arguments": list(map(str, arguments)), "folder": str(self.folder)}
            | {"variables": {"SCG_CACHE_DIR": str(self.cache), "TMPDIR": str(self.temporary)}}
            | {"signal": signal, "step": step}
            for arguments in commands
        ]
        print(json.dumps(runs), file=self._forker.stdin, flush=True)
        statuses = json.loads(self._forker.stdout.readline())
        return [self._finished(run, status) for run, status in zip(runs, statuses, strict=True)]

    def _finished(self, run, status):
        steps = Path(run["steps"])
        printed = (Path(run[name]).read_text() for name in ("stdout", "stderr"))
        return Finished(status, *printed, int(steps.read_text()) if steps.exists() else None)

    def files(self):
        paths = (path for path in self.out.rglob("*") if path.is_file())
        return {str(path.relative_to(self.out)): path.read_bytes() for path in paths}

    def wait_for_its_processes(self):
        deadline = time.monotonic() + 120
        while any(folder.startswith(f"{self.folder}/") for folder in _working_folders()):
            assert time.monotonic() < deadline
            time.sleep(0.02)


def _working_folders():
    for link in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            yield os.readlink(link) + "/"


@pytest.fixture(scope="session")
def _forker():
    variables = {name: text for name, text in os.environ.items() if not name.startswith("OPENAI")}
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("forking.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=variables | {"OPENBLAS_NUM_THREADS": "1"},
        text=True,
    ) as forker:
        yield forker


@pytest.fixture
def new_place(tmp_path, _forker):
    numbers = itertools.count()
    return lambda: Place(tmp_path / str(next(numbers)), _forker)


@pytest.fixture
def model(monkeypatch):
    """It gives one reply at a time, and the same one to the same request."""
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    with ScriptedServer(lambda call: chat([f"def f(n): return {call.body['seed']}"])) as server:
        yield server


@pytest.fixture
def commands(write_jsonl, model):
    """Each workflow, on three small problems."""
    problems = [
        {
            "task_id": f"add/{k}",
            "prompt": f'def f(n: int):\n    """Add {k}.\n    >>> f(1)\n    {k + 1}\n    """\n',
            "canonical_solution": f"    return n + {k}\n",
            "test": f"assert f(1) == {k + 1}",
            "rules": ["n: >= 0", "n: <= 9"],
        }
        for k in range(3)
    ]
    samples = [
        {"task_id": f"add/{k}", "solution": f"def f(n): return {n} + {k}", "logprobs": [-k / 4]}
        for k, n in enumerate("nn1")
    ]
    given = write_jsonl("problems.jsonl", problems)
    judged = [given, "--samples", write_jsonl("samples.jsonl", samples), "--workers", 1]
    asked = [given, "--model", "openai:m", "--base-url", model.url, "-n", 2, "--concurrency", 1]
    every = {
        "run": ["run", *judged, "--score", "norm"],
        "eval": ["eval", *judged, "--tests", 30],
        "experiment": ["experiment", *judged, "--score", "norm"],
        "fuzz": ["fuzz", given, "--workers", 1, "--tests", 30, "--export", "pytest"],
        "generate": ["generate", *asked],
    }
    return {name: [*arguments, "--out", "out"] for name, arguments in every.items()}


@pytest.fixture
def files_limited_to():
    """A full disk as any user can have it: writing past this many bytes of a file fails."""

    @contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
