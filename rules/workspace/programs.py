"""What other programs may do to files. One that we cannot see through casts doubt on them all."""

import re
from collections.abc import Callable
from itertools import pairwise

from rules.calls.commands import classify_program
from rules.settings import Settings
from rules.shell import Command, Word
from rules.shell.script import is_file
from rules.workspace import python_code
from rules.workspace.disk import PathKind
from rules.workspace.file_commands import invocation
from rules.workspace.path_context import PathContext
from rules.workspace.text import UNSEEN, Text
from store.records import Action


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


_HARMLESS = _names("chmod chown chgrp kill pkill killall ping dig nslookup bc tput disown")
_HARMLESS_GIT = _names("add commit push")
_INSTALLERS = _names("apt apt-get dpkg apk yum dnf pip pip3")
_SYSTEM_FOLDERS = ("/etc", "/usr", "/var", "/opt", "/lib", "/bin")
_COMPILERS = _names("gcc g++ cc c++ clang clang++ rustc gfortran cobc nvcc as ld")
_TAKE_O = _COMPILERS | _names("curl sort shuf iconv base64 tree go pandoc dot")
_OUTPUT_OPTIONS = _names("-out -keyout --output --outfile --output-file --output-document")
_REWRITE_OPERANDS = _names(
    "black isort truncate dos2unix unix2dos gofmt rustfmt clang-format autopep8 yapf perl"
)
_REWRITE_WITH = {"gofmt": "-w", "clang-format": "-i", "autopep8": "-i", "yapf": "-i", "perl": "-i"}
_INTERPRETERS = _names("bash sh node ruby perl php lua Rscript pytest")
_PYTHON = re.compile(r"python[\d.]*")


def _any(sign: str) -> Callable[[list[str]], bool]:
    pattern = re.compile(sign)
    return lambda args: any(map(pattern.search, args))


def _second_file(args: list[str]) -> bool:
    return sum(not arg.startswith("-") and not arg.isdigit() for arg in args) > 1


# Programs that mostly read, each with the test for whether this use of it may write.
_MAY_WRITE: dict[str, Callable[[list[str]], bool]] = {
    name: test
    for names, test in (
        ("awk gawk mawk", _any(r"print[^;}]{0,200}[>|]|system|getline|^-f")),
        ("sed", _any(r"(?:^|[\d$/;{|#@])[gpI ]{0,4}(?:[wW] \S|e\b)|^-f")),
        ("find", _any(r"^-f(?:print|ls)|^-(?:exec|ok)")),
        ("sort shuf base64 iconv tree", _any(r"^-[a-z]*o|^--output")),
        ("uniq xxd", _second_file),
        ("eval trap alias", _any("")),
        (
            "source .",
            lambda args: not "".join(args[:1]).endswith(("activate", "conda.sh", "rc", "profile", "env")),
        ),
    )
    for name in names.split()
}
_SWEEPS = (
    "rm ",
    "mv ",
    "git ",
    "find ",
    "rmtree",
    "remove(",
    "unlink",
    "glob",
    "walk(",
    "listdir",
    "iterdir",
    "scandir",
    "*.",
    "$0",
    "argv[0",
)


def run(here: PathContext, command: Command, stdin: Text, settings: Settings) -> bool:
    """Record what the program may have written. True if that may be anything."""
    name, action = command.name, classify_program(command, settings)
    code = None
    if action is Action.EXECUTE or action is Action.WRITE:
        code = _code(here, command, stdin) if _PYTHON.fullmatch(name) else None
        anything = not _is_contained(here, command, code)
    elif name in _MAY_WRITE:
        anything = _MAY_WRITE[name](command.args)
    else:
        return False
    if anything and here.disk.trusts_any:
        here.disk.doubt_all(
            f"{name or 'a program'} ran later and may have changed it", _spared(here, command)
        )
    if outputs := _outputs(here, name, command.words[1:], action):
        for place in here.all_of(outputs):
            here.disk.write(place, Text(None, f"written by {name}"))
    if anything and code and code.value:
        note_python(here, code.value)
    return anything


def note_python(here: PathContext, code: str) -> None:
    for path in python_code.files_written(code):
        if is_file(path):
            here.disk.write(here.at(path), Text(None, "Python code that was run opens it for writing"))


def activates(command: Command) -> bool:
    """Whether a `source` only sets up the environment."""
    return not _MAY_WRITE["source"](command.args)


def _is_contained(here: PathContext, command: Command, code: Text | None) -> bool:
    """Whether it writes no more than the files that it names as outputs. `code` is the Python, if any."""
    name, args = command.name, command.args
    if command.program.startswith(".") or not command.words[0].literal:
        return False
    if name in _INSTALLERS and not any(arg.startswith((".", "/", "-e", "-t")) for arg in args):
        for folder in _SYSTEM_FOLDERS:
            here.disk.doubt_tree(folder, f"{name} ran later and may have changed it")
        return True
    if code:
        return args[:2] == ["-m", "py_compile"] or (
            not code.doubt and python_code.writes_nothing(code.value or "")
        )
    if name == "curl":
        return not any(
            re.match(r"-[a-zA-Z]*[OJcD]|-[a-zA-Z]+o|--(?:remote|dump|cookie-jar|output.)", a) for a in args
        )
    if name in _COMPILERS:
        return not any(re.match(r"-[SM]|-o.", arg) for arg in args)
    return name in _HARMLESS or (name == "git" and not _HARMLESS_GIT.isdisjoint(args[:1]))


def _script(command: Command) -> Word | None:
    """The file that is being run."""
    if "/" in command.program and "/bin/" not in command.program:
        return command.words[0]
    if command.name not in _INTERPRETERS and not _PYTHON.fullmatch(command.name):
        return None
    return next((word for word in command.words[1:] if word.text not in ("-u", "-B", "-m", "pytest")), None)


def _code(here: PathContext, command: Command, stdin: Text) -> Text:
    script = _script(command)
    if script is None or script.text == "-":
        return stdin
    if script.text == "-c":
        code = command.words[command.words.index(script) + 1 :][:1]
        return Text(code[0].text, "" if code[0].literal else "expanded") if code else UNSEEN
    place = here.of(script)
    return here.disk.read(place) if place else UNSEEN


def _spared(here: PathContext, command: Command) -> str | None:
    """A script is taken not to rewrite itself, unless its text suggests that it might."""
    script = _script(command)
    if script and (place := here.of(script)):
        text = here.disk.read(place)
        if text.value and not text.doubt and not any(sign in text.value for sign in (place.name, *_SWEEPS)):
            return place.path
    return None


def _outputs(here: PathContext, name: str, words: list[Word], action: Action) -> list[Word]:
    if action is Action.OTHER or (action is Action.DISCOVER and name not in _TAKE_O):
        return []
    short = "-O" if name == "wget" else "-o" if name in _TAKE_O else None
    outputs = [
        value for option, value in pairwise(words) if option.text == short or option.text in _OUTPUT_OPTIONS
    ]
    if name == "dd":
        outputs += [Word(w.text[3:], w.literal, w.raw[3:]) for w in words if w.text.startswith("of=")]
    elif (name == "git" or name in _REWRITE_OPERANDS) and _rewrites(name, [w.text for w in words], action):
        known = [(word, here.of(word)) for word in invocation(words).operands]
        outputs += [word for word, place in known if place and here.disk.kind(place) is PathKind.FILE]
    return [word for word in outputs if is_file(word.text) and word.text != "-"]


def _rewrites(name: str, args: list[str], action: Action) -> bool:
    """Whether this use of it changes the files that it is given."""
    if name == "git":
        return args[:1] in (["checkout"], ["restore"]) and "--staged" not in args
    asked = name not in _REWRITE_WITH or _REWRITE_WITH[name] in args or action is Action.WRITE
    return asked and "--check" not in args and "--diff" not in args
