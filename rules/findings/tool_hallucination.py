import re
from collections.abc import Iterator
from posixpath import basename
from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import GameMove, RunSearch
from rules.quoting import clipped, line_at
from rules.rule import UNLESS_PASSED, Answer, Family, Rule
from rules.signals.ending.replies import stranded_call, unparsed_call
from rules.signals.names import may_look_for
from rules.signals.not_found import NO_FILE, missing_path
from rules.signals.paths import ExpectedPaths
from rules.signals.run import Run
from rules.signals.shell_not_found import NO_PATH, refused_by_shell
from rules.tool_roles import Tool
from store.records import (
    Action,
    Finding,
    Owner,
    Refusal,
    Source,
    Status,
    Stop,
    is_well_formed,
    refusal_of,
)

_FILE_TOOLS = (Tool.READ, Tool.WRITE, Tool.EDIT, Tool.PATCH)
_ERROR_OPENING = re.compile(
    r"(?i)\W{0,4}(?:tool_use_)?(?:error|unknown|unsupported|invalid|failed|validation|tool )"
)
_GARBLED_PATH = re.compile(r'[\n"<>|]|^\W*:')
_GAME_THING = re.compile(r"\b[a-z]+ \d+\b")
_OPENING = 500
_REFUSED = {
    Refusal.NO_TOOL: "called a tool that the harness does not have",
    Refusal.BAD_ARGUMENTS: "gave arguments that the harness could not use",
}
# A token of the chat template in a tool's name was left there by the server's parser, not by the model.
_TEMPLATE_TOKEN = re.compile(r"<[|｜]")


class Hit(NamedTuple):
    step: int
    evidence: str
    what: str


@Rule(Family.TAG, "Made-up tool or path", "halluc", judges=UNLESS_PASSED, blames=Owner.MODEL, rank=2)
def tool_hallucination(run: Run) -> Answer:
    """Did it use a program, tool or path that it made up, garbled or wrongly assumed?

    A call was refused because the program, tool or path that it names does not exist, or because its
    arguments were malformed. Probes, well-known programs that the image lacks and errors quoted from a file
    do not count.
    """
    hits = [*_refused_calls(run), *_unparsed_replies(run), *_made_up_in_game(run)]
    if not hits:
        return None
    steps = sorted({hit.step for hit in hits})
    first = min(hits, key=lambda hit: hit.step)
    among = f", the first of {len(steps)} such steps" if len(steps) > 1 else ""
    return Finding(steps, first.evidence, f"Step {first.step} {first.what}{among}.")


def _refused_calls(run: Run) -> Iterator[Hit]:
    for call in run.calls:
        if refusal := _refused_by_harness(call, run) or (call.command and refused_by_shell(call, run)):
            yield Hit(call.step.number, *refusal)


def _refused_by_harness(call: ClassifiedCall, run: Run) -> tuple[str, str] | None:
    raw = call.raw
    if raw.status is Status.OK or raw.on_screen or call.tool is Tool.ACT or _TEMPLATE_TOKEN.search(raw.tool):
        return None
    opening, failed = (raw.output or "")[:_OPENING], raw.status is Status.FAILED
    ran = call.command and (raw.exit_code is not None or not failed)
    absent = None if ran else NO_FILE.search(opening)
    # An argument that is called invalid because its file is missing is judged as a path.
    if (refusal := refusal_of(raw)) and not (absent and refusal is Refusal.BAD_ARGUMENTS):
        return clipped(opening), _REFUSED[refusal]
    # A program that ran speaks for itself, whatever it says.
    if ran:
        return None
    path = call.path or ""
    about_its_path = (
        bool(path) and path in opening and len(opening) < _OPENING and "\n" not in opening.strip()
    )
    if not (failed or about_its_path or _ERROR_OPENING.match(opening)):
        return None
    if call.tool in _FILE_TOOLS and _GARBLED_PATH.search(path):
        return clipped(opening) or clipped(path), "gave a garbled path"
    if is_well_formed(opening.replace(path, "")):
        return None
    if failed and run.trial.tools and raw.tool not in run.trial.tools and not call.command:
        return clipped(opening) or raw.tool, "called a tool that the harness did not offer"
    uses_path = call.tool in _FILE_TOOLS or (isinstance(call.operation, RunSearch) and call.operation.pattern)
    # The harness could not start a command in the folder that it was given.
    if absent and (uses_path or (failed and call.folder)):
        line = line_at(opening, absent.start())
        # A tool that reads several files has no one path, but its error names the missing one.
        path = path or (missing.path if (missing := missing_path(line)) else "")
        looks = call.tool is Tool.READ and (
            may_look_for(path, call.step.number, run) or _of_another(line, path)
        )
        expected = looks or (path and run.once(ExpectedPaths).before(path, call.step.number))
        return None if expected else (line, NO_PATH)
    return None


def _of_another(line: str, path: str) -> bool:
    """The line misses some other file, so it stands in the log that was read."""
    return basename(path) not in line and bool((missing := missing_path(line)) and "." in missing.path)


def _unparsed_replies(run: Run) -> Iterator[Hit]:
    """Not a reply that was cut off, nor a call in the model's own markup that the server failed to parse."""
    native = bool(run.trial.tools) or any(not call.raw.on_screen for call in run.calls)
    for step in run.trial.steps:
        complaint = step.feedback and step.stop is not Stop.OUTPUT_LENGTH and unparsed_call(step)
        if complaint and not (native and stranded_call(step.message)):
            yield Hit(step.number, complaint, "wrote a call that the harness could not read")


def _made_up_in_game(run: Run) -> Iterator[Hit]:
    """A game refuses many sensible moves; only an unknown verb or a thing never shown is made up."""
    calls = [(call, call.operation.text) for call in run.calls if isinstance(call.operation, GameMove)]
    if not calls:
        return
    told = " ".join(step.message for step in run.trial.steps if step.source is not Source.AGENT)
    shown = set(_GAME_THING.findall(told))
    for call, action in calls:
        if call.raw.status is not Status.FAILED:
            shown.update(_GAME_THING.findall(call.output))
        elif call.action is Action.OTHER:
            yield Hit(call.step.number, clipped(action or call.output), "tried a verb that the game lacks")
        elif not shown.issuperset(_GAME_THING.findall(action)):
            yield Hit(call.step.number, clipped(action), "named a thing that the game had not shown")
