"""The search for a case on which two versions of one target differ."""

import dataclasses
import logging
import textwrap
import time
from collections import Counter
from collections.abc import Sequence

import msgspec

from scg.cases import seeds
from scg.cases.calls import Case
from scg.cases.catalogue import Catalogue
from scg.cases.differences import Rules, View
from scg.cases.exploration import Explorer
from scg.cases.inside.running import BREAKS_CONTRACT
from scg.cases.live import RETURNED, Caller, LiveCode, Run
from scg.differential import lookalikes
from scg.differential.additions import explore_additions, has_additions
from scg.differential.confirmation import Confirmer
from scg.differential.pairs import Pair, Pairs
from scg.differential.witness import Witness, witness
from scg.errors import ScgError, Unusable
from scg.execution import outcomes

_FIRST_BATCH, _BATCH = 100, 400
_CASES_A_SECOND = 1500  # of CPU. A target that is slower than this gets fewer cases
_LEAST_SECONDS = 0.5
_SLOWEST_DRAWS, _LEAST_DRAWS = 150, 60  # a second, and in all
_MOST_ROUNDS = 8  # of draws, each in place of those that were left out
_PATIENCE = 3  # times the usual effort, while changed lines have not run


class Job(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    versions: tuple[LiveCode, LiveCode]
    cases: int  # to try before the draws
    draws: int
    seed: int
    changed: tuple[str, ...] = ()  # the definitions that it reaches
    wanted: tuple[frozenset[int], ...] = (frozenset(), frozenset())  # marks, of each version
    # It may reach no change at all. The search ends if these many cases pass no wanted mark.
    survey: int = 0
    avoided: frozenset[str] = frozenset()  # callees that are targets of their own
    ignored: frozenset[View] = frozenset()
    recorded: seeds.Examples = {}
    contract: str | None = None
    messages: bool = False
    deadline: float | None = None  # by `time.time`


class Result(msgspec.Struct, frozen=True, kw_only=True):
    witness: Witness | None = None
    obstacle: str | None = None  # why the calls that agreed are no evidence
    notes: tuple[str, ...] = ()
    returned: int = 0
    raised: int = 0
    left_out: int = 0
    usual_failure: str = ""
    missing: str = ""  # the error for a package that is not installed
    passed: int = 0  # of the draws
    total: int = 0
    distinct: int = 0
    pool: int = 0
    constant_pass_rate: float = 0.0
    branch_coverage: float | None = None
    entered: tuple[frozenset[int], ...] = (frozenset(), frozenset())
    marks: tuple[frozenset[int], ...] = (frozenset(), frozenset())
    excused: tuple[frozenset[int], ...] = (frozenset(), frozenset())  # see `additions`
    is_late: bool = False  # the deadline cut it short
    is_final: bool = True  # if not, a second try may give more


def search(job: Job) -> Result:
    if job.deadline and time.time() > job.deadline:
        return Result(obstacle="the time ran out before its turn", is_late=True)
    try:
        return _Search(job).run()
    except Unusable as fault:
        return Result(obstacle=str(fault))
    except ScgError:
        raise
    except Exception as fault:  # one odd target must not cost the findings of the others
        logging.getLogger(__name__).warning(
            "scg failed on %s. Please report this.", job.name, exc_info=True
        )
        return Result(
            obstacle=f"scg itself failed ({type(fault).__name__}: {fault})", is_final=False
        )


class _Search:
    def __init__(self, job: Job) -> None:
        self._job, (old, new) = job, job.versions
        catalogue = Catalogue(job.versions)
        if (target := catalogue.member(job.name)) is None:
            raise Unusable("it cannot be inspected")
        explorer = Explorer(target, catalogue, job.versions, job.seed, job.changed, job.recorded)
        explorer.sequences.avoided |= job.avoided
        options = {"module": job.name.partition(":")[0], "messages": job.messages}
        first = Caller(old, explorer.sequences.callees, job.seed, contract=job.contract, **options)
        self._explorer = explorer
        self._pairs = Pairs(explorer, first, first.on(new, contract=None))
        self._pairs.rules = Rules(ignored=job.ignored)
        backwards = first.on(dataclasses.replace(old, backwards=True))
        self._confirmer = Confirmer(explorer, self._pairs, backwards)
        self._counts: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._entered, self._marks = (set[int](), set[int]()), (set[int](), set[int]())
        self._excused: set[int] | None = None  # None until they have been looked for
        self._answers: set[int] = set()
        self._opaque = ""
        self._found: Pair | None = None
        self._only_equal: list[Pair] = []  # they agree, though their outcomes' bytes do not

    def run(self) -> Result:
        job, explorer = self._job, self._explorer
        first = explorer.start(self._pairs.old)
        self._pairs.old.seconds = 0.0  # what guessing the types took is not the target's speed
        self._try(first)
        tried = last_news = widened = 0
        while not self._found and not self._is_late() and not self._is_spent():
            if job.survey and tried >= job.survey and not self._has_entered():
                return self._result([])
            # No more cases will give a verdict, nor are they finding anything new.
            is_hopeless = self._pairs.obstacle or not self._counts["returned"]
            if is_hopeless and tried - last_news >= 2 * _BATCH:
                return self._result([])
            is_stuck = any(self._unreached())
            has_more = is_stuck or tried - last_news < job.cases / 3
            if tried >= job.cases * (_PATIENCE if has_more and job.cases > _BATCH else 1):
                break
            if tried > 2 * _BATCH:
                self._excuse_additions()
            size = min(_BATCH, _FIRST_BATCH + tried)
            cases = explorer.batch(size)
            if is_stuck and tried > (1 + 4 * widened) * _BATCH and widened < 2:
                cases, widened = [*explorer.widen(self._pairs.old), *cases], widened + 1
            # Where few cases are new, the target has few inputs, and the search ends sooner.
            tried += size if len(cases) > size / 10 else 1 + job.cases // 4
            if self._try(cases):
                last_news = tried
        if not (self._found or self._counts["returned"]):
            return self._result([])
        if not (self._found or self._is_late()):
            self._excuse_additions()
        return self._result(self._draw())

    def _unreached(self) -> tuple[frozenset[int], frozenset[int]]:
        (old, new), (ran_old, ran_new) = self._job.wanted, self._marks
        return old - ran_old, new - ran_new - (self._excused or set())

    def _excuse_additions(self) -> None:
        job, wanted = self._job, self._unreached()[1]
        if self._excused is not None or not wanted:
            return
        self._excused, sequences = set(), self._explorer.sequences
        catalogue = Catalogue(job.versions[1:])
        target = catalogue.member(job.name)
        if target and has_additions(self._explorer.arguments.catalogue, catalogue, target):
            explorer = Explorer(target, catalogue, job.versions[1:], job.seed, job.changed)
            caller = self._pairs.new.on(job.versions[1])
            self._excused, cases = explore_additions(explorer, caller, sequences, wanted)
            self._try(cases[:_BATCH])

    def _is_late(self) -> bool:
        return self._job.deadline is not None and time.time() > self._job.deadline

    def _is_spent(self) -> bool:
        return self._seconds() > _LEAST_SECONDS + self._job.cases / _CASES_A_SECOND

    def _seconds(self) -> float:
        return self._pairs.old.seconds + self._pairs.new.seconds

    def _has_entered(self) -> bool:
        return any(w & e for w, e in zip(self._job.wanted, self._entered, strict=True))

    def _try(self, cases: Sequence[Case]) -> bool:
        """Returns whether they showed any new feature."""
        pairs = self._pairs.run(cases, learn=True)
        is_new = False
        for pair in pairs:
            runs = [pair.old, pair.new] if pair.new else [pair.old]
            is_new |= self._explorer.learn(runs, self._job.wanted)
        self._count(pairs)
        return is_new

    def _count(self, pairs: list[Pair]) -> None:
        for pair in pairs:
            old, new = pair.old, pair.new
            if old.outcome == BREAKS_CONTRACT:
                continue
            has_returned = self._explorer.has_returned(old)
            if not has_returned:
                self._failures[_failure(old)] += 1
            kind = "left out" if not pair.is_compared else "returned" if has_returned else "raised"
            self._counts[kind] += 1
            if pair.is_compared and new and not pair.differs:
                self._opaque = self._opaque or old.opaque
                self._answers.add(hash(old.outcome))
                is_whole = pair.valid == len(old.case)
                if is_whole and old.outcome != new.outcome and len(self._only_equal) < _BATCH:
                    self._only_equal.append(pair)
                for side, run in enumerate((old, new)):
                    self._entered[side].update(run.entered)
                    self._marks[side].update(run.marks if is_whole else ())
        if self._job.survey and not self._has_entered():
            # A difference that the target's own calls have no part in is another target's.
            pairs = [
                p
                for p in pairs
                if any(
                    w.intersection(r.entered)
                    for w, r in zip(self._job.wanted, (p.old, p.new or p.old), strict=True)
                )
            ]
        self._found = self._found or self._confirmer.first_real(pairs)

    def _draw(self) -> list[Pair]:
        """Independent draws from the distribution that the search ended in, for the bound."""
        if self._found and self._found.is_hang:
            return []
        # The bound needs their number to be fixed before any is seen.
        speed = self._counts.total() / max(self._seconds(), 1e-3)
        seconds = self._job.draws / (_CASES_A_SECOND if self._found else _SLOWEST_DRAWS)
        count = min(self._job.draws, max(_LEAST_DRAWS, int(speed * seconds)))
        drawn: list[Pair] = []
        for _ in range(_MOST_ROUNDS):
            if len(drawn) < count and not self._is_late():
                pairs = self._pairs.run(self._explorer.draw(count - len(drawn)))
                self._count([pair for pair in pairs if pair.differs])
                drawn += (pair for pair in pairs if pair.is_compared)
        return drawn

    def _result(self, drawn: list[Pair]) -> Result:
        old, found = self._pairs.old, self._found
        compared = self._counts["returned"] + self._counts["raised"]
        obstacle, notes = self._confirmer.doubts(compared)
        if self._opaque:
            obstacle = f"it gives a {self._opaque}, which shows nothing that can be compared"
        if excused := frozenset(self._excused or ()) - self._marks[1]:
            notes += (
                "what only a new parameter or method leads to has nothing to be compared with",
            )
        if not (found or obstacle or self._is_late()):
            context = self._pairs, self._explorer.sequences
            notes += tuple(lookalikes.shown_differently(self._only_equal, *context))
            notes += tuple(lookalikes.shared(drawn, *context))
        if self._job.contract and not self._counts:
            obstacle = "no call that was made keeps the contract; add a doctest with one that does"
        answers = Counter(pair.old.outcome for pair in drawn)
        if self._explorer.is_blind() and len(self._answers) == 1 and compared > 1:
            obstacle = "every call gave one result, so the types that were guessed may be wrong"
        return Result(
            witness=found and witness(found),
            obstacle=self._pairs.obstacle or obstacle,
            notes=notes,
            returned=self._counts["returned"],
            raised=self._counts["raised"],
            left_out=self._counts["left out"],
            usual_failure=next((text for text, _ in self._failures.most_common(1)), ""),
            missing=self._pairs.missing,
            passed=sum(not self._pairs.again(pair).differs for pair in drawn),
            total=len(drawn),
            distinct=len({repr(pair.old.case) for pair in drawn}),
            pool=self._explorer.pool_size,
            constant_pass_rate=max(answers.values(), default=0) / max(1, len(drawn)),
            branch_coverage=old.code.branch_coverage(old.known),
            entered=tuple(map(frozenset, self._entered)),
            marks=tuple(map(frozenset, self._marks)),
            excused=(frozenset(), excused),
            is_late=self._is_late(),
        )


def _failure(run: Run) -> str:
    if not run.finished:
        return outcomes.describe(run.outcome)
    return next(
        (f"raised {textwrap.shorten(text, 120)}" for how, text in run.notes if how != RETURNED), ""
    )
