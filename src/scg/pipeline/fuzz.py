"""The workflow `fuzz`: a suite for each problem, with its health."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean
from typing import Unpack

import msgspec
from msgspec.structs import asdict

from scg.datasets.overrides import with_generators
from scg.errors import InputError
from scg.fuzzing.pool import WEAK_SUITE
from scg.models import open_model
from scg.pipeline.export import Export, exporter
from scg.pipeline.harnesses import Harnesses, write_generators
from scg.pipeline.loading import load_problems
from scg.pipeline.output import make_folder, together, write_file, write_json, write_lines
from scg.pipeline.suites import Preparation, lean, prepare
from scg.pipeline.workbench import FilePath, Options, Workbench, open_workbench
from scg.records import WEAK, Health
from scg.store.shelf import Lazy

FORMAT = 1  # of the summary, the suites and their health


class FuzzSummary(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    problems: int  # that got a suite
    skipped: dict[str, str]
    tests: int
    seed: int
    # This and the next two are means over the suites. Only Python's branches are measured.
    branch_coverage: float | None
    distinct: float
    rejected: float
    weak: int  # suites that one constant answer passes 65% of, or that have a warning of weakness
    warnings: dict[str, list[str]]
    export: Export | None = None
    not_fuzzed: tuple[str, ...] = ()  # of `problems`: their tests are drawn from the given ones
    harnesses: Harnesses | None = None


class Fuzzing(msgspec.Struct, frozen=True, kw_only=True):
    summary: FuzzSummary
    health: dict[str, Health]


def fuzz(
    problems: FilePath,
    *,
    out: FilePath | None = None,
    export: str | None = None,
    harness_model: str | None = None,
    base_url: str | None = None,
    **options: Unpack[Options],
) -> Fuzzing:
    """Make a suite for each problem. With `out`, also write the suites, their health and rules.

    With `export` ("evalplus" or "pytest"), write them there in a form that runs without scg too.
    With `harness_model`, that model writes a generator for each problem that has none, into the
    folder `generators`, or else into `out/generators`.
    """
    if base_url is not None and harness_model is None:
        raise InputError("--base-url says where --harness-model is served. Name the model too.")
    model = None if harness_model is None else open_model(harness_model, base_url=base_url)
    folder = None if model is None else _generators_folder(out, options.get("generators"))
    write_export = None if export is None else exporter(export, out)
    every = load_problems(problems, options, are_calls=bool(export or harness_model))
    if out is not None:
        make_folder(Path(out))
    with open_workbench(options) as bench:
        harnesses = None
        if model is not None and folder is not None:
            # A file that is there already is the user's, even if it is empty.
            harnesses = write_generators(bench, with_generators(every, folder), model, folder)
            every = with_generators(every, folder)
        prepared = prepare(bench, Lazy(lean, every.problems), fuzzed=True)
        unfuzzed = {task: one.no_suite for task, one in prepared.ready.items() if one.no_suite}
        for task in unfuzzed:
            del prepared.ready[task]
        skipped = every.skipped | prepared.skipped | unfuzzed
        health = {task: one.health for task, one in prepared.ready.items() if one.health}
        if not health:
            raise nothing_usable(problems, skipped)
        warnings = prepared.warnings
        for task, why in harnesses.failed.items() if harnesses else ():
            if task in health:
                note = f"The model wrote no sound generator, so the built-in fuzzer is used: {why}."
                warnings[task] = [note, *warnings.get(task, [])]
        covered = [h.branch_coverage for h in health.values() if h.branch_coverage is not None]
        summary = FuzzSummary(
            problems=len(health),
            skipped=skipped,
            tests=bench.settings.tests,
            seed=bench.settings.seed,
            branch_coverage=fmean(covered) if covered else None,
            distinct=fmean(one.distinct for one in health.values()),
            rejected=fmean(one.rejected for one in health.values()),
            weak=sum(map(_is_weak, health.values())),
            warnings=warnings,
            not_fuzzed=tuple(task for task, one in health.items() if not one.fuzzed),
            harnesses=harnesses,
        )
        if out is not None:
            with together(Path(out)) as staged:
                if write_export:
                    exported = write_export(bench, prepared, staged)
                    summary = msgspec.structs.replace(summary, export=exported)
                write_lines(Path(staged, "suites.jsonl"), _suite_rows(bench, prepared))
                write_lines(staged / "prompts.jsonl", _prompt_rows(prepared))
                _write_health(staged / "health.json", health)
                write_json(Path(staged, "summary.json"), summary)
                _write_rules(Path(out, "rules.json"), staged, prepared, options.get("rules"))
    return Fuzzing(summary=summary, health=health)


def _generators_folder(out: FilePath | None, generators: FilePath | None) -> Path:
    if generators is None and out is None:
        raise InputError("The model's generators need a folder. Pass `out` or `generators`.")
    folder = Path(generators) if generators is not None else Path(out or "", "generators")
    make_folder(folder)
    return folder


def nothing_usable(problems: FilePath, skipped: dict[str, str]) -> InputError:
    reasons = "".join(f"\n  {task}: {why}" for task, why in list(skipped.items())[:5])
    return InputError(f"{problems}: no problem can be used. Mend these, and run again:{reasons}")


def _write_health(path: Path, health: dict[str, Health]) -> None:
    """Each entry states the format, since every key of the file is a task."""
    write_json(path, {task: {"format": FORMAT, **asdict(one)} for task, one in health.items()})


def _write_rules(path: Path, staged: Path, prepared: Preparation, source: FilePath | None) -> None:
    """The user's own file of rules is never replaced, and one that may be edited is kept."""
    if source is not None and path.exists() and path.samefile(source):
        return
    new = staged / path.name
    write_json(new, {task: one.health.rules for task, one in prepared.ready.items() if one.health})
    with suppress(OSError):
        if (old := path.read_bytes()) != new.read_bytes():
            write_file(staged / "rules.previous.json", [old])


def _prompt_rows(prepared: Preparation) -> Iterator[dict[str, object]]:
    """For users who get the replies themselves."""
    for task, one in prepared.ready.items():
        yield {"format": FORMAT, "task_id": task, "prompt": one.problem.task.prompt}


def _suite_rows(bench: Workbench, prepared: Preparation) -> Iterator[dict[str, object]]:
    for task, one in prepared.ready.items():
        _, suite = one.load(bench)
        assert suite is not None
        yield {
            "format": FORMAT,
            "task_id": task,
            "entry_point": one.problem.entry_point,
            "distribution": suite.distribution,
            "comparison": suite.comparison,
            "inputs": [_as_json(data) for data in suite.tests.inputs],
            "expected": [_as_json(data) for data in suite.tests.expected],
            "scoring": suite.scoring,
            "labelling": suite.labelling,
            "evaluation": suite.evaluation,
            "corners": suite.corners,
        }


def _as_json(data: bytes) -> msgspec.Raw:
    """An encoded value is JSON already, once any lone surrogate in it is escaped."""
    return msgspec.Raw(data.decode("utf-8", "surrogatepass").encode("utf-8", "backslashreplace"))


def _is_weak(health: Health) -> bool:
    warned = any(warning.startswith(WEAK_SUITE) for warning in health.warnings)
    return warned or health.constant_pass_rate >= WEAK
