"""What an agent needs from a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from store.records import Call, Stop, UserError

UNPARSED = "unparsed_arguments"
"""The only key of a call whose arguments were no JSON object. It holds their text."""


@dataclass(slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str
    calls: Sequence[Call] = ()
    """An assistant's calls, each with the output that the model is shown."""
    reasoning: str = ""


@dataclass(frozen=True, slots=True)
class Tool:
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

    def cut_off(self, context_window: int | None) -> Stop | None:
        """The limit that ended the reply early, if one did."""
        if self.finish_reason not in ("length", "repetition"):
            return None
        # Servers clamp max_tokens to the room that is left, so "length" can mean a full context.
        used = (self.input_tokens or 0) + (self.output_tokens or 0)
        return Stop.CONTEXT_OVERFLOW if context_window and used >= context_window - 1 else Stop.OUTPUT_LENGTH


class ModelError(UserError):
    """No reply came. That is never the agent's failure, so it must never become a score."""


class ServerDownError(ModelError):
    """The server stayed unreachable or failing, or refuses the key or the model. Other runs will fail too."""


class ContextOverflowError(Exception):
    """The prompt does not fit. Unlike a ModelError, this is a limit that the run itself reached."""


class Model(Protocol):
    @property
    def context_window(self) -> int | None: ...

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[Tool] = (), seconds: float | None = None
    ) -> Reply:
        """Raises TimeoutError where a healthy server takes more than `seconds`."""
