"""Does a script's calls in a sandbox, and notes where they go unlike the record."""

import math
import posixpath
import re
import shlex
import time
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Self

from rules.calls.arguments import TYPED_KEYS, text_of
from rules.calls.operations import (
    ApplyPatch,
    DeleteFile,
    EditFile,
    EditLines,
    RunCommand,
    TypeKeys,
    WriteFile,
)
from runner.agent.shell import SandboxShell, printed
from runner.agent.tools import run_call
from runner.playback.edits import EditError, Editor
from runner.playback.probe import SCRATCH
from runner.playback.script import PlannedCall, PlannedStep
from runner.playback.terminal import Terminal, as_typed
from store.records import Call, Change, FileChange, StepNote
from store.text import one_line

_INLINE_BYTES = 48_000
_CHECKED_FILES = 200
_SHELL_RESET = "Shell cwd was reset to"
_GIT = re.compile(r"\bgit\s")
_COMMIT = re.compile(r"\b(?=\d{0,39}[a-f])[0-9a-f]{7,40}\b")
_PROMPT = re.compile(r"[#$%]\s*\Z")

# What lasts from one command to the next is a matter of the tool, and no record says it.
_KEEP_NOTHING = frozenset({"exec", "exec_command", "shell", "shell_command", "run_shell_command"})
_KEEP_THE_FOLDER = frozenset({"Bash"})
_FOLDER = r'printf "cd %q\n" "$PWD"'
_ALL = (
    'export -p; for __name in $(compgen -v); do [[ $__own == *" $__name "* || $__name == @(_|__*|BASH*) ]]'
    f" || declare -p $__name; done; declare -f; umask -p; {_FOLDER}"
)
_KEEPING = f"""\
shopt -s extglob; true | true; printf -v __own ' %s ' $(compgen -v)
[ ! -e {SCRATCH}/shell ] || . {SCRATCH}/shell 2>/dev/null
trap 'set +eux; {{{{ {{}}; }}}} >| {SCRATCH}/shell' EXIT
"""


@dataclass(slots=True)
class Player:
    shell: SandboxShell
    """Its time limit is that of our own agent's calls."""
    editor: Editor
    seconds_left: float
    differences: list[StepNote] = field(default_factory=list)
    """Calls that ended otherwise."""
    other_files: list[StepNote] = field(default_factory=list)
    skipped: list[StepNote] = field(default_factory=list)
    terminal: Terminal | None = None
    _jobs: list[str] = field(default_factory=list)
    """What the harness said of each command that it left running."""

    @classmethod
    async def start(cls, shell: SandboxShell, workdir: str | None, seconds: float | None) -> Self:
        """`seconds` is for all the calls together."""
        enter = f"cd -- {shlex.quote(workdir)}" if workdir and workdir.isprintable() else ""
        places = await shell.fetch(f"mkdir -p {SCRATCH}; {enter[:5000]}\npwd; echo ~") or b"/\n/"
        folder, home = places.decode(errors="replace").split("\n")[:2]
        return cls(shell, Editor(shell, folder, home), math.inf if seconds is None else seconds)

    async def play(self, step: PlannedStep) -> None:
        for planned in step.calls:
            if self.seconds_left <= 0:
                self.skipped.append(StepNote(step.number, "the task's time limit was used up"))
                return
            began = time.monotonic()
            try:
                difference = await self._do(planned)
            except (EditError, UnicodeError) as error:
                difference = str(error)
            self.seconds_left -= time.monotonic() - began
            if difference:
                self.differences.append(StepNote(step.number, difference))
        await self._check_files(step)

    async def close_terminal(self) -> None:
        """What was started in it goes on running."""
        if self.terminal:
            await self.shell.run(f"kill -KILL {' '.join(pid for pid in self.terminal.pids if pid.isdigit())}")

    async def _do(self, planned: PlannedCall) -> str | None:
        """How it went unlike the record, if it did."""
        if planned.own:
            return await self._own(planned.call.raw)
        match operation := planned.call.operation:
            case RunCommand():
                return await self._command(planned, operation)
            case TypeKeys() if planned.call.raw.on_screen:
                await self._type(planned, operation)
            case WriteFile() | EditFile() | EditLines() | DeleteFile() | ApplyPatch():
                await self._editor_in(planned.call.folder).apply(operation)
            case _:
                await self._attend_job(planned)
        return None

    async def _own(self, call: Call) -> str | None:
        again = Call(call.tool, call.arguments)
        await run_call(again, self._limited(self.shell.seconds))
        if (again.status, again.exit_code) != (call.status, call.exit_code):
            return _ended_otherwise(call, again)
        # The record does not look inside .git, so the ids that the agent was told are all there is to check.
        if _GIT.search(call.command or ""):
            lost = set(_COMMIT.findall(call.output or "")) - set(_COMMIT.findall(again.output or ""))
            if lost:
                return f"a call showed the git id {min(lost)}, which is different this time"
        return None

    async def _command(self, planned: PlannedCall, run: RunCommand) -> str | None:
        call, editor = planned.call, self._editor_in(run.folder)
        if {command.name for command in call.commands} - {"cd"} == {"apply_patch"}:
            # No such program exists: the harness that offers it does the work.
            folders = (command.args[0] for command in call.commands if command.name == "cd" and command.args)
            editor = replace(editor, folder=posixpath.join(editor.folder, *folders))
            if not call.raw.exit_code:
                await editor.apply(ApplyPatch(run.text))
            return None
        script = f"{await self._as_script(f'cd -- {shlex.quote(editor.folder)}')} || exit\n"
        if not (run.new_shell or call.raw.tool in _KEEP_NOTHING):
            kept = _FOLDER if call.raw.tool in _KEEP_THE_FOLDER else _ALL
            reset = planned.left_running or _SHELL_RESET in call.output[-300:]
            script += _KEEPING.format(":" if reset else kept) + "trap - EXIT\n" * planned.left_running
        script += await self._as_script(run.text)
        if planned.left_running:
            job = f"{SCRATCH}/job-{len(self._jobs)}"
            self._jobs.append(call.output[:1000] + call.output[-300:])
            launch = f"mkfifo {job}.in; set -m; (\n{script}\n) 0<>{job}.in &>/dev/null & echo $! > {job}"
            await self.shell.run(launch, logged_in=True)
            await self._wait(job, planned.wait_s)
            return None
        ran = await self._limited(planned.limit_s).run(script, logged_in=True)
        recorded = call.raw.exit_code
        if planned.timed_out or recorded == ran.exit_code or (recorded is None and ran.exit_code != 124):
            return None
        return _ended_otherwise(call.raw, Call("", output=ran.output, exit_code=ran.exit_code))

    async def _as_script(self, text: str) -> str:
        """Encoded, so that it needs no quoting and a `pkill -f` in it does not match its own words."""
        content = text.encode(errors="replace")
        if len(content) <= _INLINE_BYTES:
            return f'eval "$({printed(content)})"'
        await self.shell.write(file := f"{SCRATCH}/{sha256(content).hexdigest()}", content)
        return f". {file}"

    async def _type(self, planned: PlannedCall, keys: TypeKeys) -> None:
        self.terminal = self.terminal or await Terminal.start(self.shell)
        await self.terminal.type(keys.text)
        call, seconds = planned.call, keys.wait_s if keys.wait_s and 0 < keys.wait_s < math.inf else 0
        if not any(raw.command is not None for raw in _after(call.raw, call.step.calls)):
            # The model's own time passed before the next keys, too.
            at_prompt = _PROMPT.search(call.output[-200:])
            seconds = planned.limit_s if at_prompt else max(seconds, planned.wait_s)
        shell = self._limited(seconds + 5)
        await replace(self.terminal, shell=shell).settle(seconds)

    async def _attend_job(self, planned: PlannedCall) -> None:
        """A wait for a command that was left running, keys for it, or its end."""
        call = planned.call
        if not self._jobs:
            if isinstance(call.operation, TypeKeys):
                self.skipped.append(StepNote(call.step.number, "keys were sent to an unknown program"))
            return
        ids = [str(value) for key, value in call.raw.arguments.items() if key.lower().endswith("id")]
        named = [n for n, said in enumerate(self._jobs) if any(name and name in said for name in ids)]
        job = f"{SCRATCH}/job-{max(named, default=len(self._jobs) - 1)}"
        typed = call.operation.text if isinstance(call.operation, TypeKeys) else text_of(call.raw, TYPED_KEYS)
        keys = as_typed(typed or "")
        if planned.kills or keys == "\x03":
            await self.shell.run(f"kill -{'KILL' if planned.kills else 'INT'} -- -$(< {job})")
        elif keys:
            await self.shell.write(f"{SCRATCH}/typed", keys.encode(errors="replace"))
            await self.shell.run(f"cat {SCRATCH}/typed 1<>{job}.in")
        ended = call.raw.exit_code not in (None, -1)
        await self._wait(job, planned.limit_s if ended else planned.wait_s)

    async def _wait(self, job: str, seconds: float) -> None:
        alive = f"[[ $(cat /proc/$(< {job})/stat) == *') '[!Z]* ]]"
        await self._limited(seconds).run(f"while {alive}; do sleep .1; done")

    async def _check_files(self, step: PlannedStep) -> None:
        """A text that the runner recorded and that comes out differently (a key, a date) is put back."""
        known = [file for file in step.files.values() if file.path.isprintable()][:_CHECKED_FILES]
        if not known:
            return
        listed = "\n".join(shlex.quote(file.path) for file in known)
        hashes = 'for f; do if [ -f "$f" ]; then sha256sum < "$f" || echo; else echo absent; fi; done'
        script = await self._as_script(f'files=({listed}); set -- "${{files[@]}}"; {hashes}')
        lines = (await self.shell.fetch(script, "/") or b"").decode(errors="replace").splitlines()
        for file, found in zip(known, lines, strict=False):
            if found and not found.startswith(_hash(file)):
                self.other_files.append(StepNote(step.number, f"{one_line(file.path)} came out differently"))
                if file.recorded and file.content is not None and found != "absent":
                    await self.shell.write(file.path, file.content.encode(errors="replace"))

    def _editor_in(self, folder: str | None) -> Editor:
        return replace(self.editor, folder=self.editor.absolute(folder)) if folder else self.editor

    def _limited(self, seconds: float) -> SandboxShell:
        return replace(self.shell, seconds=max(1, math.ceil(min(seconds, self.seconds_left, 86_400))))


def _after(call: Call, calls: list[Call]) -> list[Call]:
    return calls[next(n for n, each in enumerate(calls) if each is call) + 1 :]


def _hash(file: FileChange) -> str:
    if file.change is Change.DELETED:
        return "absent"
    return sha256((file.content or "").encode(errors="replace")).hexdigest()


def _ended_otherwise(recorded: Call, again: Call) -> str:
    def ending(call: Call) -> str:
        return call.status.value if call.exit_code is None else f"exit code {call.exit_code}"

    said = one_line((again.output or "").strip()[-200:], 200)
    return f"a call was recorded as {ending(recorded)}, and is now {ending(again)}" + f": {said}" * bool(said)
