"""Follows a page as its reader would: types each example, and looks at what comes back."""

import doctest
import io
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from pathlib import Path

import pytest

from scg.cli import main
from tests.docs.loopback_only.sitecustomize import PORTS, confine
from tests.docs.pages import PYTHON, SHELL, Block, Command, matches, programs, words

# The Python programs are confined by sitecustomize, and the others open no connection.
_PROGRAMS = {"scg", "python", "pytest", "cat", "cp", "echo", "grep", "gzip", "head", "ls", "mkdir"}
_RAY = re.compile(r"\bray\b")  # it connects from C++, where sitecustomize does not see it
_UNCONFINED = "This cannot be kept to loopback. Mark it `not run`."
_MODEL_URL, _GATE_URL = "http://localhost:8080/v1", "http://127.0.0.1:8000/v1"
_SETTINGS = re.compile(r"(?i)(openai|gemini|google|hf|ray)_.*|.*_proxy|scg_(api_key|mirror)")
_PROGRESS = re.compile(r"(?m)^[A-Z].*: [\d,]+/[\d,]+\n")  # printed only if the machine is slow
_NOT_INSTALLED = re.compile(r"pip install|apt(-get)? install|not installed")


class Reader(ExitStack):
    """Works in the current folder. `model` stands in for every model's server."""

    def __init__(self, model) -> None:
        super().__init__()
        self._addresses = {_MODEL_URL: model.url}
        self._names: dict[str, object] = {"__name__": "example"}
        self._patch = patch = self.enter_context(pytest.MonkeyPatch.context())
        for name in list(filter(_SETTINGS.fullmatch, os.environ)):
            patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", model.url)
        patch.setenv(PORTS, model.root.rpartition(":")[2])
        patch.setenv("PYTHONPATH", str(Path(__file__).with_name("loopback_only")), os.pathsep)
        patch.setenv("PATH", str(Path(sys.executable).parent), os.pathsep)
        patch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting more costs more than they would save
        confine(patch.setattr)

    def follow(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.marker == "not run":
                continue
            if block.marker == "file":
                Path(block.detail).parent.mkdir(parents=True, exist_ok=True)
                Path(block.detail).write_text(block.text, encoding="utf-8")
            elif block.language in SHELL:
                for command in block.commands:
                    self._type(command, block)
            elif block.language in PYTHON:
                self._python(block)

    def _type(self, command: Command, block: Block) -> None:
        where = f"{block.place}: {command.line}"
        known = all(name in _PROGRAMS for name, *_ in programs(command.line))
        assert known and not _RAY.search(command.line), f"{where}\n{_UNCONFINED}"
        status, printed = self._shell(self._translated(command.line))
        if status == 3 and _NOT_INSTALLED.search(printed) and not os.environ.get("SCG_TEST_ALL"):
            pytest.skip(printed)
        assert status == command.status, f"{where}\nexited with {status}:\n{printed}"
        printed = _PROGRESS.sub("", printed)
        for shown, real in self._addresses.items():
            printed = printed.replace(real, shown)
        if command.shown.strip():
            same = matches(command.shown, printed, any_numbers=block.marker == "numbers vary")
            assert same, f"{where}\nThe page shows:\n{command.shown}\nIt printed:\n{printed}"

    def _translated(self, text: str) -> str:
        for shown, real in self._addresses.items():
            text = text.replace(shown, real)
        return text

    def _shell(self, line: str) -> tuple[int, str]:
        typed = words(line)
        if typed[:2] == ["scg", "serve"] and "--help" not in typed:
            return self._serve(typed)
        if typed[0] == "scg" and programs(line) == [typed] and not re.search(r"[$*~]", line):
            return self._scg(typed)
        ended = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
        )
        return ended.returncode, ended.stdout

    def _scg(self, arguments: list[str]) -> tuple[int, str]:
        """In this process, which saves a second of imports for each command."""
        self._patch.setattr(sys, "argv", arguments)
        status = 0
        with io.TextIOWrapper(io.BytesIO(), encoding="utf-8") as screen:
            with redirect_stdout(screen), redirect_stderr(screen):
                try:
                    main()
                except SystemExit as stop:
                    status = stop.code or 0
            screen.seek(0)
            return status, screen.read()

    def _serve(self, arguments: list[str]) -> tuple[int, str]:
        """Leave it running, on a free port, as in a second terminal."""
        screen = Path("serve.log")
        with screen.open("w") as file:
            server = subprocess.Popen([*arguments, "--port", "0"], stdout=file, stderr=file)
        self.callback(server.wait)
        self.callback(server.terminate)
        deadline = time.monotonic() + 120
        while not (up := re.search(r"at (http://127\.0\.0\.1:(\d+)/v1)\n", screen.read_text())):
            if server.poll() is not None:
                return server.returncode, screen.read_text()
            assert time.monotonic() < deadline, screen.read_text()
            time.sleep(0.05)
        self._addresses[_GATE_URL] = up[1]
        self._patch.setenv(PORTS, up[2], " ")
        return 0, screen.read_text()

    def _python(self, block: Block) -> None:
        assert not _RAY.search(block.text), f"{block.place}\n{_UNCONFINED}"
        source = self._translated(block.text)
        if block.language == "python":
            exec(compile(source, block.place, "exec"), self._names)
            return
        session = doctest.DocTestParser().get_doctest(source, {}, block.place, None, 0)
        session.globs = self._names
        runner = doctest.DocTestRunner(
            verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
        )
        report: list[str] = []
        failed, tried = runner.run(session, out=report.append, clear_globs=False)
        assert tried and not failed, f"{block.place}\n{''.join(report)}"
