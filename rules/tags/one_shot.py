"""Did it change something and stop without looking at the result?"""

import re
from posixpath import basename

from rules.moves import Move
from rules.quoting import clipped
from rules.settings import Settings
from rules.shell import Command
from rules.tags.checks import Deed, deeds_backwards
from rules.tags.run import Answer, NotJudged, Run
from rules.tools import Tool, path_of
from store.records import EndedBy, Finding, Tag

_SCRATCH = re.compile(
    r"(?i)te?mp|test|debug|repro|scratch|check|verif|cache|build|backup|demo|[*$]|\.(?:bak|orig|log|out|o|pyc|pid)$"
)


def one_shot(run: Run) -> Answer:
    # A game answers every move, so no move in it goes unseen.
    if run.ending.by is not EndedBy.CHOICE or any(move.tool is Tool.ACT for move in run.moves):
        return None
    unchecked: dict[Deed, tuple[Move, Command | None]] = {}
    made: set[str] | None = None
    for deed, move, command in deeds_backwards(run.moves, run.settings):
        if deed is Deed.CHECK:
            break
        if deed is Deed.REMOVAL and command:
            made = set(map(basename, run.names)) if made is None else made
            if _clears_scratch(command, made):
                continue
            deed = Deed.WRITE
        unchecked.setdefault(deed, (move, command))
    if not unchecked:
        return None
    if Deed.SILENT_RUN in unchecked and all(move.call.output is None for move in run.moves):
        return NotJudged("no call's result was recorded")
    move, command = unchecked.get(Deed.WRITE) or unchecked[Deed.SILENT_RUN]
    evidence = command.text if command else path_of(move.call) or move.call.tool
    after = "what it ran showed nothing" if Deed.SILENT_RUN in unchecked else "it did not look at the result"
    reason = f"It stopped after the change at step {move.step.number}, and {after}."
    return Finding(Tag.ONE_SHOT, [move.step.number], clipped(evidence or move.command or ""), reason)


def last_check(moves: list[Move], settings: Settings) -> int | None:
    deeds = deeds_backwards(moves, settings)
    return next((move.step.number for deed, move, _ in deeds if deed is Deed.CHECK), None)


def _clears_scratch(removal: Command, made: set[str]) -> bool:
    targets = [arg.rstrip("/") for arg in removal.args if not arg.startswith("-")]
    return removal.name == "find" or all(_SCRATCH.search(path) or basename(path) in made for path in targets)
