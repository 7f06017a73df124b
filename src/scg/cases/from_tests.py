"""Seeds from the calls that a project's pytest run makes, which is confined like any other code."""

import logging
import os
import re
import shlex
import time
from collections.abc import Collection, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.inside import pytest_harness
from scg.errors import InputError
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.records import Snapshot
from scg.repository import layout
from scg.store import Store, key
from scg.values.encoding import Undecodable, decode, encode

SECONDS = 60.0
_SECONDS_A_TEST = 5.0
_TIMEOUTS_ALLOWED = 20
_SETTINGS = ("pytest.toml", "pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_PYTEST_SECTION = re.compile(rb"(?m)^\[(tool[.:])?pytest\b")


class _Recording(msgspec.Struct, frozen=True):
    cases: dict[str, list[bytes]]
    warnings: list[str]
    is_whole: bool  # the time was enough for every test


def record(
    snapshot: Snapshot,
    arguments: str,
    runner: Runner,
    *,
    first: Collection[str] = (),
    seconds: float = SECONDS,
    store: Store | None = None,
    world: str = "",
) -> dict[str, list[Case]]:
    """The cases that end in each definition, by its "module:qualname".

    `arguments` are pytest's, as a shell would take them. Whether the tests pass does not matter.
    The tests that name a definition in `first` run first, in case `seconds` is too short for all.
    `world` is the hash of what else the result depends on, for the `store`.
    """
    whole = key(world, "calls of tests", snapshot.digest, arguments)
    partial = key(whole, sorted(first), round(seconds))
    found = (store.get(whole, _Recording) or store.get(partial, _Recording)) if store else None
    if not found:
        found = _run(snapshot, arguments, runner, first, seconds)
        if store:
            store.put(whole if found.is_whole else partial, found)
    for warning in found.warnings:
        logging.getLogger(__name__).warning("--from-tests: %s", warning)
    return {name: list(map(decode, cases)) for name, cases in found.cases.items()}


def _run(
    snapshot: Snapshot, arguments: str, runner: Runner, wanted: Collection[str], seconds: float
) -> _Recording:
    deadline = time.monotonic() + seconds
    # The runner's limits for a warm-up and for a whole job are multiples of this one.
    runner = replace(runner, time_limit=max(runner.time_limit, seconds / 20))
    program = _program(snapshot, arguments)
    tests, errors, at_import = _collect(program, runner, arguments)
    order = _likeliest_first([file for _, file in tests], wanted, snapshot)
    # Tests read their data relative to the project. Unconfined, they could also change it there.
    folder = os.curdir if runner.backend == "none" else snapshot.folder
    lines = runner.run(
        program.under(pytest_harness.__name__, folder=folder, deadline=deadline),
        requests(zip_longest(order, order[1:])),
        seconds=min(_SECONDS_A_TEST, seconds / 4),
        overruns=_TIMEOUTS_ALLOWED,
    ).outcomes
    cases: dict[str, dict[bytes, None]] = {}
    for found in (at_import, *map(_decoded, filter(outcomes.returned, lines))):
        for name, case in _cases(found):
            cases.setdefault(name, {})[encode(case)] = None

    not_run = (pytest_harness.TOO_LATE, outcomes.NOT_RUN)
    lost = [
        f"{tests[index][0]}: {outcomes.describe(line)}"
        for index, line in zip(order, lines, strict=True)
        if not outcomes.returned(line) and line not in not_run
    ]
    warnings = []
    if errors:
        warnings.append(f"pytest could not collect {len(errors):,} of its files ({errors[0]}).")
    if lost:
        warnings.append(f"{len(lost):,} of {len(tests):,} tests did not finish ({lost[0]}).")
    if late := sum(line in not_run for line in lines):
        warnings.append(
            f"there was no time for {late:,} of {len(tests):,} tests. Name those that matter, as "
            "in --from-tests 'tests/test_parser.py'."
        )
    if not cases:
        warnings.append("the tests made no call to this code that could be recorded.")
    return _Recording({name: list(found) for name, found in cases.items()}, warnings, not late)


def _program(snapshot: Snapshot, arguments: str) -> Program:
    try:
        given = shlex.split(arguments)
    except ValueError as error:
        raise InputError(f"--from-tests {arguments!r} cannot be split: {error}.") from None
    folder = snapshot.folder
    product = set(layout.modules(snapshot).values())
    tests = [
        f"{folder}/{f}" for f in layout.files(snapshot) if f.endswith(".py") and f not in product
    ]
    name = pytest_harness.__name__
    program = Program("", "", snapshot=snapshot)
    return program.warm(
        name, folder=folder, arguments=[*pytest_settings(snapshot), *given], tests=tests
    )


def pytest_settings(snapshot: Snapshot) -> list[str]:
    """Left to itself, pytest would look for settings above the snapshot too, and be refused."""
    folder = snapshot.folder
    return ["-c", _settings(Path(folder)), "--rootdir", folder, "--confcutdir", folder]


def _settings(folder: Path) -> str:
    files = (folder / name for name in _SETTINGS if (folder / name).is_file())
    return next((str(f) for f in files if _PYTEST_SECTION.search(f.read_bytes())), os.devnull)


def _collect(
    program: Program, runner: Runner, arguments: str
) -> tuple[list[tuple[str, str]], list[str], Any]:
    """Each test's id and file, the errors of collection, and the calls made meanwhile."""
    (line,) = runner.run(program.under(pytest_harness.__name__), requests([()])).outcomes
    command = f"`{f'pytest {arguments}'.strip()}`"
    if pytest_harness.NO_PYTEST.encode() in line and not outcomes.returned(line):
        raise InputError(
            f"--from-tests needs pytest, which {runner.python or 'the Python that runs scg'} "
            "lacks. Install it there, or name the project's interpreter with --python."
        )
    advice = (
        "Paths count from the top of the project, and the tests have no network and can start no "
        "process. If a package is missing, name the project's interpreter with --python."
    )
    try:
        kinds = tuple[list[tuple[str, str]], list[str], Any]
        tests, errors, at_import = msgspec.convert(_decoded(line), kinds)
    except msgspec.ValidationError:
        assert program.snapshot
        cause = outcomes.describe(line).replace(f"{program.snapshot.folder}/", "")
        cause = cause.rpartition(": error: ")[2].partition("\n")[0]  # less pytest's usage text
        raise InputError(f"--from-tests: {command} did not start: {cause}. {advice}") from None
    if not tests:
        cause = f" ({errors[0]})" if errors else ""
        raise InputError(f"--from-tests: {command} found no tests{cause}. {advice}")
    return tests, errors, at_import


def _likeliest_first(files: list[str], wanted: Collection[str], snapshot: Snapshot) -> list[int]:
    words = {word for name in wanted for word in name.partition(":")[2].split(".")}
    # The sandbox names these files, so none outside the snapshot is opened on its word.
    known = {f"{snapshot.folder}/{file}" for file in layout.files(snapshot)}
    named = {
        file: len(words.intersection(re.findall(r"\w+", Path(file).read_text("utf-8", "replace"))))
        for file in known.intersection(files)
    }
    return sorted(range(len(files)), key=lambda index: -named.get(files[index], 0))


def _decoded(line: bytes) -> Any:
    try:
        return decode(line)
    except Undecodable:
        return None


def _cases(found: Any) -> Iterator[tuple[str, Case]]:
    """What has the shape of cases. The tests share a process with the recorder."""
    try:
        shaped = msgspec.convert(found, dict[str, list[tuple[Any, ...]]])
    except msgspec.ValidationError:
        return
    for name, cases in shaped.items():
        for case in cases:
            if case and all(calls.is_call(step) and type(step.state) is dict for step in case):
                yield name, case
