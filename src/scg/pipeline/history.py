"""The workflow `history`: a repository's commits as edit problems, where they can be tested."""

from pathlib import Path
from typing import Unpack

import msgspec

from scg.datasets.edits import from_edit
from scg.files.row import Row
from scg.fuzzing.sequences import UNCHANGED
from scg.pipeline.output import make_folder, together, write_json, write_lines
from scg.pipeline.suites import Prepared, prepare
from scg.pipeline.workbench import CommonOptions, FilePath, open_workbench
from scg.repository import git
from scg.repository.history import edits
from scg.targets.edit import BLIND

FORMAT = 1


class History(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    commits: int
    problems: int
    left_out: dict[str, list[str]]  # the commits, by reason; the commonest first
    details: dict[str, str]  # for a commit that could not be run, what went wrong


def history(
    repository: FilePath = ".",
    *,
    revisions: str = "HEAD",
    out: FilePath,
    **options: Unpack[CommonOptions],
) -> History:
    """Write `problems.jsonl` into `out`, the oldest commit first. `revisions` is as for `git log`.

    A commit is kept if its own tests, or fuzzed ones, fail the code before it.
    """
    top = git.top(Path(repository))
    make_folder(Path(out))
    with open_workbench(options, top) as bench:
        found = {name[:12]: row for name, row in edits(top, revisions)}
        rows = {task: row for task, row in found.items() if not isinstance(row, str)}
        reasons = {task: why for task, why in found.items() if isinstance(why, str)}
        problems = [from_edit(Row(task, row), task, "") for task, row in rows.items()]
        prepared = prepare(bench, problems, fuzzed=True)
    details = prepared.skipped | {t: p.no_suite for t, p in prepared.ready.items() if p.no_suite}
    reasons |= dict.fromkeys(prepared.skipped, "its code cannot be run and called here")
    for task, one in prepared.ready.items():
        if not _tells_apart(one):
            reasons[task] = "no test tells the code before it from the code after"
    left_out: dict[str, list[str]] = {}
    for task, why in reasons.items():
        left_out.setdefault(why, []).append(task)
    summary = History(
        commits=len(found),
        problems=len(found) - len(reasons),
        left_out=dict(sorted(left_out.items(), key=lambda item: -len(item[1]))),
        details={task: why for task, why in details.items() if task in reasons},
    )
    with together(Path(out)) as staged:
        write_lines(staged / "problems.jsonl", (rows[task] for task in rows if task not in reasons))
        write_json(staged / "history.json", summary)
    return summary


def _tells_apart(one: Prepared) -> bool:
    by_own_tests = bool(one.problem.test_files) and BLIND not in one.warnings
    return by_own_tests or (one.health is not None and UNCHANGED not in one.warnings)
