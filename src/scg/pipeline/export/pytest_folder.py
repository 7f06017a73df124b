"""`--export pytest`: a folder of tests that needs pytest and nothing else.

The code in it is the same for all problems. Whatever came from the user is data in `suites.jsonl`.
"""

import json
import re
import shlex
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

import msgspec

from scg.pipeline.export.cases import Cases, Export, every_problem
from scg.pipeline.output import make_folder, write_file
from scg.pipeline.suites import Preparation
from scg.pipeline.workbench import Workbench

_TEMPLATES = {
    "pytest_conftest.py": "conftest.py",
    "pytest_tests.py": "test_suites.py",
    "pytest_readme.md": "README.md",
}
_STRUCT = re.compile(r"class (\w+)\(msgspec\.Struct, (.*)\):")


def write_pytest(out: Path, staged: Path, bench: Workbench, prepared: Preparation) -> Export:
    path, folder = out / "pytest", staged / "pytest"
    make_folder(folder / "scg_values")
    for template, name in _TEMPLATES.items():
        write_file(folder / name, [_standing_alone("scg.pipeline.export", template)])
    for name in (file.name for file in files("scg.values").iterdir() if file.is_file()):
        write_file(folder / "scg_values" / name, [_standing_alone("scg.values", name)])
    left_out: dict[str, str] = {}
    sizes: list[int] = []

    def lines() -> Iterator[bytes]:
        for cases in every_problem(bench, prepared):
            if cases.incomparable:
                note = f"{cases.incomparable} of its tests: the result cannot be compared"
                left_out[cases.problem.task_id] = note
            sizes.append(len(cases.given) + len(cases.fuzzed))
            yield json.dumps(_row(cases, bench.runner.time_limit)).encode() + b"\n"

    write_file(folder / "suites.jsonl", lines())
    return Export(
        path=str(path),
        command=f"pytest {shlex.quote(str(path))} --solution=FILE_OR_FOLDER",
        problems=len(sizes),
        tests=sum(sizes),
        left_out=left_out,
    )


def _standing_alone(package: str, name: str) -> bytes:
    """One of our files, rewritten to need neither scg nor msgspec."""
    text = files(package).joinpath(name).read_text("utf-8")
    text = text.replace("from scg.values.", "from scg_values.")
    text = text.replace("import msgspec\n", "import dataclasses\n")
    return _STRUCT.sub(r"@dataclasses.dataclass(\2)\nclass \1:", text).encode()


def _row(cases: Cases, seconds: float) -> dict[str, object]:
    problem = cases.problem
    file, in_file, _ = problem.task_id.rpartition("::")
    # Smallest first, so that the first failure is the easiest to read.
    tests = sorted((cases.given | cases.fuzzed).items(), key=lambda test: len(test[0]))
    return {
        "task_id": problem.task_id,
        "file": file if in_file else re.sub(r"[^\w.-]", "_", problem.task_id) + ".py",
        "package": problem.package,
        "entry_point": problem.entry_point,
        "comparison": msgspec.structs.asdict(cases.comparison),
        "checker": problem.checker,
        "reference": cases.reference if problem.checker else None,  # for the checker's helpers
        "time_limit": seconds,
        "tests": [[part.decode("utf-8", "surrogatepass") for part in test] for test in tests],
    }
