"""What the exception in a trial's result says about who broke."""

import builtins
import re
from enum import Enum, auto

from rules.quoting import clipped
from store.records import Crash, Stop, stop_of_error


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
        Stop.ROUNDS: "LimitsExceeded GraphRecursionError MaxIterationsError",
        Stop.REFUSAL: "ContentPolicyViolationError AgentSafetyRefusalError",
        Stop.OUTPUT_LENGTH: "MaxTokensReachedException",
        Stop.MODEL_ERROR: """
            InternalServerError ServiceUnavailableError BadGatewayError Timeout
            BadRequestError UnprocessableEntityError UnsupportedParamsError UnsupportedModelParametersError
            AuthenticationError AgentAuthenticationError PermissionDeniedError NotFoundError
            ModelNotFoundError UnknownApiError NetworkConnectionError MissingModelCredentialError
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
_SERVER_NAME = re.compile(r"^(?:Api|API)|(?:RateLimit|Throttl|Overloaded|Quota|Provider|LLM)")
_TIMED_OUT = re.compile(r"(?:Agent execution|Command) timed out after")
_LINES_READ = 20
_NOTICE = 200
_NO_AGENT = re.compile(r"Command failed \(exit 12[67]\)")
# The marks of a model server's error: a client's exception, an HTTP status, or an error's code.
SERVER_ERROR = re.compile(
    r"API ?Error\b|\b(?:litellm|openai|anthropic)\.\w{0,40}(?:Error|Timeout)|RESOURCE_EXHAUSTED"
    r"|\"turn\.failed\""
    r"|\b(?:RateLimit|BadRequest|APIConnection|InternalServer|ServiceUnavailable)Error"
    r"|(?i:(?:error code|last status|status code)[:=]? ?(?:40[0-3]|429|5\d\d)\b|unexpected status 4\d\d"
    r"|429 too many"
    r"|(?:rate_limit|overloaded|invalid_request|authentication)_(?:error|exceeded)"
    r"|insufficient.(?:quota|credit|bal)"
    r"|stream disconnected|error when talking to|usage limit|credit balance)"
)


def stop_of(crash: Crash) -> Stop | None:
    """The limit or the cancellation that the exception stands for, if any."""
    name = _own_name(crash)
    stop = _STOPS.get(name) or (Stop.MODEL_ERROR if _SERVER_NAME.search(name) else None)
    if stop is Stop.CANCELLED:
        return stop
    if name in _BROKEN or _lost_sandbox(crash) or _phase(crash):
        return None
    said = _said(crash)[-4000:]
    if stop is Stop.MODEL_ERROR:
        # Harbor records an agent's own budgets as a limit of the API, so the words outrank the name.
        return stop_of_error(said)
    if stop is None and _TIMED_OUT.match(said):
        return Stop.WALL_CLOCK
    return stop or _limit_in(name) or _limit_in(said)


def _limit_in(words: str) -> Stop | None:
    """For an exception that may be anything, such as an agent's non-zero exit. Its last words count most."""
    for line in reversed(words.strip().splitlines()[-_LINES_READ:]):
        stop = stop_of_error(line)
        # A long line that speaks of no error is a piece of the agent's transcript.
        notice = len(line) < _NOTICE or "error" in line.lower()
        if SERVER_ERROR.search(line) or (notice and stop not in (Stop.MODEL_ERROR, Stop.REFUSAL)):
            return stop
    return None


def broken_by(crash: Crash, agent_replied: bool) -> Broken | None:
    """The part of the environment that the exception blames, if any."""
    name = _own_name(crash)
    if name in _BROKEN:
        return _BROKEN[name]
    if stop_of(crash):
        return None
    if phase := _phase(crash):
        return phase
    if not agent_replied and (_SET_UP_FAILED.search(crash.message[:200]) or _NO_AGENT.match(crash.message)):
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
