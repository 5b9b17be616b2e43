"""Bringing a fresh sandbox to the state that a record describes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from runner.agent.shell import SandboxShell
from runner.agent.tools import run_call
from runner.agent.watcher import Watcher
from runner.experiment.intervention import RestoreError
from runner.experiment.transcript import true_calls
from store.records import Call, Change, Fidelity, FileChange, Step
from store.text import one_line

type Files = dict[str, FileChange]

_GIT = re.compile(r"\bgit\s")
_COMMIT = re.compile(r"\b(?=\d{0,39}[a-f])[0-9a-f]{7,40}\b")


async def restore(prefix: Sequence[Step], shell: SandboxShell, watcher: Watcher) -> None:
    """Run the recorded calls again. Raises RestoreError unless the workspace ends as recorded.

    A text file that comes out differently (a random key, a date) is given its recorded content.
    """
    recorded: Files = {}
    replayed: Files = {}
    for step in prefix:
        calls = [call for call in true_calls(step) if call.output is not None]
        if not calls:
            continue
        if step.changes is None:
            raise RestoreError(f"the record does not say which files step {step.number} changed")
        for call in calls:
            await _repeat(call, shell, step.number)
        _apply(recorded, step.changes)
        _apply(replayed, await _changes(watcher, step))
        if differing := [
            change
            for path, change in recorded.items()
            if change.fidelity is Fidelity.EXACT and path in replayed and not _same(change, replayed[path])
        ]:
            for change in differing:
                if change.content is not None:
                    await shell.write(change.path, change.content.encode())
            _apply(replayed, await _changes(watcher, step))
    for path in sorted(recorded.keys() | replayed.keys()):
        if path not in replayed:
            raise RestoreError(f"step {recorded[path].step} changed {one_line(path)}, and did not this time")
        if path not in recorded:
            raise RestoreError(f"step {replayed[path].step} changed {one_line(path)}, unlike in the record")
        if not _same(recorded[path], replayed[path]):
            raise RestoreError(
                f"{one_line(path)} came out differently at step {recorded[path].step}, "
                f"and the record does not hold its content ({recorded[path].note or 'deleted'})"
            )


async def _repeat(call: Call, shell: SandboxShell, number: int) -> None:
    again = Call(call.tool, call.arguments)
    await run_call(again, shell)
    if (again.status, again.exit_code) != (call.status, call.exit_code):
        raise RestoreError(
            f"a call of step {number} was recorded as {_ending(call)}, and is now {_ending(again)}: "
            + one_line(again.output or "")
        )
    # The record does not look inside .git, so the ids that the agent was told are all there is to check.
    if _GIT.search(call.command or ""):
        lost = set(_COMMIT.findall(call.output or "")) - set(_COMMIT.findall(again.output or ""))
        if lost:
            raise RestoreError(f"step {number} showed the git id {min(lost)}, which is different this time")


def _ending(call: Call) -> str:
    return f"exit code {call.exit_code}" if call.exit_code else call.status.value


async def _changes(watcher: Watcher, step: Step) -> list[FileChange]:
    changes = await watcher.changes(step.number)
    if changes is None:
        raise RestoreError(f"the files could not be listed after step {step.number}")
    return changes


def _apply(files: Files, changes: list[FileChange]) -> None:
    """A file that was made and then deleted leaves no trace, whatever its name was."""
    for change in changes:
        earlier = files.get(change.path)
        if earlier and earlier.change is Change.CREATED and change.change is Change.DELETED:
            del files[change.path]
        elif earlier and earlier.change is Change.CREATED:
            files[change.path] = replace(change, change=Change.CREATED)
        else:
            files[change.path] = change


def _same(one: FileChange, other: FileChange) -> bool:
    return (one.content, one.note) == (other.content, other.note)
