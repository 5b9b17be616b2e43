"""What an episode needs from whoever plays it."""

from collections.abc import Sequence
from typing import Protocol

from runner.agent.model import Reply
from store.records import Call, Step

TOOL = "act"


class Player(Protocol):
    """Plays one episode, and may be handed one that is under way."""

    @property
    def prompt(self) -> str | None: ...

    async def reply(self, steps: Sequence[Step]) -> Reply:
        """The next turn, with at most one call."""

    def objection(self, reply: Reply) -> str | None:
        """What to answer to a reply without an action. None where such a reply ends the episode."""


def act(command: str) -> Call:
    return Call(TOOL, {"action": command})


def command_of(call: Call) -> str:
    return str(call.arguments["action"])
