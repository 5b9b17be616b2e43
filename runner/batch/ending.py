"""How a trial ended, read from its result.json: the only record that a resume trusts."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from store.readers.result import reward_of
from store.records import Outcome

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
class Ending:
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


class _Exception(BaseModel):
    exception_type: str
    exception_message: str = ""


class _Verdict(BaseModel):
    rewards: dict[str, float | None] | None = None


class _Tokens(BaseModel):
    n_input_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _Stage(BaseModel):
    exception_info: _Exception | None = None
    agent_result: _Tokens | None = None


class _Result(_Stage):
    verifier_result: _Verdict | None = None
    step_results: list[_Stage] | None = None
    reward_valid: bool = True


def read_ending(folder: Path) -> Ending | None:
    """None where the trial never finished. A kill can leave half of the file."""
    try:
        result = _Result.model_validate_json((folder / "result.json").read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    stages = [result, *(result.step_results or ())]
    crash = next((stage.exception_info for stage in stages if stage.exception_info), None)
    tokens = [stage.agent_result for stage in stages if stage.agent_result]
    costs = [used.cost_usd for used in tokens if used.cost_usd is not None]
    rewards = (result.verifier_result and result.reward_valid and result.verifier_result.rewards) or {}
    return Ending(
        reward_of(rewards),
        crash.exception_type if crash else None,
        crash.exception_message[:2000] if crash else "",
        sum(used.n_input_tokens or 0 for used in tokens),
        sum(used.n_output_tokens or 0 for used in tokens),
        sum(costs) if costs else None,
    )
