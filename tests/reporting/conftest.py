import json
import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parent / "stored"


@pytest.fixture
def stored(tmp_path):
    """A copy of a folder of results that is kept as it was written."""
    return lambda name: Path(shutil.copytree(STORED / name, tmp_path / name))


@pytest.fixture(scope="session")
def hostile():
    """Text that is harmful if a page or a spreadsheet takes it for anything but text."""
    return "</script><img src=//127.0.0.1:9/x onerror=window.ran=1><!--<script>{{ 7*7 }}"


@pytest.fixture(scope="session")
def reported(tmp_path_factory, hostile):
    """The folder of a run whose names, prompts, code and results hold that text."""
    import scg

    folder = tmp_path_factory.mktemp("reported")
    names = [f"=1+1 {hostile}", "add/1", "add/2", "add/3", f"broken {hostile}"]
    problems = [
        {
            "task_id": name,
            "prompt": f"@SUM(A1) Add {k}. {hostile}",
            "entry_point": "f",
            "canonical_solution": f"def f(n): return n + {k if k < 4 else None}",
            "test": f"assert f(1) == {k + 1}",
            "rules": ["n: >= 0", "n: <= 9"],
        }
        for k, name in enumerate(names)
    ]
    codes = [f"+1\ndef f(n): return {hostile!r}", "def f(n): return n + 1", "def f(n): return 3"]
    codes += ["", "def f(n): return n"]
    samples = [
        {"task_id": name, "solution": code, "score": score}
        for name, code, score in zip(names, codes, (-2, 5, 6, 0, 0), strict=True)
    ]
    files = folder / "<b>p.jsonl", folder / "s.jsonl"
    for path, rows in zip(files, (problems, samples), strict=True):
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    loose = {"max_risk": 0.8, "confidence": 0.55, "min_pass_rate": 0.5, "tests": 30, "workers": 1}
    scg.run(files[0], samples=files[1], out=folder / "out", score="given", **loose)
    return folder / "out"
