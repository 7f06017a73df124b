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
from scg.targets import target_of

_TEMPLATES = {
    "pytest_conftest.py": "conftest.py",
    "pytest_tests.py": "test_suites.py",
    "pytest_readme.md": "README.md",
}
_IMPORT = re.compile(r"(?m)^\s*from scg\.([\w.]+) import (.*)")
_STRUCT = re.compile(r"class (\w+)\(msgspec\.Struct, (.*)\):")


def write_pytest(out: Path, staged: Path, bench: Workbench, prepared: Preparation) -> Export:
    path, folder = out / "pytest", staged / "pytest"
    make_folder(folder / "scg_values")
    for template, name in _TEMPLATES.items():
        write_file(folder / name, [_standing_alone("scg.pipeline.export", template)])
    for name in (file.name for file in files("scg.values").iterdir() if file.is_file()):
        write_file(folder / "scg_values" / name, [_standing_alone("scg.values", name)])
    methods = _standing_alone("scg.execution.sandbox", "methods.py")
    write_file(folder / "scg_values" / "methods.py", [methods])
    _write_runtime(folder / "scg_calls")
    left_out: dict[str, str] = {}
    sizes: list[int] = []

    def lines() -> Iterator[bytes]:
        for cases in every_problem(bench, prepared):
            if cases.incomparable:
                note = f"{cases.incomparable} of its tests: the result cannot be compared"
                left_out[cases.problem.task_id] = note
            if target_of(cases.problem).has_test_program:
                left_out[cases.problem.task_id] = "its own test program, which is not data"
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


def _write_runtime(folder: Path) -> None:
    """The program that plays sequences of calls, with those of our modules that it imports."""
    pending = {"pipeline/export/pytest_calls.py": "__main__.py"}
    written = set()
    while pending:
        source, name = pending.popitem()
        written.add(source)
        text = files("scg").joinpath(source).read_text("utf-8")
        make_folder((folder / name).parent)
        write_file(folder / name, [_without_msgspec(text)])
        for parent in Path(name).parents[:-1]:
            write_file(folder / parent / "__init__.py", [b""])
        for module, names in _IMPORT.findall(text):
            for dotted in (module, *(f"{module}.{each}" for each in names.split(", "))):
                path = dotted.replace(".", "/") + ".py"
                if path not in written and files("scg").joinpath(path).is_file():
                    pending[path] = f"scg/{path}"


def _standing_alone(package: str, name: str) -> bytes:
    """One of our files, rewritten to need neither scg nor msgspec."""
    text = files(package).joinpath(name).read_text("utf-8")
    text = text.replace("from scg.execution.sandbox import", "from scg_values import")
    return _without_msgspec(text.replace("from scg.values", "from scg_values"))


def _without_msgspec(text: str) -> bytes:
    text = text.replace("import msgspec\n", "import dataclasses\n")
    return _STRUCT.sub(r"@dataclasses.dataclass(\2)\nclass \1:", text).encode()


def _row(cases: Cases, seconds: float) -> dict[str, object]:
    problem = cases.problem
    file, in_file, _ = problem.task_id.rpartition("::")
    # Smallest first, so that the first failure is the easiest to read.
    tests = sorted((cases.given | cases.fuzzed).items(), key=lambda test: len(test[0]))
    form = target_of(problem).export_form() or {}
    is_loaded = problem.checker and form["kind"] != "script"  # loading a script would run it
    return {
        **form,
        "task_id": problem.task_id,
        "file": file if in_file else re.sub(r"[^\w.-]", "_", problem.task_id) + ".py",
        "package": problem.package,
        "entry_point": problem.entry_point,
        "comparison": msgspec.structs.asdict(cases.comparison),
        "checker": problem.checker,
        "reference": cases.reference if is_loaded else None,  # for the checker's helpers
        "time_limit": seconds,
        "tests": [[part.decode("utf-8", "surrogatepass") for part in test] for test in tests],
    }
