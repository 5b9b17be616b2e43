"""Replies read from a file, so that real commands and a real verifier run without a model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from runner.agent.model import ContextOverflowError, Message, Reply, ToolSpec
from store.records import Call, UserError

CHARACTERS_A_TOKEN = 4


class ScriptedCall(BaseModel, extra="forbid"):
    tool: str
    arguments: dict[str, Any] = {}


class ScriptedReply(BaseModel, extra="forbid"):
    message: str = ""
    reasoning: str = ""
    calls: list[ScriptedCall] = []
    finish_reason: str = "stop"


class ScriptFile(BaseModel, extra="forbid"):
    context_window: int | None = None
    replies: list[ScriptedReply]


def load_script(path: Path) -> ScriptFile:
    try:
        return ScriptFile.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path} is no script: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (OSError, ValueError) as error:
        raise UserError(f"{path} is no script: {error}") from None


@dataclass(slots=True)
class ScriptedModel:
    """Gives the reply that is next after those in the conversation, so it can go on from any prefix."""

    script: ScriptFile

    @property
    def context_window(self) -> int | None:
        return self.script.context_window

    async def reply(
        self, messages: Sequence[Message], tools: Sequence[ToolSpec] = (), seconds: float | None = None
    ) -> Reply:
        if seconds == 0:
            raise TimeoutError
        turn = sum(message.role == "assistant" for message in messages)
        planned = self.script.replies[turn] if turn < len(self.script.replies) else ScriptedReply()
        calls = [Call(call.tool, dict(call.arguments)) for call in planned.calls]
        prompt = sum(map(_tokens, messages))
        if self.context_window and prompt > self.context_window:
            raise ContextOverflowError(
                f"about {prompt} tokens do not fit the script's window of {self.context_window}"
            )
        said = _tokens(Message("assistant", planned.message, calls, planned.reasoning))
        return Reply(planned.message, planned.reasoning, calls, planned.finish_reason, prompt, said)


def _tokens(message: Message) -> int:
    """An estimate, since a script has no tokeniser."""
    calls = sum(len(str(call.arguments)) + len(call.output or "") for call in message.calls)
    return (len(message.content) + len(message.reasoning) + calls) // CHARACTERS_A_TOKEN
