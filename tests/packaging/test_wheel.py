"""What a user installs: the wheel, built from the source archive as an installer would."""

import json
import os
import subprocess
import sys
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
RUN = "import sys, scg.cli; print(scg.__file__, file=sys.stderr); scg.cli.main()"


def build(kind, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", kind, "-d", folder / kind]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    return next((folder / kind).iterdir())


def files_in(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in paths if path.is_file()}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    if not (find_spec("hatchling") or os.environ.get("SCG_TEST_ALL")):
        pytest.skip("hatchling, of the test extra, is not installed")
    folder = tmp_path_factory.mktemp("built")
    with tarfile.open(build("sdist", ROOT, folder)) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder / "source")
    with zipfile.ZipFile(build("wheel", next((folder / "source").iterdir()), folder)) as wheel:
        wheel.extractall(folder / "café packages")
    return folder / "café packages"


def test_the_wheel_has_every_file_of_the_package_and_the_licence_and_nothing_else(installed):
    assert files_in(installed / "scg") == files_in(ROOT / "src" / "scg")
    (about,) = set(installed.iterdir()) - {installed / "scg"}
    assert (about / "licenses" / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert "scg = scg.cli:main" in (about / "entry_points.txt").read_text()


def test_the_wheel_judges_code_outside_the_checkout(installed, tmp_path, write_jsonl):
    (tmp_path / "own.py").write_text(
        'def double(n: int) -> int:\n    """Twice n.\n    >>> double(2)\n    4\n    """\n'
        "    return 2 * n\n"
    )
    bodies = "n + n", "n * n"
    codes = [f"def double(n):\n    return {body}" for body in bodies]
    rows = [{"task_id": "own.py::double", "solution": code} for code in codes]
    flags = "--samples", write_jsonl("samples.jsonl", rows), "--tests", "30", "--workers", "1"
    ended = subprocess.run(
        [sys.executable, "-c", RUN, "eval", "own.py", *flags, "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(installed)},
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    assert ended.stderr.startswith(str(installed))
    assert json.loads(ended.stdout)["pass_at_k"]["1"] == 0.5
    assert "double" in (tmp_path / "scg-out" / "report.html").read_text("utf-8")
