"""The ReAct agent: a thought and one command a turn, in plain text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runner.agent.conversation import receipt_of
from runner.agent.model import Message, Model, Reply
from runner.suites.alfworld.players import act
from store.records import Source, Step

_ACTION = re.compile(r"(?<!\w)action[*_]*:[*_ \t]*\n?([^\n]*\w[^\n]*)", re.IGNORECASE)
_REMINDER = 'No command was found. End your reply with one line that starts with "Action:".'
_PROMPT = """\
You do a household task in a text game. Each turn, write one short thought and exactly one command:

Thought: <what you know and what to do next>
Action: <command>

Commands (name everything with its number, as in "shelf 2"):
go to PLACE
open PLACE
close PLACE
take OBJECT from PLACE
{put}
clean OBJECT with SINKBASIN
heat OBJECT with MICROWAVE
cool OBJECT with FRIDGE
use LAMP
examine PLACE
look
inventory

You must go to a place before you act on it, and you can carry one object at a time. To look at an \
object under a lamp, carry it to the lamp and use the lamp. "Nothing happens." means that the command \
was not possible. The game ends by itself when the task is done.

An example from another room, whose task was: put a clean cup in shelf.
Thought: A cup is likely to be on a table.
Action: go to diningtable 1
Observation: You arrive at diningtable 1. On the diningtable 1, you see a cup 1, and a fork 2.
Thought: Here is a cup.
Action: take cup 1 from diningtable 1
Observation: You pick up the cup 1 from the diningtable 1.
Thought: It must be cleaned at a sinkbasin.
Action: go to sinkbasin 1
Observation: You arrive at sinkbasin 1. On the sinkbasin 1, you see nothing.
Thought: I can clean it here.
Action: clean cup 1 with sinkbasin 1
Observation: You clean the cup 1 using the sinkbasin 1.
Thought: Now it goes on a shelf.
Action: go to shelf 1
Observation: You arrive at shelf 1. On the shelf 1, you see nothing.
Thought: This is the place for it.
Action: {example}"""


@dataclass(slots=True)
class ReactPlayer:
    model: Model
    put_command: str

    @property
    def prompt(self) -> str:
        put = self.put_command.format
        return _PROMPT.format(put=put(o="OBJECT", r="PLACE"), example=put(o="cup 1", r="shelf 1"))

    async def reply(self, steps: Sequence[Step]) -> Reply:
        reply = await self.model.reply(conversation(steps))
        match = _ACTION.search(reply.message)
        # A command on the last line of a reply that was cut off may be only the start of one.
        if not match or (reply.cut_off(None) and match.end() == len(reply.message)):
            return replace(reply, calls=[])
        return replace(reply, calls=[act(" ".join(match[1].lower().split()).strip("`*_\"'.> "))])

    def objection(self, reply: Reply) -> str:
        return _REMINDER


def conversation(steps: Sequence[Step]) -> list[Message]:
    messages: list[Message] = []

    def tell(text: str) -> None:
        # Some chat templates refuse two user messages in a row.
        if messages and messages[-1].role == "user":
            messages[-1].content += f"\n\n{text}"
        else:
            messages.append(Message("user", text))

    for step in steps:
        if step.source is Source.SYSTEM:
            messages.append(Message("system", step.message))
        elif step.source is Source.USER:
            tell(step.message)
        else:
            # What follows the command is the model's guess at the observation, and would pass for one.
            match = _ACTION.search(step.message)
            said = step.message[: match.end()] if match else step.message
            messages.append(Message("assistant", said, receipt=receipt_of(step)))
            tell(f"Observation: {step.calls[0].output}" if step.calls else step.feedback)
    return messages
