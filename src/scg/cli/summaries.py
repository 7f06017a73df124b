"""The sentences that `fuzz`, `eval` and `run` share."""

from pathlib import Path
from typing import TYPE_CHECKING

from scg.cli.terminal import count, say, warn, warn_some
from scg.records import FLAWS
from scg.stats.certificate import UNPROVED

if TYPE_CHECKING:
    from scg.pipeline.results import Summary
    from scg.pipeline.run import RunSummary
    from scg.stats import Certificate


def warn_of_problems(skipped: dict[str, str], warnings: dict[str, list[str]], out: Path) -> None:
    rest = str(out / "summary.json")
    warn_some((f"skipped {task}: {why}" for task, why in skipped.items()), rest=rest)
    notes = (f"warning: {task}: {text}" for task, texts in warnings.items() for text in texts)
    warn_some(notes, rest=rest)


def tell_verdicts(summary: "Summary") -> None:
    from scg.reporting.findings import why_left_out

    covered = f"{summary.problems:,} of the {count(summary.problems_in_file, 'problem')}"
    left = why_left_out(summary.problems_in_file - summary.problems, len(summary.skipped))
    aside = f" ({left})" if left else ""
    say(f"Judged {count(summary.samples, 'sample')} for {covered}{aside}.")
    words = {"partial": "passed all that were run"}
    say("  " + ", ".join(f"{n:,} {words.get(s, s)}" for s, n in summary.statuses.items()))
    if summary.flaws:
        say("  Among them: " + ", ".join(f"{n:,} {FLAWS[f]}" for f, n in summary.flaws.items()))
    if summary.slow:
        say(f"  {summary.slow:,} marked slow, for not finishing the large inputs")
    if summary.not_fuzzed:
        say(
            f"  {count(len(summary.not_fuzzed), 'problem')} could not be fuzzed, so only the "
            "given tests count"
        )
    if not summary.pass_at_k:
        say("  Only the tests that the labels needed were run. `scg eval` gives pass@k.\n")
        return
    columns = [("own tests", summary.given_pass_at_k, summary.given_pass_at_k_interval)]
    if summary.suite == "fuzzed":
        columns.append(("with fuzzed tests", summary.pass_at_k, summary.pass_at_k_interval))
    say("\n" + " " * 10 + "".join(f"{title:<26}" for title, _, _ in columns) + "(95% intervals)")
    if served := summary.served:
        rates = (served.given_pass_rate, served.pass_rate)[: len(columns)]
        cells = [f"{r.value:.1%} ({r.low:.1%} to {r.high:.1%})" if r else "none" for r in rates]
        say(("served    " + "".join(f"{cell:<26}" for cell in cells)).rstrip())
    for k in summary.pass_at_k:
        cells = [
            f"{values[k]:.1%} ({spans[k][0]:.1%} to {spans[k][1]:.1%})" if k in values else "none"
            for _, values, spans in columns
        ]
        say((f"pass@{k:<5}" + "".join(f"{cell:<26}" for cell in cells)).rstrip())
    if summary.without_given and summary.given_pass_at_k:
        with_own = count(summary.problems - summary.without_given, "problem")
        say(f"Only {with_own} had own tests, and that column leaves out the others.")
    if served:
        say(f"Served is what {served.strategy} serves. pass@k is over all the replies.")
    say()


def warn_of_samples(summary: "Summary", out: Path) -> None:
    warn_of_problems(summary.skipped, summary.warnings, out)
    rest = str(out / "summary.json")
    failed = summary.failed_requests.items()
    warn_some(
        (f"no sample for {task}, so it is left out: {why}" for task, why in failed), rest=rest
    )
    warn_some((f"warning: {said}" for said in summary.sample_warnings), rest=rest)
    unknown = summary.unknown_tasks
    warn_some((f"warning: no problem for the samples of {task}" for task in unknown), rest=rest)


def tell_certificate(certificate: "Certificate") -> None:
    if not certificate.certified:
        say(f"Not certified. {certificate.reason}")
        return
    rule = f"Answer when the score is at least {certificate.threshold!r}"
    say(
        f"Certified. {'Answer every prompt' if certificate.answers_all else rule}, and with "
        f"{100 * certificate.confidence:g}% confidence at most "
        f"{100 * (certificate.risk_bound or 0):.3g}% of the answers are wrong, "
        f"on average over prompts like these {certificate.problems:,}."
    )
    if certificate.method == "paper":
        say(UNPROVED)
    if certificate.warnings:
        say(f"The bound may be false: it comes with {count(len(certificate.warnings), 'warning')}.")


def tell_assumptions(certificate: "Certificate") -> None:
    if certificate.certified:
        say("The bound assumes, and nothing could check:")
        for assumption in certificate.assumptions or ():
            say(f"  - {assumption}")


def warn_of_certificate(certificate: "Certificate", said: tuple[str, ...] = ()) -> None:
    for warning in certificate.warnings or ():
        if warning not in said:
            warn(f"warning: {warning}")


def tell_run(summary: "RunSummary") -> None:
    from scg.reporting.findings import right_code

    tell_verdicts(summary)
    if wrong := len(summary.counted_as_wrong):
        say(f"Counted as wrong at the top score, for lack of samples: {count(wrong, 'problem')}.")
    right, heldout = summary.right, summary.heldout
    kind = "fuzzed" if len(summary.not_fuzzed) < summary.problems else "drawn"
    model = f"the model with {summary.strategy}" if summary.strategy else "the model"
    say(
        f"Unfiltered, {model} is wrong on {summary.base_risk:.1%} of the problems. "
        + right_code(right, kind)
    )
    parts = f" ({', '.join(summary.score_parts)})" if summary.score == "auto" else ""
    quality = "" if summary.auroc is None else f", with an AUROC of {summary.auroc:.2f}"
    say(f"The score is {summary.score}{parts}{quality}.")
    tell_certificate(summary.certificate)
    if heldout.risk is None:
        say(f"On held-out problems, none of {heldout.splits} splits answered anything.")
    else:
        silent = f" {heldout.silent} of the splits answered nothing." if heldout.silent else ""
        say(
            f"On held-out problems, over {heldout.splits} splits, {heldout.answered:.1%} were "
            f"answered, and {heldout.risk:.1%} of those answers were wrong.{silent}"
        )
    if summary.score == "mixed":
        say("This score needs a reference's tests, so it cannot gate new prompts; `auto` can.")


def warn_of_run(summary: "RunSummary", out: Path) -> None:
    warn_of_samples(summary, out)
    left_out = (f"not calibrated on {task}: {why}" for task, why in summary.uncalibrated.items())
    warn_some(left_out, rest=str(out / "summary.json"))
    if doubts := summary.doubtful_references:
        first = doubts[0]
        warn(
            f"References to review: {len(doubts):,}, in {out / 'review.json'}. In {first.task_id}, "
            f"an answer that scores well gives {first.got:.80} for {first.input:.200}, and the "
            f"reference {first.expected:.80}."
        )
    warn_of_certificate(summary.certificate, summary.sample_warnings)
