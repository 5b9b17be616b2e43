"""A trial's shell calls, and the working directory from one to the next."""

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import RunCommand
from rules.settings import Settings
from rules.shell import Command, Script, parse
from rules.workspace import file_tools, programs, terminal
from rules.workspace.disk import Disk
from rules.workspace.evidence import Evidence
from rules.workspace.path_context import PathContext
from rules.workspace.shell_run import run_list
from rules.workspace.simple_commands import Inherited, ShellState, is_followed
from rules.workspace.text import UNSEEN, Place
from store.records import Call, Source, Status, Step, Trial

_RESET = "cwd was reset to "
_CARRIED = "the path assumes that the shell kept its folder from an earlier call"


class Shells:
    def __init__(self, trial: Trial, calls: list[ClassifiedCall], disk: Disk, settings: Settings) -> None:
        self.disk, self.settings = disk, settings
        self.start = self._folder = Place(".").to(trial.workdir or _first_pwd(calls) or ".")
        self.busy = False
        """A program was left running in the background."""
        briefing = [step.message for step in trial.steps[:3] if step.source is not Source.AGENT]
        self._screen = briefing[-1] if briefing else ""
        self._typed: list[Command] | None = None
        """All the commands on this step's screen."""

    def end_step(self, step: Step) -> None:
        if step.calls and step.calls[-1].on_screen:
            self._screen, self._typed = step.calls[-1].output or "", None
            if folder := terminal.folder_at_end(self._screen):
                self._folder = self.start.to(folder)

    def run(self, call: Call, run: RunCommand, doubt: str) -> None:
        script, output = parse(run.text), call.output or ""
        if call.status is Status.FAILED and call.exit_code is None:
            doubt = doubt or "the call failed"
        folder = self.start.to(run.folder) if run.folder else self.start if run.new_shell else self._folder
        if not self._only_programs(script, folder, run.background):
            evidence = Evidence(call, call.output, script.commands, script.commands, run.background)
            after = self._follow(script, evidence, folder, doubt)
            if after.path == self.start.path or (script.commands and script.commands[-1].name == "cd"):
                # An agent that changes folder and does nothing there has been told that the change lasts.
                self._folder = after
            elif after != folder:
                self._folder = after.doubted(_CARRIED, vague=True)
        if _RESET in output[-300:]:
            self._folder = folder.to(output.rpartition(_RESET)[2].strip())
        elif len(script.commands) == 1 and call.status is Status.OK and output:
            self._learn(script.commands[0], output, folder)

    def type(self, step: Step, call: Call, keys: str, doubt: str) -> None:
        if not keys.endswith(("\n", "\r")):
            # The last line was never entered.
            keys = keys.rpartition("\n")[0] + "\n"
        script = parse(keys)
        if self._only_programs(script, self._folder):
            return
        if self._typed is None:
            self._typed = [command for each in step.calls for command in parse(each.command or "").commands]
        before = self._screen if call is step.calls[0] else None
        found = terminal.find_typed(keys, script, step.calls[-1].output or "", before)
        folder = self.start.to(found.folder) if found.folder else self._folder
        evidence = Evidence(call, found.output, script.commands, self._typed)
        self._folder = self._follow(script, evidence, folder, doubt or found.doubt)

    def _only_programs(self, script: Script, folder: Place, background: bool = False) -> bool:
        """Deal with most calls the quick way: where no content can be known, it matters little what ran."""
        if not script.valid or any(map(is_followed, script.body)):
            return False
        for command in script.commands:
            if programs.run(PathContext(self.disk, folder), command, UNSEEN, self.settings):
                self.busy |= command.background or background
        return True

    def _follow(self, script: Script, evidence: Evidence, folder: Place, doubt: str) -> Place:
        """Returns the folder in which the shell ends."""
        if not script.valid:
            doubt = doubt or "the command could not be read as shell"
            self.disk.doubt_all("a command that could not be read may have changed it")
        elif evidence.detached:
            doubt = doubt or "it ran in the background"
        elif evidence.aborted:
            doubt = doubt or "the shell reported an error of its own"
        shell = ShellState(self.disk, self.settings, evidence, folder)
        run_list(shell, script.body, Inherited(doubt, hint=evidence.status))
        self.busy |= evidence.detached and evidence.started_program
        return shell.folder

    def _learn(self, command: Command, output: str, folder: Place) -> None:
        if command.name == "cat" and len(command.words) == 2 and not command.redirects:
            here = PathContext(self.disk, folder)
            if place := here.of(command.words[1]):
                file_tools.see(here, place, output)
        elif command.name == "pwd" and output.startswith("/") and output.count("\n") <= 1:
            self._folder = folder.to(output.strip())


def _first_pwd(calls: list[ClassifiedCall]) -> str | None:
    """The starting folder, if `pwd` showed it before any `cd`."""
    for call in calls:
        names, output = [command.name for command in call.commands], call.raw.output or ""
        elsewhere = isinstance(call.operation, RunCommand) and call.operation.folder
        if (call.raw.on_screen and call.raw.command) or "cd" in names or "pushd" in names or elsewhere:
            return None
        if names[:1] == ["pwd"] and output.startswith("/"):
            return output.partition("\n")[0]
    return None
