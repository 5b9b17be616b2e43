"""Claude Code, as Harbor exports it: made-up messages, and results with copies of themselves appended."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered
from store.readers.values import at, parsed, text
from store.records import Call, Source, Status, Step

_REDACTED = '{"type": "redacted_thinking"'
_FAILED = "[error] tool reported failure"
_APPENDED = re.compile(
    r"\n\n\[(?:stdout\]\n|stderr\]\n|exit_code\] -?\d|interrupted\] True|is_image\] True|metadata\] \{)"
)
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (-?\d{1,9})(?:\n|$)")
_SILENT = (
    "(Bash completed with no output)",
    "(no content)",
    "<system>Tool ran without output or errors</system>",
)


def normalize(steps: list[Step]) -> None:
    reasoning = ""
    for step in steps:
        if _REDACTED in step.message and step.source is Source.AGENT:
            kept = (part for part in step.message.split("\n\n") if not part.startswith(_REDACTED))
            step.message = "\n\n".join(kept)
        if step.message == "(no content)":
            step.message = ""
        if len(step.calls) == 1 and _is_filler(step.message, step.calls[0].tool):
            step.message = ""
            # These exports also repeat a reply's reasoning on each of its calls.
            if step.reasoning == reasoning:
                step.reasoning = ""
        reasoning = step.reasoning or reasoning
    for call, output in answered(steps):
        _read_result(call, output)


def _is_filler(message: str, tool: str) -> bool:
    return message.startswith(f"Executed {tool}") and len(message.split(maxsplit=3)) <= 3


def _read_result(call: Call, output: str) -> None:
    if output.endswith(_FAILED) or output.startswith("<tool_use_error>"):
        settle(call, failed=True)
        output = output.removesuffix(_FAILED).removesuffix("\n\n")
    if output.startswith("[metadata] {"):
        output = "\n\n" + output
    # Only Claude Code names its tools with a capital, and others' output may hold such lines.
    if (call.tool[:1].isupper() or call.tool.startswith("mcp__") or "\n\n[metadata] {" in output) and (
        appended := _APPENDED.search(output)
    ):
        settle(call, failed="[interrupted] True" in output[appended.start() :])
        output = output[: appended.start()]
    # A command may print this line itself, and is then not flagged as an error.
    printed = call.status is Status.OK or (
        call.status is Status.UNKNOWN and "Exit code" in (call.command or "")
    )
    if call.command is not None and not printed and (match := _EXIT_CODE.match(output)):
        settle(call, code=int(match[1]))
        output = output[match.end() :]
    elif output in _SILENT:
        settle(call, failed=False)
        output = ""
    elif output.startswith('{"type": "'):
        output = "\n\n".join(map(_block, output.split("\n\n")))
    call.output = output


def _block(written: str) -> str:
    """A part of a result, which the export turned into JSON text."""
    if written.startswith('{"type": "image"'):
        return "[image]"
    words = at(parsed(written), "text") if written.startswith('{"type": "text"') else None
    return text(words) if isinstance(words, str) else written
