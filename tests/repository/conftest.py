import subprocess
from textwrap import dedent

import pytest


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
