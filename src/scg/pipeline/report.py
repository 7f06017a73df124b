"""Writing report.html and report.csv, and the details that let them be written again."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scg.errors import InputError
from scg.pipeline.output import together, write_file
from scg.pipeline.verdicts import Judged
from scg.pipeline.workbench import FilePath
from scg.records import Verdict
from scg.reporting.folder import Folder, lines_of, read_folder
from scg.reporting.stored import Details, Shown, digest
from scg.store.shelf import Shelf

_LONGEST = 20_000  # characters of a prompt or a program: a spreadsheet's cell holds 32,767


def report(folder: FilePath) -> Path:
    """Write the page from the files in the folder, and beside it the problems as CSV."""
    out = Path(folder)
    _write_page(out, read_folder(out))
    return out / "report.html"


def write_report(out: Path, details: Details, *, has_results: bool = True) -> None:
    """Call this once the summary and the results are written."""
    details = replace(details, belongs_to=written(out, has_results))
    write_file(out / "details.json", _as_json(details))
    _write_page(out, read_folder(out, details))


def written(out: Path, has_results: bool = True) -> str:
    results = lines_of(out / "results.jsonl" if has_results else None)
    return digest((out / "summary.json").read_bytes(), results)


def _write_page(out: Path, found: Folder) -> None:
    from scg.reporting import page, problems, tables

    try:
        listed = Shelf(problems.listed(found))
    except KeyError as error:
        raise InputError(f"{out}: details.json names a sample that has no result.") from error
    with together(out) as staged:
        write_file(staged / "report.html", map(str.encode, page.render(found, listed)))
        if listed:
            lines = (tables.as_csv([row]).encode() for row in problems.spreadsheet(listed))
            # Without the byte order mark, Excel reads the file in a legacy code page.
            write_file(staged / "report.csv", chain([BOM_UTF8], lines))


def _as_json(details: Details) -> Iterator[bytes]:
    """A problem at a time. They are the record's last field."""
    yield msgspec.json.encode(replace(details, problems=())).removesuffix(b"]}")
    for at, shown in enumerate(details.problems):
        yield (b",\n" if at else b"\n") + msgspec.json.encode(shown)
    yield b"]}\n"


def details_of(
    source: FilePath, samples: FilePath, judged: dict[str, Judged], served: Mapping[str, int]
) -> Details:
    setups = {candidate.setup for one in judged.values() for candidate in one.candidates}
    models = {_text(setup.model) if setup else None for setup in setups}
    languages = {one.prepared.problem.task.language for one in judged.values()}
    return Details(
        source=name_of(source),
        samples=name_of(samples),
        model=models.pop() if len(models) == 1 else None,
        languages=tuple(sorted(languages)),
        problems=Shelf(_shown(judged, served)),
    )


def name_of(path: FilePath) -> str:
    """Only the last part, since a report is passed around."""
    return _text(os.path.basename(os.path.abspath(path)))


def _shown(judged: dict[str, Judged], served: Mapping[str, int]) -> Iterator[Shown]:
    for task, one in judged.items():
        first, codes = served.get(task, 0), [candidate.code for candidate in one.candidates]
        numbers = [first]
        if not _fails(one.verdicts[first]):
            numbers += [i for i, verdict in enumerate(one.verdicts) if _fails(verdict)][:1]
        health, asked = one.prepared.health, one.prepared.problem.task
        yield Shown(
            task_id=task,
            prompt=_text(asked.prompt),
            script=asked.script,
            health=health and replace(health, rules=(), warnings=()),
            codes={i: None if codes[i] is None else _text(codes[i] or "") for i in numbers},
        )


def _fails(verdict: Verdict) -> bool:
    return verdict.status not in ("pass", "partial", "not_run")


def _text(text: str) -> str:
    """Of a readable length, and without half characters, which UTF-8 cannot hold."""
    if len(text) > _LONGEST:
        text = f"{text[:_LONGEST]}\n[{len(text) - _LONGEST:,} more characters are not shown]"
    return text.encode("utf-8", "backslashreplace").decode()
