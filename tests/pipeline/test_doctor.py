"""A missing toolchain is no fault, and a broken one is."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.slow


def doctor(tools):
    """In a process of its own, since each remembers the toolchains that it has found."""
    if bwrap := shutil.which("bwrap"):
        (tools / "bwrap").symlink_to(bwrap)
    command = [sys.executable, "-m", "scg", "doctor", "--json"]
    variables = os.environ | {"PATH": str(tools)}
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def test_missing_toolchains_are_no_fault(tmp_path):
    ended = doctor(tmp_path)
    report = json.loads(ended.stdout)
    assert ended.returncode == 0
    assert {tool["installed"] for tool in report["toolchains"]} == {False}
    assert bool(report["ray"]) == bool(find_spec("ray"))


@pytest.mark.parametrize("script", ["echo v5.36.0; echo /bin/false", "exit 1"])
def test_a_broken_toolchain_is_a_fault(tmp_path, script):
    (tmp_path / "perl").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "perl").chmod(0o755)
    ended = doctor(tmp_path)
    assert ended.returncode == 3
    assert "perl is installed and does not work" in ended.stderr
