"""report.html: one file that loads nothing."""

import hashlib
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import jinja2
import msgspec
from markupsafe import Markup, escape

from scg.fuzzing.health import WEAK
from scg.reporting import charts, findings
from scg.reporting.folder import Folder, Row
from scg.reporting.problems import Listed
from scg.reporting.tables import tables
from scg.stats import advice, draw_splits, trials
from scg.stats.arguments import finite_numbers, flags
from scg.stats.search import Ladder, Target

_TEMPLATES = Path(__file__).parent / "templates"


def render(folder: Folder, problems: Iterable[Listed]) -> Iterator[str]:
    style, script = ((_TEMPLATES / name).read_text("utf-8") for name in ("page.css", "page.js"))
    summary = folder.summary
    template = _environment().get_template("page.html")
    return template.generate(
        folder._asdict(),
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        headline=findings.headline(summary),
        finding=" ".join(findings.finding(summary)),
        conditions=list(findings.conditions(folder)),
        legend=findings.legend(summary),
        tables=list(tables(folder.experiment)) if folder.experiment else [],
        caught=_caught(folder),
        health=_health(folder),
        problems=map(_as_data, problems),
        **_calibration(folder),
    )


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": findings.percent, "stated": findings.stated}
    environment.filters |= {"count": findings.count, "prose": _prose}
    return environment


def _prose(text: str) -> Markup:
    """A sentence of ours, in which `this` is code."""
    parts = enumerate(text.split("`"))
    return Markup().join(Markup("<code>%s</code>") % p if i % 2 else escape(p) for i, p in parts)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _as_data(problem: Listed) -> Markup:
    """Inside a script element, only "<" can begin anything that ends it."""
    return Markup(msgspec.json.encode(problem).decode().replace("<", "\\u003c"))


def _calibration(folder: Folder) -> dict[str, Any]:
    labels, certificate, heldout = folder.labels, folder.summary.certificate, folder.summary.heldout
    if labels is None or certificate is None or heldout is None:
        return dict.fromkeys(("curve", "histogram", "boxes", "size"))
    scores, correct = finite_numbers("scores", labels.scores), flags("correct", labels.correct)
    ladder = Ladder.of(scores, correct)
    target = Target.checked(*(getattr(certificate, name) for name in Target.__struct_fields__))
    risks = {}
    if folder.experiment:
        risks = {name: method.risks for name, method in folder.experiment.methods.items()}
    elif labels.evaluated and len(scores) > 1:
        right = flags("evaluated", labels.evaluated)
        rules = {
            "no gate": trials.answer_all,
            "the gate": trials.certified(scores, correct, target),
        }
        for name, rule in rules.items():
            splits = draw_splits(len(scores), splits=heldout.splits, seed=labels.seed)
            risks[name] = trials.measure(
                rule, splits, scores=scores, right=right, passing=right, max_risk=target.max_risk
            ).risks
    threshold = None if certificate.answers_all else certificate.threshold
    return {
        "curve": charts.curve(ladder, certificate),
        "histogram": charts.histogram(labels.scores, labels.correct, threshold),
        "boxes": charts.boxes(risks, target.max_risk) if risks else None,
        "size": findings.on_size(advice.on_size(ladder, target), target.max_risk, len(scores)),
    }


def _caught(folder: Folder) -> Counter[str] | None:
    """Samples by the tests that they fail. None unless each one that was run met every test."""
    summary = folder.summary

    def rows() -> Iterator[Row]:
        return (row for row in folder.rows if row.status not in ("skipped", "not_run"))

    every = summary.right.tests if summary.right else None
    whole = summary.pass_at_k or all(r.total == every and r.status != "partial" for r in rows())
    if summary.suite != "fuzzed" or not whole:
        return None
    return Counter(
        "own"
        if row.given_passed < row.given_total
        else "none"
        if row.status == "pass"
        else "fuzzed"
        for row in rows()
        if row.given_total
    )


def _health(folder: Folder) -> dict[str, float | None] | None:
    problems = folder.details.problems if folder.details else ()
    suites = [one.health for one in problems if one.health and one.health.fuzzed]
    if not suites:
        return None
    covered = [suite.branch_coverage for suite in suites if suite.branch_coverage is not None]
    return {
        "branch_coverage": fmean(covered) if covered else None,
        "distinct": fmean(suite.distinct for suite in suites),
        "rejected": fmean(suite.rejected for suite in suites),
        "suites": len(suites),
        "weak": sum(suite.constant_pass_rate >= WEAK for suite in suites),
        "weak_from": WEAK,
    }
