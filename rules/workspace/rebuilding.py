"""Goes through a trial's calls, and lists what each step did to the files."""

import re
from collections import Counter

from rules.settings import Settings
from rules.shell import Command, Script, parse
from rules.tools import Tool, command_of, path_of, text_of, tool_of
from rules.workspace import file_tools, programs, python_code
from rules.workspace.disk import Disk, Exhausted
from rules.workspace.evidence import Evidence, peers_in
from rules.workspace.shell_run import Setting, run_list
from rules.workspace.simple_commands import Shell
from rules.workspace.standpoint import Standpoint
from rules.workspace.terminal import find_typed
from rules.workspace.text import LOST, Place, Text
from store.records import Call, FileChange, Source, Status, Step, Trial

_FOLDER_KEYS = (
    "workdir",
    "cwd",
    "working_dir",
    "working_directory",
    "workingDirectory",
    "dir_path",
    "directory",
)
_FRESH_SHELL = re.compile(r"new (?:sub)?shell|changes are not persist|fresh shell")
_RESET = re.compile(r"cwd was reset to (/\S*)\s*$")
_REFUSED = re.compile(
    r"\s*(?:<tool_use_error>|error\b|failed\b|no replacement|permission denied)", re.IGNORECASE
)
_NOT_RUN = re.compile(r"tool_use_error|rejected|not allowed|blocked|requires approval|refused", re.IGNORECASE)
_CARRIED = "the path assumes that the shell kept its folder from an earlier call"


def reconstruct(trial: Trial, settings: Settings) -> list[FileChange]:
    """Every change to a file, in step order. Changes that the runner recorded are taken as they are."""
    run = _Run(trial, settings)
    history = run.disk.history
    try:
        for step in trial.steps:
            history.step = step.number
            run.step(step)
            history.end_step()
    except Exhausted:
        history.give_up(LOST.path, "rebuilding stopped here: the trial changes too many paths")
    return history.changes()


class _Run:
    def __init__(self, trial: Trial, settings: Settings) -> None:
        self.disk, self.settings = Disk(), settings
        self.start = self.folder = Place(".").to(trial.workdir or _first_pwd(trial) or ".")
        self.keeps_folder = not any(
            _FRESH_SHELL.search(step.message) for step in trial.steps[:3] if step.source is not Source.AGENT
        )
        self.screen = ""
        self.busy = False
        """A program was left running in the background."""
        self.main_step = 0
        self.last_step = max((step.number for step in trial.steps if step.source is Source.AGENT), default=0)

    def step(self, step: Step) -> None:
        if step.parent is None:
            self.main_step = step.number
        if step.changes is not None:
            for change in step.changes:
                self.disk.adopt(change)
            return
        late = step.parent is not None and step.parent < self.main_step
        screen = next((call.output or "" for call in reversed(step.calls) if call.on_screen), None)
        typed = Counter[str]()
        for call in step.calls if screen is not None else ():
            typed += peers_in(parse(call.command or "").commands)
        for call in step.calls:
            doubt = "a subagent did it, before some of the steps that are listed ahead of it" if late else ""
            if call.output is None and call.status is Status.UNKNOWN and not call.on_screen:
                doubt = doubt or ("no result was recorded" if step.number == self.last_step else "")
            if self.busy:
                self.disk.doubt_all("a program in the background may have changed it")
            tool, text = tool_of(call, self.settings), command_of(call, self.settings)
            if text is None or tool not in (Tool.SHELL, Tool.FINISH):
                self.tool(call, tool, doubt)
            elif call.on_screen:
                self.keys(call, text, screen or "", typed, call is step.calls[0], doubt)
            else:
                self.shell(call, text, doubt)
        self.screen = self.screen if screen is None else screen

    def tool(self, call: Call, tool: Tool, doubt: str) -> None:
        here, path = Standpoint(self.disk, self.start, doubt), path_of(call)
        refused = call.status is Status.FAILED or (
            call.status is Status.UNKNOWN and _REFUSED.match(call.output or "")
        )
        code = text_of(call, ("code", "script")) if tool is Tool.EXECUTE else None
        if tool in (Tool.EXECUTE, Tool.INPUT, Tool.DELEGATE, Tool.UNKNOWN):
            if code is None or "!" in code or "%" in code or not python_code.writes_nothing(code):
                self.disk.doubt_all(f"{call.tool} ran later and may have changed it")
                programs.note_python(here, code or "")
        elif refused:
            return
        elif tool is Tool.READ:
            file_tools.read(here, call)
        elif tool is Tool.PATCH:
            file_tools.patch(here, Text(file_tools.patch_text(call)))
        elif tool in (Tool.WRITE, Tool.EDIT) and path:
            (file_tools.write if tool is Tool.WRITE else file_tools.edit)(here, call, here.at(path))
        elif tool in (Tool.WRITE, Tool.EDIT):
            self.disk.doubt_all(f"{call.tool} may have changed it")

    def shell(self, call: Call, text: str, doubt: str) -> None:
        script, output = parse(text), call.output or ""
        if call.status is Status.FAILED and call.exit_code is None:
            if _NOT_RUN.search(output[:300]):
                return
            doubt = doubt or "the call failed"
        given = text_of(call, _FOLDER_KEYS)
        if given:
            self.keeps_folder = False
        folder = self.start.to(given) if given else self.folder if self.keeps_folder else self.start
        after = self.run(
            script, Evidence(call, call.output, script.commands, peers_in(script.commands)), folder, doubt
        )
        if reset := _RESET.search(output[-1100:]):
            self.folder = Place(reset[1])
        elif after.path == self.start.path or (script.commands and script.commands[-1].name == "cd"):
            # An agent that changes folder and does nothing there has been told that the change lasts.
            self.folder = after
        elif after != folder:
            self.folder = after.doubted(_CARRIED, vague=True)
        if len(script.commands) == 1 and call.status is Status.OK:
            self.learn(script.commands[0], output, folder)

    def learn(self, command: Command, output: str, folder: Place) -> None:
        if command.redirects or not output:
            return
        here = Standpoint(self.disk, folder)
        if command.name == "cat" and len(command.args) == 1 and (place := here.of(command.words[1])):
            file_tools.see(here, place, output)
        elif command.name == "pwd" and output.startswith("/") and output.count("\n") <= 1:
            self.folder = folder.to(output.strip())

    def keys(self, call: Call, keys: str, screen: str, peers: Counter[str], first: bool, doubt: str) -> None:
        if not keys.endswith(("\n", "\r")):
            # The last line was never entered.
            keys = keys.rpartition("\n")[0] + "\n"
        script = parse(keys)
        code = " ".join(_unquoted(command) for command in script.commands) if "!" in keys else ""
        typed = find_typed(keys, code, screen, self.screen if first else None)
        folder = self.start.to(typed.folder) if typed.folder else self.folder
        evidence = Evidence(call, typed.output, script.commands, peers)
        self.folder = self.run(script, evidence, folder, doubt or typed.doubt)

    def run(self, script: Script, evidence: Evidence, folder: Place, doubt: str) -> Place:
        """Returns the folder in which the shell ends."""
        if not script.valid:
            doubt = doubt or "the command could not be read as shell"
            self.disk.doubt_all("a command that could not be read may have changed it")
        elif evidence.detached:
            doubt = doubt or "it ran in the background"
        elif evidence.aborted:
            doubt = doubt or "the shell reported an error of its own"
        shell = Shell(self.disk, self.settings, evidence, folder)
        run_list(shell, script.body, Setting(doubt, hint=evidence.status))
        self.busy |= evidence.detached and evidence.started_program
        return shell.folder


def _first_pwd(trial: Trial) -> str | None:
    """The starting folder, if `pwd` showed it before any `cd`."""
    for call in (call for step in trial.steps for call in step.calls if call.command):
        names = [command.name for command in parse(call.command or "").commands]
        if call.on_screen or "cd" in names or "pushd" in names:
            return None
        if names[:1] == ["pwd"] and (call.output or "").startswith("/"):
            return (call.output or "").partition("\n")[0]
    return None


def _unquoted(command: Command) -> str:
    """The parts in which an interactive shell looks for `!`."""
    words = [word.raw for word in command.words if not word.raw.startswith("'")]
    return " ".join(words + [r.body or "" for r in command.redirects if r.target.raw == r.target.text])
