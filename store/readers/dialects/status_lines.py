"""Any other harness's exit codes: in a step's message, or on a line above or below the output.

Programs print such lines too. A harness's line is told from theirs by the whole run: it stands in the same
place and form in most of a tool's results, or else in its failures only.
"""

import re
from collections import defaultdict
from itertools import zip_longest
from typing import NamedTuple

from store.readers.calls import settle, shows_a_file
from store.readers.dialects.shapes import answered
from store.readers.exit_codes import NOT_ENDED, StatusLine, code_in_message, status_line
from store.records import Call, Source, Status, Step

_EDGE_LINES = 4
_EDGE_LENGTH = 600
_HINTS = ("exit", "code", "status", "rc", "码")
_ASKS_FOR_THE_CODE = re.compile(r"\$\{?(?:\?|PIPESTATUS)")
# `go run` and `go test` end with this line.
_OF_GO = "exit status 0"


class _Sighting(NamedTuple):
    call: Call
    line: str
    said: StatusLine
    outermost: bool


def normalize(steps: list[Step]) -> None:
    _read_messages(steps)
    by_tool = defaultdict(list)
    for call, _ in answered(steps):
        if call.command is not None:
            by_tool[call.tool].append(call)
    coded = {call.tool for step in steps for call in step.calls if call.exit_code is not None}
    for tool in by_tool.keys() - coded:
        _read_results(by_tool[tool], steps)


def _read_messages(steps: list[Step]) -> None:
    for step, following in zip_longest(steps, steps[1:]):
        if len(step.calls) != 1 or (call := step.calls[0]).on_screen or call.exit_code is not None:
            continue
        # An agent's own words come before its call, and speak of an earlier one. These name this command.
        if call.output is not None and f"`{call.command}`" in step.message:
            told = step
        elif following and following.source is Source.SYSTEM:
            told = following
        else:
            continue
        if (code := code_in_message(told.message, call.command)) is not None:
            settle(call, code=None if code == NOT_ENDED else code)
            step.message = "" if told is step else step.message


def _read_results(calls: list[Call], steps: list[Step]) -> None:
    forms: dict[tuple[bool, str], dict[int, _Sighting]] = defaultdict(dict)
    for call in calls:
        for at_end in (True, False):
            for seen in _sightings(call, at_end):
                forms[at_end, seen.said.form].setdefault(id(call), seen)
    written = repr([call.arguments for step in steps for call in step.calls]) if forms else ""
    for (at_end, _), by_call in sorted(forms.items(), key=lambda form: -len(form[1])):
        sightings = [seen for seen in by_call.values() if seen.call.exit_code is None]
        if _on_most(sightings, len(calls)):
            for seen in sightings:
                _take(seen, at_end)
            if len(sightings) == len(calls):
                return
        elif all(seen.said.code for seen in sightings):
            for seen in sightings:
                if _marks_a_failure(seen) and seen.said.label not in written:
                    _take(seen, at_end)


def _sightings(call: Call, at_end: bool) -> list[_Sighting]:
    """From the edge inwards."""
    output = call.output or ""
    edge = output[-_EDGE_LENGTH:] if at_end else output[:_EDGE_LENGTH]
    if not any(map(edge.lower().__contains__, _HINTS)):
        return []
    lines = edge.strip().split("\n")
    return [
        _Sighting(call, line, said, depth == 0)
        for depth, line in enumerate((lines[::-1] if at_end else lines)[:_EDGE_LINES])
        if (said := status_line(line, call.command or ""))
    ]


def _on_most(sightings: list[_Sighting], results: int) -> bool:
    unprompted = [seen for seen in sightings if not _could_be_printed(seen)]
    if 2 * len(sightings) <= results or not unprompted:
        return False
    if len({seen.call.command for seen in unprompted}) > 1 and any(not seen.said.code for seen in sightings):
        return True
    first = unprompted[0]
    return len(sightings) == results and _is_plain(first) and not (first.said.code and _passed(first.call))


def _marks_a_failure(seen: _Sighting) -> bool:
    return seen.outermost and _is_plain(seen) and not _passed(seen.call) and not _could_be_printed(seen)


def _is_plain(seen: _Sighting) -> bool:
    return seen.said.generic and (seen.said.form != _OF_GO or seen.call.status is Status.FAILED)


def _passed(call: Call) -> bool:
    return call.status is Status.OK


def _could_be_printed(seen: _Sighting) -> bool:
    command, label = seen.call.command or "", seen.said.label
    if _ASKS_FOR_THE_CODE.search(command) or seen.line.strip() in command:
        return True
    framed = seen.line.lstrip().startswith(("[", "<", "("))
    return not framed and (label in command or shows_a_file(seen.call))


def _take(seen: _Sighting, at_end: bool) -> None:
    call, output = seen.call, seen.call.output or ""
    if seen.said.code == NOT_ENDED or call.exit_code is not None:
        return
    settle(call, code=seen.said.code)
    if seen.outermost:
        before, _, after = output.rpartition(seen.line) if at_end else output.partition(seen.line)
        call.output = before.rstrip("\n") if at_end else after.lstrip("\n")
