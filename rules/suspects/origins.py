"""Where the content of a file came from: the step at which the agent wrote it, or wrote what computed it."""

import re
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from rules.calls.classified import ClassifiedCall
from rules.calls.commands import classify_program
from rules.calls.operations import ApplyPatch, EditFile, EditLines, RunCode, WriteFile
from rules.calls.patches import read_patch
from rules.settings import Settings
from rules.shell import Command
from rules.signals.named_paths import file_name
from rules.signals.run import Run
from store.records import Action, Change, FileChange

_COPIERS = ("cp", "mv", "install")
_INTERPRETER = re.compile(r"(?:python[\d.]*|(?:ba|z)?sh|node|ruby|perl|php|Rscript|julia|uv|source)$")
_EDITORS = ("sed", "perl", "patch", "ed", "ex", "git")
_PRINTERS = ("echo", "printf")
_FILE = re.compile(r".\.(?:[a-z]\w*|R)$")
_SAVES = re.compile(r"""['"][wa]b?['"]|(?i:write|save|dump(?!s)|export|to_(?:csv|json|excel|parquet))""")
_OUTPUT_OPTION = re.compile(r""" -(?:o|-?out[\w-]{0,20})[ =]['"]?([\w./+@-]{1,200})""")
_LOADS = re.compile(r"read\w*\(|load\w*\(")
_VARIABLE = re.compile(r"(\w{1,60}) ?(?:=|<-)")
_PATCHES = re.compile(r"\.replace\(|\bre\.subn?\(")
_MOST_VERSIONS = 20
_MOST_HOPS = 3
_LARGE_SHARE = 0.4
"""A later edit takes the blame from a larger write once it has this share of its size."""


class Origin(NamedTuple):
    step: int
    text: str
    """What the agent typed."""
    deed: str
    """What happened to the file, to follow its name in a sentence."""
    whole: bool = False
    """Nothing of the earlier versions is left."""
    typed: bool = True
    """False for a program's output, where the agent wrote no more than the command."""


class WorkFile(NamedTuple):
    path: str
    writes: list[Origin]

    @property
    def main(self) -> Origin:
        return self.writes[0]


class Origins:
    def __init__(self, run: Run) -> None:
        self._calls, self._settings = run.by_step, run.settings
        self.changes: dict[str, list[FileChange]] = defaultdict(list)
        """By path. A folder counts only when it is removed."""
        self._paths: dict[str, list[str]] = defaultdict(list)
        for change in run.files:
            if change.change is Change.DELETED or not change.path.endswith("/"):
                path = change.path.rstrip("/")
                if path not in self.changes:
                    self._paths[file_name(path)].append(path)
                self.changes[path].append(change)

    def of(self, name: str) -> list[Origin]:
        """The steps behind the file that a text calls `name`, the likeliest to be at fault first."""
        path = self.path_of(name)
        last = self.changes[path][-1] if path else None
        if path and last and last.change is not Change.DELETED:
            writes = self._standing(self.changes[path], _MOST_HOPS)
            # What was only moved into place may have been saved out of sight.
            return writes if writes[0].typed else self._unseen(file_name(name), after=0) + writes
        if made := self._unseen(file_name(name), after=last.step if last else 0):
            return made
        if last is None:
            return []
        # A program that is given the name later may well have made the file anew.
        later = [step for step, _, code in self._runs if step > last.step and file_name(name) in code]
        deed = "last named by the code that is run here" if later else "removed here"
        return [Origin(max(later, default=last.step), "", deed, whole=True, typed=False)]

    def path_of(self, name: str) -> str | None:
        """A relative path on either side matches by its end. Of several, the one changed last."""
        paths = [
            path
            for path in self._paths.get(file_name(name), ())
            if f"/{path}".endswith(f"/{name}") or f"/{name}".endswith(f"/{path}")
        ]
        return max(paths, key=lambda path: self.changes[path][-1].step, default=None)

    def _standing(self, changes: list[FileChange], hops: int) -> list[Origin]:
        """The main write, then the latest other one that the last version still holds."""
        writes: list[Origin] = []
        for change in changes[: -_MOST_VERSIONS - 1 : -1]:
            if change.change is Change.DELETED:
                break
            writes.append(self._write(change, hops))
            if writes[-1].whole:
                break
        if not writes:
            return []
        largest = max(len(write.text) for write in writes)
        main = next(write for write in writes if len(write.text) >= _LARGE_SHARE * largest)
        others = [write for write in writes if write is not main]
        if main is not writes[0]:
            main = main._replace(deed=f"{main.deed} (later edits are small)")
        elif hops == _MOST_HOPS and len(changes) > 1 and main.deed in ("written here", "edited here"):
            main = main._replace(deed=f"last {main.deed}")
        if main.step != changes[-1].step and not others:
            others = [Origin(changes[-1].step, "", "last made here", typed=False)]
        return [main, *others[:1]]

    def _write(self, change: FileChange, hops: int) -> Origin:
        step, name = change.step, file_name(change.path)
        calls = self._calls.get(step, [])[::-1]
        for call in calls:
            if write := _by_tool(call, name):
                return write
        commands = [command for call in calls for command in reversed(call.commands)]
        naming = [c for c in commands if any(file_name(target.text) == name for target in c.outputs)]
        naming = naming or [command for command in commands if _may_write(command, name, self._settings)]
        for command in naming or commands:
            source = self._source(command, change) if hops else None
            if source and (earlier := self._until(source, step, hops - 1)):
                how = "copied from" if command.name in _COPIERS else "computed by"
                deed = f"{how} `{source}`, which was {earlier.deed}"
                return earlier._replace(deed=deed, whole=not _PATCHES.search(earlier.text))
            if naming:
                return _by_command(step, command)
        return Origin(step, "\n".join(text for call in calls for text in call.texts), "changed here")

    def _until(self, path: str, step: int, hops: int) -> Origin | None:
        """The main write of the version that a step used."""
        changes = [c for c in self.changes[path] if c.step <= step and c.change is not Change.DELETED]
        return next(iter(self._standing(changes, hops)), None)

    def _source(self, command: Command, change: FileChange | None = None) -> str | None:
        """The agent's own file that a command runs, or copies to make `change`."""
        if command.name in _COPIERS:
            words = command.args[:-1] if change else []
        else:
            words = [command.program] if "/" in command.program else []
            words += command.args[:3] if _INTERPRETER.match(command.name) and "-c" not in command.args else []
        paths = (self.path_of(word.removeprefix("./")) for word in words if word)
        return next((path for path in paths if path and not (change and path == change.path)), None)

    @cached_property
    def _runs(self) -> list[tuple[int, str | None, str]]:
        """The step, the script and the code of all that the agent ran, the latest first."""
        runs: dict[str, tuple[int, str | None, str]] = {}
        for step, calls in reversed(self._calls.items()):
            for call in calls:
                if isinstance(call.operation, RunCode):
                    runs.setdefault(call.operation.text, (step, None, call.operation.text))
                for command in call.commands if call.acts else ():
                    if script := self._source(command):
                        known = (c.content for c in reversed(self.changes[script]) if c.step <= step)
                        code = next(filter(None, known), "")
                    else:
                        code = "" if command.outputs else command.heredoc or command.text
                    runs.setdefault(code, (step, script, code))
        return list(runs.values())

    def _unseen(self, name: str, after: int) -> list[Origin]:
        """For a file that a program made out of sight: the last code to be run that saves under its name."""
        for step, script, code in self._runs if _FILE.search(name) else ():
            if step > after and _saves(code, name):
                ran = Origin(step, code, "saved by the code that is run here", whole=True)
                if script and (write := self._until(script, step, 1)):
                    return [write._replace(deed=f"computed by `{script}`, which was {write.deed}"), ran]
                return [ran]
        return []


def _by_tool(call: ClassifiedCall, name: str) -> Origin | None:
    step = call.step.number
    match call.operation:
        case WriteFile(path, content, append) if file_name(path) == name:
            return Origin(step, content or "", "edited here" if append else "written here", not append)
        case EditFile(path, replacements) if file_name(path) == name:
            return Origin(step, "\n".join(edit.new for edit in replacements), "edited here")
        case EditLines(path, _, text) if file_name(path) == name:
            return Origin(step, text, "edited here")
        case ApplyPatch(text):
            for file in read_patch(text):
                if file_name(file.moved_to or file.path) == name:
                    new = file.change is Change.CREATED
                    lines = (line for hunk in file.hunks for line in hunk if not line.startswith(" "))
                    return Origin(step, "\n".join(lines), "written here" if new else "edited here", new)
    return None


def _may_write(command: Command, name: str, settings: Settings) -> bool:
    named = name in command.text or name in (command.heredoc or "")
    looks = classify_program(command, settings) in (Action.READ, Action.DISCOVER)
    return named and not looks and command.name != "chmod"


def _by_command(step: int, command: Command) -> Origin:
    text, code = command.heredoc or command.text, bool(_INTERPRETER.match(command.name))
    if command.opening.startswith(("git checkout", "git restore")):
        return Origin(step, "", "restored here", whole=True, typed=False)
    appends = any(redirect.operator == ">>" for redirect in command.redirects)
    if appends or (not command.outputs and (command.name in _EDITORS or (code and _PATCHES.search(text)))):
        # The path is no part of what an editor such as sed is told to write.
        script = " ".join(command.args[:-1]) if command.name == "sed" else text
        return Origin(step, script, "edited here")
    typed = code or bool(command.heredoc) or command.name in _PRINTERS
    return Origin(step, text, "written here" if typed else "made here", whole=True, typed=typed)


def _saves(code: str, name: str) -> bool:
    """An option makes it the output, or a line saves under its name or under a variable that holds it."""
    stem = name.rpartition(".")[0]
    if stem not in code:
        return False
    # Some programs are given a prefix, and add the extension themselves.
    if any(file_name(output) in (name, stem) for output in _OUTPUT_OPTION.findall(code)):
        return True
    if name not in code:
        return False
    lines = [line[:400] for line in code.splitlines()]
    quoted = rf"""['"/]{re.escape(name)}(?![\w.])"""
    naming = [line for line in lines if name in line and not _LOADS.search(line) and re.search(quoted, line)]
    variables = [match[1] for line in naming[:20] if (match := _VARIABLE.search(line))]
    for variable in set(variables):
        used = rf"(?<![\w.]){variable}(?!\w|\.to_|\.save)"
        naming += [line for line in lines if variable in line and re.search(used, line)]
    return any(map(_SAVES.search, naming))
