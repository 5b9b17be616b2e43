"""With no code and no flag, a tool's own first words can still say how the call went."""

import re

from store.readers.calls import settle
from store.readers.dialects.shapes import answered
from store.records import Status, Step, refusal_of

MAX_ERROR_LENGTH = 2000
"""A longer text that starts like an error is more likely a log that was read."""

# The harness's words, which may also answer a shell command.
_NOT_RUN = re.compile(
    r"Command was automatically cancelled|Command timed out|(?:exec_command|write_stdin) failed"
    r"|failed to parse function arguments|unsupported call: |params must have|<system>ERROR: |<tool_error>"
    r"|The arguments provided to the tool are invalid|Error: (?:No such|Unknown) tool|patch rejected: "
)
_FAILED = re.compile(
    r"Error\b|ERROR:\n|ERROR: (?:Invalid|No replacement|The path)|Failed to |Could not (?:find|read)"
    r"|File not found|unable to locate image|(?:The p|P)ath (?:\S+ )?does not exist"
    r"|File does not exist|No replacement was performed|apply_patch verification failed"
    r"|Your proposed edit has introduced|Your edit was not applied"
    r"|ENOENT|EACCES|EISDIR|替换失败"
)
_SUCCEEDED = re.compile(
    r"success(?:$|\. )|Success(?:fully |\. )|File created successfully|File updated|Wrote "
    r"|Edit applied|Plan updated|Created file |Edited \S+ \("
    r"|The file:? .{1,500} has been (?:updated|edited)|Todos have been modified|Here's the result of running"
    r"|Found \d+ |No (?:matches|files) found|Listed \d+ item|Showing lines \d|\[File: |Replaced \d+ |替换成功"
)


def normalize(steps: list[Step]) -> None:
    for call, output in answered(steps):
        if call.status is not Status.FAILED and refusal_of(call):
            # A tool may return its refusal as a result, with a flag that says that all went well.
            call.status = Status.FAILED
        elif call.status is not Status.UNKNOWN:
            continue
        elif _NOT_RUN.match(output):
            settle(call, failed=True)
        elif call.command is not None:
            continue
        elif _FAILED.match(output) and (len(output) <= MAX_ERROR_LENGTH or output.startswith("Your ")):
            settle(call, failed=True)
        elif _SUCCEEDED.match(output):
            settle(call, failed=False)
