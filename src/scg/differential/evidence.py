"""What a search shows. "Same" needs the changed lines to have run, and calls to have returned."""

from collections.abc import Sequence

from msgspec.structs import replace

from scg import stats
from scg.differential.findings import Finding
from scg.differential.plan import LEAST
from scg.differential.search import Result
from scg.records import Health

# Of the compared calls, a fair share must have returned. A checksum refuses nearly every input, so
# a smaller share will do if it is still many inputs.
_FAIR_SHARE, _LEAST_SHARE, _MANY = 0.05, 0.01, 25
_WEAK = 0.98
INSTALL = "Install it, or name the project's interpreter with --python."


def judged(
    finding: Finding, result: Result, unreached: Sequence[str], confidence: float
) -> Finding:
    """`finding` says which target it is, and `unreached` which lines that had to run did not."""
    passed, total = result.passed, result.total
    finding = replace(
        finding,
        inputs=result.returned + result.raised,
        returned=result.returned,
        raised=result.raised,
        left_out=result.left_out,
        note="; ".join(result.notes) or None,
    )
    if not result.witness and (shortfall := _shortfall(result, unreached)):
        reason, advice = shortfall
        return replace(finding, same=None, reason=reason, advice=advice, unreached=tuple(unreached))
    bound = stats.lower_bound(passed, total, 1 - confidence) if total else None
    finding = replace(
        finding, passed=passed, total=total, agreement_bound=bound, health=_health(result)
    )
    if not (found := result.witness):
        return replace(finding, same=True, fingerprint=None)
    return replace(
        finding,
        same=False,
        counterexample=found.example,
        setup=found.setup,
        test=found.test,
        breaks=found.breaks,
    )


def _shortfall(result: Result, unreached: Sequence[str]) -> tuple[str, str | None] | None:
    """Why the calls that agreed do not show that the target is the same, and what would help."""
    returned, compared = result.returned, result.returned + result.raised
    if result.is_late and (unreached or compared < LEAST):
        return "the time ran out", "Give a larger --budget. Finished targets are cached."
    if result.obstacle:
        return result.obstacle, INSTALL if result.missing else None
    if not returned or returned < (_LEAST_SHARE if returned >= _MANY else _FAIR_SHARE) * compared:
        usual = f"; most often it {result.usual_failure}" if result.usual_failure else ""
        reason = f"{returned:,} of {compared + result.left_out:,} calls returned{usual}"
        return reason, "Add a doctest or type annotations, or seed it with --from-tests."
    if unreached:
        more = f" and {len(unreached) - 4:,} more" if unreached[4:] else ""
        reason = f"no input reached {', '.join(unreached[:4])}{more}"
        return reason, "Add a doctest that does, or try --from-tests. If none can, use --accept."
    return None


def _health(result: Result) -> Health:
    is_weak = result.constant_pass_rate > _WEAK and result.distinct > 1
    share = f"{result.constant_pass_rate:.0%} of the drawn tests"
    warning = f"Weak suite: {share} have one result. Add a doctest that gives another."
    return Health(
        branch_coverage=result.branch_coverage,
        pool=result.pool,
        distinct=result.distinct,
        rejected=result.left_out / max(1, result.returned + result.raised + result.left_out),
        constant_pass_rate=result.constant_pass_rate,
        warnings=(warning,) if is_weak else (),
    )
