"""One test for each problem in suites.jsonl. There is no sandbox: see README.md."""

import json
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from scg.execution.sandbox import methods
from scg.values.comparison import Comparison
from scg.values.display import show, show_call
from scg.values.encoding import decode, decode_with, encode
from scg.values.objects import KEYWORDS, Object, revive

_LINES = Path(__file__).with_name("suites.jsonl").read_bytes().splitlines()
_SUITES = [json.loads(line) for line in _LINES]
_RECURSION_LIMIT = 10_000
_SLACK = 10  # times the time limit: this is here to end hangs, on a machine of unknown speed


class _TimedOut(BaseException):
    pass


@pytest.fixture(autouse=True)
def _deep_recursion() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _RECURSION_LIMIT))
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("suite", _SUITES, ids=[suite["task_id"] for suite in _SUITES])
def test_solution(
    suite: dict[str, Any], solution: Path, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    if suite.get("roots") and solution.is_dir():
        return _test_calls(suite, [solution / root for root in suite["roots"]], tmp_path)
    file = solution / suite["file"] if solution.is_dir() else solution
    if not file.is_file():
        pytest.fail(f"{file} does not exist. Write it, or leave this task out with -k.", False)
    if suite["kind"] == "script":
        return _test_script(suite, file, _judge(suite, file, monkeypatch), tmp_path)
    if suite["kind"] == "calls":
        copy = tmp_path.joinpath("source", *suite["module"].split(".")).with_suffix(".py")
        copy.parent.mkdir(parents=True)
        shutil.copy(file, copy)
        return _test_calls(suite, [tmp_path / "source", file.parent], tmp_path)
    return _test_function(suite, file, monkeypatch)


def _test_script(
    suite: dict[str, Any], file: Path, passes: Callable[[bytes, bytes, bytes], bool], folder: Path
) -> None:
    """Any file but Python's is run as an executable."""
    command = [sys.executable, str(file)] if file.suffix == ".py" else [str(file)]
    for test in suite["tests"]:
        data, expected = (part.encode("utf-8", "surrogatepass") for part in test)
        ended = _run(command, text := decode(data)[0], folder, _SLACK * suite["time_limit"])
        if ended.returncode or not passes(data, encode(ended.stdout), expected):
            got = ended.stderr[-500:] if ended.returncode else show(ended.stdout)
            pytest.fail(
                f"On {show(text)}\n  expected {_describe(expected)}\n  got      {got}", False
            )


def _test_calls(suite: dict[str, Any], roots: list[Path], folder: Path) -> None:
    (scratch := folder / "scratch").mkdir()
    command = [sys.executable, str(Path(__file__).with_name("scg_calls")), *map(str, roots)]
    ended = _run(command, json.dumps(suite), scratch, _SLACK**2 * suite["time_limit"])
    if ended.returncode:
        pytest.fail(ended.stdout + ended.stderr[-2000:], False)


def _run(
    command: list[str], text: str, folder: Path, seconds: float
) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command,
            input=text,
            cwd=folder,
            timeout=seconds,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "timed out")


def _test_function(suite: dict[str, Any], file: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    depth = len(suite["package"].split(".")) if suite["package"] else 0
    root = file.parents[min(depth, len(file.parents) - 1)]
    monkeypatch.syspath_prepend(root)
    names = _load("scg_solution", decode_source(file.read_bytes()), file, suite, monkeypatch)
    entry = suite["entry_point"]
    if not callable(names.get("__method__") or names.get(entry)):
        pytest.fail(f"{file} defines no function named {entry!r}.", False)
    passes = _judge(suite, file, monkeypatch)
    _claim_modules(root)
    failures = []
    for test in suite["tests"]:
        data, expected = (part.encode("utf-8", "surrogatepass") for part in test)
        try:
            got = _outcome(suite, names, data)
        except _TimedOut:
            pytest.fail(f"{show_call(entry, decode(data))} timed out.", False)
        if not passes(data, got, expected):
            failures.append((data, expected, got))
    if failures:
        data, expected, got = failures[0]
        pytest.fail(
            f"{len(failures)} of {len(suite['tests'])} tests failed. The smallest:\n"
            f"  {show_call(entry, decode(data))}\n"
            f"  expected {_describe(expected)}\n  got      {_describe(got)}",
            False,
        )


def _load(
    name: str, source: str, file: Path, suite: dict[str, Any], monkeypatch: pytest.MonkeyPatch
) -> dict[str, Any]:
    module = ModuleType(name)
    names = vars(module)
    names.update(__untrusted__=True, __file__=str(file), __package__=suite["package"] or None)
    monkeypatch.setitem(sys.modules, name, module)
    with _time_limit(suite):
        code = compile(source, file, "exec", dont_inherit=True)
        if suite["kind"] == "method":
            entry = suite["entry_point"]
            names["__method__"] = methods.load(
                code, names, suite["owner"], entry, suite["in_place"]
            )
        else:
            exec(code, names)
    return names


def _claim_modules(root: Path) -> None:
    """Instances of the solution's own classes, its neighbours' too, are compared by field."""
    for name, module in list(sys.modules.items()):
        place = root.joinpath(*name.split("."))
        files = (f"{place}.py", str(place / "__init__.py"))
        if isinstance(module, ModuleType) and vars(module).get("__file__") in files:
            vars(module)["__untrusted__"] = True


@contextmanager
def _time_limit(suite: dict[str, Any]) -> Iterator[None]:
    if not hasattr(signal, "setitimer"):
        yield
        return

    def stop(*_: object) -> None:
        raise _TimedOut

    before = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, _SLACK * suite["time_limit"])
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def _value(data: bytes, names: dict[str, Any]) -> Any:
    return decode_with(data, lambda kind, state: revive(kind, state, names))


def _outcome(suite: dict[str, Any], names: dict[str, Any], data: bytes) -> bytes:
    """The encoded result, or "!R" and the encoded text of the exception."""
    try:
        arguments = _value(data, names)
        last = arguments[-1] if arguments else None
        named = last.state if isinstance(last, Object) and last.kind == KEYWORDS else None
        with _time_limit(suite):
            function = names.get("__method__") or names[suite["entry_point"]]
            result = function(*arguments) if named is None else function(*arguments[:-1], **named)
            watched = suite["comparison"]["mode"] == "arguments"
            return encode((result, arguments) if watched else result)
    except (Exception, SystemExit) as error:
        return b"!R" + encode(f"{type(error).__name__}: {error}")


def _judge(
    suite: dict[str, Any], file: Path, monkeypatch: pytest.MonkeyPatch
) -> Callable[[bytes, bytes, bytes], bool]:
    comparison = Comparison(**suite["comparison"])
    checker, names = None, {}
    if suite["checker"]:
        names = _load("scg_reference", suite["reference"] or "", file, suite, monkeypatch)
        scope = dict(names)
        exec(compile(suite["checker"], "<checker>", "exec", dont_inherit=True), scope)
        own = {k: v for k, v in scope.items() if getattr(v, "__globals__", None) is scope}
        checker = own.get("checker") or max(own.values(), key=lambda f: f.__code__.co_firstlineno)

    def passes(data: bytes, got: bytes, expected: bytes) -> bool:
        if got == expected:
            return True
        if _raised(got) or _raised(expected):
            return _raised(got) == _raised(expected)
        if checker is None:
            return comparison.same(decode(got), decode(expected))
        try:
            with _time_limit(suite):
                return bool(checker(*(_value(part, names) for part in (data, got, expected))))
        except (Exception, _TimedOut):  # a checker need not expect a result of the wrong type
            return False

    return passes


def _raised(outcome: bytes) -> str | None:
    return decode(outcome[2:]).partition(":")[0] if outcome.startswith(b"!") else None


def _describe(outcome: bytes) -> str:
    return f"raised {decode(outcome[2:])}" if _raised(outcome) else show(decode(outcome))
