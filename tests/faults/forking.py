"""Runs `scg` as real processes, forked from one that has imported it, so that each starts at once.

A line of standard input is a list of runs, which go on side by side. The answer is their statuses.
A run may ask to be sent a signal at its n-th step: a lock, a rename, a job for the sandbox.
"""

import atexit
import itertools
import json
import os
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from scg.cli import main

STEPS = {"fcntl.flock", "os.rename", "os.remove", "os.mkdir", "os.truncate", "subprocess.Popen"}


def become(run):
    os.setsid()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits none
    os.chdir(run["folder"])
    os.environ.update(run["variables"])
    tempfile.tempdir = None
    for descriptor, name in enumerate((os.devnull, run["stdout"], run["stderr"])):
        os.dup2(os.open(name, os.O_RDWR | os.O_CREAT | os.O_TRUNC), descriptor)
    steps = itertools.count()

    def step(event, _):
        if event in STEPS and next(steps) == run["step"]:
            os.killpg(0, run["signal"])

    atexit.register(lambda: Path(run["steps"]).write_text(str(next(steps))))
    sys.addaudithook(step)
    sys.argv = ["scg", *run["arguments"]]
    main()


if __name__ == "__main__":
    for name in ("experiment", "fuzz", "generate", "run"):
        import_module(f"scg.pipeline.{name}")
    for name in ("scg.reporting.page", "scipy.special", "openai.resources.chat"):
        import_module(name)
    for line in sys.stdin:
        children = [os.fork() or become(run) for run in json.loads(line)]
        statuses = [os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) for pid in children]
        print(json.dumps(statuses), flush=True)
