"""Compilers are confined, builds are cached, and a fault of ours never becomes a verdict."""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from scg.errors import EnvironmentFault, InputError
from scg.execution import languages
from scg.execution.languages import builds, kits, running, wire
from scg.execution.languages.cpp import gcc
from scg.execution.languages.protocol import NotCompiled
from scg.execution.program import Program
from scg.execution.sandbox import launcher
from scg.execution.sandbox.launching import Launcher


@pytest.mark.slow
def test_the_compiler_cannot_read_an_outside_file(run, confined, tmp_path):
    (secret := tmp_path / "secret.h").write_text("int hidden = 7;")
    source = f'#include "{secret}"\nint f() {{ return hidden; }} // {confined.backend}'
    (got,) = run("cpp", source, (), on=confined)
    assert got.startswith("compile_error") and "secret.h" in got


def test_a_program_can_neither_read_nor_change_a_build(run, confined, cache, need):
    need("perl")
    builds.put("ab" * 32, {"solution": b"a reference"})
    kit = kits.kit("perl")
    paths = [("<", cache / "builds/ab" / ("ab" * 31)), (">>", kit / "harness.pl")]
    paths += [(">", kit / "new"), (">", "../given/new"), (">>", "../given/solution.pl")]
    source = "sub f { open(my $file, $_[0], $_[1]) ? 'opened' : 'refused' }"
    orders = [(mode, str(path)) for mode, path in [*paths, ("<", kit / "harness.pl")]]
    assert run("perl", source, *orders, on=confined) == ["refused"] * 5 + ["opened"]


def test_a_program_cannot_execute_even_its_own_runtime(run, confined):
    source = "sub f { exec $^X, '-e', 'exit 7'; 'refused' }"
    assert run("perl", source, (), on=confined) == ["refused"]


@pytest.mark.slow
def test_a_template_bomb_is_stopped(run, monkeypatch):
    run("cpp", "int f(", ())  # the control is compiled under the usual limit
    monkeypatch.setattr(gcc, "BUILD_SECONDS", 1.0)
    source = """template <class T, int N>
    struct B { enum { v = B<T*, N - 1>::v + B<T[1], N - 1>::v }; };
    template <class T> struct B<T, 0> { enum { v = 0 }; };
    int f() { return B<int, 40>::v; }"""
    assert run("cpp", source, ()) == ["compile_error: compiling took over 1 s of CPU time"]


@pytest.mark.parametrize("script", [False, True])
def test_perl_is_confined_while_it_compiles(run, tmp_path, script):
    source = f"BEGIN {{ open my $file, '>', '{tmp_path}/made' or die 'refused' }} sub f {{ 1 }}"
    (got,) = run("perl", source, "" if script else (), script=script)
    assert got.startswith("compile_error: refused")
    assert not (tmp_path / "made").exists()


def test_a_build_is_made_once_and_again_if_it_is_damaged(run, monkeypatch, tmp_path):
    run("cpp", "int f() { return 0; }", ())
    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path))
    cpp, built = languages.load("cpp"), []
    build = cpp.build
    monkeypatch.setattr(cpp, "build", lambda *given: built.append(1) or build(*given))
    source = "int f() { return 5; }"
    assert run("cpp", source, ()) + run("cpp", source, ()) == [5, 5]
    assert len(built) == 1
    (path,) = tmp_path.glob("builds/*/*")
    path.write_bytes(path.read_bytes()[:-9])
    assert run("cpp", source, ()) == [5]
    assert len(built) == 2


def test_the_cache_drops_the_builds_that_were_used_longest_ago(monkeypatch, tmp_path):
    monkeypatch.setenv("SCG_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(builds, "MOST_BYTES", 256 * 3500)
    for number in range(8):
        builds.put(f"00{number}", {"solution": os.urandom(1000)})
        os.utime(tmp_path / f"builds/00/{number}", (number, number))
        assert builds.get("000")
    assert sorted(os.listdir(tmp_path / "builds/00")) == ["0", "5", "6", "7"]


def test_a_kit_is_made_once_and_never_seen_unfinished(tmp_path):
    made = []

    def make(folder):
        time.sleep(0.05)
        made.append((folder / "part").write_text("whole"))

    def read(_):
        return (kits.make_once(tmp_path / "kit", make) / "part").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["whole"] * 4
    assert len(made) == 1


@pytest.mark.parametrize(
    ("language", "package"),
    [("cpp", "g++"), ("java", "jdk"), ("javascript", "nodejs"), ("perl", "install perl")],
)
def test_a_missing_toolchain_names_its_package(runner, monkeypatch, tmp_path, language, package):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(running, "load", languages.load.__wrapped__)
    with pytest.raises(EnvironmentFault) as fault:
        runner.run(Program("", "f", language=language), [])
    assert package in str(fault.value)


def test_an_unknown_language_is_refused():
    with pytest.raises(InputError, match="javascript"):
        languages.require("cobol")


def test_a_compiler_that_refuses_everything_gives_no_verdict(run, monkeypatch):
    def refuse(*_):
        raise NotCompiled("cannot write")

    assert run("cpp", "int f() { return 0; }", ()) == [0]
    source = "int f() { return 8; }"
    with monkeypatch.context() as patch:
        patch.setattr(running, "_proved", set())
        patch.setattr(languages.load("cpp"), "build", refuse)
        with pytest.raises(EnvironmentFault, match="known to be right did not compile"):
            run("cpp", source, ())
    assert run("cpp", source, ()) == [8]


@pytest.mark.parametrize(
    ("language", "source"), [("cpp", "int f() { return 9; }"), ("java", "class K { void f() {} }")]
)
def test_a_compiler_that_is_killed_gives_no_verdict(run, need, monkeypatch, language, source):
    need(language)
    run(language, languages.load(language).controls.function, (1,))
    killed = launcher.Report(launcher.ENDED, -9, b"", b"", b"", 0.1, 0.0)
    monkeypatch.setattr(Launcher, "run", lambda *_, **__: killed)
    with pytest.raises(EnvironmentFault, match="was killed"):
        run(language, source, ())


def test_a_runtime_that_does_not_start_gives_no_verdict(run, monkeypatch):
    assert run("perl", "sub f { 1 }", ()) == [1]
    perl = languages.load("perl")
    command = perl.command

    def wrong(*given):
        right = command(*given)
        return right._replace(arguments=[right.arguments[0], "--no-such-flag"])

    monkeypatch.setattr(perl, "command", wrong)
    with pytest.raises(EnvironmentFault, match="did not start"):
        run("perl", "sub f { 1 }", ())


@pytest.mark.parametrize(
    "line",
    [b"", b"!F", b"!X", b"!T1", b"!R1", b'{"x":1}', b"[" * 9999, b'{"d":[1]}', b'{"g":[]}'],
)
def test_a_line_that_no_harness_writes_is_a_crash(line):
    assert wire.outcome(line).startswith(b"!C")


@pytest.mark.slow
def test_results_that_are_too_large(run):
    got = run("perl", "sub f { 'x' x ($_[0] << 20) }", (12,), (12,), (12,), (33,), (0,))
    assert [len(text) >> 20 for text in got[:3]] == [12] * 3
    assert got[3:] == ["limit: returned over 32 MB", ""]


@pytest.mark.slow
def test_nothing_is_left_when_the_caller_is_killed(confined, need):
    need("perl")
    source = "sub f { open my $file, '>', 'began'; close $file; sleep 100 }"
    code = f"""
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
program = Program({source!r}, "f", language="perl")
Runner(backend={confined.backend!r}).run(program, pack([b'{{"t":[]}}']), seconds=100)"""

    def soon(condition):
        deadline = time.monotonic() + 60
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return condition()

    with tempfile.TemporaryDirectory() as folder:
        caller = subprocess.Popen([sys.executable, "-c", code], env=os.environ | {"TMPDIR": folder})
        began = soon(lambda: any("began" in names for *_, names in os.walk(folder)))
        caller.kill()
        caller.wait()
        assert began
        # The folder is removed only once the launcher has reaped the program and ended.
        assert soon(lambda: not os.listdir(folder))


def test_the_doctor_lists_the_toolchains(cli, need):
    for language in languages.NAMES:
        need(language)
    found = json.loads(cli("doctor", "--json").stdout)["toolchains"]
    assert [(tool["language"], tool["ok"]) for tool in found] == [
        (n, True) for n in languages.NAMES
    ]


@pytest.mark.slow
def test_javas_kit_is_made_in_a_folder_with_accents(need, tmp_path):
    need("java")
    (folder := tmp_path / "café").mkdir()
    languages.load("java").make_kit(folder)
    assert (folder / "harness.jar").is_file()
