"""Bringing a fresh sandbox to the state that a record describes."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace

from harbor.models.task.config import NetworkMode, NetworkPolicy

from rules.settings import Settings
from runner.agent.shell import SandboxShell
from runner.agent.tools import TOOLS
from runner.agent.watcher import Watcher
from runner.experiment.intervention import RestoreError
from runner.experiment.transcript import as_happened
from runner.playback.player import Player
from runner.playback.probe import probe
from runner.playback.script import ADOPTED, Script, script_of
from runner.sandbox.environment import BubblewrapEnvironment
from store.records import Change, FileChange, Job, Step, Trial
from store.text import one_line

_log = logging.getLogger(__name__)

type Files = dict[str, FileChange]


async def restore(
    prefix: Sequence[Step], shell: SandboxShell, watcher: Watcher, adopted: Script | None = None
) -> None:
    """Play the recorded calls back. Raises RestoreError unless our own agent's end as recorded.

    `adopted` has the calls of another agent. Its record is too thin to hold them to, so they are only noted.
    """
    trial = Trial("", "", Job("", ""), tools=[tool.name for tool in TOOLS], steps=list(prefix))
    changes = [change for step in prefix for change in step.changes or ()]
    script = script_of(as_happened(trial), Settings(), changes)
    own = {step.number: step for step in script.steps if step.calls[0].own}
    adopted = adopted or replace(script, steps=[step for step in script.steps if step.number not in own])
    player = await Player.start(shell, adopted.workdir, None)
    for planned in adopted.steps:
        await player.play(planned)
    for note in [*player.differences, *player.other_files][:1] + adopted.skipped[:1]:
        _log.info(f"note: The state may not be the recorded one. At step {note.step}, {note.text}")
    if adopted.steps:
        await watcher.changes(0)
    await player.close_terminal()
    player.differences.clear()
    recorded: Files = {}
    replayed: Files = {}
    for step in prefix:
        if ADOPTED in step.notes or all(call.output is None for call in step.calls):
            continue
        if step.changes is None:
            raise RestoreError(f"the record does not say which files step {step.number} changed")
        if step.number in own:
            await player.play(own[step.number])
        for note in player.differences:
            raise RestoreError(f"at step {note.step}, {note.text}")
        _apply(recorded, step.changes)
        _apply(replayed, await _changes(watcher, step))
    _check_alike(recorded, replayed)


@asynccontextmanager
async def unplugged(shell: SandboxShell, watcher: Watcher) -> AsyncIterator[None]:
    """A recorded call that posted or pushed something would do so again."""
    environment, before = shell.environment, shell.environment.network_policy
    if isinstance(environment, BubblewrapEnvironment) or before.network_mode is NetworkMode.NO_NETWORK:
        yield
        return
    cure = "--network lets them use it"
    try:
        await environment.set_network_policy(NetworkPolicy(network_mode=NetworkMode.NO_NETWORK))
    except ValueError:
        raise RestoreError(f"this sandbox cannot keep the recorded calls off the network; {cure}") from None
    await watcher.changes(0)  # Docker rewrites /etc/hosts at each switch, which is no step's doing.
    running = (await probe(shell)).pids
    try:
        yield
    except RestoreError as error:
        raise RestoreError(f"{error} (the recorded calls had no network; {cure})") from None
    if (await probe(shell)).pids - running:
        raise RestoreError(f"the recorded calls left processes that would get the network; {cure}")
    await environment.set_network_policy(before)
    await watcher.changes(0)


def _check_alike(recorded: Files, replayed: Files) -> None:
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
