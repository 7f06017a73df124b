"""The finding, its conditions and the advice on size, in plain sentences."""

from collections.abc import Iterator

from scg.reporting.folder import Folder, Summary
from scg.stats import Certificate
from scg.stats.advice import Size
from scg.stats.certificate import UNPROVED


def percent(share: float) -> str:
    """A measured share. Only none of them is 0%, and only all of them 100%."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def stated(share: float) -> str:
    """A parameter or a bound."""
    return f"{100 * share:.4g}%"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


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
    if other := summary.baseline:
        gap = other.difference
        yield (
            f"On {count(other.problems, 'common problem')}, {compared(other.served)} differs "
            "from the baseline's "
            f"{percent(other.pass_at_1)} by {100 * gap.value:+.1f} points "
            f"(95% interval: {100 * gap.low:+.1f} to {100 * gap.high:+.1f})."
        )
    yield "No gate was calibrated: `scg run` does that."


def compared(served: bool) -> str:
    return "counting only the served samples of both files, the pass rate" if served else "pass@1"


def why_left_out(in_file: int, skipped: int, judged: int, used: int) -> str:
    causes = {
        "skipped": skipped,
        "without a sample": in_file - judged - skipped,
        "judged but not calibrated on": judged - used,
    }
    return ", ".join(f"{number:,} {cause}" for cause, number in causes.items() if number)


def legend(summary: Summary) -> str | None:
    """Why a row's label can seem to contradict its verdict, or its count of tests passed."""
    if (right := summary.right) is None:
        return None
    if right.min_pass_rate is None:
        return "Labels: right = passes all of its problem's own tests; wrong = does not."
    own = ", and passes its problem's own tests" if right.passes_given else ""
    return (
        f"Labels: right = shown to reach a pass rate of {stated(right.min_pass_rate)} on the "
        f"labelling tests{own}; wrong = not shown. One failed test makes the verdict a failure, "
        "so code with a wrong answer can be labelled right. Showing a rate takes a margin, so "
        "code that passes more than that share can be labelled wrong."
    )


def right_code(min_pass_rate: float | None, passes_given: bool) -> str:
    tests = ["its problem's own tests"] if passes_given else []
    if min_pass_rate is not None:
        tests.append(f"{stated(min_pass_rate)} of the fuzzed tests")
    return f"Right code passes {' and '.join(tests)}."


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
        yield "It holds for the same model and settings, and for one attempt a prompt."
        if summary.right is None:
            yield (
                "The scores and labels are the table's own. Wrong code is taken to be labelled "
                f"right at most {stated(certificate.label_error)} of the time."
            )
        else:
            right = right_code(summary.right.min_pass_rate, summary.right.passes_given)
            yield f"{right} It can still fail on rare inputs."
        yield "The score and the target must have been chosen before these results were seen."
    if summary.statuses is None:
        return
    yield "The reference solutions define what is right, bugs included."
    used = certificate.problems if certificate else summary.problems
    if (left := summary.problems_in_file - used) > 0:
        why = why_left_out(summary.problems_in_file, len(summary.skipped), summary.problems, used)
        yield (
            f"Left out: {left:,} of the {count(summary.problems_in_file, 'problem')} "
            f"({percent(left / summary.problems_in_file)}): {why}. "
            "Nothing here covers prompts like those."
        )
    if certificate and (summary.uncalibrated or summary.failed_requests):
        yield "Which problems lack samples must not depend on how good their replies were."
    if summary.not_fuzzed:
        yield (
            f"{count(len(summary.not_fuzzed), 'problem')} could not be fuzzed, and had tests drawn "
            "from the given ones. There, right means little more than passing those."
        )
    if summary.suite == "given":
        yield "Nothing was fuzzed: only the problems' own tests were run."
    if summary.score == "mixed":
        yield "The score `mixed` needs a reference's tests, so it cannot gate new prompts."


def on_size(size: Size, max_risk: float, problems: int) -> str:
    goal = f"{stated(max_risk)} risk"
    if size.certified and not 0 < (size.problems_needed or 0) <= problems:
        safe = f" About {size.problems_needed:,} would be safer." if size.problems_needed else ""
        return (
            f"These {count(problems, 'problem')} certify {goal}, but narrowly: another set of as "
            f"many may well not.{safe}"
        )
    if size.problems_needed is None:
        return (
            f"At the error rates seen, more problems than these {problems:,} are unlikely to "
            f"certify {goal}. That takes a better model, a sharper score or a looser target."
        )
    (least, share), *more = size.answered.items()
    gains = "".join(f"; with {n:,}, {answered:.0%}" for n, answered in more)
    return (
        f"At the error rates seen, certifying {goal} takes about "
        f"{count(size.problems_needed, 'problem')}, and there are {problems:,}. "
        f"With {least:,} problems the gate would answer about {share:.0%} of prompts{gains}. "
        "These are rough estimates."
    )
