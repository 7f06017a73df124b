"""Real packages: snapshots, warm parents and other interpreters."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

import scg
from scg.errors import InputError
from scg.execution import outcomes
from scg.execution import runner as runner_module
from scg.execution.program import Program, pack
from scg.execution.sandbox.interpreter import inspect
from scg.execution.startup import open_runner
from scg.records import Module, Snapshot
from scg.values.encoding import decode, encode

IMPORTS = "scg.execution.sandbox.imports"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))
    return folder


@pytest.fixture
def tree(tmp_path_factory):
    def make(files, roots=("",)):
        folder = write(tmp_path_factory.mktemp("tree"), files)
        return Snapshot(folder.name, str(folder), roots)

    return make


def results(runner, program, *values, **limits):
    lines = runner.run(program, pack(encode((v,)) for v in values or [0]), **limits).outcomes
    return [decode(line) if outcomes.returned(line) else outcomes.message(line) for line in lines]


def in_package(snapshot, module, source="", entry="f"):
    return Program(source, entry, snapshot=snapshot, module=module)


def warmed(snapshot, module, source=""):
    return in_package(snapshot, module, source).warm(IMPORTS, modules=[module])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["packaging", "bisect", "scg"])  # installed; imported; ours
def test_each_snapshot_has_its_own_package_and_data(confined, tree, name):
    for side in ("old", "new"):
        files = {
            f"src/{name}/__init__.py": "from .version import f",
            f"src/{name}/version.py": """
                from importlib.resources import files
                def f(x): return __name__, files(__package__).joinpath("side.txt").read_text()
            """,
            f"src/{name}/side.txt": side,
        }
        program = in_package(tree(files, ("src",)), name)
        assert results(confined, program) == [(f"{name}.version", side)]


@pytest.mark.parametrize("name", ["packaging", "bisect"])
def test_modules_that_come_as_text_win_too(runner, name):
    package = Module(name=name, source="", is_package=True)
    modules = (package, Module(name=f"{name}.version", source="def parse(x): return 'ours'"))
    program = Program("from .version import parse as f", "f", modules, package=name)
    assert results(runner, program) == ["ours"]


def test_a_module_that_the_snapshot_lacks_is_not_taken_from_elsewhere(runner, tree):
    [told] = results(runner, in_package(tree({"a.py": ""}), "textwrap", entry="dedent"))
    assert "not in the source tree" in told


def test_a_snapshot_is_read_only_and_for_its_own_programs(confined, tree):
    snapshot = tree({"a.py": "def f(x): open(__file__, 'a')"})
    assert "Error" in results(confined, in_package(snapshot, "a"))[0]
    reading = Program("def f(x): open(x)", "f")
    assert "Error" in results(confined, reading, f"{snapshot.folder}/a.py")[0]


@pytest.mark.parametrize("make", [in_package, warmed])
def test_an_overlay_is_what_the_whole_package_imports(runner, tree, make):
    files = {"p/__init__.py": "from .a import g", "p/a.py": "def g(): return 1\nf = id"}
    snapshot = tree(files)
    overlay = "def g(): return 2\ndef f(x):\n    import p\n    return p.g(), __file__[-6:]"
    assert results(runner, make(snapshot, "p.a", overlay)) == [(2, "p/a.py")]
    assert results(runner, make(snapshot, "p.a", "def f(:"))[0].startswith("SyntaxError")


def test_a_package_is_imported_once_whatever_its_jobs_do(confined, tree):
    source = """
        import os
        TOKEN, calls = os.urandom(8), []
        open("made-by-import", "w")
        def f(x):
            while x == "loop": pass
            if x == "crash": os._exit(1)
            found = os.listdir()
            open("left", "w")
            calls.append(x)
            return TOKEN, found, len(calls)
    """
    program = warmed(tree({"a.py": source}), "a")
    [first] = results(confined, program)
    assert first[1:] == ([], 1)
    loop, crash, last = results(confined, program, "loop", "crash", 0, seconds=0.05)
    assert ("timed out" in loop, "exited with status 1" in crash, last) == (True, True, first)


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import absent", "No module named 'absent'"),
        ("import os; os._exit(4)", "exited with status 4"),
        ("while True: pass", "timed out"),
    ],
)
def test_a_failed_import_is_an_outcome(runner, tree, monkeypatch, source, told):
    monkeypatch.setattr(runner_module, "_LOAD_SECONDS", 0.2)
    program, hasty = warmed(tree({"a.py": source}), "a"), replace(runner, time_limit=0.01)
    for _ in range(2):
        ran = hasty.run(program, pack([encode((0,))]))
        assert not ran.loaded and told in outcomes.message(ran.outcomes[0])


def test_an_import_is_confined(confined, tree, tmp_path):
    (tmp_path / "private").touch()
    attempts = [
        f"open({str(tmp_path / 'private')!r})",
        "socket.socket()",
        "os.fork() or os._exit(0)",
        "os.kill(os.getppid(), 0)",
        "os.setpgid(0, 0)",
        "subprocess.run([sys.executable, '-Sc', ''])",
    ]
    source = f"""
        import os, socket, subprocess, sys
        def refused(attempt):
            try: eval(attempt)
            except OSError: return True
            return False
        REFUSED = list(map(refused, {attempts!r}))
        def f(x): return REFUSED
    """
    assert results(confined, warmed(tree({"a.py": source}), "a")) == [[True] * len(attempts)]


def test_only_the_last_few_warm_parents_are_kept(runner, tree, monkeypatch):
    monkeypatch.setattr(runner_module, "_WARM_PARENTS", 1)
    files = {"a.py": "import os\ndef f(x): return os.getcwd()"}
    folders = [results(runner, warmed(tree(files), "a"))[0] for _ in range(2)]
    assert list(map(os.path.exists, folders)) == [False, True]


def test_asyncio_and_threads_work(confined, tree):
    source = """
        import asyncio
        async def later(x):
            await asyncio.sleep(0.001)
            return await asyncio.to_thread(abs, x)
        def f(x): return asyncio.run(later(x))
    """
    assert results(confined, warmed(tree({"a.py": source}), "a"), -3) == [3]


def other_pythons():
    """The oldest and the newest that pyenv has, besides our own."""
    found = sorted(Path.home().glob(".pyenv/versions/3.1[0-9].*/bin/python"))
    return [sys.executable, *found[:1], *found[1:][-1:]]


@pytest.mark.slow
@pytest.mark.parametrize("base", other_pythons(), ids=lambda path: Path(path).parts[-3])
def test_another_environment(confined, tree, tmp_path, base):
    subprocess.run([base, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    editable = write(tmp_path / "other", {"other.py": "N = 7", ".env": "KEY=1"})
    escaped = tmp_path / "escaped"
    installed = {
        "other.pth": f"{editable}\nimport sys; sys.hooked = True\nimport os; os.mkdir('{escaped}')",
        "p/__init__.py": "",
        "p/_version.py": "V = 2",
        "p/deleted.py": "",
    }
    write(packages, installed)
    source = """
        import sys, other
        from ._version import V
        def f(x): return eval(x)
    """
    program = warmed(tree({"p/__init__.py": source}), "p")
    runner = open_runner(confined.backend, python=tmp_path / "env")
    asked = ["other.N, V, sys.hooked, sys.version_info[:3]", "__import__('p.deleted')"]
    asked += ["__import__('msgspec')", f"open('{editable}/.env')"]
    found, *refused = results(runner, program, *asked)
    assert found == (7, 2, True, runner.interpreter.release)
    assert ["Error" in told for told in refused] == [True] * 3
    assert not escaped.exists()


@pytest.mark.parametrize(
    ("edited", "is_new", "is_new_when_checked"),
    [
        ("src/p/a.py", True, False),
        ("src/p/data-files/words.txt", True, False),
        ("src/p/fast.so", True, True),
        ("out/summary.json", False, False),
    ],
)
def test_an_edit_to_an_editable_install(tmp_path, edited, is_new, is_new_when_checked):
    project = write(tmp_path, {"src/p/__init__.py": ""})
    python = replace(inspect(None), projects=(str(project),))
    before = python.fingerprint(), python.fingerprint(checked=project)
    write(project, {edited: ""})
    assert (python.fingerprint() != before[0]) == is_new
    assert (python.fingerprint(checked=project) != before[1]) == is_new_when_checked


@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("import mimetypes; return mimetypes.guess_type('a.html')[0]", "text/html"),
        ("import shutil; open('a', 'w').close(); return shutil.copy2('a', 'b')", "b"),
        ("import sqlite3; return sqlite3.connect('a').execute('create table t(a)').fetchall()", []),
        ("import argparse; return vars(argparse.ArgumentParser().parse_args())", {}),
        ("import getpass; return getpass.getuser()", "scg"),
    ],
)
def test_everyday_use_of_the_library(confined, call, body, result):
    assert call(confined, body) == [encode(result)]


@pytest.mark.slow
@pytest.mark.parametrize("base", other_pythons(), ids=lambda path: Path(path).parts[-3])
def test_the_commands_use_the_python_that_is_named(cli, tmp_path, write_jsonl, monkeypatch, base):
    subprocess.run([base, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    write(packages, {"theirs.py": "STEP = 2"})
    source = (
        "from theirs import STEP\ndef f(n: int) -> int:\n    '>>> f(1)\\n3'\n    return n + STEP\n"
    )
    write(tmp_path, {"a.py": source, "b.py": source.replace("+ STEP", "+ 2")})
    samples = write_jsonl("s.jsonl", [{"task_id": "a.py::f", "solution": source}])
    judging = "eval", "a.py", "--samples", samples, "--tests", 20, "--workers", 1, "--json"
    assert json.loads(cli(*judging, "--python", "env").stdout)["pass_at_k"] == {"1": 1.0}
    assert "theirs" in cli(*judging).stderr
    runner, package = open_runner(python=tmp_path / "env"), Path(scg.__file__).parent
    for path in package.rglob("*_harness.py"):
        name = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        if "atheris" not in name:  # it reads patterns with a module that Python 3.10 lacks
            runner.run(Program("", "").under(name), [])  # raises unless the harness can be imported
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / "env"))
    assert cli("check", "a.py", "b.py", "--tests", 20).status == 0


def test_a_compiled_module_comes_from_the_installed_copy(runner, tree):
    sources = Path(msgspec.__file__).parent.glob("*.py")
    files = {f"msgspec/{path.name}": path.read_text("utf-8") for path in sources}
    files["msgspec/a.py"] = "from .json import encode as f"
    assert results(runner, in_package(tree(files), "msgspec.a"), [1]) == [b"[1]"]


def test_what_is_no_interpreter_is_refused(tmp_path):
    (script := tmp_path / "script").write_text("#!/bin/sh\necho hello")
    script.chmod(0o700)
    for path in (tmp_path / "absent", tmp_path, script):
        with pytest.raises(InputError, match="Give --python"):
            open_runner(python=path)
