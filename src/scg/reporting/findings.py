"""The finding and its conditions, in plain sentences."""

from collections.abc import Iterator

from scg.reporting.folder import Folder, Summary
from scg.reporting.stored import Baseline, Experiment
from scg.stats import Certificate, Correctness
from scg.stats.certificate import UNPROVED, assumptions, risk_target
from scg.wording import count, percent, stated

REFERENCES = "The reference solutions define what is right, bugs included."


def headline(summary: Summary) -> str:
    if (certificate := summary.certificate) is None:
        if served := summary.served:
            share = percent(served.pass_rate.value)
            return f"With {served.strategy}, {share} of the served samples pass every test."
        share = percent(summary.pass_at_k.get("1", 0))
        return f"On an average problem, {share} of the samples pass every test."
    if certificate.risk_bound is None:
        return f"These problems cannot certify a risk of {stated(certificate.max_risk)}."
    return (
        f"With {stated(certificate.confidence)} confidence, at most "
        f"{stated(certificate.risk_bound)} of the gate's answers are wrong."
    )


def finding(summary: Summary) -> Iterator[str]:
    if (certificate := summary.certificate) is None:
        yield from _verdicts(summary)
        return
    n = certificate.problems
    yield f"Without a gate, {percent(certificate.wrong / n)} of {count(n, 'answer')} are wrong."
    if not certificate.certified:
        yield "The gate abstains on every prompt."
        yield certificate.reason or ""
    elif certificate.answers_all:
        yield "That is low enough for the gate to answer every prompt."
    else:
        yield (
            f"The gate answers when the score is at least {certificate.threshold:.4g}, and "
            f"otherwise says \u201cI\u00a0don't know\u201d."
        )
        yield (
            f"That keeps {certificate.answered:,} of the answers, and gives up "
            f"{_given_up(certificate):,} of the {n - certificate.wrong:,} that are right."
        )


def _given_up(certificate: Certificate) -> int:
    kept = certificate.answered - certificate.answered_wrong
    return certificate.problems - certificate.wrong - kept


def _verdicts(summary: Summary) -> Iterator[str]:
    yield f"{count(summary.samples, 'sample')} of {count(summary.problems, 'problem')} were judged."
    own = summary.given_pass_at_k.get("1")
    if served := summary.served:
        own = served.given_pass_rate.value if served.given_pass_rate else None
    if summary.suite == "fuzzed" and own is not None:
        which = " of the served ones" if served else ""
        yield f"On the problems' own tests alone, {percent(own)}{which} pass."
    if summary.baseline:
        yield against_baseline(summary.baseline)
    yield "No gate was calibrated: `scg run` does that."


def against_baseline(other: Baseline) -> str:
    gap = other.difference
    what = "counting only the served samples of both files, the pass rate"
    return (
        f"On {count(other.problems, 'common problem')}, {what if other.served else 'pass@1'} "
        f"differs from the baseline's {other.pass_at_1:.1%} by {100 * gap.value:+.1f} points "
        f"(95% interval: {100 * gap.low:+.1f} to {100 * gap.high:+.1f})."
    )


def why_left_out(left: int, skipped: int, uncalibrated: int = 0) -> str:
    causes = {
        "skipped": skipped,
        "without a sample": left - skipped - uncalibrated,
        "judged but not calibrated on": uncalibrated,
    }
    return ", ".join(f"{number:,} {cause}" for cause, number in causes.items() if number)


def legend(summary: Summary) -> str | None:
    """Why a row's label can seem to contradict its verdict, or its count of tests passed."""
    if (right := summary.right) is None:
        return None
    if right.min_pass_rate is None:
        return "Labels: right = passes all of its problem's own tests; wrong = does not."
    own = ", and passes its problem's own tests" if right.passes_given else ""
    own += ", and the large inputs in time" if right.slow == "fail" else ""
    return (
        f"Labels: right = shown to reach a pass rate of {stated(right.min_pass_rate)} on the "
        f"labelling tests{own}; wrong = not shown. One failed test makes the verdict a failure, "
        "so code with a wrong answer can be labelled right. Showing a rate takes a margin, so "
        "code that passes more than that share can be labelled wrong."
    )


def right_code(right: Correctness | Experiment, kind: str = "fuzzed") -> str:
    tests = ["its problem's own tests"] if right.passes_given else []
    if right.min_pass_rate is not None:
        tests.append(f"{stated(right.min_pass_rate)} of the {kind} tests")
    quick = ", and the large inputs in time" if right.slow == "fail" else ""
    return f"Right code passes {' and '.join(tests)}{quick}."


def conditions(folder: Folder) -> Iterator[str]:
    summary, certificate = folder.summary, folder.summary.certificate
    if certificate is not None:
        if certificate.method == "paper":
            yield UNPROVED
        if folder.experiment:
            several = ", on the first of its studies" if len(folder.experiment.studies) > 1 else ""
            yield (
                f"This is an experiment, which saves no gate. The finding is that of the method "
                f"`{certificate.method}`{several}."
            )
        yield (
            f"A bound is an average over prompts like these {certificate.problems:,}, and no claim "
            "on any one answer."
        )
        if summary.right is None:
            yield "The scores and labels are the table's own."
        else:
            right = right_code(summary.right)
            yield f"{right} It can still fail on rare inputs."
    if summary.statuses is None:
        return
    if REFERENCES not in assumed(certificate):
        yield REFERENCES
    used = certificate.problems if certificate else summary.problems
    if (left := summary.problems_in_file - used) > 0:
        why = why_left_out(left, len(summary.skipped), len(summary.uncalibrated))
        yield (
            f"Left out: {left:,} of the {count(summary.problems_in_file, 'problem')} "
            f"({percent(left / summary.problems_in_file)}): {why}. "
            "Nothing here covers prompts like those."
        )
    if summary.not_fuzzed:
        yield (
            f"{count(len(summary.not_fuzzed), 'problem')} could not be fuzzed. There, right "
            "means little more than passing the given tests."
        )
    if summary.suite == "given":
        yield "Nothing was fuzzed: only the problems' own tests were run."
    if summary.score == "mixed":
        yield "The score `mixed` needs a reference's tests, so it cannot gate new prompts."


def assumed(certificate: Certificate | None) -> tuple[str, ...]:
    if certificate is None:
        return ()
    return certificate.assumptions or assumptions(certificate.problems, risk_target(certificate))
