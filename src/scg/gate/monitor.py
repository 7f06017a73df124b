"""Logging a gate's decisions, and noticing when its guarantee lapses."""

import hmac
import os
import sqlite3
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import replace

from scg.errors import InputError
from scg.gate.familiarity import familiarity
from scg.gate.live import Decision, Gate
from scg.gate.log import Log
from scg.scores.recipe import NO_CODE
from scg.stats.arguments import probability
from scg.stats.drift import Ranks, Wealth, drift_factors, risk_factors

FALSE_ALARM = 0.01


class UnknownDecision(InputError):
    pass


class RepeatedFeedback(InputError):
    pass


class Recorded(msgspec.Struct, frozen=True, kw_only=True):
    """`decision` is the one to send: under an alarm, its code may have been withheld."""

    id: str
    decision: Decision
    alarms: tuple[str, ...]


class Monitor:
    """Watches a gate's scores and prompts for drift, and the feedback on answers for risk.

    Each test ever raises a false alarm with probability at most `false_alarm` (the log's own, or
    0.01), under the assumptions in docs/guarantee.md. With a `log`, alarms survive a restart.
    `log_text` keeps prompts and code in it. `seed` fixes a new log's tie-breaks. Threads may share
    a monitor.
    """

    def __init__(
        self,
        gate: Gate,
        log: str | os.PathLike[str] | None = None,
        *,
        false_alarm: float | None = None,
        on_drift: str = "warn",
        log_text: bool = False,
        seed: int | None = None,
    ) -> None:
        certificate = gate.certificate
        if not certificate.certified or certificate.risk_bound is None:
            raise InputError(f"The gate is not certified, so has no bound. {certificate.reason}")
        if on_drift not in ("warn", "abstain"):
            raise InputError(f"on_drift is {on_drift!r}. Use 'warn' or 'abstain'.")
        rate = probability("--false-alarm", FALSE_ALARM if false_alarm is None else false_alarm)
        self._file, self._id, self._bound = gate.file, gate.file.id, certificate.risk_bound
        self._abstains, self._log_text = on_drift == "abstain", log_text
        self._lock = threading.Lock()
        self._ranks: tuple[Ranks, Ranks] | None = None  # of the scores, and of familiarity
        self._under_way: set[int] = set()
        self._log = Log(None if log is None else Path(log))
        try:
            self.false_alarm, self._seed, state, self._arrivals = self._log.resume(
                self._id, rate, seed
            )
            self._state = self._draft = state
            if false_alarm is not None and rate != self.false_alarm:
                raise InputError(
                    f"{log} was begun with --false-alarm {self.false_alarm:g}, and a rate chosen "
                    "after seeing the evidence would not hold. Keep it, or begin another --log."
                )
            with self._step() as db:
                self._settle(db)  # decisions that were waiting for others when the process ended
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._log.close()

    @property
    def alarms(self) -> tuple[str, ...]:
        """Those of "drift", "risk" and "prompts" that have been raised."""
        return self._state.alarms

    @property
    def tests(self) -> dict[str, Wealth]:
        """By name: `observations`, `value` (an alarm at 1 / `false_alarm`) and `alarm_at`."""
        tests = self._state.tests
        if not self._file.prompts:
            del tests["prompts"]
        return tests

    @property
    def withholding(self) -> bool:
        """Whether every decision is now an abstention, so that the gate need not be asked."""
        return self._abstains and self._state.may_withhold

    @contextmanager
    def arrival(self) -> Iterator[int]:
        """Hold a prompt's place in the drift test while the gate works. Pass it to `record`.

        Concurrent prompts need this: bad code is often slow, so they finish in a telling order.
        """
        with self._lock:
            self._arrivals = place = self._arrivals + 1
            self._under_way.add(place)
        try:
            yield place
        finally:
            if place in self._under_way:
                with self._lock:
                    self._under_way.remove(place)
                with self._step() as db:
                    self._settle(db)

    def record(
        self, prompt: str, decision: Decision | None, *, arrival: int | None = None
    ) -> Recorded:
        """Log a decision before it is used. None stands for one not made while `withholding`."""
        if arrival is None:
            with self.arrival() as place:
                return self.record(prompt, decision, arrival=place)
        if decision is None and not self.withholding:
            raise InputError("Give the gate's decision: no alarm is withholding its answers.")
        if decision is not None and decision.certificate_id != self._id:
            raise InputError(
                f"The decision is from certificate {decision.certificate_id}, and this monitor "
                f"watches {self._id}. Give each gate a monitor of its own."
            )
        name, text = f"scg-{uuid.uuid4().hex}", prompt.encode(errors="replace")
        digest = hmac.digest(self._seed, b" ".join(text.split()), "sha256")[:16]
        # Calibration ranked a reply without code below every other, so the same is done here.
        score = decision and (NO_CODE if decision.score is None else decision.score)
        known = self._file.prompts
        familiar = familiarity(known.shares, prompt) if known else None
        logged = text.decode() if self._log_text else None
        with self._step() as db:
            if arrival not in self._under_way:
                raise InputError("Use an arrival once, inside its `with monitor.arrival()` block.")
            self._under_way.remove(arrival)
            db.execute(
                "INSERT INTO decisions VALUES (?, ?, ?, '', ?, '', ?, ?, NULL, NULL, ?)",
                (arrival, name, _now(), score, digest, logged, familiar),
            )
            self._settle(db)
            alarms = self._draft.alarms
            if decision is None or (self._abstains and self._draft.may_withhold):
                outcome, decision = "withheld", self._withheld(decision, alarms)
            else:
                outcome = "abstained" if decision.code is None else "answered"
            db.execute(
                "UPDATE decisions SET outcome = ?, reason = ?, code = ? WHERE arrival = ?",
                (outcome, decision.reason, decision.code if self._log_text else None, arrival),
            )
        return Recorded(id=name, decision=decision, alarms=alarms)

    def feedback(self, decision_id: str, *, correct: bool) -> bool:
        """Give an answer's true outcome, once. False if its prompt has been counted before.

        The answers must be picked at random, or at least without regard to their outcome.
        """
        if correct not in (True, False):
            raise InputError(f"correct is {correct!r}. Give True or False.")
        with self._step() as db:
            found = db.execute(
                "SELECT outcome, prompt_hash, feedback.id FROM decisions "
                "LEFT JOIN feedback USING (id) WHERE decisions.id = ?",
                (decision_id,),
            ).fetchone()
            if found is None:
                raise UnknownDecision("The log has no decision with this id.")
            if found[0] != "answered":
                raise InputError("This decision was an abstention. Give feedback on answers only.")
            if found[2]:
                raise RepeatedFeedback("This decision has had its feedback, and the first stands.")
            counted = not db.execute(
                "SELECT 1 FROM decisions JOIN feedback USING (id) WHERE prompt_hash = ?",
                (found[1],),
            ).fetchone()
            row = (decision_id, _now(), bool(correct), counted)
            db.execute("INSERT INTO feedback VALUES (?, ?, ?, ?)", row)
            if counted:
                risk = self._draft.risk.after(risk_factors(correct, self._bound), self.false_alarm)
                self._draft = replace(self._draft, risk=risk)
        return counted

    @contextmanager
    def _step(self) -> Iterator[sqlite3.Connection]:
        """Rows and the tests' state are stored together, so a crash counts nothing twice."""
        with self._lock:
            self._draft = self._state
            try:
                with self._log.transaction() as db:
                    yield db
                    if self._draft != self._state:
                        state = msgspec.json.encode(self._draft).decode()
                        db.execute("UPDATE monitor SET state = ?", (state,))
            except BaseException as error:
                if not isinstance(error, InputError):
                    self._ranks = None  # they may hold a score that was not stored
                raise
            self._state = self._draft

    def _settle(self, db: sqlite3.Connection) -> None:
        """Test, in order of arrival, each score that has no earlier one left to wait for."""
        known = self._file.prompts
        scores, prompts = self._ranks = self._ranks or (
            self._ranked(db, "score", self._file.scores or (), self._seed),
            self._ranked(db, "familiarity", known.scores if known else (), self._seed + b"prompts"),
        )
        settled = min(self._under_way, default=self._arrivals + 1) - 1
        drift, words = self._draft.drift, self._draft.prompts
        first_sightings = db.execute(
            "SELECT arrival, score, familiarity FROM decisions AS d WHERE arrival > ? "
            "AND arrival <= ? AND score IS NOT NULL AND NOT EXISTS (SELECT 1 FROM decisions "
            "WHERE prompt_hash = d.prompt_hash AND arrival < d.arrival) ORDER BY arrival",
            (self._draft.settled, settled),
        )
        for arrival, score, familiar in first_sightings.fetchall():
            p_value = scores.add(score)
            drift = drift.after(drift_factors(p_value), self.false_alarm)
            if familiar is not None:
                words = words.after(drift_factors(prompts.add(familiar)), self.false_alarm)
            db.execute("UPDATE decisions SET p_value = ? WHERE arrival = ?", (p_value, arrival))
        self._draft = replace(self._draft, settled=settled, drift=drift, prompts=words)

    @staticmethod
    def _ranked(db: sqlite3.Connection, column: str, first: Iterable[float], seed: bytes) -> Ranks:
        tested = db.execute(f"SELECT {column} FROM decisions WHERE p_value IS NOT NULL")
        return Ranks([*first, *(value for (value,) in tested if value is not None)], seed)

    def _withheld(self, decision: Decision | None, alarms: tuple[str, ...]) -> Decision:
        return Decision(
            code=None,
            score=None if decision is None else decision.score,
            threshold=self._file.certificate.threshold,
            risk_bound=self._bound,
            reason=f"The guarantee has lapsed (alarm: {', '.join(alarms)}), so no code is served "
            "until the gate is calibrated again.",
            certificate_id=self._id,
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
