"""The source of arguments for a reference in another language, which shows no coverage.

Starting such a program is costly, so it runs three times: on the problem's tests and a first batch
of inputs, on a batch made from those that it took, and on all of them again in reverse.

An input is dropped if the reference fails on it, takes over 0.2 s, gives another result on a second
run, or gives a null or a NaN that no test shows. A C++ reference is built with checks, so an index
out of bounds or a signed overflow drops the input too.
"""

import math
from collections import Counter

from msgspec.structs import replace

from scg.datasets.language_rows import can_be_called
from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.fuzzing.arguments import own_rules
from scg.fuzzing.pool import NOT_DETERMINISTIC, OVERRUNS, TIMED, Job, Pool
from scg.inputs.constants import harvest
from scg.inputs.constraints import with_constraints
from scg.inputs.inference import likely_rules
from scg.inputs.mutation import Mutator
from scg.inputs.rules import enforce
from scg.inputs.scalars import with_exact_floats
from scg.inputs.signature import Signature, read_signature
from scg.prompts.languages import interface
from scg.records import Problem, Tests
from scg.source.languages.declared import Unfit
from scg.source.languages.definitions import locate
from scg.source.languages.literals import constants_in
from scg.targets.foreign import Foreign
from scg.targets.matching import comparable, same
from scg.values.encoding import decode, encode
from scg.values.parts import Arguments, leaves
from scg.values.rng import Rng

_FIRST_BATCH, _LEAST_POOL, _CORNERS = 150, 1000, 100
_SECONDS, _MOST_OVERRUNS = 0.2, 5  # an input that takes the reference longer is not kept
_BATCH_SECONDS, _MOST_CRASHES = 2.0, 80  # each crash costs a start
_LARGEST_RESULT = 4000


def explore(job: Job) -> Pool:
    """Raises `Unusable`, with the first reference's fault, if no reference gives inputs."""
    problem, faults = job.target.problem, []
    for reference in problem.references:
        try:
            return _Fuzzer(problem, reference, job.settings.seed, job.runner).explore(
                job.settings.tests
            )
        except Unusable as fault:
            faults.append(fault)
    if faults:
        raise faults[0]
    cure = " in its own language" if problem.original else "; name Python problems with --reference"
    raise Unusable(f"it has no reference solution{cure}")


def _second_batch(share: float, tests: int) -> int:
    """Its size, if `share` times the first is affordable. Doubling hides a clock's noise."""
    return min(max(_LEAST_POOL, tests), _FIRST_BATCH << int(math.log2(max(share, 1))))


class _Fuzzer:
    def __init__(self, problem: Problem, reference: str, seed: int, runner: Runner) -> None:
        self.problem, self.target, self.runner = problem, Foreign(problem), runner
        language = problem.task.language
        found = locate(reference, language, problem.entry_point)
        unstated = problem.task.parameters is None
        self.task = interface(found, language) if found and unstated else problem.task
        if not can_be_called(self.task):
            raise Unusable("its signature has a type of which scg cannot make values")
        self.program = self.target.program(reference)
        self.typed = Foreign(replace(problem, task=self.task))
        self.cases = problem.cases or Tests()
        self.shown = [decode(data) for data in dict.fromkeys(self.cases.inputs)]
        self.rng = Rng(seed, problem.task_id)
        signature = self._signature()
        if problem.rules is None:
            inferred = likely_rules(signature, self.shown, problem.task.prompt)
            stated, inferred = with_constraints(self.task, signature, self.shown, inferred)
            self.rules = stated + inferred
        else:
            self.rules = own_rules(problem, signature)
        constants = harvest([f"_ = {constants_in(reference, language)!a}"], problem.task.prompt)
        self.mutator = Mutator(signature, constants, self.rng)
        self.oddities = {kind for e in self.cases.expected for kind in self._oddities(e)}
        self.largest = max([_LARGEST_RESULT, *(2 * len(e) for e in self.cases.expected)])
        self.tried: set[bytes] = set()
        self.pool: dict[bytes, bytes] = {}
        self.rejections: Counter[str] = Counter()
        self.ran = 0

    def _signature(self) -> Signature:
        parts = (f"{p.name}: {p.annotation!r}" for p in self.task.parameters or ())
        source = f"def f({', '.join(part.removesuffix(': None') for part in parts)}): pass"
        signature = read_signature(source, "f", self.shown)
        if not signature.slots or not all(signature.slots):
            raise Unusable("neither its signature nor its tests show what its arguments are")
        return signature

    def explore(self, tests: int) -> Pool:
        # Undefined behaviour ends a checked build, where a plain one would return something.
        checked = self.program._replace(checked=True)
        self._require_sound()
        roots = [with_exact_floats(arguments) for arguments in self.shown]
        seconds, crashes = self._try(checked, self._propose(roots, roots, _FIRST_BATCH))
        by_time = _second_batch(_BATCH_SECONDS / max(seconds, 1e-3), tests)
        count = min(by_time, by_crashes := _second_batch(_MOST_CRASHES / max(crashes, 1), tests))
        commonest = Counter(self.pool.values()).most_common(1)
        rare = [decode(d) for d, result in self.pool.items() if result != commonest[0][0]]
        self._try(checked, self._propose(roots, rare or roots, count))
        self._confirm()
        if len(self.pool) < 2:
            why = "".join(f"; {n} failed as: {text}" for text, n in self.rejections.most_common(1))
            raise Unusable(f"no valid input was found: {self.ran} were tried{why}")
        inputs = tuple(self.pool)
        notes = {OVERRUNS: OVERRUNS in self.rejections, TIMED: by_time < by_crashes}
        return Pool(
            tests=Tests(inputs=inputs, expected=tuple(self.pool.values())),
            comparison=self.problem.comparison,
            corners=sorted(range(len(inputs)), key=lambda i: len(inputs[i])),
            most_corners=_CORNERS,
            tried=self.ran,
            rejections=self.rejections,
            shown=tuple(map(encode, self.shown)),
            rules={rule.text: rule.source for rule in self.rules},
            warnings=tuple(note for note, applies in notes.items() if applies),
        )

    def _require_sound(self) -> None:
        problem, cases, source = self.problem, self.cases, self.program.source
        if not (cases.inputs or problem.tests):
            raise Unusable("it has no tests to check its reference against")
        if failed := self.target.test_program_failure(source, self.runner):
            raise Unusable(f"the reference fails its test program: {outcomes.describe(failed)}")
        if not cases.inputs:
            return
        results = self.runner.run(self.program, pack(cases.inputs))
        got = results.outcomes
        if not results.loaded:
            raise Unusable(f"the reference does not load: {outcomes.describe(got[0])[:200]}")
        passed = self.target.matcher("", problem.comparison, self.runner).passes(cases, got)
        if not all(passed):
            i = passed.index(False)
            call, result = self.target.show(cases.inputs[i]), outcomes.describe(got[i])
            raise Unusable(f"the reference fails the problem's own tests at {call}: {result}")

    def _propose(self, roots: list[Arguments], parents: list[Arguments], count: int) -> list[bytes]:
        rng, mutator = self.rng, self.mutator
        batch: list[bytes] = []
        for _ in range(3 * count):
            among = parents if rng.chance(0.7) else roots
            fresh = not among or rng.chance(0.2)
            made = mutator.fresh() if fresh else mutator.mutate(rng.pick(among))
            try:
                kept = enforce(self.rules, made, rng)
                data = kept is not None and encode(self.typed.fit_arguments(kept))
            except Unfit:
                continue
            if data and data not in self.tried:
                self.tried.add(data)
                batch.append(data)
                if len(batch) == count:
                    break
        return batch

    def _try(self, program: Program, inputs: list[bytes]) -> tuple[float, int]:
        """Add the valid inputs to the pool. Returns the time taken, and the number of crashes."""
        if not inputs:
            return 0.0, 0
        results = self.runner.run(program, pack(inputs), seconds=_SECONDS, overruns=_MOST_OVERRUNS)
        for data, outcome in zip(inputs, results.outcomes, strict=True):
            if outcome == outcomes.NOT_RUN:
                continue
            self.ran += 1
            if fault := self._fault(outcome):
                self.rejections[fault] += 1
            else:
                self.pool[data] = outcome
        return results.seconds, sum(o.startswith(outcomes.CRASHED) for o in results.outcomes)

    def _fault(self, outcome: bytes) -> str | None:
        if outcome.startswith(outcomes.OVERRAN):
            return OVERRUNS
        if not outcomes.returned(outcome):
            return "makes the reference fail"
        if len(outcome) > self.largest or not comparable(outcome, self.problem.comparison):
            return "has a result that is too large, or cannot be compared"
        try:
            self.typed.fit_result(outcome, self.problem.comparison)
        except Unfit as reason:
            return f"has a result that is or holds {reason}"
        unlike = self._oddities(outcome) - self.oddities
        return f"has {min(unlike)} in its result, as no test does" if unlike else None

    def _oddities(self, outcome: bytes) -> set[str]:
        """What a reference gives when it reads past an end, or runs out of digits."""
        found = set()
        for leaf in leaves(decode(outcome)):
            if leaf is None:
                found.add("null")
            elif isinstance(leaf, float) and not abs(leaf) < 2**53:
                found.add("NaN or a huge number")
        return found

    def _confirm(self) -> None:
        inputs = list(self.pool)[::-1]
        again = self.runner.run(self.program, pack(inputs), seed=1).outcomes if inputs else []
        for data, outcome in zip(inputs, again, strict=True):
            if not same(outcome, self.pool[data], self.problem.comparison):
                self.rejections[NOT_DETERMINISTIC] += 1
                del self.pool[data]
