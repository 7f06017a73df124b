"""What the HTTP back ends share: retries, settings that a server refuses, and keeping keys out.

A 429 gets 8 attempts over about a minute, and `Retry-After` holds back every request. A 5xx, a
dropped connection or a malformed answer gets 5, and a time-out 3. A wait of over 2 minutes stops
the run.
"""

import email.utils
import math
import os
import re
import time
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit

import msgspec
import tenacity

from scg.errors import EnvironmentFault, InputError
from scg.models import bodies, cancellation
from scg.models.protocol import BadPrompt, Refused, Request, Response, Unavailable
from scg.replies.completions import error_of, error_text

FIRST_WAIT = 0.5  # seconds; doubles with each attempt
LONGEST_WAIT = 120.0
_ATTEMPTS = 5
_ATTEMPTS_RATE_LIMITED = 8  # enough to outlast a limit that is counted by the minute
_ATTEMPTS_SILENT = 3
# OpenAI and Gemini answer 429 for these too, but no short wait cures them.
_NO_QUOTA = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|PerDay"
)
_TOO_LARGE = re.compile(r"(?i)request too large")  # for a whole minute's tokens
# A 403 for this prompt, and not for the key.
_FLAGGED = re.compile(r"(?i)flagged|moderation|guardrail|content.policy|refusal|request blocked:")
# For the httpx client under each back end.
EVENT_HOOKS: dict[str, list[Callable[..., None]]] = {
    "request": [cancellation.hang_up_when_cancelled],
    "response": [bodies.limit_size, bodies.limit_depth],
}


class Failure(Exception):
    """One attempt failed. The text may quote the key, so it never leaves this module as it is."""

    def __init__(self, text: str, *, status: int | None = None, wait: float | None = None) -> None:
        super().__init__(text)
        self.status = status
        self.wait = wait


class NoConnection(Failure):
    pass


class TimedOut(Failure):
    pass


class Rejected(Failure):
    """The server answered, and will not take this prompt however often it is asked."""


class TooLarge(Rejected):
    """The request may take more tokens than the rate limit ever allows."""


class OutOfQuota(Failure):
    pass


class Malformed(Failure):
    """The server reported success, and sent something else than its API's answer."""


class Oversized(Failure):
    pass


def failure_of(status: int, body: object, headers: Mapping[str, str]) -> Failure:
    """What a server's error means. One that comes inside a 200 has its status as its code."""
    code, text = error_of(body).get("code"), error_text(body)
    status = code if status == 200 and isinstance(code, int) else status
    delay = re.search(r"retryDelay\W+(\d+(?:\.\d+)?)s", str(body))
    wait = float(delay[1]) if delay else retry_after(headers)
    if status == 402 and wait is not None:  # OpenRouter's limit on the cost of requests under way
        status = 429
    if status == 402 or _NO_QUOTA.search(text) or (wait or 0) > LONGEST_WAIT:
        return OutOfQuota(text, status=status, wait=wait)
    if status in (413, 429) and _TOO_LARGE.search(text):
        return TooLarge(text, status=status)
    if status == 403 and _FLAGGED.search(text):
        return Rejected(text, status=status)
    return Failure(text, status=None if status == 200 else status, wait=wait)


class RemoteModel:
    """A model behind `send`, which makes one attempt and raises Failure or OverLimit.

    `doubt` says what looks wrong with the URL. It is shown only if the server finds no API there.
    """

    def __init__(
        self,
        spec: str,
        url: str,
        send: Callable[[Request], Response],
        *,
        variable: str,
        key: str,
        doubt: str = "",
    ) -> None:
        self.identity = f"{spec} {url.rstrip('/')}"
        parts = urlsplit(url)
        self._label = f"{spec} at {parts.netloc.rpartition('@')[2]}"
        self._send = send
        self._variable, self._doubt = variable, doubt
        self._secrets = [secret for secret in (key, parts.password, parts.query) if secret]
        self._left_out: dict[str, object] = {}
        self._reached = False
        self._not_before = 0.0  # a rate limit holds for every thread, not only the one told

    def complete(self, request: Request) -> Response:
        request = msgspec.structs.replace(request, **self._left_out)
        left_out: dict[str, object] = {}
        while True:
            try:
                response = self._retry(msgspec.structs.replace(request, **left_out))
            except Failure as failure:
                change = _way_round(failure, msgspec.structs.replace(request, **left_out))
                if not change:
                    raise self._fault(failure, request) from None
                left_out |= change
            else:
                # Remembered only now: the server may have objected to something else.
                self._left_out = self._left_out | left_out
                return response

    def _retry(self, request: Request) -> Response:
        def is_last(state: tenacity.RetryCallState) -> bool:
            failure = state.outcome and state.outcome.exception()
            assert isinstance(failure, Failure)
            self._reached |= not isinstance(failure, NoConnection)
            if state.attempt_number >= self._attempts(failure):
                return True
            self._not_before = max(self._not_before, time.monotonic() + (failure.wait or 0))
            return False

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(Failure),
            stop=is_last,
            wait=tenacity.wait_exponential(FIRST_WAIT) + tenacity.wait_random(0, FIRST_WAIT),
            sleep=cancellation.sleep,
            reraise=True,
        )
        return retrying(self._attempt, request)

    def _attempt(self, request: Request) -> Response:
        while (pause := self._not_before - time.monotonic()) > 0:
            cancellation.sleep(pause)
        try:
            response = self._send(request)
        except bodies.OverLimit as error:
            raise Oversized(f"its answer {error}") from None
        if not response.replies:
            raise Failure("its answer held no reply")
        self._reached = True
        return response

    def _attempts(self, failure: Failure) -> int:
        if isinstance(failure, OutOfQuota | Rejected | Oversized):
            return 1
        if failure.status == 429:
            return _ATTEMPTS_RATE_LIMITED
        if isinstance(failure, TimedOut) or not self._reached:
            return _ATTEMPTS_SILENT
        if failure.status is None or failure.status in (408, 409) or failure.status >= 500:
            return _ATTEMPTS
        return 1

    def _fault(self, failure: Failure, request: Request) -> EnvironmentFault:
        text = str(failure)
        for secret in self._secrets:
            # A stand-in such as "x" is hidden only as a word, or it would garble the message.
            edge = r"(?<!\w){}(?!\w)" if len(secret) < 8 else "{}"
            text = re.sub(edge.format(re.escape(secret)), "[hidden]", text)
        if page := re.search(r"(?i)<(!doctype html|html)", text[:100]):
            title = re.search(r"(?i)<title>([^<]+)", text)
            text = text[: page.start()] + (title[1] if title else "a web page")
        text = " ".join(text.split())[:300].rstrip(".")
        did = f"answered {failure.status}" if failure.status else "failed"
        said = f"{self._label} {did}: {text}."
        if isinstance(failure, OutOfQuota):
            wait = f" It asks for a wait of {failure.wait:.0f} s." if failure.wait else ""
            return Unavailable(f"{said}{wait} Run again when there is quota or credit.")
        if isinstance(failure, TooLarge):
            return BadPrompt(f"{said} Lower --max-tokens, or have the rate limit raised.")
        if isinstance(failure, Rejected):
            return BadPrompt(said)
        if failure.status == 401 or (
            failure.status in (400, 403) and re.search("(?i)api.key", text)
        ):
            # Not quoted, because servers echo part of the key.
            return Unavailable(f"{self._label} did not accept the key. Check {self._variable}.")
        if failure.status in (400, 422):
            if request.top_p is not None and re.search(r"(?i)top_?p\b", text):
                return Refused("top_p", said)
            if request.temperature is not None and "temperature" in text.lower():
                return Refused("temperature", said)
        if failure.status in (404, 405) and self._doubt and "model" not in text.lower():
            return Unavailable(
                f"{self._label} has no API at that URL ({failure.status}). {self._doubt}"
            )
        if failure.status in (403, 404, 405):
            return Unavailable(
                f"{said} Check the model's name and --base-url. {self._doubt}".rstrip()
            )
        if isinstance(failure, Oversized):
            return EnvironmentFault(
                f"{self._label} failed: {text}. Check --base-url, or lower --max-tokens."
            )
        if isinstance(failure, Malformed):
            return EnvironmentFault(f"{self._label} failed: {text}. {self._doubt}".rstrip())
        if isinstance(failure, NoConnection):
            kind: type[EnvironmentFault] = EnvironmentFault if self._reached else Unavailable
            return kind(f"Cannot reach {self._label}. Check --base-url, and that the server is up.")
        if isinstance(failure, TimedOut):
            return EnvironmentFault(
                f"{self._label} gave no answer in time, {_ATTEMPTS_SILENT} times. "
                "Raise --timeout, or lower --concurrency."
            )
        return BadPrompt(said) if failure.status in (400, 413, 422) else EnvironmentFault(said)


def _way_round(failure: Failure, request: Request) -> dict[str, object]:
    """A plainer request that draws replies from the same distribution, if one may help."""
    if isinstance(failure, Oversized | TooLarge):
        return {"n": 1} if request.n > 1 else {}
    if failure.status not in (400, 403, 422) or isinstance(failure, Rejected | OutOfQuota):
        return {}
    text = str(failure).lower()
    if request.logprobs and re.search(r"log.?prob", text):
        return {"logprobs": False}
    if request.seed is not None and re.search(r"\bseed\b", text):
        return {"seed": None}
    # Servers word a refusal of `n` in too many ways to match.
    if request.n > 1 and not re.search(r"temperature|top_?p\b|api.key", text):
        return {"n": 1}
    return {}


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a response asks us to wait."""
    value = headers.get("retry-after", "")
    for text, unit in ((headers.get("retry-after-ms", ""), 0.001), (value, 1.0)):
        try:
            seconds = float(text) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return max(seconds, 0.0)
    date = email.utils.parsedate_tz(value)
    return max(email.utils.mktime_tz(date) - time.time(), 0.0) if date else None


def read_key(*variables: str) -> str:
    """The first of these variables that is set, or an empty string."""
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            # The HTTP library would quote such a header in its error.
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds a character that no key has. Set it again.")
            return key
    return ""


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise InputError("The base URL must look like http://localhost:8080/v1.")
    return url
