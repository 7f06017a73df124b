import json
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# `nohup` and a shell's `&` ignore these, and so would every process that the tests send them to.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Ended(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture(scope="session", autouse=True)
def _cache_of_wider_fixtures(tmp_path_factory):
    """Module and session fixtures are set up before `cache`, and must not use the user's."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SCG_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SCG_MIRROR", "none")  # so that no test can ask a publisher for a file
        yield


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Each test starts with an empty cache."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SCG_CACHE_DIR", str(folder))
    return folder


@pytest.fixture(scope="session")
def runner():
    from scg.execution.startup import open_runner

    return open_runner()


@pytest.fixture
def write_jsonl(tmp_path):
    def write(name, rows):
        path = tmp_path / name
        path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `scg` in this process, with `tmp_path` as its working folder."""
    from scg.cli import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["scg", *map(str, arguments)])
        capsys.readouterr()
        status = 0
        try:
            main()
        except SystemExit as stop:
            status = stop.code or 0
        return Ended(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the benchmark files are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def tree(tmp_path):
    """Write files, given by path, into a folder under `tmp_path`."""

    def write(name, files):
        for path, text in files.items():
            file = tmp_path / name / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(dedent(text), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def git():
    def run(folder, *arguments):
        person = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *person, "-C", str(folder), *map(str, arguments)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    return run


@pytest.fixture
def commit(tree, git):
    """Write files into the repository `repo`, and commit everything."""

    def make(files):
        folder = tree("repo", files)
        git(folder, "init", "-q", "-b", "main")
        git(folder, "add", "-A")
        git(folder, "commit", "-q", "-m", "change")
        return folder

    return make
