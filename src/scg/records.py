"""The frozen records that the layers hand to each other.

A field of type `bytes` holds a value written by `scg.values.encoding`. An input is the tuple of a
call's arguments. A field said to be source is untrusted, and runs only in the sandbox.
"""

from typing import Literal

import msgspec
from msgspec import UNSET, UnsetType

from scg.values.comparison import Comparison


class Parameter(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    annotation: str | None = None  # Python source, in any language
    optional: bool = False
    keyword_only: bool = False
    declared: str | None = None  # its type as the task's language writes it, if that is not Python


class Example(msgspec.Struct, frozen=True, kw_only=True):
    """A call shown in a prompt, with the result that the prompt claims for it.

    It is Python source in any language. For a script it is plain text: the input and the output.
    """

    call: str  # source of one call of the entry point, such as "f([1, 2], 3)"
    expected: str | None = None  # source of an expression


Kind = Literal["function", "class", "edit"]  # a method or a script counts as a function


class Task(msgspec.Struct, frozen=True, kw_only=True):
    """All that a model or a deployable score may see. Made from the prompt's text alone."""

    prompt: str
    entry_point: str | None = None
    parameters: tuple[Parameter, ...] | None = None  # None: the prompt shows no signature
    examples: tuple[Example, ...] = ()
    comparison: Comparison = Comparison()  # as the prompt's own asserts compare
    preamble: str = ""  # source: the prompt's imports, helpers and classes
    language: str = "python"
    owner: str = ""  # the class of which the entry point is a method
    returns: str | None = None  # the result's type, as the task's language writes it
    script: bool = False  # a whole program, which reads standard input and prints
    is_class: bool = False  # the entry point is a class, and the prompt is its skeleton
    before: str | None = None  # source: for an edit, the code to change. It has no entry point.

    @property
    def kind(self) -> Kind:
        return "edit" if self.before is not None else "class" if self.is_class else "function"


class Module(msgspec.Struct, frozen=True, kw_only=True):
    """A neighbouring source file that a program may import, carried along as text."""

    name: str  # dotted; a package's `__init__.py` has the package's name
    source: str
    is_package: bool = False


class Snapshot(msgspec.Struct, frozen=True):
    """A tree of source files on disk that nothing changes, named by the hash of its content."""

    digest: str
    folder: str  # absolute
    roots: tuple[str, ...] = ("",)  # its folders that go first on the import path, such as "src"


class Revision(msgspec.Struct, frozen=True):
    """The commit that an edit was made in."""

    repository: str  # its folder
    commit: str
    time: int  # seconds since 1970


class Problem(msgspec.Struct, frozen=True, kw_only=True):
    task_id: str
    task: Task
    entry_point: str
    references: tuple[str, ...]  # whole programs; the first that passes the tests is the reference
    # Source, each run on its own in a copy of the reference's globals after `setup`. The function
    # under test is there under its own name and as `__candidate__`. Each call made is one test.
    tests: tuple[str, ...] = ()
    setup: str = ""
    # Python source that runs in one module with the code, as one test: asserts, unittest or pytest.
    test_program: str = ""
    fuzzable: bool = True
    # Own tests that are data: a script's, where an input is the tuple of its one text, or those
    # in another language than Python. There, `tests` is the test program if it holds any others.
    cases: "Tests | None" = None
    inputs: tuple[bytes, ...] = ()  # further tests, whose results the reference gives
    extra_inputs: tuple[bytes, ...] = ()  # the same, but these never seed the fuzzer
    comparison: Comparison = Comparison()
    # Source of unindented statements that see the parameters, and raise on an invalid input.
    contract: str | None = None
    checker: str | None = None  # source; defines checker(arguments, output, expected) -> bool
    generator: str | None = None  # source; defines generator(rng), or an Atheris-style harness
    rules: tuple[str, ...] | None = None  # input rules, in place of the inferred ones
    modules: tuple[Module, ...] = ()
    package: str = ""  # the package that the program's relative imports start from
    group: str | None = None  # problems of one group are not independent, so one is calibrated on
    # A candidate is the whole source of `module`, and is laid over the snapshot.
    snapshot: Snapshot | None = None
    module: str = ""
    stubbed: str = ""  # `module` less the bodies to write. If so, a candidate is one definition.
    revision: Revision | None = None  # in place of the snapshot, which is then made when needed
    doctests: tuple[str, ...] = ()  # docstrings
    test_files: tuple[str, ...] = ()  # in the snapshot, for pytest
    recorded: tuple[tuple[str, bytes], ...] = ()  # cases that seed the fuzzer, by their definitions
    called: tuple[str, ...] = ()  # "module:qualname" of what is fuzzed; else what the tests call
    # The same problem in another language, whose reference and suite serve for this one.
    original: "Problem | None" = None


class Strategy(msgspec.Struct, frozen=True, kw_only=True):
    """A way of searching for better code than the model's first reply."""

    name: str
    version: int
    settings: tuple[tuple[str, int | float], ...] = ()


class ModelSetup(msgspec.Struct, frozen=True, kw_only=True):
    """How replies were made. A certificate holds only for replies that are made the same way."""

    model: str  # a spec such as "openai:NAME"
    template: str  # the text around the prompt, with "{prompt}" in its place
    temperature: float | None  # None: the server's own, for models that refuse the setting
    top_p: float | None
    max_tokens: int
    n: int  # replies a prompt
    # A field that is unset is not written, so stored gates keep their ids.
    strategy: Strategy | UnsetType = UNSET
    system: str | UnsetType = UNSET  # the system message
    reasoning_effort: str | UnsetType = UNSET
    thinking_budget: int | UnsetType = UNSET  # tokens
    # Further fields of each request. JSON text, so that a tool which rewrites a gate's file cannot
    # change its id by ordering the keys or respelling a number.
    extra_body: str | UnsetType = UNSET


# What is amiss with a reply. Only one that was cut off may still have code.
Flaw = Literal["blocked", "truncated", "oversized", "unapplied"]
FLAWS: dict[Flaw, str] = {
    "blocked": "blocked by the provider",
    "truncated": "cut off at the token limit",
    "oversized": "too long to be read",
    "unapplied": "written as a patch that does not fit the code",
}


class Candidate(msgspec.Struct, frozen=True, kw_only=True):
    """One sample. `code` is the whole program that is judged and served; None if it has none."""

    task_id: str  # as the problem file spells it
    code: str | None
    logprobs: tuple[float, ...] | None = None  # of the code's tokens; missing is never zero
    score: float | None = None  # the sample's own
    verbal: float | None = None  # the probability of being right that the model stated
    # Source of calls that the model proposed, for a prompt from which no inputs can be made.
    proposed: tuple[str, ...] = ()
    setup: ModelSetup | None = None
    asserts: tuple[str, ...] = ()  # source of tests that the model wrote for the task
    flaw: Flaw | None = None


class Tests(msgspec.Struct, frozen=True, kw_only=True):
    """Inputs with the reference's outcome on each."""

    __test__ = False  # not a pytest class

    inputs: tuple[bytes, ...] = ()
    expected: tuple[bytes, ...] = ()


class Given(msgspec.Struct, frozen=True, kw_only=True):
    """The problem's own tests, as the calls that they make on the reference."""

    reference: str
    comparison: Comparison  # the problem's, amended by what the reference was seen to do
    tests: Tests
    # For each test that an assert made: which of `Problem.tests`, and which of its calls.
    origins: tuple[tuple[int, int], ...] = ()
    seeds: tuple[bytes, ...] = ()  # the inputs that may seed the fuzzer
    kept: tuple[str, ...] = ()  # the doctests and pytest's tests that the reference passes
    seconds: float = 0.0  # CPU time of the reference on all the tests
    warnings: tuple[str, ...] = ()


WEAK = 0.65  # a suite is weak if one constant answer passes this share of its drawn tests


class Health(msgspec.Struct, frozen=True, kw_only=True):
    branch_coverage: float | None  # None: the reference is not Python, or nothing was fuzzed
    pool: int  # inputs in the frozen distribution
    distinct: int  # among the drawn tests
    rejected: float  # share of the inputs tried
    constant_pass_rate: float  # of the best constant answer, on the drawn tests
    rules: tuple[str, ...] = ()
    rule_sources: dict[str, str] = {}  # where each rule came from
    warnings: tuple[str, ...] = ()
    fuzzed: bool = True  # if not, too few valid inputs were made, and the given tests are drawn
    left_out: int = 0  # tests from a Python reference that the task's signature cannot hold


class Suite(msgspec.Struct, frozen=True, kw_only=True):
    """Tests drawn independently from one frozen distribution, and corner cases beside them."""

    distribution: str  # hash of the inputs and their weights
    comparison: Comparison
    tests: Tests  # each distinct input once; the fields below index it
    scoring: tuple[int, ...]
    labelling: tuple[int, ...]
    evaluation: tuple[int, ...]
    corners: tuple[int, ...]  # count towards pass@k, never in a bound
    large: Tests = Tests()  # far beyond the examples' size: a wrong answer counts
    large_seconds: float | None = None  # the limit on each, if code that exceeds it is wrong
    contract: str | None = None  # the problem's, unless it is broken
    shown: tuple[bytes, ...]  # the examples that the shapes of the inputs were read from
    step_limit: int  # loop rounds and calls that the reference may spend on a valid input
    health: Health

    @property
    def drawn(self) -> tuple[int, ...]:
        return self.scoring + self.labelling + self.evaluation


Status = Literal[
    "pass",
    "wrong_answer",
    "error",
    "timeout",
    "limit",
    "compile_error",
    "no_code",
    "skipped",
    "partial",
    "not_run",
]
UNRUN = 2  # in a verdict's flags: a test that no label needed


class Counterexample(msgspec.Struct, frozen=True, kw_only=True):
    input: str  # the call, as Python text
    expected: str
    got: str


class Verdict(msgspec.Struct, frozen=True, kw_only=True):
    status: Status
    given: bytes = b""  # for each of the problem's own tests, 1 if it passed and 0 if not
    drawn: bytes = b""  # the same for the drawn tests, in the order of `Suite.drawn`
    corners: bytes = b""
    large: bytes = b""  # one flag for all the large inputs, if slow code is wrong
    reason: str | None = None
    counterexample: Counterexample | None = None
    dissent: tuple[tuple[bytes, bytes], ...] = ()  # (input, result) of its smallest wrong answers
    slow: bool = False  # it passed, but did not finish the suite's large inputs
    other_answer: bool = False  # the problem's asserts took a result unlike the reference's
    cut_short: bool = False  # some tests were not run, for earlier time-outs, and count as failed
    complete: bool = True  # if not, only the tests that a label needed were run
