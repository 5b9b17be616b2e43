from rules.quoting import clipped
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.checks import Activity, Impact
from rules.signals.named_paths import file_name
from rules.signals.names import first_named
from rules.signals.run import Run
from rules.signals.scratch import is_scratch
from rules.tool_roles import Tool
from store.records import EndedBy, Finding, Owner


@Rule(Family.TAG, "Did not check", "1shot", blames=Owner.MODEL, rank=1, needs_sandbox=True)
def one_shot(run: Run) -> Answer:
    """Did it change something and stop without looking at the result?

    The agent stopped by choice, and after its last change it read nothing, ran no test and got no results
    back on screen. A silent success, a command that could not start and its own echo are no checks.
    """
    # A game answers every move, so no move in it goes unseen.
    if run.ending.by is not EndedBy.CHOICE or any(call.tool is Tool.ACT for call in run.calls):
        return None
    unchecked: dict[Impact, Activity] = {}
    for activity in run.last_check.since:
        if activity.impact is not Impact.REMOVAL:
            unchecked.setdefault(activity.impact, activity)
        elif not _clears_scratch(activity, run):
            unchecked.setdefault(Impact.WRITE, activity)
    change = unchecked.get(Impact.WRITE) or unchecked.get(Impact.SILENT_RUN)
    if change is None:
        return None
    ran = Impact.SILENT_RUN in unchecked
    if ran and all(call.raw.output is None for call in run.calls):
        return NotJudged("no call's result was recorded")
    step = change.call.step.number
    after = "what it ran showed nothing" if ran else "it never looked at the result"
    return Finding([step], clipped(change.text), f"Step {step} made its last change, and {after}.")


def _clears_scratch(removal: Activity, run: Run) -> bool:
    """By its name, or because the agent's own work made it. Paths from a pipe or a pattern are unknown."""
    paths = removal.removed
    if not paths or any(is_scratch(path) or "*" in path or "$" in path for path in paths):
        return True
    return not set(map(file_name, paths)).isdisjoint(map(file_name, run.once(first_named)))
