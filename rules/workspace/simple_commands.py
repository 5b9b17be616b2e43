"""One simple command's effect on the shell and on the files."""

from msgspec import Struct, field
from msgspec.structs import replace

from rules.calls.commands import edits_in_place
from rules.settings import Settings
from rules.shell import Block, Command, Word
from rules.shell.script import is_file
from rules.shell.words import fill_word, read_word
from rules.workspace import file_tools, programs, sed
from rules.workspace.disk import Disk
from rules.workspace.evidence import Evidence
from rules.workspace.file_commands import FILE_COMMANDS, append, invocation
from rules.workspace.path_context import PathContext
from rules.workspace.printing import echo, printf
from rules.workspace.text import EMPTY, LOST, MAX_PATH, Place, Text, joined

UNCONFIRMED = "the command's result was not seen"
PIPED = Text(None, "it came through a pipe from a program")

_CLEAR_WRAPPERS = frozenset({"sudo", "command", "builtin", "busybox", "time"})
_SETS_VARIABLES = frozenset(
    {"read", "unset", "declare", "typeset", "local", "readonly", "let", "eval", "source", ".", "printf"}
)
_PRINTERS = {"echo": echo, "printf": printf}
_MOVES = ("cd", "pushd", "popd")
_PATCHERS = ("apply_patch", "applypatch", "patch")
_COMPLAINING = frozenset({"cat", "tee", "chmod", *_MOVES, *FILE_COMMANDS})
_FOLLOWED = frozenset({"", "export", "tee", "eval", *_MOVES, *_PATCHERS, *FILE_COMMANDS})


class Inherited(Struct, frozen=True):
    """What a command inherits from those around it."""

    doubt: str = ""
    stdin: Text = PIPED
    quiet: bool = False
    hint: bool | None = None
    """What the call's exit code says about it."""


class Completion(Struct, frozen=True):
    ok: bool | None
    output: Text = EMPTY


class ShellState(Struct):
    disk: Disk
    settings: Settings
    evidence: Evidence
    folder: Place
    variables: dict[str, str] = field(default_factory=dict)
    functions: set[str] = field(default_factory=set)
    stops_on_error: bool = False
    halted: str = ""
    """Why the commands from here on may not have run."""

    def fork(self) -> "ShellState":
        return replace(self, variables=dict(self.variables))

    def opened(self, target: Word, hint: bool | None, quiet: bool) -> bool | None:
        return target.text == "/dev/null" or self.evidence.opened(
            target.text, hint, quiet or not target.literal
        )


def is_followed(item: Command | Block) -> bool:
    """Whether more is made of it than that a program ran."""
    if isinstance(item, Block) or item.name in _FOLLOWED or item.substitutions:
        return True
    if item.redirects and (item.outputs or any("<" in redirect.operator for redirect in item.redirects)):
        return True
    if item.name in ("source", "."):
        return not programs.activates(item)
    return (item.name == "sed" and edits_in_place(item.args)) or (item.name == "git" and "apply" in item.args)


def expand(command: Command, variables: dict[str, str]) -> Command:
    if not variables or "$" not in command.text:
        return command
    return replace(
        command,
        usual_action=None,
        words=[fill_word(word.raw, variables) for word in command.words],
        redirects=[
            r if r.body is not None else replace(r, target=fill_word(r.target.raw, variables))
            for r in command.redirects
        ],
    )


def speaks_only(item: Command | Block) -> bool:
    """It prints and does nothing else."""
    plain = isinstance(item, Command) and not item.substitutions and not item.outputs
    return plain and item.name in ("echo", "printf", "cat", "", ":")


def cannot_fail(item: Command | Block) -> bool:
    """If it fails, then its redirect did."""
    if isinstance(item, Block) or item.substitutions:
        return False
    return item.name in ("echo", "", ":") or (item.name == "cat" and not item.args)


def perform(shell: ShellState, command: Command, context: Inherited) -> Completion:
    name = command.name
    standard = "/" not in command.program or command.program.startswith(("/bin/", "/usr/bin/"))
    if name in shell.functions or not standard or not _CLEAR_WRAPPERS.issuperset(command.wrappers):
        return _program(shell, command, context)
    if name in ("", "export"):
        _assign(shell, command.words[1:] if name else command.assignments, context.doubt)
        return Completion(context.hint if command.substitutions else True)
    if name in _PRINTERS and not (name == "printf" and command.args[:1] == ["-v"]):
        text = _PRINTERS[name](command.words[1:])
        ok = True if name == "echo" or not text.doubt else context.hint
        return Completion(ok, text.doubted("it failed" * (context.hint is False)))
    if name in ("true", ":", "false"):
        return Completion(name != "false")
    if name in _COMPLAINING or (name == "sed" and edits_in_place(command.args)):
        return _complaining(shell, command, context)
    if name in _PATCHERS or (name == "git" and command.args[:1] == ["apply"]):
        return _patch(shell, command, context)
    return _program(shell, command, context)


def _complaining(shell: ShellState, command: Command, context: Inherited) -> Completion:
    """A command that says so when it fails."""
    name, words = command.name, command.words[1:]
    ok = shell.evidence.succeeded(command, command.args, context.hint, context.quiet)
    here = PathContext(shell.disk, shell.folder, context.doubt or ("" if ok else UNCONFIRMED))
    if name == "cat":
        return Completion(ok, _cat(here, words, context.stdin).doubted(here.doubt))
    if name == "tee":
        return Completion(ok, _tee(here, words, context.stdin, ok))
    if name in FILE_COMMANDS:
        _file_command(here, name, words, ok)
    elif name == "sed" and (ok is not False or len(words) > 3):
        sed.apply(here, words)
    elif name in _MOVES and ok is not False:
        shell.folder = LOST if len(words) > 1 or name == "popd" else here.enter(*words or [read_word("~")])
    silent = ok and name not in ("pushd", "popd") and "v" not in invocation(words).options
    return Completion(ok, EMPTY if silent else _output_of(name))


def _patch(shell: ShellState, command: Command, context: Inherited) -> Completion:
    here = PathContext(shell.disk, shell.folder, context.doubt or ("" if context.hint else UNCONFIRMED))
    if context.hint is not False and "--check" not in command.args and "--dry-run" not in command.args:
        file_tools.patch(here, _patch_text(here, command, context.stdin))
    elif command.name == "patch":
        shell.disk.doubt_all("a patch that failed halfway may have changed it")
    return Completion(context.hint, _output_of(command.name))


def _program(shell: ShellState, command: Command, context: Inherited) -> Completion:
    name, args, evidence = command.name, command.args, shell.evidence
    own_function, sourced = name in shell.functions, name in ("source", ".")
    activates = sourced and programs.activates(command)
    if own_function or name in _SETS_VARIABLES:
        shell.variables.clear()
    here = PathContext(shell.disk, shell.folder, context.doubt)
    if own_function:
        shell.disk.doubt_all(f"the function {name} may have changed it")
    elif programs.run(here, command, context.stdin, shell.settings):
        evidence.started_program = True
    if own_function or name == "eval" or (sourced and not activates):
        shell.folder = shell.folder.doubted(f"{name} may have changed the working directory", vague=True)
    if name == "set":
        shell.stops_on_error |= any(arg.startswith("-") and ("e" in arg or "o" in arg) for arg in args)
    elif name in ("exit", "return", "exec", "shopt", "alias") or "exec" in command.wrappers:
        shell.halted = f"it comes after `{name}`"
    elif evidence.unfinished and name != "clear":
        evidence.stalled = f"it comes after {name}, which may not have finished"
    entered = activates and evidence.opened("".join(args[:1]), None, context.quiet)
    return Completion(
        True if context.hint is None and (name == "set" or entered) else context.hint, _output_of(name)
    )


def _output_of(name: str) -> Text:
    return Text(None, f"it is the output of {name}")


def _assign(shell: ShellState, words: list[Word], doubt: str) -> None:
    for word in words:
        name, equals, raw = word.raw.partition("=")
        value = fill_word(raw, shell.variables)
        if not name.isidentifier() or name == "IFS" or len(shell.variables) > 100:
            shell.variables.clear()
        elif equals and value.literal and not doubt and len(value.text) <= MAX_PATH:
            shell.variables[name] = value.text
        elif equals:
            shell.variables.pop(name, None)


def _cat(here: PathContext, words: list[Word], stdin: Text) -> Text:
    given = invocation(words)
    if given.options or sum(word.text == "-" for word in words) > 1:
        return Text(None, "it is cat's output, reshaped by options")

    def content(word: Word) -> Text:
        if word.text in ("-", "/dev/null"):
            return stdin if word.text == "-" else EMPTY
        return here.disk.copy_of(here.of(word), word.text)

    return joined(map(content, given.operands)) if given.operands else stdin


def _tee(here: PathContext, words: list[Word], stdin: Text, ok: bool | None) -> Text:
    given = invocation(words)
    if ok is not False or len(given.operands) > 1:
        for place in here.all_of([word for word in given.operands if is_file(word.text)]):
            if "a" in given.options:
                append(here, place, stdin.doubted("tee had several files" * (len(given.operands) > 1)))
            else:
                here.disk.write(place, stdin.doubted("tee had other options" * bool(given.options)))
    return stdin.doubted(here.doubt)


def _file_command(here: PathContext, name: str, words: list[Word], ok: bool | None) -> None:
    known, given = FILE_COMMANDS[name], invocation(words)
    unusual = bool(given.options.strip(known.options))
    names = [word.text.rstrip("/").rpartition("/")[2] for word in given.operands]
    if name == "ln" or (name == "cp" and unusual):
        here.disk.links.update(names)
    if unusual or (ok is False and len(given.operands) <= known.operands and given.options.strip("fvs")):
        here.disk.doubt_all(f"{name} may have changed it")
        here.disk.folder_names.update(names)
    elif ok is not False or len(given.operands) > known.operands:
        known.apply(here, given)


def _patch_text(here: PathContext, command: Command, stdin: Text) -> Text:
    operands = invocation(command.words[1 + (command.name == "git") :]).operands
    if not operands or command.name == "patch":
        return stdin
    if command.name == "git":
        return _cat(here, operands[:1], stdin)
    return Text(operands[0].text, "" if operands[0].literal else "the shell expanded a part of the patch")
