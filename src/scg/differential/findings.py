"""What `check` gives back."""

import msgspec

from scg.records import Counterexample, Health


class Finding(msgspec.Struct, frozen=True, kw_only=True):
    function: str
    same: bool | None  # None: it could not be checked, for `reason`
    reason: str | None = None
    counterexample: Counterexample | None = None
    passed: int = 0  # of the drawn tests
    total: int = 0
    inputs: int = 0  # distinct inputs compared, drawn or not
    agreement_bound: float | None = None  # lower bound on the share of inputs that agree
    health: Health | None = None
    note: str | None = None
    advice: str | None = None  # what would help, if it could not be checked
    returned: int = 0  # inputs on which the old version did
    raised: int = 0
    left_out: int = 0
    changed_lines: int = 0  # of both versions, that it reaches
    unreached: tuple[str, ...] = ()  # those that never ran, such as "new pkg/core.py:12"
    file: str | None = None  # where it is defined now
    line: int | None = None
    setup: tuple[str, ...] = ()  # statements that the counterexample needs first
    test: tuple[str, ...] = ()  # the body of a pytest function that passes on the old version
    breaks: bool = False  # code that ran with the old version fails with the new one
    fingerprint: str | None = None  # of the changed code that it reaches
    accepted: bool = False  # the fingerprint is in the file of accepted differences
    cached: bool = False


class Check(msgspec.Struct, frozen=True, kw_only=True):
    same: bool  # every function was checked, and none differs
    confidence: float
    functions: tuple[Finding, ...]
    only_in_reference: tuple[str, ...] = ()
    only_in_candidate: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        verdicts = {finding.same for finding in self.functions if not finding.accepted}
        return 1 if False in verdicts else 2 if None in verdicts else 0


def severity(finding: Finding) -> tuple[bool, int, float]:
    """Sorts the worst first: what breaks callers, then what differs most often."""
    rank = {False: 0 if finding.breaks else 1, None: 2, True: 3}[finding.same]
    return (
        finding.accepted,
        rank,
        finding.passed / finding.total if finding.total and not finding.same else 0.0,
    )
