"""The program that each step's time and tokens are put down to."""

from functools import lru_cache

from rules.calls.classified import ClassifiedCall
from rules.calls.operations import ReadFile, RunSearch
from rules.shell import parse
from rules.tool_roles import Tool

_GLUE = frozenset("cd pushd popd echo printf export unset set true false : [ test clear sleep wait".split())  # noqa: SIM905
_QUICK = _GLUE - {"sleep", "wait"} | frozenset(
    """cat head tail ls pwd which type wc mkdir touch chmod ln mv rm tee sed awk cut tr nl sort uniq stat file
    grep diff ps kill pkill pgrep date whoami id uname nproc free df""".split()  # noqa: SIM905
)
_QUICK_TOOLS = frozenset({Tool.PLAN, Tool.FINISH, Tool.WRITE, Tool.EDIT, Tool.PATCH, Tool.ACT})
_LONGEST_NAME = 40


def is_quick(call: ClassifiedCall) -> bool:
    """It takes no time to speak of beside a model's reply."""
    if call.tool in _QUICK_TOOLS or isinstance(call.operation, ReadFile):
        return True
    if isinstance(call.operation, RunSearch):
        return not call.operation.query
    return call.tool is Tool.SHELL and call.command is not None and _main_program(call.command)[1]


def is_wait(call: ClassifiedCall) -> bool:
    """It polls or sleeps, perhaps with a glance at a log."""
    if call.tool is Tool.SHELL and call.command:
        return _main_program(call.command) == ("sleep", False)
    return call.tool is Tool.WAIT


def programs_by_step(calls: list[ClassifiedCall]) -> dict[int, str]:
    """The first that can take time, else the first. A wait counts to the program that was started last."""
    programs: dict[int, str] = {}
    settled = started = None
    for call in calls:
        name = (call.command and _main_program(call.command)[0]) or call.raw.tool[:_LONGEST_NAME]
        if is_quick(call):
            programs.setdefault(call.step.number, name)
            continue
        if is_wait(call):
            name = started or name
        elif call.tool in (Tool.SHELL, Tool.EXECUTE):
            started = name
        if settled != call.step.number:
            programs[settled := call.step.number] = name
    return programs


@lru_cache(maxsize=4096)
def _main_program(text: str) -> tuple[str, bool]:
    """Its name, and whether all of the command is quick."""
    names = [command.name[:_LONGEST_NAME] for command in parse(text).commands if command.name]
    if slow := [name for name in names if name not in _QUICK]:
        return next((name for name in slow if name not in _GLUE), "sleep"), False
    return next((name for name in names if name not in _GLUE), names[0] if names else ""), True
