"""Small trials, written in a line or two."""

from rules.registry import RULES
from rules.settings import Settings
from store.records import Call, Job, Source, Status, Step, Trial
from tests.reviewing import review

TAGS = {rule.id for rule in RULES.values() if rule.family == "tag"}


def sh(command, output="", code=0):
    return Call("bash", {"command": command}, command, output, code, Status.FAILED if code else Status.OK)


def tool(name, output="ok", failed=False, **arguments):
    return Call(name, arguments, output=output, status=Status.FAILED if failed else Status.OK)


def write(path="/app/solve.py", content="x", **more):
    return tool("write", path=path, content=content, **more)


def typed(*commands, screen):
    """One step of keystrokes, with the screen on its last call."""
    calls = [Call("bash_command", {"keystrokes": text}, text, on_screen=True) for text in commands]
    calls[-1].output = screen
    return calls


def reply(message="", *calls, source=Source.AGENT, **fields):
    return Step(0, source, message, calls=list(calls), **fields)


def trial(*turns, reward=0.0, task="Do the task.", **fields):
    """Step 1 is the task. A turn is a message, a call, a list of calls or a step."""
    steps = [reply(task, source=Source.USER), *map(_step, turns)]
    for number, step in enumerate(steps, 1):
        step.number = number
    fields.setdefault("backend", "docker")
    return Trial("/jobs/a/t", "t", Job("a", "/jobs/a"), steps=steps, reward=reward, **fields)


def reviewed(*turns, settings=None, oracle_failed=False, family="tag", **fields):
    """With the findings of one family."""
    result = review(trial(*turns, **fields), settings or Settings(), oracle_failed)
    result.findings = [found for found in result.findings if RULES[found.tag].family == family]
    return result


def tags(*turns, **fields):
    return {finding.tag: finding.steps for finding in reviewed(*turns, **fields).findings}


def _step(turn):
    if isinstance(turn, Step):
        return turn
    if isinstance(turn, str):
        return reply(turn)
    return reply("", *(turn if isinstance(turn, list) else [turn]))
