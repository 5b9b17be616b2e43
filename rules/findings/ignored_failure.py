import re
from itertools import takewhile

from rules.findings.cut_reply import cut_reply
from rules.findings.gave_up import gave_up
from rules.rule import Answer, Family, NotJudged, Rule
from rules.signals.commands import runs_tests
from rules.signals.deliverables import PROGRAM_FILE
from rules.signals.errors import FAULT, error_of
from rules.signals.named_paths import file_name, task_names
from rules.signals.run import Run
from rules.signals.work import Act, acts_backwards
from store.records import EndedBy, Finding, Owner

# The check itself could not start, which says nothing about the work.
_NO_CHECK = re.compile(
    r"No module named|not found|No such file|unrecognized arguments|[Uu]sage:|externally-managed"
)
# A test that reproduces a bug, or tries bad input, is there to fail.
_MEANT = re.compile(r"(?:fail|rais|reject)\w* (?:\S+ ){0,3}as (?:expected|intended)|correctly (?:fail|rais)")


@Rule(Family.CAUSE, "Finished over a failure", "ignore", blames=Owner.MODEL, rank=6, needs_sandbox=True)
def ignored_failure(run: Run) -> Answer:
    """Did its own test or run show a failure that it never mended, and it chose to finish?

    After its last change to the work, a test failed or a program crashed, and no later run of the same kind
    went well. A check that could not start does not count, nor does a run that gave up.
    """
    if run.ending.by is not EndedBy.CHOICE or not run.calls or run.once(cut_reply):
        return None
    if all(call.raw.output is None for call in run.calls):
        return NotJudged("no call's result was recorded")
    went_well: set[str] = set()
    call, error = None, None
    for act in takewhile(lambda act: act.changed is None, acts_backwards(run)):
        if act.call is not call:
            call, error = act.call, error_of(act.call)
        kind = _kind(act, run)
        if not error:
            went_well |= {kind, ""}
        elif kind not in went_well and _of_the_work(error, act, kind):
            step = act.call.step.number
            later = (each.message for each in run.trial.steps if each.number > step)
            if isinstance(run.once(gave_up), Finding) or any(map(_MEANT.search, later)):
                return None
            return Finding(
                [step], error, f"Step {step} showed a failure, and it finished without mending it."
            )
    return None


def _of_the_work(error: str, act: Act, kind: str) -> bool:
    exited = kind and act.call.raw.exit_code and act.command is act.call.commands[-1]
    return bool(exited or FAULT.search(error)) and not _NO_CHECK.search(error)


def _kind(act: Act, run: Run) -> str:
    """Tests are answered only by tests, and a program of the task's by itself. Any run answers a side try."""
    if act.command is None:
        return ""
    if runs_tests(act.command):
        return "tests"
    started = map(file_name, [act.command.name, *filter(PROGRAM_FILE.search, act.command.args[:2])])
    return next((name for name in started if name in run.once(task_names)), "")
