"""gate.json: a certificate, and everything that it holds only together with."""

import hashlib
import logging
import math
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict, replace

from scg.errors import InputError, require_format
from scg.files.reading import read_json
from scg.gate.familiarity import Profile
from scg.models import default_setup
from scg.records import Kind, ModelSetup, Strategy
from scg.scores.recipe import Recipe
from scg.stats import Certificate, Correctness
from scg.strategies.settings import describe, setting

Record = TypeVar("Record", bound=msgspec.Struct)

FORMAT = 1
SETUP_FORMAT = 1
_ORIGINAL = "Give the gate.json that `scg run` wrote."
_SETUP_KEYS = (
    "It must be a JSON object with the keys model, template, temperature, top_p, max_tokens, n."
)
_log = logging.getLogger("scg.gate")


class Scope(msgspec.Struct, frozen=True, kw_only=True):
    """The bound covers prompts like the problems that were used, and not like those skipped."""

    source: str
    problems: int
    skipped: int
    skipped_share: float
    not_fuzzed: int | UnsetType = UNSET  # problems whose tests were drawn from the given ones


class GateFile(msgspec.Struct, frozen=True, kw_only=True):
    """All but the certificate is None for one made from the user's own table of scores."""

    format: int = FORMAT
    certificate: Certificate
    score: Recipe | None = None
    setup: ModelSetup | None = None  # None too if the samples named no model
    extraction: int | None = None
    time_limit: float | None = None
    memory_limit: int | None = None
    right: Correctness | None = None
    scope: Scope | None = None
    # A field that is unset is not written, so stored gates keep their ids.
    language: str | UnsetType = UNSET  # unset: Python
    scripts: bool | UnsetType = UNSET  # a prompt without starter code asks for a whole program
    scores: tuple[float, ...] | UnsetType = UNSET  # of the calibration problems, sorted
    # The choice that the gate makes among the replies. How they are made is `setup.strategy`.
    strategy: Strategy | UnsetType = UNSET
    kinds: tuple[Kind, ...] | UnsetType = UNSET  # of the calibration problems; unset: ("function",)
    python: str | UnsetType = UNSET  # the release that ran the Python samples, as "3.11"
    prompts: Profile | UnsetType = UNSET  # of the calibration problems
    always_examples: bool | UnsetType = UNSET  # each of their prompts showed some

    @property
    def replies(self) -> int:
        """How many of a prompt's replies the choice and the score look at."""
        return replies_needed(self.score, self.strategy)

    @property
    def runs_code(self) -> bool:
        searches = self.setup and self.setup.strategy
        return bool(searches or self.strategy or (self.score and self.score.runs_code))

    @property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self)).hexdigest()[:16]


def replies_needed(score: Recipe | None, strategy: Strategy | UnsetType) -> int:
    chosen_among = int(setting(strategy, "samples")) if strategy else 1
    return max(score.samples if score else 1, chosen_among)


def read_gate(path: Path) -> GateFile:
    path = path / "gate.json" if path.is_dir() else path
    file, fields = _read(path, GateFile, FORMAT, "a gate", _ORIGINAL)
    if flaw := _contradiction(file):
        raise InputError(f"{path} is damaged or was edited: {flaw}. {_ORIGINAL}")
    # jq and JavaScript write 1.0 as 1. A strategy's settings have no type to put that right, so the
    # gate would get another id, and with it a new log without the old one's alarms.
    if isinstance(fields.get("time_limit"), int) and file.setup and (made := file.setup.strategy):
        settings = tuple((k, float(v) if k == "time_limit" else v) for k, v in made.settings)
        file = replace(file, setup=replace(file.setup, strategy=replace(made, settings=settings)))
    return file


def read_setup(path: Path) -> ModelSetup:
    settings = asdict(_read(path, ModelSetup, SETUP_FORMAT, "a set-up", _SETUP_KEYS)[0])
    strategy = settings.pop("strategy")
    try:
        return replace(default_setup(settings.pop("model"), **settings), strategy=strategy)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(
    path: Path, kind: type[Record], newest: int, noun: str, advice: str
) -> tuple[Record, dict[str, Any]]:
    try:
        written = read_json(path)
    except InputError as error:
        raise InputError(f"{error} {advice}") from None
    try:
        written = msgspec.convert(written, dict[str, Any])
        fields = {key.strip().lower(): value for key, value in written.items()}
        # Before the other fields, which a newer format may have changed.
        version = fields["format"] = _format(fields.get("format", 1))
        require_format(path, version, newest)
        # Not strict, because scripts write 180.0 or "180" for 180.
        record = msgspec.convert(fields, kind, strict=False)
        msgspec.json.encode(record)  # half of a surrogate pair is read, and cannot be written
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as {noun}: {error}. {advice}") from None
    if unknown := sorted(fields.keys() - {"format", *kind.__struct_fields__}):
        _log.warning(
            "%s has keys that scg does not know: %s. They are ignored. If one changes the "
            "model's replies, the bound does not cover the replies that the gate asks for.",
            *(path, ", ".join(f"{key!r:.30}" for key in unknown[:12])),
        )
    return record, fields


def _format(value: object) -> int:
    try:
        return msgspec.convert(value, int, strict=False)
    except msgspec.ValidationError:
        raise msgspec.ValidationError(
            f"its `format` is {value!r:.30}, not a whole number"
        ) from None


def _contradiction(file: GateFile) -> str | None:
    """What no calibration gives. A bound must not be quoted for a threshold that it is not for."""
    certificate = file.certificate
    if not certificate.certified:
        return None
    threshold, bound = certificate.threshold, certificate.risk_bound
    if threshold is None or bound is None:
        return "it is certified, and lacks its threshold or its risk_bound"
    numbers = (threshold, certificate.confidence, file.time_limit or 1, *(file.scores or ()))
    if not all(map(math.isfinite, numbers)):
        return "it holds NaN or Infinity"
    if not 0 < bound <= certificate.max_risk < 1:
        return f"its risk_bound, {bound:g}, does not fit its max_risk, {certificate.max_risk:g}"
    if certificate.answers_all and certificate.answered != certificate.problems:
        return "it has answers_all, and was not certified for all its problems"
    if file.scores and len(file.scores) == certificate.problems:
        reached = sum(score >= threshold for score in file.scores)
        if reached != certificate.answered:
            return (
                f"{reached:,} of its scores reach the threshold, and it was certified with "
                f"{certificate.answered:,}"
            )
    return None


def difference(ours: ModelSetup, theirs: ModelSetup) -> str:
    """Each setting that differs, as "temperature is 1.0, not 0.5"; empty if none does."""
    a, b = asdict(ours), asdict(theirs)
    differing = (name for name in a if a[name] != b[name])
    return "; ".join(f"{name} is {_shown(b[name])}, not {_shown(a[name])}" for name in differing)


def _shown(value: object) -> str:
    if isinstance(value, Strategy):
        return describe(value)
    return "none" if value is UNSET else repr(value)
