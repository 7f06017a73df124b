"""Record what a release's gates do, for tests/golden. Run it with that release's Python:

    /path/to/release/bin/python -m tools.golden tests/golden/version-1.json

Never run it with the working tree's own scg: the tests would then compare the code with itself.
"""

import json
import sys
import tempfile
from pathlib import Path

import scg
from scg.execution.startup import open_runner
from tests.conftest import SHARED_DATA
from tests.golden import cases


def main(target: Path) -> None:
    if Path(scg.__file__).is_relative_to(Path(__file__).resolve().parents[1] / "src"):
        sys.exit("This is the working tree's scg. Use the Python of an installed release.")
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


if __name__ == "__main__":
    main(Path(sys.argv[1]))
