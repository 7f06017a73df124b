"""A request that gets no decision, in the shape of OpenAI's errors."""

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    """The message goes to the client, so it never quotes the upstream or names a path."""

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        param: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.status, self.code, self.param, self.headers = status, code, param, headers

    @property
    def body(self) -> dict[str, object]:
        usual = "server_error" if self.status >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status, usual)
        return {
            "error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}
        }


class NotCertified(ApiError):
    def __init__(self, what: str, advice: str, param: str) -> None:
        self.reason = f"The gate's certificate does not cover {what}."
        opt_in = "A server started with --pass-through sends such requests on, with no bound."
        super().__init__(400, "not_certified", f"{self.reason} {advice}. {opt_in}", param=param)


# OpenAI's clients retry a 409 and any 5xx, unless told that it would not help.
FINAL = {"x-should-retry": "false"}
