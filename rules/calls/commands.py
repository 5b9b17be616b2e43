"""The class of one simple command."""

import re
from collections.abc import Callable, Iterable

from rules.calls.vocabulary import ASKING_OPTIONS, LISTING_OPTIONS, PROGRAMS, SHORT_VERSION, SUBCOMMANDS
from rules.settings import Settings
from rules.shell import Command
from rules.shell.script import is_file
from store.records import Action

_STRENGTH = {action: n for n, action in enumerate(Action)}
_KEYS = re.compile(
    r"(?:(?:[CM]-|\^|(?i:ctrl)[-+])[a-zA-Z\\\[]|[\x00-\x1f])+|Enter|Escape|Tab|Up|Down|Left|Right|Space|[qynYN]|:w?q!?"
)
_VERSIONED = re.compile(r"(pip|python)[\d.]*")
_IN_PLACE = re.compile(r"-[nrEszuplaw0]*i|--in-place")
_GIT_VALUED = ("-C", "-c", "--git-dir", "--work-tree")
_GIT_CHANGING = frozenset(
    {"-d", "-D", "-m", "-M", "--delete", "--unset", "add", "remove", "set-url", "expire"}
)
_FIND_RUNS = ("-exec", "-execdir", "-ok")


def strongest(actions: Iterable[Action]) -> Action:
    return max(actions, key=_STRENGTH.__getitem__, default=Action.OTHER)


def classify_command(command: Command, settings: Settings) -> Action:
    return Action.WRITE if command.redirects and command.outputs else classify_program(command, settings)


def classify_program(command: Command, settings: Settings) -> Action:
    """The class with the redirects left aside."""
    if settings.programs:
        return _classify_program(command, settings)
    # Several rules ask about each command, and agents repeat themselves.
    if command.usual_action is None:
        command.usual_action = _classify_program(command, settings)
    return command.usual_action


def _classify_program(command: Command, settings: Settings) -> Action:
    if not command.name or (command.name not in PROGRAMS and _KEYS.fullmatch(command.name)):
        return Action.OTHER
    # The user's `./test` is not the shell's `test`.
    own = command.program.startswith(("./", "../")) and "/bin/" not in command.program
    if own and command.name in PROGRAMS and command.name not in settings.programs:
        return Action.EXECUTE
    return _classify(command.name, command.args, settings)


def edits_in_place(args: list[str]) -> bool:
    """As `sed -i` and `perl -pi` do."""
    return any(_IN_PLACE.match(arg) for arg in args)


def _classify(name: str, args: list[str], settings: Settings) -> Action:
    if settings.programs:
        for key in (" ".join([name, *args[:1]]), name):
            if key in settings.programs:
                return settings.programs[key]
    if versioned := _VERSIONED.fullmatch(name):
        name = versioned[1]
    if args[:2] == ["-m", "pip"] or (name == "uv" and args[:1] == ["pip"]):
        name, args = "pip", args[args.index("pip") + 1 :]
    listed = PROGRAMS.get(name, Action.EXECUTE)
    if listed is Action.OTHER or (len(args) > 1 and name not in _JUDGED_BY_ARGUMENTS):
        return listed
    if _only_asks(name, args, listed) or not LISTING_OPTIONS.get(name, frozenset()).isdisjoint(args):
        return Action.DISCOVER
    if name == "find":
        return _find(args, settings)
    if name in _BY_ARGUMENTS:
        return _BY_ARGUMENTS[name](args) or listed
    if name in SUBCOMMANDS:
        return SUBCOMMANDS[name].get(next(iter(_operands(args)), ""), listed)
    return listed


def _only_asks(name: str, args: list[str], listed: Action) -> bool:
    if len(args) == 2 and name in SUBCOMMANDS:
        return args[1] == "--help"
    if len(args) != 1:
        return False
    if listed is not Action.EXECUTE:
        return args[0] in ("--version", "--help")
    return args[0] in ASKING_OPTIONS or args[0] == "version" or (args[0] == "-v" and name in SHORT_VERSION)


def _operands(args: list[str]) -> list[str]:
    return [arg for arg in args if not arg.startswith("-")]


def _find(args: list[str], settings: Settings) -> Action:
    found = {Action.WRITE if "-delete" in args else Action.DISCOVER}
    for n, arg in enumerate(args[:-1]):
        if arg in _FIND_RUNS and (program := args[n + 1].rpartition("/")[2]) != "find":
            found.add(_classify(program, args[n + 2 : n + 6], settings))
    return strongest(found)


def _git(args: list[str]) -> Action | None:
    at = 0
    while at < len(args) and args[at].startswith("-"):
        at += 2 if args[at] in _GIT_VALUED else 1
    subcommand, *rest = args[at:] or [""]
    if subcommand in ("stash", "worktree") and rest[:1] in (["list"], ["show"]):
        return Action.DISCOVER if rest[0] == "list" else Action.READ
    if subcommand == "config" and len(_operands(rest)) > 1:
        return Action.WRITE
    if subcommand in ("branch", "tag", "remote", "reflog", "config") and not _GIT_CHANGING.isdisjoint(rest):
        return Action.WRITE
    if subcommand in ("branch", "tag") and rest and not rest[0].startswith("-"):
        return Action.WRITE
    return SUBCOMMANDS["git"].get(subcommand)


def _tar(args: list[str]) -> Action | None:
    letters = [arg for n, arg in enumerate(args) if (n == 0 or arg[:1] == "-") and arg[:2] != "--"]
    return Action.DISCOVER if "--list" in args or (letters and "t" in letters[0]) else None


def _decompressor(args: list[str]) -> Action | None:
    return Action.READ if not {"-c", "-dc", "-cd", "-p", "--stdout"}.isdisjoint(args) else None


def _writes_if(condition: Callable[[list[str]], bool]) -> Callable[[list[str]], Action | None]:
    return lambda args: Action.WRITE if condition(args) else None


_BY_ARGUMENTS: dict[str, Callable[[list[str]], Action | None]] = {
    "git": _git,
    "tar": _tar,
    "sed": _writes_if(edits_in_place),
    "perl": _writes_if(edits_in_place),
    "yq": _writes_if(edits_in_place),
    "awk": _writes_if(lambda args: "inplace" in args),
    "gawk": _writes_if(lambda args: "inplace" in args),
    "sort": _writes_if(lambda args: "-o" in args),
    "iconv": _writes_if(lambda args: "-o" in args),
    "tee": lambda args: None if any(map(is_file, _operands(args))) else Action.OTHER,
    "dd": lambda args: None if any(arg[:3] == "of=" and is_file(arg[3:]) for arg in args) else Action.READ,
    "patch": lambda args: Action.READ if "--dry-run" in args else None,
    "mount": lambda args: None if args else Action.DISCOVER,
    "command": lambda args: None if args else Action.OTHER,
} | dict.fromkeys(["gzip", "gunzip", "bzip2", "bunzip2", "xz", "zstd", "unzip"], _decompressor)
_JUDGED_BY_ARGUMENTS = frozenset(["find", *_BY_ARGUMENTS, *SUBCOMMANDS, *LISTING_OPTIONS])
