"""Which differences between a node and the driver matter, and the errors before any node."""

import pickle
import socket
import sys
from concurrent.futures import Future
from functools import partial
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

import scg
from scg.execution import languages, startup
from scg.execution.sandbox import interpreter
from scg.fuzzing.suite import FuzzSettings
from scg.pipeline import nodes
from scg.records import Module, Task
from scg.workers import node


def forget():
    for remembered in (nodes._describe, nodes._prove, nodes._providers):
        remembered.cache_clear()


@pytest.fixture
def on_node(runner, monkeypatch):
    """Plan a call after `driver()`, and perform it after `change()`."""

    def perform(arguments, change, driver=lambda: None):
        driver()
        forget()
        call = pickle.dumps((nodes.admission(runner, arguments), abs, (-7,), {}))
        change()
        forget()
        node.settle(future := Future(), node.perform(call, "far-away"))
        return future.result()

    monkeypatch.setattr(node, "_PAUSES", (0,))
    yield perform
    forget()


@pytest.fixture
def install(tmp_path_factory, monkeypatch):
    """Make these the machine's packages. `plot-kit` gives the module `plots`, and needs `ink`."""

    def packages(**versions):
        folder = tmp_path_factory.mktemp("packages")
        for name, version in versions.items():
            module = {"plot_kit": "plots"}.get(name, name)
            (folder / f"{module}.py").touch()
            (about := folder / f"{name}-{version}.dist-info").mkdir()
            (about / "top_level.txt").write_text(module)
            needs = "Requires-Dist: ink>=1\nRequires-Dist: spare; extra == 'all'\n"
            text = f"Name: {name}\nVersion: {version}\n" + needs * (name == "plot_kit")
            (about / "METADATA").write_text(text)
        monkeypatch.syspath_prepend(folder)
        found = replace(interpreter.inspect(None), packages=(str(folder),))
        monkeypatch.setattr(nodes, "inspect", lambda _: found)

    return lambda **versions: partial(packages, **versions)


@pytest.mark.slow
@pytest.mark.parametrize(
    "argument",
    [
        "import plots",
        ["x = 1", "def f():\n    import os, plots.bars as bars"],
        (Module(name="near", source="from plots.bars import draw"),),
        {"code": "__import__('plots')"},
    ],
)
def test_a_package_that_the_code_imports_must_be_the_same(on_node, install, argument):
    driver = install(plot_kit="1.0", ink="1")
    with pytest.raises(scg.EnvironmentFault, match=r"far-away: plot-kit is 2\.0 there, and 1\.0"):
        on_node((argument,), install(plot_kit="2.0", ink="1"), driver)


@pytest.mark.parametrize(
    ("arguments", "here", "there", "said"),
    [
        (("import plots",), {"plot_kit": 1, "ink": 1}, {"plot_kit": 1, "ink": 2}, "ink is 2 there"),
        (("import ink",), {"ink": 1}, {}, "ink is not installed there, and 1"),
        (("import ink",), {}, {"ink": 1}, "ink is 1 there, and not installed"),
        ((), {"sortedcontainers": 1}, {}, "sortedcontainers is not installed there"),
        ((FuzzSettings(engine="atheris"),), {"atheris": 2}, {"atheris": 3}, "atheris is 3 there"),
    ],
)
def test_other_packages_that_matter(on_node, install, arguments, here, there, said):
    with pytest.raises(scg.EnvironmentFault, match=said):
        on_node(arguments, install(**there), install(**here))


def test_packages_that_the_code_does_not_use_may_differ(on_node, install):
    here = install(plot_kit=1, ink=1, spare=1, atheris=2)
    there = install(plot_kit=1, ink=1, spare=2, torch=2)
    assert on_node(("import plots  # from torch to spare", FuzzSettings()), there, here) == 7


def test_python_must_be_the_same(on_node, monkeypatch):
    other = replace(interpreter.inspect(None), release=(3, 99, 0))
    with pytest.raises(scg.EnvironmentFault, match=r"Python is CPython 3\.99\.0 on"):
        on_node((), lambda: monkeypatch.setattr(nodes, "inspect", lambda _: other))


def test_only_the_toolchain_of_the_task_must_be_the_same(on_node, monkeypatch):
    def perl(version):
        found = SimpleNamespace(version=version, libraries=[])
        return lambda: monkeypatch.setattr(languages, "load", lambda _: found)

    assert on_node((Task(prompt=""),), perl("5.40"), perl("5.36")) == 7
    with pytest.raises(scg.EnvironmentFault, match=r"perl toolchain is 5\.40 there, and 5\.36"):
        on_node((Task(prompt="", language="perl"),), perl("5.40"), perl("5.36"))


def test_a_node_tries_no_sandbox_but_the_drivers(on_node, runner, monkeypatch):
    tried = set()

    def controls(candidate):
        tried.add(candidate.backend)
        yield startup.Control("files cannot be read", candidate != runner, "returned None")

    with pytest.raises(scg.EnvironmentFault, match=r"far-away: No sandbox .*files cannot be read"):
        on_node((), lambda: monkeypatch.setattr(startup, "controls", controls))
    assert tried == {runner.backend}


@pytest.mark.parametrize("address", ["", "head", "head:port", "head:99999", "ray://head:10001"])
def test_an_address_that_is_none(cli, job, address):
    ended = cli("fuzz", job(1)[0], "--ray", address)
    assert ended.status == 2 and "HOST:PORT" in ended.stderr


def test_an_address_that_does_not_answer(cli, job, ray):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        ended = cli("fuzz", job(1)[0], "--ray", address)
    assert ended.status == 3 and f"No Ray cluster answers at {address}" in ended.stderr


def test_without_ray_the_install_command_is_named(cli, job, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    ended = cli("fuzz", job(1)[0], "--ray", "local")
    assert ended.status == 3 and "pip install" in ended.stderr and "[ray]" in ended.stderr
