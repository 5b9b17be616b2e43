"""What an agent needs from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from store.records import Call, Stop, UserError

UNPARSED = "unparsed_arguments"
"""The only key of a call whose arguments were no JSON object. It holds their text."""
WINDOW_FULL = "model_context_window_exceeded"
"""The finish reason of a reply that ran into the end of the context window."""
REFUSED = "refusal"
"""The finish reason of a reply in which the model itself declines the task."""


@dataclass(slots=True)
class Receipt:
    """What one request was and cost, and what its server wants to see again. A step's notes keep it."""

    model: str = ""
    sent: dict[str, Any] = field(default_factory=dict)
    """The request as it went out, less the conversation and the tools."""
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cost_usd: float | None = None
    echo: dict[str, Any] = field(default_factory=dict)
    """Fields of the reply that go back with it, such as signed reasoning."""
    call_echoes: list[dict[str, Any]] = field(default_factory=list)
    """The same for each call: its id and its thought signature."""
    reasoning_field: str | None = None
    """The name under which the server gave the reasoning, and takes it back."""


@dataclass(slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    calls: Sequence[Call] = ()
    """An assistant's calls, each with the output that the model is shown."""
    reasoning: str = ""
    receipt: Receipt | None = None


@dataclass(frozen=True, slots=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema."""


@dataclass(slots=True)
class Reply:
    message: str = ""
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    finish_reason: str = "stop"
    input_tokens: int | None = None
    output_tokens: int | None = None
    receipt: Receipt | None = None
    """None where no model was asked."""
    encoded_twice: bool = False
    """A call's arguments came as JSON inside a JSON string, which a wrong tool parser does."""

    def cut_off(self, context_window: int | None) -> Stop | None:
        """The limit that ended the reply early, if one did."""
        if self.finish_reason == WINDOW_FULL:
            return Stop.CONTEXT_OVERFLOW
        if self.finish_reason == REFUSED:
            return Stop.REFUSAL
        if self.finish_reason not in ("length", "repetition"):
            return None
        # Servers clamp max_tokens to the room that is left, so "length" can mean a full context.
        used = (self.input_tokens or 0) + (self.output_tokens or 0)
        return Stop.CONTEXT_OVERFLOW if context_window and used >= context_window - 1 else Stop.OUTPUT_LENGTH


class ModelError(UserError):
    """No reply came. That is never the agent's failure, so it must never become a score."""

    stop = Stop.MODEL_ERROR


class ServerDownError(ModelError):
    """The server stayed unreachable or failing. Other runs may fail too."""


class AccessError(ServerDownError):
    """A bad key, an unknown model or no credit. Every other request would be refused too."""


class ContentFilterError(ModelError):
    """The provider's filter blocked this conversation. Asking until it lets one pass would skew the rate."""

    stop = Stop.REFUSAL


class SpendingLimitError(ModelError):
    """The job may spend no more."""

    stop = Stop.COST


class ContextOverflowError(Exception):
    """The prompt does not fit. Unlike a ModelError, this is a limit that the run itself reached."""


class Model(Protocol):
    @property
    def context_window(self) -> int | None: ...

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), seconds: float | None = None
    ) -> Reply:
        """Raises TimeoutError where a healthy server takes more than `seconds`."""
