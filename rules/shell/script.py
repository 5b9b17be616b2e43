"""A shell command as the rules see it. Scripts are cached and shared, so what they say must never change."""

from enum import StrEnum

from msgspec import Struct, field

from rules.shell.words import Word
from store.records import Action

_WRITING = frozenset({">", ">>", ">|", "&>", "&>>", ">&"})
_DEVICES = ("/dev/", "/proc/self/fd/", ">(")


class Join(StrEnum):
    NEXT = ";"
    AND = "&&"
    OR = "||"
    PIPE = "|"
    BACKGROUND = "&"


class Nest(StrEnum):
    GROUP = "group"
    SUBSHELL = "subshell"
    SUBSTITUTION = "substitution"
    CONDITION = "condition"
    BRANCH = "branch"
    LOOP = "loop"
    FUNCTION = "function"


def is_file(path: str) -> bool:
    """False for /dev/null and its kin, which keep nothing."""
    return bool(path) and (not path.startswith(_DEVICES) or path.startswith("/dev/shm/"))


class Redirect(Struct):
    operator: str
    descriptor: str
    """As written before the operator; mostly empty."""
    target: Word
    body: str | None = None
    """A heredoc's text. Its target is the delimiter, which is not literal where the end is in doubt."""

    @property
    def duplicates(self) -> bool:
        """As `2>&1` does."""
        return self.operator in (">&", "<&") and (self.target.text.isdigit() or self.target.text == "-")

    @property
    def writes_file(self) -> bool:
        return self.operator in _WRITING and not self.duplicates and is_file(self.target.text)


class Command(Struct):
    """One program with its arguments."""

    text: str = ""
    name: str = ""
    """The program's base name, behind any wrappers. Empty for a bare assignment or redirect."""
    words: list[Word] = field(default_factory=list)
    """The program, then its arguments."""
    wrappers: list[str] = field(default_factory=list)
    assignments: list[Word] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    substitutions: list["Block"] = field(default_factory=list)
    before: Join = Join.NEXT
    after: Join = Join.NEXT
    negated: bool = False
    within: frozenset[Nest] = frozenset()
    guarded: bool = False
    """Its failure is provided for, as in `x || echo`, `if x` and `! x`."""
    background: bool = False
    usual_action: Action | None = None
    """Its class where the settings name no program, once that has been worked out."""

    @property
    def program(self) -> str:
        return self.words[0].text if self.words else ""

    @property
    def args(self) -> list[str]:
        return [word.text for word in self.words[1:]]

    @property
    def operands(self) -> list[str]:
        """The arguments that are no options."""
        return [word.text for word in self.words[1:] if not word.text.startswith("-")]

    @property
    def opening(self) -> str:
        """The name and the first few arguments, which is where a subcommand stands."""
        return " ".join([self.name, *(word.text for word in self.words[1:5])])

    @property
    def outputs(self) -> list[Word]:
        """The files that its redirects write."""
        return [redirect.target for redirect in self.redirects if redirect.writes_file]

    @property
    def inline_code(self) -> str:
        """The code that it is given on the spot, in a heredoc or after `-c`."""
        return self.heredoc or (" ".join(self.args) if "-c" in self.args else "")

    @property
    def heredoc(self) -> str | None:
        return next((r.body for r in reversed(self.redirects) if r.body is not None), None)


class Block(Struct):
    """Commands held together by braces, a loop, `bash -c` and the like."""

    nest: Nest
    body: list["Command | Block"] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)
    before: Join = Join.NEXT
    after: Join = Join.NEXT
    negated: bool = False
    name: str = ""
    """A function's name or a loop's variable."""
    opener: Command | None = None
    """The `bash -c` that was given these commands."""


class Script(Struct):
    body: list[Command | Block]
    commands: list[Command]
    """Every simple command, in running order. A block's redirects stand as a command with no name."""
    valid: bool
    """False where some of the text could not be read as shell."""
