"""Record what a release's gates do, for tests/golden. Run it with that release's Python:

    /path/to/release/bin/python -m tools.golden scores tests/golden/version-1.json
    /path/to/release/bin/python -m tools.golden files tests/golden/stored

Never run it with the working tree's own scg: the tests would then compare the code with itself.
The exception is `version-2 tests/golden/version-2.json`, until a release has that version.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import scg
from scg.execution.startup import open_runner
from tests.conftest import SHARED_DATA
from tests.golden import cases, workflow
from tests.models.scripted import ScriptedServer


def files(target: Path) -> None:
    target.mkdir()
    with tempfile.TemporaryDirectory() as name, ScriptedServer(workflow.model) as server:
        folder, os.environ["SCG_CACHE_DIR"] = Path(name), name
        run = workflow.calibrate(folder, server.url)
        gate, log = folder / "out" / "gate.json", folder / "decisions.sqlite"
        workflow.serve(gate, log, range(30, 35))
        for path in (gate, *folder.glob("*.sqlite")):
            shutil.copy(path, target)
        expected = {
            "url": server.url,
            "statuses": [row.status for row in run.results],
            "served": workflow.serve(gate, log, range(35, 41)),
        }
    (target / "expected.json").write_text(json.dumps(expected) + "\n")


def scores(target: Path) -> None:
    runner = open_runner()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        golden = {
            "probes": {
                name: cases.probe_digest(prompt, runner)
                for name, prompt in cases.written_prompts().items()
            },
            "benchmarks": {
                name: " ".join(cases.probe_digest(prompt, runner) for prompt in prompts)
                for name, prompts in cases.benchmark_prompts(SHARED_DATA).items()
            },
            "decisions": {
                name: {gate: cases.decide(name, gate, folder) for gate in case["gates"]}
                for name, case in cases.DECISIONS.items()
            },
            "searches": {" ".join(pair): cases.search(*pair, folder) for pair in cases.SEARCHES},
        }
    target.write_text(json.dumps(golden, indent=1) + "\n")


def version_2(target: Path) -> None:
    runner, prompts = open_runner(), cases.written_prompts().items()
    python = [name for name, case in cases.DECISIONS.items() if "language" not in case]
    with tempfile.TemporaryDirectory() as folder:
        golden = {
            "probes": {
                n: cases.probe_digest(p, runner, 2) for n, p in prompts if p.kind == "python"
            },
            "decisions": {name: cases.decide(name, "auto", Path(folder), 2) for name in python},
        }
    target.write_text(json.dumps(golden, indent=1) + "\n")


if __name__ == "__main__":
    is_own = Path(scg.__file__).is_relative_to(Path(__file__).resolve().parents[1] / "src")
    if is_own and sys.argv[1] != "version-2":
        sys.exit("This is the working tree's scg. Use the Python of an installed release.")
    {"scores": scores, "files": files, "version-2": version_2}[sys.argv[1]](Path(sys.argv[2]))
