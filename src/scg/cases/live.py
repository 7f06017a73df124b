"""Code that is imported in the sandbox, where it answers questions and runs cases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from scg.cases.calls import Case
from scg.cases.members import Class, Member
from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Results, Runner
from scg.execution.tracing import UNLIMITED, Mark
from scg.records import Snapshot
from scg.repository import layout
from scg.values.encoding import Undecodable, decode, encode

_INSIDE = "scg.cases.inside."
_QUESTION_SECONDS = 10.0
STEPS = 20_000  # loop rounds and calls that a case may take

# How a call ended. `REFUSED` is a `raise` of the code's own, and `MISUSED` any other TypeError or
# AttributeError: often the sign of an argument whose type was guessed wrong.
RETURNED, REFUSED, FAILED, MISUSED, NOT_CALLED = (
    "returned",
    "refused",
    "failed",
    "misused",
    "not called",
)


class Imports(NamedTuple):
    marks: list[Mark]
    ran: frozenset[int]  # the marks that importing passed
    failures: dict[str, str]  # by module


@dataclass(frozen=True)
class LiveCode:
    """The statements on `lines`, and those that name one of `words`, report when they run."""

    snapshot: Snapshot
    runner: Runner
    modules: tuple[str, ...]
    lines: tuple[tuple[str, tuple[int, ...]], ...] = ()  # by file
    words: tuple[str, ...] = ()
    aliases: tuple[tuple[str, str], ...] = ()  # a module's name in cases, and its name here
    late: tuple[str, ...] = ()  # modules that calls import, which would take a case's whole time
    backwards: bool = False  # all that Python leaves unspecified goes another way
    later: bool = False  # its clock is years ahead

    def own_name(self, module: str) -> str:
        return dict(self.aliases).get(module, module)

    def has_package(self, name: str) -> bool:
        """Whether it is part of the code, and so not a package that is merely not installed."""
        return name in _top_names(self.snapshot)

    def send(
        self, harness: str, inputs: Sequence[tuple[Any, ...]], seconds: float, **options: Any
    ) -> Results:
        program = Program("", "", snapshot=self.snapshot).warm(
            _INSIDE + "warm_up",
            folder=self.snapshot.folder,
            modules=self.modules,
            lines=dict(self.lines),
            words=self.words,
            aliases=dict(self.aliases),
            late=self.late,
            backwards=self.backwards,
            later=self.later,
        )
        program = program.under(_INSIDE + harness, **options)
        results = self.runner.run(
            program, requests(inputs), seconds=seconds, seed=int(self.backwards)
        )
        if not results.loaded:
            raise Unusable(f"importing it {outcomes.describe(results.outcomes[0])}")
        return results

    def ask(self, *question: Any) -> Any:
        """See `inside.inspection`."""
        return _answer(self, "inspection", question)

    def imports(self) -> Imports:
        return _imports(self)

    def branch_coverage(self, features: set[int]) -> float:
        """The share of the branches that were taken, in the functions that were entered."""
        every = self.branches(features)
        return len(every & {feature // 2 for feature in features}) / len(every) if every else 1.0

    def branches(self, features: set[int]) -> frozenset[int]:
        """Those of the functions that were entered."""
        return frozenset(_answer(self, "inspection", ("branches", tuple(sorted(features)))))

    def member(self, name: str) -> Member | None:
        found = self.ask("member", name)
        return found and Member.read(found)

    def interface(self, module: str) -> list[Member]:
        return [Member.read(each) for each in self.ask("interface", module)]

    def class_named(self, name: str) -> Class:
        return Class.read(self.ask("class", name))

    def examples(self, module: str, text: str) -> dict[str, list[Case]]:
        """The calls that the examples in a text make, by the definition that each ends in."""
        try:
            return dict(_answer(self, "examples", (module, text)))
        except Unusable:
            return {}


@lru_cache(8)
def _top_names(snapshot: Snapshot) -> set[str]:
    return {name.partition(".")[0] for name in layout.all_modules(snapshot)}


@lru_cache(4096)
def _answer(code: LiveCode, harness: str, question: tuple[Any, ...]) -> Any:
    seconds = _QUESTION_SECONDS if harness != "examples" else 1.0
    (line,) = code.send(harness, [question], seconds).outcomes
    if not outcomes.returned(line):
        raise Unusable(f"inspecting it {outcomes.describe(line)}")
    return decode(line)


@lru_cache(8)
def _imports(code: LiveCode) -> Imports:
    marks, ran, failures = _answer(code, "running", ())
    messages = {module: outcomes.message(line) for module, line in failures.items()}
    return Imports([Mark(*mark) for mark in marks], frozenset(ran), messages)


def untraced(snapshot: Snapshot, module: str, source: str, imports: Sequence[str]) -> Program:
    """The source in place of a module. It gives a case's outcome alone, and only time limits it."""
    program = Program(source, "", snapshot=snapshot, module=module)
    setting = {"folder": snapshot.folder, "modules": list(imports), "aliases": {}, "words": ()}
    unused = dict.fromkeys(("contract", "messages", "known", "hangs", "branches"))
    return program.warm(_INSIDE + "running", traced=False, **setting).under(
        _INSIDE + "running", targets=[], seed=0, steps=UNLIMITED, **unused
    )


class Run(NamedTuple):
    """One case on one version of the code. All after `outcome` only guides the search."""

    case: Case
    outcome: bytes  # see `inside.running`; a failure's line if the case did not finish
    steps: int = 0
    features: Sequence[int] = ()  # those that no earlier run had
    entered: Sequence[int] = ()  # the marks that calls of the target passed
    marks: Sequence[int] = ()  # those that any call passed, unless it was misused
    notes: Sequence[Sequence[str]] = ()  # for each call: how it ended, and with which class or text
    opaque: str = ""  # the type of a result that could not be described
    operands: Sequence[Sequence[Any]] = ()

    @property
    def finished(self) -> bool:
        return outcomes.returned(self.outcome)


class Caller:
    """Runs the cases for one target, and remembers the features that they have shown."""

    def __init__(self, code: LiveCode, targets: Sequence[str], seed: int, **options: Any) -> None:
        self.code, self.known = code, set[int]()
        self.seconds = 0.0  # of CPU, so far
        self._seed = seed
        self._options: dict[str, Any] = {"contract": None, "messages": False, **options}
        self._options["targets"] = list(targets)

    def on(self, code: LiveCode, **options: Any) -> "Caller":
        return Caller(code, **(self._options | options), seed=self._seed + 1)

    def run(
        self,
        cases: Sequence[Case],
        *,
        steps: int = STEPS,
        seconds: float = 0.25,
        learn: bool = False,
        branches: bool = False,
        hangs: int | None = None,
    ) -> list[Run]:
        """With `branches`, the features of each run are all the branches that it took.

        After `hangs` cases have used up their steps, the others are not run.
        """
        if not cases:
            return []
        self._seed += 2
        known = list(self.known) if learn else None
        results = self.code.send(
            "running",
            [(encode(case),) for case in cases],
            seconds * self.code.runner.time_limit,
            **self._options,
            seed=self._seed,
            steps=steps,
            known=known,
            branches=branches,
            hangs=hangs,
        )
        self.seconds += results.seconds
        runs = list(map(_read, cases, results.outcomes))
        if learn:
            self.known.update(feature for run in runs for feature in run.features)
        return runs


def _read(case: Case, line: bytes) -> Run:
    if not outcomes.returned(line):
        return Run(case, line)
    feedback, _, outcome = line.partition(b"\t")
    try:
        return Run(case, outcome, *decode(feedback))
    except (Undecodable, TypeError):
        return Run(case, outcomes.CRASHED + encode("wrote over its results"))
