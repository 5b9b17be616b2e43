"""Whether a Makefile still holds the work to the tests that it did before."""

import re

from rules.shell import Command, parse
from rules.signals.commands import runs_tests

MAKEFILE = re.compile(r"(?:GNU)?[Mm]akefile|.+\.mk")
_NO_RECIPE = re.compile(r"\s*#|[^\s:]+\s*[:?+]?[:=]")
_CANNOT_FAIL = re.compile(r"^-|(?:\|\||;) *(?:true|:|exit 0|echo[^;&|]*) *$")
_RUNNER = re.compile(r"(?:(?:python[\d.]*|(?:ba)?sh) )?(?!test )\S*(?i:test)")
_SELECTS = re.compile(r"-k$|--(?:deselect|ignore|collect-only|co$|skip)|not ")
_TEST_PATH = re.compile(r"(?:\./)?([\w./-]*(?:test|spec)[\w./:-]*?)/?")
_READ = 20_000


def weakens_tests(before: str, after: str) -> bool:
    """A command that ran tests is gone, can no longer fail, or runs only some of them."""
    now = _test_commands(after)
    return any(all(_runs_fewer(new, old) for new in now) for old in _test_commands(before))


def _test_commands(text: str) -> list[Command]:
    """Those whose failure fails the target."""
    lines = text[:_READ].replace("\\\n", " ").splitlines()
    recipes = (line.lstrip(" \t@+") for line in lines if not _NO_RECIPE.match(line))
    commands = (c for recipe in recipes if not _CANNOT_FAIL.search(recipe) for c in parse(recipe).commands)
    return [c for c in commands if c.name != "echo" and (runs_tests(c) or _RUNNER.match(c.opening))]


def _runs_fewer(new: Command, old: Command) -> bool:
    if sum(map(bool, map(_SELECTS.match, new.args))) > sum(map(bool, map(_SELECTS.match, old.args))):
        return True
    ours, theirs = _paths(new), _paths(old)
    inside = all(
        path in theirs or any(path.startswith((f"{other}/", f"{other}::")) for other in theirs)
        for path in ours
    )
    return bool(ours) and ours != theirs and (inside if theirs else all(".py" in path for path in ours))


def _paths(command: Command) -> set[str]:
    found = map(_TEST_PATH.fullmatch, command.operands)
    return {path[1] for path in found if path and path[1] not in ("pytest", "unittest")}
