"""The source of sequences of calls, for a class, an edit, or code in its package."""

import copy
import dataclasses
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from scg.cases import calls
from scg.cases.calls import Case
from scg.cases.catalogue import Catalogue
from scg.cases.differences import ANYTHING, Rules
from scg.cases.expectations import Expectations, says_something
from scg.cases.exploration import Explorer
from scg.cases.inside.running import RESULT
from scg.cases.likeness import Likeness
from scg.cases.live import RETURNED, Caller, LiveCode, Run
from scg.cases.members import Member
from scg.errors import Unusable
from scg.execution import outcomes
from scg.execution.program import pack
from scg.fuzzing.distribution import by_path
from scg.fuzzing.pool import NOT_DETERMINISTIC, WEAK_SUITE, Job, Pool
from scg.records import Tests
from scg.repository import snapshots
from scg.targets.faults import unusable
from scg.targets.live import Live, as_input
from scg.targets.matching import picked
from scg.targets.unit_tests import slow_imports
from scg.values.encoding import encode
from scg.values.rng import Rng

UNCHANGED = f"{WEAK_SUITE}: the code before the change passes every fuzzed test."
_CURE = "add examples or annotations, or for a package use --from-tests"
_MOST_TARGETS, _CORNERS, _FEW = 24, 100, 10
_MOST_UNTOUCHED = 6
_REST = 0.15  # the weight of each kind of test of what an edit leaves alone, beside the others'
_ROUNDS, _ROUNDS_LIKE_TESTS = 6, 2
_STEPS_A_ROUND = 1_500_000
# Two runs may agree on a coin or on the hour, so it is enough that code asks for them.
_UNSTEADY = {
    r"\b(import|from) time\b": ("time_ns", "monotonic", "perf_counter", "localtime", "gmtime"),
    r"\b(random|secrets|uuid)\b": (
        *("random", "secrets", "randint", "randrange", "choice", "choices", "sample", "shuffle"),
        *("uniform", "uuid1", "uuid4"),
    ),
}

_Path = tuple[str, frozenset[int]]  # what was called, and the branches that it took


def explore(job: Job) -> Pool:
    """Raises `Unusable` if there is nothing to call, or too few calls are valid."""
    if job.target.problem.rules or job.target.problem.generator:
        raise Unusable("rules and generators are only for functions; remove this one's")
    return _Fuzzer(job).explore()


class _Fuzzer:
    def __init__(self, job: Job) -> None:
        assert isinstance(job.target, Live)
        self._job, self._target = job, job.target
        target, reference = job.target, job.given.reference
        words = [w for sign, each in _UNSTEADY.items() if re.search(sign, reference) for w in each]
        self._code = LiveCode(
            snapshots.overlaid(target.snapshot, target.module, reference),
            job.runner,
            (*slow_imports(target.problem), target.module),
            words=tuple(words),
        )
        if failure := self._code.imports().failures.get(target.module):
            raise unusable("the reference does not load", outcomes.RAISED + encode(failure))
        self._recorded, tests = target.recorded(job.given, self._code), target.problem.test_program
        self._expectations = Expectations(
            target.task.prompt, tests, target.problem.entry_point, reference
        )
        self._seed = Rng(job.settings.seed, target.problem.task_id).below(2**31)
        self._likeness: Likeness | None = None
        if tests:
            every = [case for cases in self._recorded.values() for case in cases]
            runs = Caller(self._code, [], self._seed).run(every)
            self._likeness = Likeness(runs, target.task.prompt, Rng(self._seed))
        self._rejections: Counter[str] = Counter()
        self._tried = 0
        self._catalogue, self._known = Catalogue([self._code]), set[int]()

    def explore(self) -> Pool:
        names = self._target.called(self._code, self._recorded)
        members = self._members(names, _MOST_TARGETS)
        if not members:
            raise Unusable(f"no call of it could be recorded or made; {_CURE}")
        tests, own = self._tests_of(
            members, max(60, 3 * self._job.settings.tests // 2 // len(members))
        )
        if len(tests.inputs) < _FEW:
            commonest = (+self._rejections).most_common(1)
            why = "".join(f" (most often a call {cause})" for cause, _ in commonest)
            raise Unusable(f"only {len(tests.inputs)} valid tests were found{why}; {_CURE}")
        branches, weights = self._code.branches(self._known), by_path(own)
        for more, paths in (self._of_untouched(set(names)), self._of_kept_names()):
            extra, share = by_path(paths), _REST * sum(weights)
            weights += [share * each / sum(extra) for each in extra]
            tests = Tests(
                inputs=tests.inputs + more.inputs, expected=tests.expected + more.expected
            )
            own += paths
        weights, warnings = self._leaning_to_the_edit(tests, weights)
        smallest = sorted(range(len(own)), key=lambda at: len(tests.inputs[at]))
        return Pool(
            tests=tests,
            comparison=self._job.given.comparison,
            paths=[json.dumps(sorted(path)).encode() for _, path in own],
            branches=branches,
            weights=weights,
            corners=sorted({own[at]: at for at in reversed(smallest)}.values(), key=smallest.index),
            most_corners=_CORNERS,
            tried=self._tried,
            rejections=self._rejections,
            warnings=warnings,
        )

    def _members(self, names: Iterable[str], most: int) -> list[Member]:
        members = list({m.name: m for m in map(self._catalogue.member, names) if m}.values())
        return members[:: 1 + (len(members) - 1) // most or 1]

    def _tests_of(self, members: Sequence[Member], count: int) -> tuple[Tests, list[_Path]]:
        found: dict[bytes, Run] = {}
        paths: dict[bytes, _Path] = {}
        for member in members:
            explorer = Explorer(
                member, self._catalogue, [self._code], self._seed, recorded=self._recorded
            )
            caller = Caller(self._code, explorer.sequences.callees, self._seed)
            for run in self._valid(explorer, caller, self._drawn(explorer, caller, count)):
                found.setdefault(data := as_input(run.case), run)
                paths.setdefault(data, (member.name, frozenset(run.features)))
            self._known |= caller.known
        tests = self._confirmed(found)
        return tests, [paths[data] for data in tests.inputs]

    def _of_untouched(self, called: set[str]) -> tuple[Tests, list[_Path]]:
        """A reply that writes out the whole file may spoil code that no test calls."""
        names = (name for name in self._target.untouched if name not in called)
        if not (members := self._members(names, _MOST_UNTOUCHED)):
            return Tests(), []
        free = copy.copy(self)
        free._likeness, free._rejections = None, Counter()
        free._expectations = Expectations(self._target.task.prompt, "", "", "")
        return free._tests_of(members, 40)

    def _of_kept_names(self) -> tuple[Tests, list[_Path]]:
        """One test looks them all up, so that it has its whole weight against the loss of any."""
        case = tuple(calls.call(f"@{name}") for name in self._target.kept_names)
        expected = encode({(at, RESULT): ANYTHING for at in range(len(case))})
        tests = Tests(inputs=(as_input(case),), expected=(expected,))
        if case and all(self._passes(self._job.given.reference, tests)):
            return tests, [("", frozenset())]
        return Tests(), []

    def _drawn(self, explorer: Explorer, caller: Caller, count: int) -> list[Case]:
        """Explore, and then draw. A slow target gets fewer cases, by its steps, not the clock."""
        cases, telling = explorer.start(caller, guess=self._likeness is None), []
        for done in range(rounds := _ROUNDS_LIKE_TESTS if self._likeness else _ROUNDS):
            runs = caller.run(self._mended(cases, explorer), learn=True, hangs=_FEW)
            telling += [run.case for run in runs if explorer.learn([run], ())]
            steps = sum(run.steps if run.finished else 20_000 for run in runs) / max(1, len(runs))
            count = min(count, max(2 * _FEW, int(_STEPS_A_ROUND / (steps + 1))))
            cases = explorer.batch(count) if done + 1 < rounds else []
        return [*telling, *self._mended(explorer.draw(count), explorer)]

    def _mended(self, cases: Iterable[Case], explorer: Explorer) -> list[Case]:
        cases = map(self._likeness.mended, cases) if self._likeness else cases
        unique = {encode(case): case for case in cases}
        return [case for case in unique.values() if any(map(explorer.sequences.is_target, case))]

    def _valid(self, explorer: Explorer, caller: Caller, cases: Sequence[Case]) -> list[Run]:
        """A case that goes on past what it may be held to is cut there, and run again."""
        whole, cut = [], []
        for run in caller.run(cases, branches=True, hangs=_FEW):
            self._tried += 1
            if not run.finished:
                self._rejections[outcomes.describe(run.outcome)] += 1
            elif (length := self._valid_calls(explorer, run)) == len(run.case):
                whole.append(run)
            elif any(map(explorer.sequences.is_target, run.case[:length])):
                cut.append(run.case[:length])
            else:
                how, text = run.notes[length]
                raised = f"raised {text.partition(':')[0]}"
                self._rejections[raised if how != RETURNED else "returned nothing"] += 1
        again = caller.run(cut, branches=True)
        whole += (r for r in again if r.finished and self._valid_calls(explorer, r) == len(r.case))
        marks = self._code.imports().marks
        steady = [run for run in whole if not any(marks[n].words for n in run.marks)]
        self._rejections["reads the clock, or rests on chance"] += len(whole) - len(steady)
        return steady

    def _valid_calls(self, explorer: Explorer, run: Run) -> int:
        """Up to an exception. It counts itself if it is meant, but the state that it leaves not."""
        if self._likeness:
            return self._likeness.valid_calls(run)
        for position, (how, text) in enumerate(run.notes):
            if how != RETURNED:
                is_stated = self._expectations.names(text.partition(":")[0])
                return position + (is_stated and explorer.valid_calls(run) > position)
        return len(run.notes)

    def _confirmed(self, found: dict[bytes, Run]) -> Tests:
        """The tests that the reference passes again, backwards and as candidates are run."""
        expected = {d: self._expectations.of(r.case, r.outcome) for d, r in found.items()}
        inputs = tuple(data for data in found if says_something(expected[data]))
        self._rejections["shows nothing that can be compared"] += len(found) - len(inputs)
        tests = Tests(inputs=inputs, expected=tuple(encode(expected[data]) for data in inputs))
        backwards = Caller(
            dataclasses.replace(self._code, backwards=True, later=True), [], self._seed + 1
        )
        others = backwards.run([found[data].case for data in reversed(inputs)])[::-1]
        rules = Rules(only_first=True)
        steady = [
            at
            for at, (run, passes) in enumerate(
                zip(others, self._passes(self._job.given.reference, tests), strict=True)
            )
            if passes
            and run.finished
            and not rules.differences(run.case, tests.expected[at], run.outcome)
        ]
        self._rejections[NOT_DETERMINISTIC] += len(inputs) - len(steady)
        return picked(tests, steady)

    def _passes(self, code: str, tests: Tests) -> list[bool]:
        target, given, runner = self._target, self._job.given, self._job.runner
        got = runner.run(target.tested_program(code), pack(tests.inputs)).outcomes
        return target.matcher(given.reference, given.comparison, runner).passes(tests, got)

    def _leaning_to_the_edit(
        self, tests: Tests, weights: list[float]
    ) -> tuple[list[float], tuple[str, ...]]:
        """For an edit, at least half of the tests are ones that the unchanged code fails."""
        if (before := self._target.task.before) is None:
            return weights, ()
        kept = self._passes(before, tests)
        if all(kept):
            return weights, (UNCHANGED,)
        share = sum(weight for weight, same in zip(weights, kept, strict=True) if same)
        scale = min(1.0, (sum(weights) - share) / (share or 1))
        return [w * (scale if same else 1) for w, same in zip(weights, kept, strict=True)], ()
