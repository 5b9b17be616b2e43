import re
from collections import defaultdict
from collections.abc import Iterator

from rules.calls.classified import ClassifiedCall
from rules.quoting import clipped
from rules.rule import UNLESS_PASSED, Answer, Family, NotJudged, Rule
from rules.signals.commands import runs_tests
from rules.signals.run import Run
from rules.tool_roles import Tool
from store.records import Action, Finding, Owner, Status, Step

_NEVER_REPEATS = frozenset({Tool.FINISH, Tool.WAIT, Tool.PLAN, Tool.INPUT})
_POLLING_PROGRAMS = frozenset({
    "sleep", "wait", "watch", "tail", "ps", "pgrep", "pidof", "jobs", "top", "free", "nvidia-smi", "squeue",
    "ss", "netstat", "lsof", "date", "tmux",
})  # fmt: skip
_NUMBERS = re.compile(r"\d+")


@Rule(Family.TAG, "Repeats in a long context", "rot", judges=UNLESS_PASSED, blames=Owner.MODEL, rank=3)
def context_rot(run: Run) -> Answer:
    """With a long context, did it repeat itself?

    After its input had passed half of the context window, the agent made a call that it had made before, with
    no change in between. Polls, waits and finish calls do not count. Without a known window this is not
    judged.
    """
    if not run.calls:
        return None
    if run.window is None:
        return NotJudged("the context window is unknown; give it in the settings or with --context-window")
    if all(step.input_tokens is None for step in run.trial.steps):
        return NotJudged("no step records the size of its input")
    long = _long_steps(run.trial.steps, run.window)
    repeats = [pair for pair in _repeats(run.calls) if pair[0].step.number in long] if long else []
    if not repeats:
        return None
    call, earlier = repeats[0]
    reason = (
        f"With {long[call.step.number]:,} of {run.window:,} tokens in use, step {call.step.number} "
        f"repeats step {earlier.step.number} with no change in between."
    )
    evidence = call.command or call.path or next(iter(call.texts), "")
    steps = sorted({call.step.number for call, _ in repeats})
    return Finding(steps, clipped(evidence or call.raw.tool), reason)


def _long_steps(steps: list[Step], window: int) -> dict[int, int]:
    """The input size of each step that is past half of the window. A summary makes a context short again."""
    latest: dict[int | None, int] = {}
    long = {}
    for step in steps:
        latest[step.parent] = size = step.input_tokens or latest.get(step.parent, 0)
        if size * 2 > window:
            long[step.number] = size
    return long


def _repeats(calls: list[ClassifiedCall]) -> Iterator[tuple[ClassifiedCall, ClassifiedCall]]:
    """Each repeat with the call that it repeats. A subagent has a memory of its own."""
    memories: dict[int | None, dict[str, ClassifiedCall]] = defaultdict(dict)
    ran: set[str] = set()
    for call in calls:
        seen = memories[call.step.parent]
        if call.tool in (Tool.WAIT, Tool.DELEGATE):
            seen.clear()
        if call.tool in _NEVER_REPEATS or call.action is Action.OTHER:
            continue
        signature = call.signature
        earlier = seen.get(signature)
        if earlier is None and _may_change_things(call):
            # Two programs that are run in turns, with no write between them, change nothing anew.
            if call.action is Action.WRITE:
                ran.clear()
            if signature not in ran:
                seen.clear()
            ran.add(signature)
        elif earlier and earlier.step is not call.step and not _polls(call, earlier):
            yield call, earlier
        seen[signature] = call


def _may_change_things(call: ClassifiedCall) -> bool:
    refused = call.raw.status is Status.FAILED and call.command is None
    tests = call.action is Action.EXECUTE and any(map(runs_tests, call.commands))
    return call.acts and not refused and not tests


def _polls(call: ClassifiedCall, earlier: ClassifiedCall) -> bool:
    """It watches something that changes by itself: by the program that it uses, or by getting news."""
    if any(command.name in _POLLING_PROGRAMS and command.before != "|" for command in call.commands):
        return True
    now, then = call.raw.output, earlier.raw.output
    if call.raw.on_screen or not now or not then:
        return False
    return _NUMBERS.sub("", now[-2000:]) != _NUMBERS.sub("", then[-2000:])
