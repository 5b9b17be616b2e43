"""Small trials with one call a step."""

from rules.settings import Settings
from rules.workspace import files_at
from store.records import Call, Job, Source, Status, Step, Trial
from tests.reviewing import review


def sh(command, output="", code=0, **arguments):
    status = Status.UNKNOWN if code is None else Status.FAILED if code else Status.OK
    return Call("bash", {"command": command, **arguments}, command, output, code, status)


def tool(name, output="ok", status=Status.OK, **arguments):
    return Call(name, arguments, output=output, status=status)


def trial_of(*calls, workdir="/app"):
    """A call may be given as its command, or as a whole step."""
    calls = [sh(call) if isinstance(call, str) else call for call in calls]
    steps = [c if isinstance(c, Step) else Step(n, Source.AGENT, calls=[c]) for n, c in enumerate(calls, 1)]
    return Trial("/job/t", "t", Job("job", "/job"), steps=steps, workdir=workdir)


def changes_of(*calls, **facts):
    return review(trial_of(*calls, **facts), Settings()).files


def final(*calls, **facts):
    """Each file that is left, as its content and fidelity."""
    files = files_at(changes_of(*calls, **facts)).values()
    return {file.path: (file.content, file.fidelity) for file in files if file.change != "deleted"}
