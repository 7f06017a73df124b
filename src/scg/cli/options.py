"""The arguments and flags, declared once so that each has one name and meaning everywhere."""

import inspect
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, BadParameter, Option

Command = TypeVar("Command", bound=Callable[..., None])


class SuiteName(StrEnum):
    fuzzed = "fuzzed"
    given = "given"


class SandboxName(StrEnum):
    auto = "auto"
    landlock = "landlock"
    bubblewrap = "bubblewrap"
    namespaces = "namespaces"
    none = "none"


class PresetName(StrEnum):
    default = "default"
    paper = "paper"


class SlowName(StrEnum):
    passes = "pass"
    fails = "fail"


class EngineName(StrEnum):
    builtin = "builtin"
    atheris = "atheris"


class InstructionName(StrEnum):
    descriptive = "descriptive"
    lazy = "lazy"


def share(*names: str, **settings: Any) -> Any:
    """A flag for a number from 0 to 1, which may be typed as a percentage."""

    def parse(given: object) -> float:
        text = str(given).strip()
        try:
            return float(f"{text[:-1].strip()}e-2" if text.endswith("%") else text)
        except ValueError:
            raise BadParameter(f"{text!r} is no number. Write it as 0.2 or as 20%.") from None

    return Option(*names, parser=parse, metavar="X", **settings)


SANDBOX_FLAGS = ("sandbox", "python", "time_limit", "memory_limit")
DEFAULT_OUT = Path("scg-out")

Problems = Annotated[
    Path,
    Argument(
        help="A benchmark's file, your own problems, a Python file or folder, or a set to "
        "download: humaneval, mbpp, humaneval+, mbpp+, apps or mercury."
    ),
]
Out = Annotated[Path, Option("--out", help="Folder for the results.")]
Json = Annotated[bool, Option("--json", help="Print the summary alone, as JSON.")]
Seed = Annotated[int, Option("--seed", help="The same seed gives the same result.")]
Workers = Annotated[
    int | None, Option("--workers", help="Processes to use.", show_default="all cores")
]
Ray = Annotated[
    str | None,
    Option(
        "--ray",
        help="Fuzz and judge on the Ray cluster at HOST:PORT. 'auto' finds this machine's "
        "cluster, and 'local' starts one.",
        metavar="ADDRESS",
    ),
]
Tests = Annotated[int, Option("--tests", help="Tests to draw for each problem.")]
Suite = Annotated[
    SuiteName, Option("--suite", help="'given' uses only the tests in the problem file.")
]
Engine = Annotated[EngineName, Option("--engine", help="What explores the reference.")]
Slow = Annotated[
    SlowName, Option("--slow", help="Whether code that does not finish the large inputs is wrong.")
]
Rules = Annotated[
    Path | None,
    Option("--rules", help="Input rules in place of the inferred ones, as in rules.json."),
]
Generators = Annotated[
    Path | None,
    Option("--generators", help="Folder of input generators, as `fuzz --harness-model` writes it."),
]
Language = Annotated[
    str | None,
    Option(
        "--language",
        help="python, cpp, java, javascript or perl.",
        show_default="as the files say",
    ),
]
Reference = Annotated[
    Path | None,
    Option(
        "--reference",
        help="Python problems whose tasks of the same number give the references and the suites.",
        metavar="PROBLEMS",
    ),
]
Instruction = Annotated[
    InstructionName, Option("--instruction", help="Which of CanItEdit's two wordings to use.")
]
FromTests = Annotated[
    str | None,
    Option(
        "--from-tests",
        help="Seed with the calls that the project's pytest run makes. ARGS are pytest's.",
        metavar="[ARGS]",
    ),
]
Sandbox = Annotated[
    SandboxName, Option("--sandbox", help="'none' runs code with your own access to everything.")
]
Python = Annotated[
    str | None,
    Option(
        "--python",
        help="The interpreter or environment whose packages the code needs.",
        metavar="PATH",
        show_default="scg's own; for check, the active environment",
    ),
]
TimeLimit = Annotated[
    float, Option("--time-limit", help="CPU seconds a test; more where the reference is slow.")
]
MemoryLimit = Annotated[int, Option("--memory-limit", help="Megabytes for a program.")]
MaxRisk = Annotated[
    float | None,
    share("--max-risk", help="Largest share of wrong code among the answers.", show_default="0.2"),
]
Confidence = Annotated[float, share("--confidence", help="Chance that the bound holds.")]
Cap = Annotated[
    float | None,
    share(
        "--cap",
        help="Higher scores count as this one. Choose it beforehand, for many to reach.",
        show_default="the score's top, if known",
    ),
]
Looks = Annotated[
    int, Option("--looks", help="The most times that you would calibrate on these problems.")
]
MinPassRate = Annotated[
    float | None,
    share("--min-pass-rate", help="Share of tests that right code passes.", show_default="0.95"),
]
LabelError = Annotated[
    float | None,
    share("--label-error", help="Chance of labelling wrong code right.", show_default="0.01"),
]
Preset = Annotated[
    PresetName, Option("--preset", help="'paper': the paper's parameters, label, bound and search.")
]
Samples = Annotated[Path, Option("--samples", help="The model's answers.", metavar="FILE")]
BaseUrl = Annotated[
    str | None, Option("--base-url", help="Address of an OpenAI-compatible server.")
]


def _shared(
    tests: Tests = 600,
    engine: Engine = EngineName.builtin,
    slow: Slow = SlowName.passes,
    rules: Rules = None,
    generators: Generators = None,
    language: Language = None,
    reference: Reference = None,
    instruction: Instruction = InstructionName.descriptive,
    from_tests: FromTests = None,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    sandbox: Sandbox = SandboxName.auto,
    python: Python = None,
    time_limit: TimeLimit = 1.0,
    memory_limit: MemoryLimit = 1024,
) -> None:
    """The flags for the workflows' `Options`."""


def with_empty_values(arguments: list[str]) -> list[str]:
    """Typer has no flag whose value is optional, so a bare one is given an empty value."""
    following = [*arguments[1:], "--"]
    return [
        f"{word}="
        if word == "--from-tests" and after.startswith("--") and " " not in after
        else word
        for word, after in zip(arguments, following, strict=False)
    ]


def with_shared_flags(
    *groups: Callable[..., None], but: tuple[str, ...] = (), only: tuple[str, ...] = ()
) -> Callable[[Command], Command]:
    """Show Typer the `groups`' flags and the shared ones in place of a command's `**shared`."""

    def decorate(command: Command) -> Command:
        *own, json, _ = inspect.signature(command).parameters.values()
        flags = [flag for group in groups for flag in inspect.signature(group).parameters.values()]
        for name, flag in inspect.signature(_shared).parameters.items():
            if name in only or not (only or name in but):
                flags.append(flag)
        every = [*own, *flags, json]
        vars(command)["__signature__"] = inspect.Signature(every)
        command.__annotations__ = {flag.name: flag.annotation for flag in every}
        return command

    return decorate
