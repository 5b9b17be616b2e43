"""How a trial ended, read from its result.json: the only record that a resume trusts."""

import json
from dataclasses import dataclass
from pathlib import Path

from store.readers.result import apply_result
from store.records import Job, Outcome, Trial

_NO_ACCESS = frozenset({
    "AccessError", "AgentAuthenticationError", "ModelNotFoundError", "AuthenticationError",
    "PermissionDeniedError",
})  # fmt: skip
_SERVER_ERRORS = _NO_ACCESS | frozenset({
    "ServerDownError", "ApiError", "ApiRateLimitError", "ApiInternalServerError", "ApiOverloadedError",
    "ApiConnectionClosedError", "ApiConnectionError", "ApiResponseStalledError", "ApiUsageLimitError",
    "UnknownApiError", "NetworkConnectionError", "ModelError", "BadRequestError",
    "RateLimitError", "InternalServerError", "ServiceUnavailableError", "BadGatewayError",
    "APIConnectionError", "APIError", "Timeout", "NotFoundError", "UnprocessableEntityError",
    "UnsupportedParamsError", "APIResponseValidationError",
})  # fmt: skip
_FILTERED = ("ContentFilterError", "ContentPolicyViolationError")


@dataclass(frozen=True, slots=True)
class TrialResult:
    reward: float | None
    error: str | None = None
    """The name of the exception's type."""
    cause: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    def outcome(self, pass_mark: float = 1.0) -> Outcome:
        if self.reward is None:
            return Outcome.ERRORED if self.error else Outcome.UNKNOWN
        return Outcome.PASSED if self.reward >= pass_mark else Outcome.FAILED

    @property
    def server_failed(self) -> bool:
        return self.error in _SERVER_ERRORS

    @property
    def no_access(self) -> bool:
        """The server would refuse every other trial too."""
        return self.error in _NO_ACCESS

    @property
    def stands(self) -> bool:
        """False where it was interrupted, or its server or sandbox failed: a resume runs it again."""
        if self.reward is not None or self.error is None or self.error in _FILTERED:
            return True
        from harbor.models.trial.error_policy import policy_for

        return not (
            self.server_failed or self.error == "CancelledError" or policy_for(self.error).should_retry
        )


def read_ending(folder: Path) -> TrialResult | None:
    """None where the trial never finished. A kill can leave half of the file."""
    try:
        result = json.loads((folder / "result.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(result, dict):
        return None
    apply_result(result, trial := Trial("", "", Job("", "")))
    error, cause = (trial.crash.type, trial.crash.message[:2000]) if trial.crash else (None, "")
    return TrialResult(
        trial.reward, error, cause, trial.input_tokens or 0, trial.output_tokens or 0, trial.cost_usd
    )
