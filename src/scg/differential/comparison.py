"""From targets to findings: a search for each, and an account of the changes that none has met."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from scg.cases import seeds
from scg.cases.catalogue import callee_for
from scg.differential.caching import Cache
from scg.differential.evidence import judged
from scg.differential.findings import Finding
from scg.differential.interface import breakage, interface_test
from scg.differential.plan import CONSTRUCTORS, LEAST, USUAL_DRAWS, Plan, Target
from scg.differential.search import Job, Result, search
from scg.differential.versions import Version, Way
from scg.repository import layout
from scg.repository.changes import Change
from scg.repository.reach import GUESS
from scg.store import key
from scg.workers import Workers

_MOST_SURVEYS = 40
_MOST_CHANGES = 12  # of a target's nearest, whose constants it is given
_MOST_NEIGHBOURING = 12  # recorded calls of each other function


class Settings(NamedTuple):
    draws: int
    seed: int
    confidence: float
    contract: str | None = None
    messages: bool = False
    deadline: float | None = None


class Comparison:
    def __init__(self, change: Change, plan: Plan, settings: Settings, cache: Cache) -> None:
        self._change, self._plan, self._settings, self._cache = change, plan, settings, cache
        self._old, self._new = self._versions = plan.versions
        self.recorded: seeds.Examples = {}  # the calls of the project's tests
        self._targets: dict[str, Target] = {}
        self._ways: dict[str, list[tuple[Version, Way]]] = {}
        self._results: dict[str, Result] = {}
        self._cached: set[str] = set()
        self._broken: dict[object, tuple[Target, Finding]] = {}

    def keep_unbroken(self, targets: Iterable[Target]) -> list[Target]:
        """The others differ whatever a search would find."""
        kept = []
        for target in targets:
            found = target.new and self._new.definition(target.new.definition)
            is_own = bool(found and (found.functions or found.classes))
            if reason := breakage(target.old, target.new, is_own=is_own):
                # Under each of its names it breaks in the same way, but each name may go alone.
                cause = (target.old.definition, reason) if target.new else target.name
                test = interface_test(target.old, target.new)
                finding = replace(
                    self._about(target), same=False, reason=reason, breaks=True, test=test
                )
                self._broken.setdefault(cause, (target, finding))
            else:
                kept.append(target)
        return kept

    def run(
        self, targets: Sequence[Target], workers: Workers, progress: Callable[[str, int, int], None]
    ) -> None:
        self._targets |= {target.name: target for target in targets}
        jobs = []
        for target in sorted(targets, key=lambda target: -target.cases):
            job = self._job(target)
            if result := self._cache.get(address := self._cache.key(target, job)):
                self._results[target.name] = result
                self._cached.add(target.name)
            else:
                jobs.append(((target.name, address), (job,)))
        # To start the workers, and import the code in each, takes as long as a few light searches.
        if sum(job.cases for _, (job,) in jobs[1:]) < 6 * LEAST:
            workers = Workers(1)
        for (name, address), result in workers.map(search, jobs):
            self._results[name] = result
            if result.is_final and not result.is_late:
                self._cache.put(address, result)
            progress("Checking", len(self._results), len(self._targets))

    def _way(self, target: Target) -> list[tuple[Version, Way]]:
        if target.name not in self._ways:
            sides = enumerate(self._versions)
            self._ways[target.name] = [(v, v.way(target.starts(side))) for side, v in sides]
        return self._ways[target.name]

    def _sure_changes(self, target: Target) -> set[str]:
        return {
            name
            for version, way in self._way(target)
            for name, distance in way.items()
            if distance < GUESS and name in version.side.changed
        }

    def _job(self, target: Target) -> Job:
        ways, settings = self._way(target), self._settings
        most = 2 * GUESS if target.is_guess else GUESS
        changed = sorted(
            (distance, version.shared_name(name))
            for version, way in ways
            for name, distance in way.items()
            if distance < most and ":" in name and version.is_changed_or_data(name)
        )
        others = self._changed_elsewhere(target)
        return Job(
            name=target.name,
            versions=(self._old.code, self._new.code),
            cases=target.cases * settings.draws // USUAL_DRAWS,
            draws=settings.draws if target.cases > LEAST else settings.draws // 2,
            seed=settings.seed,
            changed=tuple(dict.fromkeys(name for _, name in changed))[:_MOST_CHANGES],
            wanted=tuple(
                frozenset(v.signs(target.sought) if target.is_guess else v.required(w))
                for v, w in ways
            ),
            survey=LEAST if target.is_guess else 0,
            avoided=frozenset(callee_for(other.old) for other in others),
            ignored=frozenset(map(_view, others)),
            recorded=self._recorded_for(target),
            contract=settings.contract,
            messages=settings.messages,
            deadline=settings.deadline,
        )

    def _changed_elsewhere(self, target: Target) -> list[Target]:
        """Members with changes of their own, which are no news about a function's result."""
        if target.old.kind in ("method", "property"):
            return []
        own = self._sure_changes(target)
        members = (t for t in self._targets.values() if t.old.kind in ("method", "property"))
        return [t for t in members if t.has_verdict and self._sure_changes(t) - own]

    def _recorded_for(self, target: Target) -> seeds.Examples:
        """Its own calls, and some of its module's and of constructors, for their arguments."""
        definition = target.old.definition
        module = definition.partition(":")[0]
        return {
            name: cases
            if name.startswith(definition)
            else cases[:: 1 + len(cases) // _MOST_NEIGHBOURING]
            for name, cases in self.recorded.items()
            if name.startswith(f"{module}:") or name.endswith(CONSTRUCTORS)
        }

    def worth_trying(self, indirect: list[Target]) -> list[Target]:
        """Once an object is known to differ, its other methods would only show that again."""
        has_differed = any(result.witness for result in self._results.values())
        kept = [t for t in indirect if t.old.kind == "function" or not has_differed]
        self._plan.left_over += len(indirect) - len(kept)
        return kept

    def surveys(self) -> list[Target]:
        """For the changes that no target has met, the targets that might."""
        found: dict[str, Target] = {}
        for side, name in self._unmet():
            for target in self._plan.guessed(side, name):
                if target.name not in self._targets:
                    earlier = found[target.name].sought if target.name in found else ()
                    found[target.name] = target._replace(sought=(*earlier, name))
        return self.keep_unbroken(list(found.values())[:_MOST_SURVEYS])

    def _unmet(self) -> Iterator[tuple[int, str]]:
        """The changed definitions that no finding speaks for, each with its side."""
        met: set[str] = set()
        for target in (*self._targets.values(), *(target for target, _ in self._broken.values())):
            met |= self._sure_changes(target) if target.has_verdict else set()
        for name, result in self._results.items():
            target = self._targets[name]
            for (version, way), entered in zip(self._way(target), result.entered, strict=True):
                if result.witness and target.is_guess:
                    met |= way.keys()
                elif target.has_verdict or self._has_met(target):
                    met.update(version.places[number][0] for number in entered)
        for side, version in enumerate(self._versions):
            for name in sorted(version.side.changed.keys() - met):
                if not layout.is_auxiliary(name.partition(":")[0]) and self._replaces(
                    name, version
                ):
                    yield side, name

    def _has_met(self, target: Target) -> bool:
        """Whether a guess was right: the target ran the changed code, and a call of it returned."""
        result = self._results[target.name]
        sides = zip(self._versions, result.entered, strict=True)
        return result.returned > 0 and any(v.signs(target.sought) & entered for v, entered in sides)

    def _replaces(self, name: str, version: Version) -> bool:
        """A definition that one version lacks matters only by its callers, unless it overrides."""
        shared = version.shared_name(name)
        owner, _, last = shared.rpartition(".")
        is_hook = "." in shared.partition(":")[2] and last.startswith("_")
        return all(each.definition(owner if is_hook else shared) for each in self._versions)

    def findings(self) -> list[Finding]:
        found = [finding for _, finding in self._broken.values()]
        for name, target in self._targets.items():
            result = self._results[name]
            if target.is_guess and not (result.witness or self._has_met(target)):
                continue
            lines, unreached = self._coverage(target, result)
            finding = replace(self._about(target), changed_lines=lines, cached=name in self._cached)
            finding = judged(finding, result, unreached, self._settings.confidence)
            if finding.same is None and target.is_indirect:  # others carry the verdict
                self._plan.left_over += 1
            else:
                found.append(finding)
        return found

    def unseen(self) -> tuple[list[Finding], list[str]]:
        """For the changes that no target met: a finding if one might, and else just the name."""
        found: dict[str, Finding] = {}
        unused = set()
        for side, name in self._unmet():
            version = self._versions[side]
            changed = version.side.changed[name]
            results = (
                self._results[t.name]
                for t in self._targets.values()
                if t.has_verdict or self._has_met(t)
            )
            ran = {number for result in results for number in result.entered[side]}
            if not (changed.on_call or version.mentions(name) - ran):
                continue
            if not any(self._plan.guessed(side, name)):
                unused.add(name)
                continue
            found[name] = Finding(
                function=name,
                same=None,
                reason="it has changed, and no public function was seen to use it",
                advice="Seed the search with --from-tests, or name it with --function.",
                file=changed.file,
                line=min(changed.lines, default=None),
                fingerprint=self._change.fingerprint(name),
            )
        return list(found.values()), sorted(unused - found.keys())

    def _about(self, target: Target) -> Finding:
        """All that a finding says before anything has run."""
        name, definition = target.name, (target.new or target.old).definition
        if target.new and target.old.kind == "class":
            written = (
                c for c in CONSTRUCTORS if self._old.definition(f"{target.old.definition}.{c}")
            )
            name = ".".join([name, *list(written)[:1]])
        found = self._new.definition(definition)
        nodes = [node for _, node in found.statements if hasattr(node, "lineno")] if found else []
        pairs = zip(target.starts(0), map(self._new.own_name, target.starts(1)), strict=False)
        code = [self._change.fingerprint(*pair) for pair in pairs] if target.new else []
        return Finding(
            function=name,
            same=None,
            file=self._new.side.files.get(self._new.own_name(definition).partition(":")[0]),
            line=vars(nodes[0])["lineno"] if nodes else None,
            fingerprint=key(target.name, code)[:16],
        )

    def _coverage(self, target: Target, result: Result) -> tuple[int, list[str]]:
        """How many lines had to run, and those that did not."""
        count, unreached = 0, list[str]()
        alike = [other for other in self._results.values() if not other.witness]
        for side, (version, way) in enumerate(self._way(target)):
            required = version.required(way, result.entered[side]) - result.excused[side]
            # A helper's line that only another caller can reach is that caller's to compare.
            own = set(map(version.own_name, target.own(side)))
            missed = {
                number
                for number in required - result.marks[side]
                if version.places[number][0] in own
                or not any(number in other.marks[side] for other in alike)
            }
            count += len(version.lines(required))
            label = ("old", "new")[side]
            unreached += (f"{label} {file}:{line}" for file, line in sorted(version.lines(missed)))
        return count, unreached

    def missing_package(self) -> str | None:
        results = self._results.values()
        return next((each.missing for each in results if each.missing and not each.returned), None)


def _view(member: Target) -> tuple[str, str]:
    """How a member shows in the description of an instance."""
    name = member.old.last_name
    function = "list" if name == "__iter__" else name.strip("_")
    text = f"{function}({{0}})" if name.endswith("__") else f"{{0}}.{name}"
    return member.old.owner.rpartition(":")[2], text
