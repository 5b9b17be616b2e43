"""Did it use a program, tool or path that it made up, garbled or wrongly assumed?"""

import re
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from rules.actions import classify_program
from rules.moves import Move
from rules.quoting import clipped, line_at
from rules.shell import Command
from rules.tags.known_programs import well_known
from rules.tags.refusals import (
    MALFORMED,
    NO_FILE,
    NO_TOOL,
    UNPARSED_REPLY,
    missing_path,
    missing_program,
    refusal_lines,
)
from rules.tags.run import Answer, Run
from rules.tools import Tool, path_of, text_of
from store.records import Action, Finding, Source, Status, Step, Tag

_FILE_TOOLS = (Tool.READ, Tool.WRITE, Tool.EDIT, Tool.PATCH)
_SEARCHERS = frozenset({"grep", "egrep", "rg"})
_ERROR_OPENING = re.compile(
    r"(?i)\W{0,4}(?:tool_use_)?(?:error|unknown|unsupported|invalid|failed|validation|tool )"
)
_TRIED_TO_CALL = re.compile(
    r'"(?:commands|keystrokes|arguments|command)"|<(?:commands|keystrokes|function|tool_call)|```'
)
_GAME_THING = re.compile(r"\b[a-z]+ \d+\b")
_OPENING = 500


class Hit(NamedTuple):
    step: int
    evidence: str
    what: str


def tool_hallucination(run: Run) -> Answer:
    hits = [hit for move in run.moves if (hit := _refused(move, run))]
    hits += _unparsed_replies(run.trial.steps)
    hits += _made_up_in_game(run)
    if not hits:
        return None
    steps = sorted({hit.step for hit in hits})
    first = min(hits, key=lambda hit: hit.step)
    more = f"; {len(steps) - 1} more steps went wrong in such a way" if len(steps) > 2 else ""
    more = f"; so did step {steps[1]}" if len(steps) == 2 else more
    return Finding(Tag.TOOL_HALLUCINATION, steps, first.evidence, f"Step {first.step} {first.what}{more}.")


def _refused(move: Move, run: Run) -> Hit | None:
    call, number = move.call, move.step.number
    opening = move.output[:_OPENING]
    by_harness = _ERROR_OPENING.match(opening) if move.command or call.status is Status.UNKNOWN else True
    if by_harness and call.status is not Status.OK and call.exit_code is None and not call.on_screen:
        if said := NO_TOOL.search(opening):
            return Hit(number, line_at(opening, said.start()), "called a tool that the harness does not have")
        if move.tool is not Tool.EXECUTE and (said := MALFORMED.search(opening)):
            return Hit(
                number, line_at(opening, said.start()), "gave arguments that the harness could not use"
            )
        if move.tool in _FILE_TOOLS and (said := NO_FILE.search(opening)):
            return Hit(number, line_at(opening, said.start()), "named a path that does not exist")
    return _refused_by_shell(move, run) if move.command else None


def _refused_by_shell(move: Move, run: Run) -> Hit | None:
    """A refusal counts only if it names something that this very command named."""
    for line in refusal_lines(move.output):
        if (program := missing_program(line)) is not None:
            users = [command for command in move.commands if command.program == program]
            if not well_known(program) and any(not _probes(command, run) for command in users):
                return Hit(move.step.number, line, "ran a program that does not exist")
        elif missing := missing_path(line):
            teller, path = missing
            users = [command for command in move.commands if _names(command, teller, path)]
            if not (not teller and well_known(path) and "/" in path) and any(
                not _probes(c, run) for c in users
            ):
                return Hit(move.step.number, line, "named a path that does not exist")
    return None


def _names(command: Command, teller: str, path: str) -> bool:
    if not teller:
        return path == command.program or any(path == r.target.text for r in command.redirects)
    if teller == "FileNotFoundError":
        return path in (command.heredoc or command.text)
    said_by_it = basename(teller).startswith(command.name) or teller in ("fatal", "error")
    return (
        bool(command.name)
        and said_by_it
        and any(path == arg or path.endswith(f"/{arg}") for arg in command.args)
    )


def _probes(command: Command, run: Run) -> bool:
    """It asks whether the thing exists, or does not mind if it is gone."""
    if command.guarded or command.name == "rm" or not {"--version", "--help"}.isdisjoint(command.args):
        return True
    return classify_program(command, run.settings) is Action.DISCOVER and command.name not in _SEARCHERS


def _unparsed_replies(steps: list[Step]) -> Iterator[Hit]:
    """Calls written into a reply that the harness could not read. An empty reply is no call."""
    for step in steps:
        if step.feedback and step.source is Source.AGENT and not step.calls:
            said = UNPARSED_REPLY.search(step.feedback[:_OPENING])
            if said and _TRIED_TO_CALL.search(step.message):
                evidence = clipped(step.feedback[said.start() :])
                yield Hit(step.number, evidence, "wrote a call that the harness could not read")


def _made_up_in_game(run: Run) -> Iterator[Hit]:
    """A game refuses many sensible moves; only an unknown verb or a thing never shown is made up."""
    moves = [move for move in run.moves if move.tool is Tool.ACT]
    if not moves:
        return
    told = " ".join(step.message for step in run.trial.steps if step.source is not Source.AGENT)
    shown = set(_GAME_THING.findall(told))
    for move in moves:
        action = text_of(move.call, ("action",)) or ""
        if move.call.status is not Status.FAILED:
            shown.update(_GAME_THING.findall(move.output))
        elif move.action is Action.OTHER:
            yield Hit(
                move.step.number, clipped(action) or move.output, "tried a verb that the game does not have"
            )
        elif not shown.issuperset(_GAME_THING.findall(action)):
            yield Hit(move.step.number, clipped(action), "named a thing that the game had not shown")
