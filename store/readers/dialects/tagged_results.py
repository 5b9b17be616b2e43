"""Results in tags: `<exit_code>`, `<stdout>` and `<stderr>`, Vibe's fields, or Copilot CLI's last line."""

import re

from store.readers.calls import settle
from store.readers.dialects import vibe
from store.readers.dialects.shapes import answered, between, streams
from store.records import Call, Step

_EXIT_CODE = re.compile(r"<exit_code>(-?\d{1,9})</exit_code>")
_LAST_TAG = re.compile(r"<(?:exited|shellId: \S{1,100} completed) with exit code (-?\d{1,9})>")
# Harbor appends the rest of Copilot's result, which is a copy for display or an error's code.
_COPY = '{"detailedContent": '
_ERROR_CODES = ('{"code": "failure"}', '{"code": "denied"}', '{"code": "rejected"}')


def normalize(steps: list[Step]) -> None:
    for call, output in answered(steps):
        if output.startswith(("<exit_code>", "<retrieval_status>")) and (
            match := _EXIT_CODE.search(output, 0, 400)
        ):
            settle(call, code=int(match[1]))
            if (stdout := between(output, "<stdout>", "</stdout>")) is not None:
                call.output = streams(
                    stdout, between(output.rpartition("</stdout>")[2], "<stderr>", "</stderr>")
                )
        elif output.startswith(vibe.OPENINGS) and call.command is not None:
            vibe.read(call, output)
        elif output.endswith(("}", ">")):
            _read_copilot(call, output)


def _read_copilot(call: Call, output: str) -> None:
    rest, _, last = output.rpartition("\n")
    if rest and (last.startswith(_COPY) or last in _ERROR_CODES):
        call.output, failed = rest, last in _ERROR_CODES
        rest, _, last = rest.rpartition("\n")
        # A command that is still running has a copy too.
        settle(call, failed=failed if failed or call.command is None else None)
    if tag := _LAST_TAG.fullmatch(last):
        settle(call, code=int(tag[1]))
        call.output = rest
