"""One real request before a batch, so that a wrong set-up costs one reply and no trial."""

import json
from collections.abc import Callable
from dataclasses import replace

from rules.signals.ending.replies import stranded_call
from runner.agent.connect import open_client
from runner.agent.endpoint import Endpoint
from runner.agent.model import ContextOverflowError, Message, ModelError, Reply, ToolSpec
from store.text import one_line

WITH_TOOLS = "This is a test of the connection. Call the bash tool with the command: echo ready"
WITHOUT_TOOLS = "This is a test of the connection. Reply with the word: ready"
WAIT_S = 300
_RETRIES = 4
_TRIES = 3
"""A weak model can spoil a call by itself. A wrong parser spoils every one."""
_OPTIONAL = ("temperature", "top_p", "seed")


async def preflight(endpoint: Endpoint, tools: list[ToolSpec], note: Callable[[str], None]) -> Endpoint:
    """The endpoint, less the values that the model does not take. Raises a ModelError where trials would."""
    question = [Message("user", WITH_TOOLS if tools else WITHOUT_TOOLS)]
    async with open_client(replace(endpoint, retries=min(endpoint.retries, _RETRIES))) as model:
        for _ in range(_TRIES):
            try:
                reply = await model.reply(question, tools, WAIT_S)
            except ContextOverflowError as error:
                raise ModelError(f"the window is too small for one sentence and the tools: {error}") from None
            except TimeoutError:
                note(f"{endpoint.model} gave no reply to a test request in {WAIT_S} s. The batch goes on.")
                return endpoint
            if not (fault := _parser_fault(reply) if tools else None):
                break
        else:
            raise ModelError(
                f"{endpoint.place} {fault}. Its tool parser does not fit the model: "
                "start vLLM with another --tool-call-parser, or llama-server with --jinja."
            )
    if tools and not reply.calls:
        note(f"{endpoint.model} called no tool when a test request asked it to. It may not support tools.")
    if unsent := _unsent(endpoint, reply):
        note(f"{endpoint.model} does not take {' or '.join(unsent)} as given, so that is not sent.")
    return replace(endpoint, unsent=unsent)


def _parser_fault(reply: Reply) -> str | None:
    if reply.encoded_twice:
        return "encodes the arguments of tool calls twice"
    if reply.calls or reply.cut_off(None):
        return None
    markup = stranded_call(reply.message.strip() or reply.reasoning)
    return markup and f"passes tool calls on as text ({one_line(markup, 80)})"


def _unsent(endpoint: Endpoint, reply: Reply) -> list[str]:
    if not (reply.receipt and reply.receipt.sent):
        return []
    # Providers nest these, and some write topP.
    sent = json.dumps(reply.receipt.sent).lower().replace("_", "")
    fields = endpoint.request_fields()
    return [name for name in _OPTIONAL if name in fields and f'"{name.replace("_", "")}":' not in sent]
