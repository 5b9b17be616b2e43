"""What the exception in a trial's result says about who broke."""

import builtins
import re
from enum import Enum, auto

from rules.quoting import clipped
from store.records import Crash, Stop


class Broken(Enum):
    SET_UP = auto()
    SANDBOX = auto()
    VERIFIER = auto()


def _named[T](names: dict[T, str]) -> dict[str, T]:
    return {name: meaning for meaning, listed in names.items() for name in listed.split()}


_STOPS = _named(
    {
        Stop.WALL_CLOCK: "AgentTimeoutError",
        Stop.CANCELLED: "CancelledError KeyboardInterrupt",
        Stop.COST: "BudgetExceededError CostLimitExceededError",
        Stop.ROUNDS: "MaxTurnsExceeded MaxIterationsError LimitsExceeded GraphRecursionError",
        Stop.CONTEXT_OVERFLOW: """
            ContextWindowExceededError ContextLengthExceededError ContextWindowOverflowException
        """,
        Stop.OUTPUT_LENGTH: "OutputTokenExceededError OutputLengthExceededError MaxTokensReachedException",
        Stop.MODEL_ERROR: """
            RateLimitError InternalServerError ServiceUnavailableError BadGatewayError Timeout
            BadRequestError UnprocessableEntityError UnsupportedParamsError UnsupportedModelParametersError
            AuthenticationError AgentAuthenticationError PermissionDeniedError NotFoundError
            ModelNotFoundError UnknownApiError NetworkConnectionError ContentPolicyViolationError
            AgentSafetyRefusalError OverloadedError MissingModelCredentialError ThrottlingException
        """,
    }
)
_BROKEN = _named(
    {
        Broken.SET_UP: """
            EnvironmentStartTimeoutError SandboxBuildFailedError AgentSetupTimeoutError HealthcheckError
            ImageBuildError ImageMirrorError ImageRegistryUnavailableError MissingExtraError DspyImportError
            ServiceOperationsUnsupportedError VercelScopeError ComposeLoadError UnsupportedDockerfileError
            CreateOutcomeUnknown ShortCredential
        """,
        Broken.SANDBOX: """
            MemoryLimitExceededError SSHAccessError GKEExecStreamClosedError GKEPodNotFoundError
            RuntimeRequestError TransferError InfrastructureTimeout SbxCommandError RequestThrottled
            EndpointCredentialExpired IncompleteDownload
        """,
        Broken.VERIFIER: """
            VerifierTimeoutError RewardFileNotFoundError RewardFileEmptyError VerifierOutputParseError
            AddTestsDirError DownloadVerifierDirError RegradeError
        """,
    }
)
_SANDBOX_NAME = re.compile(r"Sandbox|Daytona|Docker|Container|E2B|Modal|Runloop")
_SANDBOX_LOST = re.compile(
    r"(?i)\b(?:sandbox|container|pod)\b[^\n]{0,80}"
    r"(?:not found|not running|no longer|died|was (?:lost|killed|terminated|stopped|deleted)"
    r"|has (?:exited|already))"
    r"|no such container|cannot connect to the docker daemon|docker compose command failed"
)
_SET_UP_FAILED = re.compile(
    r"(?i)agent (?:setup|install\w*) failed|failed to (?:build|start|pull) |docker build"
)
_SET_UP_FRAME = re.compile(
    r", in _(?:setup|start)_(?:agent|environment)\w*\n|/trial\.py[^\n]*, in _prepare\n"
)
_VERIFIER_FRAME = re.compile(r", in _run_(?:\w+_)?(?:verifier|verification)\n")
_SAID_BY_SERVER = {
    Stop.CONTEXT_OVERFLOW: re.compile(
        r"(?i)prompt is too long|context[ _](?:length|window)[ _]exceeded|maximum context length"
        r"|exceeds? the (?:\w+ ){0,2}context|input is too long|input token count|context overflow"
        r"|ran out of room in the model's context"
    ),
    Stop.OUTPUT_LENGTH: re.compile(r"(?i)output token (?:maximum|limit)"),
    # Harbor records an agent's own budgets as a limit of the API.
    Stop.ROUNDS: re.compile(r"Reached max (?:session )?turns|error_max_turns|(?i:turn limit of \d+ reached)"),
    Stop.COST: re.compile(r"(?i)price limit exceeded|budget has been exceeded|error_max_budget_usd"),
}
# For an exception whose name says nothing, such as an agent's non-zero exit.
_SAID_IN_MESSAGE = {
    **_SAID_BY_SERVER,
    Stop.WALL_CLOCK: re.compile(r"^(?:Agent execution|Command) timed out after"),
    Stop.MODEL_ERROR: re.compile(
        r"API ?Error\b|RateLimitError|rate_limit_(?:error|exceeded)|insufficient_quota|RESOURCE_EXHAUSTED"
        r"|overloaded_error|\blitellm\.\w*(?:Error|Timeout)|\b(?:BadRequest|APIConnection|InternalServer)Error"
        r"|(?:Error code:|unexpected status|last status:) [45]\d\d|429 Too Many Requests|\"turn\.failed\""
        r"|stream disconnected before completion|Error when talking to|hit your usage limit"
        r"|[Cc]redit balance is too low"
    ),
}


def stop_of(crash: Crash) -> Stop | None:
    """The limit or the cancellation that the exception stands for, if any."""
    name = _own_name(crash)
    stop = _STOPS.get(name) or (Stop.MODEL_ERROR if name.startswith(("Api", "API")) else None)
    if stop is Stop.CANCELLED:
        return stop
    if name in _BROKEN or _lost_sandbox(crash) or _phase(crash):
        return None
    said = _said(crash)[-4000:]
    if stop is None:
        return next((stop for stop, words in _SAID_IN_MESSAGE.items() if words.search(said)), None)
    return model_error(said) if stop is Stop.MODEL_ERROR else stop


def model_error(message: str) -> Stop:
    """A server's refusal often names the limit behind it."""
    return next((stop for stop, said in _SAID_BY_SERVER.items() if said.search(message)), Stop.MODEL_ERROR)


def broken_by(crash: Crash, agent_replied: bool) -> Broken | None:
    """The part of the environment that the exception blames, if any."""
    name = _own_name(crash)
    if name in _BROKEN:
        return _BROKEN[name]
    if stop_of(crash):
        return None
    if phase := _phase(crash):
        return phase
    if not agent_replied and _SET_UP_FAILED.search(crash.message[:200]):
        return Broken.SET_UP
    if _lost_sandbox(crash):
        return Broken.SANDBOX if agent_replied else Broken.SET_UP
    return None


def quoted(crash: Crash) -> str:
    return clipped(f"{crash.type}: {crash.message}" if crash.message else crash.type)


def _lost_sandbox(crash: Crash) -> bool:
    name = _own_name(crash)
    if _SANDBOX_NAME.search(name) or _SANDBOX_LOST.search(_said(crash)[:200]):
        return True
    # Sandbox services name their errors as model servers do (`NotFoundError`), so the place decides.
    # Python's own errors pass through there too, for a command that is too long or too slow.
    frames = crash.traceback.rpartition("Traceback (most recent call last)")[2]
    return "/harbor/environments/" in frames and not hasattr(builtins, name) and "Timeout" not in name


def _phase(crash: Crash) -> Broken | None:
    """What is raised before or after the agent's run is no limit of that run, whatever it is called."""
    if _SET_UP_FRAME.search(crash.traceback):
        return Broken.SET_UP
    return Broken.VERIFIER if _VERIFIER_FRAME.search(crash.traceback) else None


def _said(crash: Crash) -> str:
    """Without the agent's failed command line, which holds the task's own words."""
    return crash.message.partition("\nstdout: ")[2] or crash.message


def _own_name(crash: Crash) -> str:
    return crash.type.rpartition(".")[2]
