"""Checks on what calibration is fed. The proof assumes these things, and a file can break each.

A check either refuses, which cannot make a false certificate likelier, or gives the certificate a
warning. Which problems are counted never depends on a verdict.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scg import stats
from scg.errors import InputError
from scg.execution import outcomes
from scg.execution.program import Program, pack
from scg.execution.runner import Runner
from scg.pipeline.verdicts import Judged
from scg.records import Candidate, Problem, Task
from scg.reporting.stored import Labels
from scg.stats import splits
from scg.stats.binomial import at_least
from scg.stats.search import RiskTarget
from scg.store import Store, key
from scg.targets import target_of
from scg.values.encoding import encode
from scg.wording import count

_SHORTAGE_ERROR = 0.05  # of each of the two bounds that must be apart
_FALSE_WARNING = 0.01  # of the test for sorted samples
_MANY = 0.1  # a share of problems with one reference that is more than coincidence
_COMMENT = re.compile(r"('''|\"\"\").*?\1|/\*.*?\*/|(#|//)[^\n]*", re.DOTALL)
_LOOKS, _KEPT_LOOKS, _KEPT_PROBLEMS = key("errors of looks"), 200, 2000


class Selection(NamedTuple):
    counted: list[str]
    missing: list[str]  # they lack samples, and would otherwise be counted
    repeats: dict[str, str]  # task -> the earlier one that stands for it
    same_reference: int  # of those counted, how many have the reference of an earlier one


def select(problems: Iterable[Problem], usable: set[str], candidates: set[str]) -> Selection:
    """The first of each group or prompt among the `candidates`. The `usable` ones have samples."""
    counted, missing, repeats, references = [], [], {}, set()
    firsts: dict[str, str] = {}
    for problem in problems:
        if (task := problem.task_id) not in candidates:
            continue
        marks = _marks(problem.task.prompt, problem.task.entry_point or problem.entry_point)
        if problem.group:
            marks.append(key("group", problem.group.casefold()))
        first = next((firsts[mark] for mark in marks if mark in firsts), task)
        for mark in marks:
            firsts.setdefault(mark, first)
        if first != task:
            repeats[task] = first
        elif task in usable:
            counted.append(task)
            code = _COMMENT.sub("", "".join(problem.references[:1]))
            references.add(_marks(code, problem.entry_point)[0] if code else task)
        else:
            missing.append(task)
    return Selection(counted, missing, repeats, len(counted) - len(references))


def _marks(text: str, name: str) -> list[str]:
    """Hashes that ignore case, spacing and the function's name, which may be a word of the text."""
    word = rf"\b{re.escape(name.casefold())}\b" if name else "^"
    nameless = (re.sub(pattern, "\0", text.casefold()) for pattern in (word, rf"{word}(?=\s*\()"))
    return [key("".join(one.split())) for one in (*nameless, text.casefold())]


def warn_of_variants(selection: Selection) -> Iterator[str]:
    if selection.same_reference > _MANY * len(selection.counted):
        yield (
            f"{selection.same_reference:,} of the {len(selection.counted):,} problems have the "
            "same reference as an earlier one. Variants of one problem are not independent: give "
            "them the same `group`, so that one is counted."
        )


def warn_of_repeats(selection: Selection) -> Iterator[str]:
    if len(selection.repeats) > _MANY * len(selection.counted):
        yield (
            f"{len(selection.repeats):,} problems repeat others, and are not counted. So the bound "
            "weighs every distinct prompt alike, and may not hold for traffic in which some "
            "prompts come far more often than others."
        )


def warn_of_uneven(sizes: Sequence[int], made: int | None) -> Iterator[str]:
    """Even a score that reads one sample is misled if the bad ones before it were removed."""
    most = made or max(sizes)
    if fewer := sum(size < most for size in sizes):
        yield (
            f"{fewer:,} of the {len(sizes):,} problems have fewer than {most} samples. If replies "
            "were removed for being bad, the bound is false. Give all that were made."
        )


def warn_of_models(answered: Sequence[str], declared: str | None) -> Iterator[str]:
    """A provider answers under a longer name: that of a dated snapshot, or of a file."""
    name = (declared or "").partition(":")[2].rpartition("/")[2].casefold()
    if len(answered) > 1 or any(name not in each.casefold() for each in answered):
        stated = f", and the set-up names {declared}" if declared else ""
        yield (
            f"The replies say that they come from {' and '.join(f'{m:.60}' for m in answered[:3])}"
            f"{stated}. A bound is for one model: give the replies of the one that will be asked."
        )


def warn_of_missing(missing: int, counted: int) -> Iterator[str]:
    if missing:
        yield (
            f"{missing:,} of the {missing + counted:,} problems have no sample, and are left out. "
            "The bound holds only if that did not depend on how good their replies were. If it "
            "may have, give all the replies, or count those problems as wrong with --missing wrong."
        )


def check_shortage(path: object, short: list[bool], others: list[bool], needed: int) -> str:
    """From the labels of the problems that have too few samples, and of the others.

    A live gate always gets all its replies, so it also answers prompts like the former.
    """
    theirs, ours = short.count(False), others.count(False)
    fact = (
        f"{len(short):,} of the problems have fewer than the usual {needed} samples, and cannot be "
        f"scored. {theirs / len(short):.0%} of them are wrong, against {ours / len(others):.0%} "
        "of the others"
    )
    least = stats.lower_bound(theirs, len(short), _SHORTAGE_ERROR)
    if least > stats.upper_bound(ours, len(others), _SHORTAGE_ERROR):
        raise InputError(
            f"{path}: {fact}, so a bound without them would be false. Give every problem the same "
            "number of samples, with the bad replies left in, or pass --missing wrong."
        )
    return f"{fact}. The bound holds only if which samples are missing is a matter of chance."


def shows_all(job: tuple[Task, str, Sequence[bytes]], runner: Runner) -> bool:
    """Whether the prompt gives the result for each of these inputs."""
    task, entry, inputs = job

    def unspaced(data: bytes) -> bytes:
        return re.sub(rb"\s|\\[nr]", b"", data)

    cases = target_of(task).cases(task.examples, entry, runner)
    shown = {unspaced(data) for data, claim in cases if outcomes.returned(claim)}
    return shown.issuperset(map(unspaced, inputs))


def check_hidden_tests(without: int, problems: int) -> Iterator[str]:
    """Code can be fitted to the examples, and `examples` scores it on them."""
    fact = (
        f"{without:,} of the {count(problems, 'problem')} were not fuzzed, and have no test input "
        "that the prompt does not show, so their labels only repeat the prompt's examples."
    )
    if 2 * without >= problems:
        raise InputError(
            f"{fact} A bound from those would say nothing of other inputs. Add tests that the "
            "prompts do not show, or let the problems be fuzzed: drop --suite given, or give "
            "them a `generator`."
        )
    if without:
        yield f"{fact} Wrong code that passes those counts as right."


def warn_of_order(judged: Iterable[Judged]) -> Iterator[str]:
    """In a file that is not sorted, the first sample is as likely to pass as any of its fellows."""
    shares, firsts = [], 0
    for one in judged:
        verdicts = list(one.verdicts)
        passes = [verdict.status == "pass" for verdict in verdicts]
        if all(verdict.complete for verdict in verdicts) and 0 < sum(passes) < len(passes):
            shares.append(sum(passes) / len(passes))
            firsts += passes[0]
    if at_least(firsts, shares) <= _FALSE_WARNING:
        yield (
            f"The samples seem to be sorted best first: where some pass and some fail, the first "
            f"passes in {firsts:,} of {len(shares):,} problems, and chance would give "
            f"{sum(shares):.0f}. A live gate gets no such help, so the bound would be false for "
            "it. Give the samples as they were made, or use --pick random."
        )


def warn_of_unsettled_score(
    groups: Iterable[Sequence[Candidate]], samples: int, has_setup: bool
) -> Iterator[str]:
    """`auto` takes from the samples what no set-up states. That must not turn on their draw."""
    have = Counter[str]()
    for group in groups:
        if group[0].code is not None:
            have.update(code=1, usual=len(group) == samples)
            have.update(logprobs=bool(group[0].logprobs), verbal=group[0].verbal is not None)
    unsettled = {
        "log-probabilities": 0 < have["logprobs"] < have["code"],
        "a stated probability": 0 < have["verbal"] < have["code"] / 2,
        f"just {samples} samples": samples > 1
        and not has_setup
        and have["usual"] < have["code"] * 2 / 3,
    }
    if some := [what for what, so in unsettled.items() if so]:
        yield (
            f"Only some of the problems have {' or '.join(some)}, so other problems could have "
            "given `auto` another form, and each form is a further chance of a false bound. Make "
            "all the samples in one way, or name a --score."
        )


def held_out_by_time(
    times: Sequence[int], labels: Labels, target: RiskTarget
) -> tuple[str, list[str]]:
    """For commits: what the bound assumes, and a warning if the newest speak against it.

    Random splits mix old work with new, so they cannot show a drift.
    """
    import numpy as np

    order = sorted(range(len(times)), key=times.__getitem__)
    size = splits.calibration_size(len(order))
    rule = splits.certified(np.array(labels.scores), np.array(labels.correct), target)
    threshold = rule(np.array(order[:size])) if size else None
    newest = order[size:]
    right = [
        labels.evaluated[i]
        for i in newest
        if threshold is not None and labels.scores[i] >= threshold
    ]
    wrong = right.count(False)
    found = f"Held out by time, a gate from the oldest {size:,} " + (
        f"answers {len(right):,} of the newest {len(newest):,}, {wrong:,} of them wrongly."
        if threshold is not None
        else "is not certified."
    )
    has_drifted = (
        bool(right) and stats.lower_bound(wrong, len(right), _SHORTAGE_ERROR) > target.max_risk
    )
    return (
        "Future work is like these commits, which are not independent draws of it. " + found,
        [f"The newest commits break the bound. {found} Calibrate on recent work alone."]
        if has_drifted
        else [],
    )


def warn_of_imports(problem: Problem, runner: Runner) -> Iterator[str]:
    """A label has the package's source tree. A score has only the prompt, as it will when live."""
    task = problem.task
    if problem.snapshot or problem.revision:
        given = task.preamble if task.before is None else task.before
        program = Program(f"{given}\ndef scg_loaded(): pass", "scg_loaded")
        (outcome,) = runner.run(program, pack([encode(())])).outcomes
        if outcomes.exception_name(outcome) == "ModuleNotFoundError":
            yield (
                f"The score cannot run {problem.task_id}: {outcomes.message(outcome)}. "
                "It then tells little, and the bound holds only while that module is missing. "
                "Install the package for the interpreter that --python names, and run again."
            )


def record_look(
    store: Store, problems: Mapping[str, object], analysis: object, error: float
) -> list[float]:
    """The error that each analysis of these problems has been allowed, this one included.

    A problem's value tells whose replies it has. Two sets are one if they share half the smaller.
    """
    ours = set(sorted(key(*problem)[:12] for problem in problems.items())[:_KEPT_PROBLEMS])
    kind = dict[str, tuple[set[str], float]]
    seen: dict[str, tuple[set[str], float]] = store.get(_LOOKS, kind) or {}
    name = key(sorted(ours), analysis)
    # To repeat an analysis more strictly does not take back the chance that it has had.
    if name not in seen or seen[name][1] < error:
        seen = dict([*seen.items(), (name, (ours, error))][-_KEPT_LOOKS:])
        store.put(_LOOKS, seen)
    shared = (
        each for each in seen.values() if 2 * len(ours & each[0]) >= min(len(ours), len(each[0]))
    )
    return [spent for _, spent in shared]


def warn_of_looks(errors: Sequence[float], allowed: float) -> Iterator[str]:
    if len(errors) > 1 and sum(errors) > allowed * (1 + 1e-9):
        yield (
            f"The cache has seen {len(errors):,} calibrations on these problems, which differ in "
            "the score, seed, target, samples or problems. Together they have a chance of up to "
            f"{min(1, sum(errors)):.0%} of a false bound. Use fresh problems, and if you plan "
            "several tries, give every one --looks with their number."
        )
