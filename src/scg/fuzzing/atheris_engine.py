"""`--engine atheris`: libFuzzer explores the reference in the sandbox, and its finds are kept.

libFuzzer makes four runs for each place in the pool. The pool is its corpus, then other distinct
inputs that it tried. After a crash or a hang in C it goes on from its corpus with a new seed, four
times at most.
"""

import pickle
from importlib.util import find_spec
from typing import Any

from scg.errors import EnvironmentFault, Unusable, install_command
from scg.execution import outcomes
from scg.execution.program import Program, requests
from scg.execution.runner import Runner
from scg.fuzzing.atheris_harness import BATCH, RETURNED, TOO_SLOW
from scg.fuzzing.generators import read_form, try_generator
from scg.fuzzing.instrument import contract_source
from scg.fuzzing.pool import Job
from scg.fuzzing.steps import with_steps
from scg.inputs.constants import Constants
from scg.inputs.rules import Rule
from scg.inputs.signature import Signature
from scg.source.functions import parse
from scg.targets.matching import comparable
from scg.values.comparison import Comparison
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments
from scg.values.rng import Rng

_RUNS_AN_INPUT = 4
_RESTARTS = 4
_MOST_RESUMED = 500  # corpus entries that a restart begins from; the scratch folder is small
_BATCH_SECONDS = 2  # times the time limit
_EXTRA = (
    f"Run `{install_command('atheris')}` (it is built for x86-64 Linux and Python up to 3.14), "
    "or use --engine builtin."
)


def atheris_inputs(
    job: Job,
    signature: Signature,
    constants: Constants,
    rules: list[Rule],
    roots: list[Arguments],
    count: int,
) -> list[tuple[bytes, Arguments]]:
    """At most `count` distinct inputs: the corpus, then others tried, the accepted ones first."""
    if find_spec("atheris") is None:
        raise EnvironmentFault(f"--engine atheris needs Atheris, which is not installed. {_EXTRA}")
    target, given, settings, runner = job
    problem, entry = target.problem, target.problem.entry_point
    options: dict[str, Any] = {
        "contract": problem.contract
        and with_steps(parse(contract_source(given.reference, entry, problem.contract))),
        "examples": [encode(root) for root in roots],
    }
    if problem.generator:
        bare = any(lone for lone, _ in try_generator(job))
        form = read_form(problem.generator, entry)
        options |= {"form": form, "bare": bare, "least_steps": 50_000}
    else:
        types, texts = pickle.dumps((signature, constants, roots)), [rule.text for rule in rules]
        options |= {"form": None, "types": types, "rules": texts, "least_steps": 5000}
    rng = Rng(settings.seed, problem.task_id, "atheris")
    finds = _Finds(rng, longest=512 if problem.generator else 96)
    reference = target.program(with_steps(parse(given.reference)))
    finds.explore(reference, options, runner, batches=-(-count * _RUNS_AN_INPUT // BATCH))
    kept = set(finds.corpus.values())
    usable = [data for data, ending in finds.endings.items() if ending != TOO_SLOW]
    ranked = sorted(
        rng.shuffled([data for data in usable if comparable(data, Comparison())]),
        key=lambda data: (data not in kept, finds.endings[data] != RETURNED),
    )
    return [(data, decode(data)) for data in ranked[:count]]


class _Finds:
    def __init__(self, rng: Rng, longest: int) -> None:
        self._rng, self._longest = rng, longest
        sizes = (longest >> shift for shift in range(6))
        self._first = [bytes(rng.below(256) for _ in range(size)) for size in sizes]
        self.corpus: dict[bytes, bytes] = {}  # libFuzzer's bytes -> the input that they make
        self.endings: dict[bytes, int] = {}

    def explore(
        self, reference: Program, options: dict[str, Any], runner: Runner, *, batches: int
    ) -> None:
        """A crash or a hang in C ends libFuzzer. It goes on from its corpus, with a new seed."""
        for _ in range(1 + _RESTARTS):
            flags = [
                f"-seed={self._rng.between(1, 2**31 - 1)}",
                f"-runs={(batches + 1) * BATCH}",  # libFuzzer exits the process after the last
                f"-max_len={self._longest}",
                "-use_value_profile=1",
            ]
            corpus = self._first + list(self.corpus)[-_MOST_RESUMED:]
            program = reference.under(
                "scg.fuzzing.atheris_harness", flags=flags, corpus=corpus, **options
            )
            seconds = _BATCH_SECONDS * runner.time_limit
            asked = requests((number,) for number in range(batches))
            results = runner.run(program, asked, seconds=seconds, overruns=1)
            if not results.loaded:
                raise _not_started(results.outcomes[0])
            for line in results.outcomes:
                batches -= 1
                if not self._take(line):
                    break
            if not batches:
                break
        if not self.endings:
            last = outcomes.describe(results.outcomes[0])
            cause = "" if outcomes.returned(results.outcomes[0]) else f" (it {last})"
            raise Unusable(f"Atheris found no input{cause}; try --engine builtin")

    def _take(self, line: bytes) -> bool:
        try:
            new, entries = decode(line)
            endings = {data: int(ending) for data, ending in new if type(decode(data)) is tuple}
            self.corpus |= {bytes(data): bytes(made) for data, made in entries}
        except (ValueError, TypeError, AttributeError):  # a failure, or not a line of ours
            return False
        self.endings |= endings
        return True


def _not_started(outcome: bytes) -> Exception:
    """The reference has loaded before, and so has the generator."""
    reason = outcomes.describe(outcome)
    if outcomes.exception_name(outcome) in ("ImportError", "ModuleNotFoundError"):
        return EnvironmentFault(f"Atheris does not load in the sandbox: it {reason}. {_EXTRA}")
    return Unusable(f"Atheris cannot start on it: {reason}; try --engine builtin")
