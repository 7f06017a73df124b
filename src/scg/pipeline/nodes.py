"""What a node of a cluster must share with this machine, under whose key its results are cached.

Machines seldom have the same list of packages and toolchains. So a call is checked against the
ones that its own code names, and a node may differ in all the others.
"""

import platform
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from typing import Any

import msgspec

from scg.errors import EnvironmentFault
from scg.execution import languages
from scg.execution.runner import Runner
from scg.execution.sandbox.interpreter import inspect
from scg.execution.startup import open_runner
from scg.fuzzing.suite import FuzzSettings
from scg.records import Task
from scg.workers.node import Unfit

Need = tuple[str, str]  # ("python", ""), ("module", its name) or ("toolchain", a language)

# The first carries the records, and a method may use the second without importing it.
_ALWAYS = (("python", ""), ("module", "msgspec"), ("module", "sortedcontainers"))
_IMPORTS = re.compile(
    r"\bfrom[ \t]+(\w+)[\w.]*[ \t]+import\b"
    r"|\bimport[ \t]+([\w., \t]+)"
    r"|(?:__import__|import_module)\(\s*['\"](\w+)"
)
_ABSENT = "not installed"


def admission(runner: Runner, arguments: tuple[Any, ...]) -> Callable[[], None]:
    """What a node runs before a call with these arguments."""
    needs = dict.fromkeys((*_ALWAYS, *_needs(arguments)))
    return partial(_admit, runner, {need: _describe(*need, runner.python) for need in needs})


def _admit(runner: Runner, driver: dict[Need, dict[str, str]]) -> None:
    for need, wanted in driver.items():
        found = _describe(*need, runner.python)
        for name in wanted | found:
            if wanted.get(name) != found.get(name):
                raise Unfit(
                    f"{name} is {found.get(name, _ABSENT)} there, and {wanted.get(name, _ABSENT)} "
                    "on this machine, so results could differ. Install the same on both, or take "
                    "the node out of the cluster."
                )
    _prove(runner)


@cache
def _prove(runner: Runner) -> None:
    """The driver's own sandbox, and no other."""
    open_runner(
        runner.backend,
        time_limit=runner.time_limit,
        memory_limit=runner.memory_limit,
        python=runner.python,
    )


def _needs(value: object) -> Iterator[Need]:
    if isinstance(value, str):
        yield from (("module", name) for name in _imported(value))
    elif isinstance(value, FuzzSettings):
        if value.engine == "atheris":
            yield "module", "atheris"
    elif isinstance(value, msgspec.Struct):
        if isinstance(value, Task) and value.language != "python":
            yield "toolchain", value.language
        yield from _needs(msgspec.structs.astuple(value))
    elif isinstance(value, tuple | list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            if not isinstance(part, bytes | int):  # nearly all of a suite
                yield from _needs(part)


def _imported(text: str) -> Iterator[str]:
    """The text may be prose, or not compile. A name too many costs only a comparison."""
    for match in _IMPORTS.finditer(text) if "import" in text else ():
        for clause in (match[1] or match[2] or match[3]).split(","):
            name = re.split(r"[. \t]", clause.strip())[0]
            if name and name not in sys.stdlib_module_names:
                yield name


@cache
def _describe(kind: str, name: str, python: str | None) -> dict[str, str]:
    """The versions of all that a need stands for, by name."""
    if kind == "python":
        version = f"{platform.python_implementation()} {inspect(python).version}"
        return {"Python": f"{version} on {platform.system()} {platform.machine()}"}
    if kind == "toolchain":
        try:
            found = languages.load(name)
        except EnvironmentFault:
            return {}
        return {f"The {name} toolchain": ", ".join([found.version, *found.libraries])}
    return _versions(name, list(inspect(python).packages))


def _versions(module: str, folders: list[str]) -> dict[str, str]:
    """Of the packages that give the sandbox this module, and of those that they require."""
    from importlib.machinery import PathFinder
    from importlib.metadata import distributions

    if PathFinder.find_spec(module, folders) is None:
        return {}
    versions: dict[str, str] = {}
    # The look-up by module reads every package's list of files, so the name is tried first.
    named = any(distributions(name=module, path=folders))
    waiting = [module] if named else list(_providers().get(module, ()))
    while waiting:
        name = re.sub(r"[-_.]+", "-", waiting.pop()).lower()
        with suppress(StopIteration):
            if name not in versions:
                package = next(iter(distributions(name=name, path=folders)))
                versions[name] = package.version
                required = (line for line in package.requires or () if "extra ==" not in line)
                waiting += (re.split(r"[^\w.-]", line)[0] for line in required)
    return versions or {module: "installed"}


@cache
def _providers() -> Mapping[str, list[str]]:
    from importlib.metadata import packages_distributions

    return packages_distributions()
