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

from scg.records import WEAK
from scg.reporting import charts, findings
from scg.reporting.folder import Folder
from scg.reporting.problems import Listed
from scg.reporting.tables import tables
from scg.stats import advice, splits
from scg.stats.arguments import finite_numbers, flags
from scg.stats.certificate import risk_target
from scg.stats.search import RiskCurve
from scg.wording import count, percent, stated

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
        assumed=findings.assumed(summary.certificate),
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
    environment.filters |= {"percent": percent, "stated": stated}
    environment.filters |= {"count": count, "prose": _prose}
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
    risk_curve = RiskCurve.of(scores, correct)
    target = risk_target(certificate)
    size = advice.on_size(risk_curve, target)
    if target.method == "default" and not certificate.looks:  # as its held-out figures were made
        target = msgspec.structs.replace(target, method="bets")
    risks = {}
    if folder.experiment:
        risks = {name: method.risks for name, method in folder.experiment.methods.items()}
    elif labels.evaluated and len(scores) > 1:
        right = flags("evaluated", labels.evaluated)
        rules = {
            "no gate": splits.answer_all,
            "the gate": splits.certified(scores, correct, target),
        }
        for name, rule in rules.items():
            drawn = splits.draw_splits(len(scores), splits=heldout.splits, seed=labels.seed)
            risks[name] = splits.measure(
                rule, drawn, scores=scores, right=right, passing=right, max_risk=target.max_risk
            ).risks
    threshold = None if certificate.answers_all else certificate.threshold
    return {
        "curve": charts.curve(risk_curve, certificate),
        "histogram": charts.histogram(labels.scores, labels.correct, threshold),
        "boxes": charts.boxes(risks, target.max_risk) if risks else None,
        "size": advice.outlook(size.forecasts, size.problems_needed),
    }


def _caught(folder: Folder) -> Counter[str] | None:
    """Samples by the tests that they fail. None unless each one that was run met every test."""
    summary = folder.summary
    if summary.suite != "fuzzed":
        return None
    drawn = summary.right.tests if summary.right else None
    caught = Counter[str]()
    for row in folder.rows:
        if row.status in ("skipped", "not_run"):
            continue
        if not summary.pass_at_k and (row.total != drawn or row.status == "partial"):
            return None
        if row.given_passed < row.given_total:
            caught["own"] += 1
        elif row.given_total:
            caught["none" if row.status == "pass" else "fuzzed"] += 1
    return caught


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
