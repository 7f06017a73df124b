"""How much a suite can tell apart, and what should worry its user."""

import json
import re
from collections import Counter

from scg.fuzzing.oracle import DISPUTED, NOT_DETERMINISTIC, Oracle, Trace
from scg.inputs.rules import Rule
from scg.records import Health, Problem
from scg.targets.second_run import ORDER_WARNING

WEAK = 0.65
OVERRUNS = (
    "Some inputs were left out for the reference's time or memory, "
    "so another machine may draw another suite."
)
TIMED = "A slow reference limited the inputs, so another machine may draw another suite."
_FEW = 10


def weaknesses(constant: float, distinct: int) -> list[str]:
    warnings = []
    if constant >= WEAK:
        warnings.append(f"Weak suite: one constant answer passes {constant:.0%} of the tests.")
    if distinct < _FEW:
        warnings.append(f"Weak suite: the drawn tests have only {distinct} distinct inputs.")
    return warnings


def disagreements(rejections: Counter[str]) -> list[str]:
    causes = {
        NOT_DETERMINISTIC: "The reference is not deterministic",
        DISPUTED: "The references disagree",
    }
    return [
        f"{words} on {rejections[cause]} inputs, which are left out."
        for cause, words in causes.items()
        if rejections[cause]
    ]


def _guessed_signs(problem: Problem, examples: int, rules: list[Rule]) -> list[str]:
    """The items of one example are enough for a sign rule, which then hides every negative."""
    may_be_stated = re.search(r"(?i)positive|negative|<=|≤|\brange\b", problem.task.prompt)
    if examples != 1 or may_be_stated or problem.rules is not None or problem.task.script:
        return []
    signs = [f"`{rule.text}`" for rule in rules if re.search(r"\]: >=? 0$", rule.text)]
    warning = (
        f"Inferred from one example: {', '.join(signs)}. If negative numbers are valid, add an "
        "example with one, or give the rules with --rules."
    )
    return [warning] if signs else []


def assess(
    oracle: Oracle, tests: list[Trace], pool: int, distinct: int, constant: float, rules: list[Rule]
) -> Health:
    branches = oracle.instrumented.branches
    covered = {probe for path in {trace.path for trace in tests} for probe in json.loads(path)}
    warnings = []
    if oracle.comparison != oracle.given.comparison:
        warnings.append(ORDER_WARNING)
    warnings += weaknesses(constant, distinct)
    warnings += _guessed_signs(oracle.problem, len(oracle.given.seeds), rules)
    warnings += disagreements(oracle.rejections)
    if oracle.overruns:
        warnings.append(OVERRUNS)
    return Health(
        branch_coverage=len(branches & covered) / len(branches) if branches else 1.0,
        pool=pool,
        distinct=distinct,
        rejected=oracle.rejections.total() / oracle.tried,
        constant_pass_rate=constant,
        rules=tuple(rule.text for rule in rules),
        warnings=tuple(warnings),
    )
