"""A model writes the problems' generators. Each is checked in the sandbox, and repaired."""

from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scg.datasets.overrides import generator_path
from scg.datasets.problems import ProblemSet
from scg.errors import Unusable
from scg.execution.runner import Runner
from scg.fuzzing.generators import generator_fault
from scg.fuzzing.pool import FuzzSettings, Job
from scg.models import BadPrompt, Model, Reply, Request, Usage, specs
from scg.pipeline.output import write_file
from scg.pipeline.suites import lean
from scg.pipeline.workbench import Workbench
from scg.prompts.tasks import parse_task
from scg.records import Given, Problem, Tests
from scg.replies.extraction import candidate_from_reply
from scg.store import Store, key
from scg.targets import target_of

REPAIRS = 3
_MAX_TOKENS = 4096
_TESTS_KEPT, _TESTS_SHOWN = 20, 3
_TASK = parse_task("Write a function `generator(rng)`.")
_HEADER = "# Written by a model, and checked in the sandbox. scg never overwrites this file.\n"
_ASK = """\
Here is a programming problem.

{prompt}

Here is a correct solution.

```
{reference}
```
{examples}
Write a Python function `generator(rng)` that makes one random test input for this problem. \
`rng` is a `random.Random`; use no other source of randomness. {returns}

Every input must keep every constraint and guarantee in the statement. Keep inputs small, \
mostly under 20 items, so that the solution takes a few milliseconds. Vary their sizes and values, \
include edge cases, and make each kind of answer common. Do not call the solution.

Reply with one Python code block, with any imports that it needs."""
_REPAIR = "That generator was run, and is not sound: {fault}\n\nReply with all of it, corrected."


class Harnesses(msgspec.Struct, frozen=True, kw_only=True):
    folder: str
    written: int
    repaired: int  # of those written
    kept: int  # problems that had a file in the folder, or a generator of their own
    failed: dict[str, str]  # task -> what was wrong with its last generator
    usage: Usage  # of this run


@dataclass
class _Conversation:
    problem: Problem
    given: Given
    turns: tuple[str, ...]
    code: str | None = None


def write_generators(
    bench: Workbench, problems: ProblemSet, model: Model, folder: Path
) -> Harnesses:
    """Save a sound generator for each problem that has neither one nor a file in `folder`."""
    sources = {p.task_id: p for p in (each.original or each for each in problems.problems)}
    lacking = [
        problem
        for task, problem in sources.items()
        if not (problem.generator or generator_path(folder, task).exists())
    ]
    foreign = [p.task_id for p in lacking if not target_of(p).traceable]
    failed = dict.fromkeys(foreign, "a generator needs a reference in Python")
    calls = ((p, (lean(p), bench.runner)) for p in lacking if p.task_id not in failed)
    talks = [
        _Conversation(lean(problem), given, (_question(problem, given),))
        for problem, given in bench.workers.map(_given, calls)
        if given is not None  # if not, the problem is skipped, with its reason
    ]
    usage, written, total = Usage(), [], len(talks)
    for attempt in range(1 + REPAIRS):
        answered = []
        for talk, reply, spent in _replies(bench, model, talks):
            usage += spent
            if isinstance(reply, BadPrompt):
                failed[talk.problem.task_id] = str(reply).rstrip(".")
                continue
            # Servers refuse an empty turn.
            talk.turns += (reply.text if reply.text.strip() else "(no reply)",)
            talk.code = candidate_from_reply(_TASK, reply.text).code
            answered.append(talk)
        checks = ((t, (t.problem, t.given, t.code, bench.settings, bench.runner)) for t in answered)
        talks = []
        for talk, fault in bench.workers.map(_fault, checks):
            task = talk.problem.task_id
            if fault is None:
                text = f"{_HEADER}{(talk.code or '').strip()}\n"
                write_file(generator_path(folder, task), [text.encode(errors="backslashreplace")])
                written.append(attempt)
            elif attempt == REPAIRS:
                failed[task] = fault
            else:
                talk.turns += (_REPAIR.format(fault=fault),)
                talks.append(talk)
            done = len(written) + len(failed) - len(foreign)
            bench.progress("Writing generators", done, total)
    return Harnesses(
        folder=str(folder),
        written=len(written),
        repaired=sum(attempt > 0 for attempt in written),
        kept=len(sources) - len(lacking),
        failed={task: failed[task] for task in sources if task in failed},
        usage=usage,
    )


def _given(problem: Problem, runner: Runner) -> Given | None:
    """With only the smallest tests, since every problem's are held at once."""
    try:
        given = target_of(problem).own_tests(runner)
    except (Unusable, RecursionError):
        return None
    pairs = zip(given.tests.inputs, given.tests.expected, strict=True)
    kept = sorted(dict(pairs).items(), key=lambda pair: len(pair[0]))[:_TESTS_KEPT]
    tests = Tests(inputs=tuple(a for a, _ in kept), expected=tuple(b for _, b in kept))
    return replace(given, tests=tests, origins=(), seeds=())


def _fault(
    problem: Problem, given: Given, code: str | None, settings: FuzzSettings, runner: Runner
) -> str | None:
    if code is None:
        return "the reply holds no code"
    return generator_fault(
        Job(target_of(replace(problem, generator=code)), given, settings, runner)
    )


def _question(problem: Problem, given: Given) -> str:
    target = target_of(problem)
    shown = [target.show(data) for data in given.tests.inputs[-_TESTS_SHOWN:]]
    return _ASK.format(
        prompt=problem.task.prompt.strip(),
        reference=given.reference.strip(),
        examples="\nThese inputs are valid:\n\n" + "\n".join(shown) + "\n" if shown else "",
        returns=target.generator_request(),
    )


def _replies(
    bench: Workbench, model: Model, talks: list[_Conversation]
) -> Iterator[tuple[_Conversation, Reply | BadPrompt, Usage]]:
    """Each reply is stored as it arrives, so a run that is repeated pays for nothing twice."""

    def ask(talk: _Conversation) -> tuple[_Conversation, Reply | BadPrompt, Usage]:
        # No temperature is sent, since some models refuse one.
        request = Request(
            turns=talk.turns,
            n=1,
            temperature=None,
            top_p=None,
            max_tokens=_MAX_TOKENS,
            seed=bench.settings.seed % 2**30,
            logprobs=False,
        )
        address = key("generator", model.identity, request)
        if (stored := store.get(address, Reply)) is not None:
            return talk, stored, Usage()
        try:
            response = model.complete(request)
        except BadPrompt as refusal:
            return talk, refusal, Usage()
        store.put(address, response.replies[0])
        return talk, response.replies[0], response.usage

    with Store.open(paid=True) as store:
        # The first goes alone, so that a bad key or address costs one request.
        yield from map(ask, talks[:1])
        if talks[1:]:
            with ThreadPool(specs.CONCURRENCY) as pool:
                yield from pool.imap_unordered(ask, talks[1:])
