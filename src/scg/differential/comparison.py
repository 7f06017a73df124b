"""From targets to findings: the searches, their cache, and what they are evidence of."""

import ast
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from scg import stats
from scg.cases import seeds
from scg.cases.catalogue import callee_for
from scg.differential.findings import Finding
from scg.differential.interface import breakage, interface_test
from scg.differential.plan import CONSTRUCTORS, LEAST, USUAL_DRAWS, Plan, Target
from scg.differential.search import Job, Result, search
from scg.differential.versions import Place
from scg.records import Health
from scg.repository import layout
from scg.repository.changes import Change
from scg.repository.reach import GUESS
from scg.store import Store, key
from scg.workers import Workers

_FAIR_SHARE = 0.05  # of the compared calls must have returned
_ENOUGH = 200  # or else so many
_MARKS = ("entered", "marks", "excused")
_WEAK = 0.98
_MOST_SURVEYS = 40
_EXAMPLES = "Add a doctest or type annotations, or seed it with --from-tests."


class Settings(NamedTuple):
    draws: int
    seed: int
    confidence: float
    contract: str | None = None
    messages: bool = False
    deadline: float | None = None


class _Stored(msgspec.Struct, frozen=True):
    """A result, with places for the marks' numbers."""

    result: Result
    places: dict[str, list[list[Place]]]


class Comparison:
    def __init__(self, change: Change, plan: Plan, settings: Settings) -> None:
        self._change, self._plan, self._settings = change, plan, settings
        self._versions = plan.versions
        self.recorded: seeds.Examples = {}
        self._targets: dict[str, Target] = {}
        self._ways: dict[str, list[dict[str, int]]] = {}
        self._results: dict[str, Result] = {}
        self._cached: set[str] = set()
        self._broken: dict[object, tuple[Target, Finding]] = {}

    def keep_unbroken(self, targets: Iterable[Target]) -> list[Target]:
        """The others differ whatever a search would find."""
        kept = []
        for target in targets:
            if not (reason := breakage(target.old, target.new, is_own=self._is_own(target))):
                kept.append(target)
            else:
                # Under each of its names it breaks in the same way, but each may go by itself.
                cause = (target.old.definition, reason) if target.new else target.name
                test = interface_test(target.old, target.new)
                finding = self._finding(target, same=False, reason=reason, breaks=True, test=test)
                self._broken.setdefault(cause, (target, finding))
        return kept

    def _is_own(self, target: Target) -> bool:
        new = self._versions[1]
        found = target.new and new.definition(new.own_name(target.new.definition))
        return bool(found and (found.functions or found.classes))

    def run(
        self,
        targets: Sequence[Target],
        store: Store,
        world: str,
        workers: Callable[[int], Workers],
        progress: Callable[[str, int, int], None],
    ) -> None:
        self._targets |= {target.name: target for target in targets}
        jobs, keys = [], {}
        for target in sorted(targets, key=lambda target: -target.cases):
            job = self._job(target)
            keys[target.name] = key(world, self._identity(target, job))
            if stored := store.get(keys[target.name], _Stored):
                self._results[target.name] = self._restored(stored)
                self._cached.add(target.name)
            else:
                jobs.append((target.name, (job,)))
        for name, result in workers(len(jobs)).map(search, jobs):
            self._results[name] = result
            if result.is_final and not result.is_late:
                store.put(keys[name], self._stored(result))
            progress("Checking", len(self._results), len(self._targets))

    def _way(self, target: Target) -> list[dict[str, int]]:
        if target.name not in self._ways:
            self._ways[target.name] = [
                v.way(target.starts(side)) for side, v in enumerate(self._versions)
            ]
        return self._ways[target.name]

    def _job(self, target: Target) -> Job:
        ways, settings = self._way(target), self._settings
        pairs = list(zip(self._versions, ways, strict=True))
        wanted = [v.possible(way) if target.is_guess else v.required(way) for v, way in pairs]
        changed = sorted(
            {
                (distance, name)
                for version, way in pairs
                for name, distance in way.items()
                if (found := version.definition(name))
                and distance < (2 if target.is_guess else 1) * GUESS
                if name in version.side.changed or not (found.functions or found.classes)
            }
        )
        others = self._changed_elsewhere(target)
        return Job(
            name=target.name,
            versions=(self._versions[0].code, self._versions[1].code),
            cases=target.cases * settings.draws // USUAL_DRAWS,
            draws=settings.draws if target.cases > LEAST else settings.draws // 2,
            seed=settings.seed,
            changed=tuple(dict.fromkeys(self._as_old(name) for _, name in changed))[:12],
            wanted=tuple(map(frozenset, wanted)),
            survey=LEAST if target.is_guess else 0,
            avoided=frozenset(callee_for(other.old) for other in others),
            ignored=frozenset(
                (other.old.owner.rpartition(":")[2], _view(other)) for other in others
            ),
            recorded=self._recorded_for(target),
            contract=settings.contract,
            messages=settings.messages,
            deadline=settings.deadline,
        )

    def _as_old(self, name: str) -> str:
        module, _, qualname = name.partition(":")
        aliases = {own: alias for alias, own in self._versions[1].code.aliases}
        return f"{aliases.get(module, module)}:{qualname}"

    def _changed_elsewhere(self, target: Target) -> list[Target]:
        """Members with changes of their own, which are no news about a function's result."""
        if target.old.kind in ("method", "property"):
            return []
        own = self._sure_changes(target)
        members = (t for t in self._targets.values() if t.old.kind in ("method", "property"))
        return [t for t in members if not t.is_guess and self._sure_changes(t) - own]

    def _sure_changes(self, target: Target) -> set[str]:
        pairs = zip(self._versions, self._way(target), strict=True)
        return {
            n for v, way in pairs for n, far in way.items() if far < GUESS and n in v.side.changed
        }

    def _recorded_for(self, target: Target) -> seeds.Examples:
        """Its own calls, and some of its module's and of constructors, for their arguments."""
        definition = target.old.definition
        module = definition.partition(":")[0]
        return {
            name: cases if name.startswith(definition) else cases[:: 1 + len(cases) // 12]
            for name, cases in self.recorded.items()
            if name.startswith(f"{module}:") or name.endswith(CONSTRUCTORS)
        }

    def _identity(self, target: Target, job: Job) -> object:
        """All that the search depends on, and nothing that it cannot reach."""
        code = []
        for side, version in enumerate(self._versions):
            needed = (
                d
                for name in target.starts(side)
                for d in version.side.needed_by(version.own_name(name))
            )
            code.append(
                hashlib.sha256(b"".join(d.name.encode() + d.digest for d in needed)).hexdigest()
            )
        chosen = (job.name, job.cases, job.draws, job.seed, job.survey, job.contract, job.messages)
        texts = [seeds.example_texts(version, target.old) for version in job.versions]
        return *chosen, sorted(job.avoided), code, self._data, texts, repr(job.recorded)

    @cached_property
    def _data(self) -> list[str]:
        """A hash of the files in each version's packages that are not Python."""
        found = []
        for version in self._versions:
            snapshot, digest = version.side.snapshot, hashlib.sha256()
            folders = {
                str(Path(version.side.files[name]).parent) for name in layout.modules(snapshot)
            }
            for file in layout.files(snapshot):
                is_inside = not folders.isdisjoint(map(str, Path(file).parents))
                if is_inside and not file.endswith(".py") and not _PROSE.search(file):
                    digest.update(file.encode() + Path(snapshot.folder, file).read_bytes())
            found.append(digest.hexdigest())
        return found

    def _stored(self, result: Result) -> _Stored:
        places = {
            field: [
                [version.places[number] for number in marks]
                for version, marks in zip(self._versions, getattr(result, field), strict=True)
            ]
            for field in _MARKS
        }
        return _Stored(replace(result, **dict.fromkeys(_MARKS, ())), places)

    def _restored(self, stored: _Stored) -> Result:
        marks = {
            field: tuple(
                frozenset(number for number, place in enumerate(version.places) if place in each)
                for version, each in zip(self._versions, map(set, places), strict=True)
            )
            for field, places in stored.places.items()
        }
        return replace(stored.result, **marks)

    def surveys(self) -> list[Target]:
        """For changed lines that no target has run, the targets that might."""
        found: dict[str, Target] = {}
        for side, name in self._unrun():
            found |= {
                t.name: t for t in self._plan.guessed(side, name) if t.name not in self._targets
            }
        return self.keep_unbroken(list(found.values())[:_MOST_SURVEYS])

    def _unrun(self) -> Iterator[tuple[int, str]]:
        """The changed definitions that no search has met, and no difference accounts for."""
        met: set[str] = set()
        broken = [target for target, _ in self._broken.values()]
        for target in (*self._targets.values(), *broken):
            if not target.is_guess:
                met |= self._sure_changes(target)
        for result in self._results.values():
            for version, marks in zip(self._versions, result.marks, strict=True):
                met.update(version.places[number][0] for number in marks)
        old, new = self._versions
        for side, version in enumerate(self._versions):
            for name in version.side.changed.keys() - met:
                both = old.definition(self._as_old(name)), new.definition(new.own_name(name))
                is_override = "." in name.partition(":")[2] and name.rpartition(".")[2][0] == "_"
                is_override = is_override and all(
                    v.definition(v.own_name(self._as_old(name.rpartition(".")[0])))
                    for v in self._versions
                )
                is_written = all(each and each.statements for each in both) or is_override
                if is_written and not layout.is_auxiliary(name.partition(":")[0]):
                    yield side, name

    def findings(self, *, is_whole: bool) -> list[Finding]:
        """With `is_whole`, a changed function that no target was seen to call is one too."""
        found = [finding for _, finding in self._broken.values()]
        for name, result in self._results.items():
            target = self._targets[name]
            pairs = zip(self._versions, self._way(target), result.entered, strict=True)
            if not target.is_guess or result.witness or any(v.possible(w) & e for v, w, e in pairs):
                finding = self._judged(target, result)
                if finding.same is None and target.is_indirect:  # the others carry the verdict
                    self._plan.left_over += 1
                else:
                    found.append(finding)
        return [*found, *(self._unseen() if is_whole else ())]

    def _unseen(self) -> Iterator[Finding]:
        told = set()
        differing = [
            self._targets[name] for name, result in self._results.items() if result.witness
        ]
        for side, name in sorted(self._unrun(), reverse=True):
            version = self._versions[side]
            if name in told or not version.side.changed[name].on_call:
                continue
            told.add(name)
            if any(name in self._way(t)[side] and t.is_guess for t in differing) or not any(
                self._plan.guessed(side, name)
            ):
                continue
            changed = version.side.changed[name]
            yield Finding(
                function=name,
                same=None,
                reason="it has changed, and no public function was seen to call it",
                advice=f"Seed the search with --from-tests, or name it: --function {name}.",
                file=changed.file,
                line=min(changed.lines, default=None),
                fingerprint=self._change.fingerprint(name),
            )

    def _title(self, target: Target) -> str:
        if target.old.kind != "class":
            return target.name
        names = (f"{target.old.definition}.{name}" for name in CONSTRUCTORS)
        own = next((name for name in names if self._versions[0].definition(name)), None)
        return f"{target.name}.{own.rpartition('.')[2]}" if own and target.new else target.name

    def _finding(self, target: Target, **fields: object) -> Finding:
        new = self._versions[1]
        name = new.own_name((target.new or target.old).definition)
        found = new.definition(name)
        file = found.module.file if found else new.side.files.get(name.partition(":")[0])
        nodes: list[ast.AST] = [node for _, node in found.statements] if found else []
        line = next((vars(node)["lineno"] for node in nodes if hasattr(node, "lineno")), None)
        starts = zip(target.starts(0), target.starts(1), strict=False)
        prints = (
            [self._change.fingerprint(a, new.own_name(b)) for a, b in starts]
            if target.new and fields["same"] is not True
            else []
        )
        finding = Finding(function=self._title(target), same=None, file=file, line=line)
        return replace(finding, fingerprint=key(target.name, prints)[:16], **fields)

    def _judged(self, target: Target, result: Result) -> Finding:
        changed, unreached = self._coverage(target, result)
        compared = result.returned + result.raised
        error = 1 - self._settings.confidence
        finding = self._finding(
            target,
            same=False if result.witness else None,
            passed=result.passed,
            total=result.total,
            inputs=compared,
            returned=result.returned,
            raised=result.raised,
            left_out=result.left_out,
            changed_lines=changed,
            note="; ".join(result.notes) or None,
            cached=target.name in self._cached,
            health=_health(result),
        )
        bound = stats.lower_bound(result.passed, result.total, error) if result.total else None
        if found := result.witness:
            shown = {"setup": found.setup, "test": found.test, "breaks": found.breaks}
            return replace(finding, counterexample=found.example, agreement_bound=bound, **shown)
        reason, advice = _shortfall(result, unreached)
        if reason:
            return replace(finding, reason=reason, advice=advice, unreached=unreached, health=None)
        return replace(finding, same=True, agreement_bound=bound)

    def _coverage(self, target: Target, result: Result) -> tuple[int, tuple[str, ...]]:
        """How many lines had to run, and those that did not."""
        count, unreached = 0, list[str]()
        for side, version in enumerate(self._versions):
            required = version.required(self._way(target)[side], result.entered[side])
            required -= result.excused[side]
            # A helper's line that only another caller can reach is that caller's to compare.
            own = {version.own_name(name) for name in target.starts(side)}
            elsewhere = {
                n
                for other in self._results.values()
                if not other.witness
                for n in other.marks[side]
            }
            missed = {
                n
                for n in required - result.marks[side]
                if n not in elsewhere or version.places[n][0] in own
            }
            count += len(version.lines(required))
            unreached += (
                f"{('old', 'new')[side]} {file}:{line}"
                for file, line in sorted(version.lines(missed))
            )
        return count, tuple(unreached)

    def missing_package(self) -> str | None:
        return next(
            (r.missing for r in self._results.values() if r.missing and not r.returned), None
        )


_PROSE = re.compile(r"(?i)(^|/)(readme|change|licen[cs]e|docs?/)|\.(md|rst|pyi)$|-info/")


def _view(member: Target) -> str:
    name = member.old.last_name
    return (
        f"{name.strip('_')}({{0}})".replace("iter(", "list(")
        if name.endswith("__")
        else f"{{0}}.{name}"
    )


def _shortfall(result: Result, unreached: Sequence[str]) -> tuple[str | None, str | None]:
    """Why the calls that agreed do not show that the target is the same, and what would help."""
    compared = result.returned + result.raised
    if result.is_late and (unreached or compared < LEAST):
        return "the time ran out", "Give a larger --budget. Finished targets are cached."
    if result.obstacle:
        advice = (
            "Install it, or name the project's interpreter with --python."
            if result.missing
            else None
        )
        return result.obstacle, advice
    if not result.returned or result.returned < min(_ENOUGH, _FAIR_SHARE * compared):
        tried = compared + result.left_out
        usual = f"; most often it {result.usual_failure}" if result.usual_failure else ""
        return f"{result.returned:,} of {tried:,} calls returned{usual}", _EXAMPLES
    if unreached:
        shown = ", ".join(unreached[:4]) + (
            f" and {len(unreached) - 4} more" if unreached[4:] else ""
        )
        return f"no input reached {shown}", "Add a doctest that does, or seed it with --from-tests."
    return None, None


def _health(result: Result) -> Health:
    warnings = []
    if result.constant_pass_rate > _WEAK and result.distinct > 1:
        warnings.append(
            f"Weak suite: {result.constant_pass_rate:.0%} of the drawn tests have one result."
        )
    tried = result.returned + result.raised + result.left_out
    return Health(
        branch_coverage=result.branch_coverage,
        pool=result.pool,
        distinct=result.distinct,
        rejected=result.left_out / max(1, tried),
        constant_pass_rate=result.constant_pass_rate,
        warnings=tuple(warnings),
    )
