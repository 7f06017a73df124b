"""Rows that ask for a change to some code: CanItEdit's, and native ones."""

from msgspec.structs import replace

from scg.datasets.problem_rows import parsed
from scg.errors import Unusable
from scg.files.row import Row
from scg.prompts.edits import edit_prompt
from scg.prompts.tasks import parse_task
from scg.records import Problem, Revision

INSTRUCTIONS = ("descriptive", "lazy")  # CanItEdit words each edit in both ways


def from_edit(row: Row, task_id: str, instruction: str) -> Problem:
    if row.language() not in (None, "python"):
        raise row.error("an edit must be in Python. Remove this row.")
    is_twofold = any(row.has(f"instruction_{each}") for each in INSTRUCTIONS)
    words = row.require(f"instruction_{instruction}" if is_twofold else "instruction", str)
    if not words.strip():
        raise Unusable("its instruction is empty")
    solutions = [row.get("after", str), row.get("canonical_solution", str)]
    solutions += row.get("references", list[str]) or []
    references = tuple(each for each in solutions if each and each.strip())
    for reference in references[:1]:
        parsed(reference, "the reference")
    tests = row.get("test", str) or row.get("tests", str) or ""
    problem = Problem(
        task_id=task_id,
        task=parse_task(edit_prompt(row.require("before", str), words)),
        entry_point="",
        references=references,
        test_program=tests if parsed(tests, "the test").body else "",
    )
    if not row.has("commit", "repository"):
        return problem
    place = row.require("repository", str), row.require("commit", str)
    return replace(
        problem,
        revision=Revision(*place, row.require("time", int)),
        module=row.require("module", str),
        called=row.get("called", tuple[str, ...]) or (),
        test_files=row.get("test_files", tuple[str, ...]) or (),
    )
